"""The pairs in tests/fixtures/pairs: each JavaScript file, and beside it what the compiler worker makes of it.

`make pairs` writes the TypeScript again. `test.js` there is what the worker observes.
"""

import tempfile
from pathlib import Path

from tests.worker.harness import migrate

FOLDER = Path(__file__).parent.parent / "fixtures/pairs"
TEST = (FOLDER / "test.js").read_text()
SOURCES = {file.name: file.read_text() for file in sorted(FOLDER.glob("*.js")) if file.name != "test.js"}


def migrated(scratch):
    return migrate(scratch, SOURCES, TEST, entries=["index.js"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for source, text in migrated(Path(name)).text.items():
            (FOLDER / source).with_suffix(".ts").write_text(text)
