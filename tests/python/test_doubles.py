"""A test double never decides a type, and neither does a value that came out of one."""

import sys

import pytest

from oracles.environments import Environment
from oracles.python.checker import Checker
from oracles.python.project import Files
from oracles.python.tests import Suite
from orchestrator.workers.annotator import evidence
from tests.python.trees import Tree

LIBRARY = """
from decimal import Decimal

class Order:
    def __init__(self):
        self.price = Decimal(1)

class Mailer:
    def send(self):
        return True

def price_of(it):
    return it.price

def shown(amount):
    return str(amount + 1)

def receipt(it):
    amount = it.price
    return shown(amount)

def notify(via):
    return via.send()

def named(it):
    return it.price

def rate():
    return Decimal(2)

def doubled():
    return rate() * 2

def greet(via):
    return via.send()

def title(who):
    return who.name

def main():
    return price_of(Order()), receipt(Order()), notify(Mailer()), named(Order())
"""
TESTS = """
import collections, types
from unittest import mock
import lib

class FakeMailer:
    def send(self):
        return "sent"

class QuietMailer(lib.Mailer):
    pass

def test_all(monkeypatch):
    lib.price_of(types.SimpleNamespace(price=1))
    lib.receipt(mock.Mock(price=1.5))
    lib.notify(FakeMailer())
    lib.named(collections.namedtuple("Row", "price")("1"))
    lib.greet(QuietMailer())
    lib.title(types.SimpleNamespace(name="a"))
    with mock.patch("lib.rate", return_value=3):
        lib.doubled()
    monkeypatch.setattr(lib, "rate", lambda: "a")
    lib.doubled()
"""


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    folder, tree = tmp_path_factory.mktemp("doubles"), Tree({"lib.py": LIBRARY, "test_lib.py": TESTS})
    files, environment = Files(tree), Environment.find(sys.executable)

    def checkout(edits):
        for path in tree.paths():
            (folder / path).write_bytes(edits.get(path, tree.read(path)))
        return folder

    observations = evidence.observe([files.source("lib.py")], Suite(environment, [], ["."], 100), checkout)
    checker = Checker.of(environment, folder / "cache")
    answer = evidence.survey(files, checkout({}), ["lib.py"], ["test_lib.py"], checker, observations, (3, 11))
    assert answer["faults"] == []
    return answer["drafts"]["lib.py"]


def test_the_projects_own_values_decide(draft):
    assert [line for line in draft.splitlines() if line.startswith("def ")][:-1] == [
        "def price_of(it: Order) -> Decimal:",
        "def shown(amount: Decimal) -> str:",
        "def receipt(it: Order) -> str:",
        "def notify(via: Mailer) -> bool:",
        "def named(it: Order) -> Decimal:",
        "def rate() -> Decimal:",
        "def doubled() -> Decimal:",
        "def greet(via: Mailer) -> bool:",
        "def title(who) -> object:",
    ]
