"""A Dask array's rows, worked on by whichever scheduler the caller has set. Dask is imported only once one is here.

If a worker dies, Dask computes its part again. Fitting sends its sample to one worker, and keeps about ten numbers a
row on the workers while it runs. What reaches the client:

- `fit`, `fit_transform`: sums, candidate axes and up to 256 extreme rows; of a small array, a few coordinates a row
- `transform`: nothing until you compute it; a row with NaN raises then
- `explore_features`, `record`: also the logits and the coordinates, and previews of 12 columns if they fit in 4 MiB
- `sample=`: the same for the sample, whose features stay on the workers
- `selected.features`: the selected rows
- `explore`, `decision_boundary`: every row of X, since the model runs in the client
"""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any
from uuid import uuid4

import numpy as np

from .._arrays import Array, Positions, spans
from .stored import STRIPE_BYTES, Stored
from .walk import Result, fill, fold

_FETCHED_BYTES = 4 * STRIPE_BYTES  # at once


class DaskRows(Stored):
    """A stripe is a chunk of whole rows. Nothing is computed until it is needed, not even how many rows there are."""

    def __init__(self, array: Any) -> None:
        if np.isnan(array.shape[1:]).any():
            array = array.copy().compute_chunk_sizes()
        super().__init__(array.shape[1:], array.dtype)
        whole = dict.fromkeys(range(1, array.ndim), -1)
        # Joining the columns of tall chunks could give more than a worker holds.
        is_tall = array.numblocks[0] < array.npartitions and max(array.chunks[0]) * self.row_bytes > 8 * STRIPE_BYTES
        self._given = array.rechunk(whole | ({0: max(1, _FETCHED_BYTES // self.row_bytes)} if is_tall else {}))

    @cached_property
    def _array(self) -> Any:
        """With known sizes, and no empty chunk."""
        array = self._given.copy().compute_chunk_sizes() if np.isnan(self._given.shape[0]) else self._given
        filled = np.flatnonzero(array.chunks[0])
        return array.blocks[filled] if 0 < len(filled) < array.numblocks[0] else array

    @cached_property
    def edges(self) -> Positions:
        return np.cumsum([0, *self._array.chunks[0]])

    def _read(self, rows: slice | Positions) -> Array:
        return (self._array[rows] if isinstance(rows, slice) else self.subset(rows)._array).compute()

    def subset(self, positions: Positions) -> "DaskRows":
        # A bit for each row, since the choice travels in the task graph.
        import dask.array as da

        numbers, counts, masks = [], [], []
        for number, held in self.by_stripe(positions):
            mask = np.zeros(self.edges[number + 1] - self.edges[number], bool)
            mask[positions[held] - self.edges[number]] = True
            numbers.append(number)
            counts.append(held.stop - held.start)
            masks.append(np.packbits(mask))
        bits = da.from_array(np.concatenate(masks), (tuple(map(len, masks)),), name=False)
        return DaskRows(_by_chunk(_chosen, self.no_rows, counts, self._array.blocks[numbers], bits))

    def lazily(self, function: Callable[[Array], Array]) -> Any:
        """The Dask array of what the function gives for each row."""
        return _by_chunk(partial(fill, function), function(self.no_rows), None, self._given)

    def kept(self, function: Callable[[Array], Array]) -> "DaskRows":
        """What the function gives for the rows, held by the workers."""
        return DaskRows(DaskRows(self._array).lazily(function).persist())

    def fetch(self, function: Callable[[Array], Array], out: Array | None) -> Array:
        """What the function gives for the rows, on this machine."""
        results = DaskRows(self._array).lazily(function)
        out = np.empty(results.shape, results.dtype) if out is None else out
        for chunks in spans(results.numblocks[0], max(1, results.numblocks[0] * _FETCHED_BYTES // max(out.nbytes, 1))):
            out[self.edges[chunks.start] : self.edges[chunks.stop]] = results.blocks[chunks].compute()
        return out

    def fold(
        self, function: Callable[..., Result], combine: Callable[[Result, Result], Result], *aligned: "DaskRows"
    ) -> Result:
        task, arrays = partial(_boxed, partial(fold, function, combine)), (each._array for each in (self, *aligned))
        return reduce(combine, _by_chunk(task, np.empty(0, object), [1] * (len(self.edges) - 1), *arrays).compute())

    def at_once(self, function: Callable[[Array], Result]) -> Result:
        return _by_chunk(partial(_boxed, function), np.empty(0, object), [1], self._array.rechunk(-1)).compute()[0]


def _by_chunk(task: Callable[..., Array], example: Array, heights: list[int] | None, *arrays: Any) -> Any:
    """A task for each chunk of rows, which takes that chunk of every array and gives rows like `example`."""
    import dask.array as da

    indexed = [
        part
        for number, array in enumerate(arrays)
        for part in (array, ("row", *(f"{number}.{axis}" for axis in range(1, array.ndim))))
    ]
    new_axes = {f"out.{axis}": size for axis, size in enumerate(example.shape[1:])}
    return da.blockwise(
        task,
        ("row", *new_axes),
        *indexed,
        name=f"featviz-{uuid4().hex}",
        new_axes=new_axes,
        adjust_chunks=heights and {"row": tuple(heights)},
        align_arrays=False,
        concatenate=True,
        dtype=example.dtype,
        meta=example,
    )


def _chosen(chunk: Array, bits: Array) -> Array:
    return chunk[np.unpackbits(bits, count=len(chunk)).view(bool)]


def _boxed(function: Callable[..., Any], *chunks: Array) -> Array:
    box = np.empty(1, object)
    box[0] = function(*chunks)
    return box
