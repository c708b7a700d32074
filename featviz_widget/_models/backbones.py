"""A network with no head, such as a bare encoder: it predicts nothing, and its output is an embedding."""

from typing import Any

import numpy as np

from .._arrays import Array, finite_rows
from .._data.table import Table
from .answers import FEATURES, Answers
from .embeddings import Layers
from .family import Adapter
from .model_output import ModelOutput
from .network import Network, batch_rows
from .network_layers import NetworkLayers, mean_over_positions
from .reference import checked_answers

_HIDDEN = "last_hidden_state"


def embedding_output(network: Network, outputs: dict[str, Array]) -> str | None:
    """Which of its outputs is the embedding, if the network says that it has no head."""
    if _HIDDEN in outputs:
        return _HIDDEN
    return next(iter(outputs)) if len(outputs) == 1 and network.lacks_head() else None


class Backbone:
    def __init__(self, network: Network, table: Table, output: str, classes: Array | None) -> None:
        self._network, self._table, self._output = network, table, output
        self.model, self.classes = network.model, classes
        self.layers: Layers | None = NetworkLayers(network, table)

    def on(self, table: Table, is_more: bool) -> Adapter:
        return Backbone(self._network, self._network.prepared(table), self._output, self.classes)

    def evaluate(self) -> ModelOutput:
        network, table = self._network, self._table

        def ask(batch: Any) -> Answers:
            values, mask = network.outputs(batch)[self._output], network.token_mask(batch)
            values = np.moveaxis(values, 1, -1) if values.ndim > 3 and network.images_channels_first else values
            pooled = mean_over_positions(values, [] if mask is None else [mask])
            return {FEATURES: pooled.astype(np.result_type(pooled.dtype, np.float32), copy=False)}

        with network.inference_mode():
            features = checked_answers(network, table, batch_rows(network, table), ask, "Computing features")[FEATURES]
        drawn = finite_rows(features) & table.complete()
        return ModelOutput.unpredicted(features, drawn, "regression" if self.classes is None else "classification")
