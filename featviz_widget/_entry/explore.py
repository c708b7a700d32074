"""The entry points, which join the parts."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal

import ipywidgets

from .._arrays import Array
from .._data.dataset import Dataset, Inputs, parse_inputs
from .._data.labels import Classes
from .._data.names import parse_output, parse_pair
from .._data.table import parse_table
from .._data.sources import parse_source
from .._models import adapt, as_network, only_target
from .._models.arrays import parse_features, linear_output
from .._models.head import Adapter, ModelOutput, Task
from .._projection.axes import AxesRule, check_rule
from .._layouts.frame import undrawn_note
from .._layouts.layout import Layout, Mode, check_dims, check_mode, default_mode, most_confused
from .._session.run import Options, Run
from .._session.timeline import HISTORY_BYTES
from .._jupyter.view import FeatureView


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
    table, y = parse_source(X, y, network.signature if network else None, display is not None)
    inputs, targets = parse_inputs(table, y, test, display, class_names, sample)
    branches = adapt(model, network, inputs.table, targets, task, layer, output)
    if len(branches) == 1 and branches[0].name != "output":
        look = replace(look, output=None)  # it chose that branch
    model_outputs = [branch.adapter.read() for branch in branches]
    datasets, problems = [], []
    for branch, model_output in zip(branches, model_outputs, strict=True):
        names = class_names if len(branches) == 1 else _names_for(branch.name, class_names)
        if names is None and model_output.head.task == "classification":
            names = branch.class_names
        found, more = _datasets(
            replace(inputs, y=branch.y, class_names=names), model_output, branch.adapter.classes, branch.name
        )
        datasets += [replace(dataset, notes=dataset.notes + branch.notes) for dataset in found]
        problems += more
    return _view(datasets, problems, model_outputs, [branch.adapter for branch in branches], look)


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
    inputs, targets = parse_inputs(parse_table(features, "features"), y, test, display, class_names, sample)
    inputs = replace(inputs, y=only_target(targets))
    model_output = linear_output(parse_features(inputs.table.source), weights, bias, link)
    return _view(*_datasets(inputs, model_output, None, "output"), [model_output], [], look)


def dashboard(view: FeatureView) -> ipywidgets.VBox:
    """The view above linked charts: metrics, the selection's margin over time, and a histogram whose brush selects."""
    from .._jupyter.dashboard import Dashboard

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

    def layout(self, datasets: list[Dataset], parts: list[ModelOutput]) -> Layout:
        output = parse_output(self.output or 0, [dataset.output for dataset in datasets])
        model_output, labels = parts[output], datasets[output].labels
        mode = self.mode or (default_mode(model_output.head.outputs, self.dims) if self.pair is None else "pair")
        check_mode(mode, model_output.head.outputs, self.dims)
        if mode not in ("pair", "rest") or not isinstance(labels, Classes):
            return Layout(mode, None, output)
        return Layout(
            mode, most_confused(model_output, labels) if self.pair is None else parse_pair(self.pair, labels), output
        )


def _datasets(inputs: Inputs, model_output: ModelOutput, classes: Array | None, name: str) -> tuple[list[Dataset], list[str]]:
    """One for each of a reading's predictions, and what to warn of."""
    head = model_output.head
    if not model_output.drawn.any():
        raise ValueError("Every row gives NaN or infinity, so there is nothing to draw. Check X and the weights.")
    is_classifier = head.task == "classification"
    if head.is_several:
        datasets, problems = inputs.for_each_output(head.outputs, is_classifier, name)
    else:
        dataset, problems = inputs.matched(head.class_count if is_classifier else None, classes, model_output.predicted)
        datasets = [replace(dataset, output=name)]
    undrawn = int((~model_output.drawn).sum())
    return datasets, problems + ([undrawn_note(undrawn)] if undrawn else [])


def _view(
    datasets: list[Dataset], problems: list[str], model_outputs: list[ModelOutput], adapters: list[Adapter], look: Look
) -> FeatureView:
    for problem in dict.fromkeys(problems):
        warnings.warn(problem, stacklevel=3)
    layout = look.layout(datasets, [part for model_output in model_outputs for part in model_output.parts()])
    run = Run(datasets, model_outputs, adapters, layout, Options(look.axes, look.history_bytes))
    return FeatureView(run, int(look.height), int(look.dims))
