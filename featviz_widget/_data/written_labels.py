"""Telling which class or target a cell of a table means, after a spreadsheet or pandas may have respelt it."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import Any

from .._arrays import listed
from .._errors import InputError
from .tasks import Classes

READ_AS_MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "None", "NULL", "null", "NaN", "nan")
"""Names that `pandas.read_csv` turns into gaps."""

_FLAGS = {"true": True, "yes": True, "y": True, 1.0: True, "false": False, "no": False, "n": False, 0.0: False}


class Spellings:
    """The page writes a class's name, and `view.edits` its value. A name can be another class's value."""

    def __init__(self, classes: Classes, names_first: bool) -> None:
        names, values = list(classes.names), [str(value) for value in classes.values.tolist()]
        self._names = names
        self._exact: list[dict[Any, set[int]]] = []
        self._loose: list[dict[Any, set[int]]] = []
        for texts in (names, values) if names_first else (values, names):
            self._exact.append(_codes_by(texts))
            self._loose.append(_codes_by(list(map(plain, texts))))

    def code(self, cell: Any, is_exact: bool = False) -> int | None:
        """-1 for an empty cell, and None for one that is no class."""
        if cell is None:
            return -1
        text = str(cell)
        for exact, loose in zip(self._exact, self._loose, strict=True):
            codes = exact.get(text) or exact.get(unguarded(text)) if isinstance(cell, str) or is_exact else None
            if not codes and not (is_exact and isinstance(cell, str)):
                codes = loose.get(plain(text))
            if codes and len(codes) > 1:
                raise InputError(f"{cell!r} could be any of {listed([self._names[code] for code in sorted(codes)])}")
            if codes:
                return min(codes)
        return None


def _codes_by(keys: list[Any]) -> dict[Any, set[int]]:
    codes = defaultdict(set)
    for code, key in enumerate(keys):
        codes[key].add(code)
    return dict(codes)


def unguarded(text: str) -> str:
    """Without the apostrophe by which the page keeps a spreadsheet from reading a name as a formula or a number."""
    rest = text.removeprefix("'")
    return rest if rest.lstrip().startswith(("=", "+", "-", "@")) or isinstance(plain(rest), float) else text


def plain(text: str) -> str | float:
    """What is left of a cell in any spelling: `TRUE` is `True`, and `7.0` is `007`."""
    text = text.strip().removeprefix("'")
    with suppress(ValueError):
        if math.isfinite(number := float(text)) and "_" not in text:
            return number
    return text.casefold()


def parse_number(cell: Any, has_decimal_commas: bool) -> float:
    """NaN for an empty cell."""
    if cell is None:
        return math.nan
    number = plain(str(cell).replace(",", ".") if has_decimal_commas else str(cell))
    if not isinstance(number, float):
        raise InputError(f"{cell!r} is not a number")
    return number


def parse_flag(cell: Any) -> bool:
    flag = False if cell is None else _FLAGS.get(plain(str(cell)))
    if flag is None:
        raise InputError(f"{cell!r} is neither True nor False")
    return flag
