"""The annotations that FastAPI ignores on a function whose others it reads."""

import ast

from oracles.python.source import Function, Source, bound_by, within_scope

INJECTORS = ("Depends", "Security")
_RESPONSES = ("fastapi.responses.", "starlette.responses.", "fastapi.Response")


def dependency_of(source: Source, default: ast.AST | None) -> ast.expr | None:
    """`f` for `Depends(f)`. A bare `Depends()` has none: it calls the annotation."""
    if not isinstance(default, ast.Call):
        return None
    module, _, name = source.full_name(default.func).rpartition(".")
    given = [*default.args[:1], *(each.value for each in default.keywords if each.arg == "dependency")]
    is_injected = name in INJECTORS and module.partition(".")[0] == "fastapi"
    return given[0] if is_injected and given and isinstance(given[0], ast.Name | ast.Attribute | ast.Call) else None


def injected(source: Source, function: Function) -> dict[ast.arg, ast.expr]:
    """The parameters that get the result of a dependency whatever their annotation is, each with that dependency."""
    args = function.args
    positional = zip(reversed([*args.posonlyargs, *args.args]), reversed(args.defaults), strict=False)
    return {
        parameter: dependency
        for parameter, default in (*positional, *zip(args.kwonlyargs, args.kw_defaults, strict=True))
        if (dependency := dependency_of(source, default))
        and not (parameter.annotation and "Annotated" in ast.unparse(parameter.annotation))
    }


def makes_no_model(source: Source, function: Function, result: ast.expr) -> bool:
    """Whether a route with this result has no response model, as it has none without one.

    Only a value will do. Some versions make a model of the text "None", and of a name that they cannot resolve.
    """
    if source.postpones_annotations or any(isinstance(it, ast.Yield | ast.YieldFrom) for it in within_scope(function)):
        return False
    if isinstance(result, ast.Constant):
        return result.value is None
    imports = (each for each in source.tree.body if isinstance(each, ast.Import | ast.ImportFrom))
    is_loaded = ast.unparse(result).partition(".")[0] in {bound_by(alias) for each in imports for alias in each.names}
    name = source.full_name(result)
    return is_loaded and name.startswith(_RESPONSES) and name.endswith("Response")
