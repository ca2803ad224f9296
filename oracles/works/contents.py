"""Compares a package's tarball with the one of the base."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from oracles.gate import Finding
from oracles.works.entries import INNER, Load
from oracles.works.steps import Manifests, join
from oracles.works.tarballs import DECLARATION, Tarball, digest, stem

_JAVASCRIPT = re.compile(r"\.[cm]?jsx?$")
_TYPESCRIPT = re.compile(r"(?<!\.d)\.[cm]?tsx?$")
_HASH = re.compile(r"(?<=[./-])(?=[\w-]*[\dA-Z])[\w-]{8,}(?=[./])")
_RELATIVE = re.compile(r"""['"](\.\.?(?:/[^'"\n]*)?)['"]""")
_SHOWN = 12


@dataclass(frozen=True)
class Comparison:
    base: Manifests
    head: Manifests
    folder: str
    old: Tarball
    new: Tarball
    is_compiled: bool
    """Whether the base has a compiler or a bundler of its own."""
    proven: Mapping[str, bytes] = field(default_factory=dict)
    """The built files that are known to be the same program, by path."""
    renames: Mapping[str, str] | None = None
    """Only after rewrites, which may also change the module format and the Node that it needs."""

    def findings(self) -> Iterator[Finding]:
        lost, gained = self._differences()
        for file in lost:
            yield self._about(file, "the base's tarball has this file, and the branch's lacks it")
        for file in gained:
            if file in self.new.planted:
                yield self._about_package("files", f"the tarball would gain a file that git ignores: {file}")
            else:
                yield self._about_package("files", f"the tarball gains a file that the base's lacks: {file}")
        for place, file in self.old.named.items():
            if not self._still_named(place):
                yield self._about_package(
                    place.partition(" ")[0], f"`{place}` names no file in the tarball: it was {file}"
                )
            elif place in self.old.programs and place not in self.new.programs:
                yield self._about(file, f"`{place}` is no longer executable: it lost its execute bit or its `#!` line")
        yield from self._formats()
        yield from self._code()
        yield from self._terms()
        for declaration, withheld in self.new.leaks.items():
            source = next(iter(self._declared_by(declaration)), declaration)
            yield self._about(source, f"{declaration} would publish the keys of {withheld}, which the tarball lacks")
        yield from self._loads()

    def _formats(self) -> Iterator[Finding]:
        """After rewrites, a folder may have a package.json that keeps its files CommonJS."""
        added = [it for it in self.head.tree.paths() if it.endswith("/package.json") and it not in self.base.tree]
        for path in added if self.renames is not None else ():
            folder = path.removesuffix("package.json")
            if path not in self.new.files and any(
                it.startswith(folder) and it.endswith(".js") for it in self.new.files
            ):
                yield self._about_package("files", f"the tarball lacks {path}, so its CommonJS would not load")

    def _code(self) -> Iterator[Finding]:
        """Where the base published a file as git has it, no hook may change what was proven of that file."""
        for file, old in self.old.digests.items():
            path = join(self.folder, file)
            if path not in self.base.tree or digest(self.base.tree.read(path)) != old or file not in self.new.digests:
                continue
            wanted = self.proven.get(path) or (self.head.tree.read(path) if path in self.head.tree else None)
            if wanted is not None and digest(wanted) != self.new.digests[file]:
                yield self._about_package("scripts", f"the tarball's {file} is not the file that the build wrote")

    def _terms(self) -> Iterator[Finding]:
        for key, old in self.old.terms.items():
            new = self.new.terms.get(key)
            if key == "dependencies" and isinstance(new, dict):
                kept = old if isinstance(old, dict) else {}
                new, old = {name: it for name, it in new.items() if name in kept or "@types/" not in name}, kept
            if new != old and not (self.renames is not None and key in ("type", "engines")):
                yield self._about_package(key, f"`{key}` in the tarball's package.json is not what it was")

    def _about(self, file: str, reason: str) -> Finding:
        return Finding(file=join(self.folder, file), line=1, reason=reason)

    def _about_package(self, key: str, reason: str) -> Finding:
        line = self.head.line_of(self.folder, key)
        return Finding(file=join(self.folder, "package.json"), line=line, reason=reason)

    def _still_named(self, place: str) -> bool:
        """A path in `exports` may have become conditions, and `typings` may be spelled `types`."""
        place = place.replace("typings", "types")
        words = set(place.split(" ")) - {".", "default"}
        return any(words <= set(other.replace("typings", "types").split(" ")) for other in self.new.named)

    def _differences(self) -> tuple[list[str], list[str]]:
        old, new = set(self.old.files), set(self.new.files)
        lost, gained = sorted(old - new - set(self.old.planted)), sorted(new - old)
        if self.renames is not None:
            lost = [it for it in lost if self.renames.get(it) not in new]
            gained = [it for it in gained if it not in self.renames.values() and not it.endswith("/package.json")]
        for file in list(lost):
            if twin := next((other for other in gained if self._stands_for(other, file)), None):
                lost.remove(file)
                gained.remove(twin)
        declared = {source for file in filter(DECLARATION.search, new) for source in self._declared_by(file)}
        lost = [it for it in lost if not (DECLARATION.search(it) and declared.intersection(self._declared_by(it)))]
        lost = [it for it in lost if not self._declared_nothing(it)]
        return lost, [it for it in gained if not (DECLARATION.search(it) and self._may_be_published(it))]

    def _declared_nothing(self, file: str) -> bool:
        """The base's build copied it from a declaration file that is gone, as is the code which it declared."""
        if not DECLARATION.search(file) or self._declared_by(file) or stem(file) in self.new.referenced:
            return False
        origins = [path for path in self.base.tree.paths() if path.endswith(f"/{file}")]
        is_built = join(self.folder, file) not in self.base.tree
        return is_built and bool(origins) and not any(path in self.head.tree for path in origins)

    def _stands_for(self, new: str, old: str) -> bool:
        if join(self.folder, old) not in self.base.tree:
            # A bundler names a file after its content.
            return new not in self.new.planted and _HASH.sub("#", f"/{new}") == _HASH.sub("#", f"/{old}")
        is_source = _JAVASCRIPT.search(old) and _TYPESCRIPT.search(new) and stem(new) == stem(old)
        return bool(is_source) and self.is_compiled and _top(old) not in self._run_as_written

    @cached_property
    def _run_as_written(self) -> set[str]:
        """The top folders whose tracked JavaScript Node loads, so that no TypeScript can stand in for it."""
        loaded = [key.partition(INNER)[0] for key in self.old.loads if INNER in key]
        for place, file in self.old.named.items():
            if re.fullmatch(r"main|bin .*|exports( (\..*|default|require|import|node))*", place):
                loaded.append(file)
        return {_top(it) for it in loaded if _JAVASCRIPT.search(it) and join(self.folder, it) in self.base.tree}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The base's code, published or not, by its bare name."""
        inside = f"{self.folder}/" if self.folder else ""
        tracked = {path.removeprefix(inside) for path in self.base.tree.paths() if path.startswith(inside)}
        code: dict[str, list[str]] = {}
        for file in {*tracked, *self.old.files}:
            if _JAVASCRIPT.search(file) or _TYPESCRIPT.search(file):
                code.setdefault(stem(file).rpartition("/")[2], []).append(file)
        return code

    def _declared_by(self, declaration: str) -> list[str]:
        """The code whose path ends most like its own, since declarations may have a folder to themselves."""
        ours = stem(declaration).split("/")[::-1]

        def shared(file: str) -> int:
            return len(list(takewhile(bool, map(str.__eq__, ours, stem(file).split("/")[::-1]))))

        scores = {file: shared(file) for file in self._by_name.get(ours[0], ())}
        most = max(scores.values(), default=0)
        return [file for file, score in scores.items() if score == most]

    @cached_property
    def _bundled(self) -> set[str]:
        """The code behind `types` and all that it loads, where the base published that only as part of a bundle."""
        types = self.new.named.get("types")
        found = self._declared_by(types) if types and "types" not in self.old.named else []
        found = [file for file in found if file not in self.old.files]
        code = {stem(file): file for files in self._by_name.values() for file in files}
        for file in found:
            for specifier in _RELATIVE.findall(self.base.text(join(self.folder, file))):
                path = stem(join(posixpath.dirname(file), specifier))
                found += {code.get(path) or code.get(join(path, "index")) or file}.difference(found)
        return set(found)

    def _may_be_published(self, declaration: str) -> bool:
        if sources := self._declared_by(declaration):
            return not (set(sources).isdisjoint(self.old.files) and self._bundled.isdisjoint(sources))
        # It has no code of its own, and is part of the declarations of published files.
        return stem(declaration) in self.new.referenced or declaration in self.new.named.values()

    def _loads(self) -> Iterator[Finding]:
        """These name no source: a file passes on what another exports, so only a search can tell which is at fault."""
        hooks = {key: Load() for key in self.new.loads if key.startswith("`")}
        for key, old in (hooks | self.old.loads).items():
            new = self.new.loads.get(key)
            if old.error or (new is None and (INNER in key or key.startswith("`"))):
                continue
            if new is None or new.error:
                why = new.error if new else "it is no entry point now"
                yield self._about_package("main", f"{key} fails from the tarball: {why}")
            elif not self._has_names(key, old.names, new.names):
                yield self._about_package("main", f"{key} gives other exports: {_difference(old.names, new.names)}")

    def _has_names(self, key: str, old: Sequence[str], new: Sequence[str]) -> bool:
        """An ES module lists its names in the alphabet's order. Only what `require` gets of an entry point is exact."""
        return old == new or (self.renames is not None and not key.startswith("require(") and set(old) <= set(new))


def _top(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""


def _difference(old: Sequence[str], new: Sequence[str]) -> str:
    lost, gained = [name for name in old if name not in new], [name for name in new if name not in old]
    parts = [f"it {verb} {_listed(names)}" for verb, names in (("loses", lost), ("gains", gained)) if names]
    return ", and ".join(parts) or f"their order was {_listed(old)}, and is {_listed(new)}"


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_SHOWN]) + (" and more" if len(names) > _SHOWN else "")
