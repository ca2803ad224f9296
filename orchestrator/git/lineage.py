"""The commits that lead up to one."""

from typing import NamedTuple

from orchestrator.git.repository import Repository


class Commit(NamedTuple):
    name: str
    subject: str


def first_parents(repository: Repository, tip: str, count: int) -> list[Commit]:
    """The last `count` up to `tip`, the oldest first. There may be fewer."""
    options = ("--first-parent", "--reverse", f"--max-count={count}", "--encoding=UTF-8", "--format=%x00%H%x00%s%x00")
    fields = repository.git.run("rev-list", *options, tip, "--").decode(errors="replace").split("\0")
    return list(map(Commit, fields[1::3], fields[2::3]))
