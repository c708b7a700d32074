"""Watching what each module of a PyTorch model gives."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import nn

from .._data.tensors import to_array
from .network import Activation

_CHANNELS_LAST = (nn.Linear, nn.Embedding, nn.LayerNorm, nn.RNNBase, nn.MultiheadAttention)
_CHANNELS_FIRST = ("conv", "pooling", "batchnorm", "instancenorm")  # the files of torch.nn that hold them


@contextmanager
def watching_modules(model: Any, watcher: Callable[[Activation], None]) -> Iterator[None]:
    def hook(name: str, module: Any, inputs: Any, output: Any) -> None:
        while isinstance(output, Mapping | tuple | list) and len(output):
            output = next(iter(output.values() if isinstance(output, Mapping) else output))
        if not isinstance(output, torch.Tensor) or not output.is_floating_point():
            return
        output = output.to_padded_tensor(0.0) if output.is_nested else output
        is_first = any(
            base.__module__.removeprefix("torch.nn.modules.") in _CHANNELS_FIRST for base in type(module).__mro__
        )
        order = False if isinstance(module, _CHANNELS_LAST) else is_first or None
        pads = isinstance(module, nn.Embedding) and module.padding_idx is not None and inputs
        tokens = to_array(inputs[0] != module.padding_idx) if pads else None
        watcher(Activation(name, module, tuple(output.shape), partial(to_array, output), order, tokens))

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            if name and not isinstance(module, torch.jit.ScriptModule):
                hooks.enter_context(module.register_forward_hook(partial(hook, name)))
        yield
