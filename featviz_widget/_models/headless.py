"""What the adapters of models with no head share: running over the rows, and an embedding made of the inputs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from .._arrays import Array, Features, Mask, Positions, dense, spans, stacked
from .._data.columns import parse_columns
from .._data.previews import ImagePreviews, TextPreviews, parse_previews
from .._data.table import Table
from .family import Adapter
from .head import NoHeadError, unsupported
from .model_output import ModelOutput

_BATCH_VALUES = 1 << 22
_MIXED_UNITS = 32  # columns. With more, they are taken to share a unit, as pixels do


class HeadOrScores:
    """Draws a model from its head, and from its own scores once it has none: LoRA on the head, say, after a step."""

    def __init__(self, head: Adapter, scores: Callable[[], Adapter]) -> None:
        self.model, self.layers, self.classes = head.model, head.layers, head.classes
        self.current, self._scores = head, scores

    def evaluate(self) -> ModelOutput:
        try:
            output = self.current.evaluate()
        except NoHeadError:
            self.current = self._scores()
            output = self.current.evaluate()
        self.classes = self.current.classes
        return output


def over_rows(
    table: Table, calls: dict[str, Callable[[Any], Any]], size: int | None = None
) -> tuple[dict[str, Any], Mask]:
    """What each call gives for every row, and which rows the model took. The others borrow a row's values."""

    def read(positions: Positions) -> tuple[dict[str, Any], Mask]:
        step = size or max(256, _BATCH_VALUES // int(np.prod(getattr(table.source, "shape", (0, 256))[1:])))
        parts = (positions[span] for span in spans(len(positions), step, "Predicting"))
        groups = ((rows, table.take(rows)) for rows in parts) if table.is_uniform else table.groups(step, "Predicting")
        order, found = [], {name: list[Any]() for name in calls}
        for rows, batch in groups:
            order.append(rows)
            for name, call in calls.items():
                found[name].append(result := call(batch))
                if result.shape[:1] != (len(rows),):
                    raise unsupported(f"The model gives an output of shape {result.shape} for {len(rows)} rows.")
        places = np.full(table.count, -1)
        places[np.concatenate(order)] = np.arange(len(positions))
        is_ordered = np.array_equal(places, np.arange(table.count))
        values = {name: stacked(each) if is_ordered else stacked(each)[places] for name, each in found.items()}
        return values, (places >= 0) & (table.is_uniform or table.complete())

    return table.where_accepted(read)


def require_repeatable(name: str, call: Callable[[Any], Array], table: Table) -> None:
    first, second = (call(table.probe(16)) for _ in range(2))
    if first.dtype.kind == "f":
        is_same = np.allclose(first, second, 0, 1e-3 * np.nan_to_num(np.abs(first), posinf=0).max(), True)
    else:
        is_same = first.dtype == object or np.array_equal(first, second)
    if not is_same:
        raise unsupported(f"{name} gives different outputs for the same rows. Turn off its dropout or sampling.")


def with_space(output: ModelOutput, usable: Mask, features: Features, space: str, note: str = "") -> ModelOutput:
    scores = np.where(usable[:, None], output.scores, np.nan)
    notes = f"The model has no linear head, so rows are compared by {space}.", output.note, note
    return replace(output, features=features, scores=scores, note=" ".join(filter(None, notes)))


def beside_scores(inputs: Features, output: ModelOutput) -> Features:
    """The inputs and the scores, each with half of the variance."""
    scores = np.nan_to_num(output.scores - np.nanmean(output.scores, axis=0))
    scores /= np.sqrt(scores.var(axis=0).sum()) or 1
    if sparse.issparse(inputs):
        inputs = sparse.csr_matrix(inputs, dtype=np.float32, copy=True)
        np.nan_to_num(inputs.data, copy=False, posinf=0, neginf=0)
        size = np.sqrt(np.square(inputs.data).sum() / inputs.shape[0]) or 1
        return sparse.hstack([inputs / size, sparse.csr_matrix(scores)], "csr", np.float32)
    cells = np.ma.masked_invalid(np.asarray(inputs, np.float64).reshape(len(scores), -1))
    values = (cells - cells.mean(axis=0)).filled(0)
    spreads = values.std(axis=0)
    if values.shape[1] <= _MIXED_UNITS or spreads.max() > 30 * np.median(spreads):
        values /= np.maximum(spreads, 1e-300 if values.shape[1] <= _MIXED_UNITS else np.median(spreads[spreads > 0]))
    return np.hstack([values / (np.sqrt(values.var(axis=0).sum()) or 1), scores], dtype=np.float32)


def encoded(table: Table) -> Features:
    """Any rows as numbers: columns, the counts of words, or pictures made small."""
    table = (table if table.is_uniform else table.source).shown
    previews, rows = parse_previews(table), np.arange(table.count)
    if isinstance(previews, ImagePreviews):
        step = -(-max(previews.shape) // 16)
        small = [previews.thumbnails(rows[span])[:, ::step, ::step] for span in spans(len(rows), 1024)]
        return np.concatenate(small).reshape(len(rows), -1)
    if isinstance(previews, TextPreviews):
        texts = [f"{text} ." for text in previews.take(rows)]  # so that there is a word
        return TfidfVectorizer(token_pattern=r"\w+|\S", max_features=20_000).fit_transform(texts)
    if sparse.issparse(table.source) or table.is_numbers:
        return table.source if sparse.issparse(table.source) else dense(table.source)
    return parse_columns(table).features(np.ones(table.count, bool))
