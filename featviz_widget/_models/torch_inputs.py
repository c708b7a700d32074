"""From a batch of arrays to the tensors that a PyTorch module is called with."""

from typing import Any, Literal, TypeAlias

import numpy as np
import torch

from .._arrays import Array, dense
from .._errors import InputError

Integers: TypeAlias = Literal["as they are", "as indices", "as floats"]

_LEAST_PIXELS = 64


def as_tensors(batch: Any, like: torch.Tensor, integers: Integers) -> Any:
    """The batch as tensors on the device of the parameter `like`. Floats get its type."""
    if isinstance(batch, torch.Tensor):
        return batch
    if isinstance(batch, dict):
        return {name: as_tensors(part, like, integers) for name, part in batch.items()}
    if isinstance(batch, tuple | list):
        return tuple(as_tensors(part, like, integers) for part in batch)
    array = dense(batch)
    if array.dtype.kind in "OU":
        return array.tolist()
    tensor = torch.from_numpy(np.array(array, array.dtype.newbyteorder("="), order="C"))
    if array.dtype.kind == "f" or integers == "as floats":
        return tensor.to(like.device, like.dtype)
    return tensor.to(like.device, torch.int64 if integers == "as indices" and array.dtype != bool else None)


def integer_parts(batch: Any) -> list[Any]:
    """The parts of a batch that hold whole numbers or booleans."""
    if isinstance(batch, dict | tuple | list):
        parts = batch.values() if isinstance(batch, dict) else batch
        return [found for part in parts for found in integer_parts(part)]
    return [batch] if getattr(getattr(batch, "dtype", None), "kind", "f") in "biu" else []


def require_known_scale(name: str, rows: Array) -> None:
    """Refuse whole numbers that could be pixels or sound: unlike counts, those are usually scaled first."""
    is_wide = rows[0].size >= _LEAST_PIXELS
    is_signal = rows.ndim > 2 or (is_wide and (rows.itemsize <= 2 or rows.max() == np.iinfo(np.uint8).max))
    if is_signal and rows.dtype != bool:
        raise InputError(
            f"{name} takes floats, but X holds {rows.dtype}, and only you know what scale it was trained on. Call "
            "explore(model, X, y, transform=lambda row: row / 255) for pixels from 0 to 1, or with "
            "transform=lambda row: row * 1.0 for the values as they are. "
            "Rows for add() must be floats on the scale of the view's."
        )
