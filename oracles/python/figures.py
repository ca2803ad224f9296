"""Counts how good a tree's types are. The names are those of the TypeScript figures, where they mean the same."""

import ast
from collections import Counter
from collections.abc import Iterable

from oracles.python.source import Function, Source, last_name, parameters, type_parts


def count(sources: Iterable[Source], lines: int) -> dict[str, float]:
    """`lines` are those of the originals."""
    counts = Counter(dict.fromkeys(("parameters", "vague_parameters", "assertions", "forced_casts"), 0))
    for source in sources:
        methods = {each for node in ast.walk(source.tree) if isinstance(node, ast.ClassDef) for each in node.body}
        for node in ast.walk(source.tree):
            if isinstance(node, ast.Call) and source.is_cast(node):
                counts.update(assertions=1, forced_casts=int(source.is_cast(node.args[1])))
            elif isinstance(node, Function) and not node.type_comment:
                is_bound = node in methods and "staticmethod" not in map(last_name, node.decorator_list)
                own = parameters(node)[int(is_bound and bool(node.args.args or node.args.posonlyargs)) :]
                # `__eq__` must take any object.
                vague = [] if node.name in ("__eq__", "__ne__") else [each for each in own if _is_vague(each)]
                counts.update(parameters=len(own), vague_parameters=len(vague))

    def per_hundred(part: int, whole: int) -> float:
        return round(100 * part / whole, 2) if whole else 0.0

    return {
        "lines": lines,
        **counts,
        "vague_parameters_percent": per_hundred(counts["vague_parameters"], counts["parameters"]),
        "assertions_per_100_lines": per_hundred(counts["assertions"], lines),
    }


def _is_vague(parameter: ast.arg) -> bool:
    if parameter.annotation is None:
        return True
    parts = [part for part in type_parts(parameter.annotation) if isinstance(part, ast.Name | ast.Attribute)]
    return bool(parts) and {last_name(part) for part in parts} <= {"object", "Any", "Optional"}
