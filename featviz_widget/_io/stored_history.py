"""The edits, the confirmed labels and the open review, as keys of a run file's `view`, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._data.positions import parse_positions
from .._session.history import Decisions, Edit, Renaming, Review
from .._session.state import State
from .stored_frames import require_rows


def store_history(state: State) -> dict[str, Any]:
    review = state.review
    return {
        "edits": [_store_edit(each) for each in state.edits],
        "undone": [_store_edit(each) for each in state.undone],
        "confirmed": [dataset.confirmed for dataset in state.datasets],
        "review": vars(review) if review else None,
    }


def _store_edit(edit: Edit) -> dict[str, Any]:
    return {
        "output": edit.output,
        "rows": edit.rows,
        "was": [edit.was.values, edit.was.dropped],
        "now": [edit.now.values, edit.now.dropped],
        "confirmed": [edit.was.confirmed, edit.now.confirmed],
        "review": edit.review,
        "place": edit.place,
        "renaming": edit.renaming,
    }


def restore_history(state: State, stored: dict[str, Any]) -> State:
    datasets, count = state.datasets, state.dataset.count
    masks = stored.get("confirmed") or [None] * len(datasets)
    require_rows(count, *masks)
    datasets = [dataset.changed(confirmed=mask) for dataset, mask in zip(datasets, masks, strict=True)]
    return replace(
        state,
        datasets=datasets,
        edits=tuple(map(_restore_edit, stored.get("edits", ()))),
        undone=tuple(map(_restore_edit, stored.get("undone", ()))),
        review=_restore_review(stored["review"], count) if stored.get("review") else None,
    )


def _restore_edit(stored: dict[str, Any]) -> Edit:
    rows = stored["rows"]
    was_confirmed, is_confirmed = stored.get("confirmed") or np.zeros((2, len(rows)), bool)
    was, now = Decisions._make([*stored["was"], was_confirmed]), Decisions._make([*stored["now"], is_confirmed])
    require_rows(len(rows), *was, *now)
    edit = Edit(stored["output"], rows, was, now, review=stored.get("review"), place=stored.get("place", 0))
    return replace(edit, renaming=Renaming(*stored["renaming"])) if stored.get("renaming") else edit


def _restore_review(stored: dict[str, Any], count: int) -> Review:
    parse_positions(stored["rows"], count, "The review")
    require_rows(len(stored["rows"]), stored["labels"], stored["proposals"])
    return Review(**stored)
