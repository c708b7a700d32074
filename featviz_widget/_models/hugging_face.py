"""Hugging Face pipelines, which bring their own transform, and sentence transformers, which have no head."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, finite_rows
from .._data.matching import own_classes
from .._data.pictures import Pictures
from .._data.streams import Signature
from .._data.table import Table
from .._data.tensors import libraries
from .._data.texts import texts_of
from .._errors import InputError
from .embeddings import Layers
from .family import Adapter, Branch, Family, ModelArguments
from .head import unsupported
from .model_output import ModelOutput
from .networks import NetworkFamily
from .plain import PlainModel
from .predictor import Predictor
from .task_inference import task_of_loss


def open_hugging_face(model: Any) -> Family | None:
    if "sentence_transformers" in libraries(model):
        return _Encoder(model) if hasattr(model, "encode") else _CrossEncoder(model)
    return _Pipeline(model) if "transformers" in libraries(model) and hasattr(model, "postprocess") else None


class _Pipeline(NetworkFamily):
    def __init__(self, pipeline: Any) -> None:
        from .pipeline_network import PipelineNetwork

        kinds = {base.__name__ for base in type(pipeline).__mro__}
        self._reads_text = "TextClassificationPipeline" in kinds
        if not self._reads_text and "ImageClassificationPipeline" not in kinds:
            raise unsupported(f"A {type(pipeline).__name__} does not classify whole texts or pictures.")
        self._pipeline = PipelineNetwork(pipeline, self._reads_text)
        super().__init__(self._pipeline)
        self.signature, self.expects = Signature(1), "strings" if self._reads_text else "pictures"

    def candidate_inputs(self, table: Table, transform: Any) -> Iterator[Table]:
        if transform is not None:
            raise InputError("A pipeline has its own transform. Pass pipeline.model with transform=, or leave it out.")
        if not (self._reads_text or isinstance(table, Pictures) or np.ndim(next(iter(table.source))) > 1):
            raise InputError(f"The pipeline reads pictures, but X is {table.describe()}. Pass paths or PIL images.")
        yield self._pipeline.preprocessed(table)

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        task = arguments.task or task_of_loss(self._pipeline.loss("logits")) or "classification"
        (branch,) = super().branches(replace(arguments, task=task))
        if branch.y is None and branch.class_names:
            return [replace(branch, adapter=_WithLabels(branch.adapter, branch.class_names))]
        return [branch]


class _WithLabels:
    """An adapter that predicts the pipeline's own labels, for when no y says how labels are written."""

    def __init__(self, adapter: Adapter, names: list[str]) -> None:
        self.current, self.model, self.layers = adapter, adapter.model, adapter.layers
        self.classes: Array | None = np.array(names)

    def on(self, table: Table, is_more: bool) -> Adapter:
        return self.current.on(table, is_more)

    def evaluate(self) -> ModelOutput:
        return self.current.evaluate()


class _CrossEncoder(PlainModel):
    def predictor(self, arguments: ModelArguments) -> Predictor:
        return _CrossEncoding(self.model, arguments.task)


class _CrossEncoding(Predictor):
    """Calls a `CrossEncoder`'s `predict`, and restores the training mode that the call changes."""

    def running(self) -> AbstractContextManager[None]:
        from .torch_state import in_inference_mode

        return in_inference_mode(self.model)


class _Encoder(Family):
    expects = "strings"

    def __init__(self, model: Any) -> None:
        self._model = model

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        arguments.require_no_layer()
        return [Branch(_Encoding(self._model, arguments), arguments.y)]

    def predictor(self, arguments: ModelArguments) -> Predictor:
        raise unsupported("A sentence transformer predicts nothing, so it has no boundary.")


class _Encoding:
    layers: Layers | None = None

    def __init__(self, model: Any, arguments: ModelArguments) -> None:
        self.model, self.classes, table = model, own_classes(arguments.y, arguments.task), arguments.table
        self._texts, self._absent = texts_of(
            table if table.is_uniform else Table(table.take(np.arange(table.count)), table.count)
        )
        if not all(isinstance(text, str) for text in self._texts):
            raise InputError("A sentence transformer reads one text for each row, but X holds pairs. Pass one of each.")

    def on(self, table: Table, is_more: bool) -> Adapter:
        twin = _Encoding(self.model, ModelArguments(table, {}, None))
        twin.classes = self.classes
        return twin

    def evaluate(self) -> ModelOutput:
        from .torch_state import in_inference_mode

        with in_inference_mode(self.model):
            features = np.asarray(self.model.encode(self._texts, show_progress_bar=False))
        drawn = finite_rows(features) & ~self._absent
        return ModelOutput.unpredicted(features, drawn, "regression" if self.classes is None else "classification")
