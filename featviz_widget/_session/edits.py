"""The commands that relabel, drop and confirm rows, and take that back."""

from dataclasses import replace
from numbers import Integral
from typing import Any, cast

import numpy as np
import pandas as pd

from .._arrays import Mask, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.labels import parse_labels
from .._data.names import parse_classes, unknown_classes
from .._data.tasks import Classes
from .._data.tensors import to_array
from .._errors import InputError
from .._layouts.layout import Request
from .classes import with_classes
from .history import Decisions, Edit, Renaming
from .questions import held_rows
from .state import State


def relabel(state: State, to: Any, rows: Any, makes_classes: bool = False) -> State:
    held, audited = _chosen(state, rows), state.dataset.audited
    if np.ndim(to) == 0:
        is_group = len(held) > 1 and (rows is None or isinstance(rows, str))
        if audited is not None and (is_group or not audited[held].all()):
            held = held[~audited[held]]  # a whole topic's label would be the head's own guess, and flatter it
        to = [to.item() if hasattr(to, "item") else to]
    elif len(to) != len(held):
        raise InputError(
            f"relabel() got {counted(len(to), 'label')} for {counted(len(held), 'row')}. Pass one, or one each."
        )
    elif rows is None or isinstance(rows, str | set):
        _require_one_label(to)
    elif not isinstance(rows, slice) and (given := to_array(rows).ravel()).dtype != bool:
        if len(given) != len(held):
            raise InputError("rows names a row twice, or one outside the sample, so its label would be ambiguous.")
        held = held[np.argsort(np.argsort(given))]  # each label goes with its row, in the order given
    values = parse_labels(to, len(to), "to")
    wanted = values.values[~values.missing].tolist()
    if makes_classes or not state.has_model:
        state = with_classes(state, state.output, wanted)
    labels = state.dataset.labels
    if labels.task == "classification":
        codes = np.array(parse_classes(wanted, labels, " To make a new one, pass new=True."))
    elif values.values.dtype.kind not in "iuf":
        raise InputError(f"The model is a regression, so a target must be a number, not {values.values[0].item()!r}.")
    else:
        codes = values.values[~values.missing]
    new = np.full(len(to), labels.missing, labels.cells.dtype)
    new[~values.missing] = codes
    if audited is not None and not audited[held].all() and (audited[held] & (new != labels.cells[held])).any():
        raise InputError(
            "Some of these rows are in the audit, where the head's own guesses would flatter it. Label only the "
            "rows of view.query('not test'), and answer the audit in a call of its own."
        )
    return edit(state, held, new)


def _require_one_label(to: Any) -> None:
    """The selection and the groups are sorted, whatever order they were given in."""
    if len(set(to_array(to).ravel().tolist())) > 1:
        raise InputError(
            "The selection, a group and an expression have no order of their own, so a list of labels could reach "
            "the wrong rows. Pass the rows in the labels' order, as in relabel(found.likelier, rows=found.indices)."
        )


def rename_class(state: State, old: Any, new: Any) -> State:
    """A class that exists already takes the old one's rows. So does a new one, where y itself holds the old label."""
    dataset = state.dataset
    if not isinstance(labels := dataset.labels, Classes):
        raise InputError("The view is of a regression, which has no classes.")
    if not isinstance(new, str | Integral) or not str(new).strip():
        raise InputError(f"A class is a name or a whole number, not {new!r}.")
    (code,) = parse_classes([old], labels)
    is_new = bool(unknown_classes([new], labels))
    if state.has_model and code < labels.model_count and is_new:
        raise InputError(f"{labels.names[code]!r} is one of the model's classes. Name those with class_names=.")
    if is_new and not ((dataset.given or labels).cells == code).any():
        renaming = Renaming(code, labels.values.tolist()[code], new)
        return make(
            state, replace(new_edit(state, state.output, np.zeros(0, np.int64), None, None, None), renaming=renaming)
        )
    state = with_classes(state, state.output, [new])
    (merged,) = parse_classes([new], state.dataset.labels)
    rows = frozen(np.flatnonzero(labels.codes == code))
    if merged == code or not len(rows):
        return state
    return edit(state, rows, merged, confirmed=decisions_of(dataset, rows).confirmed)


def drop(state: State, rows: Any) -> State:
    return edit(state, _chosen(state, rows), dropped=True)


def confirm(state: State, rows: Any) -> State:
    return edit(state, _chosen(state, rows), confirmed=True)


def _chosen(state: State, rows: Any) -> Positions:
    if not len(held := held_rows(state, rows)) and rows is None:
        raise InputError("Nothing is selected. Lasso some rows, or pass rows=.")
    return held


def edit(state: State, rows: Positions, values: Any = None, dropped: Any = None, confirmed: Any = None) -> State:
    return make(state, new_edit(state, state.output, rows, values, dropped, confirmed))


def new_edit(state: State, output: int, rows: Positions, values: Any, dropped: Any, confirmed: Any) -> Edit:
    """Each of the last three is one value for all the rows, one for each, or None to leave them as they are."""
    was = decisions_of(state.datasets[output], rows)
    if values is not None and confirmed is None:
        confirmed = False  # it was the old label that was confirmed
    now = (
        old if new is None else np.broadcast_to(new, old.shape).astype(old.dtype)
        for old, new in zip(was, (values, dropped, confirmed), strict=True)
    )
    return Edit(output, rows, was, Decisions(*now))


def decisions_of(dataset: Dataset, rows: Positions) -> Decisions:
    confirmed = np.zeros(len(rows), bool) if dataset.confirmed is None else dataset.confirmed[rows]
    return Decisions(dataset.labels.cells[rows], ~dataset.kept[rows], confirmed)


def is_decided(dataset: Dataset, rows: Positions) -> Mask:
    """For each of those rows, whether it is relabelled, dropped or confirmed."""
    no_flags = np.zeros(len(rows), bool)
    return decisions_of(dataset, rows).differ(
        Decisions((dataset.given or dataset.labels).cells[rows], no_flags, no_flags)
    )


def changed_rows(before: Dataset, after: Dataset) -> Positions:
    """The rows that are decided differently."""
    if before is after:
        return np.zeros(0, np.int64)
    no_flags = np.zeros(before.count, bool)
    was, now = (
        Decisions(each.labels.cells, ~each.kept, no_flags if each.confirmed is None else each.confirmed)
        for each in (before, after)
    )
    return np.flatnonzero(was.differ(now))


def make(state: State, made: Edit) -> State:
    state = _turned(applied(state, made, made.now), made, made.place + 1)
    return replace(state, edits=(*state.edits, made), undone=())


def undo(state: State) -> State:
    if not state.edits:
        return state
    *older, last = state.edits
    state = _turned(applied(state, last, last.was), last, last.place)
    return replace(state, edits=tuple(older), undone=(*state.undone, last))


def redo(state: State) -> State:
    if not state.undone:
        return state
    *later, last = state.undone
    return replace(make(state, last), undone=tuple(later))


def _turned(state: State, made: Edit, place: int) -> State:
    """The review follows its own edits, as they are made and taken back."""
    if state.review is None or state.review.id != made.review:
        return state
    return replace(state, review=replace(state.review, place=place))


def applied(state: State, made: Edit, wanted: Decisions) -> State:
    """The edit's rows with those decisions. The history is left as it is."""
    datasets, rows = list(state.datasets), made.rows
    dataset = datasets[made.output]
    if renaming := made.renaming:
        label = renaming.now if wanted is made.now else renaming.was
        labels, given = (
            each and cast(Classes, each).renamed(renaming.code, label) for each in (dataset.labels, dataset.given)
        )
        dataset = dataset.changed(labels=labels, given=given)
    held = decisions_of(dataset, rows)
    relabels = not np.array_equal(held.values, wanted.values, equal_nan=True)
    drops = not np.array_equal(held.dropped, wanted.dropped)
    if relabels:
        cells = dataset.labels.cells.copy()
        cells[rows] = wanted.values
        dataset = dataset.changed(labels=dataset.labels.with_cells(cells), given=dataset.given or dataset.labels)
    if not np.array_equal(held.confirmed, wanted.confirmed):
        dataset = dataset.changed(confirmed=_with_flags(dataset.confirmed, dataset.count, rows, wanted.confirmed))
    datasets[made.output] = dataset
    if drops:  # from every output
        dropped = _with_flags(dataset.dropped, dataset.count, rows, wanted.dropped)
        datasets = [each.changed(dropped=dropped) for each in datasets]
    state = replace(state, datasets=datasets)
    if relabels or drops:
        state = replace(state, revision=state.revision + 1).regrouped()
    return _with_rows_moved(state, made) if relabels else state


def _with_flags(mask: Mask | None, count: int, rows: Positions, flags: Mask) -> Mask:
    changed = np.zeros(count, bool) if mask is None else mask.copy()
    changed[rows] = flags
    return changed


def _with_rows_moved(state: State, made: Edit) -> State:
    """Move relabelled rows in the layouts that place a row by its label. Older epochs stay as they were drawn."""
    timeline, dataset = state.timeline, state.datasets[made.output]
    epochs, output = list(timeline.epochs), timeline.parts[made.output]
    epoch = epochs[place := [each.number for each in epochs].index(timeline.evaluated_at)]
    frames = dict(epoch.frames)
    for key, frame in epoch.frames.items():
        if key.output == made.output:
            request = Request(output, dataset, key, state.axes, frame)
            frames[key] = state.source.layouts[key.mode].relabelled(request, frame, made.rows)
    if all(frames[key] is frame for key, frame in epoch.frames.items()):
        return state
    epochs[place] = replace(epoch, frames=frames)
    return replace(state, timeline=replace(timeline, epochs=tuple(epochs)))


def edit_table(state: State) -> pd.DataFrame:
    dataset = state.dataset
    rows = frozen(np.flatnonzero(dataset.edited | ~dataset.kept))
    was, now = (dataset.given or dataset.labels).truth(rows), dataset.labels.truth(rows)
    index = state.numbering.held_index
    table = pd.DataFrame(
        {"row": state.numbering.to_caller_rows(rows), "was": was, "now": now, "dropped": ~dataset.kept[rows]},
        None if index is None else index[rows],
    )
    if len(rows):
        table.attrs = {"data": data_mark(state), "output": dataset.output}
    return table


def data_mark(state: State) -> str:
    """What a table of edits knows its rows by. It begins with letters, so that no spreadsheet reads a number."""
    return f"rows-{state.fingerprint.of(state.dataset)}"


def confirmed_rows(state: State) -> Positions:
    confirmed = state.dataset.confirmed
    rows = np.zeros(0, np.int64) if confirmed is None else np.flatnonzero(confirmed)
    return state.numbering.to_caller_rows(frozen(rows))
