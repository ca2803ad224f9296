"""A mypy plug-in that lets the ones after it import the project and its dependencies, as Django's must."""

import configparser
import sys
from importlib.machinery import PathFinder

from mypy.options import Options
from mypy.plugin import Plugin

_NEEDED = ("mypy", "mypy_extensions", "librt", "pathspec", "typing_extensions", "oracles", "orchestrator", "__main__")


class ProjectPath(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        settings = configparser.RawConfigParser()
        settings.read(options.config_file or (), encoding="utf-8")
        path = settings["stepstone"]["path"].splitlines()
        if sys.path[: len(path)] == path:
            return
        sys.path[:0] = path
        # The project must get its own version of a package that this process has loaded too, such as pydantic.
        loaded = {name.partition(".")[0] for name in sys.modules} - {*_NEEDED, *sys.stdlib_module_names}
        theirs = {name for name in loaded if not name.endswith("__mypyc") and PathFinder.find_spec(name, path)}
        for name in [name for name in sys.modules if name.partition(".")[0] in theirs]:
            del sys.modules[name]


def plugin(version: str) -> type[Plugin]:
    return ProjectPath
