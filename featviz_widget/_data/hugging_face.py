"""A Hugging Face `datasets.Dataset`: which columns are the inputs, the labels and the rest."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from .._arrays import listed
from .._errors import InputError
from .parsed import ParsedX, extras_of
from .pictures import Pictures, as_datasets_decodes, as_pictures
from .streams import LABEL_KEYS
from .table import Table, parse_multi_input, parse_table
from .texts import PAIR


def read_dataset(data: Any, y: Any, wanted: Collection[str], is_network: bool) -> ParsedX:
    """Read a `datasets.Dataset`. `wanted` lists the model's inputs, if the model names them."""
    if not hasattr(data, "select"):
        remedy = f"Pass one of its splits, such as X[{next(iter(data))!r}]" if isinstance(data, dict) else _LOAD_PART
        raise InputError(f"X is a {type(data).__name__}, but must be a Dataset. {remedy}.")
    rows, features = data.with_format("arrow")[:], data.features
    if isinstance(y, str) and y not in features:
        raise InputError(f"y names the column {y!r}, but the data set has {listed(list(features), 20)}.")
    if y is None:
        y = next((name for name in LABEL_KEYS if name in features), None)
    elif not isinstance(y, str):
        cells = y[:] if hasattr(y, "column_name") else y
        values = cells.tolist() if hasattr(cells, "tolist") else cells
        y = next((name for name in features if _holds(rows[name], values)), cells)
    label = y if isinstance(y, str) else None
    names = [name for name in features if name != label]
    images = [name for name in names if type(features[name]).__name__ == "Image"]
    texts = [name for name in names if getattr(features[name], "dtype", "").endswith("string")]
    inputs = [name for name in names if name in wanted] or images or _text_columns(texts) or names
    table: Table
    if is_network and inputs[0] in wanted and set(inputs).isdisjoint(images):
        table = parse_multi_input({name: _cells(rows[name]) for name in inputs})
    elif len(inputs) > 1 and inputs == images:
        raise InputError(
            f"X has {len(images)} columns of pictures ({listed(images)}), and does not say which the model reads. "
            f"Pass X.remove_columns({images[1:]!r}) for the first."
        )
    elif len(inputs) == 1 and inputs[0] in images:
        files = [cell and (cell["bytes"] or cell["path"]) for cell in rows[inputs[0]].to_pylist()]
        table = Pictures(files, len(data), own_decoding=partial(as_datasets_decodes, features[inputs[0]].mode))
    elif (
        len(inputs) == 1
        and inputs[0] not in wanted
        and (inputs[0] in texts or pa.types.is_nested(rows[inputs[0]].type))
    ):
        table = as_pictures(parse_table(_cells(rows[inputs[0]])))
    else:
        table = parse_table(rows.select(inputs))
    rest = {name: rows[name].to_pandas() for name in names if name not in (*inputs, *images)}
    feature = getattr(features.get(label), "feature", features.get(label))  # a list of labels has one inside
    y = y if label is None else rows[label].to_pylist()
    if feature is not features.get(label) and hasattr(feature, "names"):
        y = [set(each) for each in y]
    return ParsedX(replace(table, origin=data.select), y, extras_of(rest, len(data)), getattr(feature, "names", None))


_LOAD_PART = "Read a part of it first, with Dataset.from_list(list(X.take(10_000)))"


def _text_columns(names: list[str]) -> list[str]:
    """The text columns that are certainly the model's whole input."""
    if set(PAIR) <= set(names):
        return list(PAIR)
    return names if names in (["text"], ["sentence"]) else []


def _holds(column: Any, values: Any) -> bool:
    is_labels = isinstance(values, list) and not pa.types.is_struct(column.type)
    return is_labels and column[:8].to_pylist() == values[:8] and column.to_pylist() == values


def _cells(column: Any) -> Any:
    """A column's cells, as one array if the rows have one shape."""
    cells = column.to_pylist()
    if not isinstance(cells[0], list):
        return cells
    rows = list(map(np.asarray, cells))
    return np.stack(rows) if len({row.shape for row in rows}) == 1 else rows
