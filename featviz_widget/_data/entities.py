"""Whole entities in tags such as "B-PER" and "I-PER", read as CoNLL's scorer and seqeval read them.

js/state/entities.ts scores them in the same way.
"""

import re

import numpy as np
import pandas as pd

from .._arrays import Array, Mask
from .dataset import Dataset

OUTSIDE = "O"
_TAG = re.compile(rf"{OUTSIDE}|[BIES](-.+)?")


def has_entities(dataset: Dataset) -> bool:
    return bool(dataset.sentence_count) and all(map(_TAG.fullmatch, dataset.labels.names))


def outside_code(dataset: Dataset) -> int:
    """The class of the words that are in no entity, or -1."""
    names = dataset.labels.names
    return names.index(OUTSIDE) if has_entities(dataset) and OUTSIDE in names else -1


def entity_scores(dataset: Dataset, predicted: Array, rows: Mask) -> pd.DataFrame:
    """A line for each type, and a last for "all". Only sentences whose every word is among `rows` count."""
    sentences, names = dataset.sentences, dataset.labels.names
    rows = ~np.isin(sentences, sentences[~rows])
    true, found = (_entities(codes[rows], names, sentences[rows]) for codes in (dataset.labels.cells, predicted))
    counts = pd.DataFrame(
        {
            name: each.type.value_counts()
            for name, each in (("true", true), ("found", found), ("right", true.merge(found)))
        }
    )
    counts = counts.fillna(0).astype(int).sort_index()
    counts.loc["all"] = counts.sum()
    scores = {
        "precision": counts.right / counts.found,
        "recall": counts.right / counts.true,
        "f1": 2 * counts.right / (counts.true + counts.found),
    }
    return pd.DataFrame({**scores, "entities": counts.true}).fillna(0).rename_axis("type")


def _entities(codes: Array, names: tuple[str, ...], sentences: Array) -> pd.DataFrame:
    prefixes, types = np.array([name[0] for name in names])[codes], np.array([name[2:] for name in names])[codes]
    is_inside = prefixes != OUTSIDE
    goes_on = np.zeros(len(codes) + 1, bool)
    goes_on[1:-1] = np.isin(prefixes[:-1], ["B", "I"]) & np.isin(prefixes[1:], ["I", "E"])
    goes_on[1:-1] &= (types[:-1] == types[1:]) & (sentences[:-1] == sentences[1:])
    starts, ends = np.flatnonzero(is_inside & ~goes_on[:-1]), np.flatnonzero(is_inside & ~goes_on[1:])
    return pd.DataFrame({"start": starts, "end": ends, "type": types[starts]})
