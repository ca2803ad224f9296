"""Writes a draft into a file's text. Nothing else in the text changes, comments and spacing included."""

import ast
import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from oracles.python.source import Function, parameters
from orchestrator.workers.annotator import header
from orchestrator.workers.annotator.header import Edit
from orchestrator.workers.annotator.program import (
    Draft,
    Module,
    Place,
    Program,
    Variable,
    first_line,
    is_stored,
    line_starts,
)
from orchestrator.workers.annotator.spelling import Namespace, Speller
from orchestrator.workers.annotator.terms import Term

_EQUALS = re.compile(rb"[ \t]*=[ \t]*")
_UNTIL_COLON = re.compile(rb"(?:#[^\r\n]*|[^:#])*")
_COMMENT = re.compile(rb"#[^\r\n]*")


@dataclass(frozen=True)
class Rendered:
    text: str
    _starts: list[int]
    _edits: list[tuple[int, int, int, int]]
    """Where each starts and ends in this text, and in the original."""

    def original(self, line: int, column: int) -> int:
        """The offset in the original. All of an inserted text is at one."""
        offset = self._starts[min(max(line, 1), len(self._starts)) - 1] + max(column, 0)
        index = bisect.bisect(self._edits, (offset + 1,)) - 1
        if index < 0:
            return offset
        _, end, was_start, was_end = self._edits[index]
        return was_start if offset < end else was_end + offset - end


@dataclass(frozen=True)
class Renderer:
    program: Program
    module: Module
    namespace: Namespace
    oldest_python: tuple[int, ...]

    def render(self, draft: Draft) -> Rendered:
        module, source = self.module, self.module.source
        speller = Speller(self.program, module, self.namespace, self.oldest_python)
        quote = (
            "" if not draft or source.postpones_annotations or not self.program.readers.reads_types_in(source) else '"'
        )
        # Of two casts that start together, the outer one opens first.
        places = sorted(
            draft, key=lambda place: (self._span(place)[0], -self._span(place)[1], getattr(place, "name", ""))
        )
        places.sort(key=lambda place: isinstance(place, ast.expr) and not is_stored(place))
        edits = [edit for place in places for edit in self._edits(place, draft[place], speller, quote)]
        is_annotated = any(not isinstance(place, ast.expr | ast.alias) or is_stored(place) for place in draft)
        postpone = is_annotated and not quote and not source.postpones_annotations
        edits = [*(header.edits(module, speller, postpone=postpone) if draft else ()), *edits]

        pieces, moved, done, size = [], [], 0, 0
        for start, end, text in sorted(edits, key=lambda edit: (edit.start, edit.end, edit.text != ")")):
            new = text.replace("\n", module.newline).encode()
            pieces += [module.data[done:start], new]
            size += start - done
            moved.append((size, size + len(new), start, end))
            size, done = size + len(new), end
        data = b"".join([*pieces, module.data[done:]])
        return Rendered(data.decode(), line_starts(data), moved)

    def _span(self, place: Place) -> tuple[int, int]:
        node = place.owner if isinstance(place, Variable) else place
        return (0, 0) if isinstance(node, ast.Module) else self.module.span(node)

    def _edits(self, place: Place, term: Term, speller: Speller, quote: str) -> Iterator[Edit]:
        module, program = self.module, self.program
        start, end = self._span(place)

        def spelled(scope: ast.AST) -> str:
            return quote + speller.spell(term, scope) + quote

        if isinstance(place, Variable) and isinstance(place.owner, ast.Module):
            speller.variables[place.name] = f"{place.name}: {spelled(place.owner)}"
        elif isinstance(place, Variable):
            assert isinstance(place.owner, ast.ClassDef)
            yield self._declaration(place.owner, f"{place.name}: {spelled(place.owner)}")
        elif isinstance(place, ast.alias):
            yield Edit(end, end, f" as {place.name}")
        elif isinstance(place, ast.arg):
            equals = _EQUALS.match(module.data, end)
            text = f": {spelled(program.scope(program.scope(place)))}"
            yield Edit(end, equals.end(), f"{text} = ") if equals else Edit(end, end, text)
        elif isinstance(place, Function):
            at = self._after_parameters(place)
            yield Edit(at, at, f" -> {spelled(program.scope(place))}")
        elif not is_stored(place):
            scope = program.scope(place)
            yield Edit(start, start, f'{speller.name("typing:cast", scope)}("{speller.spell(term, scope)}", ')
            yield Edit(end, end, ")")
        elif is_sole_target(program, place):
            yield Edit(end, end, f": {spelled(program.scope(place))}")
        else:
            statement = program.statement(place)
            assert isinstance(statement, ast.stmt)
            at = module.span(statement)[0]
            yield Edit(at, at, f"{ast.unparse(place)}: {spelled(program.scope(place))}\n{module.indent(statement)}")

    def _declaration(self, owner: ast.ClassDef, text: str) -> Edit:
        """First in the class, after its docstring."""
        first = owner.body[0]
        indent = self.module.indent(first)
        if ast.get_docstring(owner) is not None:
            at = self.module.starts[first.end_lineno or first.lineno]
            return Edit(at, at, f"\n{indent}{text}\n")
        line = first_line(first) - 1
        while self.module.data[self.module.starts[line - 1] :].lstrip(b" \t").startswith(b"#"):
            line -= 1
        return Edit(at := self.module.starts[line], at, f"{indent}{text}\n\n")

    def _after_parameters(self, function: Function) -> int:
        written = [*parameters(function), *function.args.defaults, *filter(None, function.args.kw_defaults)]
        written += getattr(function, "type_params", [])
        start = max((self.module.span(each)[1] for each in written), default=self.module.span(function)[0])
        match = _UNTIL_COLON.match(self.module.data, start)
        assert match
        return start + _COMMENT.sub(lambda comment: b" " * len(comment[0]), match[0]).rindex(b")") + 1


def is_sole_target(program: Program, target: ast.AST) -> bool:
    parent = program.parent[target]
    return (
        isinstance(parent, ast.Assign)
        and parent.targets == [target]
        and parent.col_offset == getattr(target, "col_offset", 0)
    )
