import pytest

from recipe_box import parse_recipe

PANCAKES = """
Pancakes (serves 4) #sweet #quick
250 g flour
1/2 l milk
3 egg, beaten  // at room temperature
"""
BREAD = """
Bread (serves 8)
1 kg flour
2 tsp salt
"""


@pytest.fixture
def pancakes():
    return parse_recipe(PANCAKES)


@pytest.fixture
def bread():
    return parse_recipe(BREAD)
