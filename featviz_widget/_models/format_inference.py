"""Inferring the output format of a model with no head, from its attributes, its answers and the labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from .._arrays import Array, counted, finite_rows, listed
from .._data.labels import NO_LABEL, RawLabels
from .._data.tasks import Task
from .._errors import InputError
from .answers import Answers
from .head import unsupported
from .output_format import Kind, OutputFormat, as_columns, class_codes, is_overruled_for_any_label, overruled
from .predictor import Predictor
from .task_inference import has_fractions, has_separate_columns, infer_link_and_task, is_for_each_label, task_of_loss

_MOST_CLASSES = 1000
_MOST_LABELS_AS_NUMBERS = 20  # with more distinct whole numbers, beside targets, they are values
_MOST_PLAIN_SCORES = 64  # a network's wider output that y does not account for is more likely an embedding
_MOST_MOVED = 0.1  # of the rows. With more against `predict`, scores say little about it
_SUM_ROUNDING = 0.02  # of probabilities in half precision
_DIFFERENCES = "The scores are differences between the model's probabilities."
_ONLY_LABELS = "The model gives only labels, so every row is as far from the boundary."


def infer_output_format(predictor: Predictor, answers: Answers, y: RawLabels | None, are_logits: bool) -> OutputFormat:
    """Infer what the answers are. `are_logits` says that `decision_function` gives `predict_proba`'s logits."""
    own = answers.get("predict")
    scored = [method for method in answers if method != "predict"]
    if own is not None and scored and own.size > len(own) and np.isin(own, (0, 1)).all():
        return _of_several_labels(answers, are_logits)
    if own is not None and own.size > len(own) and hasattr(predictor.estimator, "classes_") and _are_labels(own):
        if not np.isin(own, (0, 1)).all():
            raise unsupported(f"{predictor.name} predicts {own.shape[1]} labels for each row, and not each as 0 or 1.")
        return _of_several_labels(answers, are_logits)
    if own is not None and scored and own.size == len(own) and (predictor.classes is not None or _are_labels(own)):
        return _of_labels_and_scores(predictor, answers, y, are_logits)
    method = next(iter(answers))
    return _of_one_answer(predictor, method, answers[method], y)


def _are_labels(answers: Array) -> bool:
    return answers.dtype.kind != "f" or bool((answers == answers.round())[np.isfinite(answers)].all())


def _are_probabilities(answers: Array) -> bool:
    numbers = as_columns(answers)
    return not ((numbers < 0) | (numbers > 1)).any()


def _sum_to_one(chances: Array) -> bool:
    return chances.shape[1] == 1 or bool(np.allclose(chances[finite_rows(chances)].sum(axis=1), 1, atol=_SUM_ROUNDING))


def _of_numbers(method: str, kind: Kind, answers: Array, separate: bool = False) -> OutputFormat:
    """The format of a classifier's numbers. Competing sigmoids stay as they are, and need not sum to one."""
    output_format = OutputFormat("classification", method, kind, separate=separate)
    if kind != "probabilities":
        return output_format
    chances = as_columns(answers)
    ends = (0, 1) if separate or chances.shape[1] == 1 else (0,)
    if np.isin(chances, ends).any():
        output_format = replace(output_format, has_zeros=True, note="" if separate else _DIFFERENCES)
    return output_format if separate or _sum_to_one(chances) else replace(output_format, chances=method)


def _candidates(answers: Answers, are_logits: bool, separate: bool = False) -> list[OutputFormat]:
    """The ways to read an estimator's scores, the best first."""
    formats = []
    has_chances = "predict_proba" in answers and _are_probabilities(answers["predict_proba"])
    if has_chances:
        formats.append(_of_numbers("predict_proba", "probabilities", answers["predict_proba"], separate))
    if "decision_function" in answers:
        kind: Kind = "logits" if are_logits else "scores"
        output_format = _of_numbers("decision_function", kind, answers["decision_function"], separate)
        formats.append(replace(output_format, chances="predict_proba" if has_chances else None))
    return formats


def _chances_of(output_format: OutputFormat) -> str | None:
    return output_format.chances or (
        output_format.method if output_format.kind in ("probabilities", "logits") else None
    )


def _of_several_labels(answers: Answers, are_logits: bool) -> OutputFormat:
    own = answers["predict"].astype(bool)
    formats = [each for each in _candidates(answers, are_logits, True) if answers[each.method].shape == own.shape]
    for output_format in formats:
        if not is_overruled_for_any_label(output_format.as_scored(answers), own):
            return replace(output_format, decider="predict")
    chances = _chances_of(formats[0]) if formats else None
    return OutputFormat("classification", "predict", "labels", separate=True, chances=chances)


def _of_labels_and_scores(
    predictor: Predictor, answers: Answers, y: RawLabels | None, are_logits: bool
) -> OutputFormat:
    """The format of a model that gives both labels and scores. `predict` decides, whatever its rule."""
    formats = _candidates(answers, are_logits)
    widths = [max(2, answers[each.method][0].size) for each in formats]
    classes = predictor.classes
    if classes is None:
        classes = _classes_among(predictor.name, answers["predict"].ravel(), y, widths[0] if widths else None)
    labels_alone = _of_labels(predictor.name, answers["predict"], classes)
    own = labels_alone.predictions(answers)
    formats = [
        replace(each, classes=classes, decider="predict")
        for each, width in zip(formats, widths, strict=True)
        if width == len(classes)
    ]
    if not formats:
        return labels_alone
    counts = [overruled(each.as_scored(answers), own) for each in formats]
    best, count = formats[int(np.argmin(counts))], min(counts)
    if not count:
        return best
    best = replace(best, chances=_chances_of(formats[0]), is_overruled=True)
    scores = best.as_scored(answers).scores
    below, above = (scores[(own == code) & ~np.isnan(scores[:, 0]), 0] for code in (0, 1))
    if scores.shape[1] == 1 and len(below) and len(above) and below.max() < above.min():
        cut = float(below.max() + above.min()) / 2
        return replace(best, cut=cut, note=f"The model decides at a score near {cut:.3g}, which is drawn as 0.")
    if count > _MOST_MOVED * len(own):
        # Without its own list of classes, nothing says which probability is whose.
        return replace(labels_alone, chances=None if predictor.classes is None else best.chances)
    note = f"For {counted(count, 'row')}, predict() differs from the highest score: they lie just on its side."
    return replace(best, note=note)


def _of_labels(name: str, answers: Array, classes: Array) -> OutputFormat:
    if len(classes) < 2:
        raise unsupported(f"{name} has only one class, and y holds no other, so there is no boundary.")
    if (class_codes(answers.ravel(), classes) < 0).all():
        raise unsupported(f"This {name} predicts labels that are not among its classes_.")
    return OutputFormat("classification", "predict", "labels", classes, "predict", note=_ONLY_LABELS)


def _classes_among(name: str, labels: Array, y: RawLabels | None, width: int | None) -> Array:
    """The classes of a model that lists none: those that it predicts, and those of y if they are of the same kind."""
    classes = np.unique(labels[pd.notna(labels)])
    if classes.dtype == bool:
        return np.array([False, True])
    if width and classes.dtype.kind in "iuf" and np.isin(classes, np.arange(width)).all():
        return np.arange(width)
    if y and y.values.ndim == 1 and np.isin(classes, y.values).any():
        is_marker = np.isin(y.values, NO_LABEL) if y.values.dtype.kind in "if" else np.zeros(len(y.values), bool)
        given = y.values[~y.missing & ~is_marker]
        classes = np.union1d(given, classes.astype(object if given.dtype == object else np.result_type(given, classes)))
    if len(classes) > _MOST_CLASSES:
        raise InputError(f"{name} gives {len(classes):,} labels ({listed(classes)}). Pass task='regression'.")
    return classes


def _of_one_answer(predictor: Predictor, method: str, answers: Array, y: RawLabels | None) -> OutputFormat:
    """The format of a function, a network, or an object with one method."""
    name, is_numbers = predictor.name, answers.dtype.kind in "biuf"
    row_axes = sum(size > 1 for size in answers.shape[1:])
    most_axes = 1 if is_numbers else 0  # a row has a vector of numbers, or one label
    if row_axes > most_axes or not _is_plain(answers.flat[0]):
        what = f"an output of shape {answers.shape[1:]}" if answers.ndim > 1 else f"a {type(answers[0]).__name__}"
        raise unsupported(f"{name} gives each row {what}, not scores, a label or a value.")
    answers = answers.reshape(len(answers), -1)
    task = predictor.task or (None if method == "predict" else "classification")
    width, classes = answers.shape[1], predictor.classes
    if task == "regression" and is_numbers:
        return OutputFormat(task, method, "values", separate=width > 1)
    if predictor.is_network and answers.dtype.kind == "f":
        if output_format := _of_network(predictor, answers, y):
            return output_format
        task = task or task_of_loss(predictor.loss)
    output_format = (
        _of_columns(method, answers, y, task) if width > 1 else _of_column(predictor, method, answers, y, task)
    )
    is_named = classes is not None and len(classes) == max(2, width) and not output_format.separate
    return (
        replace(output_format, classes=classes)
        if is_named and output_format.kind not in ("labels", "values")
        else output_format
    )


def _is_plain(cell: object) -> bool:
    return cell is None or np.isscalar(cell)


def _of_columns(method: str, answers: Array, y: RawLabels | None, task: Task | None) -> OutputFormat:
    separate = has_separate_columns(y)
    if y and not task and (has_fractions(y) or (separate and y.likely_task == "regression")):
        task = "regression"
    if task == "regression":
        return OutputFormat(task, method, "values", separate=True)
    is_chance = _are_probabilities(answers)
    if separate:
        return _of_numbers(method, "probabilities" if is_chance else "logits", answers, True)
    is_chance &= method == "predict_proba" or _sum_to_one(as_columns(answers))
    kind: Kind = "probabilities" if is_chance else "logits" if _are_log_probabilities(answers) else "scores"
    return _of_numbers(method, kind, answers)


def _are_log_probabilities(answers: Array) -> bool:
    numbers = as_columns(answers)
    totals = special.logsumexp(numbers[finite_rows(numbers)], axis=1)
    return numbers.shape[1] > 1 and len(totals) > 0 and bool(np.allclose(totals, 0, atol=1.5 * _SUM_ROUNDING))


def _of_column(
    predictor: Predictor, method: str, answers: Array, y: RawLabels | None, task: Task | None
) -> OutputFormat:
    is_float, own_classes = answers.dtype.kind == "f", predictor.classes
    is_labels = method == "predict" and _are_labels(answers)
    if is_labels and own_classes is not None and np.isin(answers[pd.notna(answers)], own_classes).all():
        return _of_labels(predictor.name, answers, own_classes)
    task = task or (y.likely_task if y else None)
    if task == "regression" and is_float:
        finite = answers[np.isfinite(answers)]
        are_its_numbers = y is not None and y.values.dtype.kind in "iu" and np.isin(finite, y.values).all()
        if not are_its_numbers or len(np.unique(finite)) > _MOST_LABELS_AS_NUMBERS:
            return OutputFormat(task, method, "values")
    if is_labels:
        classes = _classes_among(predictor.name, answers.ravel(), y, None)
        if not (is_float and set(classes.tolist()) <= {0, 1}):  # or else they are probabilities that are all sure
            return _of_labels(predictor.name, answers, classes)
    if task != "classification":
        return OutputFormat("regression", method, "values")
    is_chance = method != "decision_function" and _are_probabilities(answers)
    return _of_numbers(method, "probabilities" if is_chance else "scores", answers)


def _of_network(predictor: Predictor, answers: Array, y: RawLabels | None) -> OutputFormat | None:
    """A network's format. None if it has no known link and seems to give probabilities, as a function might."""
    name, width, link, loss = predictor.name, answers.shape[1], predictor.link, predictor.loss
    if link is None:
        if _are_probabilities(answers) and (_sum_to_one(as_columns(answers)) or has_separate_columns(y)):
            return None
        known = 0 if y is None else y.values.shape[1] if y.values.ndim > 1 else len(np.unique(y.values))
        is_told = predictor.task or task_of_loss(loss) or _are_log_probabilities(answers)
        if width > max(_MOST_PLAIN_SCORES, 2 * known) and not is_told:
            raise unsupported(
                f"{name} gives {width} numbers for each row, which look like an embedding. If they are the scores of "
                "classes, pass task='classification'."
            )
    inferred = infer_link_and_task(name, link or "identity", width, loss, y, predictor.task)
    if inferred.task == "regression":
        return OutputFormat(inferred.task, "predict", "values", separate=width > 1)
    separate = width > 1 and (inferred.link == "sigmoid" or is_for_each_label(loss))
    if inferred.link != "identity":
        return _of_numbers("predict", "probabilities" if inferred.link == link else "logits", answers, separate)
    if inferred.is_probability and _are_probabilities(answers):
        return _of_numbers("predict", "probabilities", answers, separate)
    separate |= width > 1 and has_separate_columns(y)
    return OutputFormat(
        inferred.task, "predict", "scores", separate=separate, cut=inferred.cut if separate or width == 1 else 0.0
    )
