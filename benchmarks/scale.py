"""`python -m benchmarks.scale`: how planning and bookkeeping grow with the number of modules."""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

import orchestrator
from benchmarks import simulated

MOST = 12
"""Times as long, for ten times the modules."""
_LAYERS = 12


def generated(modules: int) -> dict[str, list[str]]:
    """Folders of 50 modules. Each module imports up to four from the layers below its own."""
    chance, width = random.Random(0), -(-modules // _LAYERS)
    paths = [f"lib/part{number // 50}/module{number}.js" for number in range(modules)]
    below = (number - number % width for number in range(modules))
    return {
        path: sorted({paths[chance.randrange(start, end)] for start in (end - width, 0, 0, 0)}) if end else []
        for path, end in zip(paths, below, strict=True)
    }


def measure(modules: int) -> tuple[float, float]:
    """The seconds of a plan, and those of a whole run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        simulated.repository(folder, generated(modules))
        began = time.monotonic()
        orchestrator.plan(folder, source=["lib/**"], no_tests=True)
        planning = time.monotonic() - began
        result = simulated.run(folder, simulated.Instant)
    assert result["files"]["migrated"] == modules
    return planning, result["seconds"]["total"]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--modules", type=int, default=2000, help="in the smaller repository")
    modules = parser.parse_args().modules
    if modules < _LAYERS:
        parser.error(f"--modules must be at least {_LAYERS}")
    measure(_LAYERS)  # Imports are no part of the smaller plan's time.
    small, large = measure(modules), measure(10 * modules)
    print(f"| | {modules:,} modules | {10 * modules:,} modules | Ratio |\n|---|---|---|---|")
    for name, less, more in zip(("Plan", "Run"), small, large, strict=True):
        print(f"| {name} | {less:.1f} s | {more:.1f} s | {more / less:.1f} |")
    return 0 if large[1] <= MOST * small[1] else 1


if __name__ == "__main__":
    sys.exit(main())
