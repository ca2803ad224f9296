import pytest

from pagerange.pages import PageSet


def test_pages_are_sorted_and_counted_once():
    pages = PageSet(iter([9, 2, 2, 4]))
    assert (list(pages), len(pages)) == ([2, 4, 9], 3)
    assert 4 in pages and 3 not in pages


def test_there_is_no_page_zero():
    with pytest.raises(ValueError):
        PageSet([0, 1])


def test_equal_sets_hash_alike():
    assert len({PageSet([1, 2]), PageSet([2, 1]), PageSet([1])}) == 2


def test_operators():
    left, right = PageSet([1, 2, 3]), PageSet([3, 4])
    assert (left | right, left & right, left - right) == (PageSet([1, 2, 3, 4]), PageSet([3]), PageSet([1, 2]))
    assert list(left) == [1, 2, 3]


@pytest.mark.parametrize("pages, spans", [([], []), ([4], [(4, 4)]), ([1, 2, 4, 5, 6], [(1, 2), (4, 6)])])
def test_spans(pages, spans):
    assert PageSet(pages).spans() == spans


def test_repr():
    assert (repr(PageSet()), repr(PageSet([3, 1]))) == ("PageSet([])", "PageSet([1, 3])")
