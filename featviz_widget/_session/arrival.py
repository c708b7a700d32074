"""New rows: checked, run through the model and placed in the picture as it stands, at a cost that ignores its size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._analysis.colours import Colours, on_scale_of
from .._analysis.unlike import Seen
from .._arrays import Features, Positions, counted, evenly, finite_rows, frozen, listed
from .._data.dataset import Dataset, Inputs, parse_inputs
from .._data.joining import blank, conformed
from .._data.labels import NO_LABEL, RawLabels
from .._data.parsed import ParsedX
from .._data.sampling import check_count, sampled_table
from .._data.table import Table, parse_table
from .._errors import InputError
from .._layouts.boundary.layout import LiveBoundary
from .._layouts.frame import Frame, undrawn_notes
from .._layouts.layout import LayoutKey, Request
from .._models.arrays import parse_features, updated_output
from .._models.failures import first_accepted
from .._models.family import Adapter
from .._models.model_output import ModelOutput
from .._warn import warn
from .state import State


@dataclass(frozen=True, eq=False)
class Arrival:
    """All that a state has for its rows, for the new rows alone."""

    start: int  # the first of them, among the rows held
    positions: Positions  # among the caller's
    name: str | None
    datasets: list[Dataset]
    outputs: list[ModelOutput]
    embedded: Features
    frames: dict[LayoutKey, Frame]  # of the epoch last evaluated. `continued` says what is about all rows so far
    colours: Colours | None  # None if all the rows must be coloured afresh
    seen: Seen  # the next arrival's too


def arrive(state: State, last: Arrival | None, X: Any, y: Any, display: Any, name: Any) -> Arrival:
    """`last` is the latest arrival that is not yet part of the state."""
    old, feeder, key = state.dataset, state.source.feeder, state.view.key
    if name is not None and (not isinstance(name, str) or not name.strip()):
        raise InputError(f"A group's name must be text that is not blank, not {name!r}.")
    epoch = state.timeline.epoch(state.timeline.evaluated_at)
    if state.before:
        raise InputError("A view of two models cannot take new rows. Call diff() on all of them.")
    if not (feeder or state.source.takes_features):
        raise InputError(
            "This view has no model to run on new rows: it was loaded from a file, or made from probabilities. "
            "Make a new view of them all."
        )
    parsed = feeder.parse(X, y, display is not None) if feeder else ParsedX(parse_table(X), y)
    inputs, targets = parse_inputs(
        replace(parsed, table=conformed(parsed.table, old.table, "X")), None, display, None, None
    )
    count = inputs.table.count
    start, total = (
        (last.start + len(last.positions), int(last.positions[-1]) + 1) if last else (old.count, state.numbering.total)
    )
    check_count(start + count, None)
    if inputs.display and not old.display:
        raise InputError("The view was made without display=, so the new rows cannot have one.")
    shown = old.display and (
        conformed(inputs.display, old.display, "display") if inputs.display else blank(old.display, count)
    )
    extras = old.extras and (conformed(inputs.extras, old.extras, "X") if inputs.extras else blank(old.extras, count))
    adapters, outputs = _evaluated(state, inputs.table)
    inputs = replace(inputs, held_out=np.ones(count, bool), display=shown, extras=extras, own_names=None)
    datasets = _datasets(state, inputs, targets, outputs)
    output = [part for each in outputs for part in each.parts][state.output]
    layers = adapters[0].layers if adapters else None
    embedded = state.space.computer(layers, datasets[state.output])() if state.space else None
    seen = (
        last.seen if last else Seen(state.embedded, old.table, np.flatnonzero(state.embedded.drawn[: old.first_added]))
    )
    unlike = seen.unlike(output.in_space(embedded, finite_rows(embedded)) if state.space else output, inputs.table)
    datasets = [replace(each, unlike=frozen(unlike) if unlike.any() else None) for each in datasets]
    dataset, frames = datasets[state.output], {}
    for each, frame in epoch.frames.items():
        if each.output == key.output and each.embedding in (None, state.space_name):
            before = continued(frame, last.frames[each]) if last else frame
            frames[each] = _placed(state, each, before, output, dataset, embedded)
    for note in (*dataset.notes, *undrawn_notes(output.drawn | dataset.unreadable)):
        warn(note)
    if state.boundary and (lost := int((output.drawn & ~frames[key].drawn).sum())):
        warn(f"This plane has no place for {counted(lost, 'new row')} with a gap or a new category on its axes.")
    positions, colours = frozen(np.arange(total, total + count)), _coloured(state.view.colours, dataset)
    return Arrival(start, positions, name, datasets, outputs, embedded, frames, colours, seen)


def continued(frame: Frame, last: Frame, **changes: Any) -> Frame:
    """With what the frame of the last rows to arrive says about all the rows. js/state/arrivals.ts does the same."""
    shared = {name: getattr(last, name) for name in ("background", "bounds", "caption", "notes", "tag", "fitted")}
    return frame.amended(**shared | changes)


def _coloured(old: Colours, dataset: Dataset) -> Colours | None:
    if old.cells is None or old.key == "custom":
        return old.blank(dataset.count)
    if not old.key.startswith("column:") or not (found := dataset.named_columns.get(old.key.removeprefix("column:"))):
        return None
    frame, number = found
    return on_scale_of(old, frame.measures(np.arange(dataset.count), [number])[0])


def _evaluated(state: State, table: Table) -> tuple[list[Adapter], list[ModelOutput]]:
    feeder, olds = state.source.feeder, state.timeline.model_outputs
    if not feeder:
        features = parse_features(table.source)
        if olds[0].predicts:
            return [], [updated_output(olds[0], features, None, None)]
        return [], [ModelOutput.unpredicted(features, finite_rows(features), olds[0].task)]
    if isinstance(state.boundary, LiveBoundary):
        state.boundary.surface.box.require_unchanged()
        box = state.boundary.surface.box_for(table)
        return [box], [first_accepted(feeder.model, feeder.family, table, [table], lambda _: box.evaluate())]

    def run(fed: Table) -> tuple[list[Adapter], list[ModelOutput]]:
        adapters = [adapter.on(fed, True) for adapter in state.source.adapters]
        return adapters, [adapter.evaluate() for adapter in adapters]

    rows = evenly(state.dataset.count, 16)
    if len(rows := rows[np.all([~np.isnan(each.scores[rows, 0]) for each in olds], axis=0)][:4]):
        for old, now in zip(olds, feeder.run(sampled_table(state.dataset.table, rows), run)[1], strict=True):
            was, is_moved = old.scores[rows], old.link == "identity" and old.class_count and not old.head
            if not (
                np.array_equal(now.predicted, old.predicted[rows])
                if is_moved
                else np.allclose(now.scores, was, 0, 0.02 * np.abs(was).max())
            ):
                raise InputError(
                    "The model has changed since it was last drawn. Call view.record(), and then add the rows."
                )
    return feeder.run(table, run)


def _datasets(state: State, inputs: Inputs, targets: dict[Any, RawLabels], outputs: list[ModelOutput]) -> list[Dataset]:
    datasets: list[Dataset] = []
    for output in outputs:
        like = state.source.datasets[len(datasets)]
        labels, given = like.labels, targets.get(None, targets.get(like.output))
        if output.separate:
            datasets += replace(inputs, y=given).for_each_output(output.width, bool(labels.names), "")[0]
            continue
        classes = labels.values if labels.task == "classification" else None
        if given and classes is not None and given.values.ndim == 1:
            known = {*classes.tolist(), *labels.names, *NO_LABEL}
            if unknown := [label for label in np.unique(given.values[~given.missing]).tolist() if label not in known]:
                raise InputError(f"y holds {listed(unknown)}, but the view's classes are {listed(classes, 12)}.")
            is_marker = np.isin(given.values, [each for each in NO_LABEL if each not in classes.tolist()])
            given = replace(given, missing=given.missing | is_marker)
        named = replace(inputs, y=given, class_names=list(labels.names) or None)
        datasets.append(named.matched(None if classes is None else len(classes), classes, output.predicted)[0])
    return datasets


def _placed(
    state: State, key: LayoutKey, old: Frame, output: ModelOutput, dataset: Dataset, embedded: Features
) -> Frame:
    first, layout = state.timeline.parts[key.output], state.source.layouts[key.mode]
    if key.threshold is not None:
        output = output.cut(key.threshold)
    if key.embedding and state.space:
        output = output.in_space(embedded, finite_rows(embedded))
    if not output.drawn.any():
        raise InputError("Every new row gives NaN or infinity, so there is nothing to add.")
    if layout.is_map and old.fitted is not None and "placer" not in old.fitted:
        first = first if key.threshold is None else first.cut(key.threshold)
        first = state.space.beside(first) if key.embedding and state.space else first
    fitted = dict(old.fitted or {})  # a copy, so that a failure leaves no trace
    new = layout.place(Request(output, dataset, key, state.source.axes, old, None, fitted, True), first)
    if not state.boundary:
        columns = (frozen(_rounded(column, like.dtype)) for column, like in zip(new.columns, old.columns, strict=True))
        new = replace(new, columns=tuple(columns), tag=old.tag, caption=old.caption, notes=old.notes)
    bounds = [
        (
            float(np.nanmin(column - 0.03 * (high - low), initial=low)),
            float(np.nanmax(column + 0.03 * (high - low), initial=high)),
        )
        for column, (low, high) in zip(new.columns, old.bounds, strict=True)
    ]
    if new.background.kind == "lanes":
        bounds[1] = new.bounds[1]
    return replace(new, bounds=tuple(bounds), depth_step=None)


def _rounded(column: Any, dtype: Any) -> Any:
    """No row crosses zero."""
    rounded = column.astype(dtype)
    return np.where((rounded == 0) & (column > 0), dtype.type(1e-30), rounded)
