"""How the answers of a model with no head are read: as labels, values, probabilities or scores."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import special

from .._arrays import Array, finite_rows
from .._data.tasks import Task, class_margins
from .._errors import InputError
from .answers import Answers
from .head import LinkFunction, apply_link, decide
from .model_output import ModelOutput
from .verify import untied

Kind: TypeAlias = Literal["values", "labels", "probabilities", "logits", "scores"]

_TIE = 1e-6  # of the usual size of a score
_LEAST_CHANCE = 1e-12  # stands for a probability of zero, where the first rows had none
_JUST_ABOVE_ZERO = 1e-30  # and still so in float32


@dataclass(frozen=True, eq=False)
class OutputFormat:
    """What a model's answers are. It is inferred once, so added rows and a boundary's grid are read alike."""

    task: Task
    method: str  # whose answers are drawn
    kind: Kind
    classes: Array | None = None  # in the order of the scores
    decider: str | None = None  # the method that gives labels, and so has the last word
    chances: str | None = None  # the method that gives probabilities, where those are not what the link gives
    separate: bool = False  # each column is a prediction of its own
    has_zeros: bool = False  # a probability of zero has no logit, so the probabilities are drawn as they are
    cut: float = 0.0  # the score at which it changes its mind between two classes
    is_overruled: bool = False  # its labels do not always follow its highest score
    note: str = ""

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.method, self.decider, self.chances))))

    def predictions(self, answers: Answers) -> Array:
        """Class codes, with -1 for none; or values. It reads only the answers of `decider or method`."""
        if self.decider:
            assert self.classes is not None
            return class_codes(answers[self.decider].ravel(), self.classes)
        numbers = as_columns(answers[self.method])
        if self.kind == "values":
            return numbers[:, 0]
        cut = 0.5 if self.kind == "probabilities" else self.cut
        return np.where(finite_rows(numbers), decide(numbers, cut), -1)

    def output(self, answers: Answers) -> ModelOutput:
        """The output, with scores that give every row the model's own prediction. Features are added later."""
        output = self.as_scored(answers)
        if self.kind == "values":
            return output
        if self.separate:
            return _on_own_sides(output, answers[self.decider].astype(bool)) if self.decider else output
        own = self.predictions(answers)
        if not (self.is_overruled or self.kind == "labels") and overruled(output, own):
            raise InputError(
                "For some of these rows the model decides against its highest score, as it did for none of the "
                "first rows. Make a new view of them all."
            )
        return with_winners(output, own)

    def as_scored(self, answers: Answers) -> ModelOutput:
        """The output that the scores alone give, whatever `predict` says."""
        if self.kind == "labels" and not self.separate:
            codes = self.predictions(answers)[:, None]
            numbers = np.where(codes < 0, np.nan, codes == np.arange(len(self.classes)))  # type: ignore[arg-type]
        else:
            numbers = as_columns(answers[self.method])
        link: LinkFunction | Literal["probability"] = "identity"
        if self.kind == "probabilities":
            numbers, link = self._of_probabilities(numbers)
        elif self.kind == "logits":
            link = "sigmoid" if self.separate or numbers.shape[1] <= 2 else "softmax"
        elif self.kind == "labels" and self.separate:
            numbers = 2 * numbers - 1
        if self.task == "classification" and not self.separate and numbers.shape[1] == 2:
            numbers = np.diff(numbers)
        if self.cut:
            numbers = numbers - self.cut
        return ModelOutput(
            None,
            numbers,
            "identity" if self.cut or self.is_overruled or self.chances else link,
            self.task,
            separate=self.separate,
            note=self.note,
            probabilities=self._probabilities(answers),
        )

    def _probabilities(self, answers: Answers) -> Array | None:
        if not self.chances:
            return None
        chances = as_columns(answers[self.chances])
        if self.chances == "decision_function":  # which is known to give their logits
            chances = apply_link("sigmoid" if self.separate or chances.shape[1] == 1 else "softmax", chances)
        return both_sides(chances, self.separate).astype(np.float32)

    def _of_probabilities(self, chances: Array) -> tuple[Array, LinkFunction | Literal["probability"]]:
        is_each = self.separate or chances.shape[1] == 1
        if self.has_zeros:
            return 2 * chances - 1 if is_each else chances, "probability"
        if is_each:
            return special.logit(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)), "sigmoid"
        logits = np.log(np.where(chances == 0, _LEAST_CHANCE, chances))
        return logits, "sigmoid" if chances.shape[1] == 2 else "softmax"


def as_columns(answers: Array) -> Array:
    """Numbers as (rows, columns), with NaN all along a row that is not finite."""
    numbers = np.array(answers, np.float64).reshape(len(answers), -1)
    numbers[~finite_rows(numbers)] = np.nan
    return numbers


def both_sides(chances: Array, are_separate: bool = False) -> Array:
    """A column for each class. A single probability is that of the second of two."""
    return np.hstack([1 - chances, chances]) if chances.shape[1] == 1 and not are_separate else chances


def class_codes(labels: Array, classes: Array) -> Array:
    """Each label's position in `classes`, or -1 if it is missing or not among them."""
    if labels.dtype == object or classes.dtype == object:
        return pd.Index(classes, object).get_indexer(pd.Index(labels, object))
    order = np.argsort(classes)
    codes = order[np.searchsorted(classes[order], labels).clip(max=len(classes) - 1)]
    return np.where(classes[codes] == labels, codes, -1)


def overruled(output: ModelOutput, own: Array) -> int:
    """For how many rows the highest score is not that of the model's `own` class, by more than a tie."""
    rows = np.flatnonzero(output.drawn & (own >= 0) & (own != output.predicted))
    if not len(rows):
        return 0
    leads = class_margins(output.scores[rows], own[rows])[0]
    return int(np.count_nonzero(leads < -_TIE * np.nanmean(np.abs(output.scores))))


def is_overruled_for_any_label(output: ModelOutput, own: Array) -> bool:
    return bool((np.abs(output.scores[(output.scores > 0) != own]) > _TIE).any())


def with_winners(output: ModelOutput, own: Array) -> ModelOutput:
    """The output with every row on the side of its `own` class. A row that was not is moved just across."""
    scores, drawn = output.scores.copy(), output.drawn & (own >= 0)
    scores[~drawn] = np.nan
    moved = np.flatnonzero(drawn & (own != output.predicted))
    if output.width == 1:
        scores[moved, 0] = np.where(own[moved], _JUST_ABOVE_ZERO, 0.0)
        return replace(output, scores=scores)
    scores[moved, own[moved]] = np.nextafter(scores[moved].max(axis=1), np.inf)
    return untied(replace(output, scores=scores))


def _on_own_sides(output: ModelOutput, own: Array) -> ModelOutput:
    """The output with each of several labels' scores on the side of zero that the model chose."""
    is_moved = ((output.scores > 0) != own) & ~np.isnan(output.scores)
    return replace(output, scores=np.where(is_moved, own * _JUST_ABOVE_ZERO, output.scores))
