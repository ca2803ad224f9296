"""Small edits to a file's text, which keep its comments, order and line endings."""

import functools
from collections.abc import Iterator

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode


class Text:
    """Every offset is one of the original text."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.newline = "\r\n" if "\r\n" in original else "\n"
        # By place, since YAML's aliases may lead to one place twice.
        self._edits: dict[tuple[int, int], list[str]] = {}

    def replace(self, start: int, end: int, new: str) -> None:
        if new != self.original[start:end]:
            self._edits[start, end] = [new]

    def is_replaced(self, start: int, end: int) -> bool:
        return (start, end) in self._edits

    def insert(self, at: int, new: str) -> None:
        if new not in self._edits.setdefault((at, at), []):
            self._edits[at, at].append(new)

    def add_before(self, at: int, *lines: str) -> None:
        """Whole lines, above the one that holds an offset."""
        self.insert(self.line_start(at), "".join(line + self.newline for line in lines))

    def add_after(self, at: int, *lines: str) -> None:
        end = self.original.find(self.newline, at)
        self.insert(len(self.original) if end < 0 else end, "".join(self.newline + line for line in lines))

    def line_start(self, at: int) -> int:
        return self.original.rfind("\n", 0, at) + 1 or int(self.original.startswith("\ufeff"))

    def lead(self, at: int) -> str:
        """What stands before an offset on its line."""
        return self.original[self.line_start(at) : at]

    def line_of(self, at: int) -> int:
        return self.original.count("\n", 0, at) + 1

    def __str__(self) -> str:
        pieces, end = [], 0
        for (start, stop), new in sorted(self._edits.items()):
            if start >= end:
                pieces += [self.original[end:start], *new]
                end = stop
        return "".join([*pieces, self.original[end:]])


@functools.lru_cache(maxsize=64)
def parse_yaml(text: str) -> Node | None:
    """Nothing for a file that is no YAML, which then did not work at the base either."""
    # Bytes that are not UTF-8 become one character each, so that the offsets hold.
    readable = text.encode(errors="replace").decode()
    try:
        nodes: list[Node] = list(yaml.compose_all(readable, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return None
    return nodes[-1] if nodes else None


def pairs(node: Node | None) -> dict[str, Node]:
    """Those of a mapping, with what `<<` merges into it."""
    own = {str(key.value): value for key, value in node.value} if isinstance(node, MappingNode) else {}
    merged = [each for each in items(own.pop("<<", None)) if each is not node]
    return {key: value for each in reversed(merged) for key, value in pairs(each).items()} | own


def at(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        node = pairs(node).get(key)
    return node


def items(node: Node | None) -> list[Node]:
    """Those of a sequence. Any other node stands for a sequence of one."""
    return list(node.value) if isinstance(node, SequenceNode) else [node] if node else []


def string(node: Node | None) -> str:
    return str(node.value) if isinstance(node, ScalarNode) else ""


def walk(node: Node | None, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Each node in the file's order, with the keys that lead to it."""
    # An alias may lead back to its own holder.
    if node is None or len(keys) > 12:
        return
    yield keys, node
    for key, value in pairs(node).items():
        yield from walk(value, (*keys, key))
    for item in node.value if isinstance(node, SequenceNode) else ():
        yield from walk(item, keys if not isinstance(item, SequenceNode) else (*keys, ""))


def scalars(node: Node | None) -> list[ScalarNode]:
    return [each for _, each in walk(node) if isinstance(each, ScalarNode)]


def content(text: str, node: ScalarNode) -> tuple[int, int]:
    """Where a scalar's own text lies: after any anchor or block header, and inside any quotes."""
    start, end = node.start_mark.index, node.end_mark.index
    if node.style in ("|", ">"):
        return text.find("\n", start, end) + 1 or end, end
    if node.style:
        return text.index(node.style, start) + 1, end - 1
    while text[start : start + 1] in ("&", "!") and " " in text[start:end]:
        start = end - len(text[start:end].split(None, 1)[-1])
    return start, end
