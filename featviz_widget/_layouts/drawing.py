"""From where a layout puts the rows to a whole frame."""

from dataclasses import dataclass, field

import numpy as np

from .._arrays import Array, compact, extent, frozen
from .backgrounds import Background, Regions
from .frame import MANY_ROWS, Frame, Interval, frame_scores, undrawn_notes
from .layout import Request

_PADDING = 0.05
_HEADROOM = 0.15  # more padding, on an axis that training has just outgrown
_LEAST_FILL = 0.5  # an axis keeps its range while the rows fill this much of it


@dataclass(frozen=True)
class Drawing:
    columns: list[Array]  # (N,) for each of two or three axes; NaN for a row that is not drawn
    background: Background
    titles: list[str]
    caption: str  # one line on what the axes are and what is exact
    anchors: dict[int, tuple[float, ...]] = field(default_factory=dict)  # by axis, what must stay in view
    odds: str | None = None  # the title of a probability scale along the first axis
    notes: list[str] = field(default_factory=list)
    ranges: dict[int, Interval] = field(default_factory=dict)  # of the axes that are not fitted to the rows
    details: list[str] = field(default_factory=list)
    first_axis_is_score: bool = False  # so the frame needs no margins or confidences beside it

    def frame(self, request: Request) -> Frame:
        output, dataset, previous = request.model_output, request.dataset, request.previous
        columns, step = tuple(map(compact, self.columns)), None
        # With four classes, the third axis takes part in the prediction.
        decides = isinstance(self.background, Regions) and any(slopes[2] for slopes in self.background.slopes)
        if dataset.count > MANY_ROWS and len(columns) == 3 and not decides and (step := _depth_step(columns[2])):
            columns = (*columns[:2], frozen(np.rint(columns[2] / np.float32(step)) * np.float32(step)))
        bounds = (
            self.ranges.get(axis)
            or _fit(column, self.anchors.get(axis, ()), previous.bounds[axis] if previous else None)
            for axis, column in enumerate(columns)
        )
        return Frame(
            columns=columns,
            predicted=frozen(np.ascontiguousarray(output.predicted)),
            confidence=None if self.first_axis_is_score else output.confidence,
            margins=None if self.first_axis_is_score else output.margins(dataset.labels).astype(np.float32),
            background=self.background,
            bounds=tuple(bounds),
            titles=tuple(self.titles),
            odds=self.odds,
            caption=self.caption,
            scores=frame_scores(output.predicted, dataset),
            notes=(*undrawn_notes(output.drawn | dataset.unreadable), *self.notes),
            details=tuple(self.details),
            depth_step=step,
            fitted=request.fitted,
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
