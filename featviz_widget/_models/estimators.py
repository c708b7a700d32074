"""Calling a scikit-learn estimator the way that it was fitted."""

import copy
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def require_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call model.fit(X, y) first.") from None


def decides_by_probability(model: Any) -> bool:
    """Whether `predict` is by definition the first largest of `predict_proba`. A subclass may decide otherwise."""
    if "predict" in getattr(model, "__dict__", ()):
        return False
    if type(model) is Pipeline:
        return decides_by_probability(model.steps[-1][1])
    return type(model) in (RandomForestClassifier, ExtraTreesClassifier)


def unshared(batch: Any) -> Any:
    """Safe from a step with copy=False. pandas shares memory when every row is taken, and such a step writes to it."""
    return copy.deepcopy(batch) if is_pandas_like_dataframe(batch) or is_pandas_like_series(batch) else batch


def as_fitted(model: Any, batch: Any) -> Any:
    """A frame with the model's column names if it was fitted on one, and an array if it was not."""
    batch, names = unshared(batch), getattr(model, "feature_names_in_", None)
    frame = nw.from_native(batch, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        if names is None or not isinstance(batch, np.ndarray | list) or np.shape(batch)[1:] != (len(names),):
            return batch
        return pd.DataFrame(batch, columns=names).infer_objects()
    if names is None:
        # Numbered columns are no names, so the model may have been fitted on just such a frame.
        is_named = any(isinstance(name, str) for name in frame.columns)
        return frame.to_numpy() if is_named and hasattr(model, "n_features_in_") else batch
    is_among = set(names) <= set(frame.columns) and list(names) != frame.columns
    return frame[:, list(names)].to_native() if is_among else batch
