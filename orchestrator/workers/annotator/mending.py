"""Proposes moves against mypy's errors: a wider or a more exact declaration first, and a cast last."""

import ast
import re
from collections.abc import Iterator

from oracles.python.source import Function
from orchestrator.workers.annotator import terms
from orchestrator.workers.annotator.checking import Error
from orchestrator.workers.annotator.moves import Moves
from orchestrator.workers.annotator.program import Place, Variable, is_stored
from orchestrator.workers.annotator.search import CAST, NUDGE, VAGUE, Move
from orchestrator.workers.annotator.terms import CLASS, HOLE, NONE, OBJECT, Term

_UNEXPORTED = re.compile(r'Module "([\w.]+)" does not explicitly export attribute "(\w+)"')
_BEYOND_US = ("no-untyped-def", "no-untyped-call", "import-untyped", "import-not-found", "name-defined", "type-arg")
_VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Await)
_MOST_SUSPECTS = 5
_Proposal = tuple[dict[Place, Term | None], float]
"""Changes, and their cost."""


class Mending:
    def __init__(self, moves: Moves, *, casts: bool) -> None:
        self._moves = moves
        self._facts = moves.facts
        self._program = moves.program
        self._lattice = moves.lattice
        self._casts = casts

    def propose(self) -> Iterator[Move]:
        for error in self._facts.check.errors:
            if error.code in _BEYOND_US:
                continue
            suspects = self._suspects(error)
            proposals = [*self._exports(error), *self._widenings(error), *self._declarations(error, suspects)]
            proposals += self._casts_for(error, suspects) if self._casts else ()
            for changes, cost in sorted(proposals, key=lambda each: each[1] > CAST):
                if changes and not any(term and term.has_holes for term in changes.values()):
                    yield self._moves.move(changes, cost, error.statement)

    def _suspects(self, error: Error) -> list[ast.expr]:
        """The values that an error may be about, the likeliest first."""
        statement, node = error.statement, error.node
        if node is None or is_stored(node):
            own = [value for name, value in ast.iter_fields(statement) if name in ("value", "iter", "test", "exc")]
            roots = [*filter(None, [node]), *(each for each in own if isinstance(each, ast.expr))]
        else:
            roots = [node]
        found = [
            each for root in roots for each in ast.walk(root) if isinstance(each, ast.expr) and not is_stored(each)
        ]
        if error.code in ("union-attr", "attr-defined") and isinstance(node, ast.Attribute):
            found = [node.value]
        return [each for each in found if isinstance(each, _VALUES) or each in roots]

    def _exports(self, error: Error) -> Iterator[_Proposal]:
        if match := _UNEXPORTED.match(error.message):
            for module in self._program.modules.values():
                alias = self._program.bindings(module.tree).get(match[2]) if module.name == match[1] else None
                if isinstance(alias, ast.alias) and not alias.asname and "." not in alias.name:
                    yield {alias: NONE}, NUDGE

    def _widenings(self, error: Error) -> Iterator[_Proposal]:
        """Let a parameter take what it is given."""
        facts, node = self._facts, error.node
        given: list[tuple[ast.arg, Term]] = []
        if error.code == "arg-type" and node:
            call = next((each for each in self._program.ancestors(node) if isinstance(each, ast.Call)), None)
            for function in facts.callees(call) if call else ():
                assert call
                given += [
                    (parameter, facts.best(node)) for each, parameter in facts.bind(call, function) if each is node
                ]
        elif error.code == "assignment":
            for target in self._moves.variables.targets(error.statement):
                if isinstance(parameter := self._program.binding(target), ast.arg):
                    given.append((parameter, self._moves.variables.assigned(target)))
        for parameter, value in given:
            if ((old := self._moves.draft.get(parameter)) and not self._program.is_starred(parameter)) or (
                old and error.code == "arg-type"
            ):
                for to_bases in (True, False):
                    new = self._moves.whole(self._lattice.join([old, terms.portable(value)], to_bases=to_bases))
                    if len(new.members) <= 6:
                        yield {parameter: new}, VAGUE if OBJECT in new.walk() and OBJECT not in old.walk() else NUDGE

    def _declarations(self, error: Error, suspects: list[ast.expr]) -> Iterator[_Proposal]:
        facts, moves, node = self._facts, self._moves, error.node
        if error.code == "attr-defined" and isinstance(node, ast.Attribute):
            yield from self._member(node)
        nodes: list[ast.AST] = [*moves.variables.targets(error.statement), *suspects[:_MOST_SUSPECTS]]
        if node and error.code in ("arg-type", "list-item", "dict-item", "index", "assignment"):
            # The container that a value does not fit.
            around = next((each for each in self._program.ancestors(node) if isinstance(each, ast.Call)), None)
            nodes += [around.func.value] if around and isinstance(around.func, ast.Attribute) else []
            nodes += [each.value for each in getattr(error.statement, "targets", ()) if isinstance(each, ast.Subscript)]
        for to_bases in (True, False):
            for place, term in self._exact(nodes, to_bases):
                if term.is_known and len(term.members) <= 8:
                    yield {place: moves.whole(term)}, NUDGE
        function = self._program.function(node or error.statement)
        if function in moves.draft and error.code in ("return-value", "misc", "list-item", "dict-item") and node:
            assert function
            value = facts.best(node)
            if isinstance(self._program.parent[node], ast.Return):
                yield {function: moves.whole(terms.union([moves.draft[function], value]))}, NUDGE
        if error.code == "override" and isinstance(error.statement, Function):
            yield from self._overrides(error.statement)

    def _exact(self, nodes: list[ast.AST], to_bases: bool) -> Iterator[tuple[Place, Term]]:
        facts, moves = self._facts, self._moves
        for node in nodes:
            variable = facts.variable(node)
            place = moves.variables.anchor(variable) if variable else None
            if isinstance(place, ast.arg):
                if not to_bases and place in moves.draft:
                    yield place, moves.signatures.parameter(place, to_bases=False)
            elif variable and place:
                yield place, moves.variables.term(variable, to_bases=to_bases)
            for function in facts.callees(node) if isinstance(node, ast.Call) and not to_bases else ():
                if function in moves.draft:
                    yield function, moves.signatures.result(function, to_bases=False)

    def _overrides(self, function: Function) -> Iterator[_Proposal]:
        families = self._moves.families
        places: list[ast.arg | Function] = [*self._program.own_parameters(function), function]
        inherited = {place: families.inherited(place) for place in places if place in self._moves.draft}
        yield {place: self._moves.whole(term) for place, term in inherited.items() if term != HOLE}, NUDGE

    def _member(self, node: ast.Attribute) -> Iterator[_Proposal]:
        """Declare what a class uses of itself, and leaves to its subclasses or sets by name."""
        facts, program = self._facts, self._program
        function = program.function(node)
        owner = next((each for each in program.ancestors(node) if isinstance(each, ast.ClassDef)), None)
        if not (function and owner and program.is_receiver(node.value)):
            return
        module = program.module_of[owner]
        if program.readers.of(module.source, owner) or module.indent(owner.body[0]) is None:
            return
        uses = [each for each in program.attributes[node.attr] if owner in program.ancestors(each)]
        calls = [call for each in uses if isinstance(call := program.parent[each], ast.Call) and call.func is each]
        info = facts.info_of(owner)
        heirs = [each for each in program.classes.values() if info and (sub := facts.info_of(each)) and info in sub.mro]
        stores = [each for each in program.mentions[node.attr] if is_stored(each)]
        stores = [each for each in stores if any(above in heirs for above in program.ancestors(each))]
        values = [*map(facts.observed, uses), *map(self._moves.variables.assigned, stores)]
        term = facts.callable_from(calls) if calls and len(calls) == len(uses) else self._lattice.join(values)
        if term.is_known:
            yield {Variable(owner, node.attr): self._moves.whole(terms.portable(term))}, NUDGE

    def _casts_for(self, error: Error, suspects: list[ast.expr]) -> Iterator[_Proposal]:
        options = {node: found for node in suspects if (found := self._narrowings(node, error))}
        chosen = list(options)[:_MOST_SUSPECTS]
        for node in chosen:
            # One cast where the value is made may serve all of its uses.
            if (origin := self._origin(node)) and (found := self._narrowings(origin, None)):
                yield {origin: found[0]}, CAST
        for rank in range(2):
            for node in (each for each in chosen if options[each][rank:]):
                yield {node: options[node][rank]}, CAST
        apart = [node for node in chosen if not any(each in options for each in self._program.ancestors(node))]
        if len(apart) == 2:
            yield {node: options[node][0] for node in apart}, 2 * CAST

    def _origin(self, node: ast.expr) -> ast.expr | None:
        if not isinstance(node, ast.Name) or not isinstance(self._program.binding(node), ast.Name):
            return None
        stores = [each for each in self._program.names[self._program.variable(node)] if is_stored(each)]
        statement = self._program.parent[stores[0]]
        return statement.value if len(stores) == 1 and isinstance(statement, ast.Assign) else None

    def _narrowings(self, node: ast.expr, error: Error | None) -> list[Term]:
        """The types that a cast may claim: the tests have seen this value, and it fitted every time."""
        facts, lattice, program = self._facts, self._lattice, self._program
        static, observed = facts.static(node), facts.observed(node, False)
        shapes = facts.observations.seen.get(node, [])
        if not shapes or any(facts.from_shapes([each]) == HOLE for each in shapes) or observed == NONE:
            return []
        if node in self._moves.draft or any(isinstance(each, ast.JoinedStr) for each in program.ancestors(node)):
            return []
        if not isinstance(node, (*_VALUES, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.UnaryOp)):
            return []
        function = program.function(node)
        if error and error.code == "no-any-return":
            result = self._moves.draft.get(function) if function else None
            is_result = result and isinstance(program.parent[node], ast.Return)
            return [result] if result and is_result and lattice.covers(result, observed) else []
        kept = terms.union(
            each for each in static.members if any(lattice.covers(each, seen) for seen in observed.members)
        )
        exact = terms.shallow(lattice.fill(facts.observed(node), kept))
        found = [self._moves.whole(each) for each in (kept, exact) if each.is_known and lattice.covers(each, observed)]
        is_class = static.name == CLASS and isinstance(program.binding(node), ast.ClassDef | ast.alias)
        return [
            each for each in dict.fromkeys(found) if each != OBJECT and not is_class and not lattice.fits(static, each)
        ]
