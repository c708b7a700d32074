"""The adapter of a network that has no linear head: it is drawn from its own scores."""

from typing import Any

import numpy as np
from scipy import special

from .._arrays import Array, finite_rows
from .._data.labels import RawLabels
from .._data.table import Table
from .._data.tasks import Task
from . import scores
from .embeddings import Layers
from .head import unsupported
from .headless import over_rows, with_space
from .model_output import ModelOutput
from .network import Call, Network, batch_rows
from .network_adapter import meaning, task_of_loss
from .network_layers import NetworkLayers
from .splitting import Splitter
from .terms import Terms

_MOST_PLAIN_SCORES = 64  # a wider output that y does not account for is more likely an embedding


class ScoredNetwork:
    def __init__(self, network: Network, table: Table, output: str, y: RawLabels | None, task: Task | None) -> None:
        self.model, self._layers = network.model, NetworkLayers(network, table)
        self.layers: Layers | None = self._layers
        self.classes: Array | None = None
        self.network, self.table, self.output, self._y, self._task = network, table, output, y, task
        self._terms = Terms()

    def on(self, table: Table, is_more: bool) -> "ScoredNetwork":
        twin = ScoredNetwork(self.network, self.network.prepared(table), self.output, self._y, self._task)
        twin.classes, twin._terms = self.classes, Terms(self._terms if is_more else None)
        return twin

    def evaluate(self) -> ModelOutput:
        network, table, taken = self.network, self.table, list[Array]()

        def keep(call: Call) -> None:
            if call.key == key:
                taken[:] = [call.inputs().copy()]

        def run(batch: Any) -> Array:
            return network.outputs(batch, None if key is None else keep)[self.output]

        with network.inference_mode():
            key = Splitter(network, table, None).widest_input(self.output)
            calls = {"outputs": run} | ({} if key is None else {"features": lambda _: taken[0]})
            found, usable = over_rows(table, calls, batch_rows(network, table))
        usable &= table.complete()
        outputs = {"outputs": found["outputs"].reshape(table.count, -1)}
        output = self._terms.output(outputs, lambda each: self._interpreted(each["outputs"]))
        self._task = output.task
        if key is not None:
            features, space = found["features"], "what its last linear layer reads"
        elif layer := self._layers.last_wider(max(2, output.width)):
            features, space = self._layers.features(layer), f"the layer {layer!r}"
        else:
            features, space = self._terms.beside_scores(table, None, output), "their inputs and scores"
        return with_space(output, usable & finite_rows(features), features, space, table.note)

    def _interpreted(self, outputs: Array) -> ModelOutput:
        name, y, loss = self.network.name, self._y, self.network.loss(self.output)
        width, finite = outputs.shape[1], outputs[finite_rows(outputs)].astype(np.float64)
        is_chance = bool(((finite >= 0) & (finite <= 1)).all()) and (
            width == 1 or np.allclose(finite.sum(1), 1, atol=0.02)
        )
        is_logged = width > 1 and np.allclose(special.logsumexp(finite, axis=1), 0, atol=0.03)
        known = 0 if y is None else y.values.shape[1] if y.values.ndim > 1 else len(np.unique(y.values))
        task = self._task or task_of_loss(loss)
        if width > max(_MOST_PLAIN_SCORES, 2 * known) and not (task or is_chance or is_logged):
            raise unsupported(
                f"{name} gives {width} numbers for each row, which look like an embedding. If they are the scores of "
                "classes, pass task='classification'."
            )
        if outputs.dtype.kind != "f" or is_chance:
            output, self.classes = scores.interpreted(name, outputs, task, y)
            return output
        link, task = meaning(name, "identity", width, loss, y, self._task)
        if task == "regression":
            return scores.of_values(outputs)
        if link == "sigmoid" and width > 1:
            return scores.of_several_labels(outputs)
        output = scores.of_scores(outputs, "identity" if link == "identity" else "softmax")
        return scores.following(output, output.predicted)
