from contextlib import contextmanager

from .recipes import Ingredient


class Pantry:
    def __init__(self):
        self._stock = {}

    def store(self, name, quantity):
        held = self._stock.get(name)
        self._stock[name] = quantity if held is None else held + quantity

    def lack(self, name, needed):
        """How much more is needed, or None if there is enough."""
        held = self._stock.get(name)
        if held is None:
            return needed
        return needed - held if held < needed else None

    @contextmanager
    def trial(self):
        """Undo whatever is stored inside the block."""
        saved = dict(self._stock)
        try:
            yield self
        finally:
            self._stock = saved


def shopping_list(recipes, pantry):
    totals = {}
    for recipe in recipes:
        for ingredient in recipe:
            if ingredient.name in totals:
                totals[ingredient.name] += ingredient.quantity
            else:
                totals[ingredient.name] = ingredient.quantity
    wanted = []
    for name in sorted(totals):
        missing = pantry.lack(name, totals[name])
        if missing is not None:
            wanted.append(Ingredient(name, missing))
    return wanted
