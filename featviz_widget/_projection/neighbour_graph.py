"""The one neighbour graph of a feature space, which the map and the analyses read."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Features, Mask, Positions, dense, finite_rows, frozen, spans
from .._models.model_output import ModelOutput, Origin
from .._storage.blocks import collected, subset
from .._storage.stored import Stored
from .._storage.threads import in_threads, one_thread
from .inverted_file import grouped, nearby
from .search import nearest, nearest_to, pick, squared_distances
from .space import MOST_REDUCED_ROWS, Space, measure, plain_space, reduced_points, sample

NEIGHBOURS = 15  # kept for each row, so that ten are left when some rows are held out or dropped
_FEW = 16_384  # rows, of which every pair is compared
_EXACT_WORK = 8 * 10**10  # multiplications
_WIDE, _AXES = 1024, 100  # columns, and the principal axes that stand in for too many
_GROUPING_AXES = 32


@dataclass(frozen=True, eq=False)
class Edges:
    """A line for each of some rows, with the nearest neighbour first."""

    distances: Array
    neighbours: Array


class NeighbourGraph:
    """Each row's nearest others. Nothing is searched until it is needed.

    A distance is half the squared length between two of the space's points: for unit vectors, the cosine distance.
    Among many rows the search misses some neighbours, so its distances are upper bounds.
    """

    def __init__(self, space: Space, rows: Positions) -> None:
        self.space, self.rows = space, rows

    @classmethod
    def of(cls, features: Features, origin: Origin = "unknown") -> "NeighbourGraph":
        """The graph of all rows whose features are finite."""
        finite = collected(finite_rows, features)
        return cls(measure(features, finite, origin), np.flatnonzero(finite))

    @property
    def is_exact(self) -> bool:
        """Whether every pair of rows is compared in full."""
        count, features = len(self.rows), self.space.features
        return count <= _FEW and (self.space.is_sparse or count**2 * features.shape[1] <= _EXACT_WORK)

    def nearest(self, rows: Positions, k: int = 10, among: Mask | None = None) -> tuple[Array, Array]:
        """The (len(rows), k) distances and positions of each row's nearest others, nearest first.

        `among` marks the rows that may be neighbours: at least two. Pass `model_output.drawn` to leave out dropped
        rows. The rows that are asked about need not be among them. There are fewer than `k` only if the rows are.
        """
        pool = self._pool(among)
        k = min(k, len(pool) - 1)
        # A few rows are not worth the search among all, and lose no neighbour this way.
        if k > NEIGHBOURS or (len(self.rows) > _FEW and len(rows) * len(pool) <= _FEW**2):
            return nearest(self.space, rows, pool, k)
        if not self.is_exact and not self.serves(pool):
            return self._search_again(rows, pool, k)
        lines = self._lines(rows)
        if among is None or len(pool) == len(self.rows):
            return self.edges.distances[lines, :k], self.edges.neighbours[lines, :k]
        distances, found = np.empty((len(rows), k), np.float32), np.empty((len(rows), k), np.int32)
        is_short = np.empty(len(rows), bool)
        for span in spans(len(rows), 65_536):
            neighbours = self.edges.neighbours[lines[span]]
            first = np.argsort(~among[neighbours], axis=1, kind="stable")[:, :k]
            distances[span], found[span] = pick(self.edges.distances[lines[span]], first), pick(neighbours, first)
            is_short[span] = ~among[found[span, -1]]
        if len(short := np.flatnonzero(is_short)):
            distances[short], found[short] = self._search_again(rows[short], pool, k)
        return distances, found

    def roughly(self, rows: Positions, among: Mask, rank: int = NEIGHBOURS) -> Array:
        """Each row's distance to its neighbour of that rank, or an estimate that needs no second search of many."""
        pool = self._pool(among)
        if len(pool) > MOST_REDUCED_ROWS:
            some = sample(pool, 1024)
            parts = spans(len(rows), 65_536, "Finding neighbours")
            return np.concatenate([nearest(self.space, rows[span], some, rank)[0][:, -1] for span in parts])
        if self.is_exact or rank < NEIGHBOURS or not self.serves(pool):
            return self.nearest(rows, rank, among)[0][:, -1]
        found = self.edges.distances[self._lines(rows), -1]
        if len(pool) < len(self.rows):  # a row that lost one or two neighbours is hardly farther from the rest
            lines = self._lines(rows)
            kept = [among[self.edges.neighbours[lines[span]]].sum(axis=1) for span in spans(len(rows), 65_536)]
            if len(short := np.flatnonzero(np.concatenate(kept) < NEIGHBOURS / 2)):
                found[short] = self._search_again(rows[short], pool, rank)[0][:, -1]
        return found

    def serves(self, pool: Positions) -> bool:
        """Whether the pool holds enough of the rows for the edges to be of use to it."""
        return len(self.rows) <= 2 * len(pool)

    def edges_of(self, rows: Positions) -> tuple[Array, Array]:
        """The distances and positions of all the neighbours that are kept for some rows."""
        lines = self._lines(rows)
        return self.edges.distances[lines], self.edges.neighbours[lines]

    def listing(self, marked: Mask) -> Positions:
        """The rows that have a marked row among their neighbours."""
        neighbours, wanted = self.edges.neighbours, np.flatnonzero(marked)
        is_marked = neighbours == wanted[0].astype(np.int32) if len(wanted) == 1 else marked[neighbours]
        return self.rows[np.unique(np.flatnonzero(is_marked) // neighbours.shape[1])]

    def _lines(self, rows: Positions) -> Positions:
        return rows if len(self.rows) == self.space.features.shape[0] else np.searchsorted(self.rows, rows)

    def exactly(self, rows: Positions, k: int = 10, among: Mask | None = None) -> tuple[Array, Array]:
        """The same, with no neighbour missed. It reads all the features once, so ask about few rows at a time."""
        return nearest(self.space.rough(), rows, self._pool(among), k)

    def query(self, features: Features, k: int = 10, among: Mask | None = None) -> tuple[Array, Array]:
        """The same, exactly, for finite features that are no rows of the graph."""
        if sparse.issparse(self.space.features):
            features = sparse.csr_matrix(features)
        return nearest_to(self.space, self.space.placed(features), self._pool(among), k)

    def _pool(self, among: Mask | None) -> Positions:
        return self.rows if among is None else self.rows[among[self.rows]]

    def _search_again(self, rows: Positions, pool: Positions, k: int) -> tuple[Array, Array]:
        """For rows that have too few of their neighbours in the pool."""
        if len(rows) * len(pool) <= 4 * _FEW**2 or len(pool) <= _FEW:
            return nearest(self.space, rows, pool, k)
        everyone = np.union1d(rows, pool)
        allowed = np.isin(everyone, pool)
        points = self.reduced(everyone)
        distances, found = _among_many(self.space, everyone, _grouped(points), k, allowed)
        lines = np.searchsorted(everyone, rows)
        return distances[lines], everyone[found[lines]]

    @cached_property
    def copies(self) -> tuple[Positions, Array]:
        """The rows whose features are exactly another's, and a number for each that its copies share."""
        weights = np.random.default_rng(0).standard_normal(self.space.features.shape[1])
        keys = collected(partial(_keys, weights=weights), subset(self.space.features, self.rows))
        in_order = np.sort(keys)
        is_copied = pd.Index(keys).isin(in_order[1:][in_order[1:] == in_order[:-1]])
        return self.rows[is_copied], np.unique(keys[is_copied], return_inverse=True)[1]

    def originals(self, among: Mask, classes: Array | None = None) -> Positions:
        """For each row, the first of those `among` that have its features and its class."""
        originals, (rows, numbers) = np.arange(len(among)), self.copies
        rows, numbers = rows[among[rows]], numbers[among[rows]]
        originals[rows] = (
            pd.Series(rows).groupby([numbers] + ([] if classes is None else [classes[rows]])).transform("min")
        )
        return originals

    @cached_property
    def groups(self) -> Array:
        """Each row's nearest k-means centres, as (few, N). The search among many rows and the map start from them."""
        with one_thread():
            return _grouped(self.reduced(self.rows))

    def reduced(self, rows: Positions) -> Array:
        """Some sorted rows on a few principal axes. They are not kept, since they are a large part of the features."""
        return reduced_points(self.space, rows, _GROUPING_AXES)

    @cached_property
    def edges(self) -> Edges:
        """Of all `rows`, of which there must be two."""
        space, rows = self.space, self.rows
        k, each = min(NEIGHBOURS, len(rows) - 1), np.arange(len(rows))
        with one_thread():  # a different last bit would grow into a different map
            if self.is_exact:
                distances, found = nearest(space.of_rows(rows), each, each, k)
            elif len(rows) <= _FEW:
                found = nearest(plain_space(reduced_points(space, rows, _AXES)), each, each, k)[1]
                distances, found = _remeasured(space.of_rows(rows), each, found)
            else:
                distances, found = _among_many(space, rows, self.groups, k)
        if len(rows) < space.features.shape[0]:
            found = rows[found]
        return Edges(frozen(distances.astype(np.float32, copy=False)), frozen(found.astype(np.int32, copy=False)))


def graph_of(model_output: ModelOutput) -> NeighbourGraph:
    """The graph of an output's features. It is kept through edits, drops, a threshold and a change of mode."""
    features, graph = model_output.with_features().features, model_output.derived.get("graph")
    if graph is None or graph.space.features is not features:
        graph = model_output.derived["graph"] = NeighbourGraph.of(features, model_output.origin)
    return graph


def _keys(block: Features, weights: Array) -> Array:
    """Not by a dense product, whose last bits depend on a row's place in its block."""
    return block @ weights if sparse.issparse(block) else np.einsum("ij,j", block.astype(np.float64), weights)


def _grouped(points: Array) -> Array:
    return grouped(points, int(np.clip(3.5 * len(points) ** 0.5, 1000, 2000)))


def _among_many(
    space: Space, rows: Positions, groups: Array, k: int, allowed: Mask | None = None
) -> tuple[Array, Array]:
    features, rough = space.features, space.rough()
    if isinstance(features, Stored):  # whose rows cannot be read in any order
        points = reduced_points(space, rows, _GROUPING_AXES)
        return nearby(lambda some: points[some], groups, k, allowed)
    if features.shape[1] <= _WIDE:
        return nearby(lambda some: dense(rough.points(rows[some])), groups, k, allowed)
    points = reduced_points(space, rows, _AXES)
    return _remeasured(space, rows, nearby(lambda some: points[some], groups, k, allowed)[1])


def _remeasured(space: Space, rows: Positions, found: Array) -> tuple[Array, Array]:
    """Neighbours that were found on principal axes, with their distances in full and in that order."""
    rough = space.rough()

    def measured(span: slice) -> Array:
        return squared_distances(rough, rough.points(rows[span]), rows[found[span]]) / 2

    distances = np.vstack(in_threads(measured, spans(len(rows), 512, "Finding neighbours")))
    order = distances.argsort(axis=1, kind="stable")
    return pick(distances, order), pick(found, order)
