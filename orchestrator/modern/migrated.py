"""The sources that are TypeScript already, seen as the JavaScript that they build to."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from oracles import process
from oracles.gate import Finding, Tree
from oracles.text import decode_lossless, encode_lossless
from orchestrator.contracts import Edits
from orchestrator.inference.rewrites import Rewriter
from orchestrator.modern.steps import Step
from orchestrator.planner.javascript.jsonc import Document
from orchestrator.planner.javascript.merged import is_built_by_script, old_names
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.paths import is_declaration, is_inside, is_javascript, is_typescript, target_of
from orchestrator.tasks.js_to_ts import modern, other_typescript

_LISTED_OUTPUT = re.compile(r"(?s)# Written by the build.*# End of the build's output\.")


class Migrated:
    def __init__(self, project: Project) -> None:
        self._project, self._layouts = project, project.merged.layouts
        self._files = project.done if project.merged else []

    def __bool__(self) -> bool:
        return bool(self._files)

    def sources(self, renames: Mapping[str, str]) -> dict[str, str]:
        """Each, after these renames, by the path of its JavaScript."""
        return {self._javascript(path): path for path in (renames.get(it, it) for it in self._files)}

    def built_renames(self, renames: Mapping[str, str]) -> dict[str, str]:
        """What these mean for the build's output."""
        own = {old: new for old, new in renames.items() if old in self._files}
        return {self._built(old): self._built(new) for old, new in own.items()}

    def as_javascript(self, erased: Mapping[str, str]) -> Edits:
        """The edits that put the JavaScript in the place of the sources."""
        edits: dict[str, bytes | None] = dict.fromkeys(self._files)
        edits |= {path: encode_lossless(text) for path, text in erased.items()}
        if ".gitignore" in self._project.base:
            edits[".gitignore"] = encode_lossless(_LISTED_OUTPUT.sub("", read_text(self._project.base, ".gitignore")))
        return edits

    def as_typescript(self, step: Step, sources: Mapping[str, str]) -> Step:
        """With the paths of `sources`."""
        renamed = {old: new for old, new in step.renames.items() if old in sources}
        paths = {**sources, **{new: self._layouts.place(target_of(new, jsx=False)) for new in renamed.values()}}

        def moved(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
            return tuple(it.model_copy(update={"file": paths.get(it.file, it.file)}) for it in findings)

        return Step(
            kind=step.kind,
            texts={paths.get(path, path): text for path, text in step.texts.items() if path != ".gitignore"},
            renames={paths.get(old, old): paths.get(new, new) for old, new in step.renames.items()},
            kept=moved(step.kept),
            observable=moved(step.observable),
        )

    def errors(self, folder: Path) -> list[Finding]:
        """The compiler's, under each configuration that holds a source."""
        packages = {self._project.packages.owner(path).folder for path in self._files}
        own = {path for it in packages if (folder / (path := posixpath.join(it, "tsconfig.json"))).is_file()}
        compiler = "vue-tsc/bin/vue-tsc.js" if self._project.components else "typescript/bin/tsc"
        command = ["node", f"node_modules/{compiler}", "--noEmit", "--pretty", "false", "--project"]
        output = "".join(process.run([*command, it], folder, timeout=600).output for it in sorted(own or {"."}))
        return [
            Finding(file=file, line=int(line), reason=error.replace(f"{folder}/", "")[:300])
            for file, line, error in other_typescript.ERROR.findall(output)
        ]

    def erasable(self, head: Tree, renames: Mapping[str, str], rewriter: Rewriter) -> dict[str, str]:
        """The edits with which Node can run the sources, now that they are ES modules."""
        options = modern.node_options(is_published=self._project.packages.root.is_published)
        config = Document(read_text(head, "tsconfig.json"))
        for name, value in options.items():
            config.set(["compilerOptions", name], value)
        sources = {path: read_text(head, path) for path in self.sources(renames).values()}
        texts = rewriter.finish(sources, fields=False, real_endings=modern.REAL_ENDINGS in options)
        return texts | {"tsconfig.json": bytes(config).decode()}

    def rebuilt(self, head: Tree, folder: Path) -> dict[str, str]:
        """Builds a checkout of `head`, and gives the tracked files that this changes, such as the list of output."""
        if not self._layouts:
            return {}
        self._build(folder)
        kept = (it for it in head.paths() if it.endswith("ignore") or is_built_by_script(head.read(it)))
        now = {it: (folder / it).read_bytes() for it in kept if (folder / it).is_file()}
        return {path: decode_lossless(it) for path, it in now.items() if it != head.read(path)}

    def output(self, head: Tree, folder: Path) -> dict[str, bytes | None]:
        """The edits that leave the build of a checkout of `head`, and none of its sources."""
        self._build(folder)
        code = (it for it in (*self._files, *head.paths()) if is_typescript(it) or is_javascript(it))
        edits: dict[str, bytes | None] = {
            it: None for it in code if any(is_inside(each.sources, it) for each in self._layouts)
        }
        for path in head.paths():
            if (built := self._built(path)) != path and not is_declaration(path) and (folder / built).is_file():
                # Without its heading, the build leaves it alone.
                edits[built] = re.sub(rb"(?m)^// Built from .*\n", b"", (folder / built).read_bytes(), count=1)
        return edits

    def _build(self, folder: Path) -> None:
        if self._layouts:
            process.run(["node", "scripts/build.mjs", "--quick"], folder, timeout=600)

    def _javascript(self, path: str) -> str:
        home = self._layouts.unplace(path)
        return old_names(home)[0] if is_typescript(home) else home

    def _built(self, path: str) -> str:
        return self._layouts.built(self._javascript(path))
