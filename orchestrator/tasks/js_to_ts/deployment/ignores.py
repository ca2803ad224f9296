"""Makes `.dockerignore` and its like let the build's input through, and hold back what they held back."""

import posixpath
import re
from collections.abc import Callable

from pathspec import GitIgnoreSpec

from orchestrator.planner.paths import Globs, folders_of, is_inside, is_typescript, join, within
from orchestrator.tasks.js_to_ts.deployment.names import Names

NAME = re.compile(r"(.*/)?([^/]*\.dockerignore|\.(container|gcloud|vercel|eb|cf)ignore)")
_START, _END = "# The TypeScript, and what builds it.", "# End of the TypeScript."
_BLOCK = re.compile(rf"(?s){re.escape(_START)}.*?{re.escape(_END)}\r?\n?")


def edited(names: Names, path: str) -> str:
    text = names.branch.read(path)
    is_docker = path.endswith(("dockerignore", "containerignore"))
    # One that is named after its Dockerfile holds for the context, wherever it lies.
    folder = posixpath.dirname(path) if posixpath.basename(path).startswith(".") else ""
    newline, own = "\r\n" if "\r\n" in text else "\n", _BLOCK.sub("", text)
    rules, added = own.removeprefix("\ufeff").splitlines(), list[str]()
    was_ignored = _matcher(rules, is_docker)
    moves = {old: new for old, new in names.moves(folder).pairs.items() if not new.startswith("..")}
    withheld = sorted(new for old, new in moves.items() if was_ignored(old))
    if not moves:
        return text

    def let_through(file: str, pattern: str) -> None:
        for parent in folders_of(file)[1:] if not is_docker else ():
            # By git's rules, nothing comes back from an ignored folder.
            if _matcher([*rules, *added], False)(f"{parent}/"):
                added.extend([f"!/{parent}/", f"/{parent}/*"])
        if _matcher([*rules, *added], is_docker)(file):
            added.append(f"!{'/' * (not is_docker)}{pattern}")

    passed = sorted(set(moves.values()).difference(withheld))
    for file in passed:
        layout = names.branch.layouts.of(join(folder, file))
        # Only where every file of that kind is one of ours.
        is_ours = layout and layout.scripted
        start = within(folder, layout.sources) if layout and is_ours else posixpath.dirname(file)
        let_through(file, join(start, "**/*" if is_ours else "*") + posixpath.splitext(file)[1])
    if passed:
        homes = [layout.sources for layout in names.scripted]
        declarations = [
            it for it in sorted(names.paths) if is_typescript(it) and any(is_inside(home, it) for home in homes)
        ]
        manifests = ["package.json"] if names.unbuilt else []
        for file in (*filter(None, [names.script]), *manifests, *names.configs, *declarations):
            if is_inside(folder, file) and within(folder, file) not in withheld:
                let_through(within(folder, file), within(folder, file))
        for layout in names.dist:
            if layout.committed and is_inside(folder, layout.output):
                let_through(within(folder, join(layout.output, "a.js")), within(folder, layout.output))
    is_ignored = _matcher([*rules, *added], is_docker)
    added += [
        "/" * (not is_docker) + re.sub(r"[\[*?\\]", r"\\\g<0>", file) for file in withheld if not is_ignored(file)
    ]
    if not added:
        return own
    block = newline.join([_START, *added, _END, ""])
    return own + newline * (not own.endswith("\n") and bool(own)) + block


def _matcher(lines: list[str], is_docker: bool) -> Callable[[str], bool]:
    if not is_docker:
        return GitIgnoreSpec.from_lines(line for line in lines if not line.endswith("\\")).match_file
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    rules = [(not it.startswith("!"), Globs([it.removeprefix("!").strip()])) for it in reversed(patterns)]

    def is_ignored(path: str) -> bool:
        """Every pattern starts at the context, one that matches a folder takes all in it, and the last one wins."""
        names = (*folders_of(path)[1:], path)
        return next((ignores for ignores, globs in rules if any(name in globs for name in names)), False)

    return is_ignored
