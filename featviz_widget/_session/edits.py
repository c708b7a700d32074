"""The commands that relabel and drop rows, and take that back."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, Positions, counted, frozen
from .._data.labels import parse_labels
from .._data.names import parse_classes
from .._data.tensors import to_array
from .._layouts.layout import Request
from .questions import held_rows
from .state import Edit, State


def relabel(state: State, to: Any, rows: Any) -> State:
    held, labels = _chosen(state, rows), state.dataset.labels
    if np.ndim(to) == 0:
        to = [to.item() if hasattr(to, "item") else to]
    elif len(to) != len(held):
        raise ValueError(
            f"relabel() got {counted(len(to), 'label')} for {counted(len(held), 'row')}. Pass one, or one each."
        )
    elif not (rows is None or isinstance(rows, str | slice | set)) and (given := to_array(rows).ravel()).dtype != bool:
        if len(given) != len(held):
            raise ValueError("rows names a row twice, or one outside the sample, so its label would be ambiguous.")
        held = held[np.argsort(np.argsort(given))]  # each label goes with its row, in the order given
    values = parse_labels(to, len(to), "to")
    if labels.task == "classification":
        codes = np.array(parse_classes(values.values[~values.missing].tolist(), labels))
    elif values.values.dtype.kind not in "iuf":
        raise ValueError(f"The model is a regression, so a target must be a number, not {values.values[0].item()!r}.")
    else:
        codes = values.values[~values.missing]
    new = np.full(len(to), labels.missing, labels.cells.dtype)
    new[~values.missing] = codes
    return edit(state, held, new)


def drop(state: State, rows: Any) -> State:
    return edit(state, _chosen(state, rows), dropped=True)


def _chosen(state: State, rows: Any) -> Positions:
    if not len(held := held_rows(state, rows)) and rows is None:
        raise ValueError("Nothing is selected. Lasso some rows, or pass rows=.")
    return held


def edit(state: State, rows: Positions, values: Any = None, dropped: Any = None) -> State:
    """Give held rows class codes or targets, or say whether they are dropped: one for all, or one each."""
    dataset = state.dataset
    before = dataset.labels.cells[rows], ~dataset.kept[rows]
    now = (
        old if new is None else np.broadcast_to(new, old.shape).astype(old.dtype)
        for old, new in zip(before, (values, dropped), strict=True)
    )
    made = Edit(state.output, rows, before, tuple(now))  # type: ignore[arg-type]
    return replace(_applied(state, made, *made.now), edits=(*state.edits, made), undone=())


def undo(state: State) -> State:
    if not state.edits:
        return state
    *older, last = state.edits
    return replace(_applied(state, last, *last.was), edits=tuple(older), undone=(*state.undone, last))


def redo(state: State) -> State:
    if not state.undone:
        return state
    *later, last = state.undone
    return replace(_applied(state, last, *last.now), edits=(*state.edits, last), undone=tuple(later))


def _applied(state: State, made: Edit, values: Array, dropped: Array) -> State:
    datasets, rows = list(state.source.datasets), made.rows
    dataset = datasets[made.output]
    labels, mask = dataset.labels, dataset.dropped
    if not np.array_equal(labels.cells[rows], values, equal_nan=True):
        (cells := labels.cells.copy())[rows] = values
        labels = labels.with_cells(cells)
    if not np.array_equal(~dataset.kept[rows], dropped):
        (mask := ~dataset.kept)[rows] = dropped
    datasets = [each.changed(dropped=mask) for each in datasets]
    datasets[made.output] = dataset.changed(labels=labels, given=dataset.given or dataset.labels, dropped=mask)
    state = replace(state, source=replace(state.source, datasets=datasets), revision=state.revision + 1).regrouped()
    return state if labels is dataset.labels else _with_rows_moved(state, made)


def _with_rows_moved(state: State, made: Edit) -> State:
    """In the layouts that place a row by its label. An older epoch has no scores to do that with, and stays true."""
    timeline, dataset = state.timeline, state.source.datasets[made.output]
    epochs, output = list(timeline.epochs), timeline.parts[made.output]
    epoch = epochs[place := [each.number for each in epochs].index(timeline.evaluated_at)]
    frames = dict(epoch.frames)
    for key, frame in epoch.frames.items():
        if key.output == made.output:
            request = Request(output, dataset, key, state.source.axes, frame)
            frames[key] = state.source.layouts[key.mode].relabelled(request, frame, made.rows)
    if all(frames[key] is frame for key, frame in epoch.frames.items()):
        return state
    epochs[place] = replace(epoch, frames=frames)
    return replace(state, timeline=replace(timeline, epochs=tuple(epochs)))


def edit_table(state: State) -> pd.DataFrame:
    dataset = state.dataset
    rows = frozen(np.flatnonzero(dataset.edited | ~dataset.kept))
    was, now = (dataset.given or dataset.labels).truth(rows), dataset.labels.truth(rows)
    return pd.DataFrame(
        {"row": state.numbering.to_caller_rows(rows), "was": was, "now": now, "dropped": ~dataset.kept[rows]}
    )
