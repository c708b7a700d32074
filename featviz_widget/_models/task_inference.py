"""What a network's output means: from the caller's `task`, then its loss, then the labels."""

from typing import NamedTuple

import numpy as np

from .._data.labels import RawLabels
from .._data.tasks import Task
from .._errors import InputError
from .head import LinkFunction

_LOGIT_LOSSES = ("crossentropy", "bce", "cce")
_SCORE_LOSSES = ("hinge",)
_VALUE_LOSSES = ("meansquared", "meanabsolute", "mse", "mae", "mape", "msle", "huber", "logcosh", "poisson")


class LinkAndTask(NamedTuple):
    link: LinkFunction  # that gives probabilities or values
    task: Task
    cut: float = 0.0  # the output at which a classifier with no link changes class
    is_probability: bool = False  # with no link, the output itself was trained as one


def task_of_loss(loss: str) -> Task | None:
    if any(part in loss for part in _LOGIT_LOSSES + _SCORE_LOSSES):
        return "classification"
    return "regression" if any(part in loss for part in _VALUE_LOSSES) else None


def infer_link_and_task(
    name: str, link: LinkFunction, outputs: int, loss: str, y: RawLabels | None, task: Task | None
) -> LinkAndTask:
    """Infer the task, and the link that gives probabilities. `link` is what the network itself applies."""
    by_loss, by_labels = task_of_loss(loss), y.likely_task if y else None
    if link != "identity":
        is_continuous = link == "sigmoid" and by_labels == "regression" and by_loss != "classification"
        return LinkAndTask(link, task or ("regression" if is_continuous else "classification"))
    are_rivals = not has_separate_columns(y)
    looks_like_classes = outputs > 1 and are_rivals and not has_fractions(y)
    task = task or by_loss or ("classification" if looks_like_classes else by_labels)
    if task is None:
        raise InputError(
            f"The output of {name} is linear, and neither its loss nor y says whether that is a logit or a value. "
            "Pass task='classification' or task='regression'."
        )
    if task == "regression" or any(part in loss for part in _SCORE_LOSSES):
        return LinkAndTask(link, task)
    if by_loss == "regression":  # it was fitted to the labels' own numbers: -1 and 1, or 0 and 1
        is_signed = y is not None and y.values.dtype.kind in "if" and not (y.values == 0).any() and (y.values < 0).any()
        return LinkAndTask(link, task, 0.0 if is_signed else 0.5)
    if loss.endswith("of probabilities"):
        return LinkAndTask(link, task, 0.5, is_probability=True)
    are_separate = outputs == 1 or is_for_each_label(loss) or not (are_rivals or by_loss)
    return LinkAndTask("sigmoid" if are_separate else "softmax", task)


def is_for_each_label(loss: str) -> bool:
    return "binary" in loss or "bce" in loss


def has_separate_columns(y: RawLabels | None) -> bool:
    """Whether y has a column for each of several labels or targets, and not one for each of some rival classes."""
    if y is None or y.values.ndim == 1 or y.values.dtype.kind not in "biuf":
        return False
    columns = y.values[~y.missing]
    return y.is_sets or not ((columns >= 0).all() and np.isin(columns.sum(axis=1).round(2), (0, 1)).all())


def has_fractions(y: RawLabels | None) -> bool:
    """Whether y is one target that no class could be, as for a model of its quantiles."""
    return (
        y is not None and y.values.ndim == 1 and y.values.dtype.kind == "f" and bool((y.values[~y.missing] % 1).any())
    )
