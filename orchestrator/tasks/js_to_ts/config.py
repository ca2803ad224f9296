"""The result's `tsconfig.json`, which covers every source, and those of packages that need other settings."""

import functools
import json
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from oracles.components import is_vue
from oracles.text import decode_lossless
from orchestrator.common.wording import first_few
from orchestrator.planner.javascript import tsconfig
from orchestrator.planner.javascript.components import CHECKER
from orchestrator.planner.javascript.jsonc import Document, loads
from orchestrator.planner.javascript.layout import Layout, from_record, recorded
from orchestrator.planner.javascript.packages import Package, read_text, strings_in
from orchestrator.planner.paths import Globs, is_declaration, is_inside, is_typescript, join, within
from orchestrator.tasks.js_to_ts import assets, commands, hidden_types, modern, options, readers, style_checks
from orchestrator.tasks.js_to_ts.branch import Branch
from orchestrator.tasks.js_to_ts.build import Build
from orchestrator.tasks.js_to_ts.members import Group
from orchestrator.tasks.js_to_ts.options import Options
from orchestrator.tasks.js_to_ts.patterns import cover

ROOT = "tsconfig.json"
_EARLIER = "tsconfig.emit.json"


class Config:
    groups: Sequence[Group] = ()
    """The workspace members that are checked apart. Here all sources are one program."""

    def __init__(
        self,
        build: Build,
        compiler: tuple[int, int, int],
        unmet: Mapping[str, list[str]],
        hidden: Mapping[str, str] | None = None,
    ) -> None:
        """`unmet` has the project's own checks that the sources fail, and where. `hidden` is that of `Typings`."""
        self._unmet = unmet
        self._build = build
        self._project = project = build.project
        self._layouts = list(project.layouts)
        self._assets = assets.declarations(project) if any(layout.bundled for layout in self._layouts) else ""
        self.compiler = compiler
        self._old: dict[str, Any] = build.existing["compilerOptions"] if build.existing else {}
        every = Options(build, self._layouts, compiler)
        self._options = every.new() if build.existing is None else every.changed(self._old)
        self._options |= {name: not style_checks.CHECKS[name][0] for name in unmet}
        for layout in self._layouts:
            if not layout.package:
                self._options |= readers.options(project, layout)
        self._options |= hidden_types.options(self._old | self._options, hidden or {})
        self._options |= modern.options(project, compiler)
        types = [*self._options["types"], *readers.types(project), *modern.runners(project)]
        self._options["types"] = list(dict.fromkeys(types))
        self._options = {name: value for name, value in self._options.items() if self._old.get(name) != value}
        # Most sets of migrated files need the same few declarations.
        self._file_lists = functools.cache(self._find_file_lists)

    def files(self, declarations: Collection[str]) -> dict[str, bytes]:
        """`declarations` are the ambient ones, which the compiler finds only if the tsconfig names them."""
        declarations = (*declarations, *[assets.PATH] * bool(self._assets))
        root = self._edited(ROOT, self._options)
        for name, paths in self._file_lists(declarations).items():
            root.set([name], paths)
        files = {ROOT: bytes(root)} | ({assets.PATH: self._assets.encode()} if self._assets else {})
        for layout in self._layouts:
            if (path := self.of(layout)) != ROOT:
                files[path] = self._for_package(layout, path, declarations)
        return files

    def follow(self, branch: Branch, declarations: Collection[str]) -> None:
        for path, data in self.files(declarations).items():
            branch.write(path, decode_lossless(data))
        if tsconfig.emits_elsewhere(self._build.existing) and self._options.get("noEmit"):
            self._keep_earlier_build(branch)

    @functools.cache  # noqa: B019 (it lives as long as the run)
    def of(self, layout: Layout) -> str:
        """The tsconfig by which a package is built, or which its tools read."""
        for record in recorded(self._project.packages.root):
            if from_record(record).package == layout.package:
                return str(record.get("config", ROOT))
        return self._name_for(layout)

    def _name_for(self, layout: Layout) -> str:
        project, own = self._project, join(layout.package, ROOT)
        if not layout.scripted:
            return ROOT if project.merged.beside else own
        is_alike = all(each.scripted and each.bundled == layout.bundled for each in self._layouts)
        if is_alike and not self._covers_other_typescript:
            return ROOT
        names = [own] * bool(layout.package) + [join(layout.package, f"tsconfig.{it}.json") for it in ("build", "ts")]
        return next((name for name in names if name not in project.base), names[-1])

    @property
    def typecheck(self) -> str | None:
        """The script that checks all sources, unless the build does."""
        return f"{self._checker} --noEmit" if any(layout.kind == "tool" for layout in self._layouts) else None

    @property
    def _checker(self) -> str:
        return CHECKER if any(map(is_vue, self._project.plan.targets)) else "tsc"

    @property
    def rules(self) -> str:
        """The compiler and its options, the same before and after they are merged."""
        found = {name: value for name, value in (self._old | self._options).items() if value is not None}
        found.pop("pathsBasePath", None)
        return json.dumps([self.compiler, found], sort_keys=True)

    @property
    def notes(self) -> list[str]:
        if self._build.existing is None:
            return []
        changed = [name for name in self._options if name in self._old]
        changed += [name for name in self._file_lists(()) if name in self._build.existing]
        changed = [name for name in changed if name not in self._unmet]
        notes = [f"These settings in tsconfig.json had to change: {', '.join(changed)}."] if changed else []
        for name, places in self._unmet.items():
            listed = first_few(places, 5)
            notes.append(
                f"The check of `{name}` in tsconfig.json is now off: only a run-time edit or a suppression would "
                f"satisfy it at {listed}. Edit the code there, and turn it on again."
            )
        return notes

    @functools.cached_property
    def _covers_other_typescript(self) -> bool:
        """The build should not fail for type tests or examples that the root tsconfig takes in."""
        existing = self._build.existing
        return existing is not None and bool(tsconfig.inputs(existing, "", self._project.merged.code))

    def _edited(self, path: str, wanted: Mapping[str, Any]) -> Document:
        """None takes an option out."""
        text = read_text(self._project.base, path) or "{}\n"
        document = Document(text)
        for name, value in wanted.items():
            if value is None and name in (loads(text).get("compilerOptions") or {}):
                document.remove(["compilerOptions", name])
            else:
                document.set(["compilerOptions", name], value)
        return document

    def _for_package(self, layout: Layout, path: str, declarations: Sequence[str]) -> bytes:
        project, folder = self._project, layout.package or "."
        wanted = readers.options(project, layout)
        ambient = [*declarations, *filter(is_declaration, self._build.typescript)]
        needed = [posixpath.relpath(each, folder) for each in self._include([layout], ambient)]
        if path in project.base:
            document, old = self._edited(path, wanted), loads(read_text(project.base, path)).get("include")
            if isinstance(old, list):
                document.set(["include"], [*old, *(each for each in needed if each not in Globs(strings_in(old)))])
            return bytes(document)
        root = self._old | self._options
        own = Options(self._build, [layout], self.compiler).new()
        differing = {name: own.get(name, default) for name, default in options.BY_PACKAGE.items()}
        differing = {name: it for name, it in differing.items() if it != root.get(name, options.BY_PACKAGE[name])}
        document = Document()
        document.set(["extends"], posixpath.relpath(ROOT, folder) if layout.package else f"./{ROOT}")
        if self._build.existing is None or len(self._layouts) > 1:
            wanted = differing | wanted
        if wanted:
            document.set(["compilerOptions"], wanted)
        if self._build.existing and "files" in self._build.existing:
            document.set(["files"], [])
        document.set(["include"], needed)
        return bytes(document)

    def _keep_earlier_build(self, branch: Branch) -> None:
        """The project's tsc wrote other TypeScript to a folder, and goes on to do so with the settings that it had."""
        branch.write(_EARLIER, read_text(self._project.base, ROOT))
        if self._old.get("checkJs"):
            branch.json(_EARLIER).set(["compilerOptions", "checkJs"], False)

        def pointed(step: commands.ScriptCommand) -> str:
            if step.program != "tsc":
                return step.command
            command = re.sub(r" (?:-p|--project) (?:\./?|(?:\./)?tsconfig\.json)(?= |$)", "", step.command)
            if re.search(r" (-p|--project) |\.json\b", command):
                return command
            is_build = re.search(r" (-b|--build)\b", command)
            return f"{command} {_EARLIER}" if is_build else re.sub(r"\btsc\b", f"tsc -p {_EARLIER}", command, count=1)

        for name, script in Package("", loads(branch.read("package.json"))).scripts.items():
            branch.json("package.json").set(["scripts", name], commands.rewritten(script, pointed))

    def _code(self, layouts: Sequence[Layout]) -> list[str]:
        project = self._project
        stays = [path for path in self._build.typescript if not is_declaration(path)]
        return [
            path
            for path in (*project.plan.targets.values(), *stays)
            if (layout := project.layouts.of(path)) and layout in layouts
            if not layout.scripted or is_inside(layout.sources, path)
        ]

    def _include(self, layouts: Sequence[Layout], declarations: Sequence[str]) -> list[str]:
        project, include = self._project, set()
        for path in self._code(layouts):
            layout = project.layouts.of(path)
            assert layout is not None
            top = join(layout.package, within(layout.package, path).partition("/")[0])
            # Wildcards pass over names that start with a dot.
            include.add(path if _hidden(path) else layout.sources if layout.scripted else top)
        included = Globs(include)
        spared = [path for path in project.base.paths() if is_typescript(path) and path not in declarations]
        spared += [*project.javascript, *(self._build.declaration(source) for source in project.plan.targets)]
        return [*sorted(include), *cover((path for path in declarations if path not in included), spared)]

    def _find_file_lists(self, declarations: tuple[str, ...]) -> dict[str, list[str]]:
        """`include` and `exclude`, where they have to change. What the project's own tsconfig took in, it keeps."""
        project, existing = self._project, self._build.existing
        code = self._code(self._layouts)
        old = {name: list(strings_in((existing or {}).get(name))) for name in ("include", "exclude")}
        include = ["**/*"] if existing is not None and not existing.keys() & {"include", "files"} else old["include"]
        old["include"] = include
        exclude = [glob for glob in old["exclude"] if not any(map(Globs([glob]).__contains__, code))]
        ambient = [*declarations, *filter(is_declaration, self._build.typescript if existing is None else ())]
        included = Globs(include)
        uncovered = [
            path for path in (*code, *ambient) if path not in included or (_hidden(path) and path not in include)
        ]
        added = [it for it in self._include(self._layouts, ambient) if any(map(Globs([it]).__contains__, uncovered))]
        # Nothing compiled the tests beside sources that stay.
        strays = [path for path in project.merged.code if path in Globs(added) and path not in included]
        exclude += cover({*strays}.difference(code, project.merged.files), [*code, *ambient])
        # A wildcard knows that `a.d.ts` is the output of `a.ts`, but takes `a.d.cts` for an input (TS5055).
        outputs = map(self._build.declaration, code if project.merged.beside else ())
        exclude += [path for path in outputs if path.endswith((".d.cts", ".d.mts"))]
        new = {"include": [*include, *added], "exclude": list(dict.fromkeys(exclude))}
        return {name: paths for name, paths in new.items() if paths != old[name]}


def _hidden(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/"))
