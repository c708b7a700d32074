"""How much room rows take in a file, and what stands in for those that are left out."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, evenly
from .._data.pictures import Pictures
from .._data.previews import ImagePreviews, Previews, TextPreviews, parse_previews
from .._data.table import MultiInput, Table
from .containers import store_container

_SIZED_ROWS = 200


def nbytes(matrix: Any) -> int:
    """The size in bytes of an array of any kind, in memory or not."""
    if sparse.issparse(matrix):
        return int(matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes)
    return int(np.prod(matrix.shape, dtype=np.int64)) * matrix.dtype.itemsize


def as_given(table: Table) -> Any:
    """A frame with sparse columns is held dense, and stored as it was."""
    is_densified = table.origin is not None and isinstance(table.origin(np.zeros(1, np.int64)), pd.DataFrame)
    return table.give(np.arange(table.count)) if is_densified else table.source


def stored_size(table: Table) -> float:
    """About how many bytes a table takes in a file; infinite for several inputs, and for images that are not arrays."""
    if isinstance(table, MultiInput) or (isinstance(table, Pictures) and not table.are_files):
        return np.inf
    if sparse.issparse(table.source) or table.is_numbers:
        return nbytes(table.source)
    some, losses = evenly(table.count, _SIZED_ROWS), set[str]()
    # Less one row's size, so that what does not grow with the rows, such as a column's categories, counts once.
    many, one = (_size(store_container(table.take(part), losses)) for part in (some, some[:1]))
    if losses and isinstance(parse_previews(table), ImagePreviews):
        return np.inf
    return one + max(many - one, 0) * (table.count - 1) / max(len(some) - 1, 1)


def _size(item: Any) -> int:
    if isinstance(item, dict | list):
        return sum(map(_size, item.values() if isinstance(item, dict) else item))
    return item.nbytes if isinstance(item, np.ndarray) else len(item if isinstance(item, bytes) else str(item))


def without_unused_categories(source: Any) -> Any:
    """Rows taken from pandas still carry the others' values, as categories and as an index's levels."""
    if isinstance(source, pd.MultiIndex):
        source = source.remove_unused_levels()
        return source.set_levels(list(map(without_unused_categories, source.levels)))
    if isinstance(source, pd.DataFrame):
        source = source.set_axis(without_unused_categories(source.index))
        for number, dtype in enumerate(source.dtypes):
            if isinstance(dtype, pd.CategoricalDtype | pd.ArrowDtype):
                source.isetitem(number, _with_used_categories(source.iloc[:, number].array))
    elif isinstance(source, pd.Series):
        source = source.to_frame().pipe(without_unused_categories).iloc[:, 0].rename(source.name)
    elif isinstance(source, pd.Index) and isinstance(source.dtype, pd.CategoricalDtype | pd.ArrowDtype):
        source = pd.Index(_with_used_categories(source.array), name=source.name)
    return source


def _with_used_categories(values: Any) -> Any:
    """Drop the unused categories, unless they are ordered: those form a scale."""
    if isinstance(values, pd.Categorical):
        return values if values.ordered else values.remove_unused_categories()
    kind = values.dtype.pyarrow_dtype
    is_dictionary = getattr(kind, "ordered", None) is False
    return values.astype(pd.ArrowDtype(kind.value_type)).astype(values.dtype) if is_dictionary else values


def previews_as_container(previews: Previews) -> Any:
    """A container that previews as these rows do: their thumbnails, their texts cut short, or their first columns."""
    everything = np.arange(previews.table.count)
    if isinstance(previews, ImagePreviews):
        return previews.thumbnails(everything)
    described = previews.describe(everything)
    if isinstance(previews, TextPreviews):
        return described["texts"]
    columns = dict(zip(described["names"], described["columns"], strict=True))
    index = previews.table.index(everything)
    if index is not everything and len(columns) > len(previews.names) - described["more"]:
        del columns["index"]
    return pd.DataFrame(columns, None if index is everything else index)


def no_previews(count: int) -> Array:
    """A container whose rows have empty previews."""
    return np.zeros(count, "S1")
