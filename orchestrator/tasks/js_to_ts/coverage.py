"""Makes the project's coverage tools measure the TypeScript, so that their thresholds hold and still bite."""

import re

from orchestrator.planner.project import Project

_MEASURES = re.compile(
    r"(?<![\w.-])(?:c8|nyc|tap|borp)(?:\.js)?(?![\w./:-])(?! +(?:report|check-coverage|merge)\b)"
    r"|--experimental-test-coverage\b|--(?:coverage|collect-?[cC]overage)\b(?![= ]false)|\bNODE_V8_COVERAGE="
)
_RUNNER = re.compile(r"(?<![\w.-])(jest|vitest)(?![\w/:-])")
_ALWAYS = re.compile(r"""collectCoverage["']?\s*:\s*true|coverage["']?\s*:\s*\{[^}]*enabled["']?\s*:\s*true""")
_RUNNER_CONFIG = re.compile(r"(?:^|/)(?:package\.json|(?:jest|vitest|vite)\.config\.\w+)$")


def measures(script: str, project: Project) -> bool:
    """Whether this text of a package script runs a coverage tool, which needs source maps to name the TypeScript."""
    if _MEASURES.search(script):
        return True
    configs = filter(_RUNNER_CONFIG.search, project.base.paths()) if _RUNNER.search(script) else ()
    return any(_ALWAYS.search(project.base.read(path).decode(errors="replace")) for path in configs)
