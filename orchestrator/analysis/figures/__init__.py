"""Puts each measure into words. A file holds one group, for the runs of one arm."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from orchestrator.analysis.records import TOO_LITTLE, Figure, Group, Point, Series
from orchestrator.analysis.trace import Module, Trace


@dataclass(frozen=True)
class Reading:
    """A figure, before the report as a whole decides whether it calls for action."""

    figure: Figure
    alarm: str = ""
    """Its sentence if it does."""

    def decided(self, needs_action: bool, adjusted_p: float | None = None) -> Figure:
        sentence = self.alarm if needs_action else self.figure.sentence
        changes = {"needs_action": needs_action, "adjusted_p": adjusted_p, "sentence": sentence}
        return self.figure.model_copy(update=changes)


@dataclass(frozen=True)
class Measure:
    group: Group
    name: str
    title: str

    def lacking(self, why: str) -> Reading:
        return self._reading(None, TOO_LITTLE, f"There is {TOO_LITTLE}: {why}.")

    def of(self, value: float, text: str, calm: str, alarm: str = "", *, when: bool = False) -> Reading:
        return self._reading(value, text, calm, alarm, needs_action=when)

    def tested(self, value: float, text: str, p_value: float | None, calm: str, alarm: str) -> Reading:
        return self._reading(value, text, calm, alarm, p_value=p_value)

    def series(self, x_title: str, points: Iterable[tuple[float, float, str]]) -> Series:
        plotted = tuple(Point(x=x, y=round(y, 4), label=label) for x, y, label in points)
        return Series(group=self.group, name=self.name, title=self.title, x_title=x_title, points=plotted)

    def _reading(self, value: float | None, text: str, sentence: str, alarm: str = "", **more: object) -> Reading:
        named = {"group": self.group, "name": self.name, "title": self.title, "text": text, "sentence": sentence}
        return Reading(Figure.model_validate(dict(named, value=value and round(value, 4) + 0.0, **more)), alarm)


def modules_of(traces: Sequence[Trace]) -> list[Module]:
    return [module for trace in traces for module in trace.modules]


def counted(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part} of {whole})"
