"""Finds the classes and functions whose annotations are read while the program runs."""

import ast
from collections.abc import Collection
from typing import Literal

from oracles.python.source import Function, Source, annotations_of, last_name, within_scope

Reading = Literal["fields", "types"]
"""With "fields", only which names are annotated matters. With "types", the annotations themselves do."""

_FIELDS = ("dataclasses", "attr", "attrs", "typing.NamedTuple", "typing.TypedDict", "typing.Protocol")
_TYPES = (
    *("pydantic", "pydantic_settings", "msgspec", "sqlmodel", "sqlalchemy.orm", "marshmallow_dataclass", "strawberry"),
    *("fastapi", "typer", "cyclopts", "litestar", "ninja", "hug", "injector", "beartype", "typeguard", "torch.jit"),
    *("dataclasses_json", "mashumaro", "serde", "multimethod", "plum"),
)
_INTROSPECTION = ("__annotations__", "get_type_hints", "get_annotations", "annotation", "return_annotation")


class Readers:
    """Other modules' classes and decorators are matched by their last name, which errs on the careful side."""

    def __init__(self, sources: Collection[Source]) -> None:
        self._names: dict[str, Reading] = {}
        definitions = [
            (source, node)
            for source in sources
            for node in ast.walk(source.tree)
            if isinstance(node, Function | ast.ClassDef)
        ]
        for source, node in definitions:
            if isinstance(node, Function) or _customises_subclasses(node):
                inside = [each for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute | ast.Constant)]
                if any(last_name(each) in _INTROSPECTION[:3] or _is_lookup(each) for each in inside):
                    self._names[node.name] = "types"
                elif any(source.full_name(each) == "dataclasses.dataclass" for each in inside):
                    self._names[node.name] = "fields"
        known = -1
        while known != len(self._names):
            known = len(self._names)
            for source, node in definitions:
                # Fields are not inherited from a decorator: a plain subclass of a dataclass has none of its own.
                if isinstance(node, ast.ClassDef) and self._by(source, _parents(node)) == "types":
                    self._names[node.name] = "types"

    def of(self, source: Source, node: ast.AST) -> Reading | None:
        if isinstance(node, ast.ClassDef):
            return self._by(source, [*node.decorator_list, *_parents(node)])
        if not isinstance(node, Function) or not node.decorator_list:
            return None
        # `@app.get(...)` is a method of an object, so only the module's imports tell whose it is.
        frameworks = any(_is_from(name, _TYPES) for name in source.imported.values())
        for decorator in node.decorator_list:
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            is_method = isinstance(called, ast.Attribute) and called.attr not in ("setter", "getter", "deleter")
            is_foreign = is_method and source.full_name(called).partition(".")[0] not in ("abc", "functools")
            dispatches = isinstance(decorator, ast.Attribute) and decorator.attr == "register" and annotations_of(node)
            if dispatches or (frameworks and is_foreign) or self._by(source, [decorator]) == "types":
                return "types"
        return None

    def reads_types_in(self, source: Source) -> bool:
        """Whether postponing this file's annotations would hand strings to code that now gets types."""
        for node in ast.walk(source.tree):
            if self.of(source, node) == "types":
                own = [node] if isinstance(node, Function) else within_scope(node)
                if any(annotations_of(each) for each in own):
                    return True
        return False

    def _by(self, source: Source, nodes: list[ast.expr]) -> Reading | None:
        found: set[Reading | None] = set()
        for node in nodes:
            while isinstance(node, ast.Call | ast.Subscript):
                node = node.func if isinstance(node, ast.Call) else node.value
            name = source.full_name(node)
            found.add("types" if _is_from(name, _TYPES) else "fields" if _is_from(name, _FIELDS) else None)
            found.add(self._names.get(name.rpartition(".")[2]))
        return "types" if "types" in found else "fields" if "fields" in found else None


def _parents(node: ast.ClassDef) -> list[ast.expr]:
    return [*node.bases, *(keyword.value for keyword in node.keywords)]


def _customises_subclasses(node: ast.ClassDef) -> bool:
    is_metaclass = any(last_name(base) in ("type", "ABCMeta") for base in node.bases)
    return is_metaclass or any(isinstance(each, Function) and each.name == "__init_subclass__" for each in node.body)


def _is_lookup(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr in _INTROSPECTION[3:]
    return isinstance(node, ast.Constant) and node.value == "__annotations__"


def _is_from(name: str, packages: tuple[str, ...]) -> bool:
    return any(name == package or name.startswith(f"{package}.") for package in packages)
