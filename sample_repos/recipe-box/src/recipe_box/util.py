"""Small helpers that know nothing of food."""

import functools

calls = {}


def counted(function):
    """Count the calls of a function, by its name."""

    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        calls[function.__name__] = calls.get(function.__name__, 0) + 1
        return function(*args, **kwargs)

    return wrapper


def unique(items):
    """Yield each item once, in order."""
    seen = set()
    for item in items:
        if item not in seen:
            seen.add(item)
            yield item


def plural(word, count):
    return word if count == 1 or word.endswith("s") else word + "s"
