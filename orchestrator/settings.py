"""Resolves the settings: flags beat the environment, which beats `stepstone.toml`."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from pydantic import ValidationError

from oracles.errors import StepstoneError
from orchestrator.contracts import Settings
from orchestrator.registry import suggest

FILE = "stepstone.toml"
_PREFIX = "STEPSTONE_"
_LISTS = ("workers", "source", "exclude")


class Options(TypedDict, total=False):
    """The keyword arguments that stand for flags. None is the same as leaving one out."""

    task: str | None
    arm: str | None
    workers: Sequence[str] | None
    source: Sequence[str] | None
    exclude: Sequence[str] | None
    test: str | None
    no_tests: bool | None
    test_timeout: float | None
    jobs: int | None


def resolve(folder: Path, options: Mapping[str, object]) -> Settings:
    given = {key: value for key, value in options.items() if value is not None}
    chosen: dict[str, object] = {}
    for where, values in ((FILE, _from_file(folder)), ("the environment", _from_environment()), ("the options", given)):
        checked = _checked(values, where)
        # These two are one choice, so a stronger source that makes it replaces both.
        if checked.get("test") or checked.get("no_tests"):
            chosen |= {"test": None, "no_tests": False}
        chosen |= checked
    return Settings.model_validate(chosen)


def _from_file(folder: Path) -> dict[str, object]:
    try:
        values = tomllib.loads((folder / FILE).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, IsADirectoryError) as error:
        raise StepstoneError(f"{FILE} is not valid TOML: {error}.", "Correct it, or remove it.") from error
    return {key.replace("-", "_"): value for key, value in values.items()}


def _from_environment() -> dict[str, object]:
    keys = {_PREFIX + key.upper(): key for key in Settings.model_fields}
    values: dict[str, object] = {}
    for name, text in os.environ.items():
        if not name.startswith(_PREFIX) or not text:
            continue
        if name in keys:
            values[keys[name]] = _split(text) if keys[name] in _LISTS else text
        # Only a near miss is an error: plug-ins and scripts share the prefix.
        elif difflib.get_close_matches(name.removeprefix(_PREFIX).lower(), Settings.model_fields, cutoff=0.8):
            raise StepstoneError(f"`{name}` in the environment is not a setting.", suggest(name, keys))
    return values


def _split(text: str) -> object:
    try:
        return json.loads(text) if text.startswith('["') else [part.strip() for part in text.split(",")]
    except json.JSONDecodeError:
        return [text]


def _checked(values: Mapping[str, object], where: str) -> dict[str, object]:
    def refuse(key: object, why: str) -> StepstoneError:
        return StepstoneError(f"`{key}` in {where} is not valid: {why}.", "Correct it and run the command again.")

    for key in values:
        if key not in Settings.model_fields:
            raise StepstoneError(f"`{key}` in {where} is not a setting.", suggest(key, Settings.model_fields))
    listed = {key: [value] if key in _LISTS and isinstance(value, str) else value for key, value in values.items()}
    try:
        settings = Settings.model_validate(listed)
    except ValidationError as error:
        first = error.errors()[0]
        raise refuse(first["loc"][0], first["msg"].lower()) from error
    if settings.jobs < 1:
        raise refuse("jobs", "it must be at least 1")
    if not 0 < settings.test_timeout < float("inf"):
        raise refuse("test_timeout", "it must be a number of seconds above 0")
    if not settings.workers:
        raise refuse("workers", "it must name at least one worker")
    if settings.test is not None and not settings.test.strip():
        raise refuse("test", "the command is empty")
    if settings.test and settings.no_tests:
        raise StepstoneError(f"`test` and `no_tests` in {where} contradict each other.", "Keep one of them.")
    return settings.model_dump(exclude_unset=True)
