"""Parsing a class or an output by its label or its name."""

from numbers import Integral
from typing import Any

from .._arrays import listed
from .._errors import InputError
from .tasks import Labels


def parse_classes(given: Any, labels: Labels) -> list[int]:
    codes = {key: code for keys in (labels.names, labels.values.tolist()) for code, key in enumerate(keys)}
    if unknown := [label for label in given if label not in codes]:
        raise InputError(f"The model has no class {listed(unknown)}. Its classes are {listed(labels.values, 12)}.")
    return [codes[label] for label in given]


def parse_pair(pair: Any, labels: Labels) -> tuple[int, int]:
    """Two different classes' codes."""
    if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2 or not labels.names:
        raise InputError(f"pair must be two class labels, not {pair!r}.")
    first, second = parse_classes(pair, labels)
    if first == second:
        raise InputError(f"pair must be two different classes, not {pair!r}.")
    return first, second


def parse_output(output: Any, names: list[str]) -> int:
    if isinstance(output, Integral) and 0 <= int(output) < len(names):
        return int(output)
    if isinstance(output, str) and output in names:
        return names.index(output)
    raise InputError(f"There is no output {output!r}. Give a number below {len(names)}, or one of {listed(names, 12)}.")
