"""The command that adds an epoch."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from .._arrays import finite_rows
from .._layouts.frame import diverged_frame
from .._models.arrays import updated_output
from .._models.embeddings import held_features
from .._models.head import DivergedError
from .._models.model_output import ModelOutput
from .._storage.blocks import collected
from .state import State
from .timeline import Epoch, thinned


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
