"""Finds the passages of the base that bear on a unit, for arms whose workers see no other unit's result."""
