"""The output of a build that is committed, since it is used where nothing builds."""

import hashlib
import os

from pydantic import JsonValue

from oracles import process
from oracles.text import decode_display
from orchestrator.contracts import Edits
from orchestrator.tasks.js_to_ts.preparation import Preparation
from orchestrator.tasks.js_to_ts.unmoved import Edited


def output(prepared: Preparation, edits: Edits) -> Edits:
    """What to add to a tree's edits. If the build fails, the gates say so."""
    build = prepared.build
    if not any(layout.committed for layout in build.scripted):
        return {}
    tree = Edited(build.project.base, edits)

    def run() -> JsonValue:
        folder = prepared.context.workspace("committed", {**edits, **dict.fromkeys(build.tracked_output)})
        prepared.installation.furnish(folder)
        sources = set(tree.paths()) - build.tracked_output
        written = build.written(sources, lambda path: decode_display(tree.read(path)))
        paths = [path for path in written if (layout := build.project.layouts.of(path)) and layout.committed]
        for path in paths:
            (folder / path).unlink(missing_ok=True)
        with prepared.context.waiting_for("install"):
            process.run(["node", str(build.script), "--quick"], folder, timeout=1800)
        return {path: os.fsdecode((folder / path).read_bytes()) for path in paths if (folder / path).is_file()}

    key = hashlib.sha256(repr(sorted(edits.items())).encode()).hexdigest()
    texts = prepared.context.remember(f"output of {key}", run)
    assert isinstance(texts, dict)
    return dict.fromkeys(build.tracked_output) | {path: os.fsencode(str(text)) for path, text in texts.items()}
