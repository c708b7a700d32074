"""Where each mode puts the rows, such that the background behind them is the model's own decision."""

from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, sparse

from .._arrays import Array, Features, Mask, counted, spans
from .._data.labels import Classes, Targets
from .._models.head import ModelOutput
from .._storage.blocks import subset, subsets
from .._projection.axes import AxesRule, head_basis, project
from .backgrounds import ANOTHER, Background, Lanes, Regions, Values, either_side

_LANE_REACH = 0.4  # of a row from the middle of its lane, in lanes


@dataclass(frozen=True)
class Drawing:
    columns: list[Array]
    background: Background
    titles: list[str]
    caption: str
    anchors: list[tuple[float, ...]] = field(default_factory=list)  # for the first axes, what must stay in view
    odds: str | None = None  # the title of a probability scale along the first axis
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Drafter:
    """Draws a reading in any mode. `previous` holds the last epoch's columns in that mode, to keep each axis's sign."""

    model_output: ModelOutput
    rule: AxesRule
    previous: tuple[Array, ...] | None

    @property
    def _unit(self) -> str:
        return "score" if self.model_output.head.link == "identity" else "logit"

    def _titles(self, count: int) -> list[str]:
        title = f"{self.rule} axis of {counted(self.model_output.features.shape[1], 'feature')}"
        return [title, f"second {self.rule} axis"][:count]

    def _fit(self, features: Features, rows: Array | slice, weights: Array, count: int) -> Array:
        """The last `count` of the three coordinates for some rows, centred."""
        basis = head_basis(weights)
        coords = project(features, basis, basis.shape[1] + count, self.rule).centred(count)
        for axis, column in enumerate(coords, 3 - count):
            if self.previous and _agreement(column, self.previous[axis][rows]) < 0:
                column *= -1
        return coords

    def _others(self, rows: Mask, weights: Array, count: int) -> list[Array]:
        features = self.model_output.features
        if rows.all():
            return list(self._fit(features, slice(None), weights, count))
        columns = np.full((count, len(rows)), np.nan)
        if rows.any():
            positions = np.flatnonzero(rows)
            columns[:, positions] = self._fit(subset(features, positions), positions, weights, count)
        return list(columns)

    def _notes(self, rows: Mask, weights: Array, axes: dict[str, list[Array]]) -> list[str]:
        """The head's note; and for sparse features, which spread over many directions, how much of them is in view.

        `axes` names sets of axes: each spans the head's directions and those of its columns.
        """
        features, note = self.model_output.features, self.model_output.head.note
        notes = [note] if note else []
        if sparse.issparse(features) and rows.any() and (total := _variance(features := features[rows])):
            along = np.var(features @ head_basis(weights), axis=0).sum()
            shares = (
                f"{_percent((along + sum(column[rows].var() for column in columns)) / total)} {where}"
                for where, columns in axes.items()
            )
            notes.append(f"Of the variance of these rows' features, the plot holds {' and '.join(shares)}.")
        return notes

    def single(self, labels: Classes | Targets) -> Drawing:
        """The paper's view of one output: its logit or value across, and what that leaves out on the other axes."""
        model_output = self.model_output
        columns = [model_output.scores[:, 0], *self._others(model_output.drawn, model_output.head.weights, 2)]
        notes = []
        if not model_output.head.weights.any():
            notes.append("The head's weights are all zero, so the model predicts the same for every row.")
        elif not np.nan_to_num(columns[1]).any():
            notes.append("The features vary in no other direction, so the rows lie on a line.")
        notes += self._notes(model_output.drawn, model_output.head.weights, {"in 2D": columns[1:2], "in 3D": columns[1:]})
        caption = "Across is the model's own {}, so the background is its prediction for every point on it."
        if isinstance(labels, Targets):
            titles = [f"predicted {labels.name}", *self._titles(2)]
            return Drawing(columns, Values(), titles, caption.format("output"), notes=notes)
        is_logit = self._unit == "logit"
        odds = f"probability of {labels.names[1]}" if is_logit else None
        titles = [self._between(labels, 0, 1), *self._titles(2)]
        return Drawing(columns, either_side(0, 1, is_logit), titles, caption.format(self._unit), [(0,)], odds, notes)

    def _between(self, labels: Classes, first: int, second: int) -> str:
        return f"← {labels.names[first]}   ·   {self._unit}   ·   {labels.names[second]} →"

    def plane(self, labels: Classes) -> Drawing:
        """Three or four classes, on axes that span the differences between their logits."""
        model_output, names = self.model_output, labels.names
        # Helmert contrasts: orthogonal in the space of logits, so the regions stay put as the model trains.
        contrasts = -linalg.helmert(len(names))
        columns = list(np.sqrt(2) * contrasts @ model_output.scores.T)
        slopes = np.pad(contrasts.T / np.sqrt(2), ((0, 0), (0, 3 - len(columns))))
        titles = [self._between(labels, 0, 1), f"← those two   ·   {names[2]} →"]
        if len(names) == 3:
            columns += self._others(model_output.drawn, model_output.head.weights, 1)
        titles += self._titles(1) if len(names) == 3 else [f"← those three   ·   {names[3]} →"]
        regions = Regions(list(range(len(names))), slopes.tolist(), [0.0] * len(names), self._unit == "logit")
        caption = f"The axes hold every difference between the {self._unit}s, so each region is exactly one prediction."
        axes = {"in 2D": [], "in 3D": columns[2:]} if len(names) == 3 else {"in 3D": []}
        notes = self._notes(model_output.drawn, model_output.head.weights, axes)
        return Drawing(columns, regions, titles, caption, [(0,)] * (len(names) - 1), notes=notes)

    def lanes(self, labels: Classes) -> Drawing:
        """A lane for each label, with the label's lead over the best other class across."""
        model_output, count = self.model_output, len(labels.names)
        own, _, margin = model_output.margins(labels)
        weights = model_output.head.weights - model_output.head.weights.mean(axis=1, keepdims=True)
        order = np.flatnonzero(model_output.drawn)
        order = order[np.argsort(own[order].astype(np.min_scalar_type(count)), kind="stable")]
        members = np.split(order, np.searchsorted(own[order], np.arange(1, count)))
        others = np.full((2, len(own)), np.nan)
        held = total = 0.0
        steps = spans(count, 1, "Laying out lanes", "lanes")
        for span, features in zip(steps, subsets(model_output.features, members), strict=True):
            if len(rows := members[lane := span.start]):
                coords = self._fit(features, rows, weights[:, [lane]], 2)
                if sparse.issparse(features):
                    held, total = held + len(rows) * coords[0].var(), total + len(rows) * _variance(features)
                reach = np.abs(coords).max(axis=1, keepdims=True)
                others[:, rows] = coords * (_LANE_REACH / np.where(reach > 0, reach, 1)) - [[lane], [0]]
        whose = "label" if labels.known.any() else "prediction"
        across = f"lead of the {whose} over the best other class ({self._unit}s)"
        titles = [f"← wrong   ·   {across}   ·   right →" if whose == "label" else across, whose, self._titles(2)[1]]
        caption = f"A lane for each {whose}. Right of the line the model predicts that class; left of it, another."
        notes = [model_output.head.note] if model_output.head.note else []
        if total:
            notes.append(f"Of the features' variance within the lanes, their heights hold {_percent(held / total)}.")
        return Drawing([margin, *others], Lanes(count), titles, caption, [(0,), (0.5 - count, 0.5)], notes=notes)

    def pair(self, labels: Classes, first: int, second: int) -> Drawing:
        """The paper's view of two classes' rows, with the difference of their weights as the head."""
        model_output = self.model_output
        own = model_output.margins(labels)[0]
        rows = model_output.drawn & ((own == first) | (own == second))
        across = np.where(rows, model_output.scores[:, second] - model_output.scores[:, first], np.nan)
        weights = model_output.head.weights[:, [first, second]]
        columns = [across, *self._others(rows, weights, 2)]
        notes = self._notes(rows, weights, {"in 2D": columns[1:2], "in 3D": columns[1:]})
        a, b = labels.names[first], labels.names[second]
        is_logit = self._unit == "logit"
        return Drawing(
            columns,
            either_side(first, second, is_logit),
            [self._between(labels, first, second), *self._titles(2)],
            f"Only the rows of {a} and {b}. The side is exactly which of the two the model prefers; "
            "a hollow point is predicted as a third class.",
            [(0,)],
            f"probability of {b}, given that it is {a} or {b}" if is_logit else None,
            notes if rows.any() else [f"No row is {a} or {b}."],
        )

    def rest(self, labels: Classes, first: int, second: int) -> Drawing:
        """All rows, by the contest between two classes and the best of the others."""
        model_output = self.model_output
        a, b = model_output.scores[:, first], model_output.scores[:, second]
        is_other = ~np.isin(np.arange(len(labels.names)), [first, second])
        best = model_output.scores.max(axis=1, where=is_other, initial=-np.inf)
        weights = model_output.head.weights[:, [first, second]]
        columns = [b - a, best - (a + b) / 2, *self._others(model_output.drawn, weights, 1)]
        regions = Regions([first, second, ANOTHER], [[-0.5, 0, 0], [0.5, 0, 0], [0, 1, 0]], [0, 0, 0], False)
        titles = [self._between(labels, first, second), "lead of the best other class", *self._titles(1)]
        names = f"{labels.names[first]}, {labels.names[second]}"
        caption = f"All rows. The regions are exactly where the model predicts {names} or (grey) another class."
        # The second axis is piecewise linear, so it is no direction with a variance of its own.
        notes = self._notes(model_output.drawn, weights, {"on its first axis": []})
        return Drawing(columns, regions, titles, caption, [(0,), (0,)], notes=notes)


def _agreement(column: Array, before: Array) -> float:
    """The covariance, times their number, of the rows that were drawn before."""
    if np.isnan(middle := before.mean(dtype=np.float64)):
        shared = ~np.isnan(before)
        return _agreement(column[shared], before[shared]) if shared.any() else 0.0
    return float(np.einsum("i,i", column, before - before.dtype.type(middle), dtype=np.float64))


def _variance(features: Features) -> float:
    """Summed over a sparse matrix's columns; 0 if it is only rounding."""
    values = features.astype(np.float64, copy=False)
    squares, mean = values.multiply(values).sum() / values.shape[0], np.asarray(values.mean(axis=0))
    variance = float(squares - np.vdot(mean, mean))
    return variance if variance > 1e-10 * squares else 0.0


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
