"""What `import *` carries from module to module, so that no new import takes the place of a name on its way."""

import ast
import builtins
import importlib
import sys
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from oracles.gate import Finding
from oracles.python.erasure import NOISY, module_of
from oracles.python.project import Files
from oracles.python.source import Function, Source, bound_by, last_name

_Meanings = dict[str, set[str]]
"""For each name, the full names of what it may stand for."""
_UNKNOWN = "*"
"""Among the meanings if a library's `import *` gives names that cannot be listed."""
_OURS = ("annotations", "TYPE_CHECKING")
"""No library means anything else by these."""


class Stars:
    def __init__(self, base: Files) -> None:
        self._files = base
        self._paths = {base.module(path): path for path in sorted(base.readable, key=lambda path: -path.count("/"))}
        self._takers: dict[str, list[str]] = defaultdict(list)
        for path, source in base.readable.items():
            for module in source.starred:
                if giver := self._path(path, module):
                    self._takers[giver].append(path)
        self._known: dict[str, _Meanings] = {}

    def is_involved(self, path: str, tests: Collection[str]) -> bool:
        """Whether a new public name in this file could meet others through an `import *`. Nobody imports a test."""
        return bool({*self._reach(path)} - {path, *tests}) or bool(self._files.source(path).starred)

    def reserved(self, path: str) -> set[str]:
        """The names that mean something here, or in a module that would be given them."""
        return {name for each in self._reach(path) for name in self._meanings(each)}

    def changes(self, old: Source, new: Source) -> Iterator[Finding]:
        if old.text == new.text or old.path not in self._files.readable:
            return
        before, after = self._bound(old), self._bound(new)
        for name, (meanings, line) in after.items():
            added = meanings - before.get(name, (set(), 0))[0]
            reached = self._reach(old.path, name) if added else []
            if clash := next((each for each in reached if self._clashes(each, old.path, name, added)), None):
                where = "here" if clash == old.path else f"in {clash}, through `import *`"
                yield new.finding(line, f"`{name}` may hide another `{name}` {where}; call it `_{name}`")
        for name in before.keys() - after.keys():
            for taker in self._reach(old.path, name)[1:]:
                source = self._files.source(taker)
                if name in _mentioned(source) and name not in self._bound(source):
                    yield new.finding(1, f"`{name}` is gone, and {taker} gets it from here through `import *`")

    def _clashes(self, path: str, home: str, name: str, added: set[str]) -> bool:
        meanings, source = self._meanings(path), self._files.source(path)
        if path == home and not source.starred and name not in self._submodules(path):
            return False  # The comparison of the two trees covers the names of one file.
        if name in meanings:
            return meanings[name] != added
        is_builtin = path != home and hasattr(builtins, name)
        return is_builtin or (_UNKNOWN in meanings and not name.startswith("_") and name not in _OURS)

    def _reach(self, path: str, name: str | None = None) -> list[str]:
        """The file, and those to which `import *` carries this name from it, or else a new public one."""
        reached = [path]
        for giver in reached:
            listed = _listed(self._files.source(giver))
            if not (name or "").startswith("_") if listed is None else name in listed:
                reached += [each for each in dict.fromkeys(self._takers[giver]) if each not in reached]
        return reached

    def _path(self, importer: str, module: str) -> str | None:
        name = self._files.absolute(importer, module)
        # A script finds its neighbours by their bare names.
        beside = f"{importer.rpartition('/')[0]}/{name.replace('.', '/')}.py"
        return self._paths.get(name) or (beside if beside in self._files.readable else None)

    def _meanings(self, path: str) -> _Meanings:
        if path not in self._known:
            meanings = self._given(path, {path})
            for name in self._submodules(path):
                meanings[name].add(f"{self._files.module(path)}.{name}")
            for name in _mentioned(self._files.source(path)) - meanings.keys():
                meanings[name].add("")
            self._known[path] = dict(meanings)
        return self._known[path]

    def _given(self, path: str, visited: set[str]) -> _Meanings:
        """What a module binds, and what its own `import *` give it."""
        source = self._files.source(path)
        meanings: _Meanings = defaultdict(set, {name: set(it) for name, (it, _) in self._bound(source).items()})
        for module in source.starred:
            giver = self._path(path, module)
            if giver is None:
                given = {name: {f"{module}.{name}"} for name in _of_library(module)}
            elif giver not in visited:
                visited.add(giver)
                listed = _listed(self._files.source(giver))
                given = self._given(giver, visited)
                given = {
                    name: its
                    for name, its in given.items()
                    if (not name.startswith("_") if listed is None else name in listed)
                }
            else:
                continue
            for name, its in given.items():
                meanings[name] |= its
        return meanings

    def _submodules(self, path: str) -> set[str]:
        """`from package import name` loads one only if the package has nothing by that name."""
        if not path.endswith("/__init__.py"):
            return set()
        folder = path.removesuffix("__init__.py")
        below = (each.removeprefix(folder) for each in self._files.paths if each.startswith(folder))
        return {each.partition("/")[0].removesuffix(".py") for each in below}

    def _bound(self, source: Source) -> dict[str, tuple[set[str], int]]:
        """The globals of the running module, each with its meanings and a line."""
        found: dict[str, tuple[set[str], int]] = {}
        own = self._files.module(source.path)

        def bind(name: str, meaning: str, node: ast.AST) -> None:
            found.setdefault(name, (set(), getattr(node, "lineno", 1)))[0].add(meaning)

        for node in _running(source.tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    bind(bound_by(alias), alias.name if alias.asname else bound_by(alias), node)
            elif isinstance(node, ast.ImportFrom) and node.names[0].name != "*":
                for alias in node.names:
                    bind(bound_by(alias), f"{self._files.absolute(source.path, module_of(node))}.{alias.name}", node)
            elif isinstance(node, Function | ast.ClassDef):
                bind(node.name, f"{own}.{node.name}", node)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                bind(node.id, f"{own}.{node.id}", node)
        for node in ast.walk(source.tree):
            for name in node.names if isinstance(node, ast.Global) else ():
                bind(name, f"{own}.{name}", node)
        return found


def _running(tree: ast.Module) -> Iterator[ast.AST]:
    """The nodes of the module's own scope, without what only the checker sees."""
    pending: list[ast.AST] = [*tree.body]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING":
            pending += node.orelse
        elif not isinstance(node, Function | ast.ClassDef) and not (isinstance(node, ast.AnnAssign) and not node.value):
            pending += ast.iter_child_nodes(node)


def _mentioned(source: Source) -> set[str]:
    return {node.id for node in ast.walk(source.tree) if isinstance(node, ast.Name)} | (_listed(source) or set())


@cache
def _listed(source: Source) -> set[str] | None:
    """The module's `__all__`. None if it has none, or computes it, as from `dir()`."""
    names: set[str] = set()
    uses = [node for node in ast.walk(source.tree) if isinstance(node, ast.Name) and node.id == "__all__"]
    plain = 0
    for statement in source.tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            items = statement.value.elts if isinstance(statement.value, ast.List | ast.Tuple) else None
            if target in uses and items is not None and all(isinstance(each, ast.Constant) for each in items):
                names.update(str(getattr(each, "value", "")) for each in items)
                plain += 1
    return names if uses and plain == len(uses) else None


@cache
def _of_library(module: str) -> tuple[str, ...]:
    """What `from module import *` gives. Only the standard library can be asked without running strangers' code."""
    top = module.partition(".")[0]
    if top not in sys.stdlib_module_names or top in (*NOISY, "idlelib", "turtledemo") or "__main__" in module:
        return (_UNKNOWN,)
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded = importlib.import_module(module)
    except ImportError:
        return (_UNKNOWN,)
    return tuple(getattr(loaded, "__all__", None) or (name for name in vars(loaded) if not name.startswith("_")))
