"""Small Python projects."""

import textwrap
from dataclasses import dataclass

from oracles.python.source import Source


@dataclass
class Tree:
    files: dict

    def paths(self):
        return sorted(self.files)

    def read(self, path):
        content = self.files[path]
        return content.encode() if isinstance(content, str) else content

    def __contains__(self, path):
        return path in self.files


def source(text, path="a.py"):
    return Source(path, textwrap.dedent(text).lstrip("\n").encode())
