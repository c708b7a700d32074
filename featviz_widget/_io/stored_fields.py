"""A dataclass as JSON and arrays, and back, by the annotations of its fields.

The annotations alone decide what is built, so a file cannot name a class, and a value of another type is refused.
"""

from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from .._errors import InputError
from .containers import restore_container, store_container

_SCALARS = (bool, int, float, str)
_CONTAINERS = (np.ndarray, pd.DataFrame)


def store_fields(item: Any, losses: set[str]) -> dict[str, Any]:
    """Keys are the fields' names, less a leading underscore. A field that is None by default, and is so, has none.

    Nor has a function, which holds what only a live view has.
    """
    annotations, stored = get_type_hints(type(item)), {}
    for field in fields(item):
        value = getattr(item, field.name)
        if (value is not None or field.default is not None) and not callable(value):
            where = f"{type(item).__name__}.{field.name}"
            stored[field.name.lstrip("_")] = _store(value, annotations[field.name], where, losses)
    return stored


def _store(value: Any, annotation: Any, where: str, losses: set[str]) -> Any:
    kind, arguments, is_optional = _parse(annotation)
    if value is None and is_optional:
        return None
    if kind in _SCALARS:
        return kind(value)
    if kind in _CONTAINERS:
        return store_container(value, losses)
    if is_dataclass(kind):
        return store_fields(value, losses)
    if _is_sequence(kind, arguments):
        return [_store(member, arguments[0], where, losses) for member in value]
    if kind is dict and arguments:
        keys, values = arguments
        return [[_store(key, keys, where, losses), _store(each, values, where, losses)] for key, each in value.items()]
    raise TypeError(
        f"{where} cannot be saved: it holds {annotation}. A field can be a bool, int, float, str, array, DataFrame "
        "or dataclass, or a list, a dict or a tuple[X, ...] of those."
    )


def restore_fields(stored: dict[str, Any], kind: Any) -> Any:
    annotations = get_type_hints(kind)
    names = {field.name.lstrip("_"): field.name for field in fields(kind)}
    if unknown := sorted(stored.keys() - names.keys()):
        raise InputError(f"{kind.__name__} has no field {unknown[0]!r}")
    return kind(**{names[key]: _restore(value, annotations[names[key]]) for key, value in stored.items()})


def _restore(stored: Any, annotation: Any) -> Any:
    kind, arguments, is_optional = _parse(annotation)
    if stored is None and is_optional:
        return None
    if is_dataclass(kind):
        return restore_fields(stored, kind)
    if _is_sequence(kind, arguments):
        return kind(_restore(member, arguments[0]) for member in stored)
    if kind is dict:
        return {_restore(key, arguments[0]): _restore(each, arguments[1]) for key, each in stored}
    value = restore_container(stored) if kind in _CONTAINERS else stored
    if kind not in (*_SCALARS, *_CONTAINERS) or not isinstance(value, kind):
        raise InputError(f"a result has {type(value).__name__} in place of {annotation}")
    return value


def _is_sequence(kind: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether it is `list[X]` or `tuple[X, ...]`."""
    return (kind is list and len(arguments) == 1) or (kind is tuple and arguments[1:] == (...,))


def _parse(annotation: Any) -> tuple[Any, tuple[Any, ...], bool]:
    """An annotation's class, its arguments, and whether it allows None."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        (other,) = (each for each in arguments if each is not NoneType)
        return *_parse(other)[:2], True
    if hasattr(origin, "__value__"):  # an alias, as NumPy's `NDArray` is in some releases
        return _parse(origin.__value__)
    return origin or annotation, arguments, False
