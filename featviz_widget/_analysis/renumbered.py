"""Results about a sample, told in the positions of the full data."""

from dataclasses import replace
from typing import Any

from .._arrays import frozen
from .._data.numbering import Numbering
from . import Result
from .clusters import Cluster, Clusters
from .duplicates import Duplicates
from .dynamics import Dynamics
from .ranking import Ranking
from .weak_spots import WeakSpots


def in_caller_rows(numbering: Numbering, result: Result | Dynamics) -> Any:
    def full(name: str, fill: float = float("nan")) -> dict[str, Any]:
        return {name: frozen(numbering.to_caller_values(getattr(result, name), fill))}

    def line(cluster: Cluster) -> Cluster:
        return replace(cluster, typical=numbering.position(cluster.typical))

    match result:
        case Ranking(indices):
            return replace(result, indices=numbering.to_caller_rows(indices), **full("scores"))
        case Clusters(_, table, noise):
            return replace(result, table=list(map(line, table)), noise=noise and line(noise), **full("labels", -1))
        case WeakSpots(spots):
            spots = [replace(spot, rows=numbering.to_caller_rows(spot.rows)) for spot in spots]
            return replace(result, _spots=spots, **full("labels", -1))
        case Duplicates(pairs):
            return replace(result, pairs=numbering.to_caller_rows(pairs), **full("labels", -1))
    return replace(result, **full("mean_margin"), **full("learned_at"), **full("forgotten", 0))
