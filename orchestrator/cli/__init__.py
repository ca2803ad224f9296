"""The command line. Each verb has a file, which parses its arguments, calls the API and renders the result."""

import atexit
import gc
import signal
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orchestrator.cli.verbs import app

__all__ = ["app", "main"]


def main() -> None:
    try:
        import fcntl  # noqa: F401 - the locks need it, and only Windows lacks it
    except ImportError:
        print("stepstone does not run on Windows. Run it in WSL, or on Linux or macOS.", file=sys.stderr)
        raise SystemExit(2) from None
    # Looking for cycles among what the imports make took a third of the start, and as long again on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        # A file's name need not fit the terminal's encoding.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    if "query" in sys.argv[1:4]:
        from orchestrator.cli import shortcut

        if shortcut.answered(sys.argv[1:]):
            return
    from orchestrator.cli.verbs import app

    app(prog_name="stepstone")


if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any name.

    def __getattr__(name):
        if name != "app":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from orchestrator.cli.verbs import app

        return app
