"""The worker `handoff`."""

import json
import subprocess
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
    code, _, stderr = cli(*flags)
    assert code == 3 and stderr.count("undid the edit of test.txt, a.old, which is outside the brief") == 1
    assert "a.new:3: `any`" in brief.read_text() and (folder / "test.txt").read_text() == "adds up\n"
    assert "outside the brief" not in cli(*flags)[2] and waiting() == first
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


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, errors="replace", check=True).stdout


def test_edits_can_be_seen_and_checked_before_they_are_submitted(make, cli):
    project = make({"key.txt": "SECRET"}, a="too hard")
    flags = ("run", f"--worker={toy.CASTER}", "--worker=handoff", "--exclude=key.txt", "-C", project.folder)
    check = ("-C", project.folder, "check", "--handoff")
    assert "No unit waits" in cli(*check)[2]
    cli(*flags)
    (handoff,) = orchestrator.status(project.folder).handoffs
    assert f"stepstone -C {project.folder} check --handoff" in handoff.brief.read_text()

    # An edit outside the brief is reported though no target was saved.
    (handoff.folder / "test.txt").write_text("my test")
    code, _, stderr = cli(*check)
    assert code == 2 and "undid the edit of test.txt" in stderr and "No handoff has a saved edit" in stderr

    (handoff.folder / "a.new").write_text("module a\ntyped a\ntype any\n")
    code, stdout, _ = cli(*check)
    assert code == 1 and "a.new:3: `any`" in stdout
    assert git(handoff.folder, "status", "--porcelain") == " M a.new\n"
    assert "-untyped a\n-too hard\n-end of a\n+typed a\n+type any\n" in git(handoff.folder, "diff")
    assert "SECRET" not in git(handoff.folder, "cat-file", "--batch-all-objects", "--batch")

    (handoff.folder / "a.new").write_text("module a\ntyped a\n")
    assert json.loads(cli(*check, "--json")[1])["passed"]
    waiting = orchestrator.status(project.folder)
    assert (waiting.files.migrated, waiting.handoffs, waiting.lost_calls) == (0, (handoff,), 0)
    assert cli(*flags)[0] == 0


def test_pending_edits_survive_a_new_commit(make, cli):
    project = make(a="too hard", b="too hard", easy="")
    flags = ("run", f"--worker={toy.CASTER}", "--worker=handoff", "-C", project.folder)
    cli(*flags)
    a, b = (each.folder for each in orchestrator.status(project.folder).handoffs)
    (a / "a.new").write_text("module a\ntyped a\ntoo hard\nend of a\ntype mine\n")
    (b / "b.new").write_text("module b\ntyped b\ntoo hard\nend of b\ntype any\n")
    cli(*flags)  # One is accepted and waits for its layer, and the other is rejected.

    project.commit({"b.old": "module b\nuntyped b\ntoo hard\nnew line\nend of b\n"})
    code, _, stderr = cli(*flags)

    (handoff,) = orchestrator.status(project.folder).handoffs
    assert code == 3 and "carried your pending edits of b.new" in stderr and handoff.folder != b
    assert (handoff.folder / "b.new").read_text() == "module b\ntyped b\ntoo hard\nnew line\nend of b\ntype any\n"
    (handoff.folder / "b.new").write_text("module b\ntyped b\n")
    assert cli(*flags)[0] == 0 and project.read("stepstone/tests-agents-toy-Task", "a.new").endswith("type mine\n")


def test_a_pending_edit_of_a_line_that_a_new_commit_changes_is_set_aside(make, cli):
    project = make(a="too hard")
    flags = ("run", "--worker=handoff", "-C", project.folder)
    cli(*flags)
    (first,) = orchestrator.status(project.folder).handoffs
    mine = "module a\ntyped a\ntoo hard\nend of a\n"
    (first.folder / "a.new").write_text(mine)

    project.commit({"a.old": "module a\nuntyped a, and more\ntoo hard\nend of a\n"})
    code, _, stderr = cli(*flags)

    (second,) = orchestrator.status(project.folder).handoffs
    aside = second.brief.parent / "set-aside/1"
    assert code == 3 and f"changed lines of a.new that you had edited; your version is in {aside}" in stderr
    assert (aside / "a.new").read_text() == mine and "untyped a, and more" in (second.folder / "a.new").read_text()


def test_plan_refuses_to_learn_rules_from_a_person_as_run_does(make, cli):
    code, _, stderr = cli("plan", "--worker=handoff", "--learn-rules", "-C", make(a="").folder)

    assert code == 2 and "--learn-rules needs a model" in stderr
