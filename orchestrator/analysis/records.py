"""What the analysis returns. `--json` prints these records as they are."""

from typing import Literal

from pydantic import BaseModel

Group = Literal["silent failure", "cascades", "bursts", "state"]
TOO_LITTLE = "too little data"


class Figure(BaseModel, frozen=True):
    group: Group
    name: str
    title: str
    value: float | None
    """None if there is too little data."""
    text: str
    """The value as it is shown, with its counts or its range."""
    sentence: str
    """What to do about it. It may name a user's file."""
    needs_action: bool = False
    p_value: float | None = None
    adjusted_p: float | None = None
    """By Benjamini-Hochberg, over the report. It decides `needs_action` for a figure that has one."""


class Cluster(BaseModel, frozen=True):
    """Modules that failed together, by their source paths."""

    run: int
    root: str
    root_failed: bool
    """False if the root passed its own gates, and only its dependants failed."""
    dependants: tuple[str, ...]
    """The rest of the cluster."""
    cascade: bool = False
    """Whether chance does not explain it."""


class Point(BaseModel, frozen=True):
    x: float
    y: float
    label: str = ""
    """The module that it is about, if it is about one."""


class Series(BaseModel, frozen=True):
    group: Group
    name: str
    title: str
    x_title: str
    points: tuple[Point, ...]


class Health(BaseModel, frozen=True):
    figures: tuple[Figure, ...]
    """In the order of their groups."""
    clusters: tuple[Cluster, ...] = ()
    """The cascades first, then by size."""
    series: tuple[Series, ...] = ()
    """Those with fewer than two points are left out."""

    @property
    def alarms(self) -> tuple[Figure, ...]:
        return tuple(figure for figure in self.figures if figure.needs_action)

    @property
    def blamed(self) -> tuple[Cluster, ...]:
        """Those with more against their root than that it failed too."""
        return tuple(cluster for cluster in self.clusters if cluster.cascade or not cluster.root_failed)
