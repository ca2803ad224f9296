"""The gate "no hatches": nothing turns the checker off."""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator

from oracles.gate import Finding
from oracles.python.erasure import declared_type
from oracles.python.source import Function, Source, annotations_of, last_name, parameters, type_parts

ANY = "`Any` turns the checker off"
_ANY = {"typing.Any", "_typeshed.Incomplete", "_typeshed.MaybeNone", "_typeshed.AnnotationForm"}
_NEVER = {"typing.Never", "typing.NoReturn"}
_UNCHECKED = {"typing.no_type_check", "typing.no_type_check_decorator"}
_COMMENTS = {
    re.compile(r"#\s*type:\s*ignore\b"): "`type: ignore` hides errors",
    re.compile(r"^#\s*type:.*\bAny\b"): ANY,
}
# mypy looks for these line by line, so they work inside a string too.
_SETTING = re.compile(r"#\s*mypy:")


def aliases_of_any(sources: Collection[Source]) -> frozenset[str]:
    """The names under which some module offers `Any`, or a type that holds it."""
    names: set[str] = set()
    while True:
        known = frozenset(names)
        for source in sources:
            names |= {name for name, full in source.imported.items() if full in _ANY and name != "Any"}
            if source.imported.get("Any") == "typing.Any":
                names.add(f"{posixpath.basename(source.path.removesuffix('/__init__.py')).removesuffix('.py')}.Any")
            for node in ast.walk(source.tree):
                if (alias := _alias(source, node)) and any(_loose(source, alias[1], known)):
                    names.add(alias[0])
        if names == known:
            return known


def hatches(source: Source, aliases: frozenset[str]) -> list[Finding]:
    found = [
        source.finding(line, reason)
        for line, comment in source.comments
        for pattern, reason in _COMMENTS.items()
        if pattern.search(comment)
    ]
    for number, line in enumerate(re.split(r"\r\n|\r|\n", source.text), 1):
        if _SETTING.match(line.lstrip()):
            found.append(source.finding(number, "a `# mypy:` comment changes the checker's settings"))
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Name | ast.Attribute) and source.full_name(node) in _UNCHECKED:
            found.append(source.finding(node, "`no_type_check` turns the checker off"))
        for each in _types_in(source, node):
            found += [source.finding(each, reason) for reason in _loose(source, each, aliases)]
        found += [
            source.finding(each, "a value of type `Never` stops the checker from reading on")
            for each in _types_of_values(source, node)
            if _is_never(source, each)
        ]
    return sorted(dict.fromkeys(found), key=lambda finding: finding.line)


def inherited(before: list[Finding], after: list[Finding]) -> list[Finding]:
    """The hatches of each kind that has not grown. They are the original's, and no fault of the patch."""
    had, has = Counter(each.reason for each in before), Counter(each.reason for each in after)
    return [each for each in after if has[each.reason] <= had[each.reason]]


def _alias(source: Source, node: ast.AST) -> tuple[str, ast.AST] | None:
    """The name and the value, if this may declare a type by assignment."""
    value = getattr(node, "value", None)
    if not isinstance(node, ast.stmt) or value is None or not (name := declared_type(source, node)):
        return None
    is_text = isinstance(node, ast.Assign) and isinstance(value, ast.Constant)
    return None if is_text else (name, value)


def _types_in(source: Source, node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.ClassDef):
        return [*node.bases]
    if isinstance(node, ast.Call) and source.full_name(node.func).startswith("typing."):
        return [*node.args[:1]] if source.is_cast(node) else [*node.args, *node.keywords]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Subscript):
        return [node.func]
    aliased = [alias[1]] if (alias := _alias(source, node)) else []
    return [*annotations_of(node), *aliased, *getattr(node, "type_params", ())]


def _loose(source: Source, annotation: ast.AST, aliases: frozenset[str]) -> Iterator[str]:
    for part in type_parts(annotation):
        name = source.full_name(part)
        if name in _ANY or name.endswith(".typing.Any"):
            yield ANY
        elif name and not aliases.isdisjoint([name.rpartition(".")[2], ".".join(name.split(".")[-2:])]):
            yield f"`{last_name(part)}` stands for a type with `Any`"
        elif isinstance(part, ast.Subscript) and source.full_name(part.value).endswith("Callable"):
            arguments = part.slice.elts[0] if isinstance(part.slice, ast.Tuple) and part.slice.elts else part.slice
            last = arguments.slice if isinstance(arguments, ast.Subscript) else arguments
            last = last.elts[-1] if isinstance(last, ast.Tuple) and last.elts else last
            if isinstance(last, ast.Constant) and last.value is ...:
                yield "`Callable[..., T]` takes `Any` arguments; list them, or use a ParamSpec"


def _types_of_values(source: Source, node: ast.AST) -> list[ast.expr]:
    if isinstance(node, Function):
        return [each.annotation for each in parameters(node) if each.annotation]
    return node.args[:1] if isinstance(node, ast.Call) and source.is_cast(node) else annotations_of(node)


def _is_never(source: Source, annotation: ast.expr) -> bool:
    parts = [part for part in type_parts(annotation) if isinstance(part, ast.Name | ast.Attribute | ast.Subscript)]
    return bool(parts) and source.full_name(parts[0]) in _NEVER
