"""Calling a scikit-learn estimator the way that it was fitted."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted


def require_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call model.fit(X, y) first.") from None


def as_fitted(model: Any, batch: Any) -> Any:
    """A frame with the model's column names if it was fitted on one, and an array if it was not."""
    names = getattr(model, "feature_names_in_", None)
    frame = nw.from_native(batch, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        if names is None or not isinstance(batch, np.ndarray | list) or np.shape(batch)[1:] != (len(names),):
            return batch
        import pandas as pd

        return pd.DataFrame(batch, columns=names).infer_objects()
    if names is None:
        is_numeric = all(dtype.is_numeric() for dtype in frame.schema.values())
        return frame.to_numpy() if is_numeric and hasattr(model, "n_features_in_") else batch
    is_among = set(names) <= set(frame.columns) and list(names) != frame.columns
    return frame[:, list(names)].to_native() if is_among else batch
