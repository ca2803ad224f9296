"""A Python file: its text, its syntax tree, and what its imported names stand for."""

import ast
import io
import sys
import tokenize
import warnings
from collections.abc import Iterator
from functools import cached_property

from oracles import limits
from oracles.gate import Finding

Function = ast.FunctionDef | ast.AsyncFunctionDef
TYPING = ("typing", "typing_extensions")
_FRAMES = 16 * limits.DEEPEST
"""What a walk of the deepest tree may need."""


class Unreadable(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(str(finding))
        self.finding = finding


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        """Raises `Unreadable`."""
        self.path = path
        if len(content) > limits.LARGEST:
            raise Unreadable(self.finding(1, limits.too_large(len(content))))
        allow_deep_trees()
        try:
            self.encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            self.text = content.decode(self.encoding)
            self.tree = parse(self.text)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise Unreadable(self.finding(line, f"it is not {error.encoding} text; declare its encoding")) from error
        except (RecursionError, MemoryError) as error:  # The second is how the parser's own stack overflows.
            raise Unreadable(self.finding(1, limits.TOO_DEEP)) from error
        except (SyntaxError, ValueError, LookupError) as error:
            reason = f"syntax: {getattr(error, 'msg', error)}"
            raise Unreadable(self.finding(getattr(error, "lineno", None) or 1, reason)) from error
        if deepest := too_deep(self.tree):
            raise Unreadable(self.finding(deepest, limits.TOO_DEEP))

    def finding(self, at: ast.AST | int, reason: str) -> Finding:
        return Finding(file=self.path, line=at if isinstance(at, int) else getattr(at, "lineno", 1), reason=reason)

    @cached_property
    def imported(self) -> dict[str, str]:
        """The full name behind each imported one. A relative one starts with its dots."""
        names: dict[str, str] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                names |= {bound_by(each): each.name if each.asname else bound_by(each) for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                module = "typing" if node.module in TYPING else node.module
                prefix = "." * node.level + (f"{module}." if module else "")
                names |= {bound_by(each): prefix + each.name for each in node.names}
        return names

    @cached_property
    def starred(self) -> list[str]:
        """The modules after `from` in each `import *`."""
        imports = (node for node in ast.walk(self.tree) if isinstance(node, ast.ImportFrom))
        return ["." * node.level + (node.module or "") for node in imports if node.names[0].name == "*"]

    def qualified(self, node: Function | ast.ClassDef) -> str:
        """With the classes and functions around it. The node may be of another parse of this text."""
        return self._qualified.get((node.lineno, node.col_offset), node.name)

    @cached_property
    def _qualified(self) -> dict[tuple[int, int], str]:
        names = {}
        pending: list[tuple[ast.AST, str]] = [(self.tree, "")]
        for scope, prefix in pending:
            for node in within_scope(scope):
                if isinstance(node, Function | ast.ClassDef):
                    names[node.lineno, node.col_offset] = prefix + node.name
                    pending.append((node, f"{prefix}{node.name}."))
        return names

    def full_name(self, node: ast.AST) -> str:
        """Such as `typing.Any`, however it was imported. Empty for what is no dotted name."""
        if isinstance(node, ast.Name):
            star = f"typing.{node.id}" if self.imported.get("*") == "typing.*" and node.id in _STARRED else node.id
            name = self.imported.get(node.id, star)
            return "typing" if name in TYPING else name
        if isinstance(node, ast.Attribute) and (owner := self.full_name(node.value)):
            return f"{owner}.{node.attr}"
        return ""

    def is_cast(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and len(node.args) == 2 and self.full_name(node.func) == "typing.cast"

    @cached_property
    def postpones_annotations(self) -> bool:
        return "__future__.annotations" in self.imported.values()

    @cached_property
    def comments(self) -> list[tuple[int, str]]:
        tokens = tokenize.generate_tokens(io.StringIO(self.text, newline=None).readline)
        return [(token.start[0], token.string) for token in tokens if token.type == tokenize.COMMENT]


_STARRED = {"Any", "Callable", "Never", "NoReturn", "NamedTuple", "TYPE_CHECKING", "cast", "no_type_check"}


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text, type_comments=True)
        except SyntaxError:
            return ast.parse(text)  # A comment that only looks like a type comment is no error to Python.


def allow_deep_trees() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))


def too_deep(tree: ast.AST) -> int | None:
    """A line at which the tree is past the limit."""
    level = [tree]
    for _ in range(limits.DEEPEST + 1):
        level = [child for node in level for child in ast.iter_child_nodes(node) if child._fields]
    return min(getattr(node, "lineno", 1) for node in level) if level else None


def bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    """In the order in which they are written."""
    args = function.args
    return [each for each in (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg) if each]


def within_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """A scope's nodes in the order of the text, with the functions and classes in it, but not their insides."""
    pending = list(reversed(getattr(scope, "body", [])))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
            pending += reversed(list(ast.iter_child_nodes(node)))


def annotations_of(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, Function):
        return [each for each in (*(arg.annotation for arg in parameters(node)), node.returns) if each]
    return [node.annotation] if isinstance(node, ast.AnnAssign) else []


def type_parts(annotation: ast.AST) -> Iterator[ast.AST]:
    """Every node of a type, also those inside its quotes."""
    yield annotation
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        try:
            statements = parse(f"({annotation.value})").body
        except (SyntaxError, ValueError):
            return
        for statement in statements:
            yield from type_parts(statement)
    elif not (isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Literal"):
        for child in ast.iter_child_nodes(annotation):
            yield from type_parts(child)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `c[T]` and `c(x)`."""
    if isinstance(node, ast.Subscript | ast.Call):
        return last_name(node.value if isinstance(node, ast.Subscript) else node.func)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
