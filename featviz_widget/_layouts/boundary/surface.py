"""Asking a model for its prediction over a plane."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real

import numpy as np
from scipy.spatial import KDTree

from ..._arrays import Array, Features, Mask, finite_rows, spans
from ..._data.columns import Columns
from ..._data.limits import Limits
from ..._data.table import Table, parse_table
from ..._errors import InputError
from ..._models.black_box import BlackBox
from ..backgrounds import Background, Blank, Mesh
from .mesh import coarse_cells, nodes, refined
from .planes import Plane

_BATCH_VALUES = 1 << 22
_NEARNESS_CELLS = 64


class GridError(InputError):
    """The model would not take a place between or beyond the rows."""

    def __init__(self, error: Exception) -> None:
        super().__init__(f"The model raised an error on the grid. {type(error).__name__}: {str(error)[:300]}")


@dataclass(frozen=True)
class Grid:
    """The options of a boundary's background, checked before any work is done."""

    padding: float
    resolution: int
    standardize: bool

    def __post_init__(self) -> None:
        if not isinstance(self.padding, Real) or not 0 <= float(self.padding) <= 100:
            raise InputError(f"padding must be a share of each axis's range, such as 0.1, not {self.padding!r}.")
        if not isinstance(self.resolution, Integral) or not 8 <= int(self.resolution) <= 4096:
            raise InputError(f"resolution must be a whole number of cells from 8 to 4096, not {self.resolution!r}.")


@dataclass
class Surface:
    """A model's predictions over its input space. With a `fixed` plane, it is a clone fitted on that plane."""

    box: BlackBox
    columns: Columns
    training: Mask
    grid: Grid
    fixed: Plane | None

    def box_for(self, table: Table) -> BlackBox:
        """The model on some new rows alone."""
        values, fixed = self.columns.values_of(table), self.fixed
        fed = parse_table(fixed.snapped(fixed.locate(values, 0))) if fixed else table
        return self.box.on(fed, True, self.columns.features(self.training, values))

    def with_more(self, new: Table, table: Table, features: Features) -> "Surface":
        """The surface with the `new` rows after its own. `table` and `features` are of them all."""
        more, fixed = self.columns.values_of(new), self.fixed
        if fixed:
            fixed = replace(fixed, coords=np.concatenate([fixed.coords, fixed.locate(more, len(fixed.coords))]))
            table = parse_table(fixed.snapped(fixed.coords))
        columns = replace(self.columns, values=np.concatenate([self.columns.values, more]))
        training = np.pad(self.training, (0, len(more)))
        return Surface(self.box.on(table, False, features), columns, training, self.grid, fixed)

    def background(
        self, plane: Plane, coords: Array, predicted: Array
    ) -> tuple[Array | None, Background, Limits, list[str]]:
        """The plane's prediction at the rows, its mesh, the window, and notes on what the model would not take."""
        drawn, columns, padding = finite_rows(coords), self.columns, self.grid.padding
        # An encoder refuses a fraction, and a logarithm a place beyond the data.
        tries = [(columns, padding), *([(columns.keeping_whole(), padding)] if columns.integral else []), (columns, 0)]
        notes: list[str] = []
        for self.columns, share in tries:
            window = plane.window(coords, share)
            behind = predicted.copy()
            try:
                behind[drawn] = self.predict(plane, coords[drawn])
                return behind, self.mesh(plane, window, coords[drawn], behind[drawn]), window, notes * (not share)
            except GridError as error:
                notes = notes or [str(error)]
        self.columns = columns
        return None, Blank(), plane.window(coords, padding), notes

    def _batches(self, plane: Plane, places: Array) -> list[slice]:
        return list(spans(len(places), max(256, _BATCH_VALUES // len(plane.origin))))

    def _inputs(self, plane: Plane, places: Array) -> object:
        return plane.snapped(places) if self.fixed else self.columns.rebuilt(plane.lift(places))

    def predict(self, plane: Plane, places: Array) -> Array:
        batches = self._batches(plane, places)
        with _asking():
            return np.concatenate([self.box.decide(self._inputs(plane, places[span])) for span in batches])

    def mesh(self, plane: Plane, window: Limits, places: Array, known: Array) -> Mesh:
        is_value = known.dtype.kind == "f"
        # Values are interpolated between nodes, so they need fewer.
        cells, halvings = coarse_cells(self.grid.resolution // (2 if is_value else 1))
        on_line = np.arange(cells + 1) % (2 - cells % 2) == 0  # shading is soft, so every other node will do
        corners, shaded, inputs = nodes(window, cells), np.outer(on_line, on_line).ravel(), partial(self._inputs, plane)
        with _asking():
            parts = [self.box.assess(inputs, corners[span], shaded[span]) for span in self._batches(plane, corners)]
        coarse = np.concatenate([codes for codes, _ in parts]).reshape(cells + 1, -1)
        sure = [certainty for _, certainty in parts if certainty is not None]
        grid = refined(partial(self.predict, plane), window, coarse, halvings, places, known)
        return Mesh.of(window, grid, _bytes(np.concatenate(sure)) if sure else None, self._nearness(plane, window))

    def _nearness(self, plane: Plane, window: Limits) -> Array:
        """1 within the usual gap between training rows, falling to 0 at three times that."""
        rows = plane.coords[self.training & finite_rows(plane.coords)]
        if not len(rows):
            return _bytes(np.zeros(4))
        scale = np.ptp(plane.window(rows, 0), axis=1)
        # One row stands for each cell of a fine grid, which keeps lone rows and bounds the cost.
        cells = ((rows - rows.min(axis=0)) / scale * 255).astype(np.int64) @ [1, 256]
        tree = KDTree(rows[np.unique(cells, return_index=True)[1]] / scale)
        gap = float(np.clip(np.quantile(np.minimum(tree.query(tree.data, 2)[0][:, 1], 1), 0.95), 0.03, 0.15))
        return _bytes(
            1.5 - tree.query(nodes(window, _NEARNESS_CELLS) / scale, distance_upper_bound=3 * gap)[0] / gap / 2
        )


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each model refuses in its own way
        raise GridError(error) from error


def _bytes(shares: Array) -> Array:
    side = round(len(shares) ** 0.5)
    return (np.nan_to_num(shares).clip(0, 1) * 255).round().astype(np.uint8).reshape(side, side)
