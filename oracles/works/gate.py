"""The gate itself. The head is tried first, and the base only where its answer is needed."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar, get_args

from pydantic import TypeAdapter

from oracles.errors import StepstoneError
from oracles.gate import Finding, GateResult
from oracles.works import STILL_WORKS, checks, tarballs
from oracles.works.checkout import Outcome
from oracles.works.checks import Check, Kind
from oracles.works.clone import Clone, Commands, Host, Install, Production, Side, spelled
from oracles.works.contents import Comparison
from oracles.works.steps import Manifests, Step, join
from oracles.works.tarballs import Tarball

Record = TypeVar("Record")
_IGNORES_FAILURE = re.compile(r"(?:\|\||;) *(?:true|:|exit 0|echo)(?!\w)")


class StillWorks:
    name = STILL_WORKS

    def __init__(self, base: Side, host: Host, *, tested: str | None, own: Sequence[str], timeout: float) -> None:
        """`tested` is what the tests gate runs, and `own` has the user's commands."""
        self._host, self._tested, self._own, self._timeout = host, tested, own, timeout
        self._manifests = base.manifests
        self._checks = checks.find(base.manifests, tested, own)
        self._hopeless: set[str] = set()
        """The checks that are known to fail at the base, and that later heads need not wait for."""
        self._has_failed = False
        self.base = Clone(base, base.manifests, self._checks, timeout, host)

    def clone(self, head: Side) -> Clone:
        """It has the base's checks as the head spells them, and those that the head adds."""
        old = self._manifests
        added = [it for it in checks.find(head.manifests, self._tested) if it.name not in old.scripts(it.folder)]
        kept = [now for check in self.base.checks if (now := checks.as_in(head.manifests, check))]
        kept = [check for check in kept if check.kind == "build" or check.key not in self._hopeless]
        ordered = sorted((*added, *kept), key=lambda check: get_args(Kind).index(check.kind))
        return Clone(head, old, ordered, self._timeout, self._host)

    def require_own_checks(self) -> None:
        """A command of the user's that fails at the base could show nothing."""
        if self._own:
            self._base_checks()

    def judge(self, head: Clone) -> GateResult:
        notes = [
            self._about(self.base, check, f"was not run, since it runs `{check.danger}`; --check can ask for it")
            for check in self._checks
            if check.danger
        ]
        findings = list(self._install(head, notes))
        if head.install().is_usable:
            for stage in (
                self._packages(head, notes, built=False),
                self._scripts(head, notes),
                self._packages(head, notes, built=True),
                self._production(head, notes),
            ):
                # After one failure a search follows, whose trees need only be known to fail too.
                findings += () if findings and self._has_failed else stage
        elif not findings:
            reason = "nothing can be tried, since the dependencies do not install in a fresh clone, even of the base"
            return GateResult(name=STILL_WORKS, result="could not run", findings=(_at_root(reason), *notes))
        self._has_failed = self._has_failed or bool(findings)
        findings, notes = list(dict.fromkeys(findings)), sorted(set(notes), key=str)
        return GateResult(
            name=STILL_WORKS, result="fail" if findings else "pass", findings=tuple(findings), notes=tuple(notes)
        )

    def _remembered(self, key: str, kind: type[Record], compute: Callable[[], Record]) -> Record:
        adapter = TypeAdapter(kind)
        kept = self._host.remember(f"{STILL_WORKS}: {key}", lambda: adapter.dump_python(compute(), mode="json"))
        return adapter.validate_python(kept)

    def _install(self, head: Clone, notes: list[Finding]) -> Iterator[Finding]:
        new, what = head.install(), f"`{spelled(head.side.commands.install)}`"
        if not new.outcome.failure and not new.outcome.changed:
            return
        old = self._remembered("install", Install, self.base.install)
        if not new.outcome.failure:
            yield from _changes(what, old.outcome, new.outcome)
        elif not old.outcome.failure or (old.is_usable and not new.is_usable):
            yield from _failure(_at_root(what), new.outcome)
        else:
            notes.append(_at_root(f"{what} already fails in a fresh clone of the base: {_end(old.outcome)}"))

    def _base_checks(self) -> dict[str, Outcome]:
        def compute() -> dict[str, Outcome]:
            outcomes = self.base.checked()
            for check in self.base.checks:
                if check.kind == "own" and (outcome := outcomes[check.key]).failure:
                    output = f":\n{outcome.output}\n" if outcome.output else "."
                    raise StepstoneError(
                        f"The check `{check.name}` fails at the base, before any change: it {outcome.failure}{output}",
                        "Give --check a command that works in a fresh clone of the base, and ends by itself.",
                    )
            return outcomes

        outcomes = self._remembered("checks", dict[str, Outcome], compute)
        self._hopeless = {key for key, outcome in outcomes.items() if outcome.failure}
        return outcomes

    def _scripts(self, head: Clone, notes: list[Finding]) -> Iterator[Finding]:
        outcomes, known = head.checked(), {check.key for check in self.base.checks}
        for check in self.base.checks:
            now = checks.as_in(head.side.manifests, check)
            if check.key in outcomes and not _is_weakened(check, self._manifests, head.side.manifests):
                continue
            if (old := self._base_checks()[check.key]).failure:
                notes.append(self._about(head, check, f"already fails at the base: {_end(old)}"))
            elif now and not now.danger:
                yield self._about(head, check, "now ignores a failure")
            else:
                why = f"cannot be tried now, since it runs `{now.danger}`" if now else "is gone"
                yield self._about(head, check, f"worked at the base, and {why}")
        for check in head.checks:
            new = outcomes[check.key]
            if not (new.failure or new.needs_build or (new.changed and check.kind == "build")):
                continue
            old = self._base_checks()[check.key] if check.key in known else Outcome(needs_build=True)
            if old.failure:
                notes.append(self._about(head, check, f"already fails at the base: {_end(old)}"))
                continue
            # These run tests, which may be flaky.
            if new.failure and check.kind in ("coverage", "own") and not (new := head.run(check)).failure:
                notes.append(self._about(head, check, "is flaky: it passed when run again"))
            if new.failure:
                yield from _failure(self._about(head, check, ""), new)
            elif new.needs_build and not old.needs_build:
                yield self._about(head, check, "fails in a fresh clone until the project is built")
            elif check.kind == "build":
                yield from _changes(check.label(head.side.commands.manager), old, new)

    def _packages(self, head: Clone, notes: list[Finding], *, built: bool) -> Iterator[Finding]:
        """Right after the install, and again after the build of a project that builds before it publishes."""
        base, manifests = self._manifests, head.side.manifests
        builds = [check for check in self.base.checks if check.kind == "build"]
        folders = tarballs.published(base)
        if built:
            folders = [it for it in folders if not _are_within(builds, tarballs.hook_steps(base, it))]
        if not folders:
            return

        def compute() -> dict[str, Tarball]:
            is_ready = self.base.install().is_usable
            if built and is_ready:
                is_ready = not any(outcome.failure for outcome in self.base.builds().values())
            return self.base.packed(folders, built=built) if is_ready else {}

        old = self._remembered("built tarballs" if built else "tarballs", dict[str, Tarball], compute)
        what = f"`{head.side.commands.manager} pack`"
        worked = []
        for folder, tarball in old.items():
            where = Finding(file=join(folder, "package.json"), line=1, reason=what)
            if tarball.outcome.failure:
                notes.append(_saying(where, f"{what} already fails at the base: {_end(tarball.outcome)}"))
            elif folder not in tarballs.published(manifests):
                yield _saying(where, "this package was published at the base, and cannot be now")
            else:
                worked.append(folder)
        for folder, new in (head.packed(worked, built=built) if worked else {}).items():
            if new.outcome.failure:
                yield from _failure(Finding(file=join(folder, "package.json"), line=1, reason=what), new.outcome)
            else:
                is_compiled, proven = checks.is_compiled(base, folder), head.side.proven()
                both = Comparison(base, manifests, folder, old[folder], new, is_compiled, proven, head.side.renames)
                yield from both.findings()

    def _production(self, head: Clone, notes: list[Finding]) -> Iterator[Finding]:
        if not is_deployed(self._manifests):
            return
        new, what = head.production(), f"`{spelled(head.side.commands.production_install)}`"
        if not new.outcome.failure and not new.missing:
            return
        old = self._remembered("production", Production, self.base.production)
        if old.outcome.failure:
            notes.append(_at_root(f"{what} already fails at the base: {_end(old.outcome)}"))
        elif new.outcome.failure:
            yield from _failure(_at_root(what), new.outcome)
        else:
            for key in sorted(new.missing.keys() - old.missing.keys()):
                field, _, folder = key.partition(" ")
                reason = f"the file that `{field}` names is not there after {what}: {new.missing[key]}"
                line = head.side.manifests.line_of(folder, field)
                yield Finding(file=join(folder, "package.json"), line=line, reason=reason)

    def _about(self, clone: Clone, check: Check, what: str) -> Finding:
        line = 1 if check.kind == "own" else clone.side.manifests.line_of(check.folder, "scripts", check.name)
        reason = f"{check.label(clone.side.commands.manager)} {what}".rstrip()
        return Finding(file=join(check.folder, "package.json"), line=line, reason=reason)


def listed(manifests: Manifests, commands: Commands, tested: str | None, own: Sequence[str]) -> list[str]:
    """What the gate will try, for a plan."""

    def inside(folder: str, command: str) -> str:
        return f"{command} (in {folder})" if folder else command

    found = [check for check in checks.find(manifests, tested, own) if not check.danger]
    return [
        spelled(commands.install),
        *(inside(check.folder, check.command(commands.manager)) for check in found),
        *(inside(folder, f"{commands.manager} pack") for folder in tarballs.published(manifests)),
        *([spelled(commands.production_install)] if is_deployed(manifests) else []),
    ]


def is_deployed(manifests: Manifests) -> bool:
    names = (posixpath.basename(path).lower().split(".") for path in manifests.tree.paths())
    has_image = any(not {"dockerfile", "containerfile", "procfile"}.isdisjoint(name) for name in names)
    return has_image or any("start" in manifests.scripts(folder) for folder in manifests.members)


def _is_weakened(check: Check, base: Manifests, head: Manifests) -> bool:
    old, new = (len(_IGNORES_FAILURE.findall(each.scripts(check.folder).get(check.name, ""))) for each in (base, head))
    return new > old


def _are_within(builds: Iterable[Check], steps: Iterable[Step]) -> bool:
    known = set(steps)
    return all(check.is_within(known) for check in builds)


def _at_root(reason: str) -> Finding:
    return Finding(file="package.json", line=1, reason=reason)


def _saying(finding: Finding, reason: str) -> Finding:
    return finding.model_copy(update={"reason": reason})


def _end(outcome: Outcome) -> str:
    """One line, for a note."""
    said = [line.strip() for line in outcome.output.splitlines() if re.search("[A-Za-z]", line) and " | " not in line]
    return f"it {outcome.failure}" + "".join(f" ({line})" for line in said[-1:])


def _failure(command: Finding, outcome: Outcome) -> Iterator[Finding]:
    """`command` has the command's place, and its name for a reason."""
    what = f"{command.reason} fails in a fresh clone"
    yield _saying(command, f"{what}: it {outcome.failure}\n{outcome.output}".rstrip())
    for file, (line, error) in outcome.faults.items():
        yield Finding(file=file, line=line, reason=f"{what}: {error or 'it rejects this file'}")


def _changes(what: str, old: Outcome, new: Outcome) -> Iterator[Finding]:
    for path in new.changed:
        if path not in old.changed:
            yield Finding(file=path, line=1, reason=f"{what} changes this tracked file in a fresh clone")
