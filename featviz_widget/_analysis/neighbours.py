"""Which rows are nearest to which."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import TypeAlias

import numpy as np

from .._arrays import Array, Positions, dense, spans
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .._projection.space import sample
from .ranking import Ranking, chosen_rows, parse_count, rank

Score: TypeAlias = Callable[[Positions, Positions], Array]
"""A value for each of some rows, from their neighbours in a pool."""

_ROUNDS = [(1024, 1 / 4), (8192, 0)]  # the size of a sample of the pool, and the share of the rows that go on
_FINALISTS = 6144
_PROBES = 128
_EXACT_PAIRS = 10_000**2
_BATCH = 3072


def in_batches(score: Score, rows: Positions, pool: Positions, progress: str) -> Array:
    return np.concatenate([score(rows[span], pool) for span in spans(len(rows), _BATCH, progress)])


def screened(
    score: Score, rows: Positions, pool: Positions, k: int, progress: str, rough: Score | None = None
) -> Array:
    """`score(rows, pool)` at a cost linear in the rows: exact for the highest scores, estimated for the others.

    Every row is scored against a small sample of the pool, the highest against a larger one, and the finalists
    against all of it. A `rough` score, which is cheaper, stands in for it on the samples.
    """
    finalists = max(_FINALISTS, 2 * k)
    if len(rows) <= finalists or len(rows) * len(pool) <= _EXACT_PAIRS:
        return in_batches(score, rows, pool, progress)
    rough = rough or score
    probes = sample(np.arange(len(rows)), _PROBES)
    level = in_batches(score, rows[probes], pool, progress).sum()
    scores, running = np.empty(len(rows)), np.arange(len(rows))
    for size, share in _ROUNDS:
        pool_sample, kept = sample(pool, size), max(int(share * len(rows)), finalists)
        # Neighbours in a sample are farther away, so the probes bring the estimates to the scale of the exact scores.
        estimated = rough(rows[probes], pool_sample).sum()
        scale = level / estimated if estimated else 1
        scores[running] = in_batches(rough, rows[running], pool_sample, progress) * scale
        if len(pool_sample) == len(pool) and rough is score:
            break
        running = np.sort(running[np.argpartition(scores[running], -kept)[-kept:]])
    else:
        scores[running] = in_batches(score, rows[running], pool, progress)
    # No estimate may outrank the `k` best exact scores.
    others = np.setdiff1d(np.arange(len(rows)), running, assume_unique=True)
    scores[others] = np.minimum(scores[others], np.nextafter(np.partition(scores[running], -k)[-k], -np.inf))
    return scores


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
