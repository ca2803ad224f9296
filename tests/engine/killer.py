"""Sends this process SIGKILL, `delay` seconds after a step is reached for the `count`-th time.

The step `any` counts them all.
"""

import itertools
import os
import signal
import threading

from orchestrator import cli
from orchestrator.runtime import crash_points


def arm(step, count, delay):
    counter = itertools.count(1)

    def kill():
        os.kill(os.getpid(), signal.SIGKILL)

    def hook(reached):
        if step in (reached, "any") and next(counter) == count:
            threading.Timer(delay, kill).start() if delay else kill()

    crash_points.hooks.append(hook)


def main(step, count, delay):
    arm(step, count, delay)
    cli.main()
