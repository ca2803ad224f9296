"""Reads recipes, scales them, and works out what to buy."""

from .box import RecipeBox
from .errors import RecipeError
from .filters import Serves, Tagged, Without
from .pantry import Pantry, shopping_list
from .parsing import parse_recipe
from .quantities import Quantity
from .recipes import Ingredient, Recipe

__all__ = [
    "Ingredient",
    "Pantry",
    "Quantity",
    "Recipe",
    "RecipeBox",
    "RecipeError",
    "Serves",
    "Tagged",
    "Without",
    "parse_recipe",
    "shopping_list",
]
