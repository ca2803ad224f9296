"""Makes a glob that names the JavaScript name what took its place."""

import functools
import posixpath
import re
from collections.abc import Iterable, Mapping

from orchestrator.planner.paths import Globs, within

_ENDING = re.compile(r"\.(?:[^./*]|\*\()*$")
_GROUP = re.compile(r"([@+?*]?)\(([^()]*)\)")


@functools.cache
def _compiled(glob: str) -> Globs:
    glob = _GROUP.sub(lambda it: "{" + "," * (it[1] in ("?", "*")) + it[2].replace("|", ",") + f",{it[2]}}}", glob)
    return Globs([glob, re.sub(r"\[(\w\w+)\]", lambda it: "{" + ",".join(it[1]) + "}", glob)])


def matches(glob: str, path: str, *, anywhere: bool = False) -> bool:
    """With `anywhere`, a glob that has no folder holds in every folder."""
    glob = glob.removeprefix("!").removeprefix("<rootDir>/")
    return path in _compiled(f"**/{glob}" if anywhere and "/" not in glob.rstrip("/") else glob)


def below(folder: str, paths: Iterable[str]) -> list[str]:
    """Those in the folder, as seen from it."""
    return [within(folder, path) for path in paths if not folder or path.startswith(f"{folder}/")]


def folders(old: str, new: str) -> tuple[str, str]:
    """The folder that a file left and the one that it came to, above all that the two paths share."""
    before, after = old.split("/")[:-1], new.split("/")[:-1]
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    return "".join(f"{part}/" for part in before), "".join(f"{part}/" for part in after)


class Moves:
    """Old and new paths, as a tool in one folder sees them."""

    def __init__(self, moved: Mapping[str, str], folder: str) -> None:
        start = f"{folder}/" if folder else ""
        self.pairs = {
            within(folder, old): within(folder, new) if new.startswith(start) else posixpath.relpath(new, folder)
            for old, new in moved.items()
            if old.startswith(start)
        }

    def named_by(self, glob: str, *, anywhere: bool = False) -> bool:
        return any(matches(glob, old, anywhere=anywhere) for old in self.pairs)

    def follow(self, glob: str, *, anywhere: bool = False) -> list[str]:
        """The globs to add, so that each file that this one named is still named."""
        lead = re.match(r"!?(?:\./|<rootDir>/|/)?", glob)
        assert lead
        bare = glob[lead.end() :]
        found: list[str] = []
        for old, new in self.pairs.items():
            known = (matches(each, new, anywhere=anywhere) for each in (glob, *found))
            if not matches(glob, old, anywhere=anywhere) or any(known):
                continue
            left, entered = folders(old, new)
            renamed = _ENDING.sub(posixpath.splitext(new)[1], bare)
            if anywhere and "/" not in bare:
                placed = renamed
            elif f"{bare}/".startswith(left):
                placed = (entered + renamed[len(left) :]).rstrip("" if bare.endswith("/") else "/")
            else:
                placed = entered + renamed
            choices = (placed, renamed, new)
            found.append(lead[0] + next((it for it in choices if matches(it, new, anywhere=anywhere)), new))
        return found

    def widened(self, glob: str) -> str:
        """One glob for the old files and the new, where there is no list to add to."""
        added = self.follow(glob, anywhere=True)
        if not added:
            return glob
        parts = [re.fullmatch(r"(.*\.)(?:(\w+)|\{([\w,]+)\})", each) for each in (glob, *added)]
        if len({it[1] if it else None for it in parts}) == 1 and parts[0]:
            return f"{parts[0][1]}{{{','.join(it[2] or it[3] for it in parts if it)}}}"
        return f"{{{','.join(each.removeprefix('./') for each in (glob, *added))}}}"
