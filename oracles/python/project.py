"""The Python files of a tree, and the names by which they are imported."""

import ast
import posixpath
from collections.abc import Iterable
from functools import cached_property, lru_cache

from oracles.gate import Tree
from oracles.python.source import Source, Unreadable

_parsed = lru_cache(maxsize=4096)(Source)


class Files:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.paths = [path for path in tree.paths() if path.endswith(".py")]

    def source(self, path: str) -> Source:
        """Raises `Unreadable`. The syntax tree is shared, so it must not be changed."""
        return _parsed(path, self.tree.read(path))

    @cached_property
    def readable(self) -> dict[str, Source]:
        found = {}
        for path in self.paths:
            try:
                found[path] = self.source(path)
            except Unreadable:
                continue
        return found

    def root(self, path: str) -> str:
        """The folder that must be on the module path for this file to be found."""
        folders = path.split("/")[:-1]
        for depth, name in enumerate(folders):
            parent = "/".join(folders[:depth])
            is_package = posixpath.join(parent, name, "__init__.py") in self.tree
            # A folder without `__init__.py` is a namespace package if the code imports it by name.
            is_namespace = name in self._imported and posixpath.join(parent, f"{name}.py") not in self.tree
            if (is_package or is_namespace) and all(part.isidentifier() for part in folders[depth:]):
                if name == "src" and name not in self._imported:
                    continue
                return parent
        return "/".join(folders)

    def roots(self, paths: Iterable[str]) -> list[str]:
        return sorted({self.root(path) or "." for path in paths})

    def module(self, path: str) -> str:
        parts = posixpath.relpath(path, self.root(path) or ".").removesuffix(".py").split("/")
        return ".".join(parts[:-1] if parts[-1] == "__init__" and parts[:-1] else parts)

    def absolute(self, path: str, name: str) -> str:
        """A dotted name that this file imports, without the dots at its start."""
        rest = name.lstrip(".")
        level = len(name) - len(rest)
        package = self.module(path).split(".")[: None if path.endswith("/__init__.py") else -1]
        return ".".join([*(package[: len(package) + 1 - level] if level else []), *filter(None, [rest])])

    def imports(self, path: str) -> set[str]:
        """The modules that a file may load, by their full names."""
        names: set[str] = set()
        for node in ast.walk(self.source(path).tree):
            if isinstance(node, ast.Import):
                names.update(each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = self.absolute(path, "." * node.level + (node.module or ""))
                for each in node.names:
                    names.add(inner if (inner := f"{module}.{each.name}") in self._modules else module)
        return names

    @cached_property
    def _modules(self) -> set[str]:
        return set(map(self.module, self.paths))

    @cached_property
    def _imported(self) -> set[str]:
        """The first parts of the dotted names that the code imports."""
        names = (name for source in self.readable.values() for name in source.imported.values())
        dotted = {name.partition(".")[0] for name in names if "." in name}
        for source in self.readable.values():
            imports = (node for node in source.tree.body if isinstance(node, ast.Import))
            dotted.update(each.name.partition(".")[0] for node in imports for each in node.names)
        return dotted
