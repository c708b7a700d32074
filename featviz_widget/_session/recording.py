"""The commands that add an epoch."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import finite_rows
from .._errors import InputError
from .._layouts.frame import Frame, diverged_frame, frame_scores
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
    if old is not None or not state.model_output.head:
        # Nothing here takes one number for an array, so it is a metric that has the name of a parameter.
        named = {"features": given, "weights": weights, "bias": bias}
        is_bias = weights is not None and not _is_number(weights)
        numbers = {name: each for name, each in named.items() if _is_number(each) and not (name == "bias" and is_bias)}
        given, weights, bias = (None if name in numbers else each for name, each in named.items())
        metrics = {**metrics, **numbers}
    if old is not None and bias is not None and given is None and weights is None:
        raise InputError("The view reads the bias from its model, and a metric named bias must be one number.")
    if callable(given) or hasattr(type(given), "predict") or (old is not None and type(given) is type(old)):
        if weights is not None or bias is not None:
            raise InputError("Pass record() a model or arrays, and not both.")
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


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or (hasattr(value, "shape") and tuple(value.shape) in ((), (1,)))


def record(
    state: State,
    metrics: Mapping[str, Any],
    arrays: tuple[Any, ...] = (),
    steps: Any = 1,
    unit: str = "epoch",
    outputs: list[ModelOutput] | None = None,
) -> State:
    """Add an epoch from the arrays given, or else from the model. With no steps, add only metrics to the last.

    `outputs` are the model's, where it has just been evaluated.
    """
    if state.source.is_taught:
        raise InputError("This view's epochs are rounds of teaching. Call view.teach() for the next.")
    state = _with_first_scores(state)
    timeline, key, values = state.timeline, state.view.key, _parse_metrics(metrics)
    *older, newest = timeline.epochs
    if not isinstance(steps, Integral) or int(steps) < 0:
        raise InputError(f"steps must be a whole number, 0 or more, not {steps!r}.")
    if not steps:
        return replace(state, timeline=timeline.with_epochs((*older, replace(newest, metrics=newest.metrics | values))))
    number, statistics = newest.number + int(steps), state.statistics
    try:
        outputs = _checked(timeline.model_outputs, outputs or _evaluate(state, arrays))
        timeline = replace(timeline, model_outputs=outputs, evaluated_at=number)
        space = state.space and state.space.refreshed()
        evaluated = replace(state, timeline=timeline, space=space)
        frame = evaluated.draw(key)
        epoch = Epoch(number, values, {key: frame}, scores=_scores(evaluated, frame))
    except DivergedError:
        timeline, space = state.timeline, state.space
        epoch = Epoch(number, values, {}, newest.blank or diverged_frame(state.frames[max(state.frames)]))
    else:
        together = zip(statistics, timeline.parts, state.datasets, strict=True)
        statistics = [before.after(number, part, dataset) for before, part, dataset in together]
    if epoch.frames and newest.number == state.timeline.evaluated_at:
        frames = {key: frame.amended(fitted=None) for key, frame in newest.frames.items()}  # it takes no more rows
        layer = state.space if state.space and state.space.compute else None
        newest = replace(newest, frames=frames, outputs=state.timeline.model_outputs, space=layer)
        newest = newest if state.source.keeps_outputs else newest.without_outputs()
    epochs = thinned((*older, newest, epoch), state.history_bytes, {timeline.evaluated_at, state.view.epoch})
    timeline = replace(timeline, statistics=statistics, unit=unit).with_epochs(epochs)
    return replace(state, space=space, timeline=timeline).regrouped()


def _with_first_scores(state: State) -> State:
    """The state that a view was made from is scored only when needed: most views never record."""
    first, *later = state.timeline.epochs
    if later or first.scores:
        return state
    return replace(state, timeline=state.timeline.with_epochs((replace(first, scores=_scores(state)),)))


def _scores(state: State, drawn: Frame | None = None) -> dict[str, float]:
    """Score each output by the model's own threshold. A frame that was just `drawn` already has the shown one's."""
    scores = {}
    for number, (part, dataset) in enumerate(zip(state.timeline.parts, state.datasets, strict=True)):
        if drawn and number == state.output and state.threshold is None:
            own = drawn.scores
        else:
            own = frame_scores(part.predicted, dataset)
        prefix = f"{dataset.output}: " if len(state.datasets) > 1 else ""
        for name, value in own.items():
            caveat = "" if name.startswith(("train ", "test ")) else " (may be training rows)"
            scores[f"{prefix}{name}{caveat}"] = value
    return scores


def metrics_table(state: State) -> pd.DataFrame:
    """The caller's metrics, and then the view's own scores. The caller's keep any name that both have."""
    timeline = _with_first_scores(state).timeline
    index = pd.Index(list(timeline.metrics), name=timeline.unit)
    given, own = (pd.DataFrame(list(lines.values()), index) for lines in (timeline.metrics, timeline.scores))
    return pd.concat([given, own.rename(columns={name: f"{name} (view)" for name in given})], axis=1)


def _evaluate(state: State, arrays: tuple[Any, ...]) -> list[ModelOutput]:
    before = state.timeline.model_outputs
    if any(array is not None for array in arrays):
        features = None if arrays[0] is None else held_features(arrays[0], state.numbering, "features")
        if not before[0].predicts and features is not None and getattr(state.layout, "coords", None) is None:
            outputs = [ModelOutput.unpredicted(features, collected(finite_rows, features), before[0].task)]
        elif len(before) > 1:
            raise InputError("This view can only be recorded from its model. Call record() with metrics alone.")
        else:
            outputs = [updated_output(before[0], features, *arrays[1:])]
        return outputs
    return state.source.evaluate()


def _checked(before: list[ModelOutput], outputs: list[ModelOutput]) -> list[ModelOutput]:
    for then, now in zip(before, outputs, strict=True):
        if now.width != then.width:
            raise InputError(f"The head had {then.width} outputs, but now has {now.width}.")
        if not now.drawn.any():
            raise DivergedError
    return outputs


def _parse_metrics(metrics: Mapping[str, Any]) -> dict[str, float]:
    values = {}
    for name, value in metrics.items():
        try:
            values[name] = float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"The metric {name} must be one number, not {value!r}.") from None
    return values
