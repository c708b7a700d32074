"""Running a PyTorch module for inference, and leaving it as it was found."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch

_OWN_ATTRIBUTES = frozenset(vars(torch.nn.Module()))


@contextmanager
def in_inference_mode(model: Any) -> Iterator[None]:
    """State is put back piece by piece, because train() cannot undo eval() where modules are frozen or override it."""
    devices = sorted({each.device.index for each in model.parameters() if each.is_cuda})
    with torch.random.fork_rng(devices), torch.no_grad(), ExitStack() as undo:
        for module in model.modules():
            undo.callback(setattr, module, "training", module.training)
            undo.callback(_tensor_restorer(module))
            if not isinstance(module, torch.jit.ScriptModule):
                undo.callback(_attribute_restorer(module))
        with suppress(NotImplementedError):  # an exported module stays as it was exported
            model.eval()
        yield


def _tensor_restorer(module: Any) -> Callable[[], None]:
    """A pass may move buffers; a train() of the module's own may merge weights or freeze them."""
    parameters = dict(module.named_parameters(recurse=False))
    trainable = [(each, each.requires_grad) for each in parameters.values()]
    named = dict(module.named_buffers(recurse=False))
    named |= parameters if type(module).train is not torch.nn.Module.train else {}
    saved = [(name, each, each.clone()) for name, each in named.items() if not torch.nn.parameter.is_lazy(each)]

    def restore() -> None:
        for name, tensor, before in saved:
            if getattr(module, name) is not tensor:
                setattr(module, name, tensor)
            if tensor.layout == torch.strided and not torch.equal(tensor, before):
                tensor.data = before
        for parameter, requires_grad in trainable:
            if parameter.requires_grad != requires_grad:  # one that was made in inference mode cannot be set
                parameter.requires_grad = requires_grad

    return restore


def _attribute_restorer(module: Any) -> Callable[[], None]:
    """A function that restores attributes, since what a pass caches would be stale after more training."""

    def built() -> list[bool]:
        return [torch.nn.parameter.is_lazy(each) for each in (*module.parameters(), *module.buffers())]

    was_built = built()
    saved = {name: value for name, value in vars(module).items() if name not in _OWN_ATTRIBUTES}
    contents = [(value, copy.copy(value)) for value in saved.values() if isinstance(value, dict | list | set)]

    def restore() -> None:
        if built() != was_built:  # by this first call, so it stays built
            return
        for name in vars(module).keys() - _OWN_ATTRIBUTES - saved.keys():
            del vars(module)[name]
        vars(module).update(saved)
        for value, before in contents:
            value.clear()
            value.extend(before) if isinstance(value, list) else value.update(before)

    return restore
