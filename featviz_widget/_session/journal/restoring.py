"""The command that brings a journal's work into a view. What the view has decided for itself stays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Array, Positions, frozen
from ..._data.fingerprint import added_digest
from ..._data.names import parse_classes, unknown_classes
from ..._data.tasks import Labels
from ..classes import with_classes
from ..edits import decisions_of, is_decided, make, new_edit
from ..history import Decisions, Edit, new_id
from ..state import State
from ..teaching import with_audited
from .work import OutputWork, Work

_LACKING = -2  # the code of a class that the view does not have yet


def rows_in_common(state: State, work: Work) -> int:
    """How many of the leading rows are the journal's too. Added rows are, only if the same ones were added again."""
    dataset = state.dataset
    if work.added and work.added[0] <= dataset.count and added_digest(dataset, work.added[0]) == work.added[1]:
        return work.added[0]
    return dataset.first_added or dataset.count


def lacking_rows(state: State, work: Work, common: int, touched: Sequence[Positions]) -> Positions:
    """The rows that restoring would change."""
    edits = [_edit(state, output, work.outputs[output], common, touched[output]) for output in range(len(touched))]
    return np.unique(np.concatenate([edit.rows for edit in edits]))


def lacking_groups(state: State, work: Work, common: int) -> dict[str, Positions]:
    groups = {name: frozen(rows[rows < common]) for name, rows in work.groups.items() if name not in state.view.groups}
    return {name: rows for name, rows in groups.items() if len(rows) or not len(work.groups[name])}


def restore(state: State, work: Work, common: int, touched: Sequence[Positions]) -> State:
    """`touched` has, for each output, the rows that were edited since the view was opened."""
    for output, own in enumerate(work.outputs):
        used = np.unique(own.decisions.values[own.rows < common]) if own.classes else ()
        needed = [code for code in range(len(own.classes)) if code >= own.first_new or code in used]
        labels = state.datasets[output].labels
        state = with_classes(state, output, [_spelt(own.classes[code], labels) for code in needed])
        if len((edit := _edit(state, output, own, common, touched[output])).rows):
            state = make(state, edit)
    state = state.with_view(groups={**state.view.groups, **lacking_groups(state, work, common)})
    if work.audited is not None and not state.has_model:
        state = with_audited(state, work.audited[work.audited < common])
    review = work.review
    if state.review or not review or (state.has_model and review.purpose != "check") or (review.rows >= common).any():
        return state
    own, labels = work.outputs[review.output], state.datasets[review.output].labels
    known, proposals = (
        None if cells is None else _translated(cells, own, labels, unknown=-1)
        for cells in (review.labels, review.proposals)
    )
    assert known is not None
    return replace(state, review=replace(review, id=new_id(), labels=known, proposals=proposals))


def _edit(state: State, output: int, own: OutputWork, common: int, touched: Positions) -> Edit:
    dataset = state.datasets[output]
    places = np.flatnonzero(own.rows < common)
    rows, (values, dropped, confirmed) = own.rows[places], (part[places] for part in own.decisions)
    wanted = Decisions(_translated(values, own, dataset.labels, _LACKING), dropped, confirmed)
    is_overruled = np.isin(rows, touched) & is_decided(dataset, rows)
    changes = wanted.differ(decisions_of(dataset, rows)) & ~is_overruled
    return new_edit(state, output, frozen(rows[changes]), *(part[changes] for part in wanted))


def _spelt(named: tuple[str, Any], labels: Labels) -> Any:
    """A class by its value, unless the view knows it only by its name."""
    name, value = named
    return name if unknown_classes([value], labels) and name in labels.names else value


def _translated(cells: Array, own: OutputWork, labels: Labels, unknown: int) -> Array:
    """The new view's model may hold the classes in another order."""
    if labels.task == "regression":
        return cells
    used, places = np.unique(cells, return_inverse=True)
    spelt = {code: _spelt(own.classes[code], labels) for code in used[used >= 0].tolist()}
    lacking = unknown_classes(spelt.values(), labels)
    known = {code: label for code, label in spelt.items() if label not in lacking}
    codes = {-1: -1, **dict(zip(known, parse_classes(list(known.values()), labels), strict=True))}
    return np.array([codes.get(code, unknown) for code in used.tolist()], labels.cells.dtype)[places]
