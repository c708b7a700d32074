"""One output of a network, as a model that is only asked for its predictions."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from .._arrays import Features
from .._data.table import Table
from .._data.tasks import Task
from .answers import FEATURES, Answered, Answers, Ask
from .input_space import InputSpace
from .model_output import ModelOutput
from .network import Call, Network, batch_rows
from .network_layers import NetworkLayers
from .predictor import Predictor
from .reference import checked_answers
from .splitting import NetworkSplit, Splitter


class NetworkPredictor(Predictor):
    is_network = True
    methods = ["predict"]  # noqa: RUF012
    classes = None

    def __init__(self, network: Network, output: str, task: Task | None, split: NetworkSplit | None = None) -> None:
        """Where the network has a head, its `split` says whether the output is logits or probabilities."""
        super().__init__(network.model, task)
        self.network, self.output, self.name = network, output, network.name
        if split:
            self.link = "identity" if split.is_logged else split.transform.link

    @property
    def loss(self) -> str:  # type: ignore[override]
        return self.network.loss(self.output)

    def prepared(self, table: Table) -> Table:
        return self.network.prepared(table)

    def running(self) -> AbstractContextManager[None]:
        return self.network.inference_mode()

    def batch_rows(self, table: Table) -> int:
        return batch_rows(self.network, table)

    def ask_about_all(self, table: Table, ask: Ask) -> Answered:
        answers = checked_answers(self.network, table, self.batch_rows(table), ask, "Predicting")
        return Answered(answers, np.ones(table.count, bool))

    def as_reported(self, output: ModelOutput, answers: Answers) -> ModelOutput:
        return self.network.as_reported(output, answers["predict"])

    def answer(self, methods: Collection[str], batch: Any) -> Answers:
        return {"predict": self.network.outputs(batch)[self.output]}

    def with_features(self, table: Table, space: InputSpace) -> Callable[[Collection[str], Any], Answers]:
        """A function that gives the answers and, from the same pass, the input of the last linear layer."""
        if (key := Splitter(self.network, table, None).widest_input(self.output)) is None:
            return self.answer

        def answer(methods: Collection[str], batch: Any) -> Answers:
            taken: Answers = {}

            def keep(call: Call) -> None:
                if call.key == key:
                    taken[FEATURES] = call.inputs().copy()

            return {"predict": self.network.outputs(batch, keep)[self.output], **taken}

        return answer

    def features(self, table: Table, found: Features, output: ModelOutput, space: InputSpace) -> tuple[Features, str]:
        if found is not None:
            return found, "what its last linear layer reads"
        layers = NetworkLayers(self.network, table)
        if layer := layers.last_wider(max(2, output.width)):
            return layers.features(layer), f"the layer {layer!r}"
        return super().features(table, None, output, space)
