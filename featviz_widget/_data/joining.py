"""Tables of more rows, or of fewer: making new rows fit those that a view has, joining them, and taking a sample."""

import weakref
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Features, Positions, dense, listed
from .._errors import InputError
from .._storage.blocks import set_apart
from .._storage.stored import Stored
from .pictures import Pictures
from .table import MultiInput, Table

_buffers: weakref.WeakValueDictionary[tuple[int, int], Array] = weakref.WeakValueDictionary()
"""Matrices with room to grow, each by its id and the number of its rows that are in use."""


def conformed(new: Table, like: Table, name: str, index: "pd.Index") -> Table:
    """The new rows, with the columns and the container of `like`. A pandas container gets `index`."""
    table = _conformed(new, like, name)
    if like.pandas_index is None:
        return table
    if isinstance(like.source, pd.DataFrame):
        return replace(table, source=table.source.set_axis(index))
    cells = table.source if isinstance(table.source, pd.Series) else pd.Series(list(table.source))
    return replace(table, source=cells.set_axis(index).rename(like.source.name))


def _conformed(new: Table, like: Table, name: str) -> Table:
    mismatch = InputError(f"The view's {name} is {like.describe()}, but the new {name} is {new.describe()}.")
    if isinstance(like.source, Stored):
        raise InputError(f"The view's {name} stays in its file or cluster, so rows cannot be added. Use sample=.")
    if isinstance(like, MultiInput):
        if not isinstance(new, MultiInput) or set(new.source) != set(like.source):
            raise mismatch
        parts = {key: _conformed(new.source[key], part, f"{name}[{key!r}]") for key, part in like.source.items()}
        return replace(like, source=parts, count=new.count, origin=None, batch_numbers=new.batch_numbers)
    if (frame := like.frame) is not None:
        return Table(_as_frame(new, frame, name, mismatch), new.count)
    if isinstance(new, MultiInput) or isinstance(new, Pictures) != isinstance(like, Pictures):
        raise mismatch
    if sparse.issparse(like.source) or like.is_numbers:
        try:
            source = new.source if sparse.issparse(new.source) else new.to_numpy()
        except (ValueError, TypeError):
            raise mismatch from None
        if source.shape[1:] != like.source.shape[1:] or source.dtype.kind not in "biuf":
            raise mismatch
        # Whole numbers reach the model as they are, as in `explore`, which refuses pixels of an unknown scale.
        are_floats = source.dtype.kind == like.source.dtype.kind == "f"
        source = source.astype(like.source.dtype if are_floats else source.dtype)
        source = sparse.csr_matrix(source) if sparse.issparse(like.source) else dense(source)
        return Table(source, new.count, like.restore, batch_numbers=new.batch_numbers)
    if new.frame is not None or sparse.issparse(new.source) or new.is_column != like.is_column:
        raise mismatch
    if isinstance(new, Pictures) and isinstance(like, Pictures):
        return new.moved_to(like.working_folder)
    return new


def _as_frame(new: Table, like: nw.DataFrame[Any], name: str, mismatch: InputError) -> Any:
    if _are_alike(new.source, like.to_native()):
        return new.source.copy()
    if (frame := new.frame) is None:
        if isinstance(new, MultiInput) or np.shape(new.source)[1:] != (len(like.columns),):
            raise mismatch
        frame = nw.from_native(pd.DataFrame(dense(new.source, object), columns=like.columns).infer_objects())
    wanted, places = dict.fromkeys(like.columns), {column: number for number, column in enumerate(frame.columns)}
    lacking = [column for column in wanted if column not in places]
    extra = [column for column in places if column not in wanted]
    if lacking or extra:
        causes = [
            f"{cause} {listed(names)}"
            for cause, names in (("lacks the columns", lacking), ("also has", extra))
            if names
        ]
        raise InputError(f"The new {name} {' and '.join(causes)}. It must have those of the view's.")
    frame = frame[:, [places[column] for column in wanted]]
    for column, old in zip(frame.iter_columns(), like.schema.values(), strict=True):
        if column.dtype.is_numeric() != old.is_numeric() and not column.is_null().all() and old != nw.Categorical:
            raise InputError(
                f"The column {column.name!r} holds {old} in the view's {name}, but {column.dtype} in the new."
            )
    if not like.implementation.is_pandas():
        return nw.from_arrow(frame.to_arrow(), backend=like.implementation).to_native()
    rows = frame.to_pandas().copy()
    for number, dtype in enumerate(like.to_native().dtypes):
        if isinstance(dtype, pd.CategoricalDtype):  # whose codes a booster may read
            cells = rows.iloc[:, number].astype(object)
            levels = dtype.categories.append(pd.Index(cells.dropna().unique()).difference(dtype.categories))
            rows.isetitem(number, pd.Categorical(cells, levels.infer_objects(), dtype.ordered))
    return rows


def _are_alike(new: Any, like: Any) -> bool:
    """Whether two pandas frames have the same columns and types. Equal categoricals may still differ in their codes."""
    are_frames = isinstance(new, pd.DataFrame) and isinstance(like, pd.DataFrame)
    return are_frames and new.dtypes.equals(like.dtypes) and not any(each.name == "category" for each in like.dtypes)


def blank_table(like: Table, count: int) -> Table:
    """A table of empty rows, for added rows that came without a display."""
    if (frame := like.frame) is not None:
        rows = frame.to_native()
        return Table(
            rows.iloc[:0].reindex(range(count)) if isinstance(rows, pd.DataFrame) else rows.clear(count), count
        )
    if like.is_numbers or sparse.issparse(like.source):
        zeros = np.zeros((count, *like.source.shape[1:]), like.source.dtype)
        return Table(zeros if like.is_numbers else sparse.csr_matrix(zeros), count)
    first = next(iter(like.source))
    blank = "" if like.is_column or isinstance(like, Pictures) else np.zeros_like(first)
    return type(like)([blank] * count, count)


def joined_tables(first: Table, others: list[Table]) -> Table:
    """The rows of all the tables as one. The others must have been `conformed` to the first."""
    count, sources = sum(each.count for each in (first, *others)), [each.source for each in (first, *others)]
    source: Any
    if isinstance(first, MultiInput):
        source = {key: joined_tables(part, [each.source[key] for each in others]) for key, part in first.source.items()}
    elif first.is_numbers or sparse.issparse(first.source):
        if first.source.dtype.kind == "f":  # added whole numbers must not widen the view's floats
            sources = [each.astype(first.source.dtype, copy=False) for each in sources]
        source = appended(*sources)
    elif isinstance(first.source, pd.DataFrame):
        source = _joined_frames(sources)
    elif (frame := first.frame) is not None:
        source = nw.get_native_namespace(frame).concat(sources, how="vertical_relaxed")
    elif all(isinstance(each, pd.Series) for each in sources):
        source = _joined_frames([each.to_frame(0) for each in sources])[0].rename(first.source.name)
    else:
        cells = [cell for each in sources for cell in (each.to_list() if hasattr(each, "to_list") else each)]
        if isinstance(first.source, list | tuple):
            source = cells
        else:
            source = np.fromiter(cells, object) if len(first.source.shape) == 1 else np.array(cells, object)
    table = replace(first, source=source, count=count, origin=None, batch_numbers=_batch_numbers([first, *others]))
    if isinstance(table, Pictures):
        starts = np.cumsum([0, first.count, *(each.count for each in others)])
        failed = {
            int(start) + row: name
            for start, each in zip(starts, (first, *others), strict=False)
            for row, name in each.unreadable.items()
        }
        return replace(table, failed=failed)
    return table


def _batch_numbers(tables: list[Table]) -> Array | None:
    """The batch numbers of joined tables. Rows that came unbatched get batches of the size of a loader's first."""
    known = next((each.batch_numbers for each in tables if each.batch_numbers is not None), None)
    if known is None:
        return None
    batch_size = np.count_nonzero(known == known[0])
    parts, start = [], 0
    for each in tables:
        numbers = np.arange(each.count) // batch_size if each.batch_numbers is None else each.batch_numbers
        parts.append(start + numbers)
        start = parts[-1][-1] + 1
    return np.concatenate(parts)


def _joined_frames(frames: list[pd.DataFrame]) -> pd.DataFrame:
    frames = [each.copy(deep=False) for each in frames]
    for number, dtype in enumerate(frames[0].dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            columns = [each.iloc[:, number].astype("category") for each in frames]
            levels = dtype.categories.append([each.cat.categories for each in columns]).unique()
            for frame, column in zip(frames, columns, strict=True):
                frame.isetitem(number, column.cat.set_categories(levels, dtype.ordered))
    return pd.concat(frames)


def appended(first: Features, *others: Features) -> Features:
    """The matrices stacked, with room to grow, so that only the first addition copies the old rows."""
    if sparse.issparse(first):
        return sparse.vstack([first, *others], "csr")
    count, dtype = len(first) + sum(map(len, others)), np.result_type(first, *others)
    # The room after `first` is free only while nothing else has been appended to it.
    buffer = _buffers.pop((id(first.base), len(first)), None)
    if buffer is None or len(buffer) < count or buffer.dtype != dtype or not _begins(buffer, first):
        buffer = np.empty((count + count // 4, *first.shape[1:]), dtype)
        buffer[: len(first)] = first
    np.concatenate(others, out=buffer[len(first) : count])
    _buffers[id(buffer), count] = buffer
    return buffer[:count]


def _begins(buffer: Array, part: Array) -> bool:
    return part.__array_interface__ == buffer[: len(part)].__array_interface__


def sampled_table(table: Table, positions: Positions) -> Table:
    """A table of those rows that shares no memory with the caller's."""
    if origin := table.origin:
        table = replace(table, origin=lambda rows: origin(positions[rows]))
    if table.batch_numbers is not None:
        table = replace(table, batch_numbers=table.batch_numbers[positions])
    if isinstance(table, MultiInput):
        parts = {name: sampled_table(part, positions) for name, part in table.source.items()}
        return replace(table, source=parts, count=len(positions))
    if table.is_numbers:
        return replace(table, source=set_apart(table.source, positions), count=len(positions))
    return replace(table, source=table.take(positions), count=len(positions)).copied()
