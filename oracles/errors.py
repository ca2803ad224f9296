"""Failures that a user can act on. Any other exception is our bug."""

from oracles.masking import masked


class StepstoneError(Exception):
    """One sentence on what is wrong, and one on what to do next."""

    exit_code = 2

    def __init__(self, message: str, next_step: str) -> None:
        message = masked(message)  # It may quote a command's output.
        super().__init__(f"{message} {next_step}")
        self.message = message
        self.next_step = next_step


class Stopped(StepstoneError):
    """The run cannot go on now, and the same command resumes it."""

    exit_code = 3
