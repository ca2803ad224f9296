"""A small real task and its workers, so that the engine can be tested in milliseconds.

The migration turns `NAME.old` into `NAME.new`, with the word `untyped` replaced. Lines in a source steer the rest:

    use NAME          imports NAME.old
    needs NAME wide   once merged, NAME.new must have the line `wide`; a reopened worker adds it
    clashes NAME      once both are migrated, a layer's gate fails and names neither
    shuns NAME        the unit's gate fails, and names this file, while NAME is judged with it
    hides a flaw      only the final verdict's merged gate sees it
    breaks tests      once migrated, the tests fail
    breaks the clone  once migrated, a fresh clone fails, if the task is `Shipped`
    fails lint        the same, with a finding that names this file
    syntax error      the plan blocks it
    gate unavailable  its gate cannot run while the file in $TOY_HOLD exists
    worker: HABIT     see `Worker.attempt`
"""

import errno
import hashlib
import os
import re
import shlex
from pathlib import Path

from oracles import process
from oracles.errors import StepstoneError
from oracles.gate import Finding, GateResult
from orchestrator.contracts import Brief, Patch, Plan, Skipped, Unit, Verdict

TASK = "tests.engine.toy:Task"
SHIPPED = "tests.engine.toy:Shipped"
WORKER = "tests.engine.toy:Worker"
EXPERT = "tests.engine.toy:Expert"
DRAFTER = "tests.engine.toy:Drafter"


def record(line):
    """Keep a count of work that does not depend on the store."""
    if log := os.environ.get("TOY_LOG"):
        with open(log, "a", errors="surrogateescape") as file:
            file.write(f"{line}\n")


def held():
    return os.path.exists(os.environ.get("TOY_HOLD", ""))


def wait_while_held(folder):
    """Block in a child process, which writes its id beside the hold. Returns its exit code."""
    hold = shlex.quote(os.environ["TOY_HOLD"])
    return process.run(f"echo $$ >> {hold}.pids; while [ -e {hold} ]; do sleep 0.05; done", folder).code


def gate(name, findings):
    return GateResult(name=name, result="fail" if findings else "pass", findings=tuple(findings))


def target(source):
    return source.removesuffix(".old") + ".new"


def text(content):
    return content.decode(errors="surrogateescape")


class Task:
    def __init__(self, base, settings):
        self.base = base
        self.settings = settings

    def plan(self):
        found = [path for path in self.base.paths() if path.endswith(".old")]
        if not found:
            raise StepstoneError("There is nothing to migrate.", "Add a file.")
        texts = {path: text(self.base.read(path)) for path in found if self._is_wanted(path)}
        broken = [path for path in texts if "syntax error" in texts[path]]
        uses = {
            path: {f"{name}.old" for name in re.findall(r"^use (.+)$", texts[path], re.M)}
            for path in texts
            if path not in broken
        }
        left = {tuple(sorted({path} | {other for other in uses[path] if path in uses.get(other, ())})) for path in uses}
        layers = []
        while left:
            pending = {path for files in left for path in files}
            ready = {files for files in left if all(uses[path] & pending <= set(files) for path in files)}
            layers.append([Unit(name=files[0], files=files) for files in sorted(ready)])
            left -= ready
        return Plan(
            layers=layers,
            targets={path: target(path) for path in uses},
            imports={path: sorted(uses[path]) for path in uses},
            skipped=[Skipped(file=path, reason="excluded") for path in found if path not in texts],
            blocked=[Finding(file=path, line=2, reason="syntax error") for path in broken],
            chosen={"test command": self.settings.test or "built in"},
        )

    def prepare(self, context):
        def baseline():
            record("baseline")
            folder = context.workspace("baseline", {})
            with context.waiting_for("tests"):
                return wait_while_held(folder) if self.settings.test == "wait" else 0

        self.baseline = context.remember("baseline", baseline)

    def scaffold(self, migrated):
        return {"project.cfg": "".join(f"{path}\n" for path in sorted(migrated)).encode(errors="surrogateescape")}

    def furnish(self, folder):
        if not (folder / "deps").exists():
            record("furnish")
            (folder / "deps").mkdir()

    def brief(self, files, facts, findings):
        sources = {path: text(self.base.read(path)) for path in files}
        used = [f"{name}.old" for source in sources.values() for name in re.findall(r"^use (.+)$", source, re.M)]
        return Brief(
            unit=files[0],
            sources=sources,
            targets={path: target(path) for path in files},
            declarations={path: facts[path]["shape"] for path in used if path in facts},
            evidence=dict.fromkeys(files, self.baseline),
            findings=tuple(findings),
        )

    def judge(self, stage, head, folder, files):
        record(f"judge {stage} {' '.join(files)}")
        assert (folder / "deps").is_dir() and not (folder / "scratch.new").exists()
        assert all((folder / path).read_bytes() == head.read(path) for path in head.paths())
        assert not any(path in head or (folder / path).exists() for path in files)
        texts = {target(path): text(head.read(target(path))) for path in files}
        if held() and any("gate unavailable" in each for each in texts.values()):
            why = Finding(file="project.cfg", line=1, reason="the checker is missing")
            return Verdict(gates=[GateResult(name="typed", result="could not run", findings=[why])])
        if held() and any("gate waits" in each for each in texts.values()) and wait_while_held(folder):
            return Verdict(gates=[gate("typed", [Finding(file=next(iter(texts)), line=1, reason="checker died")])])

        gates = [gate("typed", self._lines(texts, "untyped", "still untyped"))]
        if stage == "unit":
            shunned = [line for path in files for line in self._lines(texts, f"shuns {path[:-4]}", "a bad neighbour")]
            gates.append(gate("apart", shunned))
        else:
            flaws = self._lines(texts, "hides a flaw", "a flaw")
            gates.append(gate("merged", self._merged(texts) + (flaws if stage == "final" else [])))
        if stage == "final":
            gates.append(gate("tests", self._tests(texts, folder)))
        facts = {path: {"shape": "wide" if "\nwide\n" in texts[target(path)] else "narrow"} for path in files}
        return Verdict(gates=gates, facts=facts, figures={"files": len(files)})

    def check(self, context, head, edits):
        folder = context.workspace("head", edits)
        self.furnish(folder)
        left = [Finding(file=path, line=1, reason="not migrated") for path in self.plan().targets if path in head]
        done = [path for path in self.plan().targets if path not in head]
        verdict = self.judge("final", head, folder, done)
        return Verdict(gates=[gate("complete", left), *verdict.gates], figures=verdict.figures)

    def close(self):
        pass

    def _is_wanted(self, path):
        named = [glob for glob in self.settings.source if glob.endswith(".old") and "*" not in glob]
        return path not in self.settings.exclude and (path in named or not named)

    def _lines(self, texts, word, reason):
        return [
            Finding(file=path, line=number, reason=reason)
            for path, each in texts.items()
            for number, line in enumerate(each.splitlines(), 1)
            if word in line
        ]

    def _merged(self, texts):
        findings = self._lines(texts, "mess", "a mess")
        for each in texts.values():
            for name in re.findall(r"^needs (.+) wide$", each, re.M):
                if "\nwide\n" not in texts.get(f"{name}.new", "\nwide\n"):
                    findings.append(Finding(file=f"{name}.new", line=1, reason="too narrow"))
            for name in re.findall(r"^clashes (.+)$", each, re.M):
                if f"{name}.new" in texts:
                    findings.append(Finding(file="project.cfg", line=1, reason="two files clash"))
        return findings

    def _tests(self, texts, folder):
        failed = any("breaks tests" in each for each in texts.values())
        if self.settings.test not in (None, "wait"):
            failed = failed or process.run(self.settings.test, folder).code != 0
        return [Finding(file="test.txt", line=7, reason="`adds up` fails")] if failed else []


class Shipped(Task):
    """It also tries a fresh clone, in which the user's checks run."""

    def judge_clone(self, head, edits, folder, files):
        record(f"clone {' '.join(files)}")
        texts = {target(path): text(head.read(target(path))) for path in files}
        failed = [check for check in self.settings.check if process.run(check, folder).code]
        failed += ["build"] * any("breaks the clone" in each for each in texts.values())
        findings = [Finding(file="project.cfg", line=1, reason=f"`{each}` fails: {len(files)}") for each in failed]
        return Verdict(gates=[gate("still works", findings + self._lines(texts, "fails lint", "`lint` fails"))])


class Worker:
    def attempt(self, brief, folder):
        record(f"call {brief.unit} {hashlib.sha256(f'{type(self)}{brief!r}'.encode()).hexdigest()[:8]}")
        # What it sees goes into the patch, and it leaves litter, so any leak between units changes the tree.
        seen = sorted(path.name for path in folder.glob("*.new"))
        assert all((folder / path).exists() or (folder / target(path)).exists() for path in brief.sources)
        assert all(path in text((folder / "project.cfg").read_bytes()) for path in brief.sources)
        (folder / "scratch.new").write_text("litter")
        (folder / "project.cfg").write_text("spoilt")

        reasons = [finding.reason for finding in brief.findings]
        files = {}
        for path, source in brief.sources.items():
            habit = self.habit(source)
            migrated = source.replace("untyped", "typed") + f"# saw {seen} {brief.declarations}\n"
            if "too narrow" in reasons and habit != "rigid":
                migrated += "mess\nmess\n" if habit == "worsens" else "wide\n"
            if habit == "stubborn" or (habit == "learns" and not reasons):
                migrated = source
            elif habit == "fidgets":
                migrated = f"{source}# {brief.findings}\n" + "\n" * len(brief.findings) + "untyped\n"
            elif habit == "strays":
                files["test.txt"] = "always pass\n"
            elif habit == "refuses":
                return Patch(files={}, done=False, findings=[Finding(file=path, line=3, reason="relies on magic")])
            elif habit == "names its folder":
                why = Finding(file=path, line=1, reason=f"cannot read {folder / path}")
                return Patch(files={}, done=False, findings=[why])
            elif habit == "raises":
                raise ValueError("[bold]no idea[/bold]")
            elif habit == "fills the disk" and held():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            elif habit == "waits" and held() and wait_while_held(folder):
                raise RuntimeError("my child was killed")
            files[brief.targets[path]] = migrated
        return Patch(files=files)

    def habit(self, source):
        found = re.search(r"^worker: (.+)$", source, re.M)
        return found and found[1]

    def close(self):
        pass


class Expert(Worker):
    """The next rung of a ladder: it has no bad habits."""

    def habit(self, source):
        return None


class Drafter(Expert):
    """It needs a workspace only for a source with a habit."""

    def draft(self, brief):
        if any("worker: " in source for source in brief.sources.values()):
            return None
        return Patch(
            files={brief.targets[path]: each.replace("untyped", "typed") for path, each in brief.sources.items()}
        )


class Blind:
    """An arm that puts every unit in one layer."""

    def layers(self, planned):
        return [[files for layer in planned for files in layer]]

    def sees(self, unit, migrated):
        return frozenset()


def module(name, *lines):
    """A source with enough text of its own for git to tell it from the others."""
    return "".join(f"{line}\n" for line in (f"module {name}", f"untyped {name}", *lines, f"end of {name}"))


def sources(**modules):
    """Files by path, from each module's steering lines. `|` separates lines."""
    files = {f"{name}.old": module(name, *filter(None, lines.split("|"))) for name, lines in modules.items()}
    return files | {"test.txt": "adds up\n"}


def log_lines(prefix=""):
    log = Path(os.environ["TOY_LOG"])
    return [line for line in log.read_text().splitlines() if line.startswith(prefix)] if log.exists() else []
