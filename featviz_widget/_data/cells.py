"""A table's rows as named cells that can be changed, and back in the container that the model takes."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Positions, dense, evenly, listed
from .._errors import InputError
from .pictures import Pictures
from .table import MultiInput, Table

Kind = Literal["number", "date", "duration", "level", "text"]

_MOST_COLUMNS = 4096
_SAMPLED_ROWS = 500  # that tell what a column holds
_MOST_LEVELS = 30  # a column of strings with more, most of which do not recur, is free text
_TEXT = "text"


@dataclass(frozen=True, eq=False)
class Cells:
    """A frame's columns keep their names. An array's are x0, x1..., and a text is one column, "text"."""

    table: Table
    row: int  # the one that is changed. Of a chat, that is its last message, and the others stay

    @cached_property
    def _own(self) -> Any:
        return self.table.take(np.array([self.row]))

    @cached_property
    def shape(self) -> Literal["frame", "matrix", "texts", "chats", "inputs"] | None:
        """None for rows that have no cells to name, such as pictures."""
        table = self.table
        if isinstance(table, MultiInput):
            parts = table.source.values()
            return (
                "inputs" if all(np.shape(part.take(np.array([self.row]))) in ((1,), (1, 1)) for part in parts) else None
            )
        if isinstance(table, Pictures):
            return None
        if table.frame is not None:
            return "frame" if len(table.frame.columns) <= _MOST_COLUMNS else None
        first = None if sparse.issparse(self._own) else next(iter(self._own))
        if isinstance(first, str):
            return "texts"
        if isinstance(first, list) and first and isinstance(first[-1], dict):
            return "chats" if isinstance(first[-1].get("content"), str) else None
        shape = self._own.shape if first is None else np.asarray(self._own, object).shape
        is_matrix = len(shape) == 2 and shape[1] <= _MOST_COLUMNS
        return "matrix" if is_matrix and (table.is_numbers or table.ragged_lengths() is None) else None

    @cached_property
    def own(self) -> pd.DataFrame:
        return self._unpacked(self._own)

    @property
    def names(self) -> list[Any]:
        return list(self.own.columns)

    @cached_property
    def is_text(self) -> bool:
        if self.shape in (None, "texts", "chats"):
            return bool(self.shape)
        return len(self.names) == 1 and self.kind(self.names[0]) == "text"

    @cached_property
    def sample(self) -> pd.DataFrame:
        return self.frame(evenly(self.table.count, _SAMPLED_ROWS))

    def frame(self, rows: Positions) -> pd.DataFrame:
        return self._unpacked(self.table.take(rows))

    def _unpacked(self, taken: Any) -> pd.DataFrame:
        match self.shape:
            case "frame":
                if isinstance(taken, pd.DataFrame):
                    return taken.reset_index(drop=True)
                frame = nw.from_native(taken, eager_only=True).to_pandas()
                # Its categories would be those of these rows alone.
                return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
            case "texts":
                return pd.DataFrame({_TEXT: list(taken)}, dtype=object)
            case "chats":
                return pd.DataFrame({_TEXT: [chat[-1]["content"] for chat in taken]}, dtype=object)
            case "inputs":
                parts = taken.values() if isinstance(taken, Mapping) else taken
                return pd.DataFrame(dict(zip(self.table.source, map(np.ravel, parts), strict=True)))
        matrix = np.array(taken, object) if isinstance(taken, list | tuple) else dense(taken)
        return pd.DataFrame(matrix).add_prefix("x").infer_objects()

    def packed(self, frame: pd.DataFrame) -> Any:
        """Rows that have the columns of `own`, in X's kind of container."""
        own = self._own
        match self.shape:
            case "frame":
                return frame if isinstance(own, pd.DataFrame) else _in_library_of(nw.from_native(own), frame)
            case "chats":
                *earlier, last = next(iter(own))
                return [[*earlier, last | {"content": text}] for text in frame[_TEXT]]
            case "texts" if isinstance(own, np.ndarray):
                return frame[_TEXT].to_numpy(object)
            case "texts":
                texts = frame[_TEXT].tolist()
                return pd.Series(texts, name=own.name) if isinstance(own, pd.Series) else type(own)(texts)
            case "inputs":
                shapes = [np.shape(part)[1:] for part in (own.values() if isinstance(own, Mapping) else own)]
                parts = [frame[name].to_numpy().reshape(-1, *shape) for name, shape in zip(frame, shapes, strict=True)]
                return dict(zip(frame, parts, strict=True)) if isinstance(own, Mapping) else type(own)(parts)
        if isinstance(own, list | tuple):
            return frame.to_numpy(object).tolist()
        matrix = frame.to_numpy(own.dtype if own.dtype.kind in "fO" else None, copy=True)
        return sparse.csr_matrix(matrix) if sparse.issparse(own) else matrix

    def for_caller(self, frame: pd.DataFrame) -> Any:
        """Like `packed`, but tensors if tensors were given."""
        return self.table.restore(self.packed(frame)) if self.table.restore else self.packed(frame)

    def kind(self, name: Any) -> Kind:
        if self.shape in ("texts", "chats"):
            return "text"
        if (code := self.own[name].dtype.kind) in "iufMm":
            return "date" if code == "M" else "duration" if code == "m" else "number"
        cells = self.sample[name].dropna()
        held = pd.api.types.infer_dtype(cells)
        if held in ("date", "datetime"):
            return "date"
        if held in ("integer", "floating", "mixed-integer-float", "decimal"):
            return "number"
        if held == "string" and (len(self.names) == 1 and cells.str.contains(" ").mean() > 0.9):
            return "text"
        return "text" if held == "string" and cells.nunique() > max(_MOST_LEVELS, len(cells) / 2) else "level"

    def levels(self, name: Any) -> list[Any]:
        """Those of a sample of the rows, and this row's own; all of a categorical column's."""
        if isinstance(dtype := self.own[name].dtype, pd.CategoricalDtype):
            return list(dtype.categories.tolist())
        both = [False, True] if dtype.kind == "b" else []
        return sorted({*both, *self.sample[name].dropna().unique().tolist(), *self.own[name].dropna()}, key=str)

    def column(self, name: Any) -> Any:
        """The column that the caller means. An array's may be given by its number."""
        names = self.names
        if self.shape == "matrix" and isinstance(name, Integral):
            name = f"x{name}"
        if name in names:
            return name
        near = difflib.get_close_matches(str(name), list(map(str, names)), 1)
        remedy = f"Did you mean {near[0]!r}?" if near else f"Its columns are {listed(names, 30)}."
        raise InputError(f"X has no column {name!r}. {remedy}")

    def changed(self, changes: Mapping[Any, Any]) -> pd.DataFrame:
        """The row with other values, each checked against what its column holds."""
        frame = self.own.copy()
        for key, value in changes.items():
            name = self.column(key)
            frame[name] = _as_column(self.parsed(name, value), frame[name].dtype)
        return frame

    def parsed(self, name: Any, value: Any) -> Any:
        """A value as its column holds it, or None for a gap."""
        kind = self.kind(name)
        if np.ndim(value) or isinstance(value, dict | set):
            raise InputError(f"The column {name!r} takes one value, not {value!r}.")
        if pd.isna(value):
            return None
        if kind == "level":
            return self._level(name, value)
        if kind == "text" and isinstance(value, str):
            return value
        if kind == "number" and isinstance(value, Real | np.bool_) and np.isfinite(float(value)):
            return value
        with suppress(ValueError, TypeError, OverflowError):
            if kind == "duration" and not isinstance(value, Real):
                return pd.Timedelta(value)
            if kind == "date" and not isinstance(value, Real):
                return _like_date(pd.Timestamp(value), next(iter(self.sample[name].dropna()), None))
        takes = {"number": "a finite number", "date": 'a date, such as "2024-05-31"', "duration": "a duration"}
        raise InputError(f"The column {name!r} takes {takes.get(kind, 'a text')}, not {value!r}.")

    def _level(self, name: Any, value: Any) -> Any:
        """An encoder would often take a misspelt level without a word, as one that it has never seen."""
        levels = self.levels(name)
        if value not in levels:  # it may be too rare for the sample
            levels = [*levels, *self.frame(np.arange(self.table.count))[name].dropna().unique().tolist()]
        if value not in levels:
            raise InputError(f"No row has {value!r} in {name!r}. It holds {listed(self.levels(name), 12)}.")
        return levels[levels.index(value)]


def _like_date(moment: pd.Timestamp, like: Any) -> Any:
    if type(like) is date:
        return moment.date()
    zone = getattr(like, "tzinfo", None)
    return moment.tz_convert(zone) if moment.tzinfo else moment.tz_localize(zone)


def _as_column(value: Any, dtype: Any) -> pd.Series:
    """In the column's own type, unless that cannot hold it: whole numbers have no room for a gap or a fraction."""
    if dtype.kind in "iub":
        with suppress(ValueError, TypeError, OverflowError):
            if (column := pd.Series([value], dtype=dtype)).isna()[0] or (value is not None and column[0] == value):
                return column
        return pd.Series([value], dtype=np.float64)
    return pd.Series([np.nan if value is None else value], dtype=dtype)


def _in_library_of(like: nw.DataFrame[Any], frame: pd.DataFrame) -> Any:
    rows = nw.from_arrow(nw.from_native(frame).to_arrow(), backend=like.implementation)
    has_fractions = {name for name, cells in frame.items() if cells.dtype.kind == "f" and (cells % 1 > 0).any()}
    casts = [
        nw.col(name).cast(dtype)
        for name, dtype in like.schema.items()
        if rows.schema[name] != dtype and not (dtype.is_integer() and name in has_fractions)
    ]
    return rows.with_columns(*casts).to_native()
