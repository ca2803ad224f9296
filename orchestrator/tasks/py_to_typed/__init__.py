"""The task `py-to-typed`: untyped Python to `mypy --strict`."""

from orchestrator.tasks.py_to_typed.task import PyToTyped

__all__ = ["PyToTyped"]
