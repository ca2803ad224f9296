"""`stepstone mcp`, through the SDK's own client. The agent is a script, so this shows nothing of any model's skill."""

import json
import os
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import orchestrator
from orchestrator.mcp_server import tools
from orchestrator.mcp_server.session import Session
from tests.agents import toy
from tests.engine.harness import Project


@contextmanager
def agent_in(project, *flags):
    """Yields a function that calls a tool, and waits for as long as it is told to."""
    arguments = ["-m", "orchestrator", "-C", str(project.folder), "mcp", *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool, **arguments):
            result = portal.call(client.call_tool, tool, arguments)
            text = "error: " * result.is_error + result.content[0].text
            return text + call("next_unit") if "is still working" in text else text

        yield call


def whole(**texts):
    return [{"path": f"src/lib/{name}.ts", "new": text} for name, text in texts.items()]


USERS = ("greet", "shout", "size")
USER = """\
export function parse(text) {
  return { name: text, nick: text.length > 3 ? text.slice(0, 3) : null };
}

export function isUser(value) {
  return typeof value === 'object' && value !== null && 'name' in value;
}

export function visit(text, done) {
  done(parse(text));
}
"""
DEPENDANT = """\
import { parse, visit } from './user.js';

export function NAME(text) {
  visit(text, (user) => user);
  return parse(text).name;
}
"""
TEST = """\
import test from 'node:test';
import assert from 'node:assert';
import { greet } from '../lib/greet.js';

test('greets', () => assert.equal(greet('Al'), 'Al'));
"""
LOOSE_USER = (
    USER.replace("parse(text) {", "parse(text: string): object {")
    .replace("(value)", "(value: unknown)")
    .replace("(text, done)", "(text: string, done: (user: object) => void)")
)
SHARED_USER = "export interface User {\n  name: string;\n  nick: string | null;\n}\n\n" + LOOSE_USER.replace(
    ": object", ": User"
)


def dependant(name, *, casts):
    text = DEPENDANT.replace("NAME(text)", f"{name}(text: string)")
    return text.replace("parse(text).name", "(parse(text) as { name: string }).name") if casts else text


@pytest.mark.slow
def test_an_agent_migrates_a_sample_and_polishes_it_by_changes_under_the_real_gates(tmp_path):
    manifest = {"name": "users", "private": True, "type": "module", "scripts": {"test": "node --test"}}
    files = {f"lib/{name}.js": DEPENDANT.replace("NAME", name) for name in USERS}
    files |= {"package.json": json.dumps(manifest), "lib/user.js": USER, "test/a.test.js": TEST}
    project = Project.create(tmp_path / "users", files)

    with agent_in(project, "--worker=handoff") as call:
        assert "Write `src/lib/user.ts`" in call("next_unit")
        call("edit", edits=whole(user=LOOSE_USER.replace("unknown", "any").replace("> 3", "> 4")))
        rejection = call("submit")
        assert "were rejected" in rejection and "`any`" in rejection and "`4` was `3`" in rejection
        call("edit", edits=whole(user=LOOSE_USER))
        for name in USERS:
            assert f"Write `src/lib/{name}.ts`" in call("submit")
            call("edit", edits=whole(**{name: dependant(name, casts=True)}))

        assert "# Unit lib/greet.js" in (brief := call("submit")) and "assertions 3," in brief
        assert "src/lib/greet.ts:5: parse(text) as { name: string }" in brief
        migrated = orchestrator.status(project.folder).commit

        # The dependants alone do not compile, and the tests find a type out that is too narrow.
        call("edit", edits=whole(**{name: dependant(name, casts=False) for name in USERS}))
        assert "TS2339" in call("check")
        lie = SHARED_USER.replace("string | null", "string").replace(": null };", ": null } as User;")
        call("edit", edits=whole(user=lie))
        assert "The gates pass: assertions 3 to 1" in call("check")
        assert "the types hold gate fails" in call("submit")
        call("edit", edits=whole(user=SHARED_USER))
        brief = call("submit")
        assert "Polish: kept a change" in brief and "# Unit lib/user.js" in brief

        # The next change starts from that one, and a guard for its type is a gain.
        assert "export interface User" in brief and "src/lib/user.ts:10: value: unknown" in brief
        assert "src/lib/size.ts:5: parse(text)" in brief
        assert "src/lib/shout.ts:4: visit gets (user: User) => User" in brief
        guard = {"path": "src/lib/user.ts", "old": "(value: unknown)", "new": "(value: unknown): value is User"}
        call("edit", edits=[guard])
        ending = call("submit")
        assert "type guards 0 to 1" in ending and "The run has finished" in ending

    result = orchestrator.status(project.folder)
    assert (result.state, result.figures["assertions"], result.lost_calls) == ("passed", 0, 0)
    assert project.git("log", "--format=%s", f"{migrated}..{result.branch}").splitlines() == [
        "Polish the types of 1 file",
        "Polish the types of 4 files",
    ]


def test_withheld_files_stay_unseen_and_a_session_leaves_a_handoff(make, cli):
    project = make(
        {".gitignore": "", "key.txt": "SECRET", "hid.old": "untyped too hard SECRET\n"}, a="too hard", b="hard"
    )
    project.commit({".gitignore": "hid.old\n"})
    flags = (f"--worker={toy.CASTER}", "--exclude=key.txt")

    with agent_in(project, *flags) as call:
        assert "No unit is open. Call next_unit." in call("check")
        said = [call("next_unit"), call("read", path="."), call("query", what="search", text="SECRET")]
        assert "# Unit a.old" in said[0] and "a.new" in said[1].split() and "key.txt" not in said[1]
        for path in ("key.txt", "hid.old", "../lent.json", str(project.folder / "key.txt")):
            assert call("read", path=path).startswith("error: ")
        edits = [{"path": "a.new", "old": "untyped", "new": "typed"}, {"path": "test.txt", "new": ""}]
        assert "test.txt is outside the brief" in call("edit", edits=edits) and "still untyped" in call("check")
        misspelled = call("edit", edits=[{"path": "a.new", "old_string": "untyped", "new": "typed"}])
        assert misspelled.startswith("error: ") and "old_string" in misspelled and "still untyped" in call("check")
        call("edit", edits=edits[:1])
        assert "The gates pass" in call("check")

    # The command line takes up what the agent left, and the next session what that left.
    assert orchestrator.status(project.folder).lost_calls == 0
    assert cli("run", *flags, "--worker=handoff", "--polish", "-C", project.folder)[0] == 3
    with agent_in(project, *flags) as call:
        said += [call("next_unit"), call("query", what="blocked"), call("query", what="symbol", text="hid.old")]
        said.append(call("decline", reason="good enough", end_polish=True))

    assert "# Unit b.old" in said[3] and "2 of 3 files migrated" in said[-1] and "The run has finished" in said[-1]
    assert "SECRET" not in "".join(said) and "hid." not in "".join(said)


def test_a_run_that_takes_long_answers_at_once_with_the_next_step(make, monkeypatch):
    monkeypatch.setattr(tools, "PATIENCE", 0)
    session = Session(make(a="").folder, {})  # Nothing does its work, so its run never comes to a unit.

    assert tools.Tools(session).next_unit().endswith("Call next_unit to go on waiting.")


def test_without_the_extra_the_error_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    code, stdout, stderr = cli("mcp")

    assert (code, stdout) == (2, "") and "pip install '.[mcp]'" in stderr
