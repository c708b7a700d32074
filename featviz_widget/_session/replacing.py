"""Putting a newly trained model in the place of the view's."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._data.table import Table
from .._errors import InputError
from .._models import open_model
from .._models.embeddings import embedder
from .._models.family import Adapter, Branch, ModelArguments
from .._models.model_output import ModelOutput
from .._models.model_runner import ModelRunner
from .sources import ModelSource
from .state import State

_REMEDY = "Make a new view, or compare the two with diff()."


def with_model(state: State, model: Any) -> tuple[State, list[ModelOutput]]:
    """The state that reads that model, and what the model gives, which is not yet recorded."""
    old = state.source.runner_to_replace()
    arguments = cast(ModelArguments, old.arguments)
    if type(model) is not type(old.model):
        raise InputError(
            f"The view shows a {type(old.model).__name__}, and this is a {type(model).__name__}. {_REMEDY}"
        )
    runner = ModelRunner(model, open_model(model), old.transform, arguments)

    def run(table: Table) -> tuple[list[Adapter], list[ModelOutput]]:
        branches = runner.family.branches(replace(arguments, table=table))
        if len(branches) != len(state.source.adapters):
            raise InputError(f"The new model has other outputs than the view's. {_REMEDY}")
        outputs = [_checked_output(state, number, branch) for number, branch in enumerate(branches)]
        return [branch.adapter for branch in branches], outputs

    adapters, outputs = runner.run(state.dataset.table, run)
    state = replace(state, source=ModelSource(runner, adapters))
    if not (space := state.space) or not isinstance(space.choice, str):
        return state, outputs
    if not state.layers or space.choice not in state.layers.named():
        raise InputError(f"The new model has no layer {space.choice!r}. Set view.embedding = None first.")
    return replace(state, space=replace(space, compute=embedder(space.choice, state.layers, state.dataset))), outputs


def _checked_output(state: State, number: int, branch: Branch) -> ModelOutput:
    """What a branch gives, if it means the same as the view's branch of that number."""
    output, names, shown = branch.adapter.evaluate(), list(branch.class_names or ()), list(state.dataset.labels.names)
    shown = shown[: len(names)]  # without any classes that came later
    is_reordered = names != shown and sorted(names) == sorted(shown)
    if is_reordered or not np.array_equal(branch.adapter.classes, state.source.adapters[number].classes):  # type: ignore[arg-type]
        raise InputError(f"The new model has other classes than the view's, or in another order. {_REMEDY}")
    if _kind(output) != _kind(state.timeline.model_outputs[number]):
        raise InputError(f"The new model gives another kind of score than the view's. {_REMEDY}")
    return output


def _kind(output: ModelOutput) -> tuple[str, bool, bool]:
    return output.task, output.separate, output.link == "probability"
