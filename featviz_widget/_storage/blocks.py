"""What an algorithm may do with rows, so that it runs unchanged wherever they are.

A function given here may be sent to another machine, so it should refer to nothing large.
"""

from collections.abc import Callable, Iterator
from operator import add
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._arrays import Array, Features, Positions
from .dask_rows import DaskRows
from .scratch import scratch
from .stored import STRIPE_BYTES, Chunked, Stored, Subset
from .walk import Result, fill, fold

RowFunction: TypeAlias = Callable[[Features], Array]
"""Gives a result for each row of a block, even of an empty one."""


def as_out_of_core(data: Any) -> Stored | None:
    """An array of numbers that is not NumPy's, such as Dask's, Zarr's or HDF5's; None for anything else."""
    if isinstance(data, Stored):
        return data
    dtype = getattr(data, "dtype", None)
    if isinstance(data, np.ndarray) or sparse.issparse(data) or not isinstance(dtype, np.dtype):
        return None
    if dtype.kind not in "biuf" or len(getattr(data, "shape", ())) < 2 or not hasattr(data, "__getitem__"):
        return None
    return DaskRows(data) if hasattr(data, "compute_chunk_sizes") else Chunked(data)


def collected(function: RowFunction, features: Features, out: Array | None = None) -> Array:
    """The function's result for every row, on this machine."""
    return features.fetch(function, out) if isinstance(features, DaskRows) else fill(function, features, out)


def mapped(function: RowFunction, features: Features) -> Features:
    """The function's result for every row, kept where the rows are."""
    return features.kept(function) if isinstance(features, DaskRows) else fill(function, features)


def local_copy(rows: Stored) -> Array:
    """All the rows as a NumPy array: in memory, or if they are many in a temporary file."""
    return collected(np.asarray, rows, scratch(rows.shape, rows.dtype))


def reduced(
    function: Callable[..., Result],
    features: Features,
    *aligned: Features,
    combine: Callable[[Result, Result], Result] = add,
) -> Result:
    """The function's summaries of the blocks, combined in order. `aligned` are results of `mapped` on these rows."""
    if isinstance(features, DaskRows):
        return features.fold(function, combine, *aligned)
    return fold(function, combine, features, *aligned)


def at_once(function: Callable[[Features], Result], features: Features) -> Result:
    """The function of rows that are few enough to be in memory together, computed where they are."""
    if isinstance(features, DaskRows):
        return features.at_once(function)
    return function(features[:] if isinstance(features, Stored) else features)


def subset(features: Features, positions: Positions) -> Features:
    """Some rows, sorted and distinct. Many are not copied, unless they are sparse."""
    if len(positions) == features.shape[0]:
        return features
    if sparse.issparse(features) or not len(positions):
        return features[positions]
    if isinstance(features, DaskRows):
        return features.subset(positions)
    some = Subset(features, positions)
    return some if some.nbytes > STRIPE_BYTES else some[:]


def set_apart(features: Features, positions: Positions) -> Features:
    """A copy of some sorted rows: on the cluster if they are there, else in memory or in a temporary file."""
    if isinstance(features, DaskRows):
        return features.subset(positions).kept(np.asarray)
    return local_copy(Subset(features, positions))


def subsets(features: Features, groups: list[Positions]) -> Iterator[Features]:
    """Disjoint subsets. Any chunk of a file may hold rows of all of them, so it is sorted into a copy in one pass."""
    if not isinstance(features, Chunked):
        yield from (subset(features, group) for group in groups)
        return
    order = np.concatenate(groups)
    places = np.full(len(features), len(order))  # a spare row takes those that are in no group
    places[order] = np.arange(len(order))
    copy = scratch((len(order) + 1, *features.shape[1:]), features.dtype)
    for stripe in features.stripes():
        copy[places[stripe]] = features[stripe]
    yield from np.split(copy, np.cumsum([len(group) for group in groups]))[:-1]
