"""Which colour each row takes. js/state/colouring.ts makes the same choices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._analysis.colours import Colours
from ..._arrays import Array, Positions, extent
from ..._data.tasks import Labels
from ..._layouts.frame import Frame, Interval
from .palette import GREY, PAPER, RAMP_STEPS, class_colours, mix, ramp_colours


@dataclass(frozen=True, eq=False)
class Colouring:
    """Categories, which have `names`, or a ramp over a `domain`. Made for several frames, so that they share it."""

    title: str
    palette: Array  # ends with grey, for the code -1
    codes: Array  # (frames, rows); after `of`, (rows,)
    names: Sequence[str] = ()
    domain: Interval | None = None
    clipped: bool = False  # some values lie beyond the domain

    def colours(self, rows: Any) -> Array:
        return self.palette[self.codes[rows]]

    @property
    def pale(self) -> Array:
        """The palette as a background."""
        return mix(PAPER, self.palette, 0.32 if self.domain else 0.2)

    def of(self, frame: int, kept: Positions) -> "Colouring":
        return replace(self, codes=self.codes[frame, kept])

    def same_scale(self, other: "Colouring") -> bool:
        return (self.names, self.domain) == (other.names, other.domain) and np.array_equal(self.palette, other.palette)


def ramp_codes(values: Array, domain: Interval) -> Array:
    low, high = domain
    shares = (values.clip(low, high) - low) / (high - low) if high > low else 0.5 + np.sign(values - low) / 2
    return np.nan_to_num((shares * (RAMP_STEPS - 1)).round(), nan=-1).astype(np.int16)


def colourings(
    frames: list[Frame], labels: Labels, colours: Colours, rows: Positions, palette: Array, predicts: bool
) -> tuple[Colouring, Colouring, Colouring]:
    """Of those rows: by label (by prediction if none has one), by prediction, and as the user chose.

    `palette` has the classes' colours. Unless the view `predicts`, the second is the same as the first.
    """
    predicted = np.stack([frame.predicted[rows] for frame in frames])

    def in_each(values: Array) -> Array:
        return np.broadcast_to(values[rows], predicted.shape)

    if not predicts and not labels.known.any():
        own = np.zeros(predicted.shape, np.int8)
        classes = prediction = _categories("label", ["all rows"], own)
    elif labels.task == "classification":
        own = in_each(labels.codes)
        prediction = Colouring("prediction", np.vstack([palette, GREY]), predicted, labels.names)
        classes = replace(prediction, title="label", codes=own) if (own >= 0).any() else prediction
    elif np.isnan(own := in_each(labels.values)).all():
        classes = prediction = _ramp("prediction", predicted)
    else:
        classes = _ramp(labels.name, own, _robust_extent(own[0]))
        prediction = _ramp("prediction", predicted, classes.domain)

    prediction = prediction if predicts else classes
    fill = prediction if colours.key == "prediction" else classes
    if colours.values is not None:
        fill = _ramp(colours.title, in_each(colours.values))
    elif colours.codes is not None and colours.names is not None:
        # These are not the classes, so they start after the colours of the first two.
        fill = _categories(colours.title, colours.names, in_each(colours.codes), np.arange(len(colours.names)) + 2)
    elif colours.key == "error" and labels.task == "classification":
        fill = _categories("error", ["right", "wrong"], np.where(own < 0, -1, own != predicted), np.array([2, 8]))
    elif colours.key == "error":
        errors = np.abs(predicted - own)
        fill = _ramp("absolute error", errors, (0, extent(errors.ravel())[1]))
    elif colours.key == "confidence":
        if any(frame.confidence is not None or frame.odds or frame.tag for frame in frames):
            fill = _ramp("confidence", np.stack([frame.probability(rows) for frame in frames]))
        else:
            fill = _ramp("size of the score", np.abs([frame.columns[0][rows] for frame in frames]))
    return classes, prediction, fill


def _categories(title: str, names: Sequence[str], codes: Array, colours: Array | None = None) -> Colouring:
    palette = class_colours(np.arange(len(names)) if colours is None else colours)
    return Colouring(title, np.vstack([palette, GREY]), codes, names)


def _ramp(title: str, values: Array, domain: Interval | None = None) -> Colouring:
    low, high = extent(values.ravel())
    domain = domain or (low, high)
    clipped = low < domain[0] or high > domain[1]
    return Colouring(title, np.vstack([ramp_colours(), GREY]), ramp_codes(values, domain), (), domain, clipped)


def _robust_extent(values: Array) -> Interval:
    """The extent, unless a few wild values would leave all the rest one colour."""
    whole, some = extent(values), values[:: -(-len(values) // 10_000)]
    some = np.sort(some[~np.isnan(some)])
    skip = -(-len(some) // 100)
    low, high = map(float, some[[skip, -1 - skip]]) if len(some) > 2 else whole
    return (low, high) if high > low and whole[1] - whole[0] > 8 * (high - low) else whole
