"""X and y in the forms that networks take: several inputs, several outputs, data sets and loaders."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .labels import RawLabels, parse_labels
from .streams import Signature, is_stream, read_stream
from .table import Table, parse_multi_input, parse_table
from .tensors import to_array


def parse_source(X: Any, y: Any, signature: Signature | None, has_display: bool) -> tuple[Table, Any]:
    """The rows, and y: the caller's, or the labels that came with X. Only a network has a `signature`."""
    if signature is None:
        return parse_table(X), y
    if is_stream(X):
        X, own = read_stream(X, signature, has_display or y is not None)
        if y is not None and own is not None and not np.array_equal(to_array(y).ravel(), np.ravel(own)):
            raise ValueError("X already holds labels, and y differs from them. Leave y out.")
        y = own if y is None else y
        return parse_multi_input(X) if isinstance(X, dict | tuple) else parse_table(X), y
    return parse_multi_input(X) if isinstance(X, Mapping) or _is_several(X, y, signature) else parse_table(X), y


def _is_several(X: Any, y: Any, signature: Signature) -> bool:
    """Whether a list is of inputs, and not of rows."""
    if not isinstance(X, list | tuple) or not X or not all(len(getattr(part, "shape", ())) for part in X):
        return False
    labelled = len(y) if hasattr(y, "__len__") and not isinstance(y, Mapping) else None
    if len(X) == signature.count and (len(X) > 1 or len(X[0].shape) == signature.rank):
        return True
    return labelled != len(X) and (isinstance(X, tuple) or labelled == X[0].shape[0])


def parse_targets(y: Any, count: int) -> dict[Any, RawLabels]:
    """The labels of each output, by its name or number; under None, labels that do not say which they are for."""
    if isinstance(y, list | tuple) and len(y) != count and all(np.shape(part)[:1] == (count,) for part in y):
        y = dict(enumerate(y))
    if isinstance(y, Mapping):
        return {key: parse_labels(part, count, f"y[{key!r}]") for key, part in y.items()}
    return {} if y is None else {None: parse_labels(y, count)}
