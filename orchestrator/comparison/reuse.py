"""The Discovery Reuse Rate: the share of modules that use a type from a dependency in the scope."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping

from orchestrator.planner.paths import join

_IMPORT = re.compile(
    r"""\b(?:import|export)\s+(?P<clause>[^;"'()=]+?)\s*\bfrom\s*["'](?P<es>[^"']+)["']
    |\b(?:import|const|let|var)\s+(?P<binding>(?:type\s+)?[\w$]+|\{[^{}]*\})\s*=\s*require\(\s*["'](?P<cjs>[^"']+)["']
    |(?<!typeof\ )\bimport\(\s*["'](?P<inline>[^"']+)["']\s*\)\.(?P<member>[\w$]+)""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"/\*.*?\*/|(?<![:\\])//[^\n]*", re.DOTALL)
_DECLARED = re.compile(r"\b(?:interface|type|enum|class)\s+([\w$]+)")
_BEFORE_TYPE = r"(?:[:<]|(?<![|&])[|&]|\b(?:as|extends|implements|typeof)\s)\s*"


def rate(imports: Mapping[str, Collection[str]], texts: Mapping[str, str]) -> float | None:
    """Both are by source path. `texts` has the files that were migrated. None if no module has such a dependency."""
    dependent = [file for file, others in imports.items() if any(each in imports and each != file for each in others)]
    if not dependent:
        return None
    stems = {posixpath.splitext(file)[0]: text for file, text in texts.items()}

    def reuses(file: str) -> bool:
        if file.endswith(".py"):
            return _python(texts[file], {each: texts[each] for each in imports[file] if each in texts and each != file})
        return _typescript(file, _COMMENT.sub("", texts[file]), stems)

    return sum(file in texts and reuses(file) for file in dependent) / len(dependent)


def _typescript(file: str, text: str, stems: Mapping[str, str]) -> bool:
    body = _IMPORT.sub("", text)
    for found in _IMPORT.finditer(text):
        specifier = found["es"] or found["cjs"] or found["inline"]
        path = join(posixpath.dirname(file), specifier)
        tries = (path, re.sub(r"\.[cm]?[jt]sx?$", "", path), join(path, "index"))
        other = next((stems[each] for each in tries if each in stems), None)
        if other is None or not specifier.startswith("."):
            continue
        names = set(re.findall(r"[\w$]+", found["clause"] or found["binding"] or found["member"])) - {"as"}
        if "type" in names or names.intersection(_DECLARED.findall(other)):
            return True
        if any(re.search(rf"{_BEFORE_TYPE}{re.escape(name)}(?![\w$])", body) for name in names):
            return True
    return False


def _python(text: str, dependencies: Mapping[str, str]) -> bool:
    """It imports one of their classes by name, or has a name that they define in an annotation."""
    own, others = _parsed(text), [node for each in dependencies.values() for node in _parsed(each).body]
    classes = {node.name for node in others if isinstance(node, ast.ClassDef)}
    targets = [target for node in others if isinstance(node, ast.Assign) for target in node.targets]
    targets += [node.target for node in others if isinstance(node, ast.AnnAssign)]
    defined = classes | {target.id for target in targets if isinstance(target, ast.Name)}
    imported = {alias.name for node in ast.walk(own) if isinstance(node, ast.ImportFrom) for alias in node.names}
    local = {node.name for node in own.body if isinstance(node, ast.ClassDef)}
    return bool(imported & classes or (defined - local).intersection(_annotated(own)))


def _annotated(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
            yield from re.findall(r"\w+", ast.unparse(annotation))


def _parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])
