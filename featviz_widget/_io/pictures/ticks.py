"""Where axes are marked. js/geometry/ticks.ts makes the same choices, and a browser test compares the two."""

from math import ceil, floor, log, log10
from typing import TypeAlias

import numpy as np
from matplotlib.ticker import MaxNLocator

from ..._layouts.frame import Interval
from .scene import Scene

Ticks: TypeAlias = dict[float, str]

_LETTER = 7  # about the width of one
_NAMED_LANE = 10  # the least height of one
_FULL_LENGTH = 450  # a longer axis gets no more numbers, so that a figure and a page of another size agree
_PROBABILITIES = (0.01, 0.1, 1e-4, 0.25, 0.001, 1e-6, 0.4, 0.05, 0.45, 0.49)  # in order of preference


def shorten(text: str, most: int = 24) -> str:
    """On one line, and cut to that many characters."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: most + 1])
    return line if len(line) <= most else line[: most - 1] + "…"


def axis_ticks(scene: Scene, axis: int, limits: Interval, length: float) -> Ticks:
    """Round numbers or, on an axis of lanes or of categories, as many names as fit."""
    if scene.lanes and axis == 1:
        # Lanes count downwards. None is named if they are thinner than a name, which would lie beside another's points.
        if (limits[1] - limits[0]) * _NAMED_LANE > length:
            return {}
        return {-k: shorten(name, 18) for k, name in enumerate(scene.lanes) if limits[0] <= -k <= limits[1]}
    if not (names := scene.frame.levels[axis] if scene.frame.levels else None):
        column = scene.frame.columns[axis]
        integers = bool(scene.frame.levels) and not (column > np.floor(column)).any()  # in a decision boundary
        return linear_ticks(limits, length, axis == 1, integers)
    room = 14 if axis else _LETTER * (min(18, max(map(len, names))) + 1)
    every = ceil((limits[1] - limits[0]) * room / length)
    return {k: shorten(names[k], 18) for k in range(0, len(names), every) if limits[0] <= k <= limits[1]}


def linear_ticks(limits: Interval, length: float, vertical: bool, integers: bool = False) -> Ticks:
    """With `integers`, no tick lies between whole numbers while two of those are in view."""

    def spaced(room: float) -> Ticks:
        bins = int(np.clip(min(length, _FULL_LENGTH) // room, 2, 9))
        values = MaxNLocator(bins, steps=[1, 2, 5, 10], min_n_ticks=min(3, bins)).tick_values(*limits)
        last, first = floor(log10(values[1] - values[0]) + 0.1), floor(log10(max(map(abs, limits))))
        if integers and last < 0 and ceil(limits[0]) < floor(limits[1]):
            values, last = range(ceil(limits[0]), floor(limits[1]) + 1), 0
        return {value: _format(value, first, last) for value in values if limits[0] <= value <= limits[1]}

    ticks = spaced(30 if vertical else 40)
    return ticks if vertical else spaced(max(40, 12 + _LETTER * max(map(len, ticks.values()), default=0)))


def _format(value: float, first: int, last: int) -> str:
    """With the digits from one power of ten down to another."""
    scientific = np.format_float_scientific(value, min(15, max(0, first - last)), False, trim="-", exp_digits=1)
    text = f"{value:.{max(0, -last)}f}" if -5 < first < 6 else scientific.replace(".e", "e").replace("+", "")
    return text.replace("-", "−") if value else "0"


def probability_ticks(limits: Interval, length: float) -> Ticks:
    """Round probabilities on an axis of logits, as many as fit."""
    ticks: Ticks = {}
    scale = min(length, _FULL_LENGTH) / (limits[1] - limits[0])
    for p in (0.5, *(each for small in _PROBABILITIES for each in (small, 1 - small))):
        logit, text = log(p / (1 - p)), f"{p:.6f}".rstrip("0")
        gaps = (abs(at - logit) * scale - len(text + other) * _LETTER / 2 for at, other in ticks.items())
        if limits[0] <= logit <= limits[1] and all(gap > 12 for gap in gaps):
            ticks[logit] = text
    return ticks
