"""Any layer of a network as an embedding: its output, averaged over space or over the tokens that are not padding."""

from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array
from .._data.table import Table
from .._errors import InputError
from .answers import Answers
from .network import Activation, Network, batch_rows
from .reference import checked_answers


class NetworkLayers:
    def __init__(self, network: Network, table: Table) -> None:
        self._network, self._table = network, table

    def on(self, table: Table) -> "NetworkLayers":
        return NetworkLayers(self._network, self._network.prepared(table))

    def named(self) -> dict[str, Any]:
        return {name: layer for name, (layer, _) in self._found.items()}

    @cached_property
    def _found(self) -> dict[str, tuple[Any, int]]:
        """Each layer that has an axis for the rows, and that axis: the one that grows with the batch."""
        passes: list[dict[str, Activation]] = [{}, {}]
        for count, seen in enumerate(passes, 2):

            def keep(activation: Activation, seen: dict[str, Activation] = seen) -> None:
                seen.pop(activation.name, None)  # one that is called twice counts where it is called last
                seen[activation.name] = activation

            with self._network.inference_mode(), self._network.watching_layers(keep):
                self._network.outputs(self._table.probe(count))
        return {
            name: (few.layer, axis)
            for name, few in passes[0].items()
            for axis in range(min(2, len(few.shape)))
            if name in passes[1] and (few.shape[axis], passes[1][name].shape[axis]) == (2, 3)
        }

    def features(self, name: str) -> Array:
        return self.features_of([name])[name]

    def features_of(self, names: list[str]) -> Answers:
        """From one pass over the rows."""

        def ask(batch: Any) -> Answers:
            pooled = self._pooled(names, batch)
            return {
                name: each.astype(np.result_type(each.dtype, np.float32), copy=False) for name, each in pooled.items()
            }

        network, size = self._network, batch_rows(self._network, self._table)
        with network.inference_mode():
            return checked_answers(
                network, self._table, size, ask, f"Computing {names[0] if len(names) == 1 else 'layers'}"
            )

    def last_wider(self, width: int) -> str | None:
        """The last layer that gives more than `width` features."""
        with self._network.inference_mode():
            names = reversed(self._found)
            return next(
                (name for name in names if self._pooled([name], self._table.probe(2))[name].shape[1] > width), None
            )

    def _pooled(self, names: list[str], batch: Any) -> Answers:
        axes = {name: self._found[name][1] for name in names}  # finding them runs the model, so before the watch begins
        found: Answers = {}
        orders: dict[tuple[int, ...], bool] = {}
        masks = [mask for mask in [self._network.token_mask(batch)] if mask is not None]

        def keep(activation: Activation) -> None:
            if activation.channels_first is not None:  # which an activation function after it then keeps
                orders[activation.shape] = activation.channels_first
            if activation.tokens is not None:
                masks.append(activation.tokens)
            if activation.name in axes:
                values = np.moveaxis(activation.values(), axes[activation.name], 0)
                is_first = orders.get(activation.shape, values.ndim > 3 and self._network.images_channels_first)
                found[activation.name] = mean_over_positions(np.moveaxis(values, 1, -1) if is_first else values, masks)

        with self._network.watching_layers(keep):
            self._network.outputs(batch)
        if missed := [name for name in names if name not in found]:
            raise InputError(f"{self._network.name} does not call the layer {missed[0]!r} for every batch.")
        return found


def mean_over_positions(values: Array, masks: list[Array]) -> Array:
    """The mean over the positions of an array of (rows, any positions, channels)."""
    mask = next((mask for mask in masks if values.ndim == 3 and mask.shape == values.shape[:2]), None)
    if mask is not None:
        return np.where(mask[:, :, None], values, 0).sum(axis=1) / np.maximum(
            mask.sum(axis=1, keepdims=True), 1
        ).astype(values.dtype)
    values = values.reshape(len(values), -1, values.shape[-1] if values.ndim > 1 else 1)
    return values.mean(axis=1, dtype=np.result_type(values.dtype, np.float32))
