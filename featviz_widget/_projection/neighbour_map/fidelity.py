"""How well a plot keeps the rows' neighbours."""

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils.extmath import row_norms

from ..._arrays import Array, Features, Mask, dense, finite_rows
from ..._storage.threads import one_thread
from ..search import nearest, squared_distances
from ..space import measure, sample

_NEIGHBOURS = 10
_QUERIES = 256  # rows whose neighbours are checked
_YARDSTICK = 1024  # rows among which a false neighbour's rank is estimated


@one_thread()
def map_fidelity(features: Features, drawn: Mask, coords: Array) -> dict[str, float]:
    """Trustworthiness, and the share of a row's ten nearest that are its ten nearest in the plot, from sampled rows."""
    drawn = drawn & finite_rows(coords)
    rows = np.flatnonzero(drawn)
    count = len(rows)
    k = min(_NEIGHBOURS, (count - 1) // 2)
    if k < 1:
        return {"trustworthiness": 1.0, "recall": 1.0}
    space, asked = measure(features, drawn), sample(np.arange(count), _QUERIES)
    places = coords[rows].reshape(count, -1)
    found = KDTree(places, balanced_tree=False, compact_nodes=False).query(places[asked], k + 1)[1]
    shown = np.take_along_axis(found, np.argsort(found == asked[:, None], axis=1, kind="stable")[:, :k], axis=1)
    queries = space.points(rows[asked])
    distances = squared_distances(space, queries, rows[shown]) - 1e-9  # a tie counts in the plot's favour
    true = distances <= squared_distances(space, queries, nearest(space, rows[asked], rows, k)[1]).max(
        axis=1, keepdims=True
    )
    others = space.points(sample(rows, _YARDSTICK))
    scale = row_norms(queries, squared=True)[:, None] + row_norms(others, squared=True) - 2 * dense(queries @ others.T)
    ranks = np.array(list(map(np.searchsorted, np.sort(scale), distances))) * count / others.shape[0]
    excess = np.where(true, 0, np.maximum(ranks - k, 1)).mean()
    return {"trustworthiness": max(float(1 - 2 * excess / (2 * count - 3 * k - 1)), 0.0), "recall": float(true.mean())}
