"""Amounts with units."""

import functools
from fractions import Fraction

from .errors import UnitError

# Each unit's dimension, and its size in the smallest unit of that dimension.
UNITS = {
    "": ("count", 1),
    "g": ("mass", 1),
    "kg": ("mass", 1000),
    "ml": ("volume", 1),
    "tsp": ("volume", 5),
    "tbsp": ("volume", 15),
    "l": ("volume", 1000),
}


@functools.total_ordering
class Quantity:
    def __init__(self, amount, unit=""):
        self.amount = Fraction(amount)
        self.unit = unit

    @classmethod
    def parse(cls, text):
        """Read a text such as `1/2 l`."""
        amount, _, unit = text.strip().partition(" ")
        return cls(Fraction(amount), unit)

    @property
    def dimension(self):
        return UNITS[self.unit][0]

    def to(self, unit):
        dimension, size = UNITS[unit]
        if dimension != self.dimension:
            raise UnitError(self.unit, unit)
        return Quantity(self.amount * UNITS[self.unit][1] / size, unit)

    def __add__(self, other):
        return Quantity(self.amount + other.to(self.unit).amount, self.unit)

    def __sub__(self, other):
        return Quantity(self.amount - other.to(self.unit).amount, self.unit)

    def __mul__(self, factor):
        return Quantity(self.amount * factor, self.unit)

    def __eq__(self, other):
        if not isinstance(other, Quantity):
            return NotImplemented
        if self.dimension != other.dimension:
            return False
        return self.amount == other.to(self.unit).amount

    def __lt__(self, other):
        return self.amount < other.to(self.unit).amount

    def __str__(self):
        return ("%g %s" % (self.amount, self.unit)).strip()
