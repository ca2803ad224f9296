"""A process that runs one assignment, and is killed a given time after its first layer begins."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

from orchestrator.comparison.assignment import Assignment
from orchestrator.results import Event


def main(assignment: Assignment, delay: float) -> None:
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
    timer.daemon = True

    def listen(event: Event) -> None:
        if event.kind == "layer" and timer.ident is None:
            timer.start()

    with assignment.opened(listen) as sitting:
        sitting.finish()


if __name__ == "__main__":
    main(Assignment.model_validate(json.loads(Path(sys.argv[1]).read_text())), float(sys.argv[2]))
