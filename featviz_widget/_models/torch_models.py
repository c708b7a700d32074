"""PyTorch: watch the functions that a pass calls, which finds the linear maps that hooks on modules miss."""

import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, get_args

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from .._arrays import Array, dense, listed
from .._data.streams import Signature
from .._data.table import Table
from .._data.tensors import to_array
from .._errors import InputError
from .head import unsupported
from .network import PRECISIONS, Activation, Call, Network, Tap, Watcher
from .torch_inputs import Integers, as_tensors, integer_parts, require_known_scale
from .torch_layers import watching_modules
from .torch_state import in_inference_mode

_CONVOLUTIONS = ("conv1d", "conv2d", "conv3d")
_PRODUCTS = ("matmul", "__matmul__", "mm", "mv")
_PROBLEM_LOSSES = {"regression": "mse", "multi_label_classification": "bce", "single_label_classification": "cce"}


class TorchNetwork(Network):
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
        config: Any = getattr(self.model, "config", None)
        self._config = config
        if hasattr(model, "get_base_model"):  # PEFT's wrapper hands on what it does not name
            self._takes = inspect.signature(model.get_base_model().forward).parameters
        self.signature = Signature(required or None, names=tuple(self._takes), most_tokens=_most_tokens(model))
        first = next((each for each in model.modules() if [*each.parameters(recurse=False)]), None)
        self.expects = f"tensors for forward({', '.join(list(self._takes)[:4])})"
        self.expects += (
            "" if first is None or self._is_script else f", and its first layer is {first!r}".partition("\n")[0]
        )
        names = [str(name) for _, name in sorted((getattr(config, "id2label", None) or {}).items())]
        self.class_names = names if len(names) > 1 and names[0] != "LABEL_0" else None
        self._embedding = next((each for each in model.modules() if isinstance(each, torch.nn.Embedding)), None)
        self.failed_short_cuts = set()
        self._integers: dict[tuple[Any, ...], Integers] = {}  # by their types, how the model took them
        self._unpacks: bool | None = None

    @property
    def embeds_tokens(self) -> bool:
        return self._embedding is not None

    def prepared(self, table: Table) -> Table:
        return table.as_arrays()

    def inference_mode(self) -> AbstractContextManager[None]:
        return in_inference_mode(self.model)

    def outputs(self, batch: Any, watcher: Watcher | None = None) -> dict[str, Array]:
        return self._outputs(self._arguments(batch), watcher)

    def _outputs(self, inputs: Any, watcher: Watcher | None) -> dict[str, Array]:
        names = {id(each): name.rpartition(".")[0] or name for name, each in self.model.named_parameters()}
        result = self._pass(inputs, _Watching(watcher, names) if watcher else None)
        return {name: to_array(output) for name, output in _by_name(result).items()}

    def fast_pass(self, key: Hashable, output: str, example: Any) -> Tap | None:
        """A CPU convolves and pools images faster with their channels last in memory."""
        if getattr(example, "ndim", 0) != 4 or any(not each.is_cpu for each in self.model.parameters()):
            return None

        def tap(batch: Any) -> tuple[Array, Array]:
            taken: list[Array] = []
            images = self._arguments(batch).to(memory_format=torch.channels_last)
            outputs = self._outputs(
                images, lambda call: taken.append(call.inputs().copy()) if call.key == key else None
            )
            return taken[0], outputs[output]

        return tap

    def _pass(self, inputs: Any, watching: TorchFunctionMode | None = None) -> Any:
        with _taking_batches(self._config, inputs), watching or nullcontext():
            return self._call(inputs)

    def _call(self, inputs: Any) -> Any:
        if isinstance(inputs, dict):
            inputs = _sole_input(inputs) if self._unpacks else self._taken(inputs)
        if isinstance(inputs, dict) and (self.signature.count != 1 or next(iter(self._takes)) in inputs):
            return self.model(**inputs)
        is_spread = isinstance(inputs, tuple) and (self._is_script or len(self._takes) > 1 or not self.signature.count)
        return self.model(*inputs) if is_spread else self.model(inputs)

    def _arguments(self, batch: Any) -> Any:
        """The batch as tensors. The first of its kind is tried on the model, to learn what that takes."""
        if isinstance(batch, dict) and self._unpacks is None:
            self._unpacks = self._takes_sole_input(batch)
        types = tuple(part.dtype for part in integer_parts(batch))
        if types and types not in self._integers:
            self._integers[types] = self._accepted_integers(batch)
        return self._tensors(batch, self._integers.get(types, "as they are"))

    def _takes_sole_input(self, batch: dict[Any, Any]) -> bool:
        """Whether the model takes one value of a dict, such as the image of {"image": ..., "id": ...}."""
        if _sole_input(batch) is None or not batch.keys().isdisjoint(self._takes):
            return False
        try:
            self._pass(self._tensors(batch, "as they are"))
        except (TypeError, AttributeError):
            return True
        except RuntimeError:  # it found its input, and may want another type
            return False
        return False

    def _accepted_integers(self, batch: Any) -> Integers:
        """How to hand whole numbers to the model: as they are, unless it fails on that."""
        errors = []
        for integers in get_args(Integers):
            try:
                self._pass(self._tensors(batch, integers))
            except (RuntimeError, TypeError) as error:
                errors.append(error)
                continue
            for part in integer_parts(batch) if integers == "as floats" else ():
                require_known_scale(self.name, dense(part))
            return integers
        raise errors[0]

    def _taken(self, batch: Any) -> Any:
        """The batch without the keys that `forward` does not take. A Hugging Face model names all that it reads."""
        if batch.keys().isdisjoint(self._takes):
            return batch
        is_open = self._config is None and any(each.kind == each.VAR_KEYWORD for each in self._takes.values())
        return batch if is_open else {name: part for name, part in batch.items() if name in self._takes}

    def gradients(
        self, batch: Any, name: Any, steps: Array | None, key: Hashable, output: str, weights: Array
    ) -> tuple[Array, Array]:
        inputs, calls = self._arguments(batch), list[Call]()
        leaf = inputs[name] if isinstance(inputs, dict | tuple) else inputs
        with torch.enable_grad(), ExitStack() as hooks:
            if steps is not None and self._embedding is not None:
                leaf = scales = torch.tensor(np.outer(steps, np.ones(leaf.shape[1]))).to(self._embedding.weight)
                factors = iter(
                    [scales.requires_grad_()[..., None]]
                )  # only the first call's: a decoder may share the layer
                hook = self._embedding.register_forward_hook(lambda _, __, tokens: tokens * next(factors, 1))
                hooks.enter_context(hook)
            leaf.requires_grad_()
            result = _by_name(self._pass(inputs, _Watching(calls.append, {})))[output]
            tensor = next((call.tensor() for call in calls if call.key == key and call.tensor), result)
            scores = tensor.reshape(len(tensor), -1, len(weights)).mean(1) @ torch.tensor(weights).to(tensor)
            return to_array(scores), to_array(torch.autograd.grad(scores.sum(), leaf)[0])

    def _tensors(self, batch: Any, integers: Integers) -> Any:
        floats = (each for each in self.model.parameters() if each.is_floating_point())
        return as_tensors(batch, next(floats, torch.zeros(0)), integers)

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

    def lacks_head(self) -> bool:
        """As timm says it, or as people take the head off one of torchvision's."""
        heads = (getattr(self.model, name, None) for name in ("fc", "classifier", "head", "heads"))
        return getattr(self.model, "num_classes", None) == 0 or any(
            isinstance(each, torch.nn.Identity) for each in heads
        )

    def precision(self) -> str:
        devices = {each.device.type for each in self.model.parameters()} & {"cpu", "cuda"}
        autocast = [torch.get_autocast_dtype(device) for device in devices if torch.is_autocast_enabled(device)]
        types = {*autocast, *(each.dtype for each in self.model.parameters())}
        return min(["float64", *map(_precision, types)], key=PRECISIONS.index)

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
    """The module inside any wrappers, whose replicas would run on threads where calls cannot be watched."""
    if isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        return _unwrapped(model.module)
    return _unwrapped(model._orig_mod) if "_orig_mod" in model._modules else model  # what torch.compile wraps


def _sole_input(batch: dict[Any, Any]) -> Any:
    """The only part of a batch, or the only one with more than one value for each row."""
    parts = [part for part in batch.values() if len(batch) == 1 or np.ndim(part) > 1]
    return parts[0] if len(parts) == 1 else None


def _most_tokens(model: Any) -> int | None:
    """How many positions a Hugging Face model has embeddings for. One with relative positions has no such limit."""
    limit = getattr(getattr(model, "config", None), "max_position_embeddings", None)
    if not isinstance(limit, int):
        return None
    for name, module in model.named_modules():
        is_of_positions = "position" in name.rpartition(".")[2] or name.endswith(("wpe", "positions_embed"))
        if is_of_positions and isinstance(module, torch.nn.Embedding):
            skipped = 0 if module.padding_idx is None else module.padding_idx + 1  # as in RoBERTa
            return min(limit, module.num_embeddings - skipped)
    return None


@contextmanager
def _taking_batches(config: Any, inputs: Any) -> Iterator[None]:
    """A Hugging Face decoder with no pad id refuses a batch. With an id that no token has, it reads each row's last."""
    lacks_pad_id = getattr(config, "pad_token_id", 0) is None
    if not (lacks_pad_id and isinstance(inputs, dict | tuple | torch.Tensor)):
        yield
        return
    vars(config)["pad_token_id"] = -1
    try:
        yield
    finally:
        vars(config)["pad_token_id"] = None


def _precision(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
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
            precision=_precision(result.dtype),
            inputs=lambda: np.moveaxis(to_array(inputs), axis, -1),
            parameters=parameters,
            tensor=lambda: inputs.movedim(axis, -1),
        )
        logits = self._watcher(call)
        if logits is None:
            return result
        return torch.tensor(np.moveaxis(logits, -1, axis).reshape(result.shape)).to(result)
