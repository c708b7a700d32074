"""A frame: all that is drawn for the model at one moment."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import special

from .._arrays import Array, counted, frozen
from .._inputs.dataset import Dataset
from .._inputs.labels import Classes
from .._models.head import Reading
from .axes import AxesRule, head_basis, project
from .backgrounds import Background, Regions, Values, either_side

Interval: TypeAlias = tuple[float, float]

_PADDING = 0.05
_OTHER_AXIS = {"residual": "residual axis", "variance": "variance axis", "uncentered": "uncentered axis"}


@dataclass(frozen=True)
class Frame:
    columns: tuple[Array, ...]  # one for each axis; NaN for a row that is not drawn
    predicted: Array  # class codes, -1 where not drawn; or values
    background: Background
    bounds: tuple[Interval, ...]  # what fits the rows, padded, on each axis
    titles: tuple[str, ...]
    caption: str  # one line on what the axes are and what is exact
    scores: dict[str, float]  # accuracy or R², by the rows that it is measured on
    notes: tuple[str, ...]

    def coords(self, dims: int, rows: Array | slice = slice(None)) -> Array:
        return np.column_stack([column[rows] for column in self.columns[:dims]]).astype(np.float64)

    def probability(self, rows: Array) -> Array:
        """Of each row's predicted class; NaN where the model gives none."""
        if isinstance(self.background, Regions) and self.background.softmax:
            return special.expit(np.abs(self.columns[0][rows].astype(np.float64)))
        return np.full(len(rows), np.nan)


def build_frame(reading: Reading, dataset: Dataset, rule: AxesRule) -> Frame:
    """The paper's view of a head with one output: its logit or value across, and what that leaves out up."""
    head, labels, drawn = reading.head, dataset.labels, reading.drawn
    basis = head_basis(head.weights)
    features = reading.features if drawn.all() else reading.features[drawn]
    projected = project(features, basis, basis.shape[1] + 1, rule)
    others = np.full(dataset.count, np.nan, projected.coords.dtype)
    others[drawn] = projected.coords[:, -1] - projected.coords[:, -1].mean(dtype=np.float64)
    columns = (compact(reading.scores[:, 0]), compact(others))

    notes = []
    if not drawn.all():
        notes.append(undrawn_note(int((~drawn).sum())))
    if not basis.shape[1]:
        notes.append("The head's weights are all zero, so the model predicts the same for every row.")
    elif projected.rank == 1:
        notes.append("The features vary in no other direction, so the rows lie on a line.")

    background: Background
    if isinstance(labels, Classes):
        background = either_side(0, 1, head.link == "sigmoid")
        unit = "logit" if head.link == "sigmoid" else "score"
        across = f"← {labels.names[0]}   ·   {unit}   ·   {labels.names[1]} →"
        reach = _interval(columns[0], 0.0)
    else:
        background, unit, across = Values(), "output", f"predicted {labels.name}"
        reach = _interval(columns[0])
    return Frame(
        columns=columns,
        predicted=frozen(reading.predicted),
        background=background,
        bounds=(reach, _interval(columns[1])),
        titles=(across, f"{_OTHER_AXIS[rule]} of {counted(features.shape[1], 'feature')}"),
        caption=f"Across is the model's own {unit}, so the background is its prediction for every point on it.",
        scores=_scores(reading, dataset),
        notes=tuple(notes),
    )


def undrawn_note(count: int) -> str:
    return f"{counted(count, 'row')} with NaN or infinity {'is' if count == 1 else 'are'} not drawn."


def compact(values: Array) -> Array:
    """The values in float32, unless that would blur their spread or move one across zero."""
    low, high = _extent(values)
    size = max(abs(low), abs(high))
    if size > 1e3 * (high - low) > 0 or size > 1e30 or 0 < size < 1e-20:
        return frozen(values.astype(np.float64))
    small = values.astype(np.float32)
    small[(small == 0) & (values > 0)] = 1e-30
    return frozen(small)


def _extent(values: Array) -> Interval:
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return (0.0, 0.0) if np.isnan(low) else (low, high)


def _interval(values: Array, including: float | None = None) -> Interval:
    low, high = _extent(values)
    if including is not None:
        low, high = min(low, including), max(high, including)
    size = max(abs(low), abs(high))
    pad = (high - low) * _PADDING if high - low > 1e-13 * size else max(size * _PADDING, 1.0)
    return low - pad, high + pad


def _scores(reading: Reading, dataset: Dataset) -> dict[str, float]:
    labels = dataset.labels
    usable = labels.known & reading.drawn
    split = dataset.held_out.any()
    parts = {"train": usable & ~dataset.held_out, "test": usable & dataset.held_out} if split else {"": usable}
    scores = {}
    for part, rows in parts.items():
        if not rows.any():
            continue
        if isinstance(labels, Classes):
            scores[f"{part} accuracy".strip()] = float(np.mean(reading.predicted[rows] == labels.codes[rows]))
        elif (variance := labels.values[rows].var()) > 0:
            error = np.mean((reading.predicted[rows] - labels.values[rows]) ** 2)
            scores[f"{part} R²".strip()] = float(1 - error / variance)
    return scores
