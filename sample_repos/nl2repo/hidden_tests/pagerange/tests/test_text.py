import pytest

import pagerange


@pytest.mark.parametrize(
    "text, last, pages",
    [
        ("  ", None, []),
        ("7", None, [7]),
        (" 2 - 4 ,3", None, [2, 3, 4]),
        ("3-3", 3, [3]),
        ("-3", None, [1, 2, 3]),
        ("4-", 6, [4, 5, 6]),
        ("ODD", 5, [1, 3, 5]),
        ("even, 1", 4, [1, 2, 4]),
    ],
)
def test_parse(text, last, pages):
    assert list(pagerange.parse(text, last)) == pages


@pytest.mark.parametrize(
    "text, last, position",
    [
        ("one", None, 0),
        ("1,,2", None, 2),
        ("1, ", None, 3),
        ("2,  0-3", None, 4),
        ("5-2", None, 0),
        ("1, 4-9", 8, 3),
        ("3-", None, 0),
        ("odd", None, 0),
        ("1, -", 5, 3),
    ],
)
def test_errors(text, last, position):
    with pytest.raises(pagerange.RangeError) as caught:
        pagerange.parse(text, last=last)
    assert caught.value.position == position


def test_an_error_says_where():
    error = pagerange.RangeError("no such page", 4)
    assert isinstance(error, ValueError) and str(error) == "no such page at position 4"


@pytest.mark.parametrize("pages, text", [([], ""), ([1, 2], "1, 2"), ([1, 2, 3, 5, 7, 8], "1-3, 5, 7, 8")])
def test_describe(pages, text):
    assert pagerange.describe(pagerange.PageSet(pages)) == text


def test_what_is_described_is_read_back():
    for bits in range(256):
        pages = pagerange.PageSet(page for page in range(1, 9) if bits >> (page - 1) & 1)
        assert pagerange.parse(pagerange.describe(pages)) == pages
