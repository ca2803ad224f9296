"""Turns a plan's layers into an arm's."""

from collections.abc import Sequence

from arms import Arm, Files
from oracles.errors import StepstoneError
from orchestrator.contracts import Plan, Settings


def regrouped(arm: Arm, plan: Plan, settings: Settings) -> Sequence[Sequence[Files]]:
    """The arm regroups all but the outline, which comes first, and the companions, which follow their files."""
    first, own = ([[plan.outline]], plan.layers[1:]) if plan.outline else ([], plan.layers)
    planned = [[tuple(file for file in unit.files if file not in plan.companions) for unit in layer] for layer in own]
    layers = arm.layers(planned) if planned or not first else []
    if _files(layers) != _files(planned):
        raise StepstoneError(f"The arm `{settings.arm}` does not keep each file exactly once.", "Mend its `layers`.")

    def joined(files: Files) -> Files:
        return (*files, *(companion for companion, file in plan.companions.items() if file in files))

    return [*first, *([joined(files) for files in layer] for layer in layers)]


def _files(layers: Sequence[Sequence[Files]]) -> list[str]:
    return sorted(file for layer in layers for files in layer for file in files)
