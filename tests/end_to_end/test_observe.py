"""A server with no tests, which a person uses and then stops."""

import json
import os
import re
import signal
import urllib.request

import pytest

from tests.end_to_end.shop import BRANCH
from tests.engine.harness import Project, is_alive

pytestmark = pytest.mark.slow

FILES = {
    ".gitignore": "node_modules\n.env\n",
    "package.json": json.dumps({"private": True, "scripts": {"start": "node --env-file=.env server.js"}}),
    "server.js": """'use strict';
const http = require('http');
const { wrap } = require('./notes');
const server = http.createServer((request, response) => {
  console.log('asked for ' + request.url);
  response.end(JSON.stringify(wrap(JSON.parse(String(request.headers.note)))));
});
server.listen(Number(process.env.PORT), '127.0.0.1', () => {
  console.log('process ' + process.pid + ' has ' + JSON.stringify(server.address()));
});
""",
    "notes.js": "'use strict';\nexports.wrap = (note) => [note.text];\nexports.keep = (count) => [count];\n",
}
SEED = """node -e "require('./notes').keep(JSON.parse('1'))\""""


def test_a_server_is_recorded_until_ctrl_c_and_a_later_command_adds_to_that(tmp_path):
    project = Project.create(tmp_path / "project", FILES)
    (project.folder / ".env").write_text("PORT=0\n")

    refused = project.stepstone("run", "--observe", "npm start")
    assert refused.returncode == 2 and "Traceback" not in refused.stderr
    assert "`npm start` could not be recorded" in refused.stderr and "add --lend .env" in refused.stderr

    with project.started("run", "--observe", "npm start", "--lend", ".env") as run:
        said = ""
        while not (started := re.search(r'process (\d+) has .*"port":(\d+)', said)):
            said += (line := run.stderr.readline())
            assert line, said
        request = urllib.request.Request(f"http://127.0.0.1:{started[2]}/private", headers={"note": '{"text":"diary"}'})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            assert response.read() == b'["diary"]'
        os.killpg(run.pid, signal.SIGINT)
        # The recording is stored by now, so this run need not finish.
        while "reached 3 of 4 functions" not in said:
            said += (line := run.stderr.readline())
            assert line, said
        assert "Working out" in run.stderr.readline()
    assert "press Ctrl-C" in said and "asked for /private" in said and not is_alive(int(started[1]))

    later = project.stepstone("run", "--observe", SEED, "--observe", "true", "--observe", "npm start")
    assert later.returncode == 0, later.stdout + later.stderr
    assert "Using the stored recording of `npm start`" in later.stderr
    assert "`true` ran none of the sources" in later.stdout
    assert "Together, the recordings reached 4 of 4 functions" in later.stdout
    notes = project.read(BRANCH, "src/notes.ts")
    assert "text: string" in notes and "count: number" in notes
    stored = b"".join(file.read_bytes() for file in project.store.parent.glob("store.db*"))
    assert b"diary" not in stored and b"for /private" not in stored
