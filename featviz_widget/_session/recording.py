"""The commands that add an epoch."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import finite_rows
from .._data.table import Table
from .._layouts.frame import diverged_frame
from .._models import open_model
from .._models.arrays import updated_output
from .._models.embeddings import held_features
from .._models.family import Adapter
from .._models.feeder import Feeder
from .._models.head import DivergedError
from .._models.model_output import ModelOutput
from .._storage.blocks import collected
from .._warn import warn
from .state import State
from .timeline import Epoch, thinned


def record_any(state: State, metrics: Mapping[str, Any], given: Any, weights: Any, bias: Any) -> State:
    """`given` is features, a model that takes the place of the view's, or None."""
    old = state.adapter and state.adapter.model
    if callable(given) or hasattr(type(given), "predict") or (old is not None and type(given) is type(old)):
        if weights is not None or bias is not None:
            raise ValueError("Pass record() a model or arrays, and not both.")
        return record(state if given is old else _with_model(state, given), metrics)
    after = record(state, metrics, (given, weights, bias))
    is_fixed = (
        state.edits
        and old is not None
        and not (metrics or state.dataset.first_added)
        and after.timeline.epochs[-1].frames
    )
    if is_fixed and np.array_equal(state.model_output.scores, after.model_output.scores, equal_nan=True):
        warn("The view's model predicts what it did before. If you trained a new one, call view.record(new_model).")
    return after


def _with_model(state: State, model: Any) -> State:
    old, remedy = state.source.feeder, "Make a new view, or compare the two with diff()."
    if not old or not (problem := old.problem) or state.before or state.boundary:
        raise ValueError(f"Only a view from explore() can record another model. {remedy}")
    if type(model) is not type(old.model):
        raise ValueError(f"The view shows a {type(old.model).__name__}, and this is a {type(model).__name__}. {remedy}")
    feeder, labels = Feeder(model, open_model(model), old.transform, problem), state.dataset.labels

    def opened(table: Table) -> list[Adapter]:
        branches = feeder.family.branches(replace(problem, table=table))
        if len(branches) != len(state.source.adapters):
            raise ValueError(f"The new model has other outputs than the view's. {remedy}")
        for branch, was, then in zip(branches, state.source.adapters, state.timeline.model_outputs, strict=True):
            now, names = branch.adapter.evaluate(), tuple(branch.class_names or ())
            is_reordered = names != tuple(labels.names) and sorted(names) == sorted(labels.names)
            if is_reordered or not np.array_equal(branch.adapter.classes, was.classes):  # type: ignore[arg-type]
                raise ValueError(f"The new model has other classes than the view's, or in another order. {remedy}")
            if (now.task, now.separate, now.link == "probability") != (
                then.task,
                then.separate,
                then.link == "probability",
            ):
                raise ValueError(f"The new model gives another kind of score than the view's. {remedy}")
        return [branch.adapter for branch in branches]

    state = replace(
        state, source=replace(state.source, adapters=feeder.run(state.dataset.table, opened), feeder=feeder)
    )
    if not (space := state.space) or not isinstance(space.choice, str):
        return state
    if not state.layers or space.choice not in state.layers.named():
        raise ValueError(f"The new model has no layer {space.choice!r}. Set view.embedding = None first.")
    return replace(state, space=replace(space, compute=space.computer(state.layers, state.dataset)))


def record(
    state: State, metrics: Mapping[str, Any], arrays: tuple[Any, ...] = (), steps: Any = 1, unit: str = "epoch"
) -> State:
    """From the features, weights and bias given, or with none of them from the model. With no steps, only metrics."""
    timeline, key, values = state.timeline, state.view.key, _parse_metrics(metrics)
    *older, newest = timeline.epochs
    if not isinstance(steps, Integral) or int(steps) < 0:
        raise ValueError(f"steps must be a whole number, 0 or more, not {steps!r}.")
    if not steps:
        return replace(state, timeline=timeline.with_epochs((*older, replace(newest, metrics=newest.metrics | values))))
    number, dynamics = newest.number + int(steps), state.dynamics
    try:
        timeline = replace(timeline, model_outputs=_evaluate(state, arrays), evaluated_at=number)
        space = state.space and state.space.refreshed()
        epoch = Epoch(number, values, {key: replace(state, timeline=timeline, space=space).draw(key)})
    except DivergedError:
        timeline, space = state.timeline, state.space
        epoch = Epoch(number, values, {}, newest.blank or diverged_frame(state.frames[max(state.frames)]))
    else:
        together = zip(dynamics, timeline.parts, state.source.datasets, strict=True)
        dynamics = [before._after(number, part, dataset.labels) for before, part, dataset in together]
    if epoch.frames and newest.number == state.timeline.evaluated_at:
        frames = {key: frame.amended(fitted=None) for key, frame in newest.frames.items()}  # it takes no more rows
        newest = replace(newest, frames=frames, outputs=None if state.boundary else state.timeline.model_outputs)
    epochs = thinned((*older, newest, epoch), state.source.history_bytes, {timeline.evaluated_at, state.view.epoch})
    state = replace(state, space=space, timeline=replace(timeline, dynamics=dynamics, unit=unit).with_epochs(epochs))
    return state.regrouped()


def _evaluate(state: State, arrays: tuple[Any, ...]) -> list[ModelOutput]:
    before = state.timeline.model_outputs
    if any(array is not None for array in arrays):
        features = None if arrays[0] is None else held_features(arrays[0], state.numbering, "features")
        if not before[0].predicts and features is not None and getattr(state.layout, "coords", None) is None:
            outputs = [ModelOutput.unpredicted(features, collected(finite_rows, features), before[0].task)]
        elif len(before) > 1:
            raise ValueError("This view can only be recorded from its model. Call record() with metrics alone.")
        else:
            outputs = [updated_output(before[0], features, *arrays[1:])]
    elif not (outputs := [adapter.evaluate() for adapter in state.source.adapters]):
        raise ValueError("This view has no model to read. Pass record() the new features, weights and bias.")
    for then, now in zip(before, outputs, strict=True):
        if now.width != then.width:
            raise ValueError(f"The head had {then.width} outputs, but now has {now.width}.")
        if not now.drawn.any():
            raise DivergedError
    return outputs


def _parse_metrics(metrics: Mapping[str, Any]) -> dict[str, float]:
    values = {}
    for name, value in metrics.items():
        try:
            values[name] = float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(f"The metric {name} must be one number, not {value!r}.") from None
    return values
