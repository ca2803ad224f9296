import pytest

from recipe_box import (
    Pantry,
    Quantity,
    RecipeBox,
    RecipeError,
    Serves,
    Tagged,
    Without,
    shopping_list,
)


def test_searching(pancakes, bread):
    box = RecipeBox()
    box.add(pancakes)
    box.add(bread)
    bread.rate(5)
    assert box.search(Serves(2)) == [bread, pancakes]
    assert box.search(Serves(2, 6) & Tagged("quick")) == [pancakes]
    assert box.search(~Tagged("sweet") & Without("milk")) == [bread]
    assert box.search(~Without("salt")) == [bread]
    assert box.ingredients() == ["flour", "milk", "egg", "salt"]
    with pytest.raises(RecipeError, match="already"):
        box.add(bread)


def test_loading(tmp_path):
    file = tmp_path / "recipes.txt"
    file.write_text("Tea (serves 1)\n250 ml water\n---\nIce (serves 9)\n1 l water")
    added = []
    box = RecipeBox(on_add=added.append)
    box.load(file)
    assert len(box) == 2 and added == [box["Tea"], box["Ice"]]


def test_shopping(pancakes, bread):
    pantry = Pantry()
    pantry.store("flour", Quantity(1, "kg"))
    pantry.store("salt", Quantity(1, "tbsp"))
    with pantry.trial():
        pantry.store("flour", Quantity(250, "g"))
        assert len(shopping_list([pancakes, bread], pantry)) == 2
    wanted = shopping_list([pancakes, bread], pantry)
    assert [str(each) for each in wanted] == ["3 eggs", "250 g flour", "0.5 l milk"]
