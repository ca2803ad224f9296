"""Finds a published declaration that spells the keys of a file which is kept out of the tarball."""

import posixpath
import re
from collections.abc import Collection
from pathlib import Path

from oracles.spelling import unspelled
from oracles.works import entries
from oracles.works.steps import Manifests, join

_SPECIFIER = re.compile(r"""['"](\.\.?/[^'"\n]+)['"]""")
_MEMBER = re.compile(r"""(?m)^\s*(?:readonly )?['"]?([^\s'":?()\[\]<>]+)['"]?\??: """)


def find(base: Manifests, folder: str, home: Path, files: Collection[str]) -> dict[str, str]:
    """By declaration file: the withheld file. A compiler copies the type of what packed code loads from one."""
    texts = {file: (home / file).read_text(errors="replace") for file in files if re.search(r"\.[cm]?[jt]s$", file)}
    tracked = {path.removeprefix(f"{folder}/") for path in base.tree.paths()}
    loaded = {
        entries.resolve(join(posixpath.dirname(file), specifier), tracked)
        for file in filter(entries.CODE.search, texts)
        for specifier in _SPECIFIER.findall(texts[file])
    }
    withheld = sorted(path for path in loaded if path and path not in files and join(folder, path) in base.tree)
    public = [path for file in files if (path := join(folder, file)) in base.tree]
    found = {}
    for file in (file for file in texts if withheld and ".d." in file and join(folder, file) not in base.tree):
        names = unspelled(_MEMBER.findall(texts[file]), map(base.tree.read, public))
        for path in withheld:
            if unspelled(names, [base.tree.read(join(folder, path))]) != names:
                found[file] = path
    return found
