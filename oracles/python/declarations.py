"""What a module offers to others: its signatures and annotated names, without the code."""

import ast

from oracles.python.erasure import declared_type
from oracles.python.source import Function, Source, parse, within_scope


def declarations(source: Source) -> str:
    return ast.unparse(ast.Module(_declared(source, parse(source.text).body), [])) + "\n"


def _declared(source: Source, body: list[ast.stmt]) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.If | ast.Try):
            kept += _declared(source, statement.body)
        elif isinstance(statement, Function):
            attributes = (each for each in within_scope(statement) if isinstance(each, ast.AnnAssign))
            kept += [
                ast.AnnAssign(ast.Name(each.target.attr), each.annotation, None, 1)
                for each in attributes
                if isinstance(each.target, ast.Attribute)
            ]
            statement.body = [ast.Expr(ast.Constant(...))]
            kept.append(statement)
        elif isinstance(statement, ast.ClassDef):
            statement.body = _declared(source, statement.body) or [ast.Pass()]
            kept.append(statement)
        elif isinstance(statement, ast.Import | ast.ImportFrom) or declared_type(source, statement):
            kept.append(statement)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            if statement.value and not isinstance(statement.value, ast.Constant):
                statement.value = ast.Constant(...)
            kept.append(statement)
    return kept
