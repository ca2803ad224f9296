"""The load of unsettled things on a module."""


def stress(unmigrated: int, conflicts: int, changed: int, casts: int, failures: int) -> int:
    """Its imports that it saw unmigrated, its errors of conflict, its imports that changed after it was written, the
    forced casts in its imports, and its failed attempts. All weigh the same.
    """
    return unmigrated + conflicts + changed + casts + failures
