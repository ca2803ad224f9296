"""Whole runs on a Django, a Flask and a FastAPI application, which are then used as their teams would use them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import orchestrator
from tests.engine.harness import Project

pytestmark = pytest.mark.slow
FIXTURES = Path(__file__).parents[1] / "fixtures/python_applications"


class Clone:
    def __init__(self, name, folder, *install):
        files = {str(path.relative_to(FIXTURES / name)): path for path in (FIXTURES / name).rglob("*")}
        project = Project.create(
            folder / name, {key: path.read_text() for key, path in files.items() if path.is_file()}
        )
        self.result = orchestrator.run(project.folder)
        self.base, self.folder, self.python = project.folder, folder / "clone", folder / "venv/bin/python"
        project.git("clone", "--quiet", "--branch", "stepstone/py-to-typed", ".", str(self.folder))
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, *install], cwd=self.folder, check=True)
        self.text = "".join(path.read_text() for path in self.folder.rglob("*.py"))
        self.left = [(each.file, each.reason.partition(":")[0]) for each in self.result.partial]
        assert {gate.name for gate in self.result.gates if gate.result != "pass"} <= {"strict"}

    def run(self, *arguments, cwd=None):
        done = subprocess.run([self.python, *arguments], cwd=cwd or self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def missed(self, mistakes, *arguments):
        """Those of the planted mistakes that mypy does not report."""
        places = {}
        for path, right, wrong in mistakes:
            text = (self.folder / path).read_text()
            places[f"{path}:{text[: text.index(right)].count(chr(10)) + 1}:"] = wrong
            (self.folder / path).write_text(text.replace(right, wrong, 1))
        said = subprocess.run([self.python, "-m", "mypy", *arguments], cwd=self.folder, capture_output=True, text=True)
        return [wrong for place, wrong in places.items() if not re.search(f"(?m)^{place} error", said.stdout)]


def test_django(tmp_path):
    clone = Clone("shop", tmp_path, "-r", "requirements-dev.txt")
    # These two pass `*args` on to a typed base.
    assert clone.left == [("shop/forms.py", "no-untyped-def"), ("shop/models.py", "no-untyped-def")]
    lines = [
        "def receipt(request: HttpRequest, token: UUID) -> HttpResponse:",
        "def wanted(request: HttpRequest) -> int:",
        "def describe(order: Order) -> str:",
        "def order_saved(sender: type[Order], instance: Order, created: bool, **kwargs: object) -> None:",
        "def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:",
        "def empty(self, request: Request, pk: str | None = None) -> Response:",
        'class ProductQuerySet(models.QuerySet["Product"]):',
        "ALLOWED_HOSTS: list[str] = []",
    ]
    assert [line for line in lines if line not in clone.text] == []
    clone.run("-m", "mypy")
    clone.run("manage.py", "shell", "--command", "import config.urls")
    mistakes = [
        ("shop/admin.py", "obj.price * obj.stock", "obj.prise * obj.stock"),
        ("shop/signals.py", "instance.count", "instance.amount"),
        ("shop/views.py", "services.place(product, wanted(request))", "services.place(wanted(request), product)"),
        ("shop/views.py", "form.instance.stock = 1", "form.instance.stok = 1"),
        ("shop/management/commands/restock.py", 'options["count"]', 'options["cuont"]'),
        ("shop/api.py", "product.take(product.stock)", "product.take(product.name)"),
    ]
    assert clone.missed(mistakes) == []


def test_flask(tmp_path):
    clone = Clone("notes", tmp_path, "--editable", ".[dev]")
    assert clone.result.state == "passed"
    lines = [
        "def create_app(test_config: Mapping[str, object] | None = None) -> Flask:",
        "def show(note_id: int, style: str) -> ResponseReturnValue:",
        "def invalid(error: Invalid) -> ResponseReturnValue:",
        "def get_db() -> sqlite3.Connection:",
    ]
    assert [line for line in lines if line not in clone.text] == []
    clone.run("-m", "mypy", "--strict", "notes")
    mistakes = [
        ("notes/errors.py", "error.field", "error.feild"),
        ("notes/errors.py", 'return "sorry", 500', 'return 500, "sorry"'),
        ("notes/views.py", "store.title(each)", "store.title(each.text)"),
        ("notes/db.py", "get_db().execute(", "get_db().exec("),
        ("notes/__init__.py", "response.headers[", "response.header["),
    ]
    assert clone.missed(mistakes, "notes") == []


ASK = """
from fastapi.testclient import TestClient
from todo.main import app
client = TestClient(app, headers={"x-user": "me"})
print(app.openapi(), client.post("/items", json={"title": " a "}).text)
for answer in map(client.get, ["/items?limit=1", "/items/0", "/items/5", "/hello/1", "/dump"]):
    print(answer.status_code, answer.text)
print(client.delete("/items").status_code)
"""


def test_fastapi(tmp_path):
    clone = Clone("todo", tmp_path, "fastapi==0.115.6", "httpx==0.28.1", "pyyaml", "mypy", "types-PyYAML")
    # A query parameter, and two routes whose results would become response models.
    assert clone.left == [("todo/deps.py", "no-untyped-def"), *[("todo/main.py", "no-untyped-def")] * 2]
    assert '"httpx==0.28.1", "mypy<2.6", "types-PyYAML<' in (clone.folder / "pyproject.toml").read_text()
    assert clone.run("-c", ASK) == clone.run("-c", ASK, cwd=clone.base)
    clone.run("-m", "mypy", "todo")
    mistakes = [
        ("todo/main.py", "store.add(item)", "store.add(item.title)"),
        ("todo/main.py", "store.dump()", "store.dumps()"),
        ("todo/main.py", "request.url.path", "request.path"),
        ("todo/deps.py", "user.lower()", "user.name"),
        ("todo/store.py", "value.strip()", "value.trim()"),
    ]
    assert clone.missed(mistakes, "todo") == []
