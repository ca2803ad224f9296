"""A real run, and a fresh clone of its branch."""

from dataclasses import dataclass

from tests.end_to_end.shop import BRANCH, failed_gates
from tests.engine.harness import Project
from tests.task.bench import shell, untracked_or_changed

# The run has just installed the same versions, so npm's cached lists have them.
INSTALL = "npm install --no-audit --prefer-offline"


@dataclass(frozen=True)
class Migrated:
    project: Project
    result: dict

    @classmethod
    def of(cls, tmp_path, files, *flags, code=0):
        return cls.run(Project.create(tmp_path / "project", files), *flags, code=code)

    @classmethod
    def run(cls, project, *flags, code=0):
        finished = project.stepstone("run", *flags)
        assert finished.returncode == code, finished.stdout + finished.stderr
        migrated = cls(project, project.json("status"))
        assert failed_gates(migrated.result).keys() <= ({"complete"} if code else set())
        return migrated

    @property
    def paths(self):
        return set(self.project.paths(BRANCH))

    @property
    def blocked(self):
        return [f"{each['file']}:{each['line']}: {each['reason']}" for each in self.result["blocked"]]

    def read(self, path):
        return self.project.read(BRANCH, path)

    def is_untouched(self, path):
        return self.read(path) == self.project.read("main", path)

    def notes(self, gate):
        (found,) = [each for each in self.result["gates"] if each["name"] == gate]
        return {f"{note['file']}:{note['line']}": note["reason"] for note in found["notes"]}

    def clone(self, command=f"{INSTALL} && npm test"):
        """The command must pass there, and leave nothing for git to see."""
        folder = self.project.folder.with_name(f"clone-{self.result['run']}")
        self.project.git("clone", "--quiet", "--branch", BRANCH, ".", str(folder))
        shell(command, folder)
        assert untracked_or_changed(folder) == []
        return folder


def install_tarball(clone):
    user = clone.with_name("user")
    user.mkdir()
    shell("npm pack --ignore-scripts --pack-destination ../user", clone)
    shell("npm install --no-audit --prefix . ./*.tgz", user)
    return user
