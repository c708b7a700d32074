"""The entry points, which join the parts."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import ipywidgets

from ._inputs.dataset import Dataset, Inputs, read_inputs
from ._inputs.labels import Classes
from ._inputs.names import read_output, read_pair
from ._inputs.rows import read_rows
from ._models import adapt
from ._models.given import read_features, read_given
from ._models.head import Adapter, Reading, Task
from ._projection.axes import AxesRule, check_rule
from ._projection.frame import undrawn_note
from ._projection.layout import Layout, Mode, check_dims, check_mode, default_mode, most_confused
from ._training.run import Options, Run
from ._training.timeline import HISTORY_BYTES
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
    dims: int = 2,
    axes: AxesRule = "residual",
    mode: Mode | None = None,
    pair: Any = None,
    output: int | str = 0,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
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
    dims : {2, 3}, default 2
    axes : {"residual", "variance", "uncentered"}, default "residual"
        How the axes after the first are chosen; see `CompatibleProjection`.
    mode, pair, output : optional
        What is drawn first, for a model with more than two classes or several outputs; see `FeatureView`.
    height : int, default 440
        Of the plot area, in pixels.
    history_bytes : int, default 128 MiB
        What recorded epochs may take, in Python and again in the browser. Past it, older ones are thinned out.

    Raises
    ------
    UnsupportedModelError
        If the model has no linear head that reproduces its own output.

    Examples
    --------
    >>> view = explore(model, X, y)  # doctest: +SKIP
    >>> view.selected.X  # after a lasso  # doctest: +SKIP
    """
    look = _Look(dims, axes, mode, pair, output, height, history_bytes)
    inputs = read_inputs(read_rows(X), y, test, display, class_names)
    adapter = adapt(model, inputs.rows, task, inputs.y)
    return _view(inputs, adapter.read(), adapter, look)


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
    dims: int = 2,
    axes: AxesRule = "residual",
    mode: Mode | None = None,
    pair: Any = None,
    output: int | str = 0,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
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
    look = _Look(dims, axes, mode, pair, output, height, history_bytes)
    inputs = read_inputs(read_rows(features, "features"), y, test, display, class_names)
    reading = read_given(read_features(inputs.rows.source), weights, bias, link)
    return _view(inputs, reading, None, look)


def dashboard(view: FeatureView) -> ipywidgets.VBox:
    """The view above linked charts: metrics, the selection's margin over time, and a histogram whose brush selects."""
    from ._widget.dashboard import Dashboard

    if not isinstance(view, FeatureView):
        raise TypeError(f"dashboard() takes the view that explore() returns, not a {type(view).__name__}.")
    return Dashboard(view)


@dataclass(frozen=True)
class _Look:
    """The options that both entry points share, checked before any work is done."""

    dims: int
    axes: AxesRule
    mode: Mode | None
    pair: Any
    output: int | str
    height: int
    history_bytes: int

    def __post_init__(self) -> None:
        check_dims(self.dims)
        check_rule(self.axes)
        if not isinstance(self.height, Integral) or not 120 <= int(self.height) <= 4000:
            raise ValueError(f"height must be a whole number of pixels from 120 to 4000, not {self.height!r}.")
        if not isinstance(self.history_bytes, Real) or not float(self.history_bytes) >= 0:
            raise ValueError(f"history_bytes must be a number of bytes, not {self.history_bytes!r}.")

    def layout(self, datasets: list[Dataset], reading: Reading) -> Layout:
        output = read_output(self.output, [dataset.output for dataset in datasets])
        logits, labels = 1 if reading.head.is_several else reading.head.outputs, datasets[output].labels
        mode = self.mode or (default_mode(logits, self.dims) if self.pair is None else "pair")
        check_mode(mode, logits, self.dims)
        if mode not in ("pair", "rest") or not isinstance(labels, Classes):
            return Layout(mode, None, output)
        return Layout(mode, most_confused(reading, labels) if self.pair is None else read_pair(self.pair, labels))


def _view(inputs: Inputs, reading: Reading, adapter: Adapter | None, look: _Look) -> FeatureView:
    head = reading.head
    if not reading.drawn.any():
        raise ValueError("Every row gives NaN or infinity, so there is nothing to draw. Check X and the weights.")
    is_classifier = head.task == "classification"
    if head.is_several:
        datasets, problems = inputs.for_each_output(head.outputs, is_classifier)
    else:
        dataset, problems = inputs.matched(
            head.class_count if is_classifier else None, adapter.classes if adapter else None
        )
        datasets = [dataset]
    undrawn = int((~reading.drawn).sum())
    for problem in problems + ([undrawn_note(undrawn)] if undrawn else []):
        warnings.warn(problem, stacklevel=3)
    run = Run(datasets, reading, adapter, look.layout(datasets, reading), Options(look.axes, look.history_bytes))
    return FeatureView(run, int(look.height), int(look.dims))
