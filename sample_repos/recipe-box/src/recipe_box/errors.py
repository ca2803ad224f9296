class RecipeError(Exception):
    """Something is wrong with a recipe or a quantity."""


class ParseError(RecipeError):
    def __init__(self, message, line=None):
        where = "" if line is None else "line %d: " % line
        super().__init__(where + message)
        self.line = line


class UnitError(RecipeError):
    def __init__(self, source, target):
        super().__init__("cannot convert %r to %r" % (source, target))
