"""Which unlabelled rows would teach most."""

import numpy as np

from .._arrays import Array, Positions, frozen
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._errors import InputError
from .._models.model_output import ModelOutput
from .ranking import Ranking, parse_count
from .spreading import Spread, spread_from, spread_labels

_SETTLED = 0.006  # a lead over the second class by which a row's need falls to 1/e. Chosen on Banking77's training file


def suggest(model_output: ModelOutput, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Greedily, the row with the most need within two steps. The need round it is then taken to be met.

    A row needs a label until one class clearly leads there, so the first rows cover the data, and later ones borders.
    """
    k, labels = parse_count(k, "k"), dataset.labels
    if labels.task == "regression":
        raise InputError("Rows are suggested for labelling with classes, and this view is of a regression.")
    spread = spread_labels(model_output, dataset, within)
    rows, links, need = spread.rows, spread.links, _need(spread)
    is_open = (spread.labels < 0) & (True if within is None else np.isin(rows, within))
    scores, chosen = np.full(dataset.count, np.nan), list[int]()
    scope = name_rows(dataset, rows[is_open]) + " with no label"
    for _ in range(min(k, int(is_open.sum())) + 1):
        gains = links @ (links @ need)
        scores[rows[is_open]] = gains[is_open]
        if len(chosen) == k or not is_open.any():
            break
        chosen.append(best := int(np.where(is_open, gains, -1).argmax()))
        is_open[best] = False
        need *= np.exp(spread_from(links, best) / -_SETTLED)
    places = np.array(chosen, np.intp)
    guesses = model_output.predicted[rows[places]] if model_output.predicts else spread.likeliest[places]
    return Ranking(frozen(rows[places]), frozen(scores), labels.decode(guesses), scope=scope)


def _need(spread: Spread) -> Array:
    second, best = np.partition(np.pad(spread.shares, ((0, 0), (2, 0))), -2)[:, -2:].T
    return np.where(spread.labels < 0, np.exp((second - best) / _SETTLED), 0).astype(np.float32)
