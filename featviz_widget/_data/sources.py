"""X and y in the forms that people hold them: folders, data sets, loaders, several inputs and several outputs."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._arrays import listed
from .._errors import InputError
from .folders import list_folder
from .hugging_face import read_dataset
from .labels import RawLabels, parse_labels
from .parsed import ParsedX, extras_of
from .pictures import Pictures, as_pictures
from .streams import Signature, alone, is_stream, read_stream
from .table import MultiInput, Table, parse_multi_input, parse_table
from .tensors import libraries, to_array


def parse_source(
    X: Any, y: Any, signature: Signature | None, has_display: bool, columns: Collection[str] = ()
) -> ParsedX:
    """Parse X and y. A network has a `signature`; `columns` lists another model's inputs, if it names them."""
    if isinstance(X, str | os.PathLike):
        paths, folders = list_folder(X, "X")
        if y is not None or folders is None:
            return ParsedX(Pictures(paths, len(paths)), y)
        return ParsedX(Pictures(paths, len(paths)), folders, None, sorted(set(folders) - {None}))
    if "datasets" in libraries(X) and not hasattr(X, "column_name"):
        source = read_dataset(X, y, signature.names if signature else columns, bool(signature))
        if not signature or X.format["type"] != "custom":
            return source
        # Its transform makes the inputs as the rows are read.
        table = parse_multi_input(read_stream(map(alone, X), signature, False).inputs)
        return replace(source, table=replace(table, origin=X.select))
    if isinstance(y, str):
        X, y = _without_column(X, y)
    if signature and is_stream(X):
        return _streamed(X, y, signature, has_display)
    if signature and (isinstance(X, Mapping) or _is_several(X, y, signature)):
        table = parse_multi_input(X)
        return ParsedX(table, y, extras_of(_unread(table, signature), table.count))
    return ParsedX(as_pictures(parse_table(X)), y)


def _without_column(X: Any, name: str) -> tuple[Any, Any]:
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame) or name not in frame.columns:
        has = (
            f"has the columns {listed(frame.columns, 20)}"
            if isinstance(frame, nw.DataFrame)
            else "has no named columns"
        )
        raise InputError(f"y names the column {name!r}, but X {has}. Pass a label for each row.")
    return frame.drop(name).to_native(), frame[name].to_native()


def _streamed(stream: Any, y: Any, signature: Signature, has_display: bool) -> ParsedX:
    X, own, extras, batch_numbers = read_stream(stream, signature, has_display or y is not None)
    names = _class_names(stream) if own is not None else None
    if y is not None and own is not None and not np.array_equal(to_array(y).ravel(), np.ravel(own)):
        if not names:
            raise InputError("X already holds labels, and y differs from them. Leave y out.")
        names = None  # y puts them in the model's terms
    table = parse_multi_input(X) if isinstance(X, dict | tuple) else as_pictures(parse_table(X))
    table = replace(table, batch_numbers=batch_numbers)
    return ParsedX(table, own if y is None else y, extras_of(_unread(table, signature) | extras, table.count), names)


def _class_names(stream: Any) -> list[str] | None:
    """The class names of a torchvision or Keras data set, also inside a loader or a subset."""
    for name in ("classes", "class_names"):
        if isinstance(names := getattr(stream, name, None), list | tuple):
            return list(map(str, names))
    return _class_names(stream.dataset) if hasattr(stream, "dataset") else None


def _unread(table: Table, signature: Signature) -> dict[Any, Any]:
    if not isinstance(table, MultiInput) or not issubclass(table.kind, Mapping) or table.shown.frame is not None:
        return {}
    return {name: part.source for name, part in table.source.items() if name not in signature.names and part.is_column}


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
    if hasattr(y, "column_name"):  # a Hugging Face data set's column
        y = y[:]
    if isinstance(y, list | tuple) and len(y) != count and all(np.shape(part)[:1] == (count,) for part in y):
        y = dict(enumerate(y))
    if isinstance(y, Mapping):
        return {key: parse_labels(part, count, f"y[{key!r}]") for key, part in y.items()}
    return {} if y is None else {None: parse_labels(y, count)}
