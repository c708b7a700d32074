"""Which new rows are unlike any that a view was made with, at a cost that ignores how many those are."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Features, Mask, Positions, stacked
from .._data.columns import Columns, parse_columns
from .._data.sampling import sampled_table
from .._data.table import Table
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import measure, sample

_FEWEST = 20  # old rows, to say what is usual
_POOL, _PROBES = 1500, 300
_WIDE_POOL, _WIDE_PAIRS = 5000, 300_000  # for a second look at the rows that are far from the first pool
_NEIGHBOUR = 3  # whose distance is an old row's gap: the nearest is often a copy


class Seen:
    """A new row is unlike the old `rows` if it lies well beyond the distances at which they lie from each other."""

    def __init__(self, output: ModelOutput, table: Table, rows: Positions) -> None:
        self._old, self._rows, pool = (output, table), rows, sample(rows, _POOL)
        self._columns: Columns | None = None
        self._pool = output.features[pool]
        # However far a row lies, it ends in an ordinary leaf, so trees are judged by their inputs.
        if (table.is_numbers or table.frame is not None) and replace(output, features=self._pool).has_leaves:
            columns = parse_columns(sampled_table(table, pool))
            self._columns = columns if len(columns.numeric) else None
            self._pool = self._points(output, table, pool)
        if len(pool) >= _FEWEST:
            self._space, pool = measure(self._pool, np.ones(len(pool), bool)), np.arange(len(pool))
            gaps = nearest(self._space, sample(pool, _PROBES), pool, _NEIGHBOUR)[0][:, -1]
            usual, rare = np.quantile(gaps, [0.5, 0.99])
            self._far = rare + (rare - usual) / 2 + 1e-4  # the last is for rounding, where all have copies
            self._longest = _lengths(self._pool).max() if self._space.cosine else np.inf  # cosine is blind to length

    def unlike(self, output: ModelOutput, table: Table) -> Mask:
        found, rows = np.zeros(table.count, bool), np.flatnonzero(output.drawn)
        if len(self._rows) < _FEWEST or not len(rows):
            return found
        points = self._points(output, table, rows)
        far = np.flatnonzero(self._is_far(points, self._pool))
        if len(far) and min(len(self._rows), size := _WIDE_PAIRS // len(far)) > _POOL:
            far = far[self._is_far(points[far], self._wide_pool[sample(np.arange(self._wide_pool.shape[0]), size)])]
        found[rows[far]] = True
        return found

    @cached_property
    def _wide_pool(self) -> Features:
        return self._points(*self._old, sample(self._rows, _WIDE_POOL))

    def _points(self, output: ModelOutput, table: Table, rows: Positions) -> Features:
        if not (columns := self._columns):
            return output.features[rows]
        return columns.features(np.ones(columns.table.count, bool), columns.values_of(sampled_table(table, rows)))

    def _is_far(self, points: Features, pool: Features) -> Mask:
        space, count = replace(self._space, features=stacked([pool, points])), pool.shape[0]
        distances, found = nearest(space, count + np.arange(points.shape[0]), np.arange(count), 1)
        is_long = _lengths(points) > 3 * np.maximum(self._longest, _lengths(pool[found[:, 0]]))
        return (distances[:, 0] > self._far) | is_long


def _lengths(points: Features) -> Array:
    with np.errstate(over="ignore"):
        return row_norms(points.astype(np.float64))
