"""A frame: all that is drawn for the model at one moment."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import TypeAlias

import numpy as np
from scipy import special

from .._arrays import Array, Mask, compact, counted, extent, frozen
from .._data.dataset import Dataset
from .._data.labels import Classes, Targets
from .._models.head import ModelOutput
from .._projection.axes import AxesRule
from .backgrounds import Background, Blank, Lanes, Regions
from .layout import Layout
from .modes import Drafter

Interval: TypeAlias = tuple[float, float]

MANY_ROWS = 5000
"""Past this, what matters least is sent to the page in two bytes a row."""

_PADDING = 0.05
_HEADROOM = 0.15  # more padding, on an axis that training has just outgrown
_LEAST_FILL = 0.5  # an axis keeps its range while the rows fill this much of it
_serials = count()


@dataclass(frozen=True)
class Slice:
    """What only a frame of the input space has."""

    tag: str  # a few words on how far the background can be trusted
    exact: bool
    unmatched: Mask | None  # the rows whose own prediction is not the one behind them
    levels: list[list[str] | None]  # the names along an axis that is categorical


@dataclass(frozen=True, eq=False)
class Frame:
    columns: tuple[Array, ...]  # one for each of three axes, or a slice's two; NaN for a row that is not drawn
    predicted: Array  # class codes, -1 where there is none; or values
    confidence: Array | None  # of the predicted class, among three or more; with two, the first axis tells
    margins: Array | None  # likewise
    background: Background
    bounds: tuple[Interval, ...]  # what fits the rows, padded, on each axis
    titles: tuple[str, ...]
    odds: str | None  # the title of a probability scale along the first axis
    caption: str  # one line on what the axes are and what is exact
    scores: dict[str, float]  # accuracy or R², by the rows that it is measured on
    notes: tuple[str, ...]
    slice: Slice | None = None
    depth_step: float | None = None  # the third column is a multiple of this, within 16 bits
    serial: int = field(default_factory=lambda: next(_serials), init=False)

    @property
    def nbytes(self) -> int:
        arrays = (*self.columns, self.predicted, self.confidence, self.margins, *vars(self.background).values())
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))

    def coords(self, dims: int, rows: Array | None = None) -> Array:
        return np.column_stack([column if rows is None else column[rows] for column in self.columns[:dims]]).astype(
            np.float64
        )

    def probability(self, rows: Array) -> Array:
        """Of each row's predicted class; NaN where the model gives none."""
        if self.confidence is not None:
            return self.confidence[rows].astype(np.float64)
        if self.odds:
            return special.expit(np.abs(self.columns[0][rows].astype(np.float64)))
        return np.full(len(rows), np.nan)

    def margin(self, labels: Classes | Targets) -> Array:
        """The lead of each row's label over the best other class; for a regression, minus the absolute error."""
        if isinstance(labels, Targets):
            return -np.abs(self.predicted - labels.values)
        margins = self.columns[0] * np.where(labels.codes == 1, 1, -1) if self.margins is None else self.margins
        return np.where(labels.known, margins, np.nan)


def build_frame(model_output: ModelOutput, dataset: Dataset, layout: Layout, rule: AxesRule, previous: Frame | None) -> Frame:
    """`previous` is the last epoch's frame in this layout, which this one should follow without a jolt."""
    labels = dataset.labels
    drafter = Drafter(model_output, rule, previous.columns if previous else None)
    confidence = margins = None
    if isinstance(labels, Targets) or model_output.head.outputs == 1:
        drawing = drafter.single(labels)
    else:
        confidence, margins = model_output.confidence, model_output.margins(labels)[2].astype(np.float32)
        if layout.pair:
            drawing = (drafter.pair if layout.mode == "pair" else drafter.rest)(labels, *layout.pair)
        else:
            drawing = drafter.plane(labels) if layout.mode == "plane" else drafter.lanes(labels)

    columns, step = tuple(map(compact, drawing.columns)), None
    # With four classes, the third axis takes part in the prediction.
    decides = isinstance(drawing.background, Regions) and any(slopes[2] for slopes in drawing.background.slopes)
    if dataset.count > MANY_ROWS and not decides and (step := _depth_step(columns[2])):
        columns = (*columns[:2], frozen(np.rint(columns[2] / np.float32(step)) * np.float32(step)))
    anchors = [*drawing.anchors, (), (), ()]
    bounds = [
        _fit(column, anchors[axis], previous.bounds[axis] if previous else None) for axis, column in enumerate(columns)
    ]
    if isinstance(drawing.background, Lanes):
        bounds[1] = (anchors[1][0], anchors[1][1])
    undrawn = int((~model_output.drawn).sum())
    return Frame(
        columns=columns,
        predicted=frozen(np.ascontiguousarray(model_output.predicted)),
        confidence=confidence,
        margins=margins,
        background=drawing.background,
        bounds=tuple(bounds),
        titles=tuple(drawing.titles),
        odds=drawing.odds,
        caption=drawing.caption,
        scores=measure(model_output.predicted, model_output.drawn, dataset),
        notes=(*([undrawn_note(undrawn)] if undrawn else []), *drawing.notes),
        depth_step=step,
    )


def _depth_step(column: Array) -> float | None:
    """A power of two that gives the column 16 bits; None if a few wild rows would leave the others too coarse.

    The frame itself is rounded, so that `coords` are the very numbers that the page draws and lassos.
    """
    size = max(map(abs, extent(column)))
    if column.dtype != np.float32 or not size:
        return None if size else 1.0
    step = 2.0 ** np.ceil(np.log2(size / 32767))
    some = column[:: len(column) // 2000]
    some = some[~np.isnan(some)]
    return float(step) if len(some) and np.ptp(np.quantile(some, [0.02, 0.98])) >= 512 * step else None


def diverged_frame(previous: Frame) -> Frame:
    """An epoch with nothing to draw, on the axes of the last one that had."""
    nothing = frozen(np.full(len(previous.predicted), np.nan, np.float32))
    is_value = previous.predicted.dtype.kind == "f"
    return replace(
        previous,
        columns=(nothing,) * len(previous.columns),
        slice=previous.slice and replace(previous.slice, tag="Diverged", exact=False, unmatched=None),
        predicted=nothing if is_value else frozen(np.full(len(nothing), -1, np.int8)),
        confidence=None,
        margins=None,
        background=Blank(),
        caption="Training diverged here: the model gives NaN or infinity, so there is nothing to draw.",
        scores={},
        notes=(),
    )


def undrawn_note(count: int) -> str:
    return f"{counted(count, 'row')} with NaN or infinity {'is' if count == 1 else 'are'} not drawn."


def _fit(values: Array, anchors: tuple[float, ...], before: Interval | None) -> Interval:
    low, high = min((*extent(values), *anchors)), max((*extent(values), *anchors))
    span, size = high - low, max(abs(low), abs(high))
    if span <= 1e-13 * size:
        return low - max(size * _PADDING, 1.0), high + max(size * _PADDING, 1.0)
    if before is None or span < _LEAST_FILL * (before[1] - before[0]):
        return low - span * _PADDING, high + span * _PADDING
    # Each end stays where it was until the rows reach it.
    start = before[0] if before[0] <= low - span * _PADDING / 2 else low - span * _HEADROOM
    stop = before[1] if before[1] >= high + span * _PADDING / 2 else high + span * _HEADROOM
    return (start, stop) if span >= _LEAST_FILL * (stop - start) else (low - span * _PADDING, high + span * _PADDING)


def measure(predicted: Array, drawn: Array, dataset: Dataset) -> dict[str, float]:
    """Accuracy or R², on each side of the split if there is one."""
    labels = dataset.labels
    usable = labels.known & drawn
    split = dataset.held_out.any()
    parts = {"train": usable & ~dataset.held_out, "test": usable & dataset.held_out} if split else {"": usable}
    scores = {}
    for part, rows in parts.items():
        if not rows.any():
            continue
        if isinstance(labels, Classes):
            scores[f"{part} accuracy".strip()] = float(np.mean(predicted[rows] == labels.codes[rows]))
        elif (variance := labels.values[rows].var()) > 0:
            with np.errstate(over="ignore"):
                error = np.mean((predicted[rows] - labels.values[rows]) ** 2)
            scores[f"{part} R²".strip()] = float(1 - error / variance)
    return scores
