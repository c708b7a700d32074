"""Applying functions to a matrix's rows, in blocks that fit the cache, on this machine."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from .._arrays import Array, Features, block_spans
from .stored import Stored

Result = TypeVar("Result")


def _blocks(features: Features) -> Iterator[tuple[slice, Features]]:
    for stripe in features.stripes() if isinstance(features, Stored) else [None]:
        rows, start = (features[stripe], stripe.start) if stripe else (features, 0)
        for span in block_spans(rows):
            yield slice(start + span.start, start + span.stop), rows[span]
        del rows  # or two stripes would be held while the next is read


def fill(function: Callable[[Features], Array], features: Features, out: Array | None = None) -> Array:
    """What the function gives for each row, in `out` or in a new array."""
    if out is None:
        example = function(features[:0])
        out = np.empty((features.shape[0], *example.shape[1:]), example.dtype)
    with np.errstate(all="ignore"):
        for span, block in _blocks(features):
            out[span] = function(block)
    return out


def fold(
    function: Callable[..., Result], combine: Callable[[Result, Result], Result], features: Features, *aligned: Any
) -> Result:
    """Combine, in order, what the function gives for each block and the same rows of the `aligned` arrays."""
    with np.errstate(all="ignore"):
        results = (function(block, *(other[span] for other in aligned)) for span, block in _blocks(features))
        return reduce(combine, results)
