"""The worker `handoff`."""

import json
from pathlib import Path

import orchestrator
from tests.agents import toy
from tests.agents.scripts import reasons


def test_units_are_handed_out_judged_and_handed_back_until_they_pass(make, cli):
    project = make({"mes données/é.old": "untyped é\r\ntoo hard\r\n"}, a="too hard", b="use a|too hard", easy="")
    flags = ("run", f"--worker={toy.CASTER}", "--worker=handoff", "--attempts=1", "-C", project.folder)

    def waiting():
        code, stdout, _ = cli(*flags, "--json")
        assert code == 3
        return {each["unit"]: (Path(each["folder"]), Path(each["brief"])) for each in json.loads(stdout)["handoffs"]}

    code, stdout, stderr = cli(*flags)
    first = {each.unit: (each.folder, each.brief) for each in orchestrator.status(project.folder).handoffs}
    (folder, brief), (accented, _) = first["a.old"], first["mes données/é.old"]
    assert code == 3 and f"read: {brief}\n    edit: {folder}" in stdout and "2 units wait for your edits" in stderr
    assert "a.new:2: still untyped" in brief.read_text() and (folder / "a.new").read_text().endswith("type draft\n")

    # One unit gets a wrong edit and an edited test, while the other still waits. `clean` loses nothing.
    (folder / "a.new").write_text("module a\ntyped a\ntype any\n")
    (folder / "test.txt").write_text("my test")
    (folder / "a.old").write_text("the wrong file")
    orchestrator.clean(project.folder)
    assert waiting() == first
    assert (
        "writes outside its brief: test.txt" in brief.read_text() and (folder / "test.txt").read_text() == "adds up\n"
    )
    assert (brief.parent / "set-aside/1/test.txt").read_text() == "my test"
    assert (brief.parent / "set-aside/1/a.old").read_text() == "the wrong file"

    # Saving the file as it is asks for a verdict, and no limit of attempts applies to a person.
    (folder / "a.new").write_text((folder / "a.new").read_text())
    (accented / "mes données/é.new").write_text("typed é\ntoo hard\n")
    assert list(waiting()) == ["a.old"] and "a.new:3: `any`" in brief.read_text()

    (folder / "a.new").write_text("module a\ntyped a\n")
    ((_, last),) = waiting().values()
    assert "## Declarations of a.old" in last.read_text()
    last.with_name("DECLINE").write_bytes(b"\xef\xbb\xbfnot today\r\n")
    assert cli(*flags).code == 1

    result = orchestrator.status(project.folder)
    assert (result.files.migrated, result.handoffs, result.lost_calls, result.cost_usd) == (3, (), 0, 0)
    assert "it was declined in its handoff: not today" in reasons(result, "b.old")
    assert project.read(result.branch, "mes données/é.new") == "typed é\r\ntoo hard\r\n"
    orchestrator.clean(project.folder)
    assert not folder.exists()
