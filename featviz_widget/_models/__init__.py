"""From a model to features and a verified linear head. Each family of models has an adapter in its own file."""

from typing import Any

from .._inputs.labels import Given
from .._inputs.rows import Rows
from .head import Adapter, Task, unsupported
from .sklearn_models import SklearnAdapter


def adapt(model: Any, rows: Rows, task: Task | None, y: Given | None) -> Adapter:
    """The adapter for the model's family. The labels tell the task only if nothing else does."""
    if task not in (None, "classification", "regression"):
        raise ValueError(f"task must be 'classification' or 'regression', not {task!r}.")
    if isinstance(model, type):
        raise TypeError(f"Pass a fitted model, not the class {model.__name__} itself.")
    # By name, so that no framework is imported for the sake of another's model.
    libraries = {base.__module__.partition(".")[0] for base in type(model).__mro__}
    if "keras" in libraries:
        from .keras_models import KerasAdapter

        return KerasAdapter(model, rows, task, y)
    if "sklearn" in libraries:
        return SklearnAdapter(model, rows, task)
    raise unsupported(f"explore() reads Keras 3 and scikit-learn models, but got a {type(model).__name__}.")
