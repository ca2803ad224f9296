from fractions import Fraction

from .util import plural


class Ingredient:
    def __init__(self, name, quantity, note=None):
        self.name = name
        self.quantity = quantity
        self.note = note

    def __str__(self):
        name = self.name
        if not self.quantity.unit:
            name = plural(name, self.quantity.amount)
        text = "%s %s" % (self.quantity, name)
        return "%s, %s" % (text, self.note) if self.note else text


class Recipe:
    def __init__(self, title, servings, tags=()):
        self.title = title
        self.servings = servings
        self.tags = frozenset(tags)
        self.ingredients = []
        self.rating = None

    def add(self, *ingredients):
        self.ingredients.extend(ingredients)
        return self

    def rate(self, stars):
        if not 1 <= stars <= 5:
            raise ValueError("a rating is from 1 to 5")
        self.rating = stars

    def find(self, name):
        for ingredient in self.ingredients:
            if ingredient.name == name:
                return ingredient
        return None

    def scaled(self, servings):
        """The same dish for another number of people."""
        factor = Fraction(servings, self.servings)
        recipe = Recipe(self.title, servings, self.tags)
        for each in self:
            recipe.add(Ingredient(each.name, each.quantity * factor, each.note))
        return recipe

    def __iter__(self):
        return iter(self.ingredients)
