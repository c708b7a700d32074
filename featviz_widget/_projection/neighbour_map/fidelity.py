"""How well a plot keeps the rows' neighbours."""

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils.extmath import row_norms

from ..._arrays import Array, Features, Mask, dense, spans
from ..space import measure, sample

_NEIGHBOURS = 10
_QUERIES = 256


def map_fidelity(features: Features, drawn: Mask, coords: Array) -> dict[str, float]:
    """Trustworthiness, and the share of a row's ten nearest that are its ten nearest in the plot, from sampled rows."""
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

    def distances(members: Array) -> Array:
        points = space.points(rows[members])
        return row_norms(points, squared=True) / 2 - dense(queries @ points.T)

    limits = distances(shown.ravel()).reshape(len(asked), -1, k)[np.arange(len(asked)), np.arange(len(asked))]
    limits -= 1e-12 * (1 + np.abs(limits))
    ranks = np.zeros(shown.shape)
    for span in spans(count, 4096, "Checking the map"):
        for rank, row, limit in zip(ranks, np.sort(distances(np.arange(count)[span])), limits, strict=True):
            rank += np.searchsorted(row, limit)
    excess = np.maximum(ranks - k, 0).mean()
    return {"trustworthiness": float(1 - 2 * excess / (2 * count - 3 * k - 1)), "recall": float(np.mean(ranks <= k))}
