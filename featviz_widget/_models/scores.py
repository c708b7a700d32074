"""What a model's own outputs mean, where it has no head to say. The features are added later."""

from dataclasses import replace

import numpy as np
from scipy import special

from .._arrays import Array, counted, finite_rows
from .._data.labels import RawLabels
from .._data.table import Table
from .._data.tasks import Task, class_margins
from .head import LinkFunction, unsupported
from .model_output import ModelOutput
from .predictors import from_function
from .verify import untied

_TIE = 1e-6  # of the usual size of a score
_MOST_MOVED = 0.1  # of the rows. With more against `predict`, scores say little about it


def of_values(values: Array) -> ModelOutput:
    values = _finite(values)
    return ModelOutput(None, values, "identity", "regression", separate=values.shape[1] > 1)


def of_scores(scores: Array, link: LinkFunction = "identity") -> ModelOutput:
    """One for each class, or one for the second of two. With the link "softmax" they are logits."""
    scores = _finite(scores)
    scores = np.diff(scores) if scores.shape[1] == 2 else scores
    return ModelOutput(
        None, scores, "sigmoid" if link == "softmax" and scores.shape[1] == 1 else link, "classification"
    )


def of_probabilities(chances: Array) -> ModelOutput:
    chances = _finite(chances)
    output = ModelOutput.of_probabilities(None, chances if chances.shape[1] > 1 else np.hstack([1 - chances, chances]))
    is_raw = output.link == "probability"
    return replace(output, note="The scores are differences between the model's probabilities." * is_raw)


def of_labels(codes: Array, count: int) -> ModelOutput:
    scores = np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(count))
    return replace(of_scores(scores), note="The model gives only labels, so every row is as far from the boundary.")


def of_several_labels(scores: Array, own: Array | None = None) -> ModelOutput:
    """From a probability or a logit for each of several labels; `own` says which ones the model gives."""
    scores = _finite(scores)
    is_chance = np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1
    is_raw = is_chance and np.isin(scores, (0, 1)).any()
    scores = 2 * scores - 1 if is_raw else special.logit(scores) if is_chance else scores
    if own is not None and (np.abs(scores[(scores > 0) != own]) > _TIE).any():
        return replace(of_several_labels(own * 1.0), link="identity")
    if own is not None:
        scores = np.where((scores > 0) == own, scores, own * 1e-30 + 0 * scores)
    return ModelOutput(None, scores, "probability" if is_raw else "sigmoid", "classification", separate=True)


def _finite(values: Array) -> Array:
    values = np.array(values, np.float64).reshape(len(values), -1)
    values[~finite_rows(values)] = np.nan
    return values


def disagreeing(output: ModelOutput, own: Array) -> int:
    """For how many rows the highest score is not that of the model's `own` class, by more than a tie."""
    rows = np.flatnonzero(output.drawn & (own != output.predicted))
    leads = class_margins(output.scores[rows], own[rows])[0]
    return int(np.count_nonzero(leads < -_TIE * np.nanmean(np.abs(output.scores)))) if len(rows) else 0


def following(output: ModelOutput, own: Array) -> ModelOutput:
    """Scores under which every row has the model's `own` class, whatever rule `predict` has."""
    scores, drawn = output.scores.copy(), output.drawn & (own >= 0)
    scores[~drawn], own = np.nan, np.maximum(own, 0)
    if count := disagreeing(output, own):
        below, above = (scores[drawn & (own == code), 0] for code in (0, 1))
        if output.width == 1 and len(below) and len(above) and below.max() < above.min():
            cut = (below.max() + above.min()) / 2
            note = f"The model decides at a score near {cut:.3g}, which is drawn as 0."
            return replace(output, scores=scores - cut, link="identity", note=note)
        if count > _MOST_MOVED * len(own):
            return of_labels(np.where(drawn, own, -1), max(2, output.width))
        note = f"For {counted(count, 'row')}, predict() differs from the highest score: they lie just on its side."
        output = replace(output, link="identity", note=note)
    moved = np.flatnonzero(drawn & (own != output.predicted))
    if output.width == 1:
        scores[moved, 0] = np.where(own[moved], 1e-30, 0.0)
        return replace(output, scores=scores)
    scores[moved, own[moved]] = np.nextafter(scores[moved].max(axis=1), np.inf)
    return untied(replace(output, scores=scores))


def interpreted(name: str, outputs: Array, task: Task | None, y: RawLabels | None) -> tuple[ModelOutput, Array | None]:
    """From what a function gives for every row: labels, values, probabilities or scores. Also the labels, if any."""
    is_numbers = outputs.dtype.kind in "biuf"
    if sum(size > 1 for size in outputs.shape[1:]) > is_numbers or not np.isscalar(outputs.flat[0]):
        raise unsupported(f"{name} gives each row {_kind(outputs)}, not scores, a label or a value.")
    outputs = outputs.reshape(len(outputs), -1)
    if outputs.shape[1] > 1 and (task == "regression" or _has_several(y)):
        is_values = (task or (y and y.likely_task)) == "regression"
        return of_values(outputs) if is_values else of_several_labels(outputs), None
    rows = np.arange(len(outputs))
    predictor = from_function(outputs.__getitem__, Table(rows, len(rows)), task, y)
    if not predictor.class_count:
        return of_values(outputs), None
    if predictor.class_count < 2:
        raise unsupported(f"{name} gives the same label for every row, and y holds no other.")
    own = predictor.decide(rows)
    if not predictor.score:
        return following(of_labels(own, predictor.class_count), own), predictor.classes
    return following((of_probabilities if predictor.link == "softmax" else of_scores)(outputs), own), None


def _has_several(y: RawLabels | None) -> bool:
    if y is None or y.values.ndim == 1 or y.values.dtype.kind not in "biuf":
        return False
    columns = y.values[~y.missing]
    return y.is_sets or not ((columns >= 0).all() and np.isin(columns.sum(axis=1).round(2), (0, 1)).all())


def _kind(outputs: Array) -> str:
    return f"an output of shape {outputs.shape[1:]}" if outputs.ndim > 1 else f"a {type(outputs[0]).__name__}"
