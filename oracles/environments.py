"""Python environments for a project's code, kept apart from stepstone's own."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from oracles import process
from oracles.errors import StepstoneError

_OUTPUT_TAIL = 600
# Each would let our own packages or options into the project's. Python and pytest take an empty value for none.
_CLEARED = dict.fromkeys(("PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTEST_ADDOPTS", "PYTEST_PLUGINS"), "")


@dataclass(frozen=True)
class Environment:
    """An interpreter and its packages."""

    python: Path
    """Absolute, with links left as they are: a virtual environment is known by the path of its link."""

    @classmethod
    def create(cls, folder: Path, interpreter: str | Path | None = None) -> "Environment":
        """A fresh virtual environment with pip, in place of whatever `folder` held. By default, of our own Python."""
        folder = folder.absolute()
        folder.parent.mkdir(parents=True, exist_ok=True)
        parent = cls.find(interpreter or sys.executable)
        made = parent.run([str(parent.python), "-I", "-m", "venv", "--clear", str(folder)], folder.parent)
        if made.code:
            raise StepstoneError(
                f"{parent.python} could not create a virtual environment: {made.output[-_OUTPUT_TAIL:].strip()}",
                "Install its `venv` module (on Debian, the package python3-venv), or name another Python.",
            )
        return cls(folder / "bin" / "python")

    @classmethod
    def find(cls, name: str | Path) -> "Environment":
        """The one that exists at an interpreter's path, in a virtual environment's folder, or as a command on PATH."""
        path = Path(name).expanduser()
        found = shutil.which(path / "bin" / "python" if path.is_dir() else os.path.expanduser(name))
        if found is None:
            raise StepstoneError(
                f"There is no Python at {name}.", "Name an interpreter, or the folder of a virtual environment."
            )
        return cls(Path(os.path.abspath(found)))

    def run(
        self,
        command: str | Sequence[str],
        cwd: Path,
        *,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> process.Finished:
        """Run a command as if the environment were activated, without API keys. A string is a shell command line."""
        root = self.python.parent.parent
        ours = {
            "PATH": os.pathsep.join([str(self.python.parent), os.environ.get("PATH", os.defpath)]),
            "VIRTUAL_ENV": str(root) if (root / "pyvenv.cfg").is_file() else "",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_INPUT": "1",
        }
        try:
            return process.run(command, cwd, env=_CLEARED | ours | dict(env or {}), timeout=timeout)
        except (FileNotFoundError, PermissionError) as error:
            # As a shell would answer.
            return process.Finished(127, f"{error.filename}: {error.strerror}")

    def install(self, arguments: Sequence[str], cwd: Path, *, timeout: float | None = None) -> process.Finished:
        """`pip install` with these arguments. A failure is returned, since only the caller knows whose fault it is."""
        # -I keeps a project's own `pip.py` from being run in pip's place.
        return self.run([str(self.python), "-I", "-m", "pip", "install", *arguments], cwd, timeout=timeout)
