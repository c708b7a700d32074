"""Data sets and loaders, read once with their labels, so that a shuffle cannot part a row from its label."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from .._arrays import Array
from .._errors import InputError
from .randomness import undisturbed
from .tensors import libraries, maker, to_array

MOST_ROWS = 1_000_000
MOST_BATCHES = 20_000
MOST_BYTES = 2 << 30
"""What is read from a source that does not say how long it is."""

_BATCH_ROWS = 256
LABEL_KEYS = ("labels", "label")


@dataclass(frozen=True)
class Signature:
    """What is known of a network's inputs."""

    count: int | None = None
    shape: tuple[int | None, ...] = ()  # of a row of the first
    packed: bool = False  # a batch holds them all in its first item, as in Keras
    names: tuple[str, ...] = ()
    takes_text: bool = False
    most_tokens: int | None = None  # where the model has a table of positions

    @property
    def rank(self) -> int | None:
        """The number of axes of the first input, its batch axis included."""
        return len(self.shape) + 1 if self.packed and self.count else None


class Streamed(NamedTuple):
    """All that a source gave, in the order read."""

    inputs: Any
    labels: Any
    extras: dict[str, Any]  # whatever follows the labels in a batch
    batch_numbers: Array | None  # for each row, where the source made the batches


def is_stream(data: Any) -> bool:
    is_frameworks = libraries(data) & {"tensorflow", "keras", "torch"}
    return isinstance(data, Iterator) or bool(is_frameworks and not hasattr(data, "shape"))


def read_stream(data: Any, signature: Signature, needs_order: bool) -> Streamed:
    is_batched = _is_batched(data, signature)
    with undisturbed(data) as data:
        batches, is_finite = _batches(data, signature)
        inputs, labels, extras, rows, size, first = [], [], [], 0, 0, None
        for batch in batches:
            x, y, more = _split(batch, signature)
            extras.append({name: to_array(cells).copy() for name, cells in more.items()})
            first = x if first is None else first
            inputs.append(_mapped(lambda leaf: to_array(leaf).copy(), x))
            labels.append(None if y is None else _mapped(lambda leaf: to_array(leaf).copy(), y))
            leaves = _leaves(inputs[-1])
            if any(not leaf.ndim or len(leaf) != len(leaves[0]) for leaf in leaves + _leaves(labels[-1])):
                raise InputError("X must give batches in which inputs and labels have the same length. Batch it first.")
            rows, size = rows + len(leaves[0]), size + sum(leaf.nbytes for leaf in leaves)
            if not is_finite and (rows > MOST_ROWS or len(inputs) > MOST_BATCHES or size > MOST_BYTES):
                raise _endless()
        if not inputs:
            raise InputError("X has no rows. Pass at least one.")
        if needs_order and not isinstance(data, Iterator):
            again = _split(next(iter(_batches(data, signature)[0])), signature)[0]
            pairs = zip(_leaves(inputs[0]), _leaves(_mapped(to_array, again)), strict=True)
            if not all(np.array_equal(a, b, equal_nan=a.dtype.kind == "f") for a, b in pairs):
                raise InputError(
                    "X gives other rows each time that it is read, so a separate y or display would not line up "
                    "with them. Turn its shuffling off, or put the labels in it."
                )
    y = None if labels[0] is None else _joined(labels, None)
    numbers = np.repeat(np.arange(len(inputs)), [len(_leaves(each)[0]) for each in inputs]) if is_batched else None
    return Streamed(_joined(inputs, first), y, _joined(extras, None), numbers)


def _is_batched(data: Any, signature: Signature) -> bool:
    """Whether it gives batches, and not rows."""
    if hasattr(data, "element_spec"):
        ranks = [spec.shape.rank for spec in sys.modules["tensorflow"].nest.flatten(data.element_spec)]
        return 0 not in ranks and ranks[0] != (signature.rank or 0) - 1
    if "torch" in libraries(data) and not hasattr(type(data), "num_batches"):
        return isinstance(data, sys.modules["torch"].utils.data.DataLoader)
    return True


def _endless() -> InputError:
    return InputError(
        f"X seems endless. Of a source with no length, at most {MOST_ROWS:,} rows, {MOST_BATCHES:,} batches or "
        f"{MOST_BYTES >> 30} GB are read. Drop its repeat(), or pass a part of it, as with take() or islice()."
    )


def _batches(data: Any, signature: Signature) -> tuple[Iterable[Any], bool]:
    """The batches, and whether they are known to end."""
    if hasattr(data, "element_spec"):
        tf = sys.modules["tensorflow"]
        if data.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise _endless()
        data = data if _is_batched(data, signature) else data.batch(_BATCH_ROWS)
        return data, bool(data.cardinality() >= 0)
    if hasattr(type(data), "num_batches"):
        if data.num_batches is None:
            raise _endless()
        return map(data.__getitem__, range(data.num_batches)), True
    if "torch" in libraries(data):
        loading = sys.modules["torch"].utils.data
        is_loader = isinstance(data, loading.DataLoader)
        loader = data if is_loader else loading.DataLoader(data, _BATCH_ROWS, collate_fn=_collated)
        is_finite = not isinstance(loader.dataset, loading.IterableDataset) and hasattr(loader.sampler, "__len__")
        return loader if is_loader else chain.from_iterable(loader), is_finite
    return data, False


def _collated(items: list[Any]) -> list[Any]:
    """One batch; or one for each item, if they differ in size or are pictures."""
    parts = items[0].values() if isinstance(items[0], Mapping) else items[0] if isinstance(items[0], tuple) else ()
    with suppress(RuntimeError, TypeError):
        if not any(isinstance(part, list) and not _is_nested(part) for part in parts):  # which would be transposed
            return [sys.modules["torch"].utils.data.default_collate(items)]
    return list(map(alone, items))


def alone(item: Any, is_whole: bool = True) -> Any:
    """A batch of one."""
    if isinstance(item, Mapping):
        return {key: alone(part, False) for key, part in item.items()}
    if isinstance(item, tuple) or _is_nested(item) or (is_whole and isinstance(item, list)):
        return tuple(alone(part, False) for part in item)
    if isinstance(item, Image.Image):
        return np.fromiter([item], object)
    return item[None] if hasattr(item, "shape") else np.asarray(item)[None]


def _split(batch: Any, signature: Signature) -> tuple[Any, Any, dict[str, Any]]:
    """The inputs, the labels, and by name whatever follows the labels."""
    if isinstance(batch, Mapping):
        label = next((batch[key] for key in LABEL_KEYS if key in batch), None)
        return {key: value for key, value in batch.items() if key not in LABEL_KEYS}, label, {}
    if not isinstance(batch, tuple | list):
        return batch, None, {}
    count = 1 if signature.packed else signature.count or max(1, len(batch) - 1)
    extras = {_extra_name(cells, number): cells for number, cells in enumerate(batch) if number > count}
    if (
        extras
        and not signature.packed
        and any(to_array(cells).ndim != 1 for cells in extras.values()) | _is_unclear(batch, count)
    ):
        raise InputError(
            f"Each batch of X has {len(batch)} items, but the model takes {count}, so which is the label is unknown. "
            "Make it give (inputs, label), and after them only one value for each row."
        )
    extras = {name: cells for name, cells in extras.items() if to_array(cells).ndim == 1}
    return batch[0] if count == 1 else tuple(batch[:count]), batch[count] if len(batch) > count else None, extras


def _is_unclear(batch: Any, count: int) -> bool:
    """Whether the item in the labels' place could be an optional input, such as a mask, with the labels after it."""
    return to_array(batch[count]).ndim > 1 and to_array(batch[-1]).dtype.kind in "iub"


def _extra_name(cells: Any, number: int) -> str:
    first = to_array(cells).flat[0]
    return "path" if isinstance(first, str | PurePath) and PurePath(first).suffix else f"item {number}"


def _is_nested(value: Any) -> bool:
    return isinstance(value, tuple | list) and bool(value) and hasattr(value[0], "shape") and len(value[0].shape) > 0


def _mapped(function: Any, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(function, member) for key, member in value.items()}
    return tuple(_mapped(function, member) for member in value) if _is_nested(value) else function(value)


def _leaves(value: Any) -> list[Any]:
    leaves: list[Any] = []
    _mapped(leaves.append, value)
    return [leaf for leaf in leaves if leaf is not None]


def _joined(batches: list[Any], example: Any) -> Any:
    """One array or tensor for each leaf of the batches; or a list of its rows, if they differ in shape."""
    first = batches[0]
    if isinstance(first, dict | tuple):
        keys = list(first) if isinstance(first, dict) else range(len(first))
        parts = [_joined([batch[key] for batch in batches], example and example[key]) for key in keys]
        return dict(zip(keys, parts, strict=True)) if isinstance(first, dict) else tuple(parts)
    if len({batch.shape[1:] for batch in batches}) > 1:
        return [row for batch in batches for row in batch]
    restore = maker(example) if "torch" in libraries(example) else None
    return restore(np.concatenate(batches)) if restore else np.concatenate(batches)
