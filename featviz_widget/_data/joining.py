"""Making more rows fit those that a view has, and putting them after those."""

import weakref
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Features, dense, listed
from .._errors import InputError
from .._storage.stored import Stored
from .pictures import Pictures
from .table import MultiInput, Table

_buffers: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def conformed(new: Table, like: Table, name: str) -> Table:
    """With the columns, the order and the kind of container of `like`, or a `ValueError`."""
    mismatch = ValueError(f"The view's {name} is {like.describe()}, but the new {name} is {new.describe()}.")
    if isinstance(like.source, Stored):
        raise InputError(f"The view's {name} stays in its file or cluster, so rows cannot be added. Use sample=.")
    if isinstance(like, MultiInput):
        if not isinstance(new, MultiInput) or set(new.source) != set(like.source):
            raise mismatch
        parts = {key: conformed(new.source[key], part, f"{name}[{key!r}]") for key, part in like.source.items()}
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
        is_rounded = like.source.dtype.kind == "f"  # as the first rows were, and so that all need not be widened
        source = source.astype(like.source.dtype if is_rounded else source.dtype)
        source = sparse.csr_matrix(source) if sparse.issparse(like.source) else dense(source)
        return Table(source, new.count, like.restore, batch_numbers=new.batch_numbers)
    if new.frame is not None or sparse.issparse(new.source) or new.is_column != like.is_column:
        raise mismatch
    if isinstance(new, Pictures) and isinstance(like, Pictures):
        return new.moved_to(like.working_folder)
    return new


def _as_frame(new: Table, like: nw.DataFrame[Any], name: str, mismatch: ValueError) -> Any:
    if (frame := new.frame) is None:
        if isinstance(new, MultiInput) or np.shape(new.source)[1:] != (len(like.columns),):
            raise mismatch
        frame = nw.from_native(pd.DataFrame(dense(new.source, object), columns=like.columns).infer_objects())
    lacking, extra = ([each for each in a.columns if each not in b.columns] for a, b in ((like, frame), (frame, like)))
    if lacking or extra:
        causes = [f"lacks the columns {listed(lacking)}"] * bool(lacking) + [f"also has {listed(extra)}"] * bool(extra)
        raise InputError(f"The new {name} {' and '.join(causes)}. It must have those of the view's.")
    frame = frame[:, [frame.columns.index(column) for column in like.columns]]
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


def blank(like: Table, count: int) -> Table:
    """Stands for rows that came without a display."""
    if (frame := like.frame) is not None:
        rows = frame.to_native()
        return Table(
            rows.iloc[:0].reindex(range(count)) if isinstance(rows, pd.DataFrame) else rows.clear(count), count
        )
    if like.is_numbers or sparse.issparse(like.source):
        zeros = np.zeros((count, *like.source.shape[1:]), like.source.dtype)
        return Table(zeros if like.is_numbers else sparse.csr_matrix(zeros), count)
    first = next(iter(like.source))
    return type(like)(
        [""] * count if like.is_column or isinstance(like, Pictures) else [np.zeros_like(first)] * count, count
    )


def joined(first: Table, others: list[Table]) -> Table:
    """Of tables that conform."""
    count, sources = sum(each.count for each in (first, *others)), [each.source for each in (first, *others)]
    source: Any
    if isinstance(first, MultiInput):
        source = {key: joined(part, [each.source[key] for each in others]) for key, part in first.source.items()}
    elif first.is_numbers or sparse.issparse(first.source):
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
        if isinstance(first.source, pd.Series):
            source = pd.Series(source, name=first.source.name).infer_objects()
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
    """Rows that came in no batches are put in batches as large as the first of a loader's."""
    known = next((each.batch_numbers for each in tables if each.batch_numbers is not None), None)
    if known is None:
        return None
    size, parts, start = np.count_nonzero(known == known[0]), [], 0
    for each in tables:
        parts.append(start + (np.arange(each.count) // size if each.batch_numbers is None else each.batch_numbers))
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
    is_numbered = frames[0].index.equals(pd.RangeIndex(len(frames[0])))
    return pd.concat(frames, ignore_index=is_numbered)


def appended(first: Features, *others: Features) -> Features:
    """An array is given room to grow, so that only the first addition copies it."""
    if sparse.issparse(first):
        return sparse.vstack([first, *others], "csr")
    count, dtype = len(first) + sum(map(len, others)), np.result_type(first, *others)
    buffer = _buffers.get(id(first.base))
    if buffer is None or len(buffer) < count or buffer.dtype != dtype or buffer.shape[1:] != first.shape[1:]:
        buffer = np.empty((count + count // 4, *first.shape[1:]), dtype)
        buffer[: len(first)], _buffers[id(buffer)] = first, buffer
    np.concatenate(others, out=buffer[len(first) : count])
    return buffer[:count]
