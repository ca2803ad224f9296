from .errors import RecipeError
from .parsing import parse_recipe
from .util import unique


class RecipeBox:
    def __init__(self, on_add=None):
        self._recipes = {}
        self._on_add = on_add

    def add(self, recipe):
        """Take a recipe, or the text of one."""
        if isinstance(recipe, str):
            recipe = parse_recipe(recipe)
        if recipe.title in self:
            raise RecipeError("%s is in the box already" % recipe.title)
        self._recipes[recipe.title] = recipe
        if self._on_add is not None:
            self._on_add(recipe)

    def load(self, path, encoding="utf-8"):
        """Add the recipes of a file, in which `---` separates them."""
        for text in path.read_text(encoding=encoding).split("\n---\n"):
            self.add(text)

    def search(self, condition):
        """The best rated come first."""
        found = filter(condition.accepts, self._recipes.values())
        return sorted(found, key=lambda recipe: -(recipe.rating or 0))

    def ingredients(self):
        names = [each.name for one in self._recipes.values() for each in one]
        return list(unique(names))

    def __getitem__(self, title):
        return self._recipes[title]

    def __contains__(self, title):
        return title in self._recipes

    def __len__(self):
        return len(self._recipes)
