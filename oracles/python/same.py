"""The gate "same program": with its types erased, a file is its original."""

import ast
import builtins
import difflib
import symtable
import warnings
from collections.abc import Iterator

from oracles.gate import Finding
from oracles.python.erasure import declared_type, drop_declarations, erase, module_of
from oracles.python.frameworks import NOT_GENERIC
from oracles.python.readers import Readers
from oracles.python.source import Function, Source, annotations_of, bound_by, last_name

_IGNORED = ("type_comment", "type_ignores", "type_params", "ctx")
_ACTIVE = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.Lambda)


def differences(old: Source, new: Source, readers: Readers) -> list[Finding]:
    if old.text == new.text:
        return []
    (before, had), (after, has) = erase(old, readers), erase(new, readers)
    taken = _globals(old, before)
    loaded = {module_of(each) for each in before.body if isinstance(each, ast.ImportFrom)}
    drop_declarations(new, after, taken, loaded)
    found = [*_compare(new, before, after, 1), *_checker_only(new, had, has, taken), *_evaluated(old, new)]
    found += _not_generic(old, new)
    if (fault := _fault(new)) and not _fault(old):
        found.append(fault)
    if new.postpones_annotations != old.postpones_annotations and readers.reads_types_in(old):
        found.append(new.finding(1, "`from __future__ import annotations` changes annotations that the program reads"))
    return list(dict.fromkeys(found))


def _fault(source: Source) -> Finding | None:
    """Some code parses and still does not compile, such as a `__future__` import that is not the first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source.text, source.path, "exec", dont_inherit=True)
    except SyntaxError as error:
        return source.finding(error.lineno or 1, f"syntax: {error.msg}")
    return None


def _globals(source: Source, erased: ast.Module) -> set[str]:
    """The names that the running code binds or looks up in its module. A new binding must not take one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(source.text, source.path, "exec")
    except SyntaxError:
        top = symtable.symtable("", source.path, "exec")
    names, pending = set(top.get_identifiers()), top.get_children()
    while pending:
        table = pending.pop()
        names.update(symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
        pending += table.get_children()
    nodes = list(ast.walk(erased))
    running = {bound_by(each) if isinstance(each, ast.alias) else getattr(each, "name", "") for each in nodes}
    return names & (running | {each.id for each in nodes if isinstance(each, ast.Name)})


def _key(node: object) -> object:
    if isinstance(node, ast.AST):
        return type(node), *(_key(value) for name, value in ast.iter_fields(node) if name not in _IGNORED)
    return tuple(map(_key, node)) if isinstance(node, list) else repr(node)


def _quoted(node: ast.AST) -> str:
    lines = ast.unparse(ast.fix_missing_locations(node)).strip().split("\n")
    first = next((line for line in lines if not line.startswith("@")), lines[0])
    return f"`{first[:77]}...`" if len(first) > 80 else f"`{first}`"


def _compare(source: Source, old: ast.AST, new: ast.AST, line: int) -> Iterator[Finding]:
    """For two nodes of one kind."""
    line = getattr(new, "lineno", line)
    for name, was in ast.iter_fields(old):
        now = getattr(new, name, None)
        if name in _IGNORED or _key(was) == _key(now):
            continue
        if not isinstance(was, list) or not isinstance(now, list):
            hint = ", and the program reads it" if name in ("annotation", "returns") else ""
            if isinstance(was, ast.AST) and isinstance(now, ast.AST) and not hint:
                yield from _pair(source, was, now, line)
            else:
                yield source.finding(line, f"{_quoted(new)} was {_quoted(old)}{hint}")
        elif not all(isinstance(each, ast.AST) and not isinstance(each, ast.cmpop) for each in (*was, *now)):
            yield source.finding(line, f"{_quoted(new)} was {_quoted(old)}")
        else:
            yield from _compare_lists(source, was, now, line)


def _pair(source: Source, old: ast.AST, new: ast.AST, line: int) -> Iterator[Finding]:
    if type(old) is type(new):
        yield from _compare(source, old, new, line)
    elif isinstance(new, ast.expr | ast.stmt):
        hint = ", and this class makes a field of it" if isinstance(new, ast.AnnAssign) else ""
        yield source.finding(getattr(new, "lineno", line), f"{_quoted(new)} was {_quoted(old)}{hint}")
    else:
        yield source.finding(line, f"the operator {type(new).__name__} was {type(old).__name__}")


def _compare_lists(source: Source, old: list[ast.AST], new: list[ast.AST], line: int) -> Iterator[Finding]:
    matcher = difflib.SequenceMatcher(None, list(map(_key, old)), list(map(_key, new)), autojunk=False)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        was, now = (old[start:end], new[new_start:new_end]) if tag != "equal" else ([], [])
        for one, other in zip(was, now, strict=False):
            yield from _pair(source, one, other, line)
        for added in now[len(was) :]:
            is_import = isinstance(added, ast.Import | ast.ImportFrom)
            hint = "; give it a new name, under `if TYPE_CHECKING:`" if is_import else ""
            yield source.finding(getattr(added, "lineno", line), f"{_quoted(added)} is not in the original{hint}")
        for removed in was[len(now) :]:
            near = getattr(new[min(new_end, len(new) - 1)], "lineno", line) if new else line
            yield source.finding(near, f"{_quoted(removed)} of the original is gone")


def _checker_only(source: Source, had: list[ast.stmt], has: list[ast.stmt], taken: set[str]) -> Iterator[Finding]:
    """Code that only the checker sees could tell it anything about a name that the program uses."""
    known = set(map(_key, had))
    imported = {bound_by(alias) for each in had for alias in getattr(each, "names", ())}
    for statement in has:
        if _key(statement) in known or isinstance(statement, ast.Pass):
            continue
        if isinstance(statement, ast.Import | ast.ImportFrom):
            # `import a.b` binds the same `a` that the program has.
            names = {bound_by(each) for each in statement.names if each.asname or "." not in each.name} - imported
        elif name := declared_type(source, statement):
            names = {name}
        else:
            yield source.finding(statement, f"{_quoted(statement)} under TYPE_CHECKING is no import and no type")
            continue
        for name in sorted(names & {*taken, "*"}):
            yield source.finding(statement, f"`{name}` under TYPE_CHECKING hides a name that the program uses")


def _evaluated(old: Source, new: Source) -> Iterator[Finding]:
    """Python evaluates a cast's type, and most annotations unless they are postponed."""
    had = {ast.dump(each) for each, _ in _evaluated_types(old, old.tree, in_function=False)}
    bound = _first_bindings(new)
    for annotation, in_function in _evaluated_types(new, new.tree, in_function=False):
        if ast.dump(annotation) in had:
            continue
        for node in ast.walk(annotation):
            if isinstance(node, _ACTIVE):
                yield new.finding(node, f"the type {_quoted(annotation)} runs code; put it in quotes")
            elif isinstance(node, ast.Name) and not hasattr(builtins, node.id) and "*" not in bound:
                line = bound.get(node.id)
                if line is None or (line >= node.lineno and not in_function):
                    yield new.finding(node, f"`{node.id}` is not defined when this type is evaluated; put it in quotes")


def _not_generic(old: Source, new: Source) -> Iterator[Finding]:
    def subscripted(source: Source) -> dict[str, ast.Subscript]:
        bases = (base for node in ast.walk(source.tree) if isinstance(node, ast.ClassDef) for base in node.bases)
        return {source.full_name(base.value): base for base in bases if isinstance(base, ast.Subscript)}

    had = subscripted(old)
    for name, base in subscripted(new).items():
        if name.startswith(NOT_GENERIC) and name not in had:
            advice = "give it a private name before the class, with arguments only under `if TYPE_CHECKING:`"
            yield new.finding(base, f"{_quoted(base)} raises when the program runs; {advice}")


def _evaluated_types(source: Source, node: ast.AST, *, in_function: bool) -> Iterator[tuple[ast.expr, bool]]:
    for child in _running_children(source, node):
        if isinstance(child, ast.Call) and source.is_cast(child):
            yield child.args[0], in_function
        elif not source.postpones_annotations and not (in_function and isinstance(child, ast.AnnAssign)):
            yield from ((each, in_function) for each in annotations_of(child))
        yield from _evaluated_types(source, child, in_function=in_function or isinstance(child, Function))


def _running_children(source: Source, node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING":
        return [*node.orelse]
    return list(ast.iter_child_nodes(node))


def _first_bindings(source: Source) -> dict[str, int]:
    """The line after which each name exists while the program runs, in whichever scope."""
    lines: dict[str, int] = {}
    pending: list[ast.AST] = [source.tree]
    while pending:
        node = pending.pop()
        pending += _running_children(source, node)
        if isinstance(node, ast.alias):
            name = bound_by(node)
        elif isinstance(node, ast.Name):
            name = node.id if isinstance(node.ctx, ast.Store) else ""
        else:
            name = str(getattr(node, "arg", None) or getattr(node, "name", None) or "")
        line = 0 if isinstance(node, getattr(ast, "type_param", ())) else getattr(node, "end_lineno", 0)
        lines[name] = min(line, lines.get(name, line))
    return lines
