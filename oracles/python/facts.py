"""What is worth keeping of a file that passed: its declarations, the names that it declares, and its casts."""

import ast
from collections.abc import Iterator
from typing import Any

from oracles.python.declarations import declarations
from oracles.python.erasure import declared_type
from oracles.python.source import Function, Source, last_name, within_scope

_LONGEST = 120
_LITERALS = {ast.List: "list", ast.Dict: "dict", ast.Set: "set", ast.Tuple: "tuple", ast.JoinedStr: "str"}


def facts(source: Source) -> dict[str, Any]:
    """The same keys and fields as the facts of a TypeScript file."""
    return {"declaration": declarations(source), "symbols": symbols(source), "casts": casts(source)}


def casts(source: Source) -> list[dict[str, Any]]:
    """A cast of a cast is one forced cast, which stands for two assertions."""
    calls = [node for node in ast.walk(source.tree) if isinstance(node, ast.Call) and source.is_cast(node)]
    forced = {call for call in calls if source.is_cast(call.args[1])}
    halves = {call.args[1] for call in forced} - forced
    return [
        {
            "line": call.lineno,
            "kind": "forced" if call in forced else "assertion",
            "text": text if len(text := ast.unparse(call)) <= _LONGEST else f"{text[: _LONGEST - 3]}...",
            "assertions": 1 + (call.args[1] in halves),
        }
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset))
        if call not in halves
    ]


def symbols(source: Source) -> list[dict[str, Any]]:
    """A type that mypy infers is given only for a literal. Otherwise it is empty."""
    listed = _listed(source.tree)
    found: dict[str, dict[str, Any]] = {}
    for name, kind, node, type_ in _declared(source, source.tree, ""):
        first, *members = name.split(".")
        is_public = first in listed if listed is not None else not _is_private(first)
        exported = is_public and not any(map(_is_private, members))
        new = {"name": name, "kind": kind, "line": node.lineno, "type": type_, "exported": exported, "spans": []}
        symbol = found.setdefault(name, new)
        if isinstance(node, ast.AnnAssign) or not symbol["type"]:
            symbol["type"] = type_
        symbol["spans"].append([node.lineno, _last_line(node)])
    return sorted(found.values(), key=lambda symbol: symbol["line"])


def _declared(source: Source, scope: ast.AST, owner: str) -> Iterator[tuple[str, str, ast.stmt, str]]:
    for node in within_scope(scope):
        if isinstance(node, ast.ClassDef):
            bases = ", ".join(map(ast.unparse, node.bases))
            yield owner + node.name, "class", node, f"class {node.name}" + (f"({bases})" if bases else "")
            yield from _declared(source, node, f"{owner}{node.name}.")
        elif isinstance(node, Function):
            result = ast.unparse(node.returns) if node.returns else ""
            if owner and {"property", "cached_property"} & set(map(last_name, node.decorator_list)):
                yield owner + node.name, "property", node, result
                continue
            head = "async " * isinstance(node, ast.AsyncFunctionDef) + f"({ast.unparse(node.args)})"
            yield owner + node.name, "method" if owner else "function", node, head + (result and f" -> {result}")
            receiver = next((each.arg for each in (*node.args.posonlyargs, *node.args.args)), None)
            for each in within_scope(node) if owner else ():
                for target, statement, type_ in _assigned(each):
                    if isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == receiver:
                        yield owner + target.attr, "property", statement, type_
        elif isinstance(node, ast.stmt) and (alias := declared_type(source, node)):
            yield owner + alias, "type", node, ast.unparse(getattr(node, "value", node))
        else:
            for target, statement, type_ in _assigned(node):
                if isinstance(target, ast.Name) and target.id not in ("__all__", "__slots__"):
                    yield owner + target.id, "property" if owner else "variable", statement, type_


def _assigned(node: ast.AST) -> list[tuple[ast.expr, ast.stmt, str]]:
    if isinstance(node, ast.AnnAssign):
        return [(node.target, node, ast.unparse(node.annotation))]
    if not isinstance(node, ast.Assign):
        return []
    value = node.value
    constant = type(value.value).__name__ if isinstance(value, ast.Constant) and value.value is not None else ""
    type_ = node.type_comment or constant or _LITERALS.get(type(value), "")
    unpacked = [each for target in node.targets if isinstance(target, ast.Tuple) for each in target.elts]
    return [*((target, node, type_) for target in node.targets), *((each, node, "") for each in unpacked)]


def _last_line(node: ast.stmt) -> int:
    """Of the part that says what its type is."""
    parts: list[Any] = []
    if isinstance(node, Function):
        parts = [*ast.walk(node.args), node.returns]
    elif isinstance(node, ast.AnnAssign):
        parts = [node.annotation]
    return max([node.lineno, *(getattr(part, "end_lineno", 0) for part in parts)])


def _listed(tree: ast.Module) -> set[object] | None:
    """The names in `__all__`, if there is one."""
    lists = [
        node.value
        for node in within_scope(tree)
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
        and last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target) == "__all__"
        and node.value
    ]
    names: set[object] = {part.value for each in lists for part in ast.walk(each) if isinstance(part, ast.Constant)}
    return names if lists else None


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")
