"""Files that a developer's checkout could hold and git would ignore. A fresh clone has none, so it hides their leak."""

import contextlib
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from oracles.works.steps import Manifests, join

MARK = "stepstone-planted"
_LATER = f"{MARK}-later"
"""Ignored by a line that is added after the migration."""
_MOST_FOLDERS = 12
# The package manager reads these, and the build writes those.
_IN_USE = re.compile(
    r"(^|/)(node_modules|\.git\w*|\.yarn[^/]*|\.pnp[^/]*|\.npm[^/]*|[^/]*(lock|shrinkwrap)[^/]*|package\.json)(/|$)"
    rf"|(^|/){MARK}\.[cm]?[jt]sx?$|\.d\.[cm]?ts$|\.(map|tsbuildinfo)$"
)


def plausible(base: Manifests, package: str) -> list[str]:
    """Paths from the project's folder, for each ignore rule that the base has for a package."""
    inside = f"{package}/" if package else ""
    paths = base.tree.paths()
    with_code = {posixpath.dirname(it) for it in paths if it.startswith(inside) and re.search(r"\.[cm]?jsx?$", it)}
    folders = sorted({package, *with_code}, key=lambda it: (it.count("/"), it))[:_MOST_FOLDERS]
    compiled = {_stem(path) for path in paths if re.search(r"\.[cm]?tsx?$", path)}
    found = {join(folder, f"{_LATER}.env") for folder in folders}
    for file in paths:
        home, name = posixpath.split(file)
        if name not in (".gitignore", ".npmignore"):
            continue
        for rule in map(str.strip, base.text(file).splitlines()):
            if not rule or rule.startswith(("#", "!")) or "\\" in rule or ".." in rule.split("/"):
                continue
            is_anchored = "/" in rule.removeprefix("**/").rstrip("/")
            homes = [home] if is_anchored else [it for it in folders if f"{it}/".startswith(f"{home}/".lstrip("/"))]
            found.update(join(each, path) for each in homes for path in _examples(rule))
    return sorted(it for it in found if it.startswith(inside) and it not in base.tree and _stem(it) not in compiled)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _examples(rule: str) -> list[str]:
    path = re.sub(r"\[[!^]?(.)[^]]*\]", r"\1", re.sub(r"/\*\*?$", "/", rule).replace("**/", ""))
    path = re.sub(r"\*+", MARK, path).replace("?", "x").lstrip("/")
    if not path or _IN_USE.search(path):
        return []
    if path.endswith("/") or "." not in posixpath.basename(path):
        return [f"{path.rstrip('/')}/{MARK}{suffix}" for suffix in (".pem", ".js")]
    return [path]


def plant(folder: Path, paths: Sequence[str]) -> None:
    """The caller removes them, along with all else that its commands leave."""
    ignore = folder / ".gitignore"
    for path in paths:
        file = folder / path
        # A link could lead out of the clone.
        if file.resolve().is_relative_to(folder.resolve()):
            with contextlib.suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("x") as new:
                    new.write("{}\n" if path.endswith(".json") else "")
    if paths and not ignore.is_symlink():
        with ignore.open("a") as rules:
            rules.write(f"\n{_LATER}.env\n")
