"""The evidence on each row's label: its neighbours' votes, pooled with a head that was fitted without it.

The head is a logistic regression on the features. Some features have other evidence:

- a network's features, which may have memorised the labels: 30 voters found on whitened axes and weighted to rebuild
  the row, as in locally linear embedding. They have three quarters of the weight
- a table under trees, or under a model with no head: votes on the table's columns, and the out-of-bag probabilities
  of extremely randomised trees
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .._arrays import Array, Mask, Positions, spans
from .._data.dataset import Dataset
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import NEIGHBOURS, NeighbourGraph, graph_of
from .._projection.search import nearest
from .._projection.space import sample, whitened
from .._storage.threads import in_threads
from .neighbours import FINALISTS, REFERENCE, column_graph, highest
from .opinion_pool import OpinionPool, log_chances
from .out_of_fold import out_of_bag_forest, out_of_fold_head

_VOTERS, _RIDGE = 30, 0.02
_LEAST_VOTE = 0.01  # less than one voter's share
_TRAINED_SHARES = np.array([0.75, 0.25])  # of the voters and of the head
_PROBES = 4096
_CANDIDATES = 4096  # of very many rows, those whose voters are sought on whitened axes
_STALE = 0.001  # the share of the labels that may change before the head is fitted again
_BLOCK_VALUES = 1 << 17


@dataclass(eq=False)
class LabelCheck:
    """The odds against the labels of a pool of rows, which follow a few edits without a new search or fit."""

    graph: NeighbourGraph
    head: Callable[[Positions], Array]  # the probability of each class
    is_trained: bool  # whether the features are a network's, which may have memorised these labels
    fitted: Array  # each row's class code when the head was fitted, or -1 outside the pool
    codes: Array = field(init=False)  # the same, now
    odds: Array = field(init=False)  # as logits. Above zero, the label looks wrong
    likelier: Array = field(init=False)

    def __post_init__(self) -> None:
        count, pool = len(self.fitted), np.flatnonzero(self.fitted >= 0)
        self.codes, self.odds, self.likelier = self.fitted, np.zeros(count, np.float32), np.zeros(count, np.int32)
        self._width = self.head(pool[:1]).shape[1]
        # A row with voters of its own has a line in these two. The others' voters are their edges in the graph.
        self._lines = np.full(count, -1, np.int32)
        self._voters, self._weights = np.zeros((0, _VOTERS), np.int32), np.zeros((0, _VOTERS), np.float32)
        self._is_exact = np.zeros(count, bool)
        self.is_exact = len(pool) <= REFERENCE if self.is_trained else self.graph.is_exact
        probes = sample(pool, _PROBES)
        if self.is_trained:
            self._search_whitened(pool if self.is_exact else probes)
        elif self.is_exact or not self.graph.serves(pool):
            self._keep(pool, *_by_nearness(*self.graph.nearest(pool, NEIGHBOURS, self.fitted >= 0)))
        opinions = self._opinions(probes)
        # The likelihood would reward an opinion for agreeing with the labels that were memorised.
        self._pool = OpinionPool.fitted(opinions, self.codes[probes], _TRAINED_SHARES if self.is_trained else None)
        self._score(pool)

    def follows(self, codes: Array, class_count: int) -> bool:
        """Take on other labels, unless too many have changed since the head was fitted, or rows have gained one."""
        changed = codes != self.fitted
        is_few = np.count_nonzero(changed) <= _STALE * np.count_nonzero(codes >= 0)
        if not is_few or class_count != self._width or (self.fitted[changed] < 0).any():
            return False
        changed, self.codes = codes != self.codes, codes
        own = np.flatnonzero(self._lines >= 0)
        touched = own[changed[self._voters].any(axis=1)[self._lines[own]]]
        if len(own) < np.count_nonzero(self.fitted >= 0):
            touched = np.union1d(touched, self.graph.listing(changed))
        touched = np.union1d(touched, np.flatnonzero(changed))
        self._score(touched[codes[touched] >= 0])
        return True

    def finalists(self, rows: Positions, odds: Array, k: int) -> Positions:
        """Make the highest of some rows' estimated odds exact. It gives the places of the exact ones that can rank."""
        count = max(_CANDIDATES if self.is_trained else FINALISTS, 2 * k)
        if not self._is_exact[rows[highest(odds, k)]].all():
            new = rows[highest(odds, count)]
            new = new[~self._is_exact[new]]
            if self.is_trained:
                self._search_whitened(new)
            else:
                self._keep(new, *_by_nearness(*self.graph.exactly(new, NEIGHBOURS, self.fitted >= 0)))
            self._is_exact[new] = True
            self._score(new)
        return np.flatnonzero(self._is_exact[rows] & (odds > -np.inf))

    def _keep(self, rows: Positions, voters: Array, weights: Array) -> None:
        padding = (0, 0), (0, _VOTERS - voters.shape[1])
        self._voters = np.vstack([self._voters, np.pad(voters, padding, "edge")], dtype=np.int32)
        self._weights = np.vstack([self._weights, np.pad(weights, padding)], dtype=np.float32)
        self._lines[rows] = np.arange(len(self._voters) - len(rows), len(self._voters))

    def _search_whitened(self, rows: Positions) -> None:
        """Voters with the weights that best rebuild each row from them, as in locally linear embedding."""
        pool = sample(np.flatnonzero(self.fitted >= 0), REFERENCE)
        both = np.union1d(rows, pool)
        lines, pool = np.searchsorted(both, rows), np.searchsorted(both, pool)
        space = whitened(self.graph.space.of_rows(both), pool)
        voters = nearest(space, lines, pool, min(_VOTERS, max(3, len(pool) // 10)))[1]
        points, count = space.points(np.arange(len(both))), voters.shape[1]

        def rebuilding(span: slice) -> Array:
            offsets = points[voters[span]] - points[lines[span], None]
            gram = offsets @ offsets.transpose(0, 2, 1)
            gram += np.eye(count) * np.maximum(_RIDGE * np.trace(gram, axis1=1, axis2=2), 1e-18)[:, None, None]
            weights = np.linalg.solve(gram, np.ones((len(gram), count, 1)))[:, :, 0]
            return weights / weights.sum(axis=1, keepdims=True)

        self._keep(rows, both[voters], np.vstack(in_threads(rebuilding, spans(len(rows), 256))))

    def _opinions(self, rows: Positions) -> Array:
        votes, has_own = np.empty((len(rows), self._width), np.float32), self._lines[rows] >= 0
        lines = self._lines[rows[has_own]]
        votes[has_own] = self._votes(self._voters[lines], self._weights[lines])
        if not has_own.all():
            votes[~has_own] = self._votes(*_by_nearness(*self.graph.edges_of(rows[~has_own])))
        return np.stack([log_chances(votes, _LEAST_VOTE), log_chances(self.head(rows))])

    def _votes(self, voters: Array, weights: Array) -> Array:
        """Each class's share of the weights. A voter that is not in the pool abstains."""
        cells = self.codes[voters] + 1 + (self._width + 1) * np.arange(len(voters))[:, None]
        sums = np.bincount(cells.ravel(), weights.ravel(), len(voters) * (self._width + 1))
        votes = sums.reshape(len(voters), self._width + 1)[:, 1:].clip(0).astype(np.float32)
        return votes / (votes @ np.ones(self._width, np.float32) + 1e-12)[:, None]

    def _score(self, rows: Positions) -> None:
        def score(span: slice) -> None:
            some = rows[span]
            self.odds[some], self.likelier[some] = self._pool.doubts(self._opinions(some), self.codes[some])

        in_threads(score, spans(len(rows), int(np.clip(_BLOCK_VALUES // self._width, 256, 4096)), "Checking labels"))


def _by_nearness(distances: Array, neighbours: Array) -> tuple[Array, Array]:
    """Voters, and weights that fall by a factor of e from the nearest to the farthest."""
    nearest, farthest = distances[:, :1], distances[:, -1:]
    return neighbours, np.exp((nearest - distances) / (farthest - nearest + 1e-9))


def check_of(model_output: ModelOutput, dataset: Dataset, among: Mask, is_held_out: bool) -> LabelCheck:
    """The check of the labels of those rows. The last one for that side of the split is kept with the features."""
    space, class_count = graph_of(model_output).space, len(dataset.labels.names)
    codes = np.where(among, dataset.labels.cells, -1).astype(np.int32)
    is_trained = model_output.predicts and space.cosine and not space.is_sparse and model_output.origin != "columns"
    key = f"label check {is_held_out} {is_trained}"
    # It is taken out while it changes, so that an interrupt leaves none that is half done.
    check: LabelCheck | None = model_output.derived.pop(key, None)
    if check is None or len(check.codes) != len(codes) or not check.follows(codes, class_count):
        # Leaves and scores were fitted to the wrong labels too, so they cannot reveal them. The table's columns can.
        is_fitted = model_output.has_leaves or model_output.origin == "scaled"
        if is_fitted and (graph := column_graph(dataset, among)):
            check = LabelCheck(graph, out_of_bag_forest(graph.space, codes, class_count), False, codes)
        else:
            check = LabelCheck(graph_of(model_output), out_of_fold_head(space, codes, class_count), is_trained, codes)
    model_output.derived[key] = check
    return check
