"""Putting a newly trained model in the place of the view's."""

from dataclasses import replace
from typing import Any, cast

from .._arrays import Array
from .._data.table import Table
from .._errors import InputError
from .._models import open_model
from .._models.embeddings import embedder
from .._models.family import Adapter, ModelArguments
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
    return reading_from(state, ModelRunner(model, open_model(model, arguments.answers), old.transform, arguments))


def reading_from(state: State, runner: ModelRunner) -> tuple[State, list[ModelOutput]]:
    """Like `with_model`, for a view that may have had none."""
    arguments = cast(ModelArguments, runner.arguments)

    def run(table: Table) -> tuple[list[Adapter], list[ModelOutput]]:
        branches = runner.family.branches(replace(arguments, table=table))
        if len(branches) != len(state.timeline.model_outputs):
            raise InputError(f"The new model has other outputs than the view's. {_REMEDY}")
        outputs = [branch.adapter.evaluate() for branch in branches]
        for number, (branch, output) in enumerate(zip(branches, outputs, strict=True)):
            require_same_meaning(state, number, output, branch.adapter.classes, branch.class_names)
        return [branch.adapter for branch in branches], outputs

    adapters, outputs = runner.run(state.dataset.table, run)
    state = replace(state, source=ModelSource(runner, adapters))
    if not (space := state.space) or not isinstance(space.choice, str):
        return state, outputs
    if not state.layers or space.choice not in state.layers.named():
        raise InputError(f"The new model has no layer {space.choice!r}. Set view.embedding = None first.")
    return replace(state, space=replace(space, compute=embedder(space.choice, state.layers, state.dataset))), outputs


def require_same_meaning(
    state: State, number: int, output: ModelOutput, classes: Array | None, class_names: list[str] | None
) -> None:
    """Refuse a head's output, unless its scores mean what those of the view's head of that number do."""
    outputs = state.timeline.model_outputs
    old, labels = outputs[number], state.datasets[sum(len(each.parts) for each in outputs[:number])].labels
    names = list(class_names or ())
    shown = list(labels.names[: len(names)])  # without any classes that came later
    is_reordered = names != shown and sorted(names) == sorted(shown)
    has_other_classes = False
    if classes is not None and old.predicts and labels.task == "classification" and not old.separate:
        has_other_classes = classes.tolist() != labels.values[: labels.model_count].tolist()
    if is_reordered or has_other_classes:
        raise InputError(f"The new model has other classes than the view's, or in another order. {_REMEDY}")
    if _kind(output) != _kind(old):
        raise InputError(f"The new model gives another kind of score than the view's. {_REMEDY}")
    if output.width != old.width:
        raise InputError(f"The head had {old.width} outputs, but now has {output.width}. {_REMEDY}")


def _kind(output: ModelOutput) -> tuple[str, bool, bool]:
    return output.task, output.separate, output.link == "probability"
