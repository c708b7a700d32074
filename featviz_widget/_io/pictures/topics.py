"""Where topics' names belong on a map. js/geometry/topics.ts puts them in the same places."""

from dataclasses import dataclass

import numpy as np

from ..._analysis.topics import Topics
from ..._arrays import Array, Positions
from ..._data.limits import Limits
from ..._layouts.frame import Frame

_MOST_ROWS = 20_000
_FINE_ZOOM = 1.8  # from which the fine topics are named in place of the broad ones


@dataclass(frozen=True, eq=False)
class TopicAnchors:
    """Largest first."""

    names: list[str]
    typical: Positions
    places: Array


def topic_anchors(topics: Topics, frame: Frame, limits: Limits) -> TopicAnchors:
    """Each is at the row nearest to the middle of its own."""
    rows = np.arange(0, len(topics.labels), -(-len(topics.labels) // _MOST_ROWS))
    coords = frame.coords(2, rows)
    is_placed = (topics.labels[rows] >= 0) & np.isfinite(coords[:, 0])
    coords, codes = coords[is_placed], topics.labels[rows][is_placed]
    if topics.broad and np.prod(np.ptp(limits, axis=1) / np.ptp(frame.bounds[:2], axis=1)) > _FINE_ZOOM**-2:
        codes = topics.count + np.array(topics.broad)[codes]
    found, counts = np.unique(codes, return_counts=True)
    found, places = found[np.argsort(-counts, kind="stable")], []
    for code in found:
        own = coords[codes == code]
        places.append(own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()])
    return TopicAnchors([topics.names[code] for code in found], topics.typical[found], np.reshape(places, (-1, 2)))
