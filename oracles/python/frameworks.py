"""Which libraries read annotations. One that is not listed here is taken to."""

import sys
from collections.abc import Collection
from typing import Literal

Reading = Literal["fields", "types", "members"]
"""With "fields", only which names of a class are annotated matters. With "types", the annotations themselves do: a
function's, or those of a class's body and its constructor. With "members", so do those of all its methods."""

_FIELDS = (
    *("dataclasses.dataclass", "dataclasses.make_dataclass", "attr", "attrs"),
    *("typing.NamedTuple", "typing.TypedDict", "typing.Protocol"),
)
_MEMBERS = (
    *("typing.get_type_hints", "inspect.get_annotations", "annotationlib"),
    *("beartype", "typeguard", "torch.jit", "fire", "jsonargparse", "langchain", "langchain_core"),
)
_TYPES = (
    *("functools.singledispatch", "functools.singledispatchmethod"),
    # These count even if the project has a module of that name.
    *("pydantic", "msgspec", "sqlmodel", "sqlalchemy", "strawberry", "fastapi", "typer", "litestar", "ninja"),
)
_INDIFFERENT = frozenset(
    (
        *("django", "rest_framework", "flask", "werkzeug", "jinja2", "markupsafe", "wtforms", "bottle", "tornado"),
        *("starlette", "aiohttp", "httpx", "requests", "urllib3", "twisted", "gevent", "trio", "anyio", "click"),
        *("numpy", "scipy", "pandas", "matplotlib", "sympy", "sklearn", "networkx", "PIL", "lxml", "bs4", "yaml"),
        *("pytest", "_pytest", "pytest_asyncio", "mock", "nose", "freezegun", "parameterized", "responses"),
        *("setuptools", "pkg_resources", "packaging", "six", "future", "typing_extensions", "mypy_extensions"),
        *("cachetools", "tenacity", "backoff", "wrapt", "toolz", "more_itertools", "dateutil", "pytz", "tqdm"),
        *("redis", "psycopg2", "pymongo", "boto3", "botocore", "pygments", "docutils", "pyparsing", "marshmallow"),
        *("simplejson", "ujson", "ordereddict", "StringIO", "cStringIO", "HTMLParser", "UserDict", "__builtin__"),
    )
)


def reading_of(name: str, own: Collection[str]) -> Reading | None:
    """What an imported name reads of a class or function that it is given. `own` are the project's modules."""
    readings: dict[Reading, tuple[str, ...]] = {"fields": _FIELDS, "members": _MEMBERS, "types": _TYPES}
    for reading, packages in readings.items():
        if any(name == package or name.startswith(f"{package}.") for package in packages):
            return reading
    top = name.partition(".")[0]
    return None if not top or top in own or top in sys.stdlib_module_names or top in _INDIFFERENT else "types"
