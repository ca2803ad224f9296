"""Makes sure that the JavaScript which the tests run was just built from the migrated files."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from oracles import complete, process
from oracles.components import is_component
from oracles.gate import Finding, Subject
from oracles.masking import masked
from oracles.scripts import MANIFEST, Scripts

_BUILT = re.compile(rb"(?:#!.*\n)?// Built from (.+) \(\w+\)")
_HOOKS_FIRST = ("pretest", "build:ts", "prepare", "postinstall", "build")
# A hook may add source maps, which committed output does not have.
_PLAIN_FIRST = ("build:ts", "build", "pretest", "prepare", "postinstall")
_OUTPUT_TAIL = 600


def rebuild(
    subject: Subject, command: str, run_script: Callable[[str], str], timeout: float, *, builds: bool
) -> Iterator[Finding]:
    """Remove all output, committed or not, and build again unless the test command does. With `builds`, it does.

    That command then also keeps what is exactly as the build for the same-program gate has just written it.
    """
    folder, head = subject.folder, subject.head
    outputs = {path: source for path, source in _outputs(subject).items() if os.path.lexists(folder / path)}
    committed = {path: source for path, source in outputs.items() if path in head}
    proven = {subject.outputs.get(source): text for source, (_, text) in subject.built.items()} if builds else {}
    stale = [it for it in outputs if it in head or it not in proven or not _holds(folder / it, proven[it])]
    # With one of these left, tsc would take the missing output for current.
    for path in (*stale, *(path for path in _files(folder) if path.endswith(".tsbuildinfo"))):
        (folder / path).unlink()

    old, new = Scripts(subject.base), Scripts(head)
    present = [name for name in (_PLAIN_FIRST if committed else _HOOKS_FIRST) if name in new.by_name]
    changed = [name for name in present if new.steps(new.by_name[name]) != old.steps(old.by_name.get(name, ""))]
    for name in (changed or (present if outputs else []))[:1]:
        # A manager can be set to skip `pretest`, so a caller that built ahead gets its build back.
        is_hook = name == "pretest" and "test" in new.called_by(command) and not outputs
        if committed or not (builds or is_hook or set(new.steps(new.by_name[name])) <= set(new.steps(command))):
            built = process.run(run_script(name), folder, env=process.UNATTENDED, timeout=timeout)
            if built.code:
                reason = f"the `{name}` script failed: {masked(built.output)[-_OUTPUT_TAIL:].strip()}"
                yield Finding(file=MANIFEST, line=new.line_of(name), reason=reason)
                return

    for path, source in sorted(committed.items()):
        if not (folder / path).is_file():
            yield Finding(file=path, line=1, reason=f"the tests would run this file in place of {source}")
        elif (folder / path).read_bytes().replace(b"\r", b"") != head.read(path).replace(b"\r", b""):
            yield Finding(file=path, line=1, reason=f"this is not what the build makes of {source}: build, and commit")


def _outputs(subject: Subject) -> dict[str, str]:
    """The JavaScript that may stand for a TypeScript file, with that file."""
    outputs = {}
    for path in filter(complete.is_javascript, _files(subject.folder)):
        with (subject.folder / path).open("rb") as file:
            found = _BUILT.match(file.read(2000))
        source = os.fsdecode(found[1]) if found else ""
        # A bundle that was committed at the base may start with the first line of one of its parts.
        if source in subject.head and (path not in subject.base or _stem(path) == _stem(source)):
            outputs[path] = source
    for source, target in complete.targets(subject).items():
        if is_component(target):
            continue
        stem, suffix = posixpath.splitext(target)
        beside = stem + suffix.replace("tsx", "js").replace("ts", "js")
        paths = {source, beside, subject.outputs.get(source, source)} - {target}
        outputs |= {path: target for path in paths if not (subject.folder / path).is_dir()}
    return outputs


def _holds(file: Path, content: bytes) -> bool:
    return not file.is_symlink() and file.read_bytes() == content


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
        files = (Path(parent, name) for name in names)
        yield from (file.relative_to(folder).as_posix() for file in files if file.is_file())
