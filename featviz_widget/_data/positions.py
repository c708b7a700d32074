"""Parsing a choice of rows, given as positions or as a mask."""

from collections.abc import Iterator, Set
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Positions, listed
from .._errors import InputError
from .tensors import to_array


def is_reordered(value: Any, index: "pd.Index | None") -> bool:
    """Whether this is a series with that index in another order."""
    if index is None or not isinstance(value, pd.Series) or len(own := value.index) != len(index):
        return False
    return not (own.equals(pd.RangeIndex(len(own))) or own.equals(index)) and bool(own.isin(index).all())


def refuse_index_labels(value: Any, index: "pd.Index | None", name: str, sample: Positions | None = None) -> None:
    """Refuse a pandas index, or a mask with one, that names other rows by label than it does by position.

    With `sample`, `index` is of the rows at those positions alone.
    """
    if index is None or not isinstance(value, pd.Index | pd.Series) or not len(value):
        return
    if pd.api.types.is_bool_dtype(value):
        if is_reordered(value, index):
            raise InputError(
                f"{name} is a mask with the index of X in another order, but rows are matched by position. "
                "Pass mask.loc[X.index] to match by label, or mask.to_numpy() to match by position."
            )
    elif isinstance(value, pd.Index) or value.name == (index.name or "index"):  # as reset_index() leaves it
        labelled, placed = np.flatnonzero(index.isin(value)), set(value.tolist())
        if sample is not None:
            labelled, placed = sample[labelled], placed & set(sample.tolist())
        if len(labelled) and set(labelled.tolist()) != placed:
            raise InputError(
                f"{name} is a pandas index, and its values name other rows as labels of X than as positions. "
                "For labels, pass the mask X.index.isin(labels); for positions, pass labels.to_numpy()."
            )


def parse_positions(value: Any, count: int, name: str) -> Positions:
    """Sorted, distinct positions among `count` rows."""
    if isinstance(value, Set | Iterator):
        value = list(value)
    if isinstance(value, slice):
        value = np.arange(count)[value]
    array = to_array([] if value is None else value)
    if array.dtype == object:
        if any(cell is None or type(cell).__name__ == "NAType" for cell in array.flat):
            raise InputError(f"{name} has missing values. If it is a mask, fill them first, as with .fillna(False).")
        array = np.array(array.tolist())
    if sum(size > 1 for size in array.shape) > 1:
        raise InputError(f"{name} must be a list of positions or a mask, but has the shape {array.shape}.")
    array = array.ravel()
    if not array.size:
        return np.zeros(0, np.int64)
    if array.dtype == bool:
        if len(array) != count:
            raise InputError(f"{name} is a mask of length {len(array):,}, but there are {count:,} rows.")
        return np.flatnonzero(array).astype(np.int64, copy=False)
    if array.dtype.kind not in "iuf" or (array.dtype.kind == "f" and (array != np.floor(array)).any()):
        odd = array[array != np.floor(array)] if array.dtype.kind == "f" else array
        raise InputError(f"{name} must hold whole-number positions or booleans, but holds {listed(odd)}.")
    if array.min() < 0 or array.max() >= count:
        raise InputError(
            f"{name} holds {listed(array[(array < 0) | (array >= count)])}, out of range for {count:,} rows. "
            f"Positions run from 0 to {count - 1}, whatever index X has."
        )
    if len(array) == count > 2 and array.max() <= 1:
        raise InputError(f"{name} has a 0 or a 1 for every row. If it is a mask, convert it with .astype(bool).")
    mask = np.zeros(count, bool)
    mask[array.astype(np.int64)] = True
    return np.flatnonzero(mask).astype(np.int64, copy=False)
