"""The topics that a map names: the clusters of the rows, and a few broad groups of those."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from .._arrays import Array, Positions, dense, frozen
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._data.per_row import Each
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .cluster_names import nameable_columns, named_sample
from .colours import Colours
from .density_peaks import density_clusters
from .ranking import chosen_rows
from .result import Result, RowNumbers
from .traits import traits_of

_FEW = 16  # topics, whose names all fit on a map
_BROAD = 12


@dataclass(frozen=True, eq=False)
class Topics(Result):
    labels: Annotated[Array, Each()]  # each row's topic, or -1
    names: list[str]  # of each topic, and then of each broad one
    broad: list[int]  # for each topic, the broad one that holds it. Empty if the topics are few
    typical: Annotated[Positions, RowNumbers()]  # a row for each name

    @property
    def count(self) -> int:
        return len(self.broad or self.names)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"name": self.names, "typical": self.typical})[: self.count]

    def _colours(self, key: str, title: str) -> Colours:
        return Colours(key, title, names=self.names[: self.count], codes=self.labels)


def topics(model_output: ModelOutput, dataset: Dataset, within: Positions | None = None) -> Topics:
    """Rows that make only one cluster have no topics."""
    rows, labels = chosen_rows(model_output, within), np.full(dataset.count, -1, np.int32)
    found, scope = density_clusters(model_output, rows), name_rows(dataset, rows)
    numbers = np.unique(found[found >= 0])
    if len(numbers) < 2:
        return Topics(frozen(labels), [], [], np.zeros(0, np.int64), scope=scope)
    labels[rows] = np.where(found < 0, -1, np.searchsorted(numbers, found))
    some = named_sample(labels)
    points = graph_of(model_output).space.points(some)
    groups = [labels[some] == number for number in range(len(numbers))]
    centres = np.vstack([np.asarray(points[inside].mean(axis=0)).ravel() for inside in groups])
    broad = _broad(centres, np.bincount(labels[some]))
    broad_groups = [broad[labels[some]] == number for number in np.unique(broad)]
    traits, everyone = traits_of(nameable_columns(dataset), some), np.ones(len(some), bool)
    names = []
    for level in (groups, broad_groups):
        names += _numbered(traits.distinct_names([(inside, everyone) for inside in level]))
    typical = [_typical(some[inside], points[inside]) for inside in groups + broad_groups]
    return Topics(frozen(labels), names, broad.tolist(), np.array(typical), scope=scope)


def _broad(centres: Array, sizes: Array) -> Array:
    if len(np.unique(centres, axis=0)) <= _FEW:
        return np.zeros(0, np.int64)
    found = KMeans(_BROAD, n_init=4, random_state=0).fit_predict(centres, sample_weight=sizes)
    return np.unique(found, return_inverse=True)[1]


def _numbered(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'topic'} {number}" for number, name in enumerate(names, 1)
    ]


def _typical(rows: Positions, points: Array) -> int:
    points = dense(points[:200])
    return int(rows[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])
