"""Frames of a model's input space, with its prediction on a plane through that space as the background."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real

import numpy as np
from scipy.spatial import KDTree

from ..._arrays import Array, Mask, compact, counted, extent, finite_rows, frozen, spans
from ..._data.columns import Columns
from ..._data.dataset import Dataset
from ..._data.labels import Classes
from ..._data.limits import Limits
from ..._models.black_box import BlackBox
from ..._models.head import ModelOutput
from ..backgrounds import Background, Blank, Mesh
from ..frame import Frame, Slice, measure, undrawn_note
from ..layout import Layout
from .mesh import coarse_cells, nodes, refined
from .planes import Plane, build_plane

_BATCH_VALUES = 1 << 22
_NEARNESS_CELLS = 64
_VALUE_MATCH = 0.05  # of the range of a regressor's predictions
_ROUNDING = 1e-4  # likewise


@dataclass(frozen=True)
class Grid:
    """The options of a boundary's background, checked before any work is done."""

    padding: float
    resolution: int
    standardize: bool

    def __post_init__(self) -> None:
        if not isinstance(self.padding, Real) or not 0 <= float(self.padding) <= 100:
            raise ValueError(f"padding must be a share of each axis's range, such as 0.1, not {self.padding!r}.")
        if not isinstance(self.resolution, Integral) or not 8 <= int(self.resolution) <= 4096:
            raise ValueError(f"resolution must be a whole number of cells from 8 to 4096, not {self.resolution!r}.")


class Slicer:
    """With a `fixed` plane, the model is a clone that was fitted on that plane's coordinates."""

    def __init__(self, box: BlackBox, columns: Columns, training: Mask, grid: Grid, fixed: Plane | None) -> None:
        self.columns, self.fixed = columns, fixed
        self._box, self._training, self._grid = box, training, grid
        self.require_unchanged = box.require_unchanged
        self._last: tuple[Layout, Plane] | None = None
        self._taken = np.zeros(0, bool)  # the rows that the model gives a prediction for

    def plane(self, layout: Layout) -> Plane:
        if self._last is None or self._last[0] != layout:
            plane = self.fixed or build_plane(
                self.columns, layout.plane, self._training, self._grid.standardize, keeps_gaps=True
            )
            self._last = (
                layout,
                plane
                if layout.through is None
                else plane.through(self.columns, layout.through, self._taken[layout.through]),
            )
        return self._last[1]

    def draw(self, model_output: ModelOutput, dataset: Dataset, layout: Layout) -> Frame:
        self._taken = model_output.drawn
        plane = self.plane(layout)
        drawn = model_output.drawn & finite_rows(plane.coords)
        if not drawn.any():
            raise ValueError("Every row has NaN or infinity on this plane. Choose other columns with plane=.")
        labels, coords = dataset.labels, np.where(drawn[:, None], plane.coords, np.nan)
        # Rounding a column's own value would move a row across a threshold that it lies on.
        columns = tuple(map(_narrowed if layout.plane or self.fixed else compact, coords.T))
        coords = np.column_stack(columns).astype(np.float64)
        is_classifier = isinstance(labels, Classes)
        predicted = frozen(np.where(drawn, model_output.predicted, -1 if is_classifier else np.nan))

        behind, background, window, notes = self._background(plane, coords, predicted)
        unmatched = None
        if behind is not None:
            share = 0 if is_classifier else _ROUNDING if plane.whole or self.fixed else _VALUE_MATCH
            slack = share * (np.ptp(extent(predicted)) or np.abs(extent(predicted)).max())
            unmatched = drawn & ~(np.abs(behind - predicted) <= slack)
        row = None if layout.through is None else dataset.numbering.position(layout.through)
        tag, caption = self._wording(plane, replace(layout, through=row), drawn, unmatched, is_classifier)
        is_checked = tag == "Exact" and is_classifier
        if (
            is_checked
            and isinstance(background, Mesh)
            and not (shown := background.shows(coords[drawn], predicted[drawn])).all()
        ):
            tag = f"Mesh · shows {_percent(shown.mean())}"
            caption += f" {counted(int((~shown).sum()), 'row')} in regions thinner than a cell: zoom in to see them."
        undrawn = int((~drawn).sum())
        return Frame(
            columns=columns,
            predicted=predicted,
            confidence=model_output.confidence,
            margins=model_output.margins(labels)[2].astype(np.float32) if isinstance(labels, Classes) else None,
            background=background,
            bounds=window,
            titles=tuple(plane.titles),
            odds=None,
            caption=caption,
            scores=measure(predicted, drawn, dataset),
            notes=(*([undrawn_note(undrawn)] if undrawn else []), *notes),
            slice=Slice(tag, tag == "Exact", unmatched, plane.levels),
        )

    def zoomed(self, frame: Frame, layout: Layout, window: Limits) -> Mesh:
        """The newest frame's background over another window."""
        plane, coords = self.plane(layout), frame.coords(2)
        low, high = np.transpose(window)
        inside = ((coords >= low) & (coords <= high)).all(axis=1)
        known = frame.predicted[inside]
        if inside.any() and not (plane.whole or self.fixed):
            known = self._predict(plane, coords[inside])
        return self._mesh(plane, window, coords[inside], known)

    def predict_at(self, layout: Layout, places: Array) -> Array:
        self.require_unchanged()
        return self._predict(self.plane(layout), places)

    def _background(
        self, plane: Plane, coords: Array, predicted: Array
    ) -> tuple[Array | None, Background, Limits, list[str]]:
        """The plane's prediction at the rows, its mesh, the window, and notes on what the model would not take."""
        drawn, columns, padding = finite_rows(coords), self.columns, self._grid.padding
        # An encoder refuses a fraction, and a logarithm a place beyond the data.
        tries = [(columns, padding), *([(columns.keeping_whole(), padding)] if columns.integral else []), (columns, 0)]
        notes: list[str] = []
        for self.columns, share in tries:
            window = _window(coords, plane, share)
            behind = predicted.copy()
            try:
                behind[drawn] = self._predict(plane, coords[drawn])
                return behind, self._mesh(plane, window, coords[drawn], behind[drawn]), window, notes * (not share)
            except Exception as error:
                notes = notes or [failure(error)]
        self.columns = columns
        return None, Blank(), _window(coords, plane, padding), notes

    def _batches(self, plane: Plane, places: Array) -> list[slice]:
        return list(spans(len(places), max(256, _BATCH_VALUES // len(plane.origin))))

    def _inputs(self, plane: Plane, places: Array) -> object:
        return plane.snapped(places) if self.fixed else self.columns.rebuilt(plane.lift(places))

    def _predict(self, plane: Plane, places: Array) -> Array:
        batches = self._batches(plane, places)
        return np.concatenate([self._box.decide(self._inputs(plane, places[span])) for span in batches])

    def _mesh(self, plane: Plane, window: Limits, places: Array, known: Array) -> Mesh:
        is_value = known.dtype.kind == "f"
        # Values are interpolated between nodes, so they need fewer.
        cells, halvings = coarse_cells(self._grid.resolution // (2 if is_value else 1))
        on_line = np.arange(cells + 1) % (2 - cells % 2) == 0  # shading is soft, so every other node will do
        corners, shaded, inputs = nodes(window, cells), np.outer(on_line, on_line).ravel(), partial(self._inputs, plane)
        parts = [self._box.assess(inputs, corners[span], shaded[span]) for span in self._batches(plane, corners)]
        coarse = np.concatenate([codes for codes, _ in parts]).reshape(cells + 1, -1)
        sure = [certainty for _, certainty in parts if certainty is not None]
        grid = refined(partial(self._predict, plane), window, coarse, halvings, places, known)
        return Mesh.of(window, grid, _bytes(np.concatenate(sure)) if sure else None, self._nearness(plane, window))

    def _nearness(self, plane: Plane, window: Limits) -> Array:
        """1 within the usual gap between training rows, falling to 0 at three times that."""
        rows = plane.coords[self._training & finite_rows(plane.coords)]
        if not len(rows):
            return _bytes(np.zeros(4))
        scale = np.ptp(_window(rows, plane, 0), axis=1)
        # One row stands for each cell of a fine grid, which keeps lone rows and bounds the cost.
        cells = ((rows - rows.min(axis=0)) / scale * 255).astype(np.int64) @ [1, 256]
        tree = KDTree(rows[np.unique(cells, return_index=True)[1]] / scale)
        gap = float(np.clip(np.quantile(np.minimum(tree.query(tree.data, 2)[0][:, 1], 1), 0.95), 0.03, 0.15))
        return _bytes(
            1.5 - tree.query(nodes(window, _NEARNESS_CELLS) / scale, distance_upper_bound=3 * gap)[0] / gap / 2
        )

    def _wording(
        self, plane: Plane, layout: Layout, drawn: Mask, unmatched: Mask | None, is_classifier: bool
    ) -> tuple[str, str]:
        if self.fixed:
            axes = "columns" if layout.plane else "components"
            return f"Refitted on two {axes}", (
                f"Not your model: a clone fitted on these two {axes} of the training rows. "
                f"The background, the predictions and the scores are the clone's.{plane.remark}"
            )
        if plane.whole and unmatched is None:
            return "No background", "The model gives no prediction between the rows."
        if plane.whole and unmatched is not None:
            caption = "The model's own prediction over all its inputs, sampled on a fine mesh."
            if not unmatched.any():
                return "Exact", caption
            tag = f"Not exact · matches {_percent(1 - unmatched.sum() / drawn.sum())}"
            return tag, f"{caption} A point is hollow where the model gives its row another prediction than its place."
        held = "typical values" if layout.through is None else f"the values of row {layout.through}"
        others = counted(len(self.columns.names) - 2, "other column")
        where = f"with the {others} held at {held}"
        if layout.plane is None:
            where = f"through {'the mean' if layout.through is None else f'row {layout.through}'}"
        caption = f"Not exact: the model on this plane, {where}. Rows lie off the plane.{plane.remark}"
        if unmatched is None:
            return "Slice", caption
        share = _percent(1 - unmatched.sum() / drawn.sum())
        differs = "differs" if is_classifier else f"differs by over {_VALUE_MATCH:.0%} of the range"
        return f"Slice · matches {share}", f"{caption} A point is hollow where its own prediction {differs}."


def _percent(share: float) -> str:
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"


def _narrowed(values: Array) -> Array:
    """In float32, if that loses nothing."""
    with np.errstate(over="ignore"):
        small = values.astype(np.float32)
    return frozen(small if np.array_equal(small, values, equal_nan=True) else values.astype(np.float64))


def failure(error: Exception) -> str:
    return f"The model raised an error on the grid. {type(error).__name__}: {str(error)[:300]}"


def _bytes(shares: Array) -> Array:
    side = round(len(shares) ** 0.5)
    return (np.nan_to_num(shares).clip(0, 1) * 255).round().astype(np.uint8).reshape(side, side)


def _window(coords: Array, plane: Plane, padding: float) -> Limits:
    ends = []
    for column, names, reach in zip(coords.T, plane.levels, plane.reach, strict=True):
        low, high = extent(column)
        size = max(abs(low), abs(high))
        # A component with no variance still holds the rounding of the other.
        is_flat = high - low <= 1e-13 * (size if plane.directions.astype(bool).sum() <= 2 else np.nanmax(abs(coords)))
        margin = max(size * 0.1, 1.0) if is_flat else max((high - low) * padding, reach)
        ends.append((-0.5, len(names) - 0.5) if names else (low - margin, high + margin))
    return ends[0], ends[1]
