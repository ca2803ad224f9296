"""Whether briefs fit their limit, and whether carrying other workers' results in them pays."""

from typing import Literal


def margin(capacity: float, outside: float, own: float) -> float:
    """The share of a worker's tokens that is left by the load from outside and by the run's own output."""
    return (capacity - outside - own) / capacity


def reuse_value(saved: float, carried: float, faulty: float, susceptibility: float, redo: float) -> float:
    """In tokens for each reuse. A `faulty` share of them spoils a cluster, each of whose modules is then redone."""
    return saved - carried - faulty * susceptibility * redo


def advice(value: float, least_margin: float) -> Literal["accumulate", "shed"]:
    return "accumulate" if value > 0 and least_margin >= 0 else "shed"
