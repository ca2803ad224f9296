"""Generated JavaScript that git ignores. Its stand-in sits beside it, where the generator may delete it."""

import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

from oracles import process
from oracles.gate import Finding
from orchestrator.planner.packages import read_text
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts.install import INSTALL_HOOKS, Installation
from orchestrator.workers.compiler.evidence import Declaration, Survey


def stand_ins(project: Project, survey: Survey) -> dict[str, Declaration]:
    """By the path of the generated file."""
    declarations = survey.declarations.items()
    return {key: each for key, each in declarations if key not in project.base and not key.startswith("package:")}


def deleted(project: Project, installation: Installation, folder: Path, placed: Mapping[str, Declaration]) -> list[str]:
    """Run what a user of the branch would, in a checkout with these stand-ins, and return the keys of those that go."""
    commands = [f"{project.manager.name} run {hook}" for hook in INSTALL_HOOKS if hook in project.packages.root.scripts]
    for command in filter(None, [*commands, project.test_command]):
        process.run(installation.command(command), folder, timeout=project.settings.test_timeout)
    return sorted(key for key, declaration in placed.items() if not (folder / declaration.path).exists())


def findings(project: Project, source: str, undeclarable: Iterable[str]) -> list[Finding]:
    """Why a source that needs the types of these generated files cannot be migrated."""
    lines = read_text(project.base, source).split("\n")
    found = []
    for generated in undeclarable:
        name = "/" + posixpath.splitext(posixpath.basename(generated))[0]
        reason = (
            f"it needs a declaration beside the generated {generated}, and the project's scripts delete such a file; "
            "make the generator spare `.d.ts` files, or write them"
        )
        line = next((number for number, text in enumerate(lines, 1) if name in text), 1)
        found.append(Finding(file=source, line=line, reason=reason))
    return found
