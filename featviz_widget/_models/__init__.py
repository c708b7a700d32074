"""From a model to its scores, its features and any verified linear head. Each family of models has its own files."""

from collections.abc import Callable
from typing import Any

from .._errors import InputTypeError
from .boosters import open_booster
from .exported import open_exported
from .family import Family
from .hugging_face import open_hugging_face
from .language import open_language_model
from .networks import open_keras, open_torch
from .plain import PlainModel
from .sklearn_models import open_estimator

FAMILIES: list[Callable[[Any], Family | None]] = [
    open_hugging_face,
    open_exported,
    open_keras,
    open_torch,
    open_booster,
    open_estimator,
]
"""The first that knows a model opens it. Any other is a `PlainModel`."""


def open_model(model: Any, answers: Any = None) -> Family:
    if isinstance(model, type):
        raise InputTypeError(f"Pass a fitted model, not the class {model.__name__} itself.")
    if family := open_language_model(model, answers):
        return family
    return next(filter(None, (opener(model) for opener in FAMILIES)), None) or PlainModel(model)
