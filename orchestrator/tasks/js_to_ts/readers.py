"""Has the project's own tools read the TypeScript, in a package whose sources stay where they are."""

import posixpath
import re
from typing import Any

from orchestrator.planner.layout import Layout
from orchestrator.planner.paths import join
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts.branch import Branch


def options(project: Project, layout: Layout) -> dict[str, Any]:
    """The compiler options that the package's tools want, over ours."""
    return {}


def follow(branch: Branch) -> None:
    """A bundler starts from the scripts that a page names."""
    targets = {source: target for source, target in branch.targets.items() if source not in branch.outputs}
    for path in branch.project.base.paths() if targets else ():
        if path.endswith(".html") and path not in branch.project.test_files:
            text = branch.read(path)
            folder = posixpath.dirname(path)
            for found in reversed(list(re.finditer(r"""<script\b[^>]*\bsrc=["']([^"']+)(\.\w+)["']""", text))):
                if target := targets.get(join(folder, found[1].lstrip("/") + found[2])):
                    text = text[: found.start(2)] + posixpath.splitext(target)[1] + text[found.end(2) :]
            branch.write(path, text)
