"""Runs stepstone's own `mypy --strict` against a project's environment, ignoring the project's settings."""

import json
import os
import re
import sys
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from oracles.environments import Environment
from oracles.errors import StepstoneError
from oracles.gate import Finding
from oracles.python.frameworks import PLUGINS
from oracles.python.project import Files

_OLDEST = (3, 10)
"""The oldest Python that this mypy checks for."""
_OUTPUT_TAIL = 600
_RAISED = re.compile(r"(?m)^(?:\w+\.)*[A-Z]\w*: .*")
"""The last line of a traceback."""
_OPAQUE = Path(__file__).with_name("opaque.py")
_PATH_PLUGIN = Path(__file__).with_name("stepstone_path.py")
_NO_SETTINGS = "--config-file="


class CouldNotCheck(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(str(finding))
        self.finding = finding


@dataclass(frozen=True)
class Checker:
    flags: tuple[str, ...]
    cache: Path

    @classmethod
    def of(cls, environment: Environment, cache: Path) -> "Checker":
        asked = environment.run([str(environment.python), "-c", "import sys; print(*sys.version_info[:2])"], Path("/"))
        words = asked.output.split()[-2:]
        if asked.code or len(words) != 2 or not all(map(str.isdecimal, words)) or tuple(map(int, words)) < (3, 8):
            raise StepstoneError(
                f"{environment.python} is not Python 3.8 or later.", "Name another interpreter with --python PATH."
            )
        version = ".".join(map(str, max(tuple(map(int, words)), _OLDEST)))
        own = ("--strict", _NO_SETTINGS, "--explicit-package-bases", "--output=json", "--no-error-summary")
        return cls((*own, f"--python-executable={environment.python}", f"--python-version={version}"), cache)

    def with_plugins(self, plugins: Mapping[str, Mapping[str, str]], path: Sequence[str]) -> "Checker":
        """`plugins` are modules, each with its settings. They, and what they import, are found on `path`."""
        file = self.cache.with_suffix(".ini")
        lines = ["[mypy]", f"plugins = {', '.join([str(_PATH_PLUGIN), *plugins])}"]
        for plugin, settings in plugins.items():
            lines += [f"[mypy.plugins.{PLUGINS[plugin]}]", *(f"{key} = {value}" for key, value in settings.items())]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join([*lines, "[stepstone]", "path = " + "\n  ".join(path), ""]), encoding="utf-8")
        flags = (f"{each}{file}" if each == _NO_SETTINGS else each for each in self.flags)
        # Without the traceback, mypy does not say why a plug-in failed.
        return replace(self, flags=(*flags, "--show-traceback"))

    def errors(self, files: Files, folder: Path, paths: Sequence[str]) -> list[Finding]:
        """Those in these files, each with its code first. Raises `CouldNotCheck`."""
        if not paths:
            return []
        for path in files.paths:
            _stamp(folder / path)
        command = [sys.executable, "-P", "-m", "mypy", *self.flags, *shadows(files, paths), f"--cache-dir={self.cache}"]
        env = {"MYPYPATH": os.pathsep.join(files.roots(paths)), "MYPY_CACHE_DIR": "", "MYPY_NUM_WORKERS": ""}
        finished = Environment(Path(sys.executable)).run([*command, "--", *paths], folder, env=env)
        records = [json.loads(line) for line in finished.output.splitlines() if line.startswith('{"file"')]
        found = [
            Finding(
                file=os.path.normpath(each["file"]).removeprefix(f"{folder.resolve()}/"),
                line=max(each["line"], 1),
                reason=f"{each['code'] or 'misc'}: {each['message']}",
            )
            for each in records
            if each["severity"] == "error"
        ]
        own = sorted((each for each in found if each.file in set(paths)), key=lambda each: (each.file, each.line))
        if finished.code not in (0, 1) or (finished.code and not found):
            said = [*(each.reason for each in found), *reversed(_RAISED.findall(finished.output))]
            reason = f"mypy stopped: {said[0] if said else finished.output[-_OUTPUT_TAIL:].strip()}"
            raise CouldNotCheck(
                (own or found or [Finding(file="", line=1, reason="")])[0].model_copy(update={"reason": reason})
            )
        return own


def shadows(files: Files, checked: Sequence[str]) -> list[str]:
    """Flags that keep mypy out of the unreadable files, which the checked ones may import."""
    unreadable = [path for path in files.paths if path not in files.readable and path not in checked]
    return [word for path in unreadable for word in ("--shadow-file", f"./{path}", str(_OPAQUE))]


def _stamp(file: Path) -> None:
    """mypy trusts its cache for a file of the same size and second, so the time is made to follow the content."""
    stamp = 10**9 + zlib.crc32(file.read_bytes()) % 2**29
    if file.stat().st_mtime != stamp:
        os.utime(file, (stamp, stamp))
