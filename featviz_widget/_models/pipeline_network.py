"""A Hugging Face pipeline as a network: its own call is the reference, and its own labels and scores are shown."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy import special

from .._arrays import Array, Positions
from .._data.pictures import Pictures
from .._data.preprocessed import Batches, PreprocessedTable, by_shape
from .._data.table import Table
from .._data.tensors import to_array
from .._data.texts import Tokenized, tokenized
from .head import UnsupportedModelError, unsupported
from .model_output import ModelOutput
from .output_format import with_winners
from .torch_models import TorchNetwork

_ROUNDING = 1e-4  # of a score


@dataclass(frozen=True)
class _RawRows:
    """A batch for the pipeline's own call."""

    rows: list[Any]


class PipelineNetwork(TorchNetwork):
    def __init__(self, pipeline: Any, reads_text: bool) -> None:
        super().__init__(pipeline.model)
        self._pipeline, self._reads_text, self._batch_size = pipeline, reads_text, pipeline._batch_size or 1
        self._names = [name for _, name in sorted(pipeline.model.config.id2label.items())]
        # Its own call fails on a text that has more tokens than the model has positions.
        has_own_length = {"truncation", "max_length"} & set(pipeline._preprocess_params)
        has_own_length = has_own_length or pipeline._preprocess_params.get("padding") == "max_length"
        cuts = reads_text and self.signature.most_tokens and not has_own_length
        self._options = {"truncation": True, "max_length": self.signature.most_tokens} if cuts else {}

    def preprocessed(self, table: Table) -> Table:
        """The caller's rows, through the pipeline's own `preprocess`."""
        if self._reads_text:
            return tokenized(table, self._pipeline.tokenizer, self._preprocessed, self._batch_size)

        def convert(rows: Positions) -> Batches:
            return by_shape(map(self._preprocessed, _pictures(table, rows)))

        return PreprocessedTable(
            table, table.count, convert=convert, batch_numbers=np.arange(table.count) // self._batch_size
        )

    def _preprocessed(self, row: Any) -> dict[str, Array]:
        inputs = self._pipeline.preprocess(row, **self._pipeline._preprocess_params | self._options)
        return {name: to_array(part)[0] for name, part in inputs.items()}

    def own_batches(self, table: Table, rows: Positions) -> Iterable[tuple[Positions, Any]]:
        raw = [table.texts[row] for row in rows] if isinstance(table, Tokenized) else _pictures(table.source, rows)
        return [(rows, _RawRows(raw))]

    def token_mask(self, batch: Any) -> Array | None:
        if not isinstance(batch, _RawRows):
            return super().token_mask(batch)
        if not self._reads_text:
            return None
        masks = [self._preprocessed(row).get("attention_mask", np.zeros(0)) for row in batch.rows]
        longest = max(map(len, masks))
        is_left = self._pipeline.tokenizer.padding_side == "left"
        gaps = [(longest - len(each), 0) if is_left else (0, longest - len(each)) for each in masks]
        return np.array([np.pad(each, gap) for each, gap in zip(masks, gaps, strict=True)]) != 0

    def _call(self, inputs: Any) -> Any:
        if not isinstance(inputs, _RawRows):
            return self._pipeline._forward(dict(inputs), **self._pipeline._forward_params)
        logits, results = [], []

        def postprocess(outputs: Any, **options: Any) -> Any:
            logits.append(outputs["logits"])
            results.append(result := self._pipeline.postprocess(outputs, **options))
            return copy.deepcopy(result)

        twin = copy.copy(self._pipeline)
        twin.postprocess, twin._num_workers, twin.call_count = postprocess, 0, 0
        if twin(inputs.rows, **self._options) != results:
            raise self._refusal("changes its results after postprocess()")
        return {"logits": torch.cat(logits)}

    def _arguments(self, batch: Any) -> Any:
        return batch if isinstance(batch, _RawRows) else self._tensors(batch, "as they are")

    def loss(self, output: str) -> str:
        """The name of the loss that matches the function that the pipeline applies."""
        function = getattr(self._pipeline._postprocess_params.get("function_to_apply"), "value", None)
        loss = super().loss(output)
        if len(self._names) == 1:
            return "mse" if function == "none" or (loss == "mse" and function is None) else "bce"
        if function == "softmax":
            return "cce"
        return "bce" if function == "sigmoid" and loss == "mse" else loss

    def as_reported(self, output: ModelOutput, logits: Array) -> ModelOutput:
        rows = np.flatnonzero(output.drawn)
        if output.task == "regression" and self.loss("logits") != "mse":  # the caller asked for the logits
            return output
        if output.task == "regression" or output.separate or len(self._names) == 1:
            own = np.array([self._scores(logits[row]) for row in rows]).reshape(logits[rows].shape)
            if not (_are_close(own, logits[rows]) or _are_close(own, special.expit(logits[rows]))):
                raise self._refusal("gives scores that are neither its model's outputs nor their sigmoids")
            return output
        best = [_as_list(self._postprocessed(logits[row]))[0] for row in rows]
        if [each["label"] for each in best] != [self._names[code] for code in output.predicted[rows]]:
            output = self._with_ties_broken(output, logits, rows, [each["label"] for each in best])
        scores = np.array([each["score"] for each in best])
        is_raw = _are_close(scores, logits[rows].max(axis=1))  # which are no probabilities
        if is_raw or (output.confidence is not None and _are_close(scores, output.confidence[rows])):
            return output
        probabilities = np.full(logits.shape, np.nan, np.float32)
        probabilities[rows] = [self._scores(logits[row]) for row in rows]
        return replace(output, probabilities=probabilities)

    def _with_ties_broken(self, output: ModelOutput, logits: Array, rows: Positions, labels: list[str]) -> ModelOutput:
        """Two sigmoids can both round to one. The pipeline then gives the first of them."""
        codes = output.predicted.copy()
        for row, label in zip(rows, labels, strict=True):
            if label == self._names[codes[row]]:
                continue
            scores = self._scores(logits[row])
            if label not in self._names or abs(scores[self._names.index(label)] - scores[codes[row]]) > _ROUNDING:
                raise self._refusal("gives other labels than its model does")
            codes[row] = self._names.index(label)
        return with_winners(output, codes)

    def _postprocessed(self, logits: Array, **options: Any) -> Any:
        from transformers.modeling_outputs import SequenceClassifierOutput

        outputs = SequenceClassifierOutput(logits=torch.tensor(logits[None], dtype=torch.float32))
        return self._pipeline.postprocess(outputs, **self._pipeline._postprocess_params | options)

    def _scores(self, logits: Array) -> Array:
        """The pipeline's score for each output. Of two with one name, the higher logit has the higher score."""
        results = sorted(_as_list(self._postprocessed(logits, top_k=len(logits) + 1)), key=_by_label_and_score)
        outputs = sorted(range(len(logits)), key=lambda code: (self._names[code], logits[code]))
        if [each["label"] for each in results] != [self._names[code] for code in outputs]:
            raise self._refusal("does not give a score for each of its model's labels")
        scores = np.empty(len(logits))
        scores[outputs] = [each["score"] for each in results]
        return scores

    def _refusal(self, cause: str) -> UnsupportedModelError:
        return unsupported(f"This {type(self._pipeline).__name__} {cause}.")


def _pictures(table: Table, rows: Positions) -> list[Any]:
    """A file is opened here, since the pipeline would fetch a path that looks like an address."""
    if not isinstance(table, Pictures):
        taken = table.take(rows)
        return list(table.restore(taken) if table.restore else taken)
    return [table.as_opened(row) for row in rows]


def _as_list(result: Any) -> list[dict[str, Any]]:
    """The best first."""
    return [result] if isinstance(result, dict) else sorted(result, key=lambda each: -each["score"])


def _by_label_and_score(result: dict[str, Any]) -> tuple[str, float]:
    return result["label"], result["score"]


def _are_close(one: Array, other: Array) -> bool:
    return bool(np.allclose(one, other, rtol=_ROUNDING, atol=_ROUNDING))
