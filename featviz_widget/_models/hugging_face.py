"""Hugging Face pipelines, which bring their own transform, and sentence transformers, which have no head."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, finite_rows
from .._data.feeding import feedings, texts_of, tokenized
from .._data.matching import own_classes
from .._data.pictures import Pictures
from .._data.previews import ImagePreviews, parse_previews
from .._data.streams import Signature
from .._data.table import Table
from .._data.tensors import libraries
from .._errors import InputError
from .embeddings import Layers
from .family import Adapter, Branch, Family, Problem
from .head import unsupported
from .model_output import ModelOutput
from .networks import NetworkFamily
from .plain import PlainModel
from .predictor import Predictor

_CHECKED_ROWS = 4


def open_hugging_face(model: Any) -> Family | None:
    if "sentence_transformers" in libraries(model):
        return _Encoder(model) if hasattr(model, "encode") else PlainModel(model)
    return _Pipeline(model) if "transformers" in libraries(model) and hasattr(model, "postprocess") else None


class _Pipeline(NetworkFamily):
    def __init__(self, pipeline: Any) -> None:
        from .torch_models import TorchNetwork

        kinds = {base.__name__ for base in type(pipeline).__mro__}
        self._pipeline, self._is_text = pipeline, "TextClassificationPipeline" in kinds
        if not self._is_text and "ImageClassificationPipeline" not in kinds:
            raise unsupported(f"A {type(pipeline).__name__} does not classify whole texts or pictures.")
        super().__init__(TorchNetwork(pipeline.model))
        self.signature, self.expects = Signature(1), "strings" if self._is_text else "pictures"

    def feedings(self, table: Table, transform: Any) -> Iterator[Table]:
        if transform is not None:
            raise InputError("A pipeline has its own transform. Pass pipeline.model with transform=, or leave it out.")
        if self._is_text:
            yield tokenized(table, self._pipeline.tokenizer, **self._pipeline._preprocess_params)
            return
        if not isinstance(table, Pictures):
            previews = parse_previews(table)
            if not isinstance(previews, ImagePreviews):
                raise InputError(f"The pipeline reads pictures, but X is {table.describe()}. Pass paths or PIL images.")
            table = Pictures(previews.whole(np.arange(table.count)), table.count)
        yield from feedings(table, self._pipeline.image_processor, None)

    def branches(self, problem: Problem) -> list[Branch]:
        is_value = getattr(self._pipeline.model.config, "problem_type", None) == "regression"
        (branch,) = super().branches(replace(problem, task=problem.task or (None if is_value else "classification")))
        return [replace(branch, adapter=_Checked(branch, self, problem.table))]

    def own(self, table: Table, rows: Array) -> list[dict[str, Any]]:
        """What the pipeline itself says of some rows."""
        from .torch_state import in_inference_mode

        with in_inference_mode(self._pipeline.model):
            if not self._is_text:
                return [self._pipeline(table.source.picture(row).convert("RGB"), top_k=1)[0] for row in rows]
            columns = texts_of(table.source)[0]
            texts = [dict(zip(("text", "text_pair"), (each[row] for each in columns), strict=False)) for row in rows]
            options = {"truncation": True} | self._pipeline._preprocess_params
            return [each[0] for each in self._pipeline(texts, top_k=1, **options)]


class _Checked:
    """The pipeline's model, checked against the pipeline on a few rows."""

    def __init__(self, branch: Branch, family: _Pipeline, table: Table) -> None:
        self.current: Adapter = branch.adapter
        self.model, self.layers = branch.adapter.model, branch.adapter.layers
        self._family, self._table, self._names = family, table, self.model.config.id2label
        is_named = branch.y is None and branch.class_names
        self.classes: Array | None = np.array(branch.class_names) if is_named else None

    def on(self, table: Table, is_more: bool) -> Adapter:
        return self.current.on(table, is_more)

    def evaluate(self) -> ModelOutput:
        output = self.current.evaluate()
        if output.class_count == len(self._names) and not output.separate and (sure := output.confidence) is not None:
            rows = np.flatnonzero(output.drawn & (sure > 0.51))[:_CHECKED_ROWS]
            own = [each["label"] for each in self._family.own(self._table, rows)] if len(rows) else []
            if own != [self._names[code] for code in output.predicted[rows].tolist()]:
                raise unsupported("The pipeline gives other labels than its model does.")
        return output


class _Encoder(Family):
    expects = "strings"

    def __init__(self, model: Any) -> None:
        self._model = model

    def branches(self, problem: Problem) -> list[Branch]:
        problem.require_no_layer()
        return [Branch(_Encoding(self._model, problem), problem.y)]

    def predictor(self, problem: Problem) -> Predictor:
        raise unsupported("A sentence transformer predicts nothing, so it has no boundary.")


class _Encoding:
    layers: Layers | None = None

    def __init__(self, model: Any, problem: Problem) -> None:
        self.model, self.classes, table = model, own_classes(problem.y, problem.task), problem.table
        (self._texts, *_), self._absent = texts_of(
            table if table.is_uniform else Table(table.take(np.arange(table.count)), table.count)
        )

    def on(self, table: Table, is_more: bool) -> Adapter:
        twin = _Encoding(self.model, Problem(table, {}, None))
        twin.classes = self.classes
        return twin

    def evaluate(self) -> ModelOutput:
        from .torch_state import in_inference_mode

        with in_inference_mode(self.model):
            features = np.asarray(self.model.encode(self._texts, show_progress_bar=False))
        drawn = finite_rows(features) & ~self._absent
        return ModelOutput.unpredicted(features, drawn, "regression" if self.classes is None else "classification")
