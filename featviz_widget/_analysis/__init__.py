"""From a model's output to rankings, clusters and explanations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from .clusters import Clusters
from .clusters import clusters as find_clusters
from .duplicates import Duplicates
from .duplicates import duplicates as find_duplicates
from .label_issues import label_issues as find_label_issues
from .neighbours import neighbors
from .outliers import novelty
from .outliers import outliers as find_outliers
from .ranking import Ranking
from .weak_spots import WeakSpots
from .weak_spots import weak_spots as find_weak_spots

Result: TypeAlias = Ranking | Clusters | WeakSpots | Duplicates


@dataclass(frozen=True)
class Analysis:
    title: str  # of the colouring by its result
    run: Callable[..., Result]  # takes a model's output, the dataset, and options by name
    needs_row: bool = False  # so it cannot be run just by choosing its colouring
    by_rows: bool = False  # it reads the rows and not the features, and its colouring is offered once it has run


ANALYSES = {
    "outliers": Analysis("outlier score", find_outliers),
    "label_issues": Analysis("label issue score", find_label_issues),
    "novelty": Analysis("distance from training", novelty),
    "neighbors": Analysis("nearness", neighbors, needs_row=True),
    "cluster": Analysis("cluster", find_clusters),
    "weak_spots": Analysis("weak spot", find_weak_spots, by_rows=True),
    "duplicates": Analysis("copies", find_duplicates, by_rows=True),
}
"""By the key that `color_by` takes."""
