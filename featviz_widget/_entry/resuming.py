"""Giving a loaded run its model back, so that it can record and take rows again."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._data.edited_y import given_y
from .._data.fingerprint import Fingerprint
from .._data.joining import sampled_table
from .._data.sources import parse_targets
from .._errors import InputError
from .._layouts.boundary.layout import PlaneOptions
from .._layouts.boundary.surface import Grid
from .._layouts.frame import Frame
from .._layouts.layout import LayoutKey
from .._models import open_model
from .._models.family import ModelArguments
from .._models.head import Head
from .._models.model_output import ModelOutput
from .._models.model_runner import ModelRunner
from .._session.recording import record
from .._session.replacing import reading_from, require_same_meaning
from .._session.sources import TaughtSource
from .._session.state import State
from .boundary_session import boundary_session
from .sessions import ViewOptions

_ROUNDING = 1e-4  # of an axis's range, or of the largest score


def resumed(state: State, model: Any, X: Any, transform: Any, layer: Any) -> State:
    """The epochs stay as they were recorded, whatever the model predicts now."""
    recipe = state.source.recipe()
    if state.source.earlier_predictions() is not None:
        raise InputError("This run is a diff of two models, so it cannot go on with one. Load it without model=.")
    if recipe.get("has_transform") and transform is None:
        raise InputError("This run's rows went through a transform, which a file cannot hold. Pass it as transform=.")
    runner = ModelRunner(model, open_model(model, recipe.get("answers")), transform)
    state = _with_rows(state, runner, X)
    if state.source.plots_columns:
        return _with_boundary(state, runner)
    dataset = state.dataset
    task = dataset.labels.task if len(state.timeline.model_outputs) == 1 else None
    layer = recipe.get("layer") if layer is None else layer
    runner.arguments = ModelArguments(
        dataset.table, _targets(state), task, layer, recipe.get("output"), recipe.get("answers")
    )
    if state.source.is_taught:
        return _with_encoder(state, runner)
    state, outputs = reading_from(state, runner)
    if all(map(_are_alike, state.timeline.model_outputs, outputs)):
        recorded = zip(state.timeline.model_outputs, outputs, strict=True)
        outputs = [new if old.features is None else old for old, new in recorded]
        return _with_fitted_axes(replace(state, timeline=replace(state.timeline, model_outputs=outputs)))
    return state  # `add` refuses until this model is recorded


def _with_encoder(state: State, runner: ModelRunner) -> State:
    """A taught head stays on top, so the model must give the features that it was taught on."""
    old = state.model_output
    untaught = replace(state, timeline=replace(state.timeline, model_outputs=[old.untaught()]))
    reading, (new,) = reading_from(untaught, runner)
    again = ModelOutput.of_taught(new.features, cast(Head, old.head), new.drawn, like=old)
    if not _are_alike(old, again):
        raise InputError("This model gives other features than the run's head was taught on. Load it without model=.")
    timeline = replace(state.timeline, model_outputs=[again if old.features is None else old])
    return replace(reading, source=TaughtSource(reading.source), timeline=timeline)


def _with_rows(state: State, runner: ModelRunner, X: Any) -> State:
    """With X in the form that the model reads: the file's own, or the caller's if those are the same rows."""
    dataset, numbering = state.dataset, state.numbering
    if X is None and dataset.lacks_X:
        raise InputError("This file does not hold X, which was too large or not an array. Pass the same rows as X=.")
    has_display = state.source.recipe().get("has_display", dataset.display is not None)
    table = runner.parse(dataset.table.give(np.arange(dataset.count)) if X is None else X, None, has_display).table
    if X is not None:
        if table.count != numbering.total:
            raise InputError(
                f"The run has {numbering.total:,} rows, with any that were added, and X has {table.count:,}."
            )
        table = table.copied() if numbering.sample is None else sampled_table(table, numbering.sample)
        is_checkable = state.fingerprint.is_known or not dataset.lacks_X
        if is_checkable and Fingerprint().of(replace(dataset, table=table)) != state.fingerprint.of(dataset):
            raise InputError("X is not the rows that this run was made with, or they are in another order.")
    display = dataset.display if has_display else None  # otherwise it only stood in for X's previews
    datasets = [replace(each, table=table, display=display, lacks_X=False) for each in state.datasets]
    return replace(state, datasets=datasets)


def _targets(state: State) -> dict[Any, Any]:
    """The labels, from which a model's family may tell what kind of output it has."""
    datasets, count = state.datasets, state.dataset.count
    if len(state.timeline.model_outputs) == 1:
        y = given_y(datasets, 0)
        return parse_targets(y and y.source, count)
    ys = {dataset.output: given_y(datasets, number) for number, dataset in enumerate(datasets)}
    return parse_targets({name: y.source for name, y in ys.items() if y}, count)


def _are_alike(old: ModelOutput, new: ModelOutput) -> bool:
    return np.allclose(old.scores, new.scores, rtol=0, atol=_ROUNDING * np.nanmax(np.abs(old.scores)), equal_nan=True)


def _with_fitted_axes(state: State) -> State:
    """A file has the rows' places, and not the axes that gave them, which added rows must share."""
    frames = state.timeline.epoch(state.timeline.evaluated_at).frames
    again = {key: state.draw(key) for key in frames if not state.source.layouts[key.mode].is_map}
    return _with_frames(state, {key: _refitted(frames[key], frame) for key, frame in again.items()})


def _refitted(saved: Frame, again: Frame) -> Frame:
    return saved.amended(fitted=again.fitted) if _have_same_places(saved, again) else again


def _have_same_places(saved: Frame, again: Frame) -> bool:
    return all(
        np.allclose(old, new, rtol=0, atol=_ROUNDING * (high - low), equal_nan=True)
        for old, new, (low, high) in zip(saved.columns, again.columns, saved.bounds, strict=True)
    )


def _with_frames(state: State, frames: dict[LayoutKey, Frame]) -> State:
    """In place of those of the epoch last evaluated."""
    timeline = state.timeline
    epochs = tuple(
        replace(epoch, frames=epoch.frames | frames) if epoch.number == timeline.evaluated_at else epoch
        for epoch in timeline.epochs
    )
    return replace(state, timeline=replace(timeline, epochs=epochs))


def _with_boundary(state: State, runner: ModelRunner) -> State:
    dataset, grid, key = state.dataset, state.source.recipe().get("grid"), state.view.key
    if not grid or dataset.first_added:
        raise InputError(
            "This decision boundary cannot go on: it was refitted, had rows added, or is from an earlier release. "
            "Load it without model=, or make a new one."
        )
    rows, y = dataset.table.give(np.arange(dataset.count)), given_y(state.datasets, 0)
    options = ViewOptions(test=dataset.held_out, task=dataset.labels.task, transform=runner.transform)
    through = key.options_as(PlaneOptions).through
    fresh = boundary_session(runner.model, rows, y and y.source, options, Grid(**grid), state.plane, through).state
    (output,) = fresh.timeline.model_outputs
    require_same_meaning(state, 0, output, fresh.source.adapters[0].classes, None)
    state = replace(state, source=fresh.source)
    if not _are_alike(state.timeline.model_outputs[0], output):
        return record(state, {})  # a zoom asks the model, so the picture must be of this one
    frames = state.timeline.epoch(state.timeline.evaluated_at).frames
    return _with_frames(state, {each: _refitted(frames[each], state.draw(each)) for each in frames})
