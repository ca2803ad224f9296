"""Ways to put a scripted model together, and to read what became of it."""

from tests.agents import toy


def reasons(result, file):
    return " | ".join(finding.reason for finding in result.blocked if finding.file == file)


def by_unit(**scripts):
    return lambda asked: scripts.get(asked.unit.removesuffix(".old"), toy.at_once)(asked)


def in_order(*turns):
    """Each is a reply, or a function that gives one. The last is repeated."""
    left = list(turns)

    def script(asked):
        turn = left.pop(0) if left[1:] else left[0]
        return turn(asked) if callable(turn) else turn

    return script
