import pytest

from recipe_box import Quantity, RecipeError, parse_recipe, util


def test_quantities_convert_and_compare():
    assert Quantity(1, "kg") + Quantity(500, "g") == Quantity.parse("1.5 kg")
    assert Quantity(2, "tsp") * 3 == Quantity(2, "tbsp")
    assert Quantity(1, "l") > Quantity(999, "ml")
    assert Quantity(1, "g") != Quantity(1, "ml")
    with pytest.raises(RecipeError, match="cannot convert"):
        Quantity(1, "g").to("l")


def test_a_recipe_is_read_and_scaled(pancakes):
    assert pancakes.tags == {"sweet", "quick"}
    lines = [str(each) for each in pancakes.scaled(8)]
    assert lines == ["500 g flour", "1 l milk", "6 eggs, beaten"]
    assert util.calls["parse_recipe"] > 0


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "empty"),
        ("Toast", "line 1"),
        ("Toast (serves 1)\nsome bread", "line 2"),
    ],
)
def test_mistakes_name_their_line(text, message):
    with pytest.raises(RecipeError, match=message):
        parse_recipe(text)


def test_ratings_have_limits(bread):
    with pytest.raises(ValueError):
        bread.rate(6)
