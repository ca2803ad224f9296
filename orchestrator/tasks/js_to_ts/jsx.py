"""Which function the project's JSX calls. Vite and others read that from the tsconfig once a file is TypeScript."""

import re

from orchestrator.planner.packages import read_text
from orchestrator.planner.project import Project

_CONFIG = re.compile(r"\.babelrc.*|\.swcrc|package\.json|jsconfig\.json|[\w.-]+\.config\.\w+")
_SETTINGS = {
    "jsxFactory": "jsxFactory|jsxPragma|pragma",
    "jsxFragmentFactory": "jsxFragmentFactory|jsxFragmentPragma|jsxFragment|pragmaFrag",
    "jsxImportSource": "jsxImportSource|importSource",
}
_LIBRARIES = ("preact", "solid-js", "vue")


def settings(project: Project) -> dict[str, str]:
    """The compiler options that name the factory. None are needed for React's, or for one in a `@jsx` comment."""
    configs = "\n".join(read_text(project.base, path) for path in project.base.paths() if _CONFIG.fullmatch(path))
    found = {
        option: named[1]
        for option, names in _SETTINGS.items()
        if (named := re.search(rf"""\b(?:{names})['"]?\s*:\s*['"]([\w@$./-]+)['"]""", configs))
    }
    if "jsxFactory" in found:
        return {option: value for option, value in found.items() if option != "jsxImportSource"}
    dependencies = project.packages.dependencies
    library = next((name for name in _LIBRARIES if name in dependencies and "react" not in dependencies), None)
    source = found.get("jsxImportSource", library)
    return {"jsxImportSource": source} if source and not _has_pragma(project) else {}


def mode(project: Project) -> str:
    """The value of `jsx` where tsc only checks."""
    found = settings(project)
    if found.get("jsxImportSource") in ("solid-js", "vue"):
        # Their own compilers need the JSX as it is.
        return "preserve"
    is_automatic = "jsxImportSource" in found or ("react" in project.packages.dependencies and not found)
    return "react-jsx" if is_automatic else "react"


def _has_pragma(project: Project) -> bool:
    return any(re.search(rb"\* *@jsx +\w", project.base.read(source)) for source in project.plan.targets)
