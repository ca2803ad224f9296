"""What an agent is told about this task."""

INSTRUCTIONS = """\
The task is to annotate Python. Each file keeps its path. The gates demand:

1. No error from `mypy --strict`. The project's own settings for mypy are ignored.
2. No `Any`, also not through an alias or as `Callable[..., T]`. No `type: ignore`, `# mypy:` comment or \
`no_type_check`, and no value of type `Never`.
3. The same program: with its types erased, each file is its original. Keep every statement, name and comment. Do not \
add an `assert` or a check, rename a variable, or reorder code.

You may add annotations, bare declarations such as `name: str`, `typing.cast("T", value)`, overloads, type variables, \
aliases, protocols, typed dictionaries and `Generic[T]`, under names that the file does not use yet. Start with \
`from __future__ import annotations`. Import what is not in the standard library under `if TYPE_CHECKING:`. \
`from a import b` may become `from a import b as b`, to export it. Add no annotation that the program reads, as a \
dataclass does for its fields and a framework for a function that it is given. In a module that has an `import *`, or \
that one reads, import under a private name, as in `from typing import cast as _cast`.

FastAPI ignores the annotation of a parameter whose default is `Depends(f)`, and the result of a dependency or of a \
route that has `response_model=`. Others may return only `None` or a `Response` class, unquoted. Django's views, \
forms and admins take no type arguments when the program runs. So before such a class, write `_Base = \
ListView[Book]` under `if TYPE_CHECKING:` and `_Base = ListView` under `else:`, and derive it from `_Base`.

Write the types that a maintainer would. Take abstract types such as `Iterable` where the code allows, prefer a \
precise type to `object`, and a declaration to a cast. If an error cannot go without changing the code, leave it \
and mend the others: the patch with the fewest errors is kept."""
