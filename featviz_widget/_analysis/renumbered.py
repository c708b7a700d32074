"""Results about a sample, told in the positions of the full data."""

from dataclasses import replace

from .._arrays import frozen
from .._data.numbering import Numbering
from .dynamics import Dynamics
from .clusters import Cluster, Clusters
from .ranking import Ranking


def ranking_in(numbering: Numbering, ranking: Ranking) -> Ranking:
    return replace(ranking, indices=numbering.to_caller_rows(ranking.indices), scores=frozen(numbering.to_caller_values(ranking.scores)))


def clusters_in(numbering: Numbering, found: Clusters) -> Clusters:
    def line(cluster: Cluster) -> Cluster:
        return replace(cluster, typical=numbering.position(cluster.typical))

    labels = frozen(numbering.to_caller_values(found.labels, -1))
    return Clusters(labels, list(map(line, found.table)), found.noise and line(found.noise))


def dynamics_in(numbering: Numbering, dynamics: Dynamics) -> Dynamics:
    return replace(
        dynamics,
        mean_margin=frozen(numbering.to_caller_values(dynamics.mean_margin)),
        learned_at=frozen(numbering.to_caller_values(dynamics.learned_at)),
        forgotten=frozen(numbering.to_caller_values(dynamics.forgotten, 0)),
    )
