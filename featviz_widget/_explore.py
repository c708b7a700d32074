"""The entry points, which join the parts."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal

import ipywidgets

from ._arrays import Array
from ._inputs.dataset import Dataset, Inputs, read_inputs
from ._inputs.labels import Classes
from ._inputs.names import read_output, read_pair
from ._inputs.rows import read_rows
from ._inputs.sources import read_source
from ._models import adapt, as_network, only_target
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
    layer: Any = None,
    dims: int = 2,
    axes: AxesRule = "residual",
    mode: Mode | None = None,
    pair: Any = None,
    output: int | str | None = None,
    sample: int | None = None,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
) -> FeatureView:
    """Show a model's feature space, with its exact prediction behind the points.

    Parameters
    ----------
    model
        A Keras 3 model, a PyTorch module, or a fitted scikit-learn estimator, pipeline or search.
    X
        The rows, as the model takes them: an array, a frame, tensors, several inputs, a data set or a loader.
    y : optional
        Their labels or targets; a dict of them for a model with several outputs.
        Without them, points take the colour of their prediction.
    test : mask or positions, optional
        The held-out rows, which are ringed and scored apart.
    class_names : sequence or mapping, optional
        A name for each class in the order of the model's outputs, or a mapping from label to name.
    display : optional
        What to show for each row when X is not it: images, strings or a data frame.
    task : {"classification", "regression"}, optional
        Needed only when neither the model, its loss nor `y` says.
    layer : str or layer, optional
        The linear layer to take as a network's head. By default, the last one that the output follows.
    dims : {2, 3}, default 2
    axes : {"residual", "variance", "uncentered"}, default "residual"
        How the axes after the first are chosen; see `CompatibleProjection`.
    mode, pair, output : optional
        What is drawn first, for a model with more than two classes or several outputs; see `FeatureView`.
    sample : int, optional
        Draw only this many rows, stratified by `y` and `test`. Positions are still those in the full data.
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
    look = Look(dims, axes, mode, pair, output, height, history_bytes)
    network = as_network(model, task)
    rows, y = read_source(X, y, network.signature if network else None, display is not None)
    inputs, targets = read_inputs(rows, y, test, display, class_names, sample)
    branches = adapt(model, network, inputs.rows, targets, task, layer, output)
    if len(branches) == 1 and branches[0].name != "output":
        look = replace(look, output=None)  # it chose that branch
    readings = [branch.adapter.read() for branch in branches]
    datasets, problems = [], []
    for branch, reading in zip(branches, readings, strict=True):
        names = class_names if len(branches) == 1 else _names_for(branch.name, class_names)
        if names is None and reading.head.task == "classification":
            names = branch.class_names
        found, more = _datasets(
            replace(inputs, y=branch.y, class_names=names), reading, branch.adapter.classes, branch.name
        )
        datasets += [replace(dataset, notes=dataset.notes + branch.notes) for dataset in found]
        problems += more
    return _view(datasets, problems, readings, [branch.adapter for branch in branches], look)


def _names_for(output: str, class_names: Any) -> Any:
    if class_names is not None and not isinstance(class_names, Mapping):
        raise ValueError("The model has several outputs, so class_names must map an output's name to its classes.")
    return (class_names or {}).get(output)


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
    output: int | str | None = None,
    sample: int | None = None,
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
    look = Look(dims, axes, mode, pair, output, height, history_bytes)
    inputs, targets = read_inputs(read_rows(features, "features"), y, test, display, class_names, sample)
    inputs = replace(inputs, y=only_target(targets))
    reading = read_given(read_features(inputs.rows.source), weights, bias, link)
    return _view(*_datasets(inputs, reading, None, "output"), [reading], [], look)


def dashboard(view: FeatureView) -> ipywidgets.VBox:
    """The view above linked charts: metrics, the selection's margin over time, and a histogram whose brush selects."""
    from ._widget.dashboard import Dashboard

    if not isinstance(view, FeatureView):
        raise TypeError(f"dashboard() takes the view that explore() returns, not a {type(view).__name__}.")
    return Dashboard(view)


@dataclass(frozen=True)
class Look:
    """The options that both entry points share, checked before any work is done."""

    dims: int = 2
    axes: AxesRule = "residual"
    mode: Mode | None = None
    pair: Any = None
    output: int | str | None = None
    height: int = 440
    history_bytes: int = HISTORY_BYTES

    def __post_init__(self) -> None:
        check_dims(self.dims)
        check_rule(self.axes)
        if not isinstance(self.height, Integral) or not 120 <= int(self.height) <= 4000:
            raise ValueError(f"height must be a whole number of pixels from 120 to 4000, not {self.height!r}.")
        if not isinstance(self.history_bytes, Real) or not float(self.history_bytes) >= 0:
            raise ValueError(f"history_bytes must be a number of bytes, not {self.history_bytes!r}.")

    def layout(self, datasets: list[Dataset], parts: list[Reading]) -> Layout:
        output = read_output(self.output or 0, [dataset.output for dataset in datasets])
        reading, labels = parts[output], datasets[output].labels
        mode = self.mode or (default_mode(reading.head.outputs, self.dims) if self.pair is None else "pair")
        check_mode(mode, reading.head.outputs, self.dims)
        if mode not in ("pair", "rest") or not isinstance(labels, Classes):
            return Layout(mode, None, output)
        return Layout(
            mode, most_confused(reading, labels) if self.pair is None else read_pair(self.pair, labels), output
        )


def _datasets(inputs: Inputs, reading: Reading, classes: Array | None, name: str) -> tuple[list[Dataset], list[str]]:
    """One for each of a reading's predictions, and what to warn of."""
    head = reading.head
    if not reading.drawn.any():
        raise ValueError("Every row gives NaN or infinity, so there is nothing to draw. Check X and the weights.")
    is_classifier = head.task == "classification"
    if head.is_several:
        datasets, problems = inputs.for_each_output(head.outputs, is_classifier, name)
    else:
        dataset, problems = inputs.matched(head.class_count if is_classifier else None, classes, reading.predicted)
        datasets = [replace(dataset, output=name)]
    undrawn = int((~reading.drawn).sum())
    return datasets, problems + ([undrawn_note(undrawn)] if undrawn else [])


def _view(
    datasets: list[Dataset], problems: list[str], readings: list[Reading], adapters: list[Adapter], look: Look
) -> FeatureView:
    for problem in dict.fromkeys(problems):
        warnings.warn(problem, stacklevel=3)
    layout = look.layout(datasets, [part for reading in readings for part in reading.parts()])
    run = Run(datasets, readings, adapters, layout, Options(look.axes, look.history_bytes))
    return FeatureView(run, int(look.height), int(look.dims))
