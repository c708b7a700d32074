"""The entry points, which join the parts."""

import warnings
from numbers import Integral
from typing import Any, Literal

from ._arrays import Array
from ._inputs.dataset import Dataset, Inputs, read_inputs
from ._inputs.rows import read_rows
from ._models import adapt
from ._models.given import read_features, read_given
from ._models.head import Reading, Task, unsupported
from ._projection.axes import AxesRule, check_rule
from ._projection.frame import undrawn_note
from ._training.run import Run
from ._widget.view import FeatureView


def explore(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    class_names: Any = None,
    display: Any = None,
    task: Task | None = None,
    axes: AxesRule = "residual",
    height: int = 440,
) -> FeatureView:
    """Show a model's feature space, with its exact prediction behind the points.

    Parameters
    ----------
    model
        A Keras 3 model, or a fitted scikit-learn perceptron or linear model, alone or ending a pipeline.
    X
        The rows, as the model takes them.
    y : optional
        Their labels or targets. Without them, points take the colour of their prediction.
    test : mask or positions, optional
        The held-out rows, which are ringed and scored apart.
    class_names : sequence or mapping, optional
        A name for each class in the order of the model's outputs, or a mapping from label to name.
    display : optional
        What to show for each row when X is not it: images, strings or a data frame.
    task : {"classification", "regression"}, optional
        Needed only when neither the model, its loss nor `y` says.
    axes : {"residual", "variance", "uncentered"}, default "residual"
        How the axes after the first are chosen; see `CompatibleProjection`.
    height : int, default 440
        Of the plot area, in pixels.

    Raises
    ------
    UnsupportedModelError
        If the model has no linear head that reproduces its own output.

    Examples
    --------
    >>> view = explore(model, X, y)  # doctest: +SKIP
    >>> view.selected.X  # after a lasso  # doctest: +SKIP
    """
    _check_options(axes, height)
    inputs = read_inputs(read_rows(X), y, test, display, class_names)
    adapter = adapt(model, inputs.rows, task, inputs.y.likely_task if inputs.y else None)
    reading = adapter.read()
    dataset = _dataset(inputs, reading, adapter.classes)
    return FeatureView(Run(dataset, reading, axes), int(height))


def explore_features(
    features: Any,
    weights: Any,
    bias: Any = 0.0,
    y: Any = None,
    *,
    link: Literal["sigmoid", "softmax", "identity"] = "sigmoid",
    test: Any = None,
    class_names: Any = None,
    display: Any = None,
    axes: AxesRule = "residual",
    height: int = 440,
) -> FeatureView:
    """Show the model ``link(features @ weights + bias)``, from arrays that you computed.

    Parameters
    ----------
    features : array of shape (N, D)
    weights : array of shape (D,) or (D, K)
    bias : float or array of shape (K,), default 0
    link : {"sigmoid", "softmax", "identity"}, default "sigmoid"
        "identity" is a regression.

    The other parameters are those of `explore`.
    """
    _check_options(axes, height)
    inputs = read_inputs(read_rows(features, "features"), y, test, display, class_names)
    reading = read_given(read_features(inputs.rows.source), weights, bias, link)
    dataset = _dataset(inputs, reading, None)
    return FeatureView(Run(dataset, reading, axes), int(height))


def _check_options(axes: str, height: int) -> None:
    check_rule(axes)
    if not isinstance(height, Integral) or not 120 <= height <= 4000:
        raise ValueError(f"height must be a whole number of pixels from 120 to 4000, not {height!r}.")


def _dataset(inputs: Inputs, reading: Reading, classes: Array | None) -> Dataset:
    head = reading.head
    if head.outputs > 1:
        raise unsupported(f"The model has {head.outputs} outputs, but only one output or two classes can be drawn.")
    if not reading.drawn.any():
        raise ValueError("Every row gives NaN or infinity, so there is nothing to draw. Check X and the weights.")
    dataset, problems = inputs.matched(head.class_count if head.task == "classification" else None, classes)
    undrawn = int((~reading.drawn).sum())
    for problem in problems + ([undrawn_note(undrawn)] if undrawn else []):
        warnings.warn(problem, stacklevel=3)
    return dataset
