"""How a model with no head is read, and its rows embedded, so that rows added later are read the same way."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.feature_extraction.text import TfidfVectorizer

from .._arrays import Array, Features, dense, evenly, spans
from .._data.columns import MOST_LEVELS
from .._data.previews import ImagePreviews, TablePreviews, TextPreviews, parse_previews
from .._data.table import Table
from .._errors import InputError
from .model_output import ModelOutput

_MIXED_UNITS = 32  # columns. With more, they are taken to share a unit, as pixels do


class Terms:
    """What an evaluation settled from its rows. With `settled`, more rows are read in those same terms."""

    def __init__(self, settled: "Terms | None" = None) -> None:
        self._kept: dict[str, Any] = settled._kept if settled else {}
        self._is_settled = settled is not None

    def once(self, name: str, make: Callable[[], Any]) -> Any:
        if not self._is_settled:
            self._kept[name] = make()
        return self._kept[name]

    def output(self, found: dict[str, Array], read: Callable[[dict[str, Array]], ModelOutput]) -> ModelOutput:
        """What outputs mean is told from their values, so more rows are read together with some of the first."""
        if not self._is_settled:
            output = read(found)
            ends = [np.nanargmin(output.scores), np.nanargmax(output.scores)] if output.drawn.any() else [0]
            firsts: Any = np.unique(output.predicted, return_index=True)[1] if output.class_count else []
            numbers = [each for each in found.values() if each.dtype.kind == "f"]
            lowest = [np.nan_to_num(each, nan=np.inf).argmin() // each[0].size for each in numbers]
            rows = np.r_[evenly(len(output.scores), 1000), np.array(ends) // output.width, firsts, lowest].astype(int)
            self._kept["first"] = (
                {name: each[rows] for name, each in found.items()},
                output.predicted[rows],
                output.link,
            )
            return output
        first, predicted, link = self._kept["first"]
        both = read({name: np.concatenate([first[name], each]) for name, each in found.items()})
        if not np.array_equal(both.predicted[: len(predicted)], predicted, equal_nan=True):
            raise InputError("The model's outputs for these rows are of another kind than for the first rows.")
        scores = both.scores[len(predicted) :]
        if both.link == "probability" and link in ("sigmoid", "softmax"):
            chances = np.clip(scores if link == "softmax" else (1 + scores) / 2, 1e-12, 1 - 1e-12)
            logits = np.log(chances) if link == "softmax" else special.logit(chances)
            scores = np.where(abs(scores) < 1e-20, scores, logits) if link == "sigmoid" else logits
        return replace(both, scores=scores, link=link)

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


def _encoder(first: Table) -> Callable[[Table], Features]:
    """Any rows as numbers: columns, the weights of words, or pictures made small."""
    previews, everything = parse_previews(first), np.arange(first.count)
    if isinstance(previews, ImagePreviews):
        return _small_pictures
    if isinstance(previews, TextPreviews):
        words = TfidfVectorizer(token_pattern=r"\w+|\S", max_features=20_000).fit([*previews.take(everything), "."])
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
