"""Evaluating one output of a network: its features on every row, its head, and what the output means."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array
from .._data.labels import RawLabels
from .._data.table import Table
from .._data.tasks import Task
from .._storage.scratch import scratch
from .embeddings import Layers
from .head import Head, NoHeadError, parse_weights
from .meaning import has_separate_columns, is_for_each_label, meaning
from .model_output import ModelOutput
from .network import Call, Network, batch_rows
from .network_layers import NetworkLayers
from .splitting import NetworkSplit, Splitter, distances
from .verify import classified, verified

_MANY_BATCHES = 20  # enough to repay a trace


class NetworkAdapter:
    classes: Array | None = None

    def __init__(
        self,
        network: Network,
        table: Table,
        output: str,
        split: NetworkSplit,
        y: RawLabels | None,
        task: Task | None,
        layer: Any,
    ) -> None:
        self.model = network.model
        self.network, self.table, self.output, self._layer = network, table, output, layer
        self.layers: Layers | None = NetworkLayers(network, table)
        self._y, self._task = y, task
        self._split: NetworkSplit | None = split

    def on(self, table: Table, is_more: bool) -> "NetworkAdapter":
        twin = copy.copy(self)
        twin.table = self.network.prepared(table)
        twin.layers = NetworkLayers(self.network, twin.table)
        return twin

    def current_split(self) -> NetworkSplit:
        """Training can change what follows the head, as with a learned temperature."""
        return self._split or Splitter(self.network, self.table, self._layer).split(self.output)

    def evaluate(self) -> ModelOutput:
        network = self.network
        with network.inference_mode():
            split = self.current_split()
            try:
                return self._evaluate(split)
            except ValueError:
                if self._split is None:
                    raise
                self._split = None
            finally:
                is_plain = np.array_equal(split.transform.matrix, np.eye(len(split.transform.matrix)))
                self._split = self._split if is_plain else None
        return self.evaluate()

    def _evaluate(self, split: NetworkSplit) -> ModelOutput:
        features, outputs, kernel, bias = self._run_all(split)
        name, transform, usable = self.network.name, split.transform, self.table.complete()
        loss, width = self.network.loss(self.output), outputs.shape[1]
        link, task, cut, is_probability = meaning(name, transform.link, width, loss, self._y, self._task)
        if cut and width > 1 and (is_probability or is_for_each_label(loss) or has_separate_columns(self._y)):
            raise NoHeadError(f"The outputs of {name} are no logits, and are read as they are.")
        weights, bias = kernel @ transform.matrix, bias @ transform.matrix + transform.offset
        if cut and width == 1:  # drawn as the lead of one class over the other, which is zero at the cut
            head = Head(2 * weights, 2 * (bias - cut), link, task, self.table.note)
            output = verified(name, features, head, 2 * (outputs - cut), split.precision, usable)
            return replace(output, link="probability") if is_probability else output
        # Where the loss, not the model, applies the link, the model's outputs are the logits themselves.
        if link != transform.link:
            logits = Head(weights, bias, "identity", "regression")
            outputs = verified(name, features, logits, outputs, split.precision, usable).scores
            return classified(features, Head(weights, bias, link, task, self.table.note), outputs)
        return verified(
            name, features, Head(weights, bias, link, task, self.table.note), outputs, split.precision, usable
        )

    def _run_all(self, split: NetworkSplit) -> tuple[Array, Array, Array, Array]:
        features = outputs = kernel = bias = np.empty(0)
        count, size = self.table.count, batch_rows(self.network, self.table)
        is_many = count >= _MANY_BATCHES * size and self.table.is_uniform
        tap = self.network.fast_pass(split.key, self.output) if is_many else None
        for rows, batch in self.table.groups(size, "Computing features"):
            found = None
            if tap and len(features) and len(rows) == size:
                tap = tap if (found := tap(batch)) else None
            if found:
                inputs, output = found
            else:
                call, inputs, output = self._watched(split, batch)
            output = output.reshape(len(rows), -1).astype(np.float64)
            output = np.exp(output) if split.is_logged else output
            inputs = inputs.reshape(len(output), -1, inputs.shape[-1])
            if not len(features):
                kernel, bias = parse_weights(*call.parameters(), inputs.shape[2])
                features = scratch((count, inputs.shape[2]), np.result_type(inputs.dtype, np.float32))
                outputs = np.empty((count, output.shape[1]))
            if split.pooling == "pick":
                chosen = distances(split.transform, inputs @ kernel + bias, output).argmin(axis=1)
                inputs = inputs[np.arange(len(inputs)), chosen, None]
            features[rows] = inputs[:, 0] if inputs.shape[1] == 1 else inputs.mean(axis=1, dtype=features.dtype)
            outputs[rows] = output
        return features, outputs, kernel, bias

    def _watched(self, split: NetworkSplit, batch: Any) -> tuple[Call, Array, Array]:
        """The head's call, its inputs and the output, from an ordinary pass."""
        taken: list[tuple[Call, Array]] = []

        def keep(call: Call) -> None:
            if call.key == split.key:
                taken.append((call, call.inputs().copy()))

        output = self.network.outputs(batch, keep)[self.output]
        if not taken:
            raise NoHeadError(f"{self.network.name} does not call the same head for every batch.")
        return *taken[0], output
