"""Edits CI files and actions: a job builds before it needs to, and a path filter names the TypeScript."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from oracles.gate import Finding
from orchestrator.planner.paths import join
from orchestrator.tasks.js_to_ts.deployment.names import Names
from orchestrator.tasks.js_to_ts.deployment.session import OLDEST_NODE, Session, build_ahead
from orchestrator.tasks.js_to_ts.deployment.text import (
    Text,
    at,
    content,
    items,
    pairs,
    parse_yaml,
    scalars,
    string,
    walk,
)

NAME = re.compile(
    r"(\.(github|gitea|forgejo)/workflows/[^/]*|(.*/)?action|\.circleci/config|\.gitlab/.*|(.*/)?[\w.-]*\.gitlab-ci|"
    r"\.travis|\.drone|\.woodpecker|\.?appveyor|buildspec|(azure|bitbucket)-pipelines|\.github/labeler)\.ya?ml"
)
_FILTERS = ("paths-ignore", "changes", "any-glob-to-any-file", "all-globs-to-all-files", "includePaths")
_TRAVIS = ("before_install", "install", "before_script", "script", "after_success", "before_deploy", "after_script")
_SCRIPTS = ("run", "command", "commands", "script", "bash", "install", "build_script", "test_script")
_SHIPS = re.compile(r"deploy|scp-action|ftp|rsync|pages|zip|serverless|upload-artifact|wrangler|ncc|cypress-io")
_INSTALL = re.compile(
    r"\b(npm (ci|install|i|clean-install)|(pnpm|bun) (install|i)|yarn(?= *($|[-&\r\n]|install)))\b"
    r"(?! +-g)[^&|;#\r\n\\]*"
)
_NEWER_HOME = "/tmp/newer-node"
# Node 16 is the last that runs on the C library of such old images.
_NEWER_NODE = f"npm install --prefix {_NEWER_HOME} --no-save node@16 npm@8"
_PLACES = ("path", "folder", "source", "publish_dir", "package", "local-dir")


class Workflow:
    def __init__(self, names: Names, path: str, *, wants_check: bool) -> None:
        """With `wants_check`, the first job that installs also checks that the committed build is current."""
        self._names = names
        self._path = path
        self._file = Text(names.branch.read(path))
        self._top = parse_yaml(self._file.original)
        self.wants_check = wants_check
        self.findings: list[Finding] = []

    def edited(self) -> str:
        top, name = self._top, posixpath.basename(self._path)
        self._filters()
        if "/workflows/" in self._path:
            for job in pairs(at(top, "jobs")).values():
                folder = at(job, "defaults", "run", "working-directory") or at(
                    top, "defaults", "run", "working-directory"
                )
                self._github(job, string(folder), is_checked_out=False)
        elif name.startswith("action."):
            for node in filter(None, (at(top, "runs", key) for key in ("main", "pre", "post"))):
                self._led(node, posixpath.dirname(self._path))
            self._github(at(top, "runs"), "", is_checked_out=True)
        elif "gitlab" in self._path:
            for key, job in pairs(top).items():
                if not key.startswith(".") and self._gitlab(job, "script"):
                    self._job(job, (self._gitlab(job, it) for it in ("before_script", "script", "after_script")))
        elif name == ".travis.yml":
            self._travis()
        elif self._path.startswith(".circleci"):
            for job in (*pairs(at(top, "jobs")).values(), *pairs(at(top, "commands")).values()):
                self._job(job, (at(step, "run", "command") or at(step, "run") for step in items(at(job, "steps"))))
        else:
            # Their jobs may or may not share a folder, and a second build costs nothing.
            for keys, node in walk(top):
                if keys and keys[-1] in _SCRIPTS and not isinstance(node, MappingNode) and "labeler" not in name:
                    self._listed(keys, node)
        return str(self._file)

    def _listed(self, keys: tuple[str, ...], node: Node) -> None:
        """`walk` gives a list and then its items, which are done by then."""
        holder = next((each for path, each in walk(self._top) if path == keys and node in items(each)), node)
        if holder is node or not isinstance(holder, SequenceNode):
            self._job(None, [node])

    def _session(self) -> Session:
        return Session(self._names, self._file.original, home=posixpath.dirname(self._path))

    def _run(self, session: Session, node: ScalarNode) -> None:
        file, had_installed = self._file, session.has_installed
        start, end = content(file.original, node)
        session.edit(file, start, end, has_lines=node.style == "|")
        if self.wants_check and session.has_installed and not had_installed:
            self._check_after(node)

    def _check_after(self, node: ScalarNode) -> None:
        """Right after the install, before any script builds again."""
        file, check = self._file, f"node {self._names.script} --check"
        start, end = content(file.original, node)
        text = file.original[start:end]
        if found := _INSTALL.search(text):
            file.insert(start + len(text[: found.end()].rstrip()), f" && {check}")
            self.wants_check = False

    def _job(self, job: Node | None, scripts: Iterable[Node | None]) -> None:
        session = self._session()
        nodes = [node for each in scripts for node in scalars(each) if not each or each.tag != "!reference"]
        for node in nodes:
            self._run(session, node)
        image = at(job, "image", "name") or at(job, "image") or at(next(iter(items(at(job, "docker"))), None), "image")
        image = image or (at(self._top, "default", "image") or at(self._top, "image") if job else None)
        is_old = (found := re.search(r"node:(\d+)", string(image))) and int(found[1]) < OLDEST_NODE
        if not (image and is_old and self._names.unbuilt and (session.is_built or session.has_installed)):
            return
        first = next((node for node in nodes if _INSTALL.search(node.value)), None)
        # The builds of Node on npm do not run on Alpine.
        if first and "alpine" not in string(image):
            self._build_ahead(first)
        else:
            reason = f"the build needs Node {OLDEST_NODE} or later. Give this job a newer image, commit, and run again"
            self.findings.append(Finding(file=self._path, line=image.start_mark.line + 1, reason=reason))

    def _build_ahead(self, install: ScalarNode) -> None:
        """With a newer Node of its own, which the rest of the job does not see."""
        file, (start, end) = self._file, (install.start_mark.index, install.end_mark.index)
        if self._names.script in file.original or file.is_replaced(start, end):
            return
        command = f"{_NEWER_NODE} && (PATH={_NEWER_HOME}/node_modules/.bin:$PATH && {build_ahead(self._names)})"
        if install.style == "|":
            start, end = content(file.original, install)
            first = end - len(file.original[start:end].lstrip())
            file.add_before(first, file.lead(first) + command)
        else:
            file.replace(start, end, json.dumps(f"{command} && {install.value}", ensure_ascii=False))

    def _gitlab(self, job: Node | None, key: str, depth: int = 0) -> Node | None:
        parents = (at(self._top, string(name)) for name in reversed(items(at(job, "extends"))) if depth < 11)
        found = at(job, key) or next(filter(None, (self._gitlab(each, key, depth + 1) for each in parents)), None)
        return found or (None if depth or key == "script" else at(self._top, "default", key) or at(self._top, key))

    def _travis(self) -> None:
        top, names, file = self._top, self._names, self._file
        jobs = items(at(top, "jobs", "include") or at(top, "matrix", "include"))
        for job in (top, *jobs):
            session = self._session()
            if not (at(job, "install") or at(top, "install")):
                session.lacks_build(f"{names.project.manager.name} install")
            for node in (node for key in _TRAVIS for node in scalars(at(job, key) or at(top, key))):
                self._run(session, node)
        versions = [node for keys, node in walk(top) if keys[-1:] == ("node_js",)]
        if not (_has_old(versions) and names.script and isinstance(top, MappingNode)) or names.script in file.original:
            return
        # In a subshell, so that the job's own Node stays the one in use.
        command, first = f"(nvm install 16 && {build_ahead(names)})", at(top, "before_install")
        if isinstance(first, SequenceNode) and first.value and not first.flow_style:
            start = first.value[0].start_mark.index
            file.add_before(start, file.lead(start) + "|-", " " * len(file.lead(start)) + command)
        elif first is None:
            file.add_after(len(file.original.rstrip()), "before_install:", "  - |-", f"    {command}")
        else:
            start, end = content(file.original, scalars(first)[0])
            file.insert(end - len(file.original[start:end].lstrip()), f"{command} && ")

    def _github(self, job: Node | None, folder: str, *, is_checked_out: bool) -> None:
        names, file, session, home = self._names, self._file, self._session(), ""
        steps = items(at(job, "steps"))
        is_merged = not names.script or names.script in file.original
        matrix = [node for keys, node in walk(job) if any(key.lower().startswith("node") for key in keys[-1:])]
        for index, step in enumerate(steps):
            uses, run = string(at(step, "uses")), at(step, "run")
            if "/checkout@" in uses and not at(step, "with", "repository"):
                is_checked_out, home = True, string(at(step, "with", "path"))
                if _has_old(matrix) and not is_merged and not home and steps[index + 1 :]:
                    self._add_step(steps[index + 1], build_ahead(names), "Build before an older Node is set up")
                    session.is_built = True
            if not is_checked_out:
                continue
            place = string(at(step, "working-directory")) or folder
            session.folder = "" if "$" in place else join(posixpath.relpath(place or ".", home or "."))
            was_built = session.is_built
            if isinstance(run, ScalarNode) and not re.match("python|node|cmd|powershell", string(at(step, "shell"))):
                self._run(session, run)
            elif uses:
                for node in scalars(at(step, "with")):
                    self._led(node, "")
                if not (session.is_built or is_merged) and self._is_needed_by(step, uses):
                    self._add_step(step, f"node {join(home, names.script)} --quick", None, folder)
                    was_built = session.is_built = True
            # As when an install is skipped because its packages were cached.
            session.is_built = was_built if at(step, "if") else session.is_built

    def _is_needed_by(self, step: Node, uses: str) -> bool:
        names, inputs = self._names, pairs(at(step, "with"))
        words = [word for node in scalars(at(step, "with")) for word in re.findall(r"[\w@./-]+", node.value)]
        if "filter" not in uses and any(names.needed_by(word, "", runs=False) is not None for word in words):
            return True
        places = [line for key in _PLACES for line in re.split(r"[\n,]", string(inputs.get(key))) if line.strip()]
        return bool(_SHIPS.search(uses)) and any(names.covered(join(place.strip())) for place in places or ["."])

    def _add_step(self, before: Node, command: str, name: str | None, folder: str = "") -> None:
        file, start = self._file, before.start_mark.index
        dash = file.original.rfind("-", 0, start)
        lead = file.lead(dash)
        if lead.strip():
            return
        lines = [f"name: {name}", "shell: bash", "run: |", f"  {command}"] if name else [f"run: {command}"]
        lines += ["working-directory: ."] * bool(folder) + ["shell: bash"] * (
            not name and "/workflows/" not in self._path
        )
        # A comment right above a step is about that step.
        above = re.search(r"(?m)(^[ \t]*#.*\n)*\Z", file.original[: file.line_start(dash)])
        assert above
        file.add_before(above.start(), *(f"{lead}{'  ' if index else '- '}{line}" for index, line in enumerate(lines)))

    def _led(self, node: Node, folder: str) -> None:
        if isinstance(node, ScalarNode) and not re.search(r"(?m)^\s*- ", node.value):
            start, end = content(self._file.original, node)
            self._file.replace(start, end, self._names.led(self._file.original[start:end], [folder]))

    def _filters(self) -> None:
        file, moves = self._file, self._names.moves("")
        for holder in self._filter_lists():
            known = {string(item) for item in holder.value}
            for item in (item for item in holder.value if isinstance(item, ScalarNode)):
                start, end = item.start_mark.index, item.end_mark.index
                added = [glob for glob in moves.follow(item.value) if glob not in known]
                known.update(added)
                quote = item.style or ""
                spelled = [f"{quote}{glob}{quote}" if quote or glob[0].isalnum() else f"'{glob}'" for glob in added]
                if holder.flow_style:
                    file.insert(end, "".join(f", {each}" for each in spelled))
                elif spelled:
                    file.add_after(end, *(file.lead(start) + each for each in spelled))
        # An action that filters takes its lists as one text, and a cache's key takes the files to hash.
        for keys, node in walk(self._top):
            if keys[-2:] == ("with", "filters") and isinstance(node, ScalarNode) and node.style == "|":
                start, end = content(file.original, node)
                for found in re.compile(r"""(?m)^( *- (['"]?))([^\s'"]+)\2 *(?=\r?$)""").finditer(
                    file.original, start, end
                ):
                    lines = [found[1] + glob + found[2] for glob in moves.follow(found[3])]
                    file.add_after(found.end(), *(line for line in lines if line not in file.original[start:end]))
        for call in re.finditer(r"hashFiles\(([^()]*)\)", file.original):
            globs = [new for old in re.findall(r"'([^']+)'", call[1]) for new in moves.follow(old)]
            file.insert(
                call.end(1), "".join(f", '{glob}'" for glob in dict.fromkeys(globs) if f"'{glob}'" not in call[1])
            )

    def _filter_lists(self) -> Iterator[SequenceNode]:
        for keys, node in walk(self._top):
            is_trigger = "paths" in keys[-2:] and keys[0] in ("on", "trigger", "pr")
            is_filter = set(keys[-2:]).intersection(_FILTERS) or is_trigger or "labeler" in self._path
            if is_filter and isinstance(node, SequenceNode):
                yield node


def _has_old(nodes: Iterable[Node]) -> bool:
    majors = (re.match(r"(?:v|iojs-v?)?(\d+)\b", each.value) for node in nodes for each in scalars(node))
    return any(int(found[1]) < OLDEST_NODE for found in majors if found)
