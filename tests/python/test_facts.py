"""The symbols and casts that are kept of a Python file."""

from oracles.python import figures
from oracles.python.facts import casts, symbols
from tests.python.trees import source


def test_symbols():
    found = symbols(
        source(
            """
            from typing import Union
            Key = Union[str, int]
            LIMIT = 3
            class Box(dict[str, int]):
                def __init__(self, size: int,
                             label: str = "") -> None:
                    self._items: list[Key] = []
                    local = 1
                @property
                def size(self) -> int: ...
            async def _load(): ...
            """
        )
    )
    assert [(each["name"], each["kind"], each["type"], each["exported"], each["spans"]) for each in found] == [
        ("Key", "type", "Union[str, int]", True, [[2, 2]]),
        ("LIMIT", "variable", "int", True, [[3, 3]]),
        ("Box", "class", "class Box(dict[str, int])", True, [[4, 4]]),
        ("Box.__init__", "method", "(self, size: int, label: str='') -> None", True, [[5, 6]]),
        ("Box._items", "property", "list[Key]", False, [[7, 7]]),
        ("Box.size", "property", "int", True, [[10, 10]]),
        ("_load", "function", "async ()", False, [[11, 11]]),
    ]


def test_all_decides_what_is_exported():
    found = symbols(source("__all__ = ['_a']\ndef _a(): ...\ndef b(): ...\n"))
    assert {each["name"]: each["exported"] for each in found} == {"_a": True, "b": False}


def test_casts_add_up_to_the_figures():
    file = source(
        "import typing as t\na = t.cast(int, 1)\nb = t.cast(int, t.cast(object, ''))\n"
        "c = t.cast(int, t.cast(str, t.cast(object, 1)))\n"
    )
    found, counts = casts(file), figures.count([file], 4)
    assert [(each["line"], each["kind"]) for each in found] == [(2, "assertion"), *((n, "forced") for n in (3, 4, 4))]
    assert (sum(each["assertions"] for each in found), 3) == (counts["assertions"], counts["forced_casts"])
