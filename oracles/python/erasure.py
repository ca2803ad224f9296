"""Takes the types out of a syntax tree, and leaves what runs."""

import ast
import sys
from collections import Counter
from collections.abc import Collection

from oracles.python.readers import Readers
from oracles.python.source import TYPING, Function, Source, bound_by, last_name, parameters, parse, within_scope

_DECLARERS = {"typing.TypeVar", "typing.ParamSpec", "typing.TypeVarTuple"}
_TYPE_NODES = (ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.Tuple, ast.List, ast.Constant, ast.Starred)
NOISY = ("this", "antigravity", "readline", "rlcompleter", "__future__")
"""Modules of the standard library that do something when they are imported."""


def erase(source: Source, readers: Readers) -> tuple[ast.Module, list[ast.stmt]]:
    """The tree without annotations and casts, and the statements that it had under `if TYPE_CHECKING:`."""
    tree = parse(source.text)
    unchecked: list[ast.stmt] = []
    _inline_bases(source, tree)
    for statement in list(tree.body):
        if isinstance(statement, ast.If) and source.full_name(statement.test) == "typing.TYPE_CHECKING":
            unchecked += statement.body
            statement.body = []
            if not statement.orelse:
                tree.body[tree.body.index(statement)] = ast.Pass()
    _Eraser(source, readers).visit(tree)
    loaded = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

    def is_for_types(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> bool:
        module = alias.name if isinstance(statement, ast.Import) else statement.module
        is_future = module == "__future__" and alias.name == "annotations"
        return is_future or (module == "typing" and bound_by(alias) not in loaded and alias.name != "*")

    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if not is_for_types(statement, alias)]
    tree.body = [each for each in tree.body if getattr(each, "names", True)]
    return tree, unchecked


def _inline_bases(source: Source, tree: ast.Module) -> None:
    """Undo the way to give type arguments to a base that takes none when the program runs:

    if TYPE_CHECKING:
        _Base = ListView[Book]
    else:
        _Base = ListView
    class Books(_Base): ...
    """
    nodes = list(ast.walk(tree))
    mentions = Counter(node.id for node in nodes if isinstance(node, ast.Name))
    changed = {ast.unparse(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)}
    changed |= {node.name for node in nodes if isinstance(node, Function | ast.ClassDef)}
    for choice in [each for each in tree.body if isinstance(each, ast.If) and len(each.body) == len(each.orelse)]:
        at = tree.body.index(choice)
        heirs = [each for each in tree.body[at:] if isinstance(each, ast.ClassDef)]
        bases = Counter(ast.unparse(base) for heir in heirs for base in heir.bases)
        plain = {}
        for checked, running in zip(choice.body, choice.orelse, strict=True):
            match checked, running:
                case ast.Assign([ast.Name(name)], ast.Subscript(generic)), ast.Assign([ast.Name(same)], value):
                    # It is now looked up earlier, so nothing may bind it in between.
                    text = ast.unparse(value)
                    is_fixed = imported_at(source, value) in range(choice.lineno)
                    is_fixed = is_fixed and not any(f"{text}.".startswith(f"{each}.") for each in changed)
                    is_private = name == same and name.startswith("_") and mentions[name] == 2 + bases[name] > 2
                    if is_fixed and is_private and ast.unparse(generic) == text:
                        plain[name] = value
        if source.full_name(choice.test) == "typing.TYPE_CHECKING" and len(plain) == len(choice.body):
            tree.body.remove(choice)
            for heir in heirs:
                heir.bases = [plain.get(ast.unparse(base), base) for base in heir.bases]


def imported_at(source: Source, name: ast.expr) -> int | None:
    """The last line that imports the first part of a dotted name, if the module's own body does."""
    first = ast.unparse(name).partition(".")[0] if source.full_name(name) else ""
    imports = (each for each in source.tree.body if isinstance(each, ast.Import | ast.ImportFrom))
    return max((each.lineno for each in imports if first in map(bound_by, each.names)), default=None)


def drop_declarations(source: Source, tree: ast.Module, taken: Collection[str], loaded: Collection[str]) -> None:
    """Remove the imports and type declarations that bind only names which are not `taken`.

    `loaded` are the modules that the original imports from, which cost nothing to import from again.
    """

    def is_free(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> bool:
        module = alias.name if isinstance(statement, ast.Import) else module_of(statement)
        top = module.partition(".")[0]
        is_quiet = (top in sys.stdlib_module_names and top not in NOISY) or top in TYPING or module in loaded
        return is_quiet and alias.name != "*" and bound_by(alias) not in taken

    kept: list[ast.stmt] = []
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if not is_free(statement, alias)]
            kept += [statement] if statement.names else []
        elif (name := declared_type(source, statement)) is None or name in taken:
            kept.append(statement)
    tree.body = kept


def module_of(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")


def declared_type(source: Source, statement: ast.stmt) -> str | None:
    """The name, if the statement only declares an alias, a type variable, a protocol or a typed dictionary."""
    if isinstance(statement, ast.ClassDef):
        bases = {source.full_name(base.value if isinstance(base, ast.Subscript) else base) for base in statement.bases}
        is_shape = bool(bases & {"typing.Protocol", "typing.TypedDict"})
        is_plain = all(last_name(each) in ("runtime_checkable", "final") for each in statement.decorator_list)
        return statement.name if is_shape and is_plain and all(map(_is_stub, statement.body)) else None
    if type(statement).__name__ == "TypeAlias":  # The `type` statement of Python 3.12.
        return last_name(next(ast.iter_child_nodes(statement)))
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
        return None
    targets, value = statement.targets if isinstance(statement, ast.Assign) else [statement.target], statement.value
    if len(targets) != 1 or not isinstance(targets[0], ast.Name) or targets[0].id.startswith("__"):
        return None
    if isinstance(value, ast.Call):
        parts = [*value.args, *(keyword.value for keyword in value.keywords)]
        return targets[0].id if source.full_name(value.func) in _DECLARERS and all(map(_is_type, parts)) else None
    is_alias = not isinstance(value, ast.Tuple | ast.List | ast.Constant) or isinstance(getattr(value, "value", 0), str)
    return targets[0].id if is_alias and _is_type(value) else None


def _is_type(node: ast.expr) -> bool:
    return all(isinstance(each, (*_TYPE_NODES, ast.expr_context, ast.BitOr)) for each in ast.walk(node))


def _is_stub(statement: ast.stmt) -> bool:
    if isinstance(statement, Function):
        defaults = [*statement.args.defaults, *filter(None, statement.args.kw_defaults), *statement.decorator_list]
        return all(map(_is_stub, statement.body)) and all(map(_is_type, defaults))
    if isinstance(statement, ast.AnnAssign):
        return statement.value is None
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )


class _Eraser(ast.NodeTransformer):
    def __init__(self, source: Source, readers: Readers) -> None:
        self._source = source
        self._readers = readers
        self._scopes: list[ast.AST] = []

    def visit(self, node: ast.AST) -> ast.AST | None:
        if not isinstance(node, ast.Module | ast.ClassDef | Function):
            visited: ast.AST | None = super().visit(node)
            return visited
        if isinstance(node, Function) and "typing.overload" in map(self._source.full_name, node.decorator_list):
            return None
        # A string is a docstring only in first place, which a declaration before it would take.
        if node.body and isinstance(first := node.body[0], ast.Expr) and isinstance(first.value, ast.Constant):
            first.value.kind = "docstring"
        reading = self._readers.of(self._source, node)
        if isinstance(node, Function):
            for place in self._readers.unread(self._source, node):
                setattr(place, "annotation" if isinstance(place, ast.arg) else "returns", None)
        elif isinstance(node, ast.ClassDef) and reading != "types":
            plain = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
            node.bases = [base for base in plain if self._source.full_name(base) != "typing.Generic"]
        self._scopes.append(node)
        self.generic_visit(node)
        self._scopes.pop()
        return node

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_alias(self, node: ast.alias) -> ast.alias:
        return ast.copy_location(ast.alias(node.name, None), node) if node.asname == node.name else node

    def visit_Call(self, node: ast.Call) -> ast.AST | None:
        return self.visit(node.args[1]) if self._source.is_cast(node) else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        scope = self._scopes[-1]
        self.generic_visit(node)
        if isinstance(scope, ast.ClassDef) and (reading := self._readers.of(self._source, scope)):
            if reading == "fields":
                text = ast.unparse(node.annotation)
                kind = next((each for each in ("ClassVar", "InitVar", "KW_ONLY") if each in text), "field")
                node.annotation = ast.Name(kind)
            return node
        if node.value:
            return ast.copy_location(ast.Assign([node.target], node.value), node)
        # In a function, a bare annotation makes its name a local one, and any other target is evaluated.
        if isinstance(node.target, ast.Name):
            return node if isinstance(scope, Function) and not _binds(scope, node.target) else None
        return None if self._source.full_name(node.target).count(".") == 1 else node


def _binds(function: Function, target: ast.Name) -> bool:
    nodes = list(within_scope(function))
    bare = [each.target for each in nodes if isinstance(each, ast.AnnAssign) and each.value is None]
    stored = [each for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
    names = {each.id for each in stored if each not in bare} | {each.arg for each in parameters(function)}
    names |= {bound_by(each) if isinstance(each, ast.alias) else getattr(each, "name", "") for each in nodes}
    return target.id in names
