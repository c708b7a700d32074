"""Data sets and loaders, read once with their labels, so that a shuffle cannot part a row from its label."""

import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .tensors import libraries, maker, to_array

MOST_ROWS = 1_000_000
MOST_BATCHES = 20_000
MOST_BYTES = 2 << 30
"""What is read from a source that does not say how long it is."""

_BATCH_ROWS = 256
_LABEL_KEYS = ("labels", "label")


@dataclass(frozen=True)
class Signature:
    """What is known of a network's inputs."""

    count: int | None = None
    rank: int | None = None  # of the first, with its batch axis
    packed: bool = False  # a batch holds them all in its first item, as in Keras
    padding: dict[str, int] = field(default_factory=dict)  # what fills an input that is shorter in some batches


def is_stream(data: Any) -> bool:
    is_frameworks = libraries(data) & {"tensorflow", "keras", "torch"}
    return isinstance(data, Iterator) or bool(is_frameworks and not hasattr(data, "shape"))


def read_stream(data: Any, signature: Signature, needs_order: bool) -> tuple[Any, Any]:
    """All the inputs, and all the labels or None, in the order read."""
    with _randomness_kept(data):
        batches, is_finite = _batches(data, signature)
        inputs, labels, rows, size, first = [], [], 0, 0, None
        for batch in batches:
            x, y = _split(batch, signature)
            first = x if first is None else first
            inputs.append(_mapped(lambda leaf: to_array(leaf).copy(), x))
            labels.append(None if y is None else _mapped(lambda leaf: to_array(leaf).copy(), y))
            leaves = _leaves(inputs[-1])
            if any(not leaf.ndim or len(leaf) != len(leaves[0]) for leaf in leaves + _leaves(labels[-1])):
                raise ValueError("X must give batches in which inputs and labels have the same length. Batch it first.")
            rows, size = rows + len(leaves[0]), size + sum(leaf.nbytes for leaf in leaves)
            if not is_finite and (rows > MOST_ROWS or len(inputs) > MOST_BATCHES or size > MOST_BYTES):
                raise _endless()
        if not inputs:
            raise ValueError("X has no rows. Pass at least one.")
        if needs_order and not isinstance(data, Iterator):
            again = _split(next(iter(_batches(data, signature)[0])), signature)[0]
            pairs = zip(_leaves(inputs[0]), _leaves(_mapped(to_array, again)), strict=True)
            if not all(np.array_equal(a, b, equal_nan=a.dtype.kind == "f") for a, b in pairs):
                raise ValueError(
                    "X gives other rows each time that it is read, so a separate y or display would not line up "
                    "with them. Turn its shuffling off, or put the labels in it."
                )
    return _joined(inputs, first, signature.padding), None if labels[0] is None else _joined(labels, None, {})


def _endless() -> ValueError:
    return ValueError(
        f"X seems endless. Of a source with no length, at most {MOST_ROWS:,} rows, {MOST_BATCHES:,} batches or "
        f"{MOST_BYTES >> 30} GB are read. Drop its repeat(), or pass a part of it, as with take() or islice()."
    )


def _batches(data: Any, signature: Signature) -> tuple[Iterable[Any], bool]:
    """The batches, and whether they are known to end."""
    if hasattr(data, "element_spec"):
        tf = sys.modules["tensorflow"]
        if data.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise _endless()
        ranks = [spec.shape.rank for spec in tf.nest.flatten(data.element_spec)]
        data = data.batch(_BATCH_ROWS) if 0 in ranks or ranks[0] == (signature.rank or 0) - 1 else data
        return data, bool(data.cardinality() >= 0)
    if hasattr(type(data), "num_batches"):
        if data.num_batches is None:
            raise _endless()
        return map(data.__getitem__, range(data.num_batches)), True
    if "torch" in libraries(data):
        loading = sys.modules["torch"].utils.data
        loader = data if isinstance(data, loading.DataLoader) else loading.DataLoader(data, _BATCH_ROWS)
        return loader, not isinstance(loader.dataset, loading.IterableDataset) and hasattr(loader.sampler, "__len__")
    return data, False


def _split(batch: Any, signature: Signature) -> tuple[Any, Any]:
    if isinstance(batch, Mapping):
        label = next((batch[key] for key in _LABEL_KEYS if key in batch), None)
        return {key: value for key, value in batch.items() if key not in _LABEL_KEYS}, label
    if not isinstance(batch, tuple | list):
        return batch, None
    count = 1 if signature.packed else signature.count or max(1, len(batch) - 1)
    if not signature.packed and len(batch) > count + 1:
        raise ValueError(
            f"Each batch of X has {len(batch)} items, but the model takes {count}, so which is the label is unknown. "
            "Make it give (inputs, label)."
        )
    return batch[0] if count == 1 else tuple(batch[:count]), batch[count] if len(batch) > count else None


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


def _joined(batches: list[Any], example: Any, padding: dict[str, int], key: Any = None) -> Any:
    """One array or tensor for each leaf of the batches."""
    first = batches[0]
    if isinstance(first, dict | tuple):
        keys = list(first) if isinstance(first, dict) else range(len(first))
        parts = [_joined([batch[key] for batch in batches], example and example[key], padding, key) for key in keys]
        return dict(zip(keys, parts, strict=True)) if isinstance(first, dict) else tuple(parts)
    shapes = sorted({batch.shape[1:] for batch in batches})
    if len(shapes) > 1 and not (padding and len(shapes[0]) == 1):
        raise ValueError(f"The rows of X differ in shape: {shapes[0]} and {shapes[-1]}. Pad or resize them to one.")
    if len(shapes) > 1:
        widths = (((0, 0), (0, shapes[-1][0] - batch.shape[1])) for batch in batches)
        batches = [np.pad(*pair, constant_values=padding.get(key, 0)) for pair in zip(batches, widths, strict=True)]
    restore = maker(example) if "torch" in libraries(example) else None
    return restore(np.concatenate(batches)) if restore else np.concatenate(batches)


@contextmanager
def _randomness_kept(data: Any) -> Iterator[None]:
    """Shuffling and augmenting draw on the generators that training will use."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if "torch" in libraries(data):
            own = (getattr(owner, "generator", None) for owner in (data, getattr(data, "sampler", None)))
            for generator in filter(None, (sys.modules["torch"].default_generator, *own)):
                undo.callback(generator.set_state, generator.get_state())
        yield
