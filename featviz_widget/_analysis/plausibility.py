"""Whether a made-up row of a table is like the real ones."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from .._arrays import Array, Mask, spans
from .._data.cells import Kind

_BINS = 10  # of a column of numbers
_MOST_LEVELS = 30  # the rarer ones count as one
_MOST_PAIRED = 1500  # bins and levels, of all the columns together
_LEAST_EXPECTED = 7  # rows: by chance, a pair that is expected so often is absent one time in a thousand
_MOST_MULTIPLIED = 12  # columns of numbers, whose products are then terms of a formula
_MOST_TERMS = 400
_ROWS_A_TERM = 10
_LEAST_EXPLAINED = 0.9  # of a column's variance, for it to count as determined by the others
_FOLLOWING_SHARE = 0.995  # of real rows, that follow a formula as closely as a made-up one must
_LEAST_SLACK = 0.25  # standard deviations of the column: a smaller miss is not worth another change
_NEAR_SHARE = 0.95  # of real rows, that are as near to others as a made-up one must be


class RealRows:
    """Three checks, against a sample of the training rows.

    A row must be near a real one by Gower's distance, as near as other real rows are. That distance is coarse, so
    it must also hold no pair of values that real rows avoid, such as streaming with no internet. And a number that the
    other columns all but determine, such as a total, must still follow them.
    """

    def __init__(self, real: pd.DataFrame, others: pd.DataFrame, kinds: list[Kind]) -> None:
        self.frame, self.kinds = real, kinds
        self.is_ordered = np.array([kind in ("number", "date", "duration") for kind in kinds])
        self._is_level = np.array([kind == "level" for kind in kinds])
        self._values = [_ranked(cells, own) for (_, cells), own in zip(real.items(), self.is_ordered, strict=True)]
        numbers = self._numbers(real)
        numbers = np.where(np.isnan(numbers).all(axis=0), 0, numbers)
        self._middle, self._low = np.nanmedian(numbers, axis=0), np.nanmin(numbers, axis=0)
        self._range = np.nanmax(numbers, axis=0) - self._low
        self._range[self._range == 0] = 1
        self._edges = np.nanquantile(numbers, np.arange(1, _BINS) / _BINS, axis=0).T
        sizes = np.where(self.is_ordered, _BINS + 1, 1)
        sizes[self._is_level] = [1 + min(len(self._values[at]), _MOST_LEVELS) for at in np.flatnonzero(self._is_level)]
        self._starts, self._width = np.r_[0, np.cumsum(sizes)[:-1]], int(sizes.sum())
        self.places, self.codes, self.ranks = self.encode(real)
        self._avoided = self._avoided_pairs() if self._width <= _MOST_PAIRED else None
        self._own_levels = self._indicators(self.codes[:, self._is_level])
        self._formulas = self._fit_formulas()
        self.usual_distance = float(np.quantile(self.distances(*self.encode(others)[:2]), _NEAR_SHARE))

    def _numbers(self, frame: pd.DataFrame) -> Array:
        numbers = np.zeros(frame.shape)
        for at in np.flatnonzero(self.is_ordered):
            cells = frame.iloc[:, at]
            if self.kinds[at] == "date":
                cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
            cells = cells if self.kinds[at] == "number" else cells.dt.total_seconds()
            numbers[:, at] = cells.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def encode(self, frame: pd.DataFrame) -> tuple[Array, Array, Array]:
        """Three numbers for each cell.

        A number's place from 0 to 1, NaN for a gap. Its bin or level, numbered over all the columns. And its rank among
        the column's values, from the least or the commonest, or -1 if it is not among them.
        """
        columns = zip(self._values, frame.items(), strict=True)
        ranks = np.column_stack([values.get_indexer(cells) for values, (_, cells) in columns])
        numbers, codes = self._numbers(frame), np.where(self._is_level & (ranks < _MOST_LEVELS), ranks + 1, 0)
        for at in np.flatnonzero(self.is_ordered):
            codes[:, at] = np.where(np.isnan(numbers[:, at]), _BINS, np.searchsorted(self._edges[at], numbers[:, at]))
        return (numbers - self._low) / self._range, codes + self._starts, ranks

    def filled(self, places: Array) -> Array:
        """With the median for a gap."""
        return np.where(np.isnan(places), (self._middle - self._low) / self._range, places)

    def _indicators(self, codes: Array) -> Array:
        indicators = np.zeros((len(codes), self._width if codes.size else 0), np.float32)
        np.put_along_axis(indicators, codes, 1, axis=1)
        return indicators

    def _avoided_pairs(self) -> Mask:
        indicators = self._indicators(self.codes)
        together, alone = indicators.T @ indicators, indicators.sum(axis=0)
        return (together == 0) & (np.outer(alone, alone) >= _LEAST_EXPECTED * len(indicators))

    def _terms(self, places: Array, codes: Array) -> Array:
        """The numbers, the products of any two if they are few, an indicator for each level, and a constant."""
        numbers = self.filled(places)[:, self.is_ordered]
        first, second = _multiplied(numbers.shape[1])
        levels = self._indicators(codes[:, self._is_level])[:, self._own_levels.any(axis=0)]
        return np.column_stack([numbers, numbers[:, first] * numbers[:, second], levels, np.ones(len(numbers))])

    def _fit_formulas(self) -> Array:
        """For each number that the others determine, the weights that give a miss in units of the most allowed."""
        terms, count = self._terms(self.places, self.codes), int(self.is_ordered.sum())
        formulas, (first, second) = [np.zeros((terms.shape[1], 0))], _multiplied(count)
        if terms.shape[1] > min(_MOST_TERMS, len(terms) / _ROWS_A_TERM):
            return formulas[0]
        products = terms.T @ terms + 1e-6 * np.eye(terms.shape[1])
        for own in range(count):
            others = np.delete(
                np.arange(terms.shape[1]), [own, *(count + np.flatnonzero((first == own) | (second == own)))]
            )
            weights = -np.eye(terms.shape[1])[own]
            weights[others] = np.linalg.solve(products[np.ix_(others, others)], products[others, own])
            misses, spread = terms @ weights, terms[:, own].std()
            if misses.var() < (1 - _LEAST_EXPLAINED) * spread**2:
                formulas.append(weights / max(np.quantile(np.abs(misses), _FOLLOWING_SHARE), _LEAST_SLACK * spread))
        return np.column_stack(formulas)

    def misses(self, places: Array, codes: Array) -> Array:
        """By how much each row misses each formula. Up to 1 is usual."""
        if not self._formulas.size:
            return np.zeros((len(codes), 0))
        return np.abs(self._terms(places, codes) @ self._formulas)

    def conflicts(self, codes: Array, is_changed: Mask) -> Array:
        """For each row, how many avoided pairs its changed cells are part of."""
        if self._avoided is None:
            return np.zeros(len(codes))
        lines, columns = np.nonzero(is_changed)
        return np.bincount(lines, self._avoided[codes[lines, columns, None], codes[lines]].sum(axis=1), len(codes))

    def distances(self, places: Array, codes: Array, without: int | None = None) -> Array:
        """From each row to the nearest real one, in columns: a level that differs counts as a number's whole range."""
        real, found = self.filled(self.places)[:, self.is_ordered], np.zeros(len(codes))
        for span in spans(len(codes), 256):
            shared = self._indicators(codes[span][:, self._is_level]) @ self._own_levels.T
            apart = cdist(self.filled(places[span])[:, self.is_ordered], real, "cityblock") - shared
            if without is not None:
                apart[:, without] = np.inf
            found[span] = apart.min(axis=1) + self._is_level.sum()
        return found


def _multiplied(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count if count <= _MOST_MULTIPLIED else 0, 1)


def _ranked(cells: pd.Series, is_ordered: bool) -> pd.Index:
    values = cells.value_counts().index
    return values.sort_values() if is_ordered else values
