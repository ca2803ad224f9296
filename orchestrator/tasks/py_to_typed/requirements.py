"""What a project's own files say that its tests need."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oracles.gate import Tree
from oracles.python.settings import read_ini, read_toml

_TESTING = ("test", "tests", "testing")
_DEVELOPING = ("dev", "develop", "development", "local")
_LIST = re.compile(r"(?:(\w+)[-_/])?requirements(?:[-_./](\w+))?\.txt")
_PLAIN = re.compile(r"[A-Za-z][\w.-]*(\[[\w,-]+\])?\s*([<>=!~][^{}:#]*)?")
_PLUGINS = {
    "--cov": "pytest-cov",
    "--timeout": "pytest-timeout",
    "--numprocesses": "pytest-xdist",
    "-n ": "pytest-xdist",
}
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_OLDEST = re.compile(rb"""(?:requires-python|python_requires)\s*=\s*["']?\s*(?:>=|~=)\s*(\d+)\.(\d+)""")


@dataclass(frozen=True)
class Requirements:
    tree: Tree
    plugins: tuple[str, ...] = ()
    """Of pytest, which the tests need though the project does not list them."""

    @property
    def files(self) -> list[str]:
        """Those that the environment follows from."""
        return [path for path in self.tree.paths() if path in _MANIFESTS or _LIST.fullmatch(path)]

    @property
    def is_package(self) -> bool:
        document = read_toml(self.tree, "pyproject.toml")
        if document.get("tool", {}).get("poetry", {}).get("package-mode") is False:
            return False
        is_declared = "project" in document or "build-system" in document
        return is_declared or "setup.py" in self.tree

    @property
    def oldest_python(self) -> tuple[int, int] | None:
        found = (_OLDEST.search(self.tree.read(path)) for path in _MANIFESTS[:3] if path in self.tree)
        return next(((int(each[1]), int(each[2])) for each in found if each), None)

    @property
    def dependencies(self) -> list[str]:
        """Those that are known without building the project."""
        document = read_toml(self.tree, "pyproject.toml")
        configured = read_ini(self.tree, "setup.cfg").get("options", {}).get("install_requires", "")
        poetry = document.get("tool", {}).get("poetry", {}).get("dependencies", {})
        listed = document.get("project", {}).get("dependencies", [])
        return [*listed, *_lines(configured), *(name for name in poetry if name != "python")]

    def extras(self, *, developing: bool) -> str:
        """pip only warns of an extra that a project lacks, which spares us running its setup.py to find out."""
        return f".[{','.join(_TESTING + _DEVELOPING * developing)}]"

    def arguments(self, *, developing: bool) -> list[str]:
        """For pip, beside the project itself. What is for `developing` is often far more than the tests need."""
        names = _TESTING + _DEVELOPING * developing
        arguments = []
        for path in self.files:
            if (match := _LIST.fullmatch(path)) and (match[1] or match[2] or "base") in (*names, "base"):
                arguments += ["--requirement", path]
        document = read_toml(self.tree, "pyproject.toml")
        poetry = document.get("tool", {}).get("poetry", {})
        for name in names:
            arguments += _group(document.get("dependency-groups", {}), name, ())
            arguments += poetry.get("group", {}).get(name, {}).get("dependencies", {})
        arguments += poetry.get("dev-dependencies", {}) if developing else ()
        arguments += _lines(read_ini(self.tree, "tox.ini").get("testenv", {}).get("deps", ""))
        options = " ".join(map(str, self._pytest_options(document)))
        arguments += (plugin for flag, plugin in _PLUGINS.items() if flag in f"{options} ")
        return [*arguments, *self.plugins, "pytest"]

    def _pytest_options(self, document: dict[str, Any]) -> Iterator[object]:
        table = document.get("tool", {}).get("pytest", {})
        yield table.get("ini_options", table).get("addopts", "")
        for path in ("pytest.ini", "tox.ini", "setup.cfg"):
            yield from (keys.get("addopts", "") for name, keys in read_ini(self.tree, path).items() if "pytest" in name)


def _lines(text: str) -> list[str]:
    """The plain requirements, without tox's conditions and substitutions."""
    return [line for line in map(str.strip, text.splitlines()) if _PLAIN.fullmatch(line)]


def _group(groups: dict[str, Any], name: str, within: tuple[str, ...]) -> Iterator[str]:
    for entry in groups.get(name, []) if name not in within else []:
        yield from [entry] if isinstance(entry, str) else _group(groups, entry.get("include-group"), (*within, name))
