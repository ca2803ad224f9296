"""The kind "modules": makes a package `"type": "module"`, with all that has to follow from that."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from oracles.gate import Finding
from orchestrator.inference.rewrites import Proposal
from orchestrator.modern import engines, renames
from orchestrator.modern.steps import Rounds, Step
from orchestrator.planner.javascript.jsonc import Document, loads
from orchestrator.planner.javascript.packages import read_text, strings_in
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.javascript.roles import Role
from orchestrator.planner.paths import Globs, join
from orchestrator.tasks.js_to_ts.build import Build

MANIFEST = "package.json"
_READ_AS_MODULE = re.compile(r"(eslint|vite|vitest|jest|ava|rollup|playwright)\.config\.js")
_NEVER_LOADED = (Role.STATIC, Role.TEMPLATE)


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
    if project.merged.files or any(not it.scripted or it.bundled for it in project.merged.layouts or project.layouts):
        return "its own compiler or bundler decides what a module is"
    ignored = re.search(r"(?m)^/?(config/\S*|[\w/-][\w./-]*)\.js\s*$", read_text(project.base, ".gitignore"))
    if ignored and not re.search(r"\.min\.|^/?(dist|build|public|coverage)/", ignored[0]):
        return f"git ignores {ignored[0].strip()}, whose copies nobody can rewrite"
    if re.search(r"\bjest\b", root.scripts.get("test", "")):
        return "Jest cannot run the tests that it has against ES modules"
    return None


def turn(project: Project, rounds: Rounds, texts: Mapping[str, str], *, with_tests: bool) -> Step:
    """`texts` is all of the JavaScript."""
    if why := obstacle(project):
        return refusal(why)
    scripts = programs(project)
    governed = [it for it in project.javascript if it.endswith(".js")] + scripts
    governed = [it for it in governed if not project.packages.nearest(it).folder]
    governed = [it for it in governed if it in project.scope or project.roles.of(it) not in _NEVER_LOADED]
    sources = [it for it in project.scope if it in governed]
    declared = [it for it in project.base.paths() if it.endswith(".d.ts") and not project.packages.nearest(it).folder]
    declarations = {it: read_text(project.base, it) for it in declared if not project.is_test(it)}
    root = project.packages.root
    is_open = root.is_published and root.manifest.get("exports") is None
    wanted = [it for it in governed if it in sources or it in scripts or _comes_along(project, it, with_tests)]
    package = {
        "folder": str(rounds.folder.resolve()),
        "name": posixpath.basename(root.name) or "index",
        "governed": governed,
        "wanted": [it for it in wanted if it in texts],
        "sources": sources,
        "entries": project.entries,
        "reachable": sources if is_open else [],
        "declarations": list(declarations),
        "migrated": [project.layouts.place(it) for it in rounds.typed],
        "contracts": Build.of(project, None).contracts,
        "hasImportMetaMain": engines.has_import_meta_main(project),
    }
    every = {**texts, **declarations}
    agreed = rounds.agree(
        "modules", texts, lambda refused: rounds.rewriter.propose("modules", every, rounds.typed, refused, package)
    )
    if why := _not_worth_it(project, agreed, sources):
        return refusal(why, agreed.kept)
    return _step(project, agreed, sources if is_open else [], rounds.typed)


def refusal(why: str, kept: Sequence[Finding] = ()) -> Step:
    whole = Finding(file=MANIFEST, line=1, reason=f"it stays CommonJS, since {why}")
    return Step(kind="modules", kept=(whole, *(it for it in kept if it.reason.startswith("it stays"))))


def programs(project: Project) -> list[str]:
    """The scripts with no ending, whose format `type` decides too."""
    bare = [it for it in project.base.paths() if "." not in posixpath.basename(it)]
    scripts = " ".join(project.packages.root.scripts.values())
    started = {join(it) for it in re.findall(r"\bnode(?:mon)? +(?:-\S+ +)*([\w./-]+)", scripts)}
    return [it for it in bare if it in started or re.match(rb"#!.*\bnode\b", project.base.read(it))]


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
    if bare := [it for it in agreed.renames if "." not in posixpath.basename(it)]:
        return f"{bare[0]} has to, and has no ending that could say so"
    if computed := left and [it for it in sources if project.module(it).computed]:
        return f"{left[0]} would need a new name, and {computed[0]} loads modules by computed names"
    return None


def _step(project: Project, agreed: Proposal, reachable: Sequence[str], typed: Mapping[str, str]) -> Step:
    base, new = project.base, agreed.renames
    texts = {path: typed.get(old) or read_text(base, old) for old, path in new.items()}
    texts |= {new.get(path, path): text for path, text in agreed.texts.items()} | renames.followed(project, new)
    texts |= {f"{folder}/{MANIFEST}": '{\n  "type": "commonjs"\n}\n' for folder in agreed.folders}
    if why := renames.left_behind(project, new, texts):
        return refusal(why, agreed.kept)
    root, manifest = project.packages.root, Document(texts.get(MANIFEST) or read_text(base, MANIFEST))
    forwarded = [it for it in reachable if it in new and it not in root.paths_in("bin")]
    for path in forwarded:
        if not (text := renames.forwarder(project, path, new[path], agreed.names.get(path, ()))):
            return refusal(f"users can load {path} by its name, which would have to change", agreed.kept)
        texts[path] = text
    listed = list(strings_in(root.manifest.get("files")))
    if shipped := [it for it in listed if join(it) in forwarded]:
        manifest.set(["files"], [*loads(bytes(manifest).decode())["files"], *shipped])
    if "index.js" in new and "main" not in root.manifest:
        manifest.set(["main"], new["index.js"])
    manifest.set(["type"], "module")
    texts[MANIFEST] = bytes(manifest).decode()
    notes = [it for it in agreed.notes if not project.is_test(it.file)]
    observable = [*_observable(project, agreed), *sorted(notes, key=lambda it: "strict code" in it.reason)]
    return Step(kind="modules", texts=texts, renames=new, kept=agreed.kept, observable=tuple(observable))


def _observable(project: Project, agreed: Proposal) -> list[Finding]:
    root = project.packages.root
    reasons = [
        "a `.js` file that git does not track, or that a script writes, is an ES module too",
        "as a program starts, its promises go before `process.nextTick`, and its exported functions all have names",
    ]
    if root.is_published:
        reasons.append("users who test with Jest, or bundle with Browserify, have to transform this package")
    if root.is_published and root.manifest.get("exports") is None:
        reasons.append("an inner file with named exports has no default import, and users cannot replace its exports")
    if tools := sorted(root.dependencies.keys() & {"nyc", "istanbul"}):
        reasons.append(f"{tools[0]} does not see ES modules, so measure coverage with c8")
    moved = [Finding(file=old, line=1, reason=f"it is {new} now") for old, new in agreed.renames.items()]
    return [*moved, *(Finding(file=MANIFEST, line=1, reason=reason) for reason in reasons)]
