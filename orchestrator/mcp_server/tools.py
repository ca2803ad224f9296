"""What an agent can do. The docstrings of the public methods are all that it knows of them."""

import concurrent.futures
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from oracles.errors import StepstoneError
from orchestrator.briefs import line_endings, prompt
from orchestrator.mcp_server.session import Job, Session
from orchestrator.mcp_server.withheld import Withheld
from orchestrator.queries.answers import Answer
from orchestrator.queries.names import Unknown
from orchestrator.queries.question import ask
from orchestrator.reports import headlines
from orchestrator.verbs.api import status
from orchestrator.workers.handoff import OpenUnit

PATIENCE = 40.0
"""Seconds for which a tool waits. Codex gives a call 60."""
_BRIEF_TOKENS = 20_000
"""Claude Code takes 25,000 from a tool."""
_MOST_CHARACTERS = 50_000
_MOST_NEWS = 12

INSTRUCTIONS = """\
stepstone migrates this repository to strict types on a git branch of its own, and proves that the program stays the \
same. It hands you the files that it could not type, and then files whose types can be better. Call next_unit, and \
follow each result until one says that the run has finished: read the brief, edit, check, and submit. Your edits go \
into a private workspace, so do not edit the user's checkout, which still holds the old code."""


# A misspelled `old` would otherwise replace the whole file.
class Edit(BaseModel, extra="forbid"):
    path: str = Field(description="A file that the brief lets you write, from the project's folder.")
    old: str = Field("", description="A text that occurs exactly once in it. Leave it out to replace the whole file.")
    new: str


class Tools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def next_unit(self) -> str:
        """Start here. Starts or resumes the migration, and gives the brief of the unit that needs you.

        A unit is a file that stepstone could not type, or one whose types can be better. The same unit is given until
        you submit or decline it. A first run takes minutes: while the result says so, call this again.
        """
        return self._next()

    def read(self, path: str, first_line: Annotated[int, Field(ge=1)] = 1) -> str:
        """Read a file of the open unit's workspace, with your edits and with line numbers, or list a folder.

        The workspace holds the project as migrated so far, and its tests. Paths start at the project's folder: ".".
        """
        return self._do(lambda unit: _read(unit, posixpath.normpath(path), first_line), "read")

    def edit(self, edits: list[Edit]) -> str:
        """Replace texts in the open unit's files, in order. If one of the edits fails, none is made."""
        return self._do(lambda unit: _edit(unit, edits), None)

    def check(self) -> str:
        """Try your edits with the compiler and the other quick gates, in seconds. It runs no tests and submits nothing.

        For polish, it also says what the edits do to the project's figures. Call it as often as you like.
        """

        def check(unit: OpenUnit) -> str:
            checked, texts = unit.check()
            step = (
                "Mend that with edit, and check again." if checked.findings else "Call submit, or improve more first."
            )
            return f"{prompt.outcome(checked, texts)}\n\n{step}"

        return self._with_news(self._do(check, "check"))

    def submit(self) -> str:
        """Hand in your edits for every gate, and get the next unit.

        Edits that pass go to the result branch. If they fail, you get the findings, and your edits stay in place.
        """

        def submit(unit: OpenUnit) -> str:
            self._session.reply(unit.patch())
            return ""

        submitted = self._session.unit
        return self._do(submit, "next_unit") or self._next(submitted)

    def decline(
        self,
        reason: Annotated[str, Field(description="What stands in the way. The user sees it.")],
        end_polish: Annotated[bool, Field(description="Also skip the polish of all other units.")] = False,
    ) -> str:
        """Give the open unit up, and get the next. A file that you could not type stays as it was, with your reason."""

        def decline(unit: OpenUnit) -> str:
            if end_polish and not unit.brief.figures:
                raise StepstoneError("Polish has not begun.", "Decline this unit without end_polish.")
            self._session.reply(None if end_polish else unit.decline(reason))
            return ""

        return self._do(decline, "next_unit") or self._next()

    def query(
        self,
        what: Literal["symbol", "search", "casts", "blocked", "bugs"],
        text: Annotated[str, Field(description="A name or a file for symbol, words for search, else any file.")] = "",
    ) -> str:
        """Ask what stepstone knows of the last checkpoint, which does not have your pending edits.

        symbol: a name's type and its users, or a file's symbols and dependants. search: lines of migrated code that
        have these words. casts: the casts that are left. blocked: the files that could not be migrated, and why. bugs:
        suspected bugs in the original.
        """
        folder, name = self._session.folder, text or None
        if not name and what in ("symbol", "search"):
            raise StepstoneError(f"{what} needs a text.", "Give a name, a file or some words.")
        try:
            if what == "search":
                answer = ask(folder, search=text)
            else:
                answer = ask(folder, name, casts=what == "casts", blocked=what == "blocked", bugs=what == "bugs")
        except Unknown:  # Its message suggests similar names, which may be those of a withheld file.
            return "Nothing was found. Try a search."
        withheld = self._withheld()
        return _cut("\n".join(withheld.without(_lines(answer, withheld)))) or "Nothing was found."

    def _do(self, job: Job, again: str | None) -> str:
        try:
            return self._session.send(job).result(PATIENCE)
        except concurrent.futures.TimeoutError:
            step = f"Call {again} for the result." if again else "Your edits are made after it: do not send them again."
            return f"A check is still running. {step}"

    def _next(self, submitted: OpenUnit | None = None) -> str:
        session = self._session
        if not session.advance(PATIENCE):
            doing = "".join(f" ({each})" for each in self._withheld().without([session.doing]))
            return self._with_news(f"stepstone is still working{doing}. Call next_unit to go on waiting.")
        if unit := session.unit:
            is_back = submitted and unit.brief.retry and unit.brief.unit == submitted.brief.unit
            return self._with_news(_rejection(unit) if is_back else _brief(unit))
        ending, session.ending = session.ending, None
        if isinstance(ending, StepstoneError):
            raise StepstoneError(ending.message, f"{ending.next_step} Then call next_unit.")
        result = status(session.folder, run=ending)
        lines = [
            headlines.verdict(result),
            *(str(finding) for gate in result.gates for finding in gate.findings[:5]),
            *(f"Blocked {finding}" for finding in result.blocked[:10]),
            *(note for note in result.notes if note.startswith("Polish")),
        ]
        step = f"Tell the user that the result is on the branch {result.branch}: `{result.next_command}`."
        summary = "\n".join(self._withheld().without(lines))
        return self._with_news(f"{summary}\n\nThe run has finished, and no unit is left. {step}")

    def _with_news(self, text: str) -> str:
        news = self._session.take_news()[-_MOST_NEWS:]
        return "\n".join([*self._withheld().without(news), "", text]) if news else text

    def _withheld(self) -> Withheld:
        return Withheld(self._session.folder, self._session.settings())


def _brief(unit: OpenUnit) -> str:
    pending = " It has edits that this brief does not show, so read the files first." * unit.loan.is_touched()
    closing = (
        f"The files are in the workspace {unit.loan.folder}, where `git diff` works.{pending} Change them with the edit"
        " tool, or with your own tools there. Then call check until it passes, and then submit. If no honest edit"
        " passes, call decline."
    )
    return unit.text(_BRIEF_TOKENS, closing)


def _rejection(unit: OpenUnit) -> str:
    return (
        f"Your edits for {unit.brief.unit} were rejected:\n{prompt.listing(unit.brief.findings, unit.brief.start)}\n\n"
        "They are still in place. Mend them with edit and submit again, or call decline."
    )


def _file(unit: OpenUnit, path: str) -> Path:
    file = unit.loan.folder / path
    if not (file.resolve().is_relative_to(unit.loan.folder.resolve()) and file.is_file()):
        raise StepstoneError(f"{path} is no file in the workspace.", "Call next_unit.")
    return file


def _text(file: Path) -> str:
    return line_endings.plain(file.read_bytes().decode(errors="surrogateescape"))


def _read(unit: OpenUnit, path: str, first_line: int) -> str:
    visible = sorted({*unit.desk.tree.paths(), *unit.brief.targets.values()})
    if path not in visible:
        if inside := [each for each in visible if path == "." or each.startswith(f"{path}/")]:
            return _cut("\n".join(inside))
        raise StepstoneError(f"There is no file {path}, or it is withheld.", 'Read "." to list the files.')
    lines = _text(_file(unit, path)).removesuffix("\n").split("\n")
    numbered = [f"{number}\t{line}" for number, line in enumerate(lines, 1)][first_line - 1 :]
    return _cut("\n".join([f"({len(lines)} lines in all)", *numbered]))


def _edit(unit: OpenUnit, edits: list[Edit]) -> str:
    own, texts = list(unit.brief.targets.values()), dict[str, str]()
    for number, edit in enumerate(edits, 1):
        path, old, new = posixpath.normpath(edit.path), line_endings.plain(edit.old), line_endings.plain(edit.new)
        if path not in own:
            raise StepstoneError(f"{path} is outside the brief, so no edit was made.", f"Edit only: {', '.join(own)}.")
        text = texts[path] if path in texts else _text(_file(unit, path))
        if old and (count := text.count(old)) != 1:
            raise StepstoneError(
                f"`old` of edit {number} occurs {count} times in {path}, so no edit was made.",
                "Read the file, and give a text that occurs once.",
            )
        texts[path] = text.replace(old, new) if old else new
    for path, text in line_endings.restored(unit.brief.sources, unit.brief.targets, texts).items():
        _file(unit, path).write_bytes(text.encode(errors="surrogateescape"))
    return f"Edited {', '.join(texts) or 'nothing'}. Call check, or edit more."


def _lines(answer: Answer, withheld: Withheld) -> Iterator[str]:
    """Each starts with its file's path, by which those of withheld files are dropped."""

    def some(paths: tuple[str, ...]) -> str:
        return ", ".join(withheld.without(paths)) or "no file"

    for symbol in answer.symbols:
        users = some(symbol.named_in)
        yield f"{symbol.path}:{symbol.line}: {symbol.kind} {symbol.name}: {symbol.type}; named in {users}"
    for file in answer.files:
        yield f"{file.path}: {file.state}; imports {some(file.dependencies)}; imported by {some(file.dependants)}"
        yield from (f"{file.path}:{each['line']}: {each['reason']}" for each in file.findings)
        yield from (f"{file.path}:{each['line']}: {each['name']}: {each['type']}" for each in file.symbols)
    for row in answer.rows:
        place = ":".join(str(part) for part in (row.get("path") or row["file"], row.get("line")) if part)
        yield f"{place}: {row.get('reason') or row.get('text') or row.get('state')}"


def _cut(text: str) -> str:
    return text[:_MOST_CHARACTERS] + "\n(Cut here. Ask for less, or from a later line.)" * (
        len(text) > _MOST_CHARACTERS
    )
