"""Conditions on recipes, which combine with `&` and `~`."""


class Filter:
    def accepts(self, recipe):
        raise NotImplementedError

    def __and__(self, other):
        return Both(self, other)

    def __invert__(self):
        return Not(self)


class Both(Filter):
    def __init__(self, *parts):
        self.parts = parts

    def accepts(self, recipe):
        return all(part.accepts(recipe) for part in self.parts)


class Not(Filter):
    def __init__(self, inner):
        self.inner = inner

    def accepts(self, recipe):
        return not self.inner.accepts(recipe)


class Tagged(Filter):
    def __init__(self, tag):
        self.tag = tag

    def accepts(self, recipe):
        return self.tag in recipe.tags


class Without(Filter):
    def __init__(self, name):
        self.name = name

    def accepts(self, recipe):
        return recipe.find(self.name) is None


class Serves(Filter):
    def __init__(self, least, most=None):
        self.least = least
        self.most = most

    def accepts(self, recipe):
        if self.most is not None and recipe.servings > self.most:
            return False
        return recipe.servings >= self.least
