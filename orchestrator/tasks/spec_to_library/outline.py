"""The outline: the library's name, its dependencies, and each module's interface. The graph follows from it."""

import ast
import keyword
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pydantic import BaseModel, Field, ValidationError

from oracles.gate import Finding, Tree
from orchestrator.planner.paths import folders_of
from orchestrator.tasks.spec_to_library import examples, stubs, syntax
from orchestrator.tasks.spec_to_library.spec import Spec

FILE = "outline.toml"
TEMPLATE = 'name = ""\nversion = "0.1.0"\ndependencies = []\n\n[modules]\n'
_RESERVED = {"tests", "src", "setup", "conftest", "build", "sitecustomize", "usercustomize", *sys.stdlib_module_names}
_DOCUMENT = re.compile(r"[A-Z][A-Z0-9_-]*(\.(md|rst|txt))?")
"""The only data outside a package, since no such name configures pip or pytest."""


class Faulty(Exception):
    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings[0])
        self.findings = tuple(findings)


class _Keys(BaseModel, extra="forbid"):
    name: str = Field(pattern=r"^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$")
    version: str = "0.1.0"
    dependencies: list[str] = []
    scripts: dict[str, str] = {}
    modules: dict[str, str] = Field(min_length=1)
    data: dict[str, str] = {}


@dataclass(frozen=True)
class Outline:
    text: str
    name: str
    version: str
    dependencies: tuple[str, ...]
    scripts: dict[str, str]
    stubs: dict[str, str]
    """By path."""
    data: dict[str, str]
    """For each data file, the module that it is written with."""

    @classmethod
    def read(cls, text: str) -> "Outline":
        """Raises `Faulty` if no plan follows from it."""
        try:
            text.encode()
            keys = _Keys.model_validate(tomllib.loads(text.removeprefix("\ufeff")))
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            line = int([*re.findall(r"at line (\d+)", str(error)), 1][0])
            raise Faulty([Finding(file=FILE, line=line, reason=f"it is not valid TOML: {error}")]) from error
        except ValidationError as error:
            said = ((each["loc"], each["msg"][:1].lower() + each["msg"][1:]) for each in error.errors())
            raise Faulty([_at(text, at[0], f"`{'.'.join(map(str, at))}`: {why}") for at, why in said]) from error

        made, faults = {}, list(_faults(keys))
        for path, interface in sorted(keys.modules.items()):
            try:
                made[path] = stubs.stub(interface)
            except SyntaxError as error:
                faults.append((path, f"the interface of {path} is not Python, at its line {error.lineno}: {error.msg}"))
        if faults:
            raise Faulty([_at(text, key, reason) for key, reason in faults])
        return cls(text, keys.name, keys.version, tuple(keys.dependencies), keys.scripts, made, keys.data)

    @cached_property
    def trees(self) -> dict[str, ast.Module]:
        return {path: syntax.parse(text) for path, text in self.stubs.items()}

    @cached_property
    def packages(self) -> list[str]:
        """Their folders."""
        return sorted({folder for path in self.stubs for folder in folders_of(path) if folder})

    @cached_property
    def tops(self) -> frozenset[str]:
        return frozenset(syntax.dotted(path).partition(".")[0] for path in self.stubs)

    @cached_property
    def tests(self) -> dict[str, str]:
        """For each test file, its module. A module without functions needs none."""
        tests: dict[str, str] = {}
        for path, tree in self.trees.items():
            if any(isinstance(node, syntax.Function) for node in ast.walk(tree)):
                name = syntax.dotted(path).replace(".", "_").lower()
                while f"tests/test_{name}.py" in tests:
                    name += "_"
                tests[f"tests/test_{name}.py"] = path
        return tests

    @cached_property
    def companions(self) -> dict[str, str]:
        """For each data file and test file, its module."""
        return dict(sorted(self.data.items())) | self.tests

    @cached_property
    def graph(self) -> dict[str, set[str]]:
        """The modules that each one imports."""
        found = {path: set(map(self.file_of, syntax.imports(tree, path))) for path, tree in self.trees.items()}
        return {path: {file for file in files if file and file != path} for path, files in found.items()}

    @cached_property
    def _files(self) -> dict[str, str]:
        return {syntax.dotted(path): path for path in self.stubs}

    def file_of(self, imported: syntax.Import) -> str | None:
        return self._files.get(f"{imported.module}.{imported.member}") or self._files.get(imported.module)

    def promised(self, path: str) -> list[str]:
        """The names that the written module must have. Those that a package imports from the library count."""
        tree = self.trees[path]
        passed_on = [
            alias.asname or alias.name
            for node in tree.body
            if path.endswith("/__init__.py") and isinstance(node, ast.ImportFrom)
            for alias in node.names
            if alias.name != "*" and next(syntax.imports(node, path)).top in self.tops
        ]
        return [*syntax.declared(tree), *passed_on]

    def is_whole(self, path: str) -> bool:
        """Its stub leaves nothing to write, as when a package only passes names on."""
        return path not in self.companions.values() and not stubs.blank_values(self.trees[path])

    def at(self, key: str, reason: str) -> Finding:
        return _at(self.text, key, reason)

    def misfits(self, spec: Spec, blocks: Sequence[examples.Block], base: Tree) -> Iterator[Finding]:
        """How it departs from the specification, or from the base."""
        own = {canonicalize_name(name) for name in (self.name, *self.tops)}
        for name in (Requirement(each).name for each in self.dependencies):
            if canonicalize_name(name) in own:
                yield self.at("dependencies", f"`{name}` is the library that is to be written, so it may not be used")
            elif not spec.mentions(name):
                yield self.at("dependencies", f"{spec.path} does not name `{name}`, so it may not be a dependency")
        taken = {each for path in base.paths() for each in (path, *folders_of(path))}
        for path in [*self.stubs, *self.companions]:
            if path in taken or any(folder in base for folder in folders_of(path)):
                yield self.at(self.tests.get(path, path), f"{path} would replace a file that the project has already")

        imported = [(block.line, each) for block in blocks for each in syntax.imports(block.tree)]
        tops = {each.top for _, each in imported if each.top} - examples.AT_HAND
        if tops and tops.isdisjoint(self.tops):
            yield self.at("modules", f"it has none of the modules that {spec.path} imports: {', '.join(sorted(tops))}")
        disputed, known = examples.disputes(self.text, blocks), {*self._files, *map(syntax.dotted, self.packages)}
        missing = {
            each.module: example.block.line
            for example in reversed(examples.runnable(blocks, self.tops))
            for each in example.modules
            # A plain module can make submodules of its own at run time.
            if each.module not in known and f"{each.top}.py" not in self.stubs and example.block.line not in disputed
        }
        for module, line in sorted(missing.items()):
            yield self.at("modules", f"it lacks `{module}`, which the example at line {line} of {spec.path} imports")


def _faults(keys: _Keys) -> Iterator[tuple[str, str]]:
    """Each with the key that it is about."""
    try:
        Version(keys.version)
    except InvalidVersion:
        yield "version", f"`{keys.version}` is not a version such as 1.0.0"
    for each in keys.dependencies:
        try:
            is_plain = not Requirement(each).url and not each.endswith((".whl", ".zip", ".gz"))
        except InvalidRequirement:
            is_plain = False
        if not is_plain:
            yield "dependencies", f"`{each}` is not a package's name with its versions, such as attrs>=23"
    modules = set(map(syntax.dotted, keys.modules))
    for name, target in keys.scripts.items():
        found = re.fullmatch(r"\w[\w.-]* ([\w.]+):\w+", f"{name} {target}", re.ASCII)
        if not found or found[1] not in modules:
            yield name, f"the script `{name}` must be `module:function`, with a module of the outline"
    folded = [path.lower() for path in keys.modules]
    for path in keys.modules:
        parts = path.removesuffix(".py").split("/")
        is_valid = all(part.isidentifier() and part.isascii() and not keyword.iskeyword(part) for part in parts)
        if not is_valid or not path.endswith(".py") or "__init__" in [*parts[:-1], parts[0]]:
            yield path, f"`{path}` is not the path of a module, such as package/module.py"
        elif parts[0] in _RESERVED:
            yield path, f"`{parts[0]}` cannot be the name of a top-level module or package"
        elif folded.count(path.lower()) > 1 or any(each.startswith(f"{path[:-3].lower()}/") for each in folded):
            yield path, f"{path} has the name of another module or package"
    yield from _data_faults(keys)


def _data_faults(keys: _Keys) -> Iterator[tuple[str, str]]:
    packages = {path.partition("/")[0] for path in keys.modules if "/" in path}
    folded = [path.lower() for path in (*keys.modules, *keys.data)]
    for path, module in keys.data.items():
        parts = path.split("/")
        is_plain = (
            all(re.fullmatch(r"\w([\w.+-]*\w)?", part, re.ASCII) for part in parts) and "__pycache__" not in parts
        )
        if not (_DOCUMENT.fullmatch(path) or (is_plain and parts[1:] and parts[0] in packages)):
            yield path, f"`{path}` is neither a file in one of the packages, nor a document such as README.md"
        elif path.lower().endswith((".py", ".pyc", ".pth", ".so", ".pyd")):
            yield path, f"{path} is code, and not data"
        elif folded.count(path.lower()) > 1 or any(
            each.startswith(f"{path.lower()}/") or path.lower().startswith(f"{each}/") for each in folded
        ):
            yield path, f"{path} has the name of another file or folder"
        elif module not in keys.modules:
            yield path, f"the data file {path} must name the module that reads it, and `{module}` is none"


def _at(text: str, key: object, reason: str) -> Finding:
    pattern = re.compile(rf"""\s*\[?["']?{re.escape(str(key))}["']?\s*[=\]]""")
    lines = (number for number, line in enumerate(text.split("\n"), 1) if pattern.match(line))
    return Finding(file=FILE, line=next(lines, 1), reason=reason)
