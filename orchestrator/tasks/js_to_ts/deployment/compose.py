"""Edits a Compose file. A folder that is mounted from the checkout hides what the image built there."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from oracles.gate import Finding
from orchestrator.planner.paths import join
from orchestrator.tasks.js_to_ts.deployment import dockerfile, shell
from orchestrator.tasks.js_to_ts.deployment.names import Names
from orchestrator.tasks.js_to_ts.deployment.session import Session
from orchestrator.tasks.js_to_ts.deployment.text import Text, at, content, items, pairs, parse_yaml, scalars, string

NAME = re.compile(r"(.*/)?(docker-)?compose[\w.-]*\.ya?ml")


@dataclass(frozen=True)
class _Mount:
    node: Node
    path: str
    """In the project."""
    place: str
    """In the container."""
    is_read_only: bool


def contexts(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Each Dockerfile that it names, with the folder that it is built from."""
    for service in pairs(at(parse_yaml(text), "services")).values():
        if built := _built_from(path, service):
            yield built


def _built_from(path: str, service: Node) -> tuple[str, str] | None:
    if (build := at(service, "build")) is None:
        return None
    context = join(posixpath.dirname(path), string(build) or string(at(build, "context")) or ".")
    return join(context, string(at(build, "dockerfile")) or "Dockerfile"), context


class Compose:
    def __init__(self, names: Names, path: str) -> None:
        self._names = names
        self._path = path
        self._home = posixpath.dirname(path)
        self._file = Text(names.branch.read(path))
        self.findings: list[Finding] = []

    def edited(self) -> str:
        file, names = self._file, self._names
        for name, service in pairs(at(parse_yaml(file.original), "services")).items():
            context = (self._image(name, service) or ("", ""))[1]
            for key in ("command", "entrypoint", "healthcheck", "environment"):
                for node in scalars(at(service, key)):
                    start, end = content(file.original, node)
                    Session(names, "", folder=context).rename(file, start, file.original[start:end])
            mounts = [mount for mount in self._mounts(service) if names.covered(mount.path)]
            if mounts and isinstance(service, MappingNode) and names.script not in file.original:
                self._build_in(name, service, mounts)
        return str(file)

    def _image(self, name: str, service: Node) -> tuple[str, str] | None:
        """A file that overrides another has only what differs."""
        others = sorted(it for it in self._names.paths if NAME.fullmatch(it) and posixpath.dirname(it) == self._home)
        services = (at(parse_yaml(self._names.branch.read(path)), "services", name) for path in others)
        found = _built_from(self._path, service)
        return found or next((built for each in services if each and (built := _built_from(self._path, each))), None)

    def _mounts(self, service: Node) -> Iterator[_Mount]:
        for node in items(at(service, "volumes")):
            source, place, mode = (*re.sub(r"^\$\{?PWD\}?", ".", string(node)).split(":"), "", "")[:3]
            if isinstance(node, MappingNode):
                source, place = string(at(node, "source")), string(at(node, "target"))
                mode = "ro" * (string(at(node, "read_only")) == "true")
            if source.startswith(".") and place:
                yield _Mount(node, join(self._home, source), place.rstrip("/"), "ro" in mode.split(","))

    def _build_in(self, name: str, service: MappingNode, mounts: list[_Mount]) -> None:
        names, first = self._names, mounts[0]
        root = first.place.removesuffix(f"/{first.path}") if first.path else first.place
        is_whole = not first.path
        stages = dockerfile.stages(names.branch.read(built[0])) if (built := self._image(name, service)) else []
        target = string(at(service, "build", "target")).lower()
        stage = next((each for each in stages if each.name == target), stages[-1] if stages else None)
        parts = {}
        for key, instruction in (("entrypoint", "ENTRYPOINT"), ("command", "CMD")):
            node, own = at(service, key), stage and stage.last(instruction)
            inherited = (own.vector or ["sh", "-c", own.shell.strip()]) if own else []
            if key == "command" and at(service, "entrypoint"):
                inherited = []
            parts[key] = _words(node) if node else inherited
        folder = posixpath.relpath(string(at(service, "working_dir")) or root or "/", root or "/")
        whole = shlex.join([*parts["entrypoint"], *parts["command"]])
        session = Session(names, self._file.original, folder=join(folder))
        command_lacks = Session(names, self._file.original, folder=join(folder)).lacks_build(
            shlex.join(parts["command"])
        )
        lacks = (
            session.lacks_build(whole) or command_lacks or names.led(whole, [join(folder)]) != whole or "dist/" in whole
        )
        if not (lacks or session.is_built or re.search(r"\b(npm|yarn|pnpm)\b", whole)):
            # It runs no code of the project's, so it takes the checkout as the last install there has built it.
            return
        is_locked = any(mount.is_read_only and not names.dist for mount in mounts)
        is_locked |= string(at(service, "read_only")) == "true" and bool(names.dist) and not is_whole
        if is_locked or (not is_whole and root == first.place):
            # Its packages come from the checkout, whose install has built it too.
            if is_whole and "node_modules" not in " ".join(map(string, scalars(at(service, "volumes")))):
                return
            reason = (
                f"the service {name} mounts {first.path or 'the project'}, which is now built, where it cannot build. "
                "Mount it writable under its own name, or leave it out with --exclude"
            )
            self.findings.append(Finding(file=self._path, line=first.node.start_mark.line + 1, reason=reason))
            return
        if not is_whole:
            self._mount_inputs(service, mounts, root)
        if lacks and not session.is_built:
            program = posixpath.basename(next(iter(parts["entrypoint"]), ""))
            key = "entrypoint" if re.match(r"node|npm|npx|yarn|pnpm|pm2|sh$|bash$", program) else "command"
            inherited = parts[key] + parts["command"] * (key == "entrypoint" and not at(service, "command"))
            self._wrap(service, key, ["node", join(root or "/", names.script), "--watch"], inherited)

    def _mount_inputs(self, service: MappingNode, mounts: list[_Mount], root: str) -> None:
        names, file = self._names, self._file
        there = [mount.path for mount in self._mounts(service)]
        layouts = {names.branch.layouts.of(path) for mount in mounts for path in names.covered(mount.path)}
        inputs = [*sorted(layout.sources for layout in layouts if layout), names.script, *names.configs]
        added = [
            f"{posixpath.join('.', posixpath.relpath(path, self._home or '.'))}:{root}/{path}"
            for path in inputs
            if not any(names.covered(each, {path}) for each in there)
        ]
        volumes = at(service, "volumes")
        assert isinstance(volumes, SequenceNode)
        first = volumes.value[0].start_mark.index
        # Docker makes a folder in place of a file that is not there.
        for mount in (mount for mount in mounts if mount.path in names.unbuilt and not names.dist):
            start, end = mount.node.start_mark.index, mount.node.end_mark.index
            if isinstance(mount.node, ScalarNode) and added:
                file.replace(start, end, added.pop(0))
            elif not volumes.flow_style:
                last = scalars(mount.node)[-1].end_mark.index
                file.replace(file.line_start(start), file.original.find("\n", last) + 1 or len(file.original), "")
        if volumes.flow_style:
            file.insert(first, "".join(f"{json.dumps(each)}, " for each in added))
        else:
            file.add_before(first, *(file.lead(first) + each for each in added))

    def _wrap(self, service: MappingNode, key: str, build: list[str], inherited: list[str]) -> None:
        """`--watch` builds, runs the command, and passes signals and the exit code on, all without a shell."""
        file, node = self._file, at(service, key)
        if isinstance(node, ScalarNode):
            start, end = content(file.original, node)
            file.insert(end - len(file.original[start:end].lstrip()), f"{shlex.join(build)} ")
        elif isinstance(node, SequenceNode) and node.value:
            first = node.value[0].start_mark.index
            if node.flow_style:
                file.insert(first, "".join(f"{json.dumps(word)}, " for word in build))
            else:
                file.add_before(first, *(file.lead(first) + word for word in build))
        else:
            # Compose would fill in a variable that is meant for the container.
            line, first = (
                f"{key}: {json.dumps([*build, *inherited]).replace('$', '$$')}",
                service.value[0][0].start_mark.index,
            )
            if service.flow_style:
                file.insert(first, f"{line}, ")
            else:
                volumes = next((name for name, _ in service.value if name.value == "volumes"), service.value[0][0])
                file.add_before(volumes.start_mark.index, file.lead(first) + line)


def _words(node: Node) -> list[str]:
    if isinstance(node, ScalarNode):
        try:
            return shlex.split(node.value)
        except ValueError:
            return [word.text for command in shell.commands(node.value) for word in command.words]
    return [string(each) for each in items(node)]
