"""Real repositories and real stepstone processes, for tests of any task."""

import hashlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import orchestrator
from orchestrator import cli
from orchestrator.runtime import crash_points
from tests.engine import forked, killer

AUTHOR = "Original Author"
STEPSTONE = [sys.executable, "-m", "orchestrator"]


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(cls, folder, files, *init):
        """A repository with one commit. `files` maps paths to contents, or is a folder to copy."""
        if isinstance(files, Path):
            shutil.copytree(files, folder, ignore=shutil.ignore_patterns("node_modules"))
        folder.mkdir(parents=True, exist_ok=True)
        project = cls(folder)
        project.git("init", "--quiet", "--initial-branch=main", *init)
        project.commit({} if isinstance(files, Path) else files)
        return project

    def git(self, *arguments):
        return os.fsdecode(self.git_bytes(*arguments)).strip()

    def git_bytes(self, *arguments):
        command = ["git", "-c", "core.quotePath=false", "--literal-pathspecs", *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout

    def commit(self, files, message="Work"):
        """None deletes a file."""
        for path, content in files.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", f"--author={AUTHOR} <author@example.com>", "-m", message)
        return self.git("rev-parse", "HEAD")

    def tree(self, revision):
        return self.git("rev-parse", f"{revision}^{{tree}}")

    def paths(self, revision):
        return self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1]

    def read(self, revision, path):
        return self.git_bytes("cat-file", "blob", f"{revision}:{path}").decode()

    def authors(self, revision, path):
        """By `git blame`, for each line."""
        lines = self.git("blame", "--line-porcelain", revision, "--", path).splitlines()
        return [line.removeprefix("author ") for line in lines if line.startswith("author ")]

    def fingerprint(self):
        """Every file that a run must leave alone: all but objects, our own folder and our own branches."""
        ours = (".git/objects/", ".git/stepstone/", ".git/refs/heads/stepstone/", ".git/logs/refs/heads/stepstone/")
        files = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*") if path.is_file()}
        return {
            name: (hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns)
            for name, path in files.items()
            if not name.startswith(ours)
        }

    @property
    def store(self):
        return self.folder / ".git/stepstone/store.db"

    def query(self, sql):
        """No rows if there is no store yet."""
        if not self.store.exists():
            return []
        with closing(sqlite3.connect(f"{self.store.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(sql).fetchall() if connection.execute("PRAGMA user_version").fetchone()[0] else []

    def replies(self):
        """The worker calls whose outcome is recorded."""
        return self.query("SELECT id, unit, digest, reply FROM attempt WHERE reply IS NOT NULL ORDER BY id")

    def stepstone(self, *arguments, **options):
        """With any option of `subprocess.run`, it is a new interpreter."""
        if not options:
            return forked.run(cli.main, (), self.folder, arguments)
        return subprocess.run([*STEPSTONE, *arguments], cwd=self.folder, capture_output=True, text=True, **options)

    def json(self, *arguments, code=0):
        finished = self.stepstone(*arguments, "--json")
        assert finished.returncode == code, finished.stderr
        return json.loads(finished.stdout)

    @contextmanager
    def started(self, *arguments):
        """A stepstone process that leads its own group, as a shell's job does."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*STEPSTONE, *arguments], cwd=self.folder, process_group=0, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def kill_run(self, step, *flags, count=1, delay=0.0):
        """Run, with SIGKILL `delay` seconds after the step's `count`-th time. The step `any` counts them all."""
        finished = forked.run(killer.main, (step, count, delay), self.folder, ["run", *flags])
        assert finished.returncode == -signal.SIGKILL, f"not killed at {step} {count}:\n{finished.stderr}"


@dataclass(frozen=True)
class Unbroken:
    """A run that nothing disturbed, to hold resumed ones against."""

    state: str
    tree: str
    subjects: str
    calls: int
    steps: list[str]
    """Each step that it reached, in order."""

    @classmethod
    def of(cls, project, **options):
        reached = []
        crash_points.hooks.append(reached.append)
        try:
            result = orchestrator.run(project.folder, **options)
        finally:
            crash_points.hooks.pop()
        subjects = project.git("log", "--format=%s %T", result.branch)
        return cls(result.state, project.tree(result.branch), subjects, result.worker_calls, reached)

    def assert_resumes(self, project, **options):
        """Resume a killed run: it must end the same, keep every recorded reply, and ask for none again."""
        recorded = project.replies()
        result = orchestrator.run(project.folder, **options)
        assert (result.run, result.state, result.published) == (1, self.state, True)
        assert project.tree(result.branch) == self.tree
        assert project.git("log", "--format=%s %T", result.branch) == self.subjects
        assert set(recorded) <= set(project.replies())
        assert result.worker_calls - result.lost_calls == self.calls
        project.git("fsck", "--no-dangling")
        return result


def wait_until(condition):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
