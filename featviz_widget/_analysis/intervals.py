"""Shares and means of groups of rows, with 95% intervals. js/state/intervals.ts has Wilson's too."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._arrays import Array

_TAIL = 0.975


@dataclass(frozen=True)
class Grouped:
    """Rows in numbered groups. The words of one sentence are not independent, which widens an interval."""

    groups: Array
    count: int
    sentences: Array | None = None

    @property
    def sizes(self) -> Array:
        return np.bincount(self.groups, minlength=self.count)

    def among(self, rows: Array) -> "Grouped":
        return Grouped(self.groups[rows], self.count, None if self.sentences is None else self.sentences[rows])

    def mean(self, values: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.bincount(self.groups, values, self.count) / self.sizes

    def share_with_interval(self, name: str, hits: Array) -> dict[str, Array]:
        """Wilson's interval. For words it is of the effective sample size (Kish)."""
        share, size, z = self.mean(hits), self.sizes.astype(np.float64), special.ndtri(_TAIL)
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.sentences is not None:
                variance, sentences = self._variance_of_mean(hits)
                size = np.where(variance > 0, np.minimum(size, share * (1 - share) / variance), sentences)
            pull = z**2 / size
            middle, reach = share + pull / 2, z * np.sqrt(share * (1 - share) / size + pull / (4 * size))
            low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
        return {name: share, f"{name}_low": low.clip(0, share), f"{name}_high": high.clip(share, 1)}

    def mean_with_interval(self, name: str, values: Array) -> dict[str, Array]:
        """Student's interval."""
        mean, (variance, units) = self.mean(values), self._variance_of_mean(values)
        reach = special.stdtrit(np.maximum(units - 1, 1), _TAIL) * np.sqrt(variance)
        return {name: mean, f"{name}_low": mean - reach, f"{name}_high": mean + reach}

    def _variance_of_mean(self, values: Array) -> tuple[Array, Array]:
        """For each group, with the number of its independent rows or sentences. NaN for fewer than two."""
        owners, deviations = self.groups, values - self.mean(values)[self.groups]
        if self.sentences is not None:
            cells, places = np.unique(self.sentences.astype(np.int64) * self.count + owners, return_inverse=True)
            owners, deviations = cells % self.count, np.bincount(places, deviations, len(cells))
        units = np.bincount(owners, minlength=self.count)
        with np.errstate(invalid="ignore", divide="ignore"):
            variance = np.bincount(owners, deviations**2, self.count) / self.sizes**2 * units / (units - 1)
        return np.where(units > 1, variance, np.nan), units


def one_group(count: int, sentences: Array | None = None) -> Grouped:
    return Grouped(np.zeros(count, np.intp), 1, sentences)
