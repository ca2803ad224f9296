"""What a user does on our branches."""

import subprocess

import pytest

from tests.engine.harness import AUTHOR

WAYS = ["squash", *(pytest.param(how, marks=pytest.mark.slow) for how in ("merge", "rebase"))]


def commit_on(project, branch, files, message="Mine"):
    project.git("switch", "--quiet", branch)
    commit = project.commit(files, message)
    project.git("switch", "--quiet", "main")
    return commit


def edit_on(project, branch, path, old, new, message="Mine"):
    text = project.read(branch, path)
    assert old in text
    return commit_on(project, branch, {path: text.replace(old, new)}, message)


def own_commits(project, branch):
    """Their subjects, the oldest first."""
    return project.git("log", "--reverse", "--format=%s", f"--author={AUTHOR}", f"main..{branch}").splitlines()


def branches(project):
    return project.git("for-each-ref", "--format=%(refname:short)", "refs/heads/stepstone").splitlines()


def resolve(project, command, path, text):
    """Follow the advice for a conflict."""
    assert subprocess.run(command, shell=True, cwd=project.folder, capture_output=True).returncode == 1
    (project.folder / path).write_text(text)
    project.git("add", path)
    project.git("-c", "core.editor=true", "rebase", "--continue")
    project.git("switch", "--quiet", "main")


def merge(project, branch, how):
    """As the three buttons of a pull request do."""
    if how == "merge":
        project.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
    elif how == "squash":
        project.git("merge", "--quiet", "--squash", branch)
        project.git("commit", "--quiet", "-m", "Squashed")
    else:
        project.git("-c", "user.name=Forge", "cherry-pick", f"main..{branch}")
