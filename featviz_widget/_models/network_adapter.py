"""Evaluating one output of a network: its features on every row, its head, and what the output means."""

import copy
from typing import Any

import numpy as np

from .._arrays import Array
from .._data.labels import RawLabels
from .._data.table import Table
from .._data.tasks import Task
from .._errors import InputError
from .._storage.scratch import scratch
from .embeddings import Layers
from .head import Head, LinkFunction, NoHeadError, parse_weights
from .model_output import ModelOutput
from .network import Call, Network, batch_rows
from .network_layers import NetworkLayers
from .splitting import NetworkSplit, Splitter, distances
from .verify import classified, verified

_MANY_BATCHES = 20  # enough to repay a trace
_LOGIT_LOSSES = ("crossentropy", "bce", "cce")
_SCORE_LOSSES = ("hinge",)
_VALUE_LOSSES = ("meansquared", "meanabsolute", "mse", "mae", "mape", "msle", "huber", "logcosh", "poisson")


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
        link, task = meaning(
            name, transform.link, outputs.shape[1], self.network.loss(self.output), self._y, self._task
        )
        weights, bias = kernel @ transform.matrix, bias @ transform.matrix + transform.offset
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


def task_of_loss(loss: str) -> Task | None:
    if any(part in loss for part in _LOGIT_LOSSES + _SCORE_LOSSES):
        return "classification"
    return "regression" if any(part in loss for part in _VALUE_LOSSES) else None


def meaning(
    name: str, link: LinkFunction, outputs: int, loss: str, y: RawLabels | None, task: Task | None
) -> tuple[LinkFunction, Task]:
    """The link that gives probabilities or values, and the task: from the caller, the loss, then the labels."""
    by_loss, by_labels = task_of_loss(loss), y.likely_task if y else None

    if link != "identity":
        continuous = link == "sigmoid" and by_labels == "regression" and by_loss != "classification"
        return link, task or ("regression" if continuous else "classification")
    columns = y.values[~y.missing] if y and y.values.ndim > 1 and y.values.dtype.kind in "biuf" else None
    are_rivals = not (y and y.is_sets) and (
        columns is None or bool((columns >= 0).all() and np.isin(columns.sum(axis=1).round(2), (0, 1)).all())
    )
    task = task or by_loss or ("classification" if outputs > 1 and are_rivals else by_labels)
    if task is None:
        raise InputError(
            f"The output of {name} is linear, and neither its loss nor y says whether that is a logit or a value. "
            "Pass task='classification' or task='regression'."
        )
    if task == "regression" or any(part in loss for part in _SCORE_LOSSES + _VALUE_LOSSES):
        return link, task
    are_separate = outputs == 1 or "binary" in loss or "bce" in loss or not (are_rivals or by_loss)
    return "sigmoid" if are_separate else "softmax", task
