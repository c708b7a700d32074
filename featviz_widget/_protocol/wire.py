"""The wire format: JSON with arrays beside it as binary buffers. js/wire.ts is the other end."""

import math
from typing import Any

import numpy as np

from .._arrays import Array, Positions
from .._data.positions import parse_positions
from .schema import EncodedRows, Steps

Packed = dict[str, Any]


def pack(value: Any) -> Packed:
    """`value` as JSON in which each array is a reference into a list of buffers."""
    buffers: list[memoryview] = []
    return {"json": _packed(value, buffers), "buffers": buffers}


def _packed(item: Any, buffers: list[memoryview]) -> Any:
    # Not a closure: one that calls itself is a cycle, which would hold the buffers until the next collection.
    if isinstance(item, np.ndarray):
        array = np.ascontiguousarray(item.view(np.uint8) if item.dtype == bool else item)
        buffers.append(array.reshape(-1).view(np.uint8).data)
        return {"$buffer": len(buffers) - 1, "dtype": array.dtype.name}
    if isinstance(item, dict):
        return {key: _packed(member, buffers) for key, member in item.items()}
    if isinstance(item, list | tuple):
        return [_packed(member, buffers) for member in item]
    if isinstance(item, np.generic):
        item = item.item()
    return None if isinstance(item, float) and not math.isfinite(item) else item


def small_codes(codes: Array, count: int) -> Array:
    """Codes below `count` in the narrowest type, with `count` itself for -1."""
    return np.where(codes < 0, np.int64(count), codes).astype(np.min_scalar_type(count))


def encode_rows(positions: Positions, count: int) -> EncodedRows:
    """A set of rows as positions or as a bit for each row, whichever is smaller."""
    if len(positions) * 32 <= count:
        return {"encoding": "positions", "bytes": positions.astype("<u4").view(np.uint8)}
    mask = np.zeros(count, bool)
    mask[positions] = True
    return {"encoding": "bits", "bytes": np.packbits(mask, bitorder="little")}


def decode_rows(encoding: str, data: bytes, count: int) -> Positions:
    if encoding == "positions":
        return parse_positions(np.frombuffer(data, "<u4"), count, "The page's selection")
    bits = np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little")
    return np.flatnonzero(bits.view(bool)).astype(np.int64, copy=False)


def in_steps(values: Array, step: float) -> Steps:
    """Values in two bytes each, as multiples of `step`. The least int16 stands for NaN."""
    steps = np.rint(values / values.dtype.type(step))
    return {"steps": np.fmax(steps, -32768, out=steps).astype(np.int16), "step": step}
