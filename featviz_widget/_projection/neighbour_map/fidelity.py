"""How well a plot keeps the rows' neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils.extmath import row_norms

from ..._arrays import Array, Mask, Positions, dense, finite_rows
from ..._storage.threads import one_thread
from ..search import nearest, squared_distances
from ..space import Space, sample

_NEIGHBOURS = 10
_QUERIES = 256  # rows whose neighbours are checked
_YARDSTICK = 1024  # rows among which a false neighbour's rank is estimated


@dataclass(frozen=True)
class Probes:
    """A sample of some rows, by their place among those, and the positions of each one's true neighbours."""

    space: Space
    rows: Positions
    asked: Positions
    neighbours: Positions

    @classmethod
    def of(cls, space: Space, rows: Positions) -> "Probes":
        asked, k = sample(np.arange(len(rows)), _QUERIES), min(_NEIGHBOURS, (len(rows) - 1) // 2)
        found = nearest(space.rough(), rows[asked], rows, k)[1] if k > 0 else np.zeros((len(asked), 0), int)
        return cls(space, rows, asked, found)

    def fidelity(self, coords: Array) -> dict[str, float]:
        """Trustworthiness, and the share of a row's ten nearest that are its ten nearest in the plot."""
        space, rows, asked, count, k = self.space, self.rows, self.asked, len(self.rows), self.neighbours.shape[1]
        if k < 1:
            return {"trustworthiness": 1.0, "recall": 1.0}
        places = coords[rows].reshape(count, -1)
        found = KDTree(places, 256, balanced_tree=False, compact_nodes=False).query(places[asked], k + 1)[1]
        shown = np.take_along_axis(found, np.argsort(found == asked[:, None], axis=1, kind="stable")[:, :k], axis=1)
        queries = space.points(rows[asked])
        distances = squared_distances(space, queries, rows[shown]) - 1e-9  # a tie counts in the plot's favour
        true = distances <= squared_distances(space, queries, self.neighbours).max(axis=1, keepdims=True)
        others = space.points(sample(rows, _YARDSTICK))
        scale = row_norms(queries, True)[:, None] + row_norms(others, True) - 2 * dense(queries @ others.T)
        ranks = np.array(list(map(np.searchsorted, np.sort(scale), distances))) * count / others.shape[0]
        excess = np.where(true, 0, np.maximum(ranks - k, 1)).mean()
        trustworthiness = max(float(1 - 2 * excess / (2 * count - 3 * k - 1)), 0.0)
        return {"trustworthiness": trustworthiness, "recall": float(true.mean())}


@one_thread()
def map_fidelity(space: Space, drawn: Mask, coords: Array) -> dict[str, float]:
    """The fidelity of any plot of the drawn rows."""
    drawn = drawn & finite_rows(coords)
    if not drawn.any():
        return {"trustworthiness": 1.0, "recall": 1.0}
    return Probes.of(space, np.flatnonzero(drawn)).fidelity(coords)
