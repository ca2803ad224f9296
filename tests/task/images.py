"""Carries out a Dockerfile in temporary folders, since no Docker engine runs where the tests do.

It knows FROM, WORKDIR, ENV, COPY, RUN and CMD. Commands run on this machine, so they must use relative paths. It
shares no code with the product, which it judges.
"""

import json
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from tests.task.bench import shell


@dataclass
class Stage:
    root: Path
    workdir: Path
    variables: dict[str, str] = field(default_factory=dict)
    command: str = ""

    def run(self, command: str) -> str:
        self.workdir.mkdir(parents=True, exist_ok=True)
        return shell(
            "".join(f"export {name}={value}; " for name, value in self.variables.items()) + command, self.workdir
        )

    def start(self) -> str:
        """The last line that the image's command prints."""
        return self.run(self.command).splitlines()[-1]


def build(project: Path, home: Path, dockerfile: str = "Dockerfile") -> Stage:
    context = _context(project, home / "context")
    stages: dict[str, Stage] = {}
    text = re.sub(r"\\\r?\n", " ", re.sub(r"(?m)^\s*#.*\n", "", (project / dockerfile).read_text()))
    for name, body in re.findall(r"(?m)^(\w+) +(.*)", text):
        words = shlex.split(body)
        if name == "FROM":
            root = home / f"stage-{len(set(map(id, stages.values())))}"
            stage = stages[root.name.removeprefix("stage-")] = stages[words[-1]] = Stage(root, root)
        elif name == "WORKDIR":
            stage.workdir = _place(stage, body)
        elif name == "ENV":
            stage.variables |= dict(word.split("=") for word in words)
        elif name == "RUN":
            stage.run(body)
        elif name == "CMD":
            stage.command = shlex.join(json.loads(body)) if body.startswith("[") else body
        elif name == "COPY":
            origin = next((stages[word[7:]].root for word in words if word.startswith("--from=")), context)
            *sources, destination = (word for word in words if not word.startswith("--"))
            for source in sources:
                _copy(origin, source, _place(stage, destination), into=destination.endswith(("/", ".")))
    return stage


def _place(stage: Stage, path: str) -> Path:
    return stage.root / path[1:] if path.startswith("/") else stage.workdir / path


def _copy(origin: Path, source: str, place: Path, *, into: bool) -> None:
    found = sorted(origin.glob(source.lstrip("/"))) if "*" in source else [origin / source.lstrip("/")]
    for path in found:
        assert path.exists(), f"COPY finds no {source}"
        if path.is_dir():
            shutil.copytree(path, place, symlinks=True, dirs_exist_ok=True)
        else:
            target = place / path.name if into else place
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)


def _context(project: Path, folder: Path) -> Path:
    file = project / ".dockerignore"
    rules = [line for line in (file.read_text().splitlines() if file.exists() else ()) if line[:1] not in "#"]
    for path in (path for path in project.rglob("*") if path.is_file()):
        name, is_ignored = path.relative_to(project).as_posix(), False
        for rule in rules:
            pattern = re.escape(rule.strip("!/")).replace(r"\*\*/", "(.+/)?").replace(r"\*", "[^/]*")
            is_ignored = not rule.startswith("!") if re.fullmatch(f"{pattern}(/.*)?", name) else is_ignored
        if not is_ignored:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / name)
    return folder
