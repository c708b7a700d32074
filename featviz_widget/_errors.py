"""Our own errors. Their messages are written for the user, so they are passed on as they are."""


class FeatvizError(Exception):
    """Raised by this package, and not by a model or a library that it called."""


class InputError(FeatvizError, ValueError):
    """An argument, a model or some rows that cannot be used, with the reason and what to do."""


class InputTypeError(FeatvizError, TypeError):
    """An argument of the wrong type."""


class NoSpaceError(FeatvizError, OSError):
    """A disk that has no room for what must be kept on it."""
