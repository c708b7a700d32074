"""Rows that are copies of each other.

Exact copies have the same values in X. Up to 8 are listed each with each; more are each paired with one of them, a
training row if there is one. For a regression, `conflict` means targets over a tenth of their standard deviation
apart.

A pair is near when its distance is under half of that to the tenth nearest row, and so small that, in data of that
intrinsic dimension, chance would give such a pair in one data set of 50. In few columns, only very close rows
qualify. Many copies of a row count as one in those distances, if they lie about seven times nearer to each other than
other rows do (twice, for texts) and 20 distinct rows remain.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._arrays import Array, Mask, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._data.per_row import Each
from .._data.previews import parse_previews
from .._data.table import MultiInput, Table
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.space import check_reducible
from .colours import Colours
from .fingerprints import fingerprints
from .near_pairs import near_pairs
from .ranking import chosen_rows
from .records import same_records
from .result import Result, RowNumbers

_MOST_PAIRED = 8  # exact copies, each with each. More are each paired with one of them
_TIGHTNESS = 0.15  # of a heap of near copies. Looser ones are clusters
_TEXT_TIGHTNESS = 0.5  # one word changes a short text's point by more


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Result):
    """Pairs of rows that are exact or near copies: conflicts first, then leaks, and the closest first.

    Attributes
    ----------
    pairs : array of shape (M, 2)
        Row positions, the lower first.
    distances : array of shape (M,)
        As a share of the distance from there to the tenth nearest row.
    exact, leak, conflict : arrays of shape (M,)
        Whether the two are the same in every value, lie on the two sides of `test=`, and have different labels.
    labels : array of shape (N,)
        A number that each row shares with all its copies, or -1 if it has none.
    scope : str
        Which rows were compared.
    """

    _legend_title = "copies"

    pairs: Annotated[Positions, RowNumbers()]
    distances: Array
    exact: Mask
    leak: Mask
    conflict: Mask
    labels: Annotated[Array, Each()]

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def summary(self) -> str:
        """What was found, in a sentence."""
        if not len(self):
            return f"No row is a copy of another, among {self.scope}."
        return (
            f"{counted(len(self), 'pair')} of copies among {self.scope}: {self.exact.sum():,} exact, "
            f"{self.leak.sum():,} across the split, {self.conflict.sum():,} with different labels."
        )

    def to_frame(self) -> pd.DataFrame:
        """The table.

        Returns
        -------
        pandas.DataFrame
            A line for each pair: the positions "first" and "second", "distance", "exact", "leak" and "conflict".
        """
        marks = {"distance": self.distances, "exact": self.exact, "leak": self.leak, "conflict": self.conflict}
        return pd.DataFrame({"first": self.pairs[:, 0], "second": self.pairs[:, 1], **marks})

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.to_frame()}" if len(self) else self.summary

    def _colours(self, key: str, title: str) -> Colours:
        return Colours(key, title, names=["no copy", "has a copy"], codes=(self.labels >= 0).astype(np.int32))


def duplicates(model_output: ModelOutput, dataset: Dataset, within: Positions | None = None) -> Duplicates:
    """Find copies by comparing the rows themselves, since a model may give different rows the same features."""
    if dataset.lacks_X:
        raise InputError("Duplicates need X, which the file did not hold. Save the view with a larger max_bytes.")
    rows = chosen_rows(model_output, within)
    check_reducible(rows, "Finding duplicates", "Pass within= with fewer, or make the view with sample=.")
    rows = rows[~dataset.unreadable[rows]]
    keys, points = _fingerprints(dataset, rows)
    # A training row stands for its exact copies, so that each held-out one shows as a leak.
    order = np.lexsort((dataset.held_out[rows], keys))
    starts = np.flatnonzero(np.append(True, keys[order][1:] != keys[order][:-1]))
    same, distinct = _exact_pairs(order, starts), np.sort(order[starts])
    near, distances = _near_copies(dataset, rows[distinct], points if len(distinct) == len(rows) else points[distinct])
    pairs = np.sort(rows[np.concatenate([same, distinct[near]])], axis=1)
    distances, exact = np.append(np.zeros(len(same)), distances), np.arange(len(pairs)) < len(same)
    leak, conflict = dataset.held_out[pairs].sum(axis=1) == 1, _conflicts(dataset, pairs)
    order = np.lexsort((pairs[:, 1], pairs[:, 0], ~exact, distances, ~leak, ~conflict))
    return Duplicates(
        pairs=frozen(pairs[order]),
        distances=frozen(distances[order]),
        exact=frozen(exact[order]),
        leak=frozen(leak[order]),
        conflict=frozen(conflict[order]),
        labels=frozen(_groups(pairs[order], dataset.count)),
        scope=name_rows(dataset, rows),
    )


def _near_copies(dataset: Dataset, rows: Positions, points: Array) -> tuple[Positions, Array]:
    table = dataset.table.shown
    found = near_pairs(points, _TEXT_TIGHTNESS if parse_previews(table).kind == "text" else _TIGHTNESS)
    is_copy = same_records(table, rows, points, found)
    return found.pairs[is_copy], found.distances[is_copy]


def _fingerprints(dataset: Dataset, rows: Positions) -> tuple[Array, Array]:
    table = dataset.table
    is_tokens = table.is_numbers and table.source.dtype.kind in "iu"
    if dataset.display and is_tokens and dataset.previews.kind == "text":
        return fingerprints(table, rows)[0], fingerprints(dataset.display, rows)[1]
    if not isinstance(table, MultiInput):
        return fingerprints(table.shown, rows)
    parts: list[Table] = list(table.source.values())
    keys, points = zip(*(fingerprints(part, rows) for part in parts), strict=True)
    joined = pd.util.hash_pandas_object(pd.DataFrame(np.transpose(keys)), index=False).to_numpy()
    return joined, np.hstack([each / (np.sqrt(each.var(axis=0).sum()) or 1) for each in points])


def _exact_pairs(order: Positions, starts: Positions) -> Positions:
    """The pairs of exact copies. `order` has copies side by side, and each set of them begins at one of `starts`."""
    sizes = np.diff(starts, append=len(order))
    heads = np.repeat(starts, sizes)
    places = [np.column_stack([heads, np.arange(len(order))])[heads != np.arange(len(order))]]
    for first, second in combinations(range(1, _MOST_PAIRED), 2):
        places.append(starts[(sizes > second) & (sizes <= _MOST_PAIRED), None] + [first, second])
    return order[np.concatenate(places)]


def _conflicts(dataset: Dataset, pairs: Positions) -> Mask:
    """Which pairs have different labels. Targets differ if they are over a tenth of their standard deviation apart."""
    labels = dataset.labels
    tolerance = 0 if labels.names or not labels.known.any() else labels.cells[labels.known].std() / 10
    return labels.known[pairs].all(axis=1) & (np.ptp(labels.cells[pairs], axis=1) > tolerance)


def _groups(pairs: Positions, count: int) -> Array:
    links = sparse.coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    labels = np.full(count, -1, np.int32)
    labels[pairs.ravel()] = pd.factorize(connected_components(links, directed=False)[1][pairs.ravel()])[0]
    return labels
