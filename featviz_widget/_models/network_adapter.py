"""Evaluating one output of a network: its features on every row, its head, and what the output means."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array
from .._data.labels import RawLabels
from .._data.table import Table
from .._data.tasks import Task
from .answers import FEATURES, Answers
from .embeddings import Layers
from .head import Head, NoHeadError, parse_weights
from .model_output import ModelOutput
from .network import Activation, Call, Network, batch_rows, row_count
from .network_layers import NetworkLayers
from .reference import MANY_BATCHES, checked_answers
from .splitting import NetworkSplit, Splitter, distances
from .task_inference import has_separate_columns, infer_link_and_task, is_for_each_label
from .verify import classified, verified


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
        """The split as it is now. Training can change what follows the head, as with a learned temperature."""
        return self._split or Splitter(self.network, self.table, self._layer).split(self.output)

    def evaluate(self) -> ModelOutput:
        network = self.network
        with network.inference_mode():
            split = self.current_split()
            try:
                features, outputs, kernel, bias = self._run_all(split)
                output = self._verified(split, features, outputs, kernel, bias)
                return replace(network.as_reported(output, outputs), origin="learned")
            except ValueError:
                if self._split is None:
                    raise
                self._split = None
            finally:
                is_plain = np.array_equal(split.transform.matrix, np.eye(len(split.transform.matrix)))
                self._split = self._split if is_plain else None
        return self.evaluate()

    def _verified(
        self, split: NetworkSplit, features: Array, outputs: Array, kernel: Array, bias: Array
    ) -> ModelOutput:
        name, transform, usable = self.network.name, split.transform, self.table.complete()
        loss, width = self.network.loss(self.output), outputs.shape[1]
        link, task, cut, is_probability = infer_link_and_task(name, transform.link, width, loss, self._y, self._task)
        if cut and width > 1 and (is_probability or is_for_each_label(loss) or has_separate_columns(self._y)):
            raise NoHeadError(f"The outputs of {name} are no logits, and are read as they are.")
        weights, bias = kernel @ transform.matrix, bias @ transform.matrix + transform.offset
        if cut and width == 1:  # drawn as the lead of one class over the other, which is zero at the cut
            head = Head(2 * weights, 2 * (bias - cut), link, task)
            output = verified(name, features, head, 2 * (outputs - cut), split.precision, usable)
            return replace(output, link="probability") if is_probability else output
        # Where the loss, not the model, applies the link, the model's outputs are the logits themselves.
        if link != transform.link:
            logits = Head(weights, bias, "identity", "regression")
            outputs = verified(name, features, logits, outputs, split.precision, usable).scores
            return classified(features, Head(weights, bias, link, task), outputs)
        return verified(name, features, Head(weights, bias, link, task), outputs, split.precision, usable)

    def _run_all(self, split: NetworkSplit) -> tuple[Array, Array, Array, Array]:
        """Every row's features and output, and the head's kernel and bias."""
        network, table, size = self.network, self.table, batch_rows(self.network, self.table)
        parameters: list[Array] = []

        def answers(inputs: Array, output: Array) -> Answers:
            output = output.reshape(len(output), -1).astype(np.float64)
            output = np.exp(output) if split.is_logged else output
            return {"predict": output, FEATURES: _pooled(split, inputs, output, *parameters)}

        def ask(batch: Any) -> Answers:
            call, inputs, output = self._watched(split, batch)
            if not parameters:
                parameters.extend(parse_weights(*call.parameters(), inputs.shape[-1]))
            return answers(inputs, output)

        def faster(batch: Any) -> Answers:
            is_ready = parameters and row_count(batch) == size  # a trace is for one size
            return answers(*tap(batch)) if tap and is_ready else ask(batch)

        is_many = table.count >= MANY_BATCHES * size and table.is_uniform
        tap = network.fast_pass(split.key, self.output, table.probe(1)) if is_many else None
        found = checked_answers(network, table, size, ask, "Computing features", faster if tap else None)
        return found[FEATURES], found["predict"], parameters[0], parameters[1]

    def layers_around_head(self, names: list[str]) -> tuple[str | None, str | None]:
        """Of those layers: the first to end once the head is called, and the last before it if that gives its input."""
        network, read = self.network, list[Array]()
        before: list[tuple[str, Array]] = []
        after: list[str] = []

        def keep(activation: Activation) -> None:
            if activation.name in names and read:
                after.append(activation.name)
            elif activation.name in names:
                before[:] = [(activation.name, activation.values().copy())]

        with network.inference_mode():
            key = self.current_split().key
            with network.watching_layers(keep):
                network.outputs(
                    self.table.probe(2), lambda call: read.append(call.inputs()) if call.key == key else None
                )
        is_input = before and read and np.array_equal(before[0][1].ravel(), read[0].ravel())
        return next(iter(after), None), before[0][0] if is_input else None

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


def _pooled(split: NetworkSplit, inputs: Array, output: Array, kernel: Array, bias: Array) -> Array:
    """The head's inputs at the position that the model chose, or their average."""
    inputs = inputs.reshape(len(output), -1, inputs.shape[-1])
    dtype = np.result_type(inputs.dtype, np.float32)
    if split.pooling == "pick":
        chosen = distances(split.transform, inputs @ kernel + bias, output).argmin(axis=1)
        inputs = inputs[np.arange(len(inputs)), chosen, None]
    return inputs[:, 0].astype(dtype, copy=False) if inputs.shape[1] == 1 else inputs.mean(axis=1, dtype=dtype)
