"""A model's scores for many made-up rows, from one call of one method: no features, and none of an adapter's checks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._arrays import Array
from .._data.table import Table
from .answers import ask_in_batches
from .black_box import BlackBox
from .family import Adapter, innermost
from .model_output import ModelOutput
from .model_runner import ModelRunner
from .output_format import OutputFormat
from .predictor import Predictor
from .scored import ScoredModel
from .sklearn_models.adapter import SklearnAdapter

_BATCH_ROWS = 32_768


def quick_scores(adapter: Adapter | None, runner: ModelRunner | None, output: ModelOutput) -> Callable[[Table], Array]:
    """What should give scores like those of `output`, which the caller must check. It may raise anything."""
    adapter = adapter and innermost(adapter)
    if isinstance(adapter, BlackBox):
        return lambda table: adapter.scores(table.source)
    if not runner or not adapter:
        raise NotImplementedError
    if isinstance(adapter, ScoredModel) and adapter.output_format:
        predictor, output_format = adapter.predictor, replace(adapter.output_format, chances=None)
    elif isinstance(adapter, SklearnAdapter):
        predictor, output_format = Predictor(adapter.model, None), _format_of(adapter, output)
    else:
        return lambda table: adapter.on(runner.preprocessed(table), True).evaluate().scores

    def scores(rows: Table) -> Array:
        table = predictor.prepared(runner.preprocessed(rows))
        batches = table.groups(predictor.batch_rows(table) or _BATCH_ROWS)
        with predictor.running():
            order, answers = ask_in_batches(batches, partial(predictor.answer, [output_format.method]))
        return output_format.as_scored(answers).scores[np.argsort(order)]

    return scores


def _format_of(adapter: SklearnAdapter, output: ModelOutput) -> OutputFormat:
    if output.task == "regression":
        return OutputFormat(output.task, "predict", "values")
    if output.link != "probability" and hasattr(adapter.model, "decision_function"):
        return OutputFormat(output.task, "decision_function", "scores")
    return OutputFormat(output.task, "predict_proba", "probabilities", has_zeros=output.link == "probability")
