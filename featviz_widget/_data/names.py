"""Parsing a class or an output by its label or its name."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from .._arrays import listed
from .._errors import InputError
from .tasks import Labels


def _codes(labels: Labels) -> dict[Any, int]:
    return {key: code for keys in (labels.names, labels.values.tolist()) for code, key in enumerate(keys)}


def unknown_classes(given: Iterable[Any], labels: Labels) -> list[Any]:
    codes = _codes(labels)
    return [label for label in dict.fromkeys(given) if label not in codes]


def parse_classes(given: Any, labels: Labels, remedy: str = "") -> list[int]:
    if unknown := unknown_classes(given, labels):
        if not len(labels.values):
            raise InputError(f"There is no class {listed(unknown)}, nor any other yet. Make one with view.relabel().")
        raise InputError(
            f"The model has no class {listed(unknown)}. Its classes are {listed(labels.values, 12)}.{remedy}"
        )
    codes = _codes(labels)
    return [codes[label] for label in given]


def typed_label(text: str, labels: Labels) -> Any:
    """The label that a typed name stands for: a number, if it is one and so are the other classes."""
    are_numbers = len(labels.values) > 0 and labels.values.dtype.kind in "iuf"
    return int(text) if are_numbers and text.isdecimal() and text not in labels.names else text


def parse_pair(pair: Any, labels: Labels) -> tuple[int, int]:
    """Two different classes' codes."""
    if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2 or not labels.names:
        raise InputError(f"pair must be two class labels, not {pair!r}.")
    first, second = parse_classes(pair, labels)
    if labels.task == "classification" and max(first, second) >= labels.model_count:
        raise InputError(
            f"The model has no score for {labels.names[max(first, second)]}, so it cannot be one of a pair."
        )
    if first == second:
        raise InputError(f"pair must be two different classes, not {pair!r}.")
    return first, second


def parse_output(output: Any, names: list[str]) -> int:
    if isinstance(output, Integral) and 0 <= int(output) < len(names):
        return int(output)
    if isinstance(output, str) and output in names:
        return names.index(output)
    raise InputError(f"There is no output {output!r}. Give a number below {len(names)}, or one of {listed(names, 12)}.")
