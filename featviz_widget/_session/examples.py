"""Running rows that are not in a view, and that do not join it, through its model or its encoder."""

import os
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse

from .._arrays import Array, dense
from .._data.tensors import to_array
from .._errors import InputError
from .adding import evaluate_rows
from .questions import held_rows
from .state import State


def embeds_text(state: State) -> bool:
    """Whether a typed text can be given features."""
    if state.space and not state.space.compute:
        return False
    if state.source.encoder:
        return state.dataset.previews.kind == "text" and not state.space
    table = state.dataset.first_chunks().table
    if not state.source.takes_rows or state.source.plots_columns or table.frame is not None or table.is_numbers:
        return False
    return state.dataset.previews.kind == "text" and isinstance(next(iter(table.take(np.zeros(1, np.int64)))), str)


def parse_example(state: State, example: Any, rows: Any) -> dict[str, Any]:
    """The options by which the analysis `similar` takes an example, or some rows."""
    if example is not None and rows is not None:
        raise InputError("Pass similar() an example or rows=, and not both.")
    if isinstance(example, Integral):
        raise InputError(f"For the rows like one of the view's own, call similar(rows=[{example}]).")
    if example is None:
        return {"example": None, "like": held_rows(state, rows)}
    return {"example": _features_of(state, example)}


def _features_of(state: State, example: Any) -> Array:
    """Of one raw row, in the space that the analyses read. A vector of that space's width stands for itself."""
    width = state.embedded.with_features().features.shape[1]
    encoder, table = state.source.encoder, state.dataset.first_chunks().table
    is_raw = isinstance(example, str | os.PathLike | Image.Image | dict | pd.Series | pd.DataFrame)
    if isinstance(example, pd.Series | pd.DataFrame) and not encoder and not state.source.adapters:
        is_raw = False  # a row of a table of embeddings
    if not is_raw:
        numbers = dense(example) if sparse.issparse(example) else to_array(example)
        is_raw = numbers.dtype.kind not in "biuf" or numbers.size != width or _is_own_row(state, numbers)
    if not is_raw:
        features = numbers
    elif encoder and not state.space:
        features = encoder([example])
    elif state.source.adapters and state.source.takes_rows:
        features = _from_model(state, as_one_row(example, table.frame is not None, table.is_numbers))
    else:
        raise InputError(
            f"This view cannot embed that. Pass a vector of {width:,} numbers, or make the view with "
            "explore_embeddings(..., encoder=)."
        )
    vector = (dense(features) if sparse.issparse(features) else to_array(features)).astype(np.float64).ravel()
    if len(vector) != width:
        raise InputError(f"The example's embedding has {len(vector):,} numbers, and the view's have {width:,}.")
    if not np.isfinite(vector).all():
        raise InputError("The example's embedding holds NaN or infinity.")
    return vector


def _is_own_row(state: State, numbers: Array) -> bool:
    """A model's input can be as wide as its features, and then a vector is taken for an input."""
    table = state.dataset.first_chunks().table
    return bool(state.source.adapters) and table.is_numbers and numbers.size == np.prod(table.source.shape[1:])


def as_one_row(example: Any, is_frame: bool, is_numbers: bool) -> Any:
    """An X of one row."""
    if isinstance(example, pd.DataFrame) or sparse.issparse(example):
        return example
    if is_frame and isinstance(example, dict | pd.Series):
        return pd.DataFrame([example])
    return to_array(example)[None] if is_numbers and not isinstance(example, str) else [example]


def _from_model(state: State, X: Any) -> Any:
    found = evaluate_rows(state, X)
    return found.embedded if state.space else found.output.features
