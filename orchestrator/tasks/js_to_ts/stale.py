"""Lines in scripts, Dockerfiles and CI files that relied on the sources being JavaScript."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from oracles.gate import Finding
from orchestrator.planner.packages import read_text
from orchestrator.planner.paths import Globs, join
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts import manifest
from orchestrator.tasks.js_to_ts.build import Build

_DOCKERFILE = re.compile(r"(.*/)?([\w.-]+\.)?(Docker|Container)file([.-][\w.-]+)?", re.IGNORECASE)
_CI = re.compile(
    r"(\.github/(workflows|actions)/.*|\.circleci/config|\.(gitlab-ci|travis|drone)|\.?appveyor|action|"
    r"(azure|bitbucket)-pipelines)\.ya?ml|Jenkinsfile"
)
_SCRIPT = re.compile(r"(.*/)?(Makefile|Procfile|[\w.-]+\.sh|(docker-)?compose[\w.-]*\.ya?ml|nodemon\.json)|\.husky/.*")
_PATH = re.compile(r"(?:[\w@./*-]|\{[\w,]+\})+")
_READS_SOURCE = re.compile(
    r"\b(eslint|jshint|standard|xo|prettier|biome|oxlint|jsdoc|jsdoc2md|documentation|typedoc|tsc|nodemon)\s|--watch\b"
)
_INSTALLS = re.compile(
    r"""\b(npm (ci|install|i)|pnpm (install|i)|yarn( install)?)((?: +-\S+| +dev\b)*) *(?=$|[;&|"'\\#])"""
)
_WITHOUT_DEV = re.compile(r"--omit[= ]dev|--only=prod|--prod(uction)?\b(?!=false)")
_BUILDS = re.compile(r"\b(npm|pnpm|yarn)( run)? (build|test|prepare)\b|\btsc\b|--from=")
_PRUNE = "install everything, build, and then run `npm prune --omit=dev`"


class Stale:
    def __init__(self, project: Project, build: Build, targets: Mapping[str, str]) -> None:
        self._project = project
        self._build = build
        self._targets = targets
        self._run_build = f"`{project.manager.name} run {manifest.build_script(project, build)}`"

    def findings(self) -> list[Finding]:
        manifests = {package.path: package for package in self._project.packages.members.values()}
        found = []
        for path in self._project.base.paths():
            if path in manifests:
                reasons = self._in_script(path, tuple(manifests[path].scripts))
            elif _DOCKERFILE.fullmatch(path) or _CI.fullmatch(path):
                reasons = self._in_checkout(path) if self._build.beside else self._in_script(path)
            elif _SCRIPT.fullmatch(path):
                reasons = self._in_script(path)
            else:
                continue
            found += [Finding(file=path, line=line, reason=reason) for line, reason in reasons]
        return found

    def _in_script(self, path: str, names: tuple[str, ...] | None = None) -> Iterator[tuple[int, str]]:
        """These run where the project is installed, and so built. `names` are the scripts of a `package.json`."""
        for number, line in self._lines(path):
            if names is not None and not (
                line.partition(":")[0].strip(' \t"') in names and " " in line.partition(":")[2].strip()
            ):
                continue
            named = self._named(path, line)
            if named and not self._build.beside:
                yield number, f"{named[0]} is now {named[1]}"
            elif named and _READS_SOURCE.search(line):
                yield number, f"{named[0]} is now the build's output; the source is {named[1]}"

    def _in_checkout(self, path: str) -> Iterator[tuple[int, str]]:
        """Each job, and each stage of an image, starts from files that git tracks."""
        is_image = bool(_DOCKERFILE.fullmatch(path))
        prepares = self._project.manager.runs_prepare
        is_built = has_sources = is_production = False
        for number, line in self._lines(path):
            starts = re.match(r"(?i)FROM\s+\S+[:/@]|FROM\s+node\b" if is_image else r"\s*(runs-on|steps):", line)
            if starts:
                is_built = has_sources = is_production = False
            copies = is_image and re.match(r"(?i)\s*(COPY|ADD)\s(?!.*--from=)(.*)\s\S+\s*$", line)
            if copies and any(not re.match(r"--|.*(package|lock|npmrc|yarnrc)", word) for word in copies[2].split()):
                has_sources = True
            is_production |= bool(re.search(r"NODE_ENV[=: ]+['\"]?production", line))
            for install in _INSTALLS.finditer(line) if prepares else ():
                if "--ignore-scripts" in install[0]:
                    continue
                if _WITHOUT_DEV.search(install[0]) or (is_production and not re.search("dev|=false", install[0])):
                    yield number, f"without dev dependencies, `prepare` now finds no compiler; {_PRUNE}"
                elif is_image and not has_sources:
                    advice = f"add --ignore-scripts, and run {self._run_build} once they are"
                    yield number, f"`prepare` now compiles the sources, which are not copied yet; {advice}"
                else:
                    is_built = True
            is_built |= bool(_BUILDS.search(line))
            named = self._named(path, self._with_scripts(line))
            if named and (copies or re.match(r"""\s*(paths(-ignore)?:|- *['"]?[^\s:]+$)""", line)):
                yield number, f"{named[0]} is now {named[1]}"
            elif named and _READS_SOURCE.search(line):
                yield number, f"{named[0]} is now the build's output; the source is {named[1]}"
            elif named and not is_built and not _BUILDS.search(line):
                yield number, f"{named[0]} is now built from {named[1]}, so run {self._run_build} first"

    def _with_scripts(self, line: str) -> str:
        """`npm start` runs a source as surely as `node` does."""
        words = re.sub(r"""[\[\]",']+""", " ", line)
        called = re.findall(r"\b(?:npm|pnpm|yarn)\s+(?:run\s+)?([\w:-]+)", words)
        scripts = [self._project.packages.root.scripts.get(name, "") for name in called]
        return " ".join([line, *(script for script in scripts if re.search(r"\bnode\s", script))])

    def _lines(self, path: str) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(read_text(self._project.base, path).split("\n"), 1):
            if not line.lstrip().startswith("#"):
                yield number, line.rstrip()

    def _named(self, path: str, line: str) -> tuple[str, str] | None:
        """The first path or glob on a line that means a migrated source, and what it should be now."""
        folders = [posixpath.dirname(path), *([] if path.endswith("package.json") else [""])]
        for word in _PATH.findall(line):
            stem, extension = posixpath.splitext(word)
            if not re.search(r"jsx?\b", extension) or "ts" in extension:
                continue
            # In an image, the project lies somewhere below the root.
            names = [word.split("/", depth)[-1] for depth in range(word.count("/") + 1)] if word[0] == "/" else [word]
            globs = Globs(join(folder, name) for folder in folders for name in names)
            if targets := [target for source, target in self._targets.items() if source in globs]:
                kinds = sorted({target.rpartition(".")[2] for target in targets})
                return word, f"{stem}.{kinds[0]}" if len(kinds) == 1 else f"{stem}.{{{','.join(kinds)}}}"
        return None
