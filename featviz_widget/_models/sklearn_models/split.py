"""An estimator taken apart into features and heads, before anything is verified."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_array

from ..._arrays import Features
from ..head import Head, NoHeadError
from ..model_output import Origin

Method = Literal["predict", "predict_proba", "decision_function"]

_MOST_BYTES = 2 << 30


@dataclass(frozen=True)
class EstimatorSplit:
    features: Callable[[Any], Features]
    """Of a batch as the estimator takes it, which this may change."""
    heads: dict[Method, Head]
    """For each of the estimator's methods that is a head on those features, the one to draw first."""
    decider: Head | None = None
    """What a classifier decides by, where that is none of its methods."""
    origin: Origin = "columns"


def as_numbers(batch: Any, dtype: Any = (np.float64, np.float32), finite: bool = True) -> Features:
    return check_array(batch, accept_sparse="csr", dtype=dtype, ensure_all_finite=finite)


def unnamed(model: Any) -> Any:
    """A shallow copy that takes plain arrays without a warning about column names."""
    twin = copy.copy(model)
    vars(twin).pop("feature_names_in_", None)
    return twin


def require_room(model: Any, rows: int, row_bytes: int) -> None:
    if rows * row_bytes > _MOST_BYTES:
        raise NoHeadError(
            f"The features of this {type(model).__name__} would take {rows * row_bytes / 2**30:.1f} GiB for {rows:,} "
            f"rows, and the limit is {_MOST_BYTES >> 30} GiB. A sample of {_MOST_BYTES // row_bytes:,} rows would fit."
        )
