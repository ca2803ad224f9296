"""Makes the rules of CODEOWNERS, `.gitattributes` and `.editorconfig` hold for a source under its new name."""

import posixpath
import re

from orchestrator.planner.paths import join
from orchestrator.tasks.js_to_ts.deployment.names import Names
from orchestrator.tasks.js_to_ts.deployment.text import Text

RULES = re.compile(r"((\.github|\.gitlab|docs)/)?CODEOWNERS|(.*/)?\.gitattributes")
SECTIONS = re.compile(r"(.*/)?\.editorconfig")


def rules(names: Names, path: str) -> str:
    """The last rule that matches wins, so each new one goes right after its model."""
    file = Text(names.branch.read(path))
    folder = "" if path.endswith("CODEOWNERS") else posixpath.dirname(path)
    moves = names.moves(folder)
    lines = set(file.original.splitlines())
    for found in re.finditer(r"(?m)^\ufeff?(?![#\[^\"])(\S+)([^\r\n]*)", file.original):
        pattern, rest = found.groups()
        # We write the TypeScript's bytes as they are, and no filter has seen them.
        if "filter=" in rest:
            continue
        added = [
            glob
            for glob in moves.follow(pattern, anywhere="/" not in pattern.rstrip("/"))
            if not re.match(r"/?\.\.", glob)
        ]
        added = [glob for glob in added if glob + rest not in lines]
        layout = names.branch.layouts.of(join(folder, pattern.lstrip("/")))
        is_gone = "/" in pattern and pattern.lstrip("/") in moves.pairs and not (layout and layout.committed)
        if is_gone and len(added) == 1:
            file.replace(*found.span(1), added[0])
        else:
            file.add_after(found.end(), *(glob + rest for glob in added))
    return str(file)


def sections(names: Names, path: str) -> str:
    file, moves = Text(names.branch.read(path)), names.moves(posixpath.dirname(path))
    moves.pairs = {old: new for old, new in moves.pairs.items() if not new.startswith("..")}
    for found in re.finditer(r"(?m)^[ \t]*\[(.+)\][ \t]*\r?$", file.original):
        if not found[1].startswith("/"):
            file.replace(*found.span(1), moves.widened(found[1]))
        elif added := moves.follow(found[1][1:]):
            file.replace(*found.span(1), f"/{{{','.join([found[1][1:], *added])}}}")
    return str(file)
