"""Reading a loader or a data set, and leaving it to give training the order that it would have had."""

import copy
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .tensors import libraries

_DEEPEST = 8  # a loader, its data sets within one another, their transforms, and a generator
_MOST_SEARCHED = 64  # a longer list or dict is of rows
_SOURCES = {"DataLoader", "Dataset", "PyDataset", "Sampler"}


@contextmanager
def undisturbed(data: Any) -> Iterator[Any]:
    """What to read in place of `data`. Shuffling and augmenting draw on the generators that training will use."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
        if hasattr(data, "element_spec"):
            yield _tf_copy(data)
            return
        if not isinstance(data, Iterator):  # which is used up, whatever is done
            for restore in _restorers(data, set(), _DEEPEST):
                undo.callback(restore)
        if getattr(data, "persistent_workers", False):  # whose own generators could not be put back
            data = copy.copy(data)
            vars(data).update(persistent_workers=False, _iterator=None)
        yield data


def _restorers(value: Any, seen: set[int], depth: int, is_sampler: bool = False) -> Iterator[Callable[[], Any]]:
    """Functions that restore each generator that `value` leads to, and a sampler's or data set's own state."""
    if id(value) in seen or not depth or isinstance(value, type | ModuleType):
        return
    seen.add(id(value))
    if restore := _generator_restorer(value):
        yield restore
    elif isinstance(value, list | tuple | dict):
        members = value.values() if isinstance(value, dict) else value
        for member in members if len(value) <= _MOST_SEARCHED else ():
            yield from _restorers(member, seen, depth - 1)
    elif isinstance(value, MethodType):
        yield from _restorers(value.__self__, seen, depth - 1)
    elif isinstance(value, FunctionType):
        yield from _restorers(_used_by(value), seen, depth)
    elif hasattr(value, "__dict__"):
        if is_sampler or any(base.__name__ in _SOURCES for base in type(value).__mro__):
            yield _attribute_restorer(value)
        for name, member in list(vars(value).items()):
            if name != "_iterator":  # a loader's running workers
                yield from _restorers(member, seen, depth - 1, name.endswith("sampler"))


def _used_by(function: FunctionType) -> list[Any]:
    """The generators among a function's free and global variables."""
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    values += [cell.cell_contents for cell in function.__closure__ or () if cell != type(cell)()]
    return [value for value in values if _generator_restorer(value)]


def _generator_restorer(value: Any) -> Callable[[], Any] | None:
    state: Any
    if isinstance(value, np.random.Generator):
        state = value.bit_generator.state
        return lambda: setattr(value.bit_generator, "state", state)
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        state = value.getstate()
        return lambda: value.setstate(state)
    if isinstance(value, np.random.RandomState) or ("torch" in libraries(value) and hasattr(value, "initial_seed")):
        state = value.get_state()
        return lambda: value.set_state(state)
    if "keras" in libraries(value) and type(value).__name__ == "SeedGenerator":
        state = value.state.numpy().copy()
        return lambda: value.state.assign(state)
    return None


def _attribute_restorer(owner: Any) -> Callable[[], None]:
    saved = dict(vars(owner))
    orders = [(value, value.copy()) for value in saved.values() if _is_order(value)]

    def restore() -> None:
        """Put back the object's counters, and leave what it opened or cached."""
        for name, value in saved.items():
            if type(value) is int or _is_order(value):
                vars(owner)[name] = value
        for value, before in orders:
            if not np.array_equal(value, before):
                value[:] = before

    return restore


def _is_order(value: Any) -> bool:
    """Whether it could be positions of rows."""
    if type(value) is np.ndarray:
        return value.ndim == 1 and value.dtype.kind in "iu"
    return type(value) is list and bool(value) and all(type(each) is int for each in value)


def _tf_copy(data: Any) -> Any:
    """A `tf.data` pipeline counts how often it has shuffled, and only a copy of its graph leaves that count alone."""
    tf = sys.modules["tensorflow"]
    if not _is_stateful(data):
        return data
    try:
        graph = tf.compat.v1.GraphDef.FromString(data._as_serialized_graph().numpy())
        for node in list(graph.node):
            if node.op == "ShuffleDatasetV3" and node.attr["reshuffle_each_iteration"].b:
                node.input[-1] = graph.node.add(name=f"{node.name}/seeds", op="DummySeedGenerator").name
        variant = tf.raw_ops.DatasetFromGraph(graph_def=graph.SerializeToString())
    except (tf.errors.OpError, ValueError):  # a graph holds at most 2 GB
        return data
    return tf.data.experimental.from_variant(variant, data.element_spec)


def _is_stateful(data: Any) -> bool:
    """Whether it, or a step before it, shuffles or draws from a Keras layer's seed."""
    shuffles = getattr(data, "_reshuffle_each_iteration", False)
    return (
        shuffles or any(step.function.variables for step in data._functions()) or any(map(_is_stateful, data._inputs()))
    )
