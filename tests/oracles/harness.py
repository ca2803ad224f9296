"""Small projects on disk, judged by the real compiler."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oracles.complete import is_javascript
from oracles.gate import GateResult, Subject
from oracles.typescript import Judge

Files = Mapping[str, str | bytes | None]

OPTIONS = {
    "strict": True,
    "module": "node16",
    "target": "es2022",
    "lib": ["es2022"],
    "types": ["node"],
    "moduleDetection": "force",
    "skipLibCheck": True,
}


def tsconfig(top: Mapping[str, object] | None = None, **options: object) -> str:
    return json.dumps({"compilerOptions": OPTIONS | options, **(top or {})}, indent=2)


class Memory:
    """A tree. A file that is None is absent."""

    def __init__(self, files: Files) -> None:
        self._files = {path: it.encode() if isinstance(it, str) else it for path, it in files.items() if it is not None}

    def paths(self) -> list[str]:
        return sorted(self._files)

    def read(self, path: str) -> bytes:
        return self._files[path]

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def check_out(self, folder: Path) -> Path:
        folder.mkdir(exist_ok=True)
        for old in folder.iterdir():
            if old.name != "node_modules":
                shutil.rmtree(old) if old.is_dir() else old.unlink()
        for path, content in self._files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        return folder


@dataclass
class Judgement:
    judge: Judge
    subject: Subject
    gates: dict[str, GateResult]

    @property
    def failed(self) -> dict[str, list[str]]:
        return {name: self.findings(name) for name, gate in self.gates.items() if gate.result != "pass"}

    @property
    def figures(self) -> dict[str, float]:
        return self.judge.figures(self.subject)

    def findings(self, gate: str) -> list[str]:
        return [str(finding) for finding in self.gates[gate].findings]

    def notes(self, gate: str) -> list[str]:
        return [str(note) for note in self.gates[gate].notes]


@dataclass
class Bench:
    judge: Judge
    folder: Path

    def subject(self, base: Files, head: Files, scope: list[str] | None = None) -> Subject:
        before = Memory({"package.json": "{}", **base})
        after = Memory({"package.json": base.get("package.json", "{}"), "tsconfig.json": tsconfig(), **head})
        sources = scope or [path for path in before.paths() if is_javascript(path)]
        return Subject(before, after, after.check_out(self.folder), dict.fromkeys(sources), {it: it for it in sources})

    def project(self, base: Files, head: Files, scope: list[str] | None = None, *, whole: bool = True) -> Judgement:
        subject = self.subject(base, head, scope)
        gates = [*self.judge.static_gates(whole=whole), self.judge.debt_gate(whole=whole)]
        return Judgement(self.judge, subject, {gate.name: gate.judge(subject) for gate in gates})

    def same_program(self, before: str, after: str, **fields: Any) -> list[str]:
        """The findings on `a.js` migrated to `a.ts`, with other `outputs`, or with `built` files."""
        subject = replace(self.subject({"a.js": before}, {"a.ts": after}), **fields)
        return [str(finding) for finding in self.judge.static_gates(whole=False)[-1].judge(subject).findings]

    def file(self, before: str | bytes, after: str | bytes, others: Files | None = None) -> Judgement:
        """`a.js` migrated to `a.ts`. Other files are in both trees, except TypeScript, which is new."""
        kept = {path: text for path, text in (others or {}).items() if not path.endswith("ts")}
        return self.project({"a.js": before, **kept}, {"a.ts": after, **(others or {})}, ["a.js"])
