"""How large and how deep a source may be. Compilers recurse on a syntax tree, and hold many times a file's size."""

LARGEST = 1_000_000
"""Bytes."""
DEEPEST = 500
"""Levels of the syntax tree. Each link of a chain, such as `a + b + c`, `a.b.c` or `else if`, is one."""
LITERAL = 8
"""The levels of a JavaScript object or array. The time to check nested ones grows with the cube of their depth."""


def too_large(size: int, limit: int = LARGEST) -> str:
    return f"is too large: {size:,} bytes, and the limit is {limit:,}"


TOO_DEEP = f"is nested too deeply: past the limit of {DEEPEST} levels, counting each link of a chain"
