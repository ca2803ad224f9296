"""The result's `tsconfig.json`, and the one that emits where that cannot."""

import functools
import json
import posixpath
from collections.abc import Collection, Mapping
from typing import Any

from orchestrator.planner import tsconfig
from orchestrator.planner.jsonc import Document, loads
from orchestrator.planner.packages import read_text, strings_in
from orchestrator.planner.paths import Globs, is_declaration, is_typescript
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts import assets, jsx, style_checks
from orchestrator.tasks.js_to_ts.build import Build, emits_elsewhere
from orchestrator.tasks.js_to_ts.patterns import cover

_STRICT = (
    "alwaysStrict",
    "noImplicitAny",
    "noImplicitThis",
    "strictBindCallApply",
    "strictBuiltinIteratorReturn",
    "strictFunctionTypes",
    "strictNullChecks",
    "strictPropertyInitialization",
    "useUnknownInCatchVariables",
    "esModuleInterop",
    "allowSyntheticDefaultImports",
)
_REMOVED = ("downlevelIteration", "importsNotUsedAsValues", "preserveValueImports", "suppressImplicitAnyIndexErrors")
_TEST_GLOBALS = ("jest", "mocha", "jasmine")


class Config:
    def __init__(
        self, project: Project, build: Build, compiler: tuple[int, int, int], unmet: Mapping[str, list[str]]
    ) -> None:
        """`unmet` has the checks of the project's own that the sources fail, and where."""
        self._unmet = unmet
        self._assets = assets.declarations(project) if build.bundled else ""
        self._project = project
        self._build = build
        self._compiler = compiler
        self._modules = [project.module(source) for source in project.plan.targets]
        self._old: dict[str, Any] = build.existing["compilerOptions"] if build.existing else {}
        self._options = self._new_options() if build.existing is None else self._changed_options()
        # Most sets of migrated files need the same few declarations.
        self._file_lists = functools.cache(self._find_file_lists)

    def files(self, declarations: Collection[str]) -> dict[str, bytes]:
        """`declarations` are the ambient ones, which the compiler finds only if the tsconfig names them."""
        text = read_text(self._project.base, "tsconfig.json") or "{}\n"
        root = Document(text)
        for name, value in self._options.items():
            if value is None and name in (loads(text).get("compilerOptions") or {}):
                root.remove(["compilerOptions", name])
            else:
                root.set(["compilerOptions", name], value)
        for name, paths in self._file_lists((*declarations, *[assets.PATH] * bool(self._assets))).items():
            root.set([name], paths)
        files = {"tsconfig.json": bytes(root)} | ({assets.PATH: self._assets.encode()} if self._assets else {})
        if self._build.config != "tsconfig.json":
            options = self._emit_options(self._old | self._options)
            earlier = read_text(self._project.base, self._build.config) if self._project.merged.beside else ""
            emitting = Document(earlier or "{}\n")
            if earlier:
                for name, value in options.items():
                    emitting.set(["compilerOptions", name], value)
            else:
                emitting.set(["extends"], "./tsconfig.json")
                emitting.set(["compilerOptions"], options)
            files[self._build.config] = bytes(emitting)
        return files

    @property
    def rules(self) -> str:
        """The compiler and its options, the same before and after they are merged."""
        options = {name: value for name, value in (self._old | self._options).items() if value is not None}
        options.pop("pathsBasePath", None)
        return json.dumps([self._compiler, options], sort_keys=True)

    @property
    def notes(self) -> list[str]:
        if self._build.existing is None:
            return []
        changed = [name for name in self._options if name in self._old and self._old[name] != self._options[name]]
        changed += [name for name in self._file_lists(()) if name in self._build.existing]
        changed = [name for name in changed if name not in self._unmet]
        notes = [f"These settings in tsconfig.json had to change: {', '.join(changed)}."] if changed else []
        for name, places in self._unmet.items():
            listed = ", ".join(places[:5]) + (f" and {len(places) - 5} more" if places[5:] else "")
            notes.append(
                f"The check of `{name}` in tsconfig.json is now off: only a run-time edit or a suppression would "
                f"satisfy it at {listed}. Edit the code there, and turn it on again."
            )
        return notes

    def _new_options(self) -> dict[str, Any]:
        build, project = self._build, self._project
        options: dict[str, Any] = {"strict": True, "target": "esnext", **self._module_options()}
        options["moduleDetection"] = "force"
        if all(module.esm for module in self._modules) and not build.typescript:
            # Otherwise tsc drops an import whose names are unused, and its side effects with it.
            options["verbatimModuleSyntax"] = True
        options |= {"lib": self._lib([]), "types": self._types([])}
        if build.jsx:
            options |= {"jsx": build.jsx} | jsx.settings(project)
        if self._imports_json():
            options["resolveJsonModule"] = True
        if paths := self._paths({}):
            options["paths"] = paths
        if not build.beside:
            options["noEmit"] = True
        elif build.declarations:
            options |= {"declaration": True} | self._mirror_options()
        return options | {"skipLibCheck": True}

    def _changed_options(self) -> dict[str, Any]:
        """Only what stands in the way. None takes an option out."""
        build, old = self._build, self._old
        assert build.existing is not None
        own_build = emits_elsewhere(build.existing)
        wanted: dict[str, Any] = {"strict": True} | {name: True for name in _STRICT if old.get(name) is False}
        wanted |= {name: None for name in (*_REMOVED, "noCheck", "baseUrl") if name in old}
        wanted |= {name: not style_checks.CHECKS[name][0] for name in self._unmet}
        own_paths = tsconfig.aliases(build.existing)
        if (paths := self._paths(own_paths)) != own_paths or old.get("baseUrl"):
            wanted["paths"] = paths
        if not own_build:
            wanted |= {name: False for name in ("allowJs", "checkJs") if old.get(name)}
        elif old.get("checkJs") and (not old.get("strict") or False in map(old.get, _STRICT)):
            # JavaScript that passed the looser checks would fail the build until it is migrated.
            wanted["checkJs"] = False
        if not own_build or str(old.get("target", "es5")).lower() in ("es3", "es5"):
            wanted["target"] = "esnext"
        implied = "commonjs" if own_build and wanted.get("target") else ""
        module, resolution = str(old.get("module", implied)).lower(), str(old.get("moduleResolution")).lower()
        is_node = module.startswith("node")
        if module == "commonjs" and not build.beside:
            # The project's own build turns `import` into `require`, and has to go on doing so.
            wanted["module"] = old.get("module", module)
            wanted |= {"moduleResolution": None} if resolution in ("node", "node10", "classic") else {}
        elif not (resolution == "bundler" if build.bundled and (build.beside or not is_node) else is_node):
            wanted |= {"moduleResolution": None} | self._module_options()
        if not all(module.esm for module in self._modules):
            # These forbid `import x = require()` and `export =`, or the types that go with them.
            blocking = ("verbatimModuleSyntax", "isolatedModules", "erasableSyntaxOnly")
            wanted |= {name: False for name in blocking if old.get(name)}
        wanted["moduleDetection"] = "force"
        if "lib" in old or own_build:
            wanted["lib"] = self._lib(list(strings_in(old.get("lib", ["dom"]))))
        wanted["types"] = self._types(list(strings_in(old.get("types"))))
        if build.jsx and (build.config == "tsconfig.json" or "jsx" not in old):
            wanted["jsx"] = build.jsx
        if build.jsx and "jsx" not in old:
            wanted |= jsx.settings(self._project)
        if self._imports_json():
            wanted["resolveJsonModule"] = True
        if old.get("outDir") or old.get("rootDir"):
            wanted["rootDir"] = self._root_dir()
        if build.beside and build.config == "tsconfig.json":
            wanted |= self._emit_options(old | wanted)
        elif build.declarations:
            # Some errors show only when declarations are made, and the gates go by this file.
            wanted["declaration"] = True
        wanted["skipLibCheck"] = True
        return {name: value for name, value in wanted.items() if old.get(name) != value}

    def _emit_options(self, old: dict[str, Any]) -> dict[str, Any]:
        off = ("noEmit", "emitDeclarationOnly", "allowJs", "checkJs", "composite", "incremental", "noEmitOnError")
        options: dict[str, Any] = {name: False for name in (*off, "sourceMap", "declarationMap") if old.get(name)}
        options |= {name: None for name in ("outDir", "outFile", "declarationDir") if old.get(name)}
        if bool(old.get("declaration")) != self._build.declarations:
            options["declaration"] = self._build.declarations
        if old.get("useDefineForClassFields") is False:
            options["useDefineForClassFields"] = True
        wanted = {"target": "esnext", "jsx": self._build.jsx or old.get("jsx")}
        return (
            options | {name: value for name, value in wanted.items() if old.get(name) != value} | self._mirror_options()
        )

    def _mirror_options(self) -> dict[str, str]:
        mirror = self._build.mirror
        return (
            {"declarationDir": mirror.folder, "rootDir": mirror.root or "."}
            if mirror and self._build.declarations
            else {}
        )

    def _module_options(self) -> dict[str, str]:
        if not self._build.bundled:
            return {"module": "nodenext"}
        return {"module": "preserve" if self._compiler >= (5, 4, 0) else "esnext", "moduleResolution": "bundler"}

    def _lib(self, old: list[str]) -> list[str]:
        others = [name for name in old if not name.lower().startswith("es")]
        if any(module.browser for module in self._modules) and "dom" not in map(str.lower, others):
            others += ["dom", "dom.iterable"]
        return ["esnext", *others]

    def _types(self, old: list[str]) -> list[str]:
        types = old if "node" in old else [*old, "node"]
        dependencies = self._project.packages.root.dependencies
        if self._build.existing is not None and "types" not in self._old:
            # Before TypeScript 6 these were loaded unasked, and the project's TypeScript tests may rely on that.
            types += [name for name in _TEST_GLOBALS if f"@types/{name}" in dependencies]
        if self._build.bundled and "vite" in dependencies and "vite/client" not in types:
            types.append("vite/client")
        return types

    def _paths(self, old: dict[str, list[str]]) -> dict[str, list[str]]:
        """With the aliases that the sources use, wherever they are defined. `imports` needs no counterpart."""
        project, paths = self._project, dict(old)
        for source in project.plan.targets:
            has_imports = "imports" in project.packages.nearest(source).manifest
            for specifier in project.module(source).specifiers:
                if not (has_imports and specifier.startswith("#")):
                    for key, targets in project.resolver.alias(source, specifier).items():
                        paths[key] = list(dict.fromkeys([*paths.get(key, ()), *targets]))
        return paths

    def _imports_json(self) -> bool:
        return any(specifier.endswith(".json") for module in self._modules for specifier in module.specifiers) or any(
            file.endswith(".json") for source in self._project.plan.targets for file in self._project.imports(source)
        )

    def _root_dir(self) -> str:
        code = [*self._project.plan.targets, *(path for path in self._build.typescript if not is_declaration(path))]
        if self._build.mirror:
            return self._build.mirror.root or "."
        old = self._old.get("rootDir")
        if old and all(path in Globs([old]) for path in code):
            return str(old)
        return posixpath.commonpath([posixpath.dirname(path) for path in code]) or "."

    def _find_file_lists(self, declarations: tuple[str, ...]) -> dict[str, list[str]]:
        """`include` and `exclude`, where they have to change."""
        project, existing = self._project, self._build.existing or {}
        code = [*project.plan.targets.values(), *self._build.typescript]
        others = sorted({path for path in project.base.paths() if is_typescript(path)}.difference(code))
        unwanted = [path for path in others if not is_declaration(path)]
        old = {name: list(strings_in(existing.get(name))) for name in ("include", "exclude")}
        include, exclude = list(old["include"]), list(old["exclude"])

        included, excluded = Globs(include), Globs(exclude)
        covers = all(path in included and path not in excluded and not _hidden(path) for path in code)
        # A project may go on checking its TypeScript tests with its sources, as long as nothing is emitted for them.
        strays = self._build.beside and any(path in included and path not in excluded for path in unwanted)
        if strays or not covers:
            # Wildcards pass over names that start with a dot.
            include = sorted({path if _hidden(path) else path.partition("/")[0] for path in code})
            included = Globs(include)
            exclude = [glob for glob in exclude if not any(map(Globs([glob]).__contains__, code))]
            exclude += cover((path for path in unwanted if path in included), [*code, *declarations])
        spared = [*others, *project.javascript, *(file for path in code for file in self._build.outputs(path))]
        include += cover((path for path in declarations if path not in included), spared)
        # A wildcard knows that `a.d.ts` is the output of `a.ts`, but takes `a.d.cts` for an input (TS5055).
        exclude += [
            output
            for path in code
            for output in self._build.outputs(path)
            if output.endswith((".d.cts", ".d.mts")) and path not in include
        ]
        new = {"include": include, "exclude": list(dict.fromkeys(exclude))}
        return {name: paths for name, paths in new.items() if paths != old[name]}


def _hidden(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/"))
