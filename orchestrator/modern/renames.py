"""What has to follow when a file that stays CommonJS becomes `.cjs`, and when that cannot be done safely."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from orchestrator.planner.javascript.packages import LOCK_FILES, read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.paths import is_declaration, is_javascript, join

_PROSE = re.compile(r"\.(md|markdown|txt|rst|map)$|(^|/)[A-Z]+$")
_PATH = re.compile(r"""[\w@$./*{},-]*[\w*}]\.js(?![\w.-])(['"`]?)""")
_KNOWS_ITS_PLACE = re.compile(r"require\.main|module\.parent|typeof (module|exports|define)\b")


def followed(project: Project, renames: Mapping[str, str]) -> dict[str, str]:
    """The scripts and settings that name a renamed file by its whole path, with the new one."""
    if not renames:
        return {}
    whole = re.compile(rf"((?<![\w./-])(?:\.?/)?)({'|'.join(map(re.escape, renames))})(?![\w.-])")
    names = "|".join(re.escape(path.removesuffix(".js")) for path in renames)
    # Node adds `.js` to a name, and no other ending.
    bare = re.compile(rf"""((?:(?:\bnode(?:mon)?|--require|-r) +|"main": *")(?:\./)?(?:{names}))(?![\w./-])""")
    found = {}
    for path, text in _texts(project):
        new = bare.sub(r"\1.cjs", whole.sub(lambda it: it[1] + renames[it[2]], text))
        if new != text and not is_javascript(path):
            found[path] = new
    return found


def forwarder(project: Project, path: str, new: str, names: Sequence[str]) -> str | None:
    """A module for the old path, with the `names` that importers could take.

    None can stand for a file that asks how it was loaded.
    """
    if _KNOWS_ITS_PLACE.search(read_text(project.base, path)):
        return None
    # The compiler refuses `export *` from CommonJS.
    lines = [f"import forwarded from './{posixpath.basename(new)}';", ""]
    lines += [f"export const {{ {', '.join(names)} }} = forwarded;"] if names else []
    lines += ["export default forwarded;", "export { forwarded as 'module.exports' };"]
    return "\n".join(["// Users may load this path.", *lines, ""])


def left_behind(project: Project, renames: Mapping[str, str], changed: Mapping[str, str]) -> str | None:
    """A place that may still mean a file by its old name, once these texts have changed."""
    code = [path for path in renames if path.endswith(".js")]
    for path, text in _texts(project) if code else ():
        for found in _PATH.finditer(changed.get(renames.get(path, path), text)):
            name = found[0].removesuffix(found[1])
            is_comment = is_javascript(path) and not found[1]
            if not is_comment and (old := next((it for it in code if _may_mean(project, path, name, it)), None)):
                return f"{old} would need a new name, and {path} has `{name}`"
    return None


def _may_mean(project: Project, place: str, name: str, file: str) -> bool:
    if "*" in name:
        # A tool's globs cover its settings and tests too, and its own check says whether it misses them.
        return file in project.scope and "/" in name and not _is_setting(place) and fnmatch.fnmatch(file, join(name))
    others = {join(name), join(posixpath.dirname(place), name)} - {file}
    is_other = "node_modules/" in name or any(it in project.base for it in others)
    parts = [it for it in name.split("/") if it not in ("", ".", "..") and "$" not in it]
    return not is_other and all(a == b for a, b in zip(reversed(parts), reversed(file.split("/")), strict=False))


def _is_setting(path: str) -> bool:
    return bool(re.search(r"(^|/)\.[^/]*$|(eslint|prettier)\.config\.", path))


def _texts(project: Project) -> Iterator[tuple[str, str]]:
    for path in project.base.paths():
        is_ours = not project.packages.nearest(path).folder and (is_javascript(path) or not project.is_test(path))
        if is_ours and not (is_declaration(path) or _PROSE.search(path) or path in LOCK_FILES):
            text = read_text(project.base, path)
            if "\0" not in text and len(text) < 1_000_000:
                yield path, text
