"""From a model's output to rankings, clusters and explanations."""

from collections.abc import Callable
from dataclasses import dataclass

from .clusters import Clusters
from .clusters import clusters as find_clusters
from .label_issues import label_issues as find_label_issues
from .neighbours import neighbors
from .outliers import novelty
from .outliers import outliers as find_outliers
from .ranking import Ranking


@dataclass(frozen=True)
class Analysis:
    title: str  # of the colouring by its result
    run: Callable[..., Ranking | Clusters]  # takes a model's output, the dataset, and options by name
    needs_row: bool = False  # so it cannot be run just by choosing its colouring


ANALYSES = {
    "outliers": Analysis("outlier score", find_outliers),
    "label_issues": Analysis("label issue score", find_label_issues),
    "novelty": Analysis("distance from training", novelty),
    "neighbors": Analysis("nearness", neighbors, needs_row=True),
    "cluster": Analysis("cluster", find_clusters),
}
"""By the key that `color_by` takes."""
