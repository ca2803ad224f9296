"""Edits Makefiles, shell scripts and Jenkinsfiles, so that they never run a missing or outdated build."""

import posixpath
import re

from orchestrator.planner.paths import join
from orchestrator.tasks.js_to_ts.deployment.names import PATH, Names
from orchestrator.tasks.js_to_ts.deployment.session import Session
from orchestrator.tasks.js_to_ts.deployment.text import Text

MAKEFILE = re.compile(r"(.*/)?(GNUm|[Mm])akefile")
JENKINSFILE = re.compile(r"(.*/)?Jenkinsfile[\w.-]*")
_LINE = re.compile(r"(?m)^(?:\\\r?\n|[^\r\n])+")
_VARIABLE = re.compile(r"(?m)^(?:export +)?(\w+) *[:?+]?= *((?:\\\r?\n|[^\r\n#])*)")


def shell_script(names: Names, path: str, *, is_in_image: bool) -> str:
    """An image's own script finds the build done, in a folder that it may not write."""
    file, home = Text(names.branch.read(path)), posixpath.dirname(path)
    session = Session(names, file.original, folder=names.project.packages.owner(path).folder, home=home)
    if is_in_image:
        session.rename(file, 0, file.original)
    else:
        session.edit(file, 0, len(file.original), has_lines=True, guarded=True)
    return str(file)


def jenkinsfile(names: Names, path: str) -> str:
    file = Text(names.branch.read(path))
    for found in re.finditer(r"""(?s)\bsh[ (]+(?:script: *)?('''|\"\"\"|'|")(.*?)\1""", file.original):
        # Each stage may run on an agent of its own.
        Session(names, file.original).edit(file, *found.span(2), has_lines=len(found[1]) == 3)
    return str(file)


def makefile(names: Names, path: str) -> str:
    file, home = Text(names.branch.read(path)), posixpath.dirname(path)
    text = file.original
    variables = {name: value.strip() for name, value in _VARIABLE.findall(text)}
    build = f"node {posixpath.relpath(names.script or '.', home or '.')} --quick"
    lines = [line for line in _LINE.finditer(text) if not line[0].lstrip().startswith("#")]
    is_done = not names.unbuilt or names.script in text
    # Make looks for prerequisites and expands wildcards before any recipe runs.
    if not is_done and any(_names_files(names, line[0], home) for line in lines if not line[0].startswith("\t")):
        file.add_before(lines[0].start(), f"$(shell {build} >&2)", "")
        is_done = True
    session = Session(names, text, folder=home, home=home)
    for line in lines:
        if not line[0].startswith("\t"):
            session = Session(names, text, folder=home, home=home)
            file.replace(*line.span(), names.renamed(names.led(line[0], [home]), home))
            continue
        recipe = line[0].lstrip("\t @+-")
        session.folder = home
        session.rename(file, line.end() - len(recipe), recipe)
        for _ in range(3):
            recipe = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), recipe)
        if not is_done and session.lacks_build(recipe):
            file.add_before(line.start(), f"\t@{build}")
            session.is_built = True
    return str(file)


def _names_files(names: Names, line: str, home: str) -> bool:
    if re.search(r"\$\(shell +(find|ls) ", line):
        return any(names.covered(join(home, word)) for word in PATH.findall(line))
    return any(names.covered(join(home, word)) for word in PATH.findall(line.replace("%", "*")) if ".js" in word)
