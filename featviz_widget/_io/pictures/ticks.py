"""Where axes are marked. js/geometry/ticks.ts makes the same choices."""

from collections.abc import Sequence
from math import ceil, floor, log, log10
from typing import TypeAlias

from ..._layouts.frame import Interval
from .scene import Scene

Ticks: TypeAlias = dict[float, str]

BETWEEN = "   ·   "  # the parts of an axis's title
_LETTER = 7  # about the width of one
_SPACING = 60
_PROBABILITIES = (0.01, 0.1, 1e-4, 0.25, 0.001, 1e-6, 0.4, 0.05, 0.45, 0.49)  # in order of preference


def shorten(text: str, most: int = 24) -> str:
    """On one line, and cut to that many characters."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: most + 1])
    return line if len(line) <= most else line[: most - 1] + "…"


def linear_ticks(ends: Interval, length: float, spacing: float) -> Ticks:
    low, high = ends
    rough = (high - low) / max(2.5, length / spacing)
    power = 10.0 ** floor(log10(rough))
    step = power * min((1, 2, 5, 10), key=lambda size: abs(log(size * power / rough)))
    place, size = floor(log10(step) + 1e-9), floor(log10(max(abs(low), abs(high))))
    style = f".{max(0, -place)}f" if -5 < size < 6 else f".{max(1, size - place + 1)}g"
    values = [k * step for k in range(ceil(low / step), floor(high / step) + 1)]
    return {value: format(value, style).replace("-", "−") if value else "0" for value in values}


def named_ticks(scene: Scene, axis: int, ends: Interval, length: float) -> Ticks | None:
    """As many names as fit, on an axis of lanes or of categories."""
    levels = scene.frame.slice.levels[axis] if scene.frame.slice else None
    names: Sequence[str] | None = scene.lanes if scene.lanes and axis == 1 else levels
    if not names:
        return None
    sign = -1 if scene.lanes else 1  # lanes count downwards
    ticks = [(float(sign * k), shorten(name, 18)) for k, name in enumerate(names) if ends[0] <= sign * k <= ends[1]]
    room = 13 if axis else _LETTER * max((len(name) + 1 for _, name in ticks), default=1)
    return dict(ticks[:: max(1, ceil((ends[1] - ends[0]) * room / length))])


def axis_ticks(scene: Scene, axis: int, ends: Interval, length: float) -> Ticks:
    named = named_ticks(scene, axis, ends, length)
    if named is not None:
        return named
    ticks = linear_ticks(ends, length, _SPACING)
    room = 1.6 * _LETTER * max(map(len, ticks.values()), default=0)  # a round step may be well under the spacing
    return linear_ticks(ends, length, room) if axis == 0 and room > _SPACING else ticks


def probability_ticks(ends: Interval, length: float) -> Ticks:
    """Round probabilities on an axis of logits, as many as fit."""
    low, high = ends
    ticks: Ticks = {}
    for p in (0.5, *(each for small in _PROBABILITIES for each in (small, 1 - small))):
        logit, text = log(p / (1 - p)), f"{p:.6f}".rstrip("0")
        gaps = (
            abs(at - logit) / (high - low) * length - len(text + other) * _LETTER / 2 for at, other in ticks.items()
        )
        if low <= logit <= high and all(gap > 12 for gap in gaps):
            ticks[logit] = text
    return ticks
