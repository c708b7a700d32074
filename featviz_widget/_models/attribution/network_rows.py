"""One row's inputs to a network, and the score that the network gives to variations of them."""

import sys
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from ..._arrays import Array, dense
from ..network import Call, Network
from ..network_adapter import NetworkAdapter
from ..scored import ScoredModel
from .result import Target, refusal

Parts = dict[Any, Array]
"""A batch's inputs, by name or number."""

_DRIFT = 0.05  # of a score, between batches of other sizes in half precision


def parts_of(batch: Any) -> Parts:
    named = (
        batch if isinstance(batch, Mapping) else dict(enumerate(batch if isinstance(batch, tuple | list) else [batch]))
    )
    return {name: dense(part) for name, part in named.items()}


class NetworkRow:
    """The score is read from the head's input, since probabilities saturate; with no head, from the output."""

    def __init__(self, adapter: NetworkAdapter | ScoredModel, target: Target) -> None:
        owner: Any = adapter.predictor if isinstance(adapter, ScoredModel) else adapter
        self.network: Network = owner.network
        self.table, self.target, self._adapter, self._output = adapter.table, target, adapter, owner.output
        self.batch = self.table.take(target.rows)
        self.parts = parts_of(self.batch)
        self._key: Hashable = None
        self._weights, self._bias = np.empty(0), 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """The caller may be inside `torch.inference_mode()`, where nothing has a gradient."""
        torch = sys.modules.get("torch")
        is_inside = torch is not None and torch.is_inference_mode_enabled()
        with torch.inference_mode(False) if torch and is_inside else nullcontext(), self.network.inference_mode():
            yield

    def find_score(self) -> None:
        adapter, target = self._adapter, self.target
        split = adapter.current_split() if isinstance(adapter, NetworkAdapter) else None
        if split and split.pooling == "mean":
            self._key, (self._weights, self._bias) = split.key, target.head
            return
        outputs = self.network.outputs(self.batch)[self._output].ravel()
        weights = np.eye(len(outputs))[target.column + target.part]
        if len(outputs) == 2 and target.output.class_count == 2 and target.output.width == 1:
            weights = min((weights, np.array([-1.0, 1.0])), key=lambda each: abs(outputs @ each - target.score))
        if outputs.dtype.kind != "f" or not self.is_drawn(outputs @ weights):
            raise refusal(adapter.model, "has no linear head and gives no logits")
        self._weights = weights

    def is_drawn(self, score: float) -> bool:
        return bool(abs(score - self.target.score) <= _DRIFT * (1 + abs(self.target.score)))

    def repeated(self, count: int) -> Parts:
        return {name: np.repeat(part, count, 0) for name, part in self.parts.items()}

    def scores(self, parts: Parts) -> Array:
        read: list[Array] = []

        def keep(call: Call) -> None:
            if call.key == self._key:
                read.append(call.inputs().copy())

        read.append(self.network.outputs(self._as_batch(parts), keep)[self._output])
        return read[0].reshape(len(read[0]), -1, len(self._weights)).mean(axis=1) @ self._weights + self._bias

    def gradients(self, parts: Parts, name: Any, steps: Array | None = None) -> tuple[Array, Array]:
        """Scores, and their gradients by one part; or with `steps`, by the scale of each of its tokens' embeddings."""
        batch = self._as_batch(parts)
        scores, gradients = self.network.gradients(batch, name, steps, self._key, self._output, self._weights)
        return scores + self._bias, gradients

    def _as_batch(self, parts: Parts) -> Any:
        if isinstance(self.batch, Mapping):
            return parts
        return tuple(parts.values()) if isinstance(self.batch, tuple | list) else parts[0]
