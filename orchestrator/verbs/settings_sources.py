"""Resolves the settings: flags beat the environment, which beats `stepstone.toml`."""

import difflib
import ipaddress
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from oracles.errors import StepstoneError
from orchestrator.git.repository import committed_paths
from orchestrator.planner.paths import is_javascript
from orchestrator.plugins.registry import suggest
from orchestrator.settings import DECLARED, MODEL_WORKERS, Settings, flags, is_list

FILE = "stepstone.toml"
_PREFIX = "STEPSTONE_"
_SENDERS = (*MODEL_WORKERS, "command")
"""The workers that send code elsewhere, with the user's keys."""


def resolve(folder: Path, options: Mapping[str, object], *, to_run: bool = False) -> Settings:
    given = {key: value for key, value in options.items() if value is not None}
    chosen: dict[str, object] = {}
    origins: dict[str, str] = {}
    for where, values in ((FILE, _from_file(folder)), ("the environment", _from_environment()), ("the options", given)):
        checked, start = _checked(values, where), folder if where == FILE else Path()
        # These two are one choice, so a stronger source that makes it replaces both.
        if checked.get("test") or checked.get("no_tests"):
            chosen |= {"test": None, "no_tests": False}
        if isinstance(python := checked.get("python"), str):
            checked["python"] = _located(python, start)
        if isinstance(spec := checked.get("spec"), str):
            checked["spec"] = _in_project(spec, folder)
        if isinstance(lend := checked.get("lend"), tuple) and where != FILE:
            checked["lend"] = tuple(_in_project(os.path.expanduser(path), folder) for path in lend)
        for key, value in checked.items():
            if DECLARED[key].is_path:
                checked[key] = os.path.abspath(start / os.path.expanduser(f"{value}"))
            if DECLARED[key].adds_up and isinstance(value, tuple) and isinstance(before := chosen.get(key), tuple):
                checked[key] = tuple(dict.fromkeys((*before, *value)))
        chosen |= checked
        origins |= dict.fromkeys(checked, where)
    if "task" not in chosen and (task := "spec-to-library" if "spec" in chosen else _other_task(folder)):
        chosen["task"] = task
    if origins.get("stack_lines") == "the options":
        chosen.setdefault("stack", True)
    if "scheduler" in chosen:
        chosen.setdefault("executor", "dask")
    settings = Settings.model_validate(chosen)
    if settings.executor == "dask" and not settings.scheduler:
        raise StepstoneError("The dask executor needs a scheduler.", "Give its address with --scheduler.")
    if settings.allow_runtime_edits and settings.no_tests:
        raise StepstoneError(
            "Only green tests can vouch for a run-time edit.", "Drop --no-tests or --allow-runtime-edits."
        )
    if settings.observe and settings.task in ("py-to-typed", "spec-to-library"):
        raise StepstoneError(f"`observe` records JavaScript, and the task is {settings.task}.", "Drop --observe.")
    if settings.modern and settings.task != "js-to-ts":
        raise StepstoneError(f"`modern` rewrites JavaScript, and the task is {settings.task}.", "Drop --modern.")
    for key in ("skip_rewrite", "type_tests", "raise_engines"):
        if getattr(settings, key) and not settings.modern:
            flag = flags(key)[0]
            raise StepstoneError(f"{flag} has a meaning only with --modern.", f"Add --modern, or drop {flag}.")
    if to_run:
        _require_consent(settings, origins)
    return settings


def _require_consent(settings: Settings, origins: Mapping[str, str]) -> None:
    """Whoever wrote the repository wrote its file, so that cannot spend the user's money or redirect their key."""
    senders = [name for name in settings.workers if name in _SENDERS]
    if senders and origins["workers"] == FILE:
        words = " ".join(f"--worker {name}" for name in settings.workers)
        raise StepstoneError(
            f"{FILE} names the worker `{senders[0]}`, which only you can start.",
            f"If you want it, add `{words}` or set {_PREFIX}WORKERS.",
        )
    if settings.executor == "dask" and origins["scheduler"] == FILE:
        raise StepstoneError(
            f"`scheduler` in {FILE} would send the project to {settings.scheduler}, and trust what it answers.",
            f"If that cluster is yours, give it with --scheduler or {_PREFIX}SCHEDULER.",
        )
    is_hosted = any(name in MODEL_WORKERS for name in senders) and not _is_local(settings.base_url or "")
    if is_hosted and origins.get("base_url") == FILE:
        sent = "key" if "anthropic" in senders else "code"
        raise StepstoneError(
            f"`base_url` in {FILE} would send your {sent} to {settings.base_url}.",
            f"If you trust that server, give it with --base-url or {_PREFIX}BASE_URL.",
        )
    if is_hosted and settings.price and origins["price"] == FILE:
        raise StepstoneError(
            f"`price` in {FILE} would decide how much your budget buys: {'; '.join(settings.price)}.",
            f"If that is what you pay, give it with --price or {_PREFIX}PRICE.",
        )
    if "command" in senders and origins.get("command") == FILE:
        from orchestrator.workers.command.presets import PRESETS

        if settings.command not in PRESETS:
            raise StepstoneError(
                f"`command` in {FILE} would run with your keys: {settings.command}",
                f"If you trust it, give it with --command or {_PREFIX}COMMAND.",
            )


def _other_task(folder: Path) -> str | None:
    """The task of a project that is not JavaScript."""
    has_spec = any((folder / name).is_file() for name in ("start.md", "SPEC.md"))
    has_manifest = (folder / "package.json").exists()
    if has_manifest and not has_spec:
        return None
    paths = committed_paths(folder, "HEAD")
    has_javascript, has_python = any(map(is_javascript, paths)), any(path.endswith(".py") for path in paths)
    if has_spec and not (has_javascript or has_python or any(path.endswith("package.json") for path in paths)):
        return "spec-to-library"
    # Scripts in a Python package's documentation do not make it a JavaScript project.
    is_declared = not {"pyproject.toml", "setup.py", "setup.cfg"}.isdisjoint(paths)
    return "py-to-typed" if has_python and not has_manifest and (is_declared or not has_javascript) else None


def _located(python: str, folder: Path) -> str:
    """A path is made absolute, since tasks work elsewhere. A bare name that is no folder here is a command."""
    path = folder / os.path.expanduser(python)
    return os.path.abspath(path) if "/" in python or (path / "pyvenv.cfg").is_file() else python


def _in_project(path: str, folder: Path) -> str:
    """From the project's folder, though it may be given from the current one."""
    for file in (folder / path, Path(path)):
        if os.path.isfile(file) and (parent := file.parent.resolve()).is_relative_to(folder.resolve()):
            return (parent / file.name).relative_to(folder.resolve()).as_posix()
    return path


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _from_file(folder: Path) -> dict[str, object]:
    try:
        values = tomllib.loads((folder / FILE).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, IsADirectoryError) as error:
        raise StepstoneError(f"{FILE} is not valid TOML: {error}.", "Correct it, or remove it.") from error
    return {key.replace("-", "_"): value for key, value in values.items()}


def _from_environment() -> dict[str, object]:
    keys = {_PREFIX + key.upper(): key for key in DECLARED}
    values: dict[str, object] = {}
    for name, text in os.environ.items():
        if not name.startswith(_PREFIX) or not text:
            continue
        if key := keys.get(name):
            values[key] = _split(text, DECLARED[key].separator) if is_list(key) else text
        # Only a near miss is an error: plug-ins and scripts share the prefix.
        elif difflib.get_close_matches(name.removeprefix(_PREFIX).lower(), DECLARED, cutoff=0.8):
            raise StepstoneError(f"`{name}` in the environment is not a setting.", suggest(name, keys))
    return values


def _split(text: str, separator: str | None) -> object:
    if text.startswith('["'):
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            return [text]
    return [part.strip() for part in text.split(separator)] if separator else [text]


def _checked(values: Mapping[str, object], where: str) -> dict[str, object]:
    def refuse(key: object, why: str) -> StepstoneError:
        return StepstoneError(f"`{key}` in {where} is not valid: {why}.", "Correct it and run the command again.")

    for key in values:
        if key not in DECLARED:
            raise StepstoneError(f"`{key}` in {where} is not a setting.", suggest(key, DECLARED))
    listed = {key: [value] if is_list(key) and isinstance(value, str) else value for key, value in values.items()}
    try:
        settings = Settings.model_validate(listed)
    except ValidationError as error:
        first = error.errors()[0]
        raise refuse(first["loc"][0], first["msg"].lower()) from error
    checked = settings.model_dump(exclude_unset=True)
    for key, value in checked.items():
        if value is not None and (bound := DECLARED[key].bound) and (why := bound(value)):
            raise refuse(key, why)
    if settings.test and settings.no_tests:
        raise StepstoneError(f"`test` and `no_tests` in {where} contradict each other.", "Keep one of them.")
    return checked
