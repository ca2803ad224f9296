"""Declarations for the style sheets and images that a bundler lets the sources import."""

import posixpath
import re

from orchestrator.planner.paths import is_javascript, is_typescript
from orchestrator.planner.project import Project

PATH = "types/assets.d.ts"
_STYLES = (".css", ".scss", ".sass", ".less", ".styl")
_IMAGES = (".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif")
"""Next and react-scripts declare these."""
_FILES = re.compile(r"\.(svg|png|jpe?g|gif|webp|avif|ico|woff2?|ttf|otf|mp[34]|wav|ogg|webm|pdf|txt|md|html)")


def declarations(project: Project) -> str:
    """Nothing if Vite's own types, or the project's, have them already."""
    tools = {tool for layout in project.layouts if layout.reader for tool in layout.reader.tools}
    if "vite" in tools or "vite" in project.packages.root.dependencies or PATH in project.base:
        return ""
    own = b"".join(project.base.read(path) for path in project.base.paths() if is_typescript(path))
    kinds = {
        posixpath.splitext(specifier)[1]
        for source in project.plan.targets
        for specifier in project.module(source).static
        if not any(map(is_javascript, project.resolver.resolve(source, specifier)))
    }
    kinds -= set(_IMAGES) if tools & {"next", "react-scripts"} else set()
    blocks = []
    for kind in sorted(kind for kind in kinds if not re.search(rb"""module ['"]\*""" + re.escape(kind.encode()), own)):
        if kind in _STYLES or _FILES.fullmatch(kind):
            name, type_ = ("classes", "Readonly<Record<string, string>>") if kind in _STYLES else ("asset", "string")
            blocks.append(f"declare module '*{kind}' {{\n  const {name}: {type_};\n  export default {name};\n}}\n")
    return "\n".join(blocks)
