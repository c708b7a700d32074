"""Keras 3 on any backend: watch the layers in a pass, and never touch the model's own graph."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import keras
import numpy as np

from .._arrays import Array, dense, listed
from .._data.streams import Signature
from .._data.table import MultiInput, Table, parse_multi_input
from .._data.tensors import to_array
from .._errors import InputError
from .head import unsupported
from .network import PRECISIONS, Activation, Call, Network, Tap, Watcher
from .task_inference import task_of_loss

_LEAST_BACKBONE_CHANNELS = 256
_CONVOLUTIONS = (keras.layers.Conv1D, keras.layers.Conv2D, keras.layers.Conv3D)


class KerasNetwork(Network):
    class_names: list[str] | None = None
    images_channels_first = False
    own_batch_rows = 32  # of `predict`

    def __init__(self, model: Any) -> None:
        if not isinstance(model, keras.Layer):
            raise unsupported(f"A {type(model).__name__} is not a Keras 3 model.")
        self.model, self.name = model, repr(model.name)
        self.failed_short_cuts = set()
        self._inputs = getattr(model, "inputs", None) or []
        named, first = getattr(model, "input", None), next(iter(self._inputs), None)
        self.signature = Signature(
            len(self._inputs) or None,
            () if first is None else tuple(first.shape[1:]),
            packed=True,
            names=tuple(named if isinstance(named, dict) else (each.name for each in self._inputs)),
            takes_text=first is not None and first.dtype == "string",
        )
        shapes = " and ".join(f"{each.dtype} rows of the shape {tuple(each.shape[1:])}" for each in self._inputs)
        self.expects = shapes or "rows like those that it was trained on"

    def prepared(self, table: Table) -> Table:
        named, frame = getattr(self.model, "input", None), table.frame
        if isinstance(named, dict) and frame is not None and set(named) <= set(frame.columns):
            table = parse_multi_input({name: frame[name].to_native() for name in named})
        if isinstance(table, MultiInput) and issubclass(table.kind, Mapping):
            table = table.only(self.signature.names)
            if self.signature.count == 1 and not isinstance(named, dict):
                table = table.shown if sum(not part.is_column for part in table.source.values()) == 1 else table
        return table.as_arrays()

    @contextmanager
    def inference_mode(self) -> Iterator[None]:
        """Seeds and recurrent states move in a pass through a model that is not repeatable."""
        small = [variable for variable in self.model.non_trainable_variables if np.prod(variable.shape) <= 1 << 16]
        before = [_numpy(variable).copy() for variable in small]
        try:
            yield
        finally:
            for variable, value in zip(small, before, strict=True):
                if not np.array_equal(_numpy(variable), value):
                    variable.assign(value)

    def outputs(self, batch: Any, watcher: Watcher | None = None) -> dict[str, Array]:
        inputs = keras.tree.map_structure(_tensor, batch)
        if watcher and not self.model.built:
            self.model(inputs, training=False)  # building calls the layers on symbols
        with _watching([layer for layer in self._layers() if watcher and _is_linear(layer)], watcher):
            result = self._predict_step(inputs)
        return {name: _numpy(output) for name, output in self._by_name(result).items()}

    def _predict_step(self, inputs: Any) -> Any:
        """What `predict` does with a batch. A bare layer has no such step, and JAX's takes other arguments."""
        if hasattr(self.model, "predict_step") and keras.backend.backend() != "jax":
            return self.model.predict_step(keras.utils.pack_x_y_sample_weight(inputs))
        return self.model(inputs, training=False)

    def fast_pass(self, key: Hashable, output: str, example: Any) -> Tap | None:
        """A traced pass. Its graph belongs to a model of our own, so the caller's model does not keep it."""
        if keras.backend.backend() != "tensorflow" or getattr(self.model, "run_eagerly", False):
            return None
        network, layers = self, list(filter(_is_linear, self._layers()))

        class Tapped(keras.Model):
            def call(self, inputs: Any) -> tuple[Any, Any]:
                calls: list[Call] = []
                with _watching(layers, calls.append, lambda symbol: symbol):
                    result = network._predict_step(inputs)
                return {call.key: call for call in calls}[key].inputs(), network._by_name(result)[output]

        tapped = Tapped(name="tapped", autocast=False)
        tapped.jit_compile = False

        def tap(batch: Any) -> tuple[Array, Array]:
            inputs, result = tapped.predict_on_batch(keras.tree.map_structure(_tensor, batch))
            return to_array(inputs), to_array(result)

        return tap

    def watching_layers(self, watcher: Callable[[Activation], None]) -> AbstractContextManager[None]:
        layers = [layer for layer in self._layers() if layer is not self.model]
        times = Counter(layer.name for layer in layers)

        def patch(layer: Any) -> Callable[..., Any]:
            original, name = layer.call, layer.name if times[layer.name] == 1 else layer.path
            order = {"channels_first": True, "channels_last": False}.get(getattr(layer, "data_format", ""))

            def call(*args: Any, **kwargs: Any) -> Any:
                result = original(*args, **kwargs)
                output: Any = next(iter(keras.tree.flatten(result)), None)
                if keras.ops.is_tensor(output) and "float" in str(output.dtype):
                    masks = isinstance(layer, keras.layers.Embedding | keras.layers.Masking) and args
                    tokens = layer.compute_mask(args[0]) if masks else None
                    tokens = None if tokens is None else _numpy(tokens)
                    watcher(Activation(name, layer, tuple(output.shape), partial(_numpy, output), order, tokens))
                return result

            return call

        return _patched(layers, patch)

    @property
    def embeds_tokens(self) -> bool:
        return any(isinstance(layer, keras.layers.Embedding) for layer in self._layers())

    def gradients(
        self, batch: Any, name: Any, steps: Array | None, key: Hashable, output: str, weights: Array
    ) -> tuple[Array, Array]:
        inputs, calls = keras.tree.map_structure(_tensor, batch), list[Call]()
        leaf = inputs[name] if isinstance(inputs, dict | tuple) else inputs
        embeddings = (
            [] if steps is None else [each for each in self._layers() if isinstance(each, keras.layers.Embedding)]
        )
        leaf = leaf if steps is None else _tensor(np.outer(steps, np.ones(leaf.shape[1])).astype(np.float32))

        def scaled(layer: Any) -> Callable[..., Any]:
            original = layer.call
            return lambda *args, **kwargs: original(*args, **kwargs) * leaf[..., None]

        def run() -> Any:
            with (
                _patched(embeddings[:1], scaled),
                _watching(list(filter(_is_linear, self._layers())), calls.append, lambda tensor: tensor),
            ):
                result = self._by_name(self._predict_step(inputs))[output]
            tensor = keras.ops.cast(next((call.inputs() for call in calls if call.key == key), result), "float32")
            rows = keras.ops.mean(keras.ops.reshape(tensor, (tensor.shape[0], -1, len(weights))), axis=1)
            return keras.ops.sum(rows * _tensor(weights.astype(np.float32)), axis=1)

        backend = sys.modules[keras.backend.backend()]
        if backend.__name__ == "tensorflow":
            with backend.GradientTape() as tape:
                tape.watch(leaf)
                scores = run()
            return _numpy(scores), _numpy(tape.gradient(scores, leaf, unconnected_gradients="zero"))
        if backend.__name__ != "torch":
            raise NotImplementedError("Keras's gradients are read on TensorFlow and PyTorch")
        leaf.requires_grad_()
        return _numpy(scores := run()), _numpy(backend.autograd.grad(scores.sum(), leaf)[0])

    def token_mask(self, batch: Any) -> Array | None:
        names = (each.name for each in self._inputs)
        named = dict(zip(names, batch, strict=False)) if isinstance(batch, tuple | list) else batch
        found = [key for key in ("attention_mask", "padding_mask") if isinstance(named, dict) and key in named]
        return np.asarray(named[found[0]]) != 0 if found else None

    def _by_name(self, result: Any) -> dict[str, Any]:
        found = [(path, output) for path, output in keras.tree.flatten_with_path(result) if output is not None]
        declared = getattr(self.model, "output_names", None) or []
        names = ["/".join(map(str, path)) or "output" for path, _ in found]
        if not isinstance(result, dict) and len(set(declared)) == len(found):
            names = list(declared)
        return {name: output for name, (_, output) in zip(names, found, strict=True)}

    def loss(self, output: str) -> str:
        loss: Any = getattr(self.model, "loss", None)
        if isinstance(loss, dict):
            loss = loss.get(output) or loss.get(
                self._layer_of(output), next(iter(loss.values())) if len(loss) == 1 else ""
            )
        elif isinstance(loss, list | tuple):
            declared = list(getattr(self.model, "output_names", None) or map(str, range(len(loss))))
            loss = (
                loss[declared.index(output)] if output in declared[: len(loss)] else loss[0] if len(loss) == 1 else ""
            )
        name = loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)
        name = name.lower().replace("_", "")
        is_keras_own = isinstance(loss, str) or getattr(loss, "__module__", "").startswith("keras")
        reads_probabilities = is_keras_own and task_of_loss(name) == "classification" and "hinge" not in name
        settings = loss.get_config() if reads_probabilities and hasattr(loss, "get_config") else {}
        return f"{name} of probabilities" if reads_probabilities and not settings.get("from_logits") else name

    def _layer_of(self, output: str) -> str | None:
        named = getattr(self.model, "output", None)
        return (
            self.model.output_names[sorted(named).index(output)]
            if isinstance(named, dict) and output in named
            else None
        )

    def names_in(self, layer: Any) -> set[str]:
        found = [each for each in self._layers() if each is layer or each.name == layer]
        if not found:
            names = [each.name for each in self._layers() if _is_linear(each)]
            raise InputError(f"{self.name} has no layer {layer!r}. Its linear layers are {listed(names, 12)}.")
        return {inner.name for each in found for inner in each._flatten_layers()}

    def lacks_head(self) -> bool:
        """As `include_top=False` leaves one of `keras.applications`: no dense layer, and many channels at the end."""
        shape = getattr(next(iter(getattr(self.model, "outputs", None) or [None])), "shape", None) or (0,)
        last = list(self._layers())[-1:]
        has_no_top = not any(isinstance(each, (keras.layers.Dense, keras.layers.Softmax)) for each in self._layers())
        is_scores = any(
            getattr(getattr(each, "activation", None), "__name__", "") in ("softmax", "sigmoid") for each in last
        )
        return has_no_top and not is_scores and (shape[-1] or 0) >= _LEAST_BACKBONE_CHANNELS

    def precision(self) -> str:
        return min(map(_precision, self._layers()), key=PRECISIONS.index)

    def size(self) -> int:
        return int(self.model.count_params())

    def ending(self) -> str:
        last = (getattr(self.model, "layers", None) or [self.model])[-1]
        activation = getattr(getattr(last, "activation", None), "__name__", "linear")
        return type(last).__name__ + ("" if activation == "linear" else f" with the activation {activation}")

    def _layers(self) -> list[Any]:
        return self.model._flatten_layers()  # Keras has no public way into a custom layer


def has_own_predict(model: Any) -> bool:
    """Then only that says what the model predicts, and there is no telling how it runs the layers."""
    return hasattr(model, "predict") and not getattr(model.predict, "__module__", "").startswith("keras.")


def _is_linear(layer: Any) -> bool:
    if isinstance(layer, _CONVOLUTIONS):
        return {*layer.kernel_size, *layer.strides, layer.groups} == {1}
    return isinstance(layer, keras.layers.Dense)


def _precision(layer: Any) -> str:
    return str(layer.compute_dtype) if layer.compute_dtype in PRECISIONS else "float64"


def _tensor(batch: Any) -> Any:
    """Convert an input as `predict` does: floats get Keras's own type, and the rest stay as they are."""
    batch = dense(batch)
    return keras.ops.convert_to_tensor(
        batch.astype(keras.config.floatx(), copy=False) if batch.dtype.kind == "f" else batch
    )


def _numpy(tensor: Any) -> Array:
    return to_array(keras.ops.convert_to_tensor(tensor))


def _watching(
    layers: list[Any], watcher: Watcher | None, read: Callable[[Any], Any] = _numpy
) -> AbstractContextManager[None]:
    """Show each call of these layers to `watcher`. A trace keeps the patch, so the model's own must not run here."""

    def patch(layer: Any) -> Callable[..., Any]:
        original, count = layer.call, 0
        axis = 1 if getattr(layer, "data_format", None) == "channels_first" else -1

        def parameters() -> tuple[Any, Any]:
            kernel = _numpy(layer.kernel)
            return kernel.reshape(kernel.shape[-2:]), _numpy(layer.bias) if layer.use_bias else 0.0

        def call(inputs: Any, *args: Any, **kwargs: Any) -> Any:
            nonlocal count
            count += 1
            shape, units = list(inputs.shape), getattr(layer, "units", None) or layer.filters
            shape.pop(axis)
            seen = Call(
                key=(id(layer), count),
                name=layer.name,
                shape=(*shape, units),
                precision=_precision(layer),
                inputs=lambda: read(inputs if axis == -1 else keras.ops.moveaxis(inputs, axis, -1)),
                parameters=parameters,
                is_constant=units == 1 and layer.activation is keras.activations.softmax,
            )
            logits = watcher(seen) if watcher else None
            if logits is None:
                return original(inputs, *args, **kwargs)
            return layer.activation(
                keras.ops.cast(np.ascontiguousarray(np.moveaxis(logits, -1, axis)), layer.compute_dtype)
            )

        return call

    return _patched(layers, patch)


@contextmanager
def _patched(layers: list[Any], patch: Callable[[Any], Callable[..., Any]]) -> Iterator[None]:
    before = [vars(layer).get("call") for layer in layers]
    try:
        for layer in layers:
            vars(layer)["call"] = patch(layer)
        yield
    finally:
        for layer, own in zip(layers, before, strict=True):
            vars(layer).pop("call", None)
            if own is not None:
                vars(layer)["call"] = own
