"""X and y in the forms that networks take: several inputs, several outputs, data sets and loaders."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .labels import Given, read_labels
from .rows import Rows, read_bundle, read_rows
from .streams import Signature, is_stream, read_stream
from .tensors import to_array


def read_source(X: Any, y: Any, signature: Signature | None, has_display: bool) -> tuple[Rows, Any]:
    """The rows, and y: the caller's, or the labels that came with X. Only a network has a `signature`."""
    if signature is None:
        return read_rows(X), y
    if is_stream(X):
        X, own = read_stream(X, signature, has_display or y is not None)
        if y is not None and own is not None and not np.array_equal(to_array(y).ravel(), np.ravel(own)):
            raise ValueError("X already holds labels, and y differs from them. Leave y out.")
        y = own if y is None else y
        return read_bundle(X) if isinstance(X, dict | tuple) else read_rows(X), y
    return read_bundle(X) if isinstance(X, Mapping) or _is_several(X, y, signature) else read_rows(X), y


def _is_several(X: Any, y: Any, signature: Signature) -> bool:
    """Whether a list is of inputs, and not of rows."""
    if not isinstance(X, list | tuple) or not X or not all(len(getattr(part, "shape", ())) for part in X):
        return False
    labelled = len(y) if hasattr(y, "__len__") and not isinstance(y, Mapping) else None
    if len(X) == signature.count and (len(X) > 1 or len(X[0].shape) == signature.rank):
        return True
    return labelled != len(X) and (isinstance(X, tuple) or labelled == X[0].shape[0])


def read_targets(y: Any, count: int) -> dict[Any, Given]:
    """The labels of each output, by its name or number; under None, labels that do not say which they are for."""
    if isinstance(y, list | tuple) and len(y) != count and all(np.shape(part)[:1] == (count,) for part in y):
        y = dict(enumerate(y))
    if isinstance(y, Mapping):
        return {key: read_labels(part, count, f"y[{key!r}]") for key, part in y.items()}
    return {} if y is None else {None: read_labels(y, count)}
