"""Telling whether a model is the view's, and whether its weights have been replaced."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_SAMPLED = 256  # values of each tensor


@dataclass(frozen=True)
class Weights:
    """Of the model that is being trained."""

    are_shared_by: Callable[[Any], bool]
    fingerprint: Callable[[], list[bytes]]  # the same on any device


def keras_weights(model: Any) -> Weights:
    def are_shared_by(other: Any) -> bool:
        return not set(map(id, model.variables)).isdisjoint(map(id, getattr(other, "variables", ())))

    return Weights(are_shared_by, lambda: [_sample(np.asarray(each.numpy())).tobytes() for each in model.weights])


def torch_weights(module: Any) -> Weights:
    def are_shared_by(other: Any) -> bool:
        return not set(map(id, module.parameters())).isdisjoint(map(id, getattr(other, "parameters", tuple)()))

    def fingerprint() -> list[bytes]:
        tensors = (each.detach() for each in (*module.parameters(), *module.buffers()) if _is_readable(each))
        return [_sample(each).cpu().double().numpy().tobytes() for each in tensors]

    return Weights(are_shared_by, fingerprint)


def _is_readable(tensor: Any) -> bool:
    is_lazy = hasattr(tensor, "materialize")
    return not is_lazy and tensor.is_floating_point() and not tensor.is_meta and str(tensor.layout) == "torch.strided"


def _sample(tensor: Any) -> Any:
    values = tensor.reshape(-1)
    return values[:: max(1, len(values) // _SAMPLED)]
