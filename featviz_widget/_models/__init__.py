"""From a model to features and a verified linear head. Each family of models has its own files."""

from typing import Any

from .._data.labels import RawLabels
from .._data.table import Table
from .._data.tensors import libraries
from .networks import Branch, branches_of
from .head import Task, unsupported
from .network import Network
from .predictors import Predictor, from_estimator, from_function, from_network, with_owners_classes
from .sklearn_models import SklearnAdapter


def as_network(model: Any, task: Task | None) -> Network | None:
    """A Keras or PyTorch model behind one interface; None for any other."""
    if task not in (None, "classification", "regression"):
        raise ValueError(f"task must be 'classification' or 'regression', not {task!r}.")
    if isinstance(model, type):
        raise TypeError(f"Pass a fitted model, not the class {model.__name__} itself.")
    # By name, so that no framework is imported for the sake of another's model.
    if "keras" in libraries(model):
        from .keras_models import KerasNetwork

        return KerasNetwork(model)
    if "torch" in libraries(model):
        from .torch_models import TorchNetwork

        return TorchNetwork(model)
    return None


def adapt(
    model: Any,
    network: Network | None,
    table: Table,
    targets: dict[Any, RawLabels],
    task: Task | None,
    layer: Any,
    output: Any,
) -> list[Branch]:
    """An adapter for each output that has a head. The labels tell the task only if nothing else does."""
    if network:
        return branches_of(network, table, targets, task, layer, output)
    if "sklearn" not in libraries(model):
        raise unsupported(
            f"explore() reads Keras 3, PyTorch and scikit-learn models, but got a {type(model).__name__}."
        )
    if layer is not None:
        raise ValueError("layer= is for Keras and PyTorch models. A scikit-learn model has one head.")
    return [Branch(SklearnAdapter(model, table, task), only_target(targets))]


def only_target(targets: dict[Any, RawLabels]) -> RawLabels | None:
    if len(targets) > 1:
        raise ValueError("y must be one array or frame, with a line for each row.")
    return next(iter(targets.values()), None)


def as_predictor(model: Any, network: Network | None, table: Table, task: Task | None, y: RawLabels | None) -> Predictor:
    """Any model as a black box."""
    if network:
        return from_network(network, table, task, y)
    if hasattr(model, "predict"):
        return from_estimator(model, table, task, y)
    if callable(model):
        return with_owners_classes(from_function(model, table, task, y), model)
    raise TypeError(f"The model must have predict(), or be a function, but is a {type(model).__name__}.")
