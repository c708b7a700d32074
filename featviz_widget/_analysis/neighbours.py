"""Which rows are nearest to which."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from .._arrays import Array, Mask, Positions, dense
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import NeighbourGraph, graph_of
from .._projection.space import plain_space
from .fingerprints import column_points
from .ranking import Ranking, chosen_rows, parse_count, rank

FINALISTS = 256  # of many rows, the least that are compared with all the others
REFERENCE = 32_768  # rows that stand in for all, in a search that the graph cannot answer


def highest(values: Array, count: int) -> Positions:
    """The places of the highest values, in order of place."""
    return np.arange(len(values)) if count >= len(values) else np.sort(np.argpartition(values, -count)[-count:])


def with_exact(estimates: Array, places: Positions, exact: Array, k: int) -> Array:
    """Estimated scores with exact ones at some places. No estimate outranks the `k` best of those."""
    scores = np.minimum(estimates, np.nextafter(np.sort(exact.astype(estimates.dtype))[-k:][0], -np.inf))
    scores[places] = exact
    return scores


def column_graph(dataset: Dataset, drawn: Mask) -> NeighbourGraph | None:
    """The graph of the table's own scaled columns, if X is a table."""
    rows = np.flatnonzero(drawn)
    if (points := column_points(dataset, rows)) is None:
        return None
    columns = np.zeros((dataset.count, points.shape[1]), np.float32)
    columns[rows] = points
    return NeighbourGraph(plain_space(columns), rows)


def neighbors(
    model_output: ModelOutput, dataset: Dataset, row: int, k: int = 10, within: Positions | None = None
) -> Ranking:
    """The rows nearest to `row`, exactly. Scores are cosine similarities, or minus the scaled distances."""
    k = parse_count(k, "k")
    if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= row < dataset.count:
        raise InputError(f"The row must be one position from 0 to {dataset.count - 1}, not {row!r}.")
    if not model_output.drawn[row]:
        raise InputError(f"Row {row} gives NaN or infinity, so it has no neighbours. Choose a row that is drawn.")
    rows = chosen_rows(model_output, within)
    rows = rows[rows != row]
    if not len(rows):
        raise InputError(f"Row {row} is the only row to search. Its neighbours need at least one other.")
    space, scores = graph_of(model_output).space, np.full(dataset.count, np.nan)
    point = dense(space.points(np.array([row])))[0]
    if space.cosine:
        scores[rows] = space.each(lambda points: np.clip(points @ point, -1, 1), rows)
    else:
        scores[rows] = space.each(lambda points: -np.linalg.norm(points - point, axis=1), rows)
    found = rank(scores, k, dataset)
    return replace(found, scope=f"{found.scope}, by nearness to row {dataset.numbering.position(row)}")
