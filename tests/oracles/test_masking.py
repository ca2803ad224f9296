"""Secrets leave stored text, and all else stays readable."""

import pytest

from oracles import masking
from oracles.errors import StepstoneError
from oracles.masking import masked


@pytest.fixture(autouse=True)
def _secrets(monkeypatch):
    monkeypatch.setattr(masking, "_lent", frozenset())
    monkeypatch.setenv("HOOK_TOKENS", "DUMMY_ONE,DUMMY_TWO")
    monkeypatch.setenv("PGPASSWORD", "postgres")
    monkeypatch.setenv("SIGNING_KEY", "a long/dummy+value-0123456789")
    monkeypatch.setenv("SHOP_URL", "mysql://app:dummy%21pw@127.0.0.1/shop")
    monkeypatch.setenv("UPSTREAM", "billing.internal:8443")
    monkeypatch.setenv("GH_PAT", "dummy1")
    monkeypatch.setenv("npm_package_name", "billing-service")
    monkeypatch.setenv("USE_AUTH", "true")
    masking.learn(b'\xef\xbb\xbfexport REGION="north-7" # near\r\nPORT=3000\r\nDB_PASS=abc1 # old\r\nNODE_ENV=test\r\n')
    masking.learn(b'{"hosts": ["db.internal"], "nested": {"user": "margaret", "port": 5432}}')
    masking.learn(b"-----BEGIN CERTIFICATE-----\nZHVtbXlkdW1teWR1bW15ZHVtbXk=\n-----END CERTIFICATE-----\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("got DUMMY_TWO", "got ***"),
        ("connects to billing.internal:8443 as dummy1", "connects to *** as ***"),
        ("as 'postgres' in lib/postgres.js", "as '***' in lib/postgres.js"),
        ("'a long/dummy+val…' ?k=a%20long%2Fdummy%2Bvalue-0123456789", "'***…' ?k=***"),
        ("denied: dummy!pw", "denied: ***"),
        ("north-7 abc1 db.internal margaret ZHVtbXlkdW1teWR1bW15ZHVtbXk=", "*** *** *** *** ***"),
        ("redis://:p@ss@127.0.0.1:6379/0", "redis://***@127.0.0.1:6379/0"),
        ("ghp_" + "X1" * 18 + " AKIA" + "X" * 16, "*** ***"),
        ("Authorization: Bearer dummy-0123456", "Authorization: Bearer ***"),
        ("{ password: 'dummy' } --password=dummy", "{ password: '***' } --password=***"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- then", "*** then"),
    ],
)
def test_a_secret_is_masked_once(text, expected):
    assert masked(text) == masked(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "test/a.js:3000: expected true, with nested hosts in billing-service",
        "Type '{ password: string; }' is not assignable. Unexpected token: 'x'",
        "http://127.0.0.1:8080/@scope/name ssh://git@127.0.0.1/a.git npm_config_ignore_scripts_and_more",
    ],
)
def test_other_text_is_kept(text):
    assert masked(text) == text


def test_an_error_that_quotes_output_is_masked():
    assert str(StepstoneError("The install said DUMMY_ONE.", "Mend it.")) == "The install said ***. Mend it."
