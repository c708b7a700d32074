"""What the rows of a model with no head are compared by: its inputs beside its scores, or its leaves."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from .._arrays import Array, Features, dense, evenly, spans
from .._data.columns import MOST_LEVELS
from .._data.previews import ImagePreviews, TablePreviews, TextPreviews, parse_previews
from .._data.table import Table
from .._data.word_breaks import split_words
from .model_output import ModelOutput

_MIXED_UNITS = 32  # columns. With more, they are taken to share a unit, as pixels do


class InputSpace:
    """The space that rows are compared in. It is fitted at each evaluation, and added rows use the last fit."""

    def __init__(self) -> None:
        self._fitted: dict[str, Any] = {}
        self._is_frozen = False

    def twin(self, is_more: bool) -> "InputSpace":
        twin = InputSpace()
        twin._fitted, twin._is_frozen = dict(self._fitted), is_more
        return twin

    def once(self, name: str, fit: Callable[[], Any]) -> Any:
        if not self._is_frozen:
            self._fitted[name] = fit()
        return self._fitted[name]

    def beside_scores(self, table: Table, inputs: Features, output: ModelOutput) -> Features:
        """The inputs, or without them the rows as numbers, and the scores, each with half of the variance."""
        if inputs is None:
            rows = (table if table.is_uniform else table.source).shown
            inputs = self.once("encoder", lambda: _encoder(rows))(rows)
        ours = self.once("inputs", lambda: _scaler(inputs, True))(inputs)
        scores = self.once("scores", lambda: _scaler(output.scores, False))(output.scores)
        return sparse.hstack([ours, scores], "csr", np.float32) if sparse.issparse(ours) else np.hstack([ours, scores])

    def indicators(self, leaves: Array) -> Features:
        """A column for each leaf that one of the first rows reaches."""
        sizes = self.once("sizes", lambda: leaves.max(axis=0) + 2)  # the last of each tree stands for any beyond
        columns = (np.minimum(leaves, sizes - 1) + np.cumsum([0, *sizes[:-1]], dtype=np.int32)).ravel()
        reached = self.once("reached", lambda: np.bincount(columns, minlength=sizes.sum()) > 0)
        numbers, starts = np.cumsum(reached, dtype=np.int32) - 1, np.arange(len(leaves) + 1) * leaves.shape[1]
        cells = reached[columns].astype(np.float32), numbers.clip(0)[columns], starts
        return sparse.csr_matrix(cells, (len(leaves), numbers[-1] + 1))


def _scaler(values: Features, has_units: bool) -> Callable[[Features], Features]:
    if sparse.issparse(values):
        size = np.sqrt(np.square(np.nan_to_num(values.data, posinf=0, neginf=0)).sum() / values.shape[0]) or 1

        def scaled(rows: Features) -> Features:
            rows = sparse.csr_matrix(rows / size, dtype=np.float32)
            np.nan_to_num(rows.data, copy=False, posinf=0, neginf=0)
            return rows

        return scaled
    some = np.ma.masked_invalid(dense(values[evenly(len(values), 20_000)], np.float64))
    some = some.reshape(len(some), -1)
    centre, spreads = some.mean(axis=0).filled(0), some.std(axis=0).filled(0)
    units = np.ones(len(spreads))
    if has_units and spreads.any() and (len(spreads) <= _MIXED_UNITS or spreads.max() > 30 * np.median(spreads)):
        least = 0 if len(spreads) <= _MIXED_UNITS else np.median(spreads[spreads > 0])
        units = np.where(spreads > 0, np.maximum(spreads, least), 1)
    units *= np.linalg.norm(spreads / units) or 1
    return lambda rows: np.nan_to_num((dense(rows).reshape(len(rows), -1) - centre) / units, posinf=0, neginf=0).astype(
        np.float32
    )


def _words_and_signs(text: str) -> list[str]:
    return split_words(text) + [each for each in text if unicodedata.category(each)[0] in "PS"]


def _encoder(first: Table) -> Callable[[Table], Features]:
    """Any rows as numbers: columns, the weights of words, or pictures made small."""
    previews, everything = parse_previews(first), np.arange(first.count)
    if isinstance(previews, ImagePreviews):
        return _small_pictures
    if isinstance(previews, TextPreviews):
        words = TfidfVectorizer(analyzer=_words_and_signs, max_features=20_000).fit([*previews.take(everything), "."])
        return lambda table: words.transform(TextPreviews(table).take(np.arange(table.count)))
    if sparse.issparse(first.source) or first.is_numbers:
        return lambda table: table.source
    numbers = list(range(len(previews.names)))
    columns = previews.measures(evenly(first.count, 20_000), numbers)
    levels = [
        pd.Index(each.astype(str)).value_counts().index[:MOST_LEVELS] if each.dtype == object else None
        for each in columns
    ]

    def encode(table: Table) -> Features:
        cells = zip(TablePreviews(table).measures(np.arange(table.count), numbers), levels, strict=True)
        return np.column_stack(
            [
                each if few is None else few.get_indexer(each.astype(str))[:, None] == np.arange(len(few))
                for each, few in cells
            ]
        ).astype(float)

    return encode


def _small_pictures(table: Table) -> Array:
    previews: Any = parse_previews(table)
    pictures = (each for span in spans(table.count, 64) for each in previews.whole(np.r_[span]))
    return np.array([np.asarray(each.convert("RGB").resize((12, 12))).ravel() for each in pictures])
