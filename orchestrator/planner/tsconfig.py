"""Reads a `tsconfig.json` or `jsconfig.json` together with those that it extends."""

import json
import posixpath
from collections.abc import Callable
from typing import Any

from oracles.errors import StepstoneError
from orchestrator.planner import jsonc
from orchestrator.planner.packages import strings_in
from orchestrator.planner.paths import join


def effective(read: Callable[[str], str], path: str, seen: tuple[str, ...] = ()) -> dict[str, Any]:
    """The configuration with `extends` merged in. `read` gives no text for a file that is not there."""
    try:
        own = jsonc.loads(read(path))
    except json.JSONDecodeError as error:
        message = f"{path}:{error.lineno} is not valid JSON ({error.msg})."
        raise StepstoneError(message, "Mend it, commit, and run the command again.") from None
    if not isinstance(own, dict) or not isinstance(own.get("compilerOptions") or {}, dict):
        raise StepstoneError(f"{path} is not a compiler configuration.", "Mend it, commit, and run the command again.")
    folder = posixpath.dirname(path)
    merged: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for name in strings_in(own.get("extends")):
        stem = join(folder if name.startswith(".") else "node_modules", name)
        parent = next((file for file in (stem, f"{stem}.json", f"{stem}/tsconfig.json") if read(file)), None)
        if parent and parent not in seen:
            merged |= effective(read, parent, (*seen, path))
            options |= merged["compilerOptions"]
    own_options = own.get("compilerOptions") or {}
    if isinstance(own_options.get("baseUrl"), str):
        own_options["baseUrl"] = join(folder, own_options["baseUrl"]) or "."
    if "paths" in own_options:
        # The compiler's own name for it.
        own_options["pathsBasePath"] = folder
    return merged | own | {"compilerOptions": options | own_options}


def aliases(config: dict[str, Any]) -> dict[str, list[str]]:
    """`paths` and `baseUrl` as one table, with targets that start at the project's folder."""
    options = config["compilerOptions"]
    start = options.get("baseUrl") or options.get("pathsBasePath", "")
    paths = options.get("paths") if isinstance(options.get("paths"), dict) else {}
    table = {key: [f"./{join(start, target)}" for target in strings_in(value)] for key, value in paths.items()}
    if options.get("baseUrl"):
        table.setdefault("*", [f"./{join(start, '*')}"])
    return table
