"""Upgrading a document of version 1, which had other containers, and less of the view.

Beside version 2, it lacks `sparse_type`, and the view's `mode_chosen`, `last_pair`, `custom`, `rankings` and
`clusters`. It has no Arrow streams, and these containers beside `"array"` and `"sparse"`:

- `"list"`, `"cells"`: `cells`; and for an array of objects, its `shape`
- `"frame"`, `"series"`: `columns`, and `index` as a column for each level or null

A column has a `name`, `values` as a container, and a `dtype`: null, a name of pandas', `"category"` (with
`categories` and `ordered`) or `"zoned"` (with `zone`). The document's `index` is such columns, and the view's `plane`
two cells.

A cell or a name is a JSON value, or `{kind: value}`: `date`, `time`, `datetime` and `duration` in ISO 8601, `decimal`
as text, `interval` as `[left, right, closed]`, and `period` as `[ordinal, frequency]`.
"""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .containers import store_container

_CELLS: dict[str, Any] = {
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "datetime": pd.Timestamp,
    "duration": pd.Timedelta,
    "decimal": Decimal,
    "interval": lambda parts: pd.Interval(*map(_cell, parts)),
    "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
}


def upgrade(document: dict[str, Any]) -> None:
    holders = [
        (document, "X"),
        (document, "display"),
        *((model_output, "features") for model_output in document["readings"]),
    ]
    for output in document["outputs"]:
        holders.append((output, "y"))
        if output["labels"]["kind"] == "classes":
            holders.append((output["labels"], "values"))
    for holder, key in holders:
        if (stored := holder[key]) and stored["kind"] == "sparse":
            stored["type"] = "csr_matrix"
        elif stored:
            holder[key] = store_container(_container(stored), set())
    if document["index"]:
        document["index"] = store_container(_index(document["index"]), set())
    document["sparse_type"] = None
    view = document["view"]
    view["plane"] = store_container(tuple(map(_cell, view["plane"])), set()) if view.get("plane") else None
    view["custom"] = view["colours"] if view["colours"]["key"] == "custom" else None
    view |= {"rankings": [], "clusters": None, "mode_chosen": False, "last_pair": None}


def _cell(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    ((kind, value),) = stored.items()
    return _CELLS[kind](value)


def _container(stored: dict[str, Any]) -> Any:
    match stored["kind"]:
        case "array":
            return stored["values"]
        case "list":
            return stored["cells"]
        case "cells":
            return np.fromiter(map(_cell, stored["cells"]), object).reshape(stored["shape"])
    columns = list(map(_column, stored["columns"]))
    result = columns[0] if stored["kind"] == "series" else pd.DataFrame({column.name: column for column in columns})
    if stored["index"]:
        result.index = _index(stored["index"])
    return result


def _index(stored: list[dict[str, Any]]) -> Any:
    levels = list(map(_column, stored))
    return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])


def _column(stored: dict[str, Any]) -> Any:
    values, dtype = _container(stored["values"]), stored["dtype"]
    if dtype == "category":
        values = pd.Categorical.from_codes(values, pd.Index(_column(stored["categories"])), stored["ordered"])
    elif dtype == "zoned":
        values = pd.DatetimeIndex(values, tz="UTC").tz_convert(stored["zone"])
    elif dtype:
        values = pd.array(values, dtype)
    return pd.Series(values, name=_cell(stored["name"]), dtype=values.dtype, copy=True)
