"""`python -m benchmarks.dataflow FOLDER NAME`: a run's wall time against its critical path.

The import graph is that of the named project. The modules are stubs, and each call takes a seeded random time.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import orchestrator
from benchmarks import projects, simulated
from benchmarks.commands import Failed
from orchestrator.contracts import Plan

MOST = 1.15


def floors(plan: Plan) -> tuple[float, float]:
    """The seconds of the heaviest chain, and the least that a run takes if each layer waits for the one before."""
    ends: dict[str, float] = {}
    for unit in (unit for layer in plan.layers for unit in layer):
        ends[unit.name] = simulated.seconds(unit.name) + max((ends[each] for each in unit.dependencies), default=0)
    return max(ends.values()), sum(max(simulated.seconds(unit.name) for unit in layer) for layer in plan.layers)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.dataflow", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one git repository for each project")
    parser.add_argument("name")
    parser.add_argument("--jobs", type=int, default=96)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--median", type=float, default=10, help="seconds for a call")
    options = parser.parse_args()
    try:
        (project,) = projects.choose(options.folder, projects.MANIFEST, [options.name], fetching=False)
    except Failed as error:
        parser.error(str(error))
    real = orchestrator.plan(options.folder / project.name, source=project.source, exclude=project.exclude)
    paths = {file: f"lib/module{number}.js" for number, file in enumerate(sorted(real.targets))}
    imports = {paths[file]: [paths[each] for each in used if each in paths] for file, used in real.graph().items()}

    print(
        "| Seed | Critical path | Floor with layer barriers | Wall time | Of the critical path |\n" + "|---" * 5 + "|"
    )
    holds = True
    for seed in range(options.seeds):
        os.environ[simulated.TIMES] = f"{seed} {options.median}"
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "project")
            simulated.repository(folder, imports)
            chain, barriers = floors(orchestrator.plan(folder, source=["lib/**"], no_tests=True))
            wall = simulated.run(folder, simulated.Slow, f"--jobs={options.jobs}")["seconds"]["total"]
        holds &= wall <= MOST * chain
        print(f"| {seed} | {chain:.1f} s | {barriers:.1f} s | {wall:.1f} s | {wall / chain:.2f} |", flush=True)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
