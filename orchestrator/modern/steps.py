"""One kind of rewrite as a commit, and the rounds in which the rewriter and the judge agree on it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from oracles.gate import Finding
from oracles.rewrites import RewriteJudge
from oracles.text import encode_lossless
from orchestrator.contracts import Edits
from orchestrator.inference.rewrites import Proposal, Rewriter
from orchestrator.planner.paths import is_declaration, target_of

TITLES = {
    "modules": "Use ES modules",
    "variables": "Use const and let",
    "locals": "Give converted values names of their own",
    "classes": "Use classes",
    "parameters": "Use rest and default parameters",
    "arrows": "Use arrow functions",
    "settings": "Fit the settings and the formatting to the new syntax",
}


class Step(BaseModel, frozen=True):
    kind: str
    texts: dict[str, str] = {}
    """By their new paths."""
    renames: dict[str, str] = {}
    kept: tuple[Finding, ...] = ()
    observable: tuple[Finding, ...] = ()


def edits_of(steps: Iterable[Step]) -> Edits:
    edits: dict[str, bytes | None] = {}
    for step in steps:
        edits |= dict.fromkeys(step.renames)
        edits |= {path: encode_lossless(text) for path, text in step.texts.items()}
    return edits


def renames_of(steps: Iterable[Step]) -> dict[str, str]:
    return {old: new for step in steps for old, new in step.renames.items()}


@dataclass(frozen=True)
class Rounds:
    rewriter: Rewriter
    judge: RewriteJudge
    folder: Path
    """An installed checkout of the base's JavaScript."""
    typed: Mapping[str, str] = field(default_factory=dict)
    """The TypeScript of each source that is migrated already, by the path of its JavaScript."""

    def erased(self, texts: Mapping[str, str]) -> dict[str, str]:
        return {
            path: self.judge.erase(target_of(path, jsx=False), text) if path in self.typed else text
            for path, text in texts.items()
        }

    def in_files(self, kind: str, project: Mapping[str, str], scope: Sequence[str]) -> Step:
        """A kind whose rewrites each stay inside one file."""
        own = {path: project[path] for path in scope if path in project}
        agreed = self.agree(kind, project, lambda refused: self.rewriter.propose(kind, own, self.typed, refused))
        return Step(kind=kind, texts=agreed.texts, kept=agreed.kept, observable=agreed.notes)

    def agree(
        self, kind: str, project: Mapping[str, str], propose: Callable[[Mapping[str, Sequence[int]]], Proposal]
    ) -> Proposal:
        """Each round leaves out what the judge has refused, until it refuses nothing. Then `kept` has its reasons."""
        refused: dict[str, list[int]] = defaultdict(list)
        reasons: dict[tuple[str, int], Finding] = {}
        while True:
            proposal = propose(refused)
            code = self.erased({path: text for path, text in proposal.texts.items() if not is_declaration(path)})
            # The package's new type makes modules of these too.
            code |= {path: project[path] + "\nexport {};" for path in proposal.plain}
            ruling = self.judge.judge(kind, self.folder, project, code, proposal.renames)
            if not ruling.findings:
                kept = [it for (file, at), it in reasons.items() if at < 0 or -1 not in refused[file]]
                kept += proposal.kept
                notes = (*proposal.notes, *ruling.notes)
                return proposal.model_copy(update={"kept": _in_order(kept), "notes": _in_order(notes)})
            known = set(reasons)
            for each in ruling.findings:
                at = -1 if each.at is None or (each.file, each.at) in known else each.at
                reasons.setdefault((each.file, at), Finding(file=each.file, line=each.line, reason=each.reason))
                refused[each.file].append(at)
            if known == reasons.keys():
                return Proposal(kept=_in_order(reasons.values()))


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(set(findings), key=lambda it: (it.file, it.line, it.reason)))
