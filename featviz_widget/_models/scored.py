"""The adapter of a model that is drawn from its own answers: in `explore` with no head, and in any boundary."""

import copy
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from .._arrays import Array, Features, Mask, Positions, finite_rows, listed
from .._data.labels import RawLabels
from .._data.table import Table
from .._errors import InputError
from .answers import FEATURES, Answered, Answers, agree, ask_about_all, ask_about_some, own_answers, telling_rows
from .embeddings import Layers
from .family import Adapter
from .format_inference import infer_output_format
from .head import NoHeadError, apply_link
from .input_space import InputSpace
from .model_output import ModelOutput
from .output_format import OutputFormat, as_columns, both_sides
from .predictor import METHODS, Predictor

_PROBABILITY_ROUNDING = 1e-5


class ScoredModel:
    def __init__(self, predictor: Predictor, table: Table, y: RawLabels | None, layers: Layers | None = None) -> None:
        self.predictor, self.model, self.layers = predictor, predictor.model, layers
        self.table, self._y = predictor.prepared(table), y
        self.classes: Array | None = None
        self.output_format: OutputFormat | None = None  # from the last evaluation
        self.is_row_by_row = True
        self._is_more, self._space = False, InputSpace()
        self._sample: tuple[Positions, Answers] | None = None

    def on(self, table: Table, is_more: bool) -> Self:
        twin = copy.copy(self)
        twin.table, twin._is_more, twin._space = self.predictor.prepared(table), is_more, self._space.twin(is_more)
        twin.layers = self.layers and self.layers.on(table)
        return twin

    def evaluate(self) -> ModelOutput:
        predictor, table = self.predictor, self.table
        with predictor.running():
            output, found, usable = self.read(predictor.with_features(table, self._space))
        features, space = predictor.features(table, found, output, self._space)
        if predictor.is_network:
            usable = usable & finite_rows(features)
        notes = f"The model has no linear head, so rows are compared by {space}.", output.note
        output = replace(output, origin="learned" if predictor.is_network else "scaled")
        return replace(output.drawing_only(usable), features=features, note=" ".join(filter(None, notes)))

    def read(self, answer: Callable[[Collection[str], Any], Answers]) -> tuple[ModelOutput, Features, Mask]:
        """The model's output for every row; any features that came with it; and which rows the model took."""
        predictor, table = self.predictor, self.table
        if self._is_more and self.output_format:
            answered = predictor.ask_about_all(table, partial(answer, self.output_format.methods))
            features = answered.answers.pop(FEATURES, None)
        else:
            answered, are_logits = self._ask_afresh(answer)
            features = answered.answers.pop(FEATURES, None)
            taken = {method: each[answered.usable] for method, each in answered.answers.items()}
            self._keep(
                infer_output_format(
                    predictor, taken if answered.usable.any() else answered.answers, self._y, are_logits
                )
            )
            rows = telling_rows(table, answered)
            self._sample = rows, {method: each[rows] for method, each in answered.answers.items()}
        assert self.output_format
        usable = answered.usable & table.complete() if predictor.is_network else answered.usable
        return predictor.as_reported(self.output_format.output(answered.answers), answered.answers), features, usable

    def _ask_afresh(self, answer: Callable[[Collection[str], Any], Answers]) -> tuple[Answered, bool]:
        """Also whether its scores are the logits of its probabilities, which then need no pass of their own."""
        predictor, table, methods = self.predictor, self.table, self.predictor.methods
        if predictor.is_network:
            return predictor.ask_about_all(table, partial(answer, methods)), False
        has_all = set(methods) == set(METHODS)
        answered = own_answers(predictor.name, table, partial(answer, methods[1:] if has_all else methods))
        self.is_row_by_row = answered.is_row_by_row
        if not has_all or not len(rows := telling_rows(table, answered)):
            return answered, False
        ask_chances = partial(predictor.answer, ["predict_proba"])
        chances = ask_about_some(table, rows, ask_chances)["predict_proba"]
        if _are_logits_of(answered.answers["decision_function"][rows], chances):
            return answered, True
        every = ask_about_all(table, ask_chances, None if answered.is_row_by_row else table.count)
        return replace(answered, answers=every.answers | answered.answers), False

    def _keep(self, output_format: OutputFormat) -> None:
        """A model keeps its classes as it trains, though it may predict only some of them for a time."""
        old, new = self.output_format.classes if self.output_format else None, output_format.classes
        if old is not None and new is not None and not np.array_equal(old, new):
            if output_format.kind != "labels" or not np.isin(new, old).all():
                raise InputError(f"The model's classes were {listed(old)}, but are now {listed(new)}.")
            output_format = replace(output_format, classes=old)
        are_numbers = np.array_equal(output_format.classes, np.arange(np.size(output_format.classes)))  # type: ignore[arg-type]
        is_unnamed = self.predictor.only_numbers_classes or (
            self.predictor.classes is None and output_format.kind != "labels"
        )
        is_numbered = (
            is_unnamed and are_numbers and output_format.classes is not None and output_format.classes.dtype != bool
        )
        self.output_format, self.classes = output_format, None if is_numbered else output_format.classes

    def is_unchanged(self) -> bool:
        """Whether the model still gives what it gave when it was last evaluated."""
        if self._sample is None or not len(self._sample[0]):
            return True
        rows, answers = self._sample
        with self.predictor.running():
            return agree(answers, ask_about_some(self.table, rows, partial(self.predictor.answer, list(answers))), 1e-5)


def _are_logits_of(scores: Array, chances: Array) -> bool:
    logits, own = as_columns(scores), as_columns(chances)
    for ours in (both_sides(apply_link("sigmoid", logits)), apply_link("softmax", logits)):
        is_rivals = ours.shape[1] == 2 == 2 * logits.shape[1] or np.allclose(np.nansum(ours, axis=1), 1)
        if ours.shape == own.shape and is_rivals and np.allclose(ours, own, 0, _PROBABILITY_ROUNDING, equal_nan=True):
            return True
    return False


class HeadOrScores:
    """Draws a model from its head, and from its own scores once it has none: LoRA on the head, say, after a step."""

    def __init__(self, head: Adapter, scores: Adapter) -> None:
        self.model, self.layers, self.classes = head.model, head.layers, head.classes
        self.current, self._scores = head, scores

    def on(self, table: Table, is_more: bool) -> Adapter:
        current = self.current.on(table, is_more)
        if is_more or self.current is self._scores:
            return current
        return HeadOrScores(current, self._scores.on(table, False))

    def evaluate(self) -> ModelOutput:
        try:
            output = self.current.evaluate()
        except NoHeadError:
            self.current = self._scores
            output = self.current.evaluate()
        self.classes = self.current.classes
        return output
