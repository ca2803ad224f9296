"""The values that a setting accepts. A bound returns why a value is refused, or None."""

import math
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

Bound = Callable[[Any], str | None]


def at_least(least: int) -> Bound:
    return lambda number: None if number >= least else f"it must be at least {least}"


def not_blank(what: str) -> Bound:
    return lambda text: None if text.strip() else f"the {what} is empty"


def some(what: str) -> Bound:
    return lambda items: None if items else f"it must name at least one {what}"


def among(choices: Sequence[str]) -> Bound:
    return lambda items: None if set(items) <= set(choices) else f"each must be one of {', '.join(choices)}"


def seconds(number: float) -> str | None:
    return None if 0 < number < math.inf else "it must be a number of seconds above 0"


def dollars(number: float) -> str | None:
    return None if 0 <= number < math.inf else "it must be a number of dollars, 0 or more"


def commands(items: Sequence[str]) -> str | None:
    return None if all(map(_is_argument, items)) else "a command is empty"


def paths(items: Sequence[str]) -> str | None:
    return None if all(map(_is_argument, items)) else "each entry must be a path"


def url(text: str) -> str | None:
    return None if _is_url(text) else "it must be an address such as http://127.0.0.1:8080"


def prices(items: Sequence[str]) -> str | None:
    wrong = next((each for each in items if parse_price(each) is None), None)
    return None if wrong is None else f"`{wrong}` is not [MODEL=]INPUT,OUTPUT[,CACHE_READ], such as 2,10"


def parse_price(text: str) -> tuple[str, tuple[float, float, float | None]] | None:
    """From `[MODEL=]INPUT,OUTPUT[,CACHE_READ]`."""
    model, _, figures = text.rpartition("=")
    try:
        numbers = [float(figure) for figure in figures.split(",")]
    except ValueError:
        return None
    if len(numbers) not in (2, 3) or any(map(dollars, numbers)):
        return None
    return model.strip(), (numbers[0], numbers[1], numbers[2] if numbers[2:] else None)


def _is_argument(text: str) -> bool:
    return bool(text.strip()) and "\0" not in text


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and text.isprintable()
    except ValueError:
        return False
