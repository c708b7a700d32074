"""Calling a scikit-learn estimator the way that it was fitted."""

import copy
from functools import reduce
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._data.tensors import libraries
from .._errors import FeatvizError


class UnfittedError(FeatvizError, NotFittedError):
    """scikit-learn's error, with our message."""


def require_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise UnfittedError(f"This {type(model).__name__} is not fitted yet. Call model.fit(X, y) first.") from None


def decides_by_probability(model: Any) -> bool:
    """Whether `predict` is by definition the first largest of `predict_proba`. A subclass may decide otherwise."""
    if "predict" in getattr(model, "__dict__", ()):
        return False
    if type(model) is Pipeline:
        return decides_by_probability(model.steps[-1][1])
    return type(model) in (RandomForestClassifier, ExtraTreesClassifier)


def final_step(model: Any) -> tuple[list[Any], Any]:
    """The transformers that rows pass through, and the estimator that they reach, inside any pipelines and searches."""
    if isinstance(model, Pipeline):
        steps, last = final_step(model.steps[-1][1])
        return [step for _, step in model.steps[:-1] if hasattr(step, "transform")] + steps, last
    return final_step(model.best_estimator_) if hasattr(model, "best_estimator_") else ([], model)


def transformed(model: Any, batch: Any) -> Any:
    """A batch as the model's last step takes it."""
    return reduce(lambda batch, step: step.transform(batch), final_step(model)[0], as_fitted(model, batch))


def unshared(batch: Any) -> Any:
    """A copy, safe from a step with copy=False."""
    return batch if isinstance(batch, list | tuple) or "polars" in libraries(batch) else copy.deepcopy(batch)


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
        is_unnamed = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_")  # as CatBoost has them
        return frame.to_numpy() if is_named and is_unnamed else batch
    is_among = set(names) <= set(frame.columns) and list(names) != frame.columns
    return frame[:, list(names)].to_native() if is_among else batch
