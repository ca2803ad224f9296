"""The kind "modules": makes a package `"type": "module"`, with all that has to follow from that."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from oracles.gate import Finding
from orchestrator.inference.rewrites import Proposal
from orchestrator.modern import engines
from orchestrator.modern.steps import Rounds, Step
from orchestrator.planner.javascript.jsonc import Document
from orchestrator.planner.javascript.packages import LOCK_FILES, read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.javascript.roles import Role
from orchestrator.planner.paths import Globs, is_declaration, is_javascript
from orchestrator.tasks.js_to_ts.build import Build

MANIFEST = "package.json"
_READ_AS_MODULE = re.compile(r"(eslint|vite|vitest|jest|ava|rollup|playwright)\.config\.js")
_NEVER_LOADED = (Role.STATIC, Role.TEMPLATE)
_PROSE = re.compile(r"\.(md|markdown|txt|rst)$|(^|/)[A-Z]+$")


def applies(project: Project) -> bool:
    has_commonjs = any(path.endswith(".js") and not project.module(path).esm for path in project.scope)
    return has_commonjs and project.packages.root.manifest.get("type") != "module"


def obstacle(project: Project) -> str | None:
    """Why no file of this package can become a module."""
    root = project.packages.root
    if MANIFEST not in project.base:
        return "it has no package.json"
    if len(project.packages.members) > 1:
        return "the members of a workspace are not rewritten yet"
    if project.sources != sorted(project.scope):
        return "--source leaves some of its sources for later"
    if project.merged.files or any(not layout.scripted or layout.bundled for layout in project.layouts):
        return "its own compiler or bundler decides what a module is"
    if re.search(r"\bjest\b", root.scripts.get("test", "")):
        return "Jest cannot run the tests that it has against ES modules"
    return None


def turn(project: Project, rounds: Rounds, texts: Mapping[str, str], *, with_tests: bool) -> Step:
    """`texts` is all of the JavaScript."""
    if why := obstacle(project):
        return refusal(why)
    governed = [it for it in project.javascript if it.endswith(".js") and not project.packages.nearest(it).folder]
    governed = [it for it in governed if it in project.scope or project.roles.of(it) not in _NEVER_LOADED]
    sources = [it for it in project.scope if it in governed]
    declared = [it for it in project.base.paths() if it.endswith(".d.ts") and not project.packages.nearest(it).folder]
    declarations = {it: read_text(project.base, it) for it in declared if not project.is_test(it)}
    root = project.packages.root
    is_open = root.is_published and root.manifest.get("exports") is None
    package = {
        "folder": str(rounds.folder.resolve()),
        "name": posixpath.basename(root.name) or "index",
        "governed": governed,
        "wanted": [it for it in governed if it in texts and (it in sources or _comes_along(project, it, with_tests))],
        "sources": sources,
        "entries": project.entries,
        "reachable": sources if is_open else [],
        "declarations": list(declarations),
        "contracts": Build.of(project, None).contracts,
        "hasImportMetaMain": engines.has_import_meta_main(project),
    }
    every = {**texts, **declarations}
    agreed = rounds.agree("modules", texts, lambda refused: rounds.rewriter.propose("modules", every, refused, package))
    if why := _not_worth_it(project, agreed, sources):
        own = tuple(it for it in agreed.kept if it.file in sources)
        return Step(kind="modules", kept=(*refusal(why).kept, *own))
    return _step(project, agreed, forwarded=[it for it in sources if it in agreed.renames and is_open])


def refusal(why: str) -> Step:
    return Step(kind="modules", kept=(Finding(file=MANIFEST, line=1, reason=f"it stays CommonJS, since {why}"),))


def is_fixture(path: str) -> bool:
    """It may be what it is on purpose."""
    return bool(re.search(r"(^|/)_*(fixtures?|mocks)_*/", path))


def _comes_along(project: Project, path: str, with_tests: bool) -> bool:
    role = project.roles.of(path)
    if path in Globs(project.settings.exclude):
        return False
    if role is Role.CONFIG:
        return bool(_READ_AS_MODULE.fullmatch(path))
    if project.is_test(path):
        return with_tests and not is_fixture(path)
    return "/" not in path and role in (Role.EXAMPLE, Role.BENCHMARK, Role.SCRIPT)


def _not_worth_it(project: Project, agreed: Proposal, sources: Sequence[str]) -> str | None:
    left = [it for it in sources if it in agreed.renames]
    if not set(sources).intersection(agreed.converted) or 2 * len(left) > len(sources):
        return "most of its sources have to"
    if computed := left and [it for it in sources if project.module(it).computed]:
        return f"{left[0]} would need a new name, and {computed[0]} loads modules by computed names"
    return None


def _step(project: Project, agreed: Proposal, forwarded: Sequence[str]) -> Step:
    base, renames = project.base, agreed.renames
    texts = {new: read_text(base, old) for old, new in renames.items()}
    texts |= {renames.get(path, path): text for path, text in agreed.texts.items()}
    texts |= {f"{folder}/{MANIFEST}": '{\n  "type": "commonjs"\n}\n' for folder in agreed.folders}
    texts |= _mentions(project, renames)
    for path in forwarded:
        texts[path] = (
            "// Users may load this path.\n"
            f"export {{ default, default as 'module.exports' }} from './{posixpath.basename(renames[path])}';\n"
        )
    manifest = Document(texts.get(MANIFEST) or read_text(base, MANIFEST))
    manifest.set(["type"], "module")
    texts[MANIFEST] = bytes(manifest).decode()
    observable = [*agreed.notes, *_observable(project, agreed)]
    return Step(kind="modules", texts=texts, renames=renames, kept=agreed.kept, observable=tuple(observable))


def _mentions(project: Project, renames: Mapping[str, str]) -> dict[str, str]:
    """The scripts and settings that name a renamed file."""
    if not renames:
        return {}
    whole = re.compile(rf"((?<![\w./-])(?:\./)?)({'|'.join(map(re.escape, renames))})(?![\w.-])")
    names = "|".join(re.escape(path.removesuffix(".js")) for path in renames)
    # Node adds `.js` to a name, and no other ending.
    bare = re.compile(rf"""((?:(?:\bnode(?:mon)?|--require|-r) +|"main": *")(?:\./)?(?:{names}))(?![\w./-])""")
    found = {}
    for path in project.base.paths():
        if is_javascript(path) or is_declaration(path) or _PROSE.search(path) or path in LOCK_FILES:
            continue
        is_ours = not project.packages.nearest(path).folder and not project.is_test(path)
        text = read_text(project.base, path) if is_ours else ""
        new = bare.sub(r"\1.cjs", whole.sub(lambda it: it[1] + renames[it[2]], text))
        if new != text and "\0" not in text:
            found[path] = new
    return found


def _observable(project: Project, agreed: Proposal) -> list[Finding]:
    root = project.packages.root
    reasons = ["an exported function that had no name now has that of its export"]
    if root.is_published:
        reasons.append("users who test with Jest, or bundle with Browserify, have to transform this package")
    if root.is_published and root.manifest.get("exports") is None:
        reasons.append("an inner file with only named exports gives `require` an object that cannot be changed")
    if tools := sorted(root.dependencies.keys() & {"nyc", "istanbul"}):
        reasons.append(f"{tools[0]} does not see ES modules, so measure coverage with c8")
    found = [Finding(file=MANIFEST, line=1, reason=reason) for reason in reasons]
    return found + [Finding(file=old, line=1, reason=f"it is {new} now") for old, new in agreed.renames.items()]
