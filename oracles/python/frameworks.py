"""What the gates know of libraries, and above all which read annotations. One that is not listed is taken to."""

import sys
from collections.abc import Collection
from typing import Literal

Reading = Literal["fields", "parameters", "route", "types", "members"]
"""With "fields", only which names of a class are annotated matters. With "types", the annotations themselves do: a
function's, or those of a class's body and its constructor. With "members", so do those of all its methods.
"parameters" and "route" are FastAPI's: as "types", but for what `routes.py` lists. Only a route's result is read."""

PLUGINS = {"mypy_django_plugin.main": "django-stubs", "mypy_drf_plugin.main": "djangorestframework-stubs"}
"""The plug-ins of mypy that the gates run, each with its distribution. A migration may turn on these and no others."""
NOT_GENERIC = (
    *("django.contrib.admin.", "django.contrib.auth.admin.", "django.contrib.auth.forms."),
    *("django.contrib.sitemaps.", "django.forms.", "django.views."),
)
"""Their classes take type arguments in the stubs, and raise for them when the program runs."""
ROUTING = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "api_route", "websocket")
UNREAD_BY_FASTAPI = (
    *("middleware", "add_middleware", "exception_handler", "add_exception_handler", "on_event", "add_event_handler"),
    *("add_task", "lifespan", "on_startup", "on_shutdown", "exception_handlers"),
)
"""Its methods and keywords that only call what they are given."""
ONLY_FLASKS = (
    *("errorhandler", "before_request", "after_request", "teardown_request", "teardown_appcontext"),
    *("context_processor", "shell_context_processor", "template_filter", "template_global"),
)
"""Decorators whose name shows that they read nothing, wherever their object comes from."""
SCHEMA_WRITERS = ("drf_spectacular", "drf_yasg")
"""They publish the result of each method or property behind a serializer's field."""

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
    *("pydantic", "msgspec", "sqlmodel", "sqlalchemy", "strawberry", "typer", "litestar", "ninja"),
)
_NOTHING = (
    *(f"pydantic.{kind}validator" for kind in ("", "root_", "field_", "model_")),
    *(f"fastapi.{name}" for name in ("responses", "Response", "HTTPException", "encoders", "templating", "testclient")),
)
"""Parts that read nothing, of libraries that do."""
_INDIFFERENT = frozenset(
    (
        *("django", "rest_framework", "flask", "werkzeug", "jinja2", "markupsafe", "wtforms", "bottle", "tornado"),
        *("flask_login", "flask_cors", "flask_migrate", "flask_wtf", "flask_babel", "flask_mail", "flask_caching"),
        *("flask_limiter", "flask_httpauth", "flask_jwt_extended", "flask_restful", "flask_socketio", "flask_moment"),
        *("django_filters", "channels", "asgiref", "allauth", "crispy_forms", "import_export", "blinker"),
        *("uvicorn", "gunicorn", "dotenv", "jwt", "itsdangerous", "celery", "rq"),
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
    readings: dict[Reading | None, tuple[str, ...]] = {None: _NOTHING, "route": ("fastapi",)}
    readings |= {"fields": _FIELDS, "members": _MEMBERS, "types": _TYPES}
    for reading, packages in readings.items():
        if any(name == package or name.startswith(f"{package}.") for package in packages):
            return reading
    top = name.partition(".")[0]
    return None if not top or top in own or top in sys.stdlib_module_names or top in _INDIFFERENT else "types"
