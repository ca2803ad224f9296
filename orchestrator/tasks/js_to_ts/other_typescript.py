"""TypeScript of the base that is in no gate's scope: type tests, examples, and files that were merged."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from oracles import process
from oracles.gate import Finding
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.javascript.roles import Role
from orchestrator.planner.paths import folders_of, is_declaration, is_typescript, join
from orchestrator.tasks.js_to_ts.build import Build

_CONFIG = "tsconfig.bystanders.json"
ERROR = re.compile(r"(?m)^(.+)\((\d+),\d+\): error (.*)$")
"""The file, the line and the message, as tsc prints them."""
_LOOSENED = (
    "composite",
    "declaration",
    "declarationMap",
    "emitDeclarationOnly",
    "incremental",
    "noUnusedLocals",
    "verbatimModuleSyntax",
)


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


def merged(project: Project) -> list[str]:
    """All of them if one loads a source, since it may pass that source's types on."""
    files = project.merged.files if project.merged else []
    return files if any(project.imports(path) & project.plan.targets.keys() for path in files) else []


def new_errors(files: Sequence[str], after: Path, before: Callable[[], Path]) -> tuple[Finding, ...]:
    """Both folders have the result's compiler and root `tsconfig.json`, so that only the migration differs."""
    errors = _errors(files, after)
    known = _errors(files, before()) if errors else {}
    return tuple(finding for key, finding in errors.items() if key not in known)


def _errors(files: Sequence[str], folder: Path) -> dict[tuple[str, str], Finding]:
    """Each file is compiled as the project would: with a `tsconfig.json` near it, if there is one."""
    by_config: dict[str, list[str]] = {}
    for file in files:
        configs = [join(parent, "tsconfig.json") for parent in reversed(folders_of(file))]
        by_config.setdefault(next(path for path in configs if (folder / path).is_file()), []).append(file)
    output = "".join(_compile(config, listed, folder) for config, listed in by_config.items())
    advice = "it compiled before the migration, and now has"
    return {
        (file, line): Finding(file=file, line=int(line), reason=f"{advice} {error.replace(f'{folder}/', '')}")
        for file, line, error in ERROR.findall(output)
        if file in files
    }


def _compile(extended: str, files: list[str], folder: Path) -> str:
    options = dict.fromkeys(_LOOSENED, False) | {"noEmit": True, "rootDir": ".", "declarationDir": None}
    config = {"extends": f"./{extended}", "compilerOptions": options, "files": files, "include": []}
    (folder / _CONFIG).write_text(json.dumps(config))
    try:
        command = ["node", "node_modules/typescript/bin/tsc", "-p", _CONFIG, "--pretty", "false", "--skipLibCheck"]
        return process.run(command, folder, timeout=600).output
    finally:
        (folder / _CONFIG).unlink()
