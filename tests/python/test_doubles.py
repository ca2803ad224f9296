"""A test double never decides a type, and neither does a value that came out of one."""

import pytest

from tests.python.surveys import survey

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
    return survey(tmp_path_factory.mktemp("doubles"), LIBRARY, TESTS)[0]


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
