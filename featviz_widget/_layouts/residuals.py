"""What the layouts with a logit across share: their other axes, which show what the logits leave out."""

from typing import Any, cast

import numpy as np
from scipy import sparse

from .._arrays import Array, Features, Mask, counted, evenly
from .._data.tasks import Classes
from .._models.model_output import ModelOutput
from .._projection.axes import head_basis, project
from .._storage.blocks import subset
from .layout import Request


class Residuals:
    def __init__(self, request: Request) -> None:
        output = request.model_output.with_features()
        self.features, self.note = output.features, output.note
        self.weights = output.head.weights if output.head else _covariances(output)
        self.classes = cast(Classes, request.dataset.labels)
        self.is_logit = output.link not in ("identity", "probability")
        self.unit = "logit" if self.is_logit else "score"
        self._rule, self._fitted = request.axes, request.fitted
        self._dataset, self._is_more = request.dataset, request.is_more
        self._previous = None if request.is_more else request.previous

    def titles(self, columns: list[Array]) -> list[str]:
        """What each of some of these axes follows."""
        unnamed = ["how else the rows differ", "and how else again"]
        if self._rule != "residual":
            unnamed = [
                f"{self._rule} axis of {counted(self.features.shape[1], 'feature')}",
                f"second {self._rule} axis",
            ]
        followed = ("" if self._is_more else self._dataset.column_sample.followed_by(each) for each in columns)
        return [words or other for words, other in zip(followed, unnamed, strict=False)]

    def between(self, first: int, second: int) -> str:
        """The title of an axis on which two classes compete."""
        names = self.classes.names
        return f"← surer of {names[first]}   ·   {self.unit}   ·   surer of {names[second]} →"

    def fit(self, features: Features, rows: Array | slice, weights: Array, count: int, name: Any = None) -> Array:
        """The last `count` of the three coordinates for some rows, centred, with the signs of the last epoch.

        `name` tells several fits in one frame apart.
        """
        if name in self._fitted:
            axes, offsets = self._fitted[name]
            return np.asarray(features @ axes - offsets).T
        basis = head_basis(weights)
        found = project(features, basis, basis.shape[1] + count, self._rule)
        coords, signs = found.centred(count), np.ones(count)
        for axis, column in enumerate(coords):
            if self._previous and _agreement(column, self._previous.columns[axis + 3 - count][rows]) < 0:
                column *= -1
                signs[axis] = -1
        self._fitted[name] = tuple(signs * each for each in found.centring(count))
        return coords

    def columns(self, rows: Mask, weights: Array, count: int) -> list[Array]:
        """The same for all rows, with NaN for those outside the mask."""
        if rows.all():
            return list(self.fit(self.features, slice(None), weights, count))
        columns = np.full((count, len(rows)), np.nan)
        if rows.any():
            positions = np.flatnonzero(rows)
            columns[:, positions] = self.fit(subset(self.features, positions), positions, weights, count)
        return list(columns)

    def details(self, rows: Mask, weights: Array, axes: dict[str, list[Array]]) -> list[str]:
        """The head's note; and for sparse features, which spread over many directions, how much of them is in view.

        `axes` names sets of axes: each spans the head's directions and those of its columns.
        """
        features, note = self.features, self.note
        notes = [note] if note else []
        if self._rule == "residual":
            space = counted(features.shape[1], "feature")
            notes.append(f"The other axes follow the main ways in which the {space} vary, apart from the scores.")
        if sparse.issparse(features) and rows.any() and (total := total_variance(features := features[rows])):
            along = np.var(features @ head_basis(weights), axis=0).sum()
            shares = (
                f"{percent((along + sum(column[rows].var() for column in columns)) / total)} {where}"
                for where, columns in axes.items()
            )
            notes.append(f"Of the variance of these rows' features, the plot holds {' and '.join(shares)}.")
        return notes


def _covariances(output: ModelOutput) -> Array:
    """The directions in which the features vary with the scores, which stand in for a head's weights."""
    rows = np.flatnonzero(output.drawn)
    rows = rows[evenly(len(rows), 4096)]
    return np.asarray(output.features[rows].T @ (output.scores[rows] - output.scores[rows].mean(axis=0)))


def _agreement(column: Array, before: Array) -> float:
    """The covariance, times their number, of the rows that were drawn before."""
    if np.isnan(middle := before.mean(dtype=np.float64)):
        shared = ~np.isnan(before)
        return _agreement(column[shared], before[shared]) if shared.any() else 0.0
    return float(np.einsum("i,i", column, before - before.dtype.type(middle), dtype=np.float64))


def total_variance(features: Features) -> float:
    """Summed over a sparse matrix's columns; 0 if it is only rounding."""
    values = features.astype(np.float64, copy=False)
    squares, mean = values.multiply(values).sum() / values.shape[0], np.asarray(values.mean(axis=0))
    variance = float(squares - np.vdot(mean, mean))
    return variance if variance > 1e-10 * squares else 0.0


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
