"""The rows most like an example, or like some rows."""

from dataclasses import replace

import numpy as np

from .._arrays import Array, Positions, counted, dense
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .._projection.space import sample
from .ranking import Ranking, chosen_rows, parse_count, rank

_MOST_EXAMPLES = 2000


def similar(
    model_output: ModelOutput,
    dataset: Dataset,
    example: Array | None,
    like: Positions | None = None,
    k: int = 20,
    within: Positions | None = None,
) -> Ranking:
    """Nearest to an example's features, or else to the mean of the rows `like`, which are left out.

    Scores are cosine similarities, or minus the scaled distances.
    """
    k, space, rows = parse_count(k, "k"), graph_of(model_output).space, chosen_rows(model_output, within)
    if example is None:
        like = chosen_rows(model_output, like)
        point = np.asarray(space.points(sample(like, _MOST_EXAMPLES)).mean(axis=0)).ravel()
        rows = np.setdiff1d(rows, like, assume_unique=True)
        to = f"row {dataset.numbering.position(like[0])}" if len(like) == 1 else counted(len(like), "other")
    else:
        point, to = dense(space.placed(example[None]))[0], "the example"
    if not len(rows):
        raise InputError("There is no other row to compare with these.")
    scores = np.full(dataset.count, np.nan)
    if space.cosine:
        if example is not None and not example.any():
            raise InputError("The example's features are all zero, as for words that the model does not know.")
        point = point / (np.linalg.norm(point) or 1)
        scores[rows] = space.each(lambda points: np.clip(points @ point, -1, 1), rows)
    else:
        scores[rows] = space.each(lambda points: -np.linalg.norm(points - point, axis=1), rows)
    found = rank(scores, k, dataset)
    return replace(found, scope=f"{found.scope}, by nearness to {to}")
