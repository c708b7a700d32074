"""What the adapters of models with no head share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, Features, Mask, Positions, spans, stacked
from .._data.table import Table
from .family import Adapter
from .head import NoHeadError, unsupported
from .model_output import ModelOutput

_BATCH_VALUES = 1 << 22


class HeadOrScores:
    """Draws a model from its head, and from its own scores once it has none: LoRA on the head, say, after a step."""

    def __init__(self, head: Adapter, scores: Adapter) -> None:
        self.model, self.layers, self.classes = head.model, head.layers, head.classes
        self.current, self._scores = head, scores

    def on(self, table: Table, is_more: bool) -> Adapter:
        current = self.current.on(table, is_more)
        return (
            current if is_more or self.current is self._scores else HeadOrScores(current, self._scores.on(table, False))
        )

    def evaluate(self) -> ModelOutput:
        try:
            output = self.current.evaluate()
        except NoHeadError:
            self.current = self._scores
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
