"""PyTorch: watch the functions that a pass calls, which finds the linear maps that hooks on modules miss."""

import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from .._arrays import Array, dense, listed
from .._data.streams import Signature
from .._data.table import Table
from .._data.tensors import to_array
from .._errors import InputError
from .head import unsupported
from .network import PRECISIONS, Activation, Call, Tap, Watcher
from .torch_layers import watching_modules
from .torch_state import in_inference_mode

_CONVOLUTIONS = ("conv1d", "conv2d", "conv3d")
_PRODUCTS = ("matmul", "__matmul__", "mm", "mv")
_PROBLEM_LOSSES = {"regression": "mse", "multi_label_classification": "bce", "single_label_classification": "cce"}


class TorchNetwork:
    images_channels_first = True

    def __init__(self, model: Any) -> None:
        if not isinstance(model, torch.nn.Module):
            raise unsupported(f"A {type(model).__name__} is not a PyTorch module.")
        self.model = model = _unwrapped(model)
        self.name = type(self.model).__name__
        self._is_script = isinstance(model, torch.jit.ScriptModule)
        self._takes = {} if self._is_script else inspect.signature(self.model.forward).parameters
        required = sum(
            each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in self._takes.values()
        )
        # A Hugging Face model describes itself in its config.
        self._config = config = getattr(self.model, "config", None)
        pad = getattr(config, "pad_token_id", None)
        padding = {"input_ids": pad} if isinstance(pad, int) else {}
        if hasattr(model, "get_base_model"):  # PEFT's wrapper hands on what it does not name
            self._takes = inspect.signature(model.get_base_model().forward).parameters
        self.signature = Signature(required or None, padding=padding, names=tuple(self._takes))
        first = next((each for each in model.modules() if [*each.parameters(recurse=False)]), None)
        self.expects = f"tensors for forward({', '.join(list(self._takes)[:4])})"
        self.expects += (
            "" if first is None or self._is_script else f", and its first layer is {first!r}".partition("\n")[0]
        )
        names = [str(name) for _, name in sorted((getattr(config, "id2label", None) or {}).items())]
        self.class_names = names if len(names) > 1 and names[0] != "LABEL_0" else None
        self._embedding = next((each for each in model.modules() if isinstance(each, torch.nn.Embedding)), None)
        self.embeds_tokens = self._embedding is not None
        self._casts_integers: bool | None = None
        self._channels_last = self._unpacks = False

    def prepared(self, table: Table) -> Table:
        return table.as_arrays()

    def inference_mode(self) -> AbstractContextManager[None]:
        return in_inference_mode(self.model)

    def outputs(self, batch: Any, watcher: Watcher | None = None) -> dict[str, Array]:
        if self._casts_integers is None:
            # Integers are indices for an embedding, but pixels or counts for a layer that wants floats.
            self._casts_integers = False
            try:
                self._pass(batch)
            except RuntimeError:
                self._casts_integers = True
            except (TypeError, AttributeError):
                # A data set's {"image": ..., "id": ...}, for a model that takes the image alone.
                if self._unpacks or not (isinstance(batch, dict) and _sole_input(batch) is not None):
                    raise
                self._unpacks, self._casts_integers = True, None
                return self.outputs(batch, watcher)
        names = {id(each): name.rpartition(".")[0] or name for name, each in self.model.named_parameters()}
        result = self._pass(batch, _Watching(watcher, names) if watcher else None)
        return {name: to_array(output) for name, output in _by_name(result).items()}

    def fast_pass(self, key: Hashable, output: str) -> Tap | None:
        """A CPU convolves and pools images faster with their channels last in memory."""

        def tap(batch: Any) -> tuple[Array, Array] | None:
            if getattr(batch, "ndim", 0) != 4 or any(not each.is_cpu for each in self.model.parameters()):
                return None
            taken: list[Array] = []
            self._channels_last = True
            try:
                outputs = self.outputs(
                    batch, lambda call: taken.append(call.inputs().copy()) if call.key == key else None
                )
            except RuntimeError:  # view() needs the usual order
                return None
            finally:
                self._channels_last = False
            return (taken[0], outputs[output]) if taken else None

        return tap

    def _pass(self, batch: Any, watching: TorchFunctionMode | None = None) -> Any:
        inputs = self._tensors(_sole_input(batch) if self._unpacks else self._taken(batch))
        with watching or nullcontext():
            if isinstance(inputs, dict) and (self.signature.count != 1 or next(iter(self._takes)) in inputs):
                return self.model(**inputs)
            is_spread = isinstance(inputs, tuple) and (
                self._is_script or len(self._takes) > 1 or not self.signature.count
            )
            return self.model(*inputs) if is_spread else self.model(inputs)

    def _taken(self, batch: Any) -> Any:
        """Without the keys that `forward` has no use for. A Hugging Face model names all that it reads."""
        if not isinstance(batch, dict) or batch.keys().isdisjoint(self._takes):
            return batch
        is_open = self._config is None and any(each.kind == each.VAR_KEYWORD for each in self._takes.values())
        return batch if is_open else {name: part for name, part in batch.items() if name in self._takes}

    def gradients(
        self, batch: Any, name: Any, steps: Array | None, key: Hashable, output: str, weights: Array
    ) -> tuple[Array, Array]:
        inputs, calls = self._tensors(batch), list[Call]()
        leaf = inputs[name] if isinstance(inputs, dict | tuple) else inputs
        with torch.enable_grad(), ExitStack() as hooks:
            if steps is not None and self._embedding is not None:
                leaf = scales = torch.tensor(np.outer(steps, np.ones(leaf.shape[1]))).to(self._embedding.weight)
                hook = self._embedding.register_forward_hook(lambda _, __, tokens: tokens * scales[..., None])
                hooks.enter_context(hook)
            leaf.requires_grad_()
            result = _by_name(self._pass(inputs, _Watching(calls.append, {})))[output]
            tensor = next((call.tensor() for call in calls if call.key == key and call.tensor), result)
            scores = tensor.reshape(len(tensor), -1, len(weights)).mean(1) @ torch.tensor(weights).to(tensor)
            return to_array(scores), to_array(torch.autograd.grad(scores.sum(), leaf)[0])

    def _tensors(self, batch: Any) -> Any:
        if isinstance(batch, torch.Tensor):
            return batch
        if isinstance(batch, dict):
            return {name: self._tensors(part) for name, part in batch.items()}
        if isinstance(batch, tuple | list):
            return tuple(map(self._tensors, batch))
        array = dense(batch)
        if array.dtype.kind in "OU":
            return array.tolist()
        floats = (each for each in self.model.parameters() if each.is_floating_point())
        like = next(floats, torch.zeros(0))
        is_float = array.dtype.kind == "f" or self._casts_integers
        plain = array.dtype.newbyteorder("=") if array.dtype.kind in "fb" or array.dtype == np.uint8 else np.int64
        tensor = torch.from_numpy(np.array(array, plain, order="C")).to(like.device, like.dtype if is_float else None)
        return tensor.to(memory_format=torch.channels_last) if self._channels_last else tensor

    def watching_layers(self, watcher: Callable[[Activation], None]) -> AbstractContextManager[None]:
        return watching_modules(self.model, watcher)

    def token_mask(self, batch: Any) -> Array | None:
        named = dict(zip(self._takes, batch, strict=False)) if isinstance(batch, tuple | list) else batch
        for name, mask in named.items() if isinstance(named, dict) else ():
            if name == "attention_mask" or name.endswith("key_padding_mask"):
                return (np.asarray(mask) != 0) == (name == "attention_mask")
        return None

    def loss(self, output: str) -> str:
        return _PROBLEM_LOSSES.get(getattr(self._config, "problem_type", ""), "")

    def names_in(self, layer: Any) -> set[str]:
        modules = dict(self.model.named_modules())
        found = next((name for name, module in modules.items() if module is layer or name == layer), None)
        if found is None:
            names = [name for name, module in modules.items() if isinstance(module, torch.nn.Linear)]
            raise InputError(
                f"{self.name} has no layer {layer!r}. Its last linear layers are {listed(names[-12:], 12)}."
            )
        return {name for name, _ in modules[found].named_modules(prefix=found)}

    def precision(self) -> str:
        return min(["float64", *map(_precision, self.model.parameters())], key=PRECISIONS.index)

    def size(self) -> int:
        return sum(each.numel() for each in self.model.parameters())

    def ending(self) -> str:
        if self._is_script:
            return "TorchScript, whose steps cannot be watched"
        return (
            type([*self.model.modules()][-1]).__name__ if isinstance(self.model, torch.nn.Sequential) else "forward()"
        )


def _by_name(result: Any) -> dict[str, Any]:
    if isinstance(result, Mapping):
        named = {"logits": result["logits"]} if "logits" in result else dict(result)
    elif isinstance(result, tuple | list):
        named = dict(zip(getattr(result, "_fields", range(len(result))), result, strict=True))
    else:
        named = {"output": result}
    return {str(name): output for name, output in named.items() if isinstance(output, torch.Tensor)}


def _unwrapped(model: Any) -> Any:
    """Replicas run on other threads, where their calls cannot be watched."""
    if isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        return _unwrapped(model.module)
    return _unwrapped(model._orig_mod) if "_orig_mod" in model._modules else model  # what torch.compile wraps


def _sole_input(batch: dict[Any, Any]) -> Any:
    """The only part of a batch, or the only one with more than one value for each row."""
    parts = [part for part in batch.values() if len(batch) == 1 or np.ndim(part) > 1]
    return parts[0] if len(parts) == 1 else None


def _precision(tensor: Any) -> str:
    name = str(tensor.dtype).removeprefix("torch.")
    return name if name in PRECISIONS else "float64"


class _Watching(TorchFunctionMode):
    def __init__(self, watcher: Watcher, names: dict[int, str]) -> None:
        super().__init__()
        self._watcher, self._names = watcher, names
        self._counts: Counter[Any] = Counter()

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        kind = getattr(func, "__name__", "")
        if kind not in ("linear", "addmm", *_CONVOLUTIONS, *_PRODUCTS):
            return result
        order = ("bias", "input", "weight") if kind == "addmm" else ("input", "weight", "bias")
        given = dict(zip(order, args, strict=False)) | (kwargs or {})
        inputs, weight, bias = given.get("input"), given.get("weight"), given.get("bias")
        axis = 1 if kind in _CONVOLUTIONS else -1
        if inputs is None or weight is None or inputs.ndim < 2:
            return result
        if kind in _CONVOLUTIONS:
            if weight.shape[1:].numel() != inputs.shape[1] or result.shape[2:] != inputs.shape[2:]:
                return result
        elif weight.ndim > 2:
            return result

        def parameters() -> tuple[Any, Any]:
            matrix = to_array(weight).reshape(len(weight), -1)
            is_transposed = weight.ndim > 1 and kind in ("linear", *_CONVOLUTIONS)
            return matrix.T if is_transposed else matrix, 0.0 if bias is None else to_array(bias)

        # By shape, because a normalised weight is a new tensor in every pass.
        self._counts[weight.shape] += 1
        shape = (*result.shape, 1) if weight.ndim == 1 else tuple(result.movedim(axis, -1).shape)
        call = Call(
            key=(weight.shape, self._counts[weight.shape]),
            name=self._names.get(id(weight if weight._base is None else weight._base), kind),
            shape=shape,
            precision=_precision(result),
            inputs=lambda: np.moveaxis(to_array(inputs), axis, -1),
            parameters=parameters,
            tensor=lambda: inputs.movedim(axis, -1),
        )
        logits = self._watcher(call)
        if logits is None:
            return result
        return torch.tensor(np.moveaxis(logits, -1, axis).reshape(result.shape)).to(result)
