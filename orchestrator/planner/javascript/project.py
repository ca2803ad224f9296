"""A JavaScript project at its base: its scope, its import graph, and the plan that follows from them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from oracles.components import code, is_component, is_typed
from oracles.errors import StepstoneError
from oracles.gate import Finding, Tree
from oracles.text import decode_display
from orchestrator.contracts import Plan, Settings, Skipped
from orchestrator.planner.javascript import components, layout_choice, readers, syntax, unusual
from orchestrator.planner.javascript.layout import Layouts
from orchestrator.planner.javascript.merged import Merged, old_names
from orchestrator.planner.javascript.packages import Packages, find_manager, find_test_command, read_text
from orchestrator.planner.javascript.resolve import Resolver
from orchestrator.planner.javascript.roles import CERTAIN, Role, Roles
from orchestrator.planner.layers import arrange
from orchestrator.planner.paths import (
    Globs,
    declaration_of,
    is_inside,
    is_javascript,
    is_typescript,
    join,
    listed,
    target_of,
)

_OUTSIDE = "outside --source"
_OUTPUT = "built from TypeScript"
_TESTS = (Role.TEST, Role.TEST_SUPPORT)


class Project:
    def __init__(self, base: Tree, settings: Settings) -> None:
        self.base = base
        self.settings = settings
        self.packages = Packages(base)
        self.manager = find_manager(base, self.packages.root)
        self.roles = Roles(base, self.packages)
        self.merged = Merged(base, self.packages, self.roles)
        self.resolver = Resolver(base, self.packages, self.merged)
        self.output = [path for path in base.paths() if is_javascript(path) and self.merged.target(path)]
        """What the build of an earlier migration wrote, and someone committed."""
        self.javascript = [path for path in base.paths() if is_javascript(path) and not self.merged.target(path)]
        self.components = [path for path in base.paths() if is_component(path) and "node_modules/" not in path]
        self.test_command = (
            None if settings.no_tests else settings.test or find_test_command(self.packages.root, self.manager)
        )
        self.links = unusual.links_in(base)
        self._modules: dict[str, syntax.Module] = {}
        self._imports: dict[str, set[str]] = {}

    def module(self, path: str) -> syntax.Module:
        if path not in self._modules:
            source = self.base.read(path)
            self._modules[path] = components.module(path, source) if is_component(path) else syntax.parse(source)
        return self._modules[path]

    def imports(self, path: str) -> set[str]:
        """The tracked files that a file loads."""
        if is_typescript(path):
            return self.imports_of_typescript(path, read_text(self.base, path))
        if is_component(path) and is_typed(source := self.base.read(path)):
            return self.imports_of_typescript(path, decode_display(code(path, source)))
        if path not in self._imports:
            names = self.module(path).specifiers
            self._imports[path] = {file for name in names for file in self.resolver.resolve(path, name)}
        return set(self._imports[path])

    def imports_of_typescript(self, path: str, text: str) -> set[str]:
        home = self.merged.layouts.unplace(path)
        return {file for name in syntax.typescript_specifiers(text) for file in self.resolver.resolve(home, name)}

    def is_test(self, path: str) -> bool:
        return self.roles.by_name(path) in _TESTS

    @cached_property
    def sources(self) -> list[str]:
        """The scope, and what `--source` leaves for later."""
        return sorted({*self.scope, *(path for path, reason in self._skipped.items() if reason == _OUTSIDE)})

    @cached_property
    def layouts(self) -> Layouts:
        return layout_choice.choose(self, self.sources)

    @cached_property
    def entries(self) -> list[str]:
        return sorted({file for package in self.packages.members.values() for file in self.resolver.entries(package)})

    @cached_property
    def scope(self) -> list[str]:
        """The files to migrate, blocked ones included. There are none if the sources are TypeScript already."""
        scope = [path for path in self._unmigrated if path not in self._skipped]
        if scope or self.done:
            return scope
        if not self._unmigrated:
            raise StepstoneError(
                "There is no JavaScript in this folder's last commit.",
                "Commit the sources, or name the project's folder with -C.",
            )
        if self.settings.source and not any(map(Globs(self.settings.source).__contains__, self._unmigrated)):
            raise StepstoneError(
                f"No committed JavaScript matches --source {' '.join(self.settings.source)}.",
                "Globs start at the project's folder; try one such as --source 'src/**/*.js'.",
            )
        reasons = "; ".join(sorted(set(self._skipped.values())))
        raise StepstoneError(
            f"There is no JavaScript to migrate: every file is left alone ({reasons}).",
            "Name the files that you want with --source.",
        )

    @cached_property
    def test_files(self) -> list[str]:
        """Fixtures included."""
        scope = set(self.scope)
        return [path for path in self.base.paths() if path not in scope and self.is_test(path)]

    @cached_property
    def plan(self) -> Plan:
        blocked = self._blocked()
        files = [path for path in self.scope if path not in blocked]
        lines = {path: self.module(path).lines for path in files}
        imports = {path: tuple(sorted(self.imports(path))) for path in files}
        layering = arrange(imports, lines)
        tests = {file for file, reason in self._skipped.items() if reason in [role.value for role in _TESTS]}
        skipped = self._skipped | dict.fromkeys(self.output, _OUTPUT) | unusual.skipped(self.base, self.links)
        return Plan(
            layers=layering.layers,
            targets={path: self._target(path) for path in files},
            imports=imports,
            cycles=layering.cycles,
            skipped=tuple(Skipped(file=file, reason=why) for file, why in skipped.items() if file not in tests),
            tests=tuple(sorted(tests)),
            blocked=tuple(blocked.values()),
            chosen={"package manager": self.manager.name, "test command": self.test_command or "none"}
            | {f"layout of {it.package}" if it.package else "layout": str(it) for it in self.layouts},
            notes=(*self._recognised(), *layering.notes, *self._notes(files)),
        )

    @cached_property
    def postponed(self) -> dict[str, str]:
        """The sources that the scope loads and `--source` leaves for later, with the targets that they would have."""
        waiting = {path for path, reason in self._skipped.items() if reason == _OUTSIDE}
        roles = dict.fromkeys(waiting.union(self.plan.targets), Role.SOURCE)
        loaded = waiting & self._reach(roles, self.plan.targets) if waiting else set()
        return {
            path: self._target(path)
            for path in sorted(loaded)
            if not any(map(self.base.__contains__, (declaration_of(path), self.layouts.place(declaration_of(path)))))
            if not self._obstacle(path, [])
        }

    @cached_property
    def _unmigrated(self) -> list[str]:
        waiting = (path for path in self.components if not components.is_migrated(self.base, self.packages, path))
        return sorted([*self.javascript, *waiting])

    @cached_property
    def done(self) -> list[str]:
        """The TypeScript that would be in scope if it were JavaScript."""
        if not self.settings.source:
            return self.merged.files
        wanted, named = Globs(self.settings.source), {join(glob) for glob in self.settings.source}
        sources = set(self.merged.files)
        return [
            path
            for path in self.merged.code
            for names in [old_names(self.merged.layouts.unplace(path))]
            if any(name in named or (name in wanted and path in sources) for name in names)
        ]

    @cached_property
    def _skipped(self) -> dict[str, str]:
        roles = {
            path: Role.CONFIG if readers.is_configuration(path) else self.roles.of(path) for path in self._unmigrated
        }
        # What only a merged file loads is still a source.
        known = roles | {path: self.roles.by_name(path) for path in self.merged.code} if self.merged else roles
        known = {path: self.roles.by_name(path) for path in self.components} | known
        loaded = self._reach(known, [*self.entries, *(path for path in known if known[path] is Role.SOURCE)])
        wanted, excluded = Globs(self.settings.source), Globs(self.settings.exclude)
        named = {join(glob) for glob in self.settings.source}
        # A glob such as `src/**` is not meant to take the tests, or the vendored code, that it happens to cover.
        kept_out = {*CERTAIN, *_TESTS, Role.CONFIG} if self.settings.source else set(Role) - {Role.SOURCE}
        scripts = {
            file: path
            for path in self.components
            for name in components.outside_scripts(self.base.read(path))
            for file in self.resolver.resolve(path, name)
        }
        skipped = {}
        for path, role in roles.items():
            if path in excluded:
                skipped[path] = "excluded by --exclude"
            elif path in scripts:
                skipped[path] = f"the script of {scripts[path]}, which is not migrated"
            elif is_component(path) and (reason := components.why_left(self.base, self.packages, path)):
                skipped[path] = reason
            elif self.settings.source and path not in wanted:
                skipped[path] = _OUTSIDE if path in loaded else role.value
            elif role in kept_out and path not in loaded and path not in named:
                skipped[path] = role.value
        return skipped

    def _reach(self, roles: dict[str, Role], start: Iterable[str]) -> set[str]:
        reached: set[str] = set()
        pending = list(start)
        while pending:
            path = pending.pop()
            if path in roles and path not in reached and roles[path] not in CERTAIN:
                reached.add(path)
                pending += self.imports(path)
        return reached

    def _target(self, path: str) -> str:
        return self.layouts.place(target_of(path, jsx=self.module(path).jsx))

    def _blocked(self) -> dict[str, Finding]:
        # The compiler tells `a.js` from `a.jsx` no more than it tells `a.ts` from `a.tsx`.
        namesakes = defaultdict(list)
        for path in self.scope:
            namesakes[declaration_of(path)].append(path)
        blocked = {}
        for path in self.scope:
            if obstacle := self._obstacle(path, [other for other in namesakes[declaration_of(path)] if other != path]):
                blocked[path] = Finding(file=path, line=obstacle[0], reason=obstacle[1])
        return blocked

    def _obstacle(self, path: str, namesakes: list[str]) -> tuple[int, str] | None:
        source, module = self.base.read(path), self.module(path)
        if module.excess:
            return module.excess
        for data in (file for name in sorted(module.static) for file in self.resolver.resolve(path, name)):
            if data.endswith(".json") and (excess := unusual.json_past_limit(self.base.read(data))):
                return 1, f"imports {data}, which {excess}"
        try:
            source.decode()
        except UnicodeDecodeError as error:
            return source.count(b"\n", 0, error.start) + 1, "is not UTF-8 text; convert it first"
        if is_component(path):
            return self._obstacle_of_component(path)
        if line := syntax.syntax_error(source, module):
            typed = re.search(rb"(?m)^(import|export) type\b", source) and ".flowconfig" in self.base
            if typed or re.search(rb"@(no)?flow\b", source[:2000]):
                return line, f"{path} uses Flow annotations, which are not supported"
            return line, "syntax error"
        if found := unusual.reads_own_text(source):
            return found
        stem, extension = posixpath.splitext(path)
        if module.jsx and extension in (".mjs", ".cjs"):
            return 1, f"holds JSX, which TypeScript does not allow in {posixpath.basename(self._target(path))}"
        taken = [stem + ".ts", stem + ".tsx"] if extension in (".js", ".jsx") else [target_of(path, jsx=False)]
        taken += map(self.layouts.place, [*taken])
        if rivals := [file for file in taken if file in self.base] + namesakes:
            return 1, f"its TypeScript name collides with {rivals[0]}; rename or remove one of them"
        if (layout := self.layouts.of(path)) and (reason := readers.why_kept(layout, path)):
            return 1, reason
        if layout and layout.scripted and not is_inside(layout.home, path):
            return 1, f"the build covers only {layout.home}/; move the file there, or leave it out with --exclude"
        if layout and (link := unusual.link_broken_by(path, layout, self.links)):
            return 1, f"the symbolic link {link} would lose it; put a file that loads it in the link's place"
        return None

    def _obstacle_of_component(self, path: str) -> tuple[int, str] | None:
        module, layout = self.module(path), self.layouts.of(path)
        if line := syntax.syntax_error(code(path, self.base.read(path)), module):
            return line, "syntax error"
        if layout is None or layout.reader is None or layout.kind != "tool":
            return 1, "Vite cannot read this package's sources as TypeScript, and a component cannot be built apart"
        reason = readers.why_kept(layout, path)
        return (1, reason) if reason else None

    def _recognised(self) -> Iterable[str]:
        merged = self.merged
        if self.done and (merged or not self.scope):
            files = f"{len(self.done)} files are" if self.done[1:] else "1 file is"
            start = "Recognised an earlier migration" if self.scope else "Nothing is left to migrate"
            yield f"{start}: {files} TypeScript already ({listed(self.done)})."
        if self.scope and (stand_ins := [path for path in merged.stand_ins if path not in merged.orphans]):
            yield f"Recognised the stand-ins of an earlier migration: {listed(stand_ins)}."
        if kept := [path for path in merged.orphans if not self.scope or merged.is_imported(path)]:
            yield f"These stand in for JavaScript that is gone: {listed(kept)}. Delete each once nothing imports it."
        if self.output and not any(layout.committed for layout in merged.layouts):
            yield (
                f"Git tracks JavaScript that the build overwrites: {listed(self.output)}. "
                "Move any edit in it to its TypeScript, and untrack it with `git rm --cached`."
            )

    def _notes(self, files: list[str]) -> Iterable[str]:
        for glob in (*self.settings.source, *self.settings.exclude):
            if not any(map(Globs([glob]).__contains__, (*self.javascript, *self.components, *self.merged.by_old_name))):
                yield f"The glob {glob} matches no JavaScript. Globs start at the project's folder."
        yield from readers.notes(self.layouts)
        if self.scope and self.test_command is None and not self.settings.no_tests:
            yield "No test command was found. If there is one, name it with --test CMD."
        if places := [f"{path}:{line}" for path in files for line in self.module(path).computed]:
            yield f"These load a module by a computed name, which the import graph cannot follow: {', '.join(places)}."
        if places := [f"{path}:{line}" for path in files for line in self.module(path).locations]:
            yield f"These find files from their own location, which is that of the built file: {', '.join(places)}."
