"""Groups of rows that the model treats alike, and how well it does on each."""

import warnings
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from .._arrays import Array, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.judging import judges, name_rows_and_judges
from .._data.per_row import Each
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .._projection.space import FAR, check_reducible, principal_coordinates, sample
from .._storage.blocks import collected
from .cluster_names import cluster_names
from .colours import Colours
from .density_peaks import density_clusters
from .ranking import chosen_rows, parse_count
from .result import Result, RowNumbers

_SAMPLE = 24_000  # rows that k-means is fitted to
_AXES = 32
_SHOWN = 10
REST = "in no cluster"


@dataclass(frozen=True)
class Cluster:
    """One line of the table.

    Attributes
    ----------
    cluster : int
        Its number in `Clusters.labels`.
    size : int
    mix : dict
        The count of each class, commonest first; predicted classes without labels. Empty for a regression.
    error : float
        The error rate, or the mean absolute error, of its held-out rows; with no split, of all that have a label.
        NaN if it has none.
    typical : int
        The position of the row nearest to its centre.
    name : str
        Its classes, and the words, cells or part of the picture that set it apart from the rest of those.
    scored : int
        How many rows `error` is of.
    rule : str
        An expression for `query` that holds for many of its rows and few others. Empty if there is none.
    """

    cluster: int
    size: int
    mix: dict[str, int]
    error: float
    typical: Annotated[int, RowNumbers()]
    name: str = REST
    scored: int = 0
    rule: str = ""


@dataclass(frozen=True, eq=False)
class Clusters(Result):
    """Each row's cluster, and a table of the clusters.

    Attributes
    ----------
    labels : array of shape (N,)
        -1 for a row that is in no cluster.
    table : list of Cluster
        Worst first, then largest first.
    noise : Cluster or None
        The same for the rows in no cluster, which are far from all of them.
    scope : str
        Which rows were clustered, and which the errors are of.
    """

    _legend_title = "cluster"

    labels: Annotated[Array, Each()]
    table: list[Cluster]
    noise: Cluster | None = None

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        lines = [f"{counted(len(self), 'cluster')} of {self.scope}"]
        lines.append("cluster      size     error   typical  name (mix)")
        for line in self.table[:_SHOWN] + ([self.noise] if self.noise else []):
            mix = ", ".join(f"{name}: {count:,}" for name, count in line.mix.items())
            description = f"{line.name} ({mix})" if mix else line.name
            lines.append(f"{line.cluster:7} {line.size:9,} {line.error:9.3g} {line.typical:9}  {description}")
        if len(self) > _SHOWN:
            lines.append("...")
        return "\n".join(lines)

    def to_frame(self) -> pd.DataFrame:
        """The table.

        Returns
        -------
        pandas.DataFrame
            A line for each cluster, with the attributes of `Cluster` as columns; and a last, numbered -1, for any rows
            in no cluster.
        """
        lines = self.table + ([self.noise] if self.noise else [])
        return pd.DataFrame(map(asdict, lines), columns=[field.name for field in fields(Cluster)])

    def _colours(self, key: str, title: str) -> Colours:
        return Colours(key, title, names=[str(line.cluster) for line in self.table], codes=self.labels)


def clusters(
    model_output: ModelOutput, dataset: Dataset, count: int | None = None, within: Positions | None = None
) -> Clusters:
    """Cluster the rows by density, or into `count` groups by k-means."""
    rows = chosen_rows(model_output, within)
    if count is not None and parse_count(count, "count") > len(rows):
        raise InputError(f"{counted(len(rows), 'row')} cannot make {count:,} clusters. Ask for {len(rows):,} or fewer.")
    check_reducible(rows, "Clustering", "Pass within= with fewer, or make the view with sample=.")
    points = principal_coordinates(graph_of(model_output).space, rows, _AXES)
    found = density_clusters(model_output, rows) if count is None else _by_k_means(points, int(count))
    members = [np.flatnonzero(found == number) for number in np.unique(found[found >= 0])]
    judged = judges(dataset, model_output.predicted, rows)
    errors = np.where(judged.rows, dataset.labels.errors(model_output.predicted), np.nan)
    describe = partial(_describe, model_output, dataset, errors)
    lines = [describe(rows[places], points[places]) for places in members]
    order = np.lexsort(([-line.size for line in lines], [-line.error for line in lines]))  # NaN sorts last
    labels = np.full(dataset.count, -1, np.int32)
    for number, index in enumerate(order):
        labels[rows[members[index]]] = number
    names, rules = cluster_names(model_output, dataset, labels)
    table = [
        replace(lines[index], cluster=number, name=names[number], rule=rules[number])
        for number, index in enumerate(order)
    ]
    left = found < 0
    noise = describe(rows[left], points[left]) if left.any() else None
    return Clusters(frozen(labels), table, noise, scope=name_rows_and_judges(dataset, rows, judged))


def _by_k_means(points: Array, count: int) -> Array:
    fitted = points[sample(np.arange(len(points)), max(_SAMPLE, 10 * count))]
    if (is_near := np.linalg.norm(fitted, axis=1) < FAR).sum() >= count:
        fitted = fitted[is_near]  # a far row would take a cluster for itself
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # duplicates give fewer clusters, as the table shows
        return KMeans(count, n_init=4, random_state=0).fit(fitted).predict(points)


def _describe(model_output: ModelOutput, dataset: Dataset, errors: Array, rows: Positions, points: Array) -> Cluster:
    errors = errors[rows][~np.isnan(errors[rows])]
    centre = points.mean(axis=0, dtype=np.float64)
    typical = rows[collected(lambda block: np.linalg.norm(block - centre, axis=1), points).argmin()]
    return Cluster(
        -1,
        len(rows),
        dataset.labels.mix(model_output.predicted, rows),
        float(errors.mean()) if len(errors) else np.nan,
        int(typical),
        scored=len(errors),
    )
