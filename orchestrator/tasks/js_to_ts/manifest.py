"""Edits to `package.json`: dev dependencies, scripts, and what gets published."""

import re
from collections.abc import Collection, Mapping

from orchestrator.planner.jsonc import Document
from orchestrator.planner.merged import old_names
from orchestrator.planner.packages import Package, read_text, strings_in
from orchestrator.planner.paths import Globs, declaration_of, is_javascript, within
from orchestrator.planner.project import Project
from orchestrator.planner.resolve import look_up
from orchestrator.tasks.js_to_ts.build import Build
from orchestrator.tasks.js_to_ts.declarations import Pair
from orchestrator.tasks.js_to_ts.patterns import all_possible, globs, possible

_CHMOD = re.compile(r' && node -e "fs\.chmodSync[^"]*"')


def with_dependencies(
    project: Project, added: Mapping[str, str], public: Mapping[str, Collection[str]] | None = None
) -> dict[str, bytes]:
    """`public` has, by a member's folder, the `@types` packages that its users need too."""
    root, public = project.packages.root, public or {}
    documents = {root.path: Document(read_text(project.base, root.path) or '{\n  "private": true\n}\n')}
    for name, wanted in added.items():
        if name not in public.get("", ()):
            field = "dependencies" if name in root.table("dependencies") else "devDependencies"
            documents[root.path].set([field, name], wanted, alphabetical=True)
    for folder, names in public.items():
        package = project.packages.members[folder]
        document = documents.setdefault(package.path, Document(read_text(project.base, package.path)))
        for name in names:
            wanted = (root.dependencies | dict(added) | package.dependencies)[name]
            document.remove(["devDependencies", name])
            document.set(["dependencies", name], wanted, alphabetical=True)
    return {path: bytes(document) for path, document in documents.items()}


def may_name(pair: Pair, path: str) -> bool:
    """`typesVersions` applies to `types` as well, and could send the compiler from this path to a wrong one."""
    name = within(pair.package.folder, path)
    versions = pair.package.manifest.get("typesVersions") if pair.keys[0] != "exports" else None
    tables = [table for table in versions.values() if isinstance(table, dict)] if isinstance(versions, dict) else []
    return all(look_up(table, name) in ([], [name]) for table in tables)


def build_script(project: Project, build: Build) -> str:
    """The name of the script that compiles, and does nothing else. An earlier run may have added it."""
    if project.merged.beside and project.merged.script:
        return project.merged.script
    old = project.packages.root.scripts.get("build")
    return "build" if old is None or old.partition(' && node -e "fs.chmodSync')[0] == _tsc(build) else "build:ts"


def _tsc(build: Build) -> str:
    return "tsc" if build.config == "tsconfig.json" else f"tsc -p {build.config}"


def scripts(
    project: Project, build: Build, old: Mapping[str, str], migrated: Collection[str], *, emit_first: bool
) -> dict[str, str]:
    """`emit_first` is for a `prepare` that generates files: it may load a source, and the check may need its output."""
    if not build.beside:
        return {} if "typecheck" in old else {"typecheck": "tsc --noEmit"}
    tsc, name = _tsc(build), build_script(project, build)
    bins = {path for package in project.packages.members.values() for path in package.paths_in("bin")}
    programs = [path for path in sorted(migrated) if path in bins or project.module(path).shebang]
    programs = sorted({*programs, *re.findall(r"fs\.chmodSync\('([^']+)'", old.get(name, ""))})
    # tsc writes files without the execute bit, and Windows has no chmod.
    chmod = "; ".join(f"fs.chmodSync('{path}', 0o755)" for path in programs if not re.search(r"""['"$`\\]""", path))
    chmod = chmod and f' && node -e "{chmod}"'
    if project.merged.beside:
        # The scripts are the user's now, who may have changed them.
        script, count = _CHMOD.subn(lambda _: chmod, old[name], count=1)
        return {name: script if count else script + chmod}
    run = f"{project.manager.name} run {name}"

    def after_build(script: str | None) -> str:
        return script if script and run in map(str.strip, script.split("&&")) else _chain(run, script)

    new = {name: tsc + chmod}
    if name != "build":
        new["build"] = after_build(old["build"])
    # Yarn 2 and later have no `prepare`.
    hook = "prepack" if project.manager.berry else "prepare"
    new[hook] = after_build(old.get(hook))
    if emit_first and hook == "prepare" and hook in old and new[hook] != old[hook]:
        new["prepare"] = _chain(f"{tsc} --noCheck", old["prepare"], run)
    if "test" in old and not project.manager.runs_pre_hooks:
        # This project never runs `pretest`, so there is no other place.
        new["test"] = old["test"] if old["test"].startswith(f"{run} &&") else f"{run} && {old['test']}"
    elif "test" in old:
        new["pretest"] = after_build(old.get("pretest"))
    return new


def published(
    package: Package, build: Build, targets: Mapping[str, str], tracked: Collection[str], merged: Collection[str]
) -> list[str]:
    """The package's `files`, with declarations in and TypeScript sources out. Paths start at its folder.

    `merged` is the TypeScript that an earlier migration may have made entries for.
    """
    files, declarations, earlier = _without_earlier(package, merged)
    targets = {**earlier, **targets}
    new = []
    for entry in files if build.declarations and not build.mirror else []:
        if is_javascript(entry) and not entry.startswith("!") and any(map(Globs([entry]).__contains__, targets)):
            new.append(declaration_of(entry))
    new = [entry for entry in new if not (merged and entry in files)]
    listed = Globs(entry for entry in files if not entry.startswith("!"))
    if build.declarations and build.mirror:
        folder = within(package.folder, build.mirror.folder)
        new += [] if all(build.mirror.of(path) in listed for path in targets) else [folder]
    elif build.declarations:
        # npm adds `main` unasked, but not its declarations.
        mains = [within(package.folder, path) for path in package.paths_in("main")]
        new += [declaration_of(path) for path in mains if path in targets and path not in listed]
    new += declarations
    for glob in globs([target for target in targets.values() if target in listed], tracked):
        new += [f"!{glob}", *([declaration_of(glob)] if "*" in glob and not glob.endswith("x") else [])]
    return files + [entry for entry in dict.fromkeys(new) if entry not in files or "*" in entry]


def _without_earlier(package: Package, merged: Collection[str]) -> tuple[list[str], list[str], dict[str, str]]:
    """`files` as it was before that migration, the declarations that it added, and the targets that it added for."""
    files = list(strings_in(package.manifest["files"]))
    ours = all_possible(merged).intersection(entry[1:] for entry in files if entry.startswith("!"))
    listed = Globs(entry for entry in files if not entry.startswith("!"))
    paths = [path for path in merged if path not in listed or possible(path) & ours]
    targets = {name: path for path in paths for name in old_names(path)}

    end = next((at for at, entry in enumerate(files) if entry[:1] == "!" and entry[1:] in ours), len(files))
    exclusions = {entry for glob in ours for entry in (f"!{glob}", *[declaration_of(glob)] * ("*" in glob))}
    before, after = files[:end], [entry for entry in files[end:] if entry not in exclusions]
    named = [entry for entry in files if is_javascript(entry) and any(map(Globs([entry]).__contains__, targets))]
    named += [name for path in package.paths_in("main") if (name := within(package.folder, path)) in targets]
    while end and before[end - 1] in map(declaration_of, named):
        end -= 1
    return before[:end] + after, before[end:], targets


def _chain(*commands: str | None) -> str:
    # `a && b || c` would hide a failure of `a`.
    return " && ".join(f"({command})" if re.search(r"\|\||;", command) else command for command in commands if command)
