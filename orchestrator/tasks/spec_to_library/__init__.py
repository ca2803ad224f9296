"""From a specification and an empty tree to an installable Python library."""

from orchestrator.tasks.spec_to_library.task import SpecToLibrary

__all__ = ["SpecToLibrary"]
