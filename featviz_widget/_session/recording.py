"""The commands that add an epoch."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import finite_rows
from .._layouts.frame import diverged_frame
from .._models.arrays import updated_output
from .._models.embeddings import held_features
from .._models.head import DivergedError
from .._models.model_output import ModelOutput
from .._storage.blocks import collected
from .._warn import warn
from .replacing import with_model
from .state import State
from .timeline import Epoch, thinned


def record_any(state: State, metrics: Mapping[str, Any], given: Any, weights: Any, bias: Any) -> State:
    """`given` is features, a model that takes the place of the view's, or None."""
    old = state.adapter and state.adapter.model
    if callable(given) or hasattr(type(given), "predict") or (old is not None and type(given) is type(old)):
        if weights is not None or bias is not None:
            raise ValueError("Pass record() a model or arrays, and not both.")
        state, outputs = (state, None) if given is old else with_model(state, given)
        return record(state, metrics, outputs=outputs)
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


def record(
    state: State,
    metrics: Mapping[str, Any],
    arrays: tuple[Any, ...] = (),
    steps: Any = 1,
    unit: str = "epoch",
    outputs: list[ModelOutput] | None = None,
) -> State:
    """From the features, weights and bias given, or with none of them from the model. With no steps, only metrics.

    `outputs` are the model's, where it has just been evaluated.
    """
    timeline, key, values = state.timeline, state.view.key, _parse_metrics(metrics)
    *older, newest = timeline.epochs
    if not isinstance(steps, Integral) or int(steps) < 0:
        raise ValueError(f"steps must be a whole number, 0 or more, not {steps!r}.")
    if not steps:
        return replace(state, timeline=timeline.with_epochs((*older, replace(newest, metrics=newest.metrics | values))))
    number, dynamics = newest.number + int(steps), state.dynamics
    try:
        outputs = _checked(timeline.model_outputs, outputs or _evaluate(state, arrays))
        timeline = replace(timeline, model_outputs=outputs, evaluated_at=number)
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
    return outputs


def _checked(before: list[ModelOutput], outputs: list[ModelOutput]) -> list[ModelOutput]:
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
