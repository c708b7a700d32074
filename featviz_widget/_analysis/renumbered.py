"""Results about a sample, told in the positions of the full data."""

from dataclasses import replace
from typing import Any

from .._arrays import frozen
from .._data.numbering import Numbering
from .clusters import Cluster, Clusters
from .dynamics import Dynamics
from .ranking import Ranking


def in_caller_rows(numbering: Numbering, result: Ranking | Clusters | Dynamics) -> Any:
    def full(name: str, fill: float = float("nan")) -> dict[str, Any]:
        return {name: frozen(numbering.to_caller_values(getattr(result, name), fill))}

    def line(cluster: Cluster) -> Cluster:
        return replace(cluster, typical=numbering.position(cluster.typical))

    match result:
        case Ranking(indices):
            return replace(result, indices=numbering.to_caller_rows(indices), **full("scores"))
        case Clusters(_, table, noise):
            return replace(result, table=list(map(line, table)), noise=noise and line(noise), **full("labels", -1))
    return replace(result, **full("mean_margin"), **full("learned_at"), **full("forgotten", 0))
