"""Keras 3 models: watch the Dense layers in an eager pass, and take the last one that the output follows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from .._arrays import Array, finite_rows, spans
from .._inputs.labels import Given
from .._inputs.rows import Rows
from .head import Head, Link, Reading, Task, read_weights, unsupported
from .verify import Tail, classified, find_tail, verified

_LOGIT_LOSSES = ("crossentropy", "bce", "cce")
_SCORE_LOSSES = ("hinge",)
_VALUE_LOSSES = ("meansquared", "meanabsolute", "mse", "mae", "mape", "msle", "huber", "logcosh", "poisson")
_PRECISIONS = ("bfloat16", "float16", "float32", "float64")  # coarsest first
_MOST_CANDIDATES = 4

Watcher = Callable[[Any, int, Any], Any]
"""Called with a layer, the number of its call and its input; returns the layer's output, or None to run it."""


@dataclass(frozen=True)
class _Split:
    layer: Any
    call: int  # which of a shared layer's calls is the head
    tail: Tail
    precision: str
    is_output: bool  # nothing follows the layer, so training cannot change the tail


class KerasAdapter:
    """Splits Sequential, Functional and subclassed models without touching their graph."""

    classes: Array | None = None

    def __init__(self, model: Any, rows: Rows, task: Task | None, y: Given | None) -> None:
        if not isinstance(model, keras.Layer):
            raise unsupported(f"A {type(model).__name__} is not a Keras 3 model.")
        self.model, self._task = model, task
        self._likely_task = y.likely_task if y else None
        self._has_one_label = y is not None and y.values.ndim == 1
        self._name = repr(model.name)
        self._inputs = rows.to_numpy()
        self._usable = finite_rows(self._inputs) if self._inputs.dtype.kind == "f" else np.ones(rows.count, bool)
        self._split: _Split | None = None
        self._last_output: Any = None
        self._last_injected: Any = None

    def read(self) -> Reading:
        if self._split is None or not self._split.is_output:
            self._split = self._find_split()
        split, layer = self._split, self._split.layer
        kernel = _numpy(layer.kernel)
        kernel, bias = read_weights(kernel, _numpy(layer.bias) if layer.use_bias else 0.0, len(kernel))
        features, outputs = self._run_all(split)
        link, task = self._meaning(split.tail.link, outputs.shape[1])
        weights, bias = kernel @ split.tail.matrix, bias @ split.tail.matrix + split.tail.offset
        # Where the loss, not the model, applies the link, the model's outputs are the logits themselves.
        if link != split.tail.link:
            logits = Head(weights, bias, "identity", "regression")
            outputs = verified(self._name, features, logits, outputs, split.precision, self._usable).scores
            return classified(features, Head(weights, bias, link, task), outputs)
        return verified(self._name, features, Head(weights, bias, link, task), outputs, split.precision, self._usable)

    def _run_all(self, split: _Split) -> tuple[Array, Array]:
        taken: list[Any] = []

        def keep(_: Any, call: int, inputs: Any) -> None:
            if call == split.call:
                taken.append(inputs)

        features = outputs = np.empty(0)
        count = len(self._inputs)
        for span in spans(count, self._batch_size(), "Computing features"):
            output = self._output(self._inputs[span], [split.layer], keep)
            batch = _numpy(taken.pop()).reshape(len(output), -1)
            if not span.start:
                features = np.empty((count, batch.shape[1]), batch.dtype)
                outputs = np.empty((count, output.shape[1]))
            features[span], outputs[span] = batch, output
        return features, outputs

    def _batch_size(self) -> int:
        most = 32 if self.model.count_params() > 5_000_000 else 4096
        return int(np.clip((1 << 17) // self._inputs[0].size, 16, most))

    def _output(self, batch: Array, layers: Sequence[Any] = (), watcher: Watcher | None = None) -> Array:
        """The model's output for a batch, as (rows, outputs)."""
        with _watching(layers, watcher):
            outputs = keras.tree.flatten(self.model(keras.ops.convert_to_tensor(_as_input(batch)), training=False))
        if len(outputs) != 1:
            raise unsupported(f"{self._name} has {len(outputs)} outputs, but explore() draws models with one.")
        self._last_output = outputs[0]
        output = _numpy(outputs[0])
        if output.shape[:1] != (len(batch),) or sum(size > 1 for size in output.shape[1:]) > 1:
            raise unsupported(f"{self._name} gives an output of shape {output.shape}, not one prediction for each row.")
        return output.reshape(len(batch), -1)

    def _find_split(self) -> _Split:
        model = self.model
        usable = np.flatnonzero(self._usable)
        batch = self._inputs[np.resize(usable if len(usable) else [0], 24)]
        if not model.built:
            self._output(batch)
        layers = model._flatten_layers()
        precision = min({"float64", *(_precision(layer) for layer in layers)}, key=_PRECISIONS.index)
        dense = [layer for layer in layers if type(layer).call is keras.layers.Dense.call]
        calls: list[tuple[Any, int, tuple[int, ...]]] = []

        with _state_kept(model):
            first = self._output(batch, dense, lambda layer, call, x: calls.append((layer, call, tuple(x.shape))))
            repeatable = np.allclose(first, self._output(batch), rtol=1e-5, atol=0, equal_nan=True)
        if not repeatable:
            raise unsupported(
                f"{self._name} gives different outputs for the same rows, so it has no one prediction to draw. "
                "Is dropout or noise called with training=True, or is a layer stateful?"
            )
        for layer, call, shape in calls[::-1][:_MOST_CANDIDATES]:
            if shape[0] != len(batch) or np.prod(shape[1:-1]) != 1:
                continue
            if layer.units == 1 and layer.activation is keras.activations.softmax:
                raise unsupported(
                    f"The layer {layer.name!r} is a softmax over one unit, whose output is constant: always 1. "
                    "Use a sigmoid, or two units."
                )
            tail = find_tail(self._responder(batch, layer, call), layer.units, precision)
            if tail:
                return _Split(layer, call, tail, precision, self._last_output is self._last_injected)
        raise unsupported(self._why_not(calls[-1][0] if calls else None))

    def _responder(self, batch: Array, head: Any, head_call: int) -> Callable[[Array], Array]:
        """The model's output as a function of the logits at one call of a Dense layer."""

        def respond(logits: Array) -> Array:
            def inject(layer: Any, call: int, inputs: Any) -> Any:
                if call != head_call:
                    return None
                chosen = logits.reshape(*inputs.shape[:-1], layer.units)
                self._last_injected = layer.activation(keras.ops.cast(chosen, layer.compute_dtype))
                return self._last_injected

            return self._output(batch[np.arange(len(logits)) % len(batch)], [head], inject)

        size = max(len(batch), self._batch_size())
        return lambda logits: np.concatenate([respond(logits[span]) for span in spans(len(logits), size)])

    def _why_not(self, last_dense: Any) -> str:
        last = (getattr(self.model, "layers", None) or [self.model])[-1]
        if last_dense is None:
            return f"{self._name} ends in a {type(last).__name__} and calls no plain Dense layer to serve as its head."
        activation = getattr(last_dense.activation, "__name__", type(last_dense.activation).__name__)
        if last is last_dense and activation not in ("linear", "sigmoid", "softmax"):
            return (
                f"The last layer of {self._name}, {last.name!r}, has the activation {activation}, "
                "so its output is not a linear map, a sigmoid or a softmax of any features."
            )
        return (
            f"The output of {self._name} (its last layer is a {type(last).__name__}) is not a linear map, "
            f"a sigmoid or a softmax of what its last Dense layer, {last_dense.name!r}, computes."
        )

    def _meaning(self, link: Link, outputs: int) -> tuple[Link, Task]:
        """The link that gives probabilities or values, and the task: from the caller, the loss, then the labels."""
        loss = _loss_name(self.model)
        by_loss: Task | None = None
        if any(name in loss for name in _LOGIT_LOSSES + _SCORE_LOSSES):
            by_loss = "classification"
        elif any(name in loss for name in _VALUE_LOSSES):
            by_loss = "regression"

        if link != "identity":
            continuous = link == "sigmoid" and self._likely_task == "regression" and by_loss != "classification"
            return link, self._task or ("regression" if continuous else "classification")
        task = self._task or by_loss or self._likely_task
        if outputs > 1 and not (self._task or by_loss) and self._has_one_label:
            task = "classification"
        if task is None:
            raise ValueError(
                f"The output of {self._name} is linear, and neither its loss nor y says whether that is a logit or "
                "a value. Pass task='classification' or task='regression'."
            )
        if task == "regression" or any(name in loss for name in _SCORE_LOSSES + _VALUE_LOSSES):
            return link, task
        return "sigmoid" if outputs == 1 or "binary" in loss or "bce" in loss else "softmax", task


def _loss_name(model: Any) -> str:
    losses = keras.tree.flatten(getattr(model, "loss", None))
    names = (loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__) for loss in losses)
    return " ".join(names).lower().replace("_", "")


def _precision(layer: Any) -> str:
    return str(layer.compute_dtype) if layer.compute_dtype in _PRECISIONS else "float64"


def _as_input(batch: Array) -> Array:
    return batch.astype(keras.config.floatx()) if batch.dtype == bool else batch


def _numpy(tensor: Any) -> Array:
    if keras.backend.standardize_dtype(tensor.dtype) == "bfloat16":
        tensor = keras.ops.cast(tensor, "float32")
    return np.asarray(keras.ops.convert_to_numpy(tensor))


@contextmanager
def _watching(layers: Sequence[Any], watcher: Watcher | None) -> Iterator[None]:
    """Show each call of these layers to `watcher`. Only for eager passes: a trace would keep the patch."""

    def patch(layer: Any) -> None:
        original, count = layer.call, 0

        def call(inputs: Any, *args: Any, **kwargs: Any) -> Any:
            nonlocal count
            count += 1
            replaced = watcher(layer, count - 1, inputs) if watcher else None
            return original(inputs, *args, **kwargs) if replaced is None else replaced

        vars(layer)["call"] = call

    before = [vars(layer).get("call") for layer in layers]
    try:
        for layer in layers:
            patch(layer)
        yield
    finally:
        for layer, own in zip(layers, before, strict=True):
            vars(layer).pop("call", None)
            if own is not None:
                vars(layer)["call"] = own


@contextmanager
def _state_kept(model: Any) -> Iterator[None]:
    """Put back the seeds and recurrent states that a pass through a model that is not repeatable would move."""
    small = [variable for variable in model.non_trainable_variables if np.prod(variable.shape) <= 1 << 16]
    before = [_numpy(variable).copy() for variable in small]
    try:
        yield
    finally:
        for variable, value in zip(small, before, strict=True):
            if not np.array_equal(_numpy(variable), value):
                variable.assign(value)
