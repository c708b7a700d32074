"""Finding where a network's head begins: the last linear map that an output follows through a known link.

Chosen logits are fed through the rest of the model, and must come out through a known link. Real rows alone would
hide a temperature behind a saturated sigmoid. A network also runs one batch twice, and must give the same output.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from .._arrays import Array, spans
from .._data.table import Table
from .head import NoHeadError, UnsupportedModelError, unsupported
from .network import PRECISIONS, Call, Network
from .verify import OutputTransform, find_output_transform

_PROBE_ROWS = 24
_MOST_CANDIDATES = 4
_MOST_WALKED = 64


@dataclass(frozen=True)
class NetworkSplit:
    key: Hashable
    transform: OutputTransform
    precision: str
    is_logged: bool  # the output is the logarithm of the transform's softmax
    pooling: Literal["mean", "pick"]  # over positions: their average, or the one that the model chooses


def is_prediction(output: Array, rows: int) -> bool:
    return output.shape[:1] == (rows,) and sum(size > 1 for size in output.shape[1:]) <= 1 and output.dtype.kind == "f"


class Splitter:
    """Holds a few rows, and what a pass over them calls. Use it while the network is in inference mode."""

    def __init__(self, network: Network, table: Table, layer: Any) -> None:
        self._network, self._batch = network, table.probe(_PROBE_ROWS)
        self._calls: list[Call] = []
        self.outputs = network.outputs(self._batch, self._calls.append)
        again = network.outputs(self._batch)
        tolerance = 1e-2 if network.precision() in PRECISIONS[:2] else 1e-4  # a watched pass may use other kernels
        for name, output in self.outputs.items():
            if output.dtype.kind == "f" and output.size:
                slack = tolerance * np.nan_to_num(np.abs(output), posinf=0).max()
                if not np.allclose(output, again[name], rtol=0, atol=slack, equal_nan=True):
                    raise unsupported(
                        f"{network.name} gives different outputs for the same rows, so it has no one prediction to "
                        "draw. Is dropout or noise called with training=True, or is a layer stateful?"
                    )
        self._layer = layer
        wanted = None if layer is None else network.names_in(layer)
        self._calls = [call for call in self._calls if wanted is None or call.name in wanted]

    def split(self, output: str) -> NetworkSplit:
        network, own = self._network, self.outputs[output]
        if own.shape == (_PROBE_ROWS,) and own.dtype.kind in "iub":
            raise NoHeadError(f"{network.name} gives labels.")
        if not is_prediction(own, _PROBE_ROWS):
            shape = f"shape {own.shape[1:]}" if own.dtype.kind == "f" else f"type {own.dtype}"
            raise unsupported(f"{network.name} gives each row an output of {shape}, not scores or values.")
        tried = 0
        for call in self._calls[::-1][:_MOST_WALKED]:
            if call.shape[0] != _PROBE_ROWS or (len(self.outputs) > 1 and not self._moves(call, output)):
                continue
            if call.is_constant:
                raise unsupported(
                    f"The layer {call.name!r} is a softmax over one unit, whose output is constant: always 1. "
                    "Use a sigmoid, or two units."
                )
            if split := self._try(call, output):
                return split
            if (tried := tried + 1) == _MOST_CANDIDATES:
                break
        raise self._refusal(output)

    def widest_input(self, output: str) -> Hashable | None:
        """The linear map that reads most, of those with as many units as that output has."""
        rows = [call for call in self._calls if call.shape == (_PROBE_ROWS, self.outputs[output][0].size)]
        widest = max(rows[-_MOST_CANDIDATES:], key=lambda call: call.inputs().shape[1], default=None)
        return widest.key if widest and widest.inputs().shape[1] > widest.shape[1] else None

    def _respond(self, call: Call, output: str, logits: Array) -> Array:
        """The output when one call gives these logits."""
        shaped = np.broadcast_to(logits, call.shape)
        outputs = self._network.outputs(self._batch, lambda seen: shaped if seen.key == call.key else None)
        return outputs[output].reshape(_PROBE_ROWS, -1).astype(np.float64)

    def _moves(self, call: Call, output: str) -> bool:
        logits = np.random.default_rng(0).standard_normal(call.shape)
        return not np.array_equal(self._respond(call, output, logits).ravel(), self.outputs[output].ravel())

    def _try(self, call: Call, output: str) -> NetworkSplit | None:
        units, everywhere = call.shape[-1], (_PROBE_ROWS, *(1,) * (len(call.shape) - 2), -1)
        own = self.outputs[output].reshape(_PROBE_ROWS, -1)
        is_logged = own.shape[1] > 1 and np.allclose(special.logsumexp(own.astype(np.float64), axis=1), 0, atol=0.03)

        def respond(logits: Array) -> Array:
            outputs = self._respond(call, output, logits)
            return np.exp(np.minimum(outputs, 1)) if is_logged else outputs

        def respond_to_rows(logits: Array) -> Array:
            batches = (np.resize(logits[span], (_PROBE_ROWS, units)) for span in spans(len(logits), _PROBE_ROWS))
            return np.concatenate([respond(batch.reshape(everywhere)) for batch in batches])[: len(logits)]

        precision = min(self._network.precision(), call.precision, key=PRECISIONS.index)
        # A wide layer with more after it would take thousands of probes.
        if units > 4096 and units != own.shape[1]:
            return None
        transform = find_output_transform(respond_to_rows, units, precision)
        if transform is None and is_logged:
            is_logged = False
            transform = find_output_transform(respond_to_rows, units, precision)
        pooling = transform and _pooling(respond, transform, call.shape, precision)
        return NetworkSplit(call.key, transform, precision, is_logged, pooling) if transform and pooling else None

    def _refusal(self, output: str) -> UnsupportedModelError:
        network = self._network
        what = f"The output {output!r} of" if len(self.outputs) > 1 else "The output of"
        if not self._calls and self._layer is not None:
            return unsupported(f"The layer {self._layer!r} is not a linear layer that {network.name} calls.")
        if not self._calls:
            return NoHeadError(f"{network.name} ends in {network.ending()}, and calls no linear layer for a head.")
        return NoHeadError(
            f"{what} {network.name}, which ends in {network.ending()}, is not a linear map, a sigmoid or a softmax "
            f"of what the layer {self._calls[-1].name!r} computes."
        )


def _pooling(
    respond: Callable[[Array], Array], transform: OutputTransform, shape: tuple[int, ...], precision: str
) -> Literal["mean", "pick"] | None:
    """How positions become one prediction. A maximum is neither: its choice would follow the logits' signs."""
    if np.prod(shape[1:-1]) == 1:
        return "mean"
    logits = np.random.default_rng(0).integers(-64, 65, shape) / 32
    flat = logits.reshape(shape[0], -1, shape[-1])
    errors = {"mean": np.zeros((shape[0], 1)), "pick": np.zeros(flat.shape[:2])}
    for sign in (1, -1):
        outputs = respond(sign * logits)
        errors["mean"] += np.abs(transform(sign * flat.mean(axis=1)) - outputs).max(axis=1, keepdims=True)
        errors["pick"] += distances(transform, sign * flat, outputs)
    slack = (0.06 if precision in PRECISIONS[:2] else 1e-3) * max(1, np.abs(outputs).max())
    if errors["mean"].max() <= slack:
        return "mean"
    return "pick" if errors["pick"].min(axis=1).max() <= slack else None


def distances(transform: OutputTransform, logits: Array, outputs: Array) -> Array:
    """The distance from each row's output to what each of its positions would give alone."""
    each = transform(logits.reshape(-1, logits.shape[2])).reshape(*logits.shape[:2], -1)
    return np.abs(each - outputs[:, None]).max(axis=2)
