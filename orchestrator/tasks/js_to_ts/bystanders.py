"""TypeScript of the base that the root `tsconfig.json` leaves out, such as type tests and examples."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from oracles import process
from oracles.gate import Finding
from oracles.node import toolchain
from orchestrator.planner.paths import is_declaration, is_typescript
from orchestrator.planner.project import Project
from orchestrator.planner.roles import Role
from orchestrator.tasks.js_to_ts.build import Build

_CONFIG = "tsconfig.bystanders.json"
_ERROR = re.compile(r"(?m)^(.+)\((\d+),\d+\): error (TS\d+): (.*)$")
_LOOSENED = ("composite", "declaration", "emitDeclarationOnly", "incremental", "noUnusedLocals", "verbatimModuleSyntax")


def find(project: Project, build: Build) -> list[str]:
    """Only those that import something of the project's can have been broken."""
    names = "|".join(map(re.escape, [".", *project.packages.by_name]))
    imports = re.compile(rf"""(from|import|require)\s*\(?\s*['"]({names})""".encode())
    return [
        path
        for path in project.base.paths()
        if is_typescript(path) and not is_declaration(path) and path not in build.typescript
        if project.roles.of(path) not in (Role.VENDORED, Role.GENERATED) and imports.search(project.base.read(path))
    ]


def new_errors(files: Sequence[str], after: Path, before: Callable[[], Path]) -> tuple[Finding, ...]:
    """Both folders have the result's `tsconfig.json`, so that only the migration makes a difference."""
    errors = _errors(files, after) if files else {}
    known = _errors(files, before()) if errors else {}
    return tuple(finding for key, finding in errors.items() if key not in known)


def _errors(files: Sequence[str], folder: Path) -> dict[tuple[str, str], Finding]:
    options = dict.fromkeys(_LOOSENED, False) | {"noEmit": True, "rootDir": ".", "declarationDir": None}
    config = {"extends": "./tsconfig.json", "compilerOptions": options | {"declarationMap": False}, "files": files}
    (folder / _CONFIG).write_text(json.dumps(config))
    try:
        tsc = toolchain() / "node_modules/typescript/bin/tsc"
        output = process.run(["node", str(tsc), "-p", _CONFIG, "--pretty", "false"], folder, timeout=600).output
    finally:
        (folder / _CONFIG).unlink()
    return {
        (file, line): Finding(
            file=file,
            line=int(line),
            reason=f"it compiled before the migration, and now has {code}: {message.replace(f'{folder}/', '')}",
        )
        for file, line, code, message in _ERROR.findall(output)
        if file in files
    }
