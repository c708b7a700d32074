"""The adapter of a model that is only asked for predictions."""

import copy
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
from scipy import special

from .._arrays import Array, Features, Mask, finite_rows, spans
from .._data.table import Table
from .._data.tasks import Task, class_margins
from .._errors import InputError
from .embeddings import Layers
from .model_output import ModelOutput
from .predictors import Predictor

_PROBED_ROWS = 1024
_REPEATED_ROWS = 64
_BATCH_VALUES = 1 << 22


class BlackBox:
    """Its features are its inputs."""

    layers: Layers | None = None

    def __init__(self, model: Any, predictor: Predictor, table: Table, features: Features) -> None:
        self.model, self.classes, self.decide = model, predictor.classes, predictor.decide
        self._predictor, self._table, self._features = predictor, table, features
        self._probe: tuple[Any, Array] | None = None
        self._usual_lead = 1.0

    def on(self, table: Table, is_more: bool, features: Features = None) -> "BlackBox":
        """It does not work out the rows' `features` for itself."""
        twin = copy.copy(self)
        twin._table, twin._features = table, features
        return twin

    def evaluate(self) -> ModelOutput:
        predictor, count, width = self._predictor, self._table.count, max(1, self._features.shape[1])
        is_classifier = bool(predictor.class_count)
        own = np.full(count, -1 if is_classifier else np.nan)
        scores = np.full((count, predictor.class_count or 1), np.nan)

        def fill(positions: Array) -> None:
            # The first batch is spread over the rows, and is kept to tell later whether the model has changed.
            size, step = max(256, _BATCH_VALUES // width), -(-len(positions) // _PROBED_ROWS)
            probed, rest = positions[::step], np.delete(positions, slice(None, None, step))
            probed = np.concatenate([probed[:_REPEATED_ROWS], probed])
            for rows in chain([probed], (rest[span] for span in spans(len(rest), size, "Predicting"))):
                if predictor.both:
                    own[rows], decided = predictor.both(self._table.take(rows))
                    scores[rows] = decided
                elif predictor.score:
                    own[rows] = self.decide(self._table.take(rows))
                    scores[rows] = decided = predictor.score(self._table.take(rows))
                else:
                    own[rows] = decided = self.decide(self._table.take(rows))
                    scores[rows] = own[rows, None] == np.arange(scores.shape[1]) if is_classifier else own[rows, None]
                if rows is probed:
                    self._probe = probed, decided
                    _require_repeatable(decided, (scores if predictor.score else own)[rows])

        self._table.where_accepted(fill)
        drawn = finite_rows(scores) & (own >= 0 if is_classifier else True)
        scores[~drawn], own[~drawn] = np.nan, -1 if is_classifier else np.nan
        if is_classifier and drawn.any():
            self._usual_lead = float(np.median(np.abs(class_margins(scores[drawn], own[drawn])[0]))) or 1.0
        task: Task = "classification" if is_classifier else "regression"
        return ModelOutput(self._features, scores, predictor.link, task, decisions=own if is_classifier else None)

    def assess(self, inputs: Callable[[Array], Any], places: Array, shaded: Mask) -> tuple[Array, Array | None]:
        """The prediction for the `inputs` at some places; and where the model says, how sure it is at the `shaded`."""
        predictor = self._predictor
        if predictor.both:
            codes, scores = predictor.both(inputs(places))
            return codes, self._certainty(scores[shaded], codes[shaded])
        codes = self.decide(inputs(places))
        if not predictor.score or not shaded.any():
            return codes, None
        return codes, self._certainty(predictor.score(inputs(places[shaded])), codes[shaded])

    def _certainty(self, scores: Array, codes: Array) -> Array:
        """From 0 to 1."""
        if self._predictor.link == "identity":
            return np.tanh(1.5 * class_margins(scores, codes)[0] / self._usual_lead)
        chance, count = special.softmax(scores, axis=1)[np.arange(len(codes)), codes], scores.shape[1]
        return (chance * count - 1) / max(count - 1, 1)

    def is_unchanged(self) -> bool:
        """A background from today's model must not go behind yesterday's predictions."""
        probe = self._probe
        return not probe or np.allclose(probe[1], self.outputs(self._table.take(probe[0])), 1e-6, 1e-9, True)

    def require_unchanged(self) -> None:
        if not self.is_unchanged():
            raise InputError(
                "The model no longer gives the same predictions for the same rows. After training, call view.record()."
            )

    def outputs(self, batch: Any) -> Array:
        """The finest that the model gives: its scores, or else its decisions."""
        return (self._predictor.score or self.decide)(batch)


def _require_repeatable(outputs: Array, again: Array) -> None:
    """Some rows are in the batch twice, and `again` has each row's later output."""
    if not np.allclose(outputs, again, 0, 1e-3 * np.nan_to_num(np.abs(outputs), posinf=0).max(), True):
        raise InputError("The model gives random predictions for the same row. Turn off its dropout or sampling.")
