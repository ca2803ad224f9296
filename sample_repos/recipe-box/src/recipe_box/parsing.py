"""Reads a recipe: a heading, and then one ingredient on each line."""

import re

from .errors import ParseError
from .quantities import UNITS, Quantity
from .recipes import Ingredient, Recipe
from .util import counted

HEADING = re.compile(r"(.+?) \(serves (\d+)\)((?: #\w+)*)")
AMOUNT = re.compile(r"\d+(?:[./]\d+)?")


def significant_lines(text):
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("//")[0].strip()
        if line:
            yield number, line


def parse_heading(line, number):
    match = HEADING.fullmatch(line)
    if match is None:
        raise ParseError("expected `Title (serves N)`", number)
    tags = [tag.lstrip("#") for tag in match.group(3).split()]
    return Recipe(match.group(1), int(match.group(2)), tags)


def parse_ingredient(line, number=None):
    line, _, note = line.partition(",")
    amount, *words = line.split()
    if not AMOUNT.fullmatch(amount) or not words:
        raise ParseError("expected an amount and a name", number)
    unit = words.pop(0) if words[0] in UNITS else ""
    quantity = Quantity.parse(amount + " " + unit)
    return Ingredient(" ".join(words), quantity, note.strip() or None)


@counted
def parse_recipe(text):
    recipe = None
    for number, line in significant_lines(text):
        if recipe is None:
            recipe = parse_heading(line, number)
        else:
            recipe.add(parse_ingredient(line, number))
    if recipe is None:
        raise ParseError("the recipe is empty")
    return recipe
