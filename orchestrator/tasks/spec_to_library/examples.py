"""The specification's code blocks that can be run as they stand."""

import ast
import builtins
import doctest
import re
import symtable
import sys
import textwrap
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from orchestrator.tasks.spec_to_library import syntax
from orchestrator.tasks.spec_to_library.spec import Spec

_LANGUAGES = ("python", "py", "python3", "pycon")
_RAISES = re.compile(r"#.*(raise|throw|error|exception|exit)", re.IGNORECASE)
_DISPUTE = re.compile(r"#\s*wrong example at line (\d+):[ \t]*(\S.*)", re.IGNORECASE)
_GIVEN = {*dir(builtins), "__file__"}
_FAMILIAR = (
    "collections",
    "datetime",
    "functools",
    "io",
    "itertools",
    "json",
    "math",
    "os",
    "pytest",
    "re",
    "sys",
    "tempfile",
)
"""Taken for modules even if no block imports them. Others, such as `token`, are as often a variable."""
AT_HAND = frozenset({*sys.stdlib_module_names, "pytest"})
"""What an example may import besides the library."""


@dataclass(frozen=True)
class Block:
    line: int
    """Of its first line of code."""
    text: str
    is_session: bool
    """It has `>>>` prompts and their output."""
    code: str
    tree: ast.Module


@dataclass(frozen=True)
class Example:
    block: Block
    prelude: str
    """The imports that it takes for granted."""
    modules: tuple[syntax.Import, ...]
    """What it imports from the library."""
    may_raise: tuple[int, ...]
    """The first lines of statements whose comments speak of an error."""


def blocks(spec: Spec) -> list[Block]:
    """Those that parse as Python."""
    found = []
    for token in spec.tokens:
        if token.type not in ("fence", "code_block") or not token.map:
            continue
        text, language = textwrap.dedent(token.content), [*token.info.lower().split(), ""][0]
        is_session = bool(re.search(r"^>>> ", text, re.MULTILINE))
        if language in _LANGUAGES or (is_session and not language):
            try:
                steps = doctest.DocTestParser().get_examples(text) if is_session else ()
                code = "".join(step.source for step in steps) if is_session else text
                line = token.map[0] + 1 + (token.type == "fence")
                found.append(Block(line, text, is_session, code, syntax.parse(code)))
            except (SyntaxError, ValueError):
                continue
    return found


def runnable(found: Sequence[Block], library: Collection[str]) -> list[Example]:
    """The blocks that use these top-level modules, and lack nothing but imports that other blocks show."""
    shown = {name: f"import {name}" for name in (*_FAMILIAR, *library)}
    exported = set()
    for block in reversed(found):  # so that the first import of a name holds
        for name, top, statement in _bindings(block.tree):
            if top in library:
                shown[name] = statement
                exported.add(name)
            elif top in AT_HAND and name not in exported:
                shown[name] = statement

    examples = []
    for block in found:
        free = _free_names(block.code)
        if free is None or not free <= shown.keys() or _is_listing(block, exported):
            continue
        prelude = "".join(f"{shown[name]}\n" for name in sorted(free))
        imported = [*syntax.imports(block.tree), *syntax.imports(syntax.parse(prelude))]
        own = tuple(each for each in imported if each.top in library)
        if own and all(each.top in library or each.top in AT_HAND for each in imported):
            examples.append(Example(block, prelude, own, () if block.is_session else tuple(_may_raise(block))))
    return examples


def disputes(text: str, blocks: Iterable[Block]) -> dict[int, str]:
    """By the example's first line: why a worker says that it cannot pass. The worker may name any of its lines."""
    said = [(int(line), why.strip()) for line, why in _DISPUTE.findall(text)]
    return {
        block.line: why
        for block in blocks
        for line, why in said
        if 0 <= line - block.line < len(block.text.splitlines())
    }


def _bindings(tree: ast.Module) -> Iterator[tuple[str, str, str]]:
    """Each imported name, its top-level module, and a statement that imports it alone."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, top, f"import {ast.unparse(alias)}"
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            for alias in node.names:
                statement = f"from {node.module} import {ast.unparse(alias)}"
                yield alias.asname or alias.name, node.module.partition(".")[0], statement


def _free_names(code: str) -> set[str] | None:
    """What it uses and does not define. None if it does not compile."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "example", "exec", dont_inherit=True)
            top = symtable.symtable(code, "example", "exec")
    except SyntaxError:
        return None
    tables, used = [top], set[str]()
    for table in tables:
        tables += table.get_children()
        used.update(each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced())
    return used - _GIVEN - {each.get_name() for each in top.get_symbols() if each.is_assigned() or each.is_imported()}


def _is_listing(block: Block, exported: Collection[str]) -> bool:
    """It shows how a part of the library is declared, and not how it is used."""
    body = block.tree.body
    defined = [node.name for node in body if isinstance(node, syntax.Function | ast.ClassDef)]
    if any(isinstance(node, ast.ImportFrom) and node.level for node in body):
        return True
    if any(name in exported for name in defined):
        return True
    is_inert = all(isinstance(node, syntax.Function | ast.ClassDef | ast.Import | ast.ImportFrom) for node in body)
    return bool(defined) and is_inert and not any(name.startswith("test") for name in defined)


def _may_raise(block: Block) -> Iterator[int]:
    """A comment counts on the statement's own lines, or alone on the line before or after."""
    lines = ["", *block.text.split("\n"), ""]
    for node in block.tree.body:
        first, last = node.lineno, node.end_lineno or node.lineno
        near = [line for line in (lines[first - 1], lines[last + 1]) if line.startswith("#")]
        if isinstance(node, ast.Expr) and any(map(_RAISES.search, [*lines[first : last + 1], *near])):
            yield block.line + first - 1
