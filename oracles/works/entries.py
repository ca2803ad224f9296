"""A package's entry points, and what they export when a user loads them from its tarball."""

import json
import posixpath
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from oracles import node, process
from oracles.works.steps import Manifests, join

INNER = ", as the entry point loads it,"
"""Marks the load of a file that is no entry point itself."""
_TIMEOUT = 60
_MOST_MATCHES = 200
CODE = re.compile(r"\.[cm]?js$")
_BUILT_IN_CONDITIONS = {"default", "require", "import", "node", "node-addons", "module-sync", "types"}


class Load(BaseModel, frozen=True):
    names: tuple[str, ...] = ()
    error: str | None = None


def named(manifest: Mapping[str, Any]) -> dict[str, str]:
    """Each path that the manifest gives users, by its place there, as in `exports . import`."""

    def walk(place: str, value: object) -> Iterator[tuple[str, str]]:
        if isinstance(value, str):
            yield place, join("", value)
        elif isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(f"{place} {key}", item)

    fields = {"main": "index.js", **manifest}
    if isinstance(fields.get("bin"), str):
        fields["bin"] = {posixpath.basename(str(manifest.get("name"))): fields["bin"]}
    keys = ("main", "module", "browser", "types", "typings", "bin", "exports")
    return {place: path for key in keys for place, path in walk(key, fields.get(key))}


def resolve(path: str, files: Collection[str]) -> str | None:
    return next((it for it in (path, f"{path}.js", f"{path}.json", join(path, "index.js")) if it in files), None)


def started(manifests: Manifests, folder: str) -> list[str]:
    """What the scripts that start an application name, from its folder. Some of these are no paths."""
    steps = [step for name in ("start", "dev", "serve") for step in manifests.script_steps(folder, name)]
    words = [word for step in steps if step.folder == folder for word in step.words[1:]]
    main = named(manifests.of(folder)).get("main", "")
    # With no script, `npm start` runs server.js.
    return [join("", word) or main for word in words] + ([] if "start" in manifests.scripts(folder) else ["server.js"])


def loadable(manifests: Manifests, folder: str, files: Collection[str]) -> list[str]:
    """The specifiers of a library's entry points. A program is left out, since to load it is to run it."""
    manifest = manifests.of(folder)
    name, places = str(manifest["name"]), named(manifest)
    run = [*started(manifests, folder), *(path for place, path in places.items() if place.startswith("bin "))]
    programs = {resolve(path, files) for path in run}
    programs.update(file for file in files if CODE.search(file) and manifests.text(join(folder, file))[:2] == "#!")
    if manifest.get("exports") is None:
        main = resolve(places.get("main", ""), files) or resolve("index.js", files)
        return [name] if main and main not in programs else []
    targets: dict[str, set[str]] = {}
    for place, path in places.items():
        field, subpath, *_ = (*place.split(" "), "")
        if field != "exports":
            continue
        subpath = subpath if subpath.startswith(".") else "."
        if "*" not in subpath:
            targets.setdefault(subpath, set()).add(path)
        # A pattern over the whole package also matches its examples and tools.
        elif not path.startswith("*"):
            pattern = re.escape(path).replace(r"\*", "(.+)", 1)
            matches = [found for file in sorted(files) if CODE.search(file) and (found := re.fullmatch(pattern, file))]
            for found in matches[: _MOST_MATCHES if "*" in path else 0]:
                targets.setdefault(subpath.replace("*", found[1]), set()).add(found[0])
    return [name + it[1:] for it, paths in targets.items() if any(map(CODE.search, paths)) and not paths & programs]


def conditions(manifest: Mapping[str, Any]) -> list[str]:
    """Those of `exports` that Node takes only when it is told to."""
    words = {word for place in named(manifest) if place.startswith("exports ") for word in place.split(" ")[1:]}
    return sorted(word for word in words - _BUILT_IN_CONDITIONS if re.fullmatch(r"[a-z][\w-]*", word))


def load(user: Path, name: str, specifiers: Sequence[str], condition: str | None) -> dict[str, Load]:
    """By a description such as `require("a")`. The package is in `user/node_modules`."""
    probe, results = user / "probe.cjs", user / "results"
    shutil.copy(node.build(Path(__file__).with_name("probe")) / "probe.js", probe)
    flags, under = ([f"--conditions={condition}"], f" under the condition {condition}") if condition else ([], "")
    loads: dict[str, Load] = {}
    left = list(specifiers)
    while left:
        results.write_text("")
        command = ["node", *flags, str(probe), str(results), str((user / "node_modules" / name).resolve()), *left]
        finished = process.run(command, user, env=process.UNATTENDED, timeout=_TIMEOUT)
        for record in map(json.loads, results.read_text(encoding="utf-8").split("\n")[:-1]):
            how, what = record["how"], record["what"]
            key = what + INNER if how == "file" else f"{how}({json.dumps(what)})"
            loads[key + under] = Load.model_validate(record)
        left = [it for it in left if f"import({json.dumps(it)}){under}" not in loads]
        if left:
            # It ended the process, and the others get a new one.
            why = f"it was still loading after {_TIMEOUT} s" if finished.timed_out else "it ends the process"
            culprit = json.dumps(left.pop(0))
            for how in ("require", "import"):
                loads.setdefault(f"{how}({culprit}){under}", Load(error=why))
    return loads
