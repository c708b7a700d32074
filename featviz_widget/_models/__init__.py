"""From a model to its scores, its features and a verified linear head. Each family of models has its own files."""

from collections.abc import Callable
from typing import Any

from .family import Family
from .networks import open_keras, open_torch
from .plain import PlainModel
from .sklearn_models import open_estimator

FAMILIES: list[Callable[[Any], Family | None]] = [open_keras, open_torch, open_estimator]
"""The first that knows a model opens it."""


def open_model(model: Any) -> Family:
    if isinstance(model, type):
        raise TypeError(f"Pass a fitted model, not the class {model.__name__} itself.")
    return next(filter(None, (opener(model) for opener in FAMILIES)), PlainModel(model))
