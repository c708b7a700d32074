"""The page's part in the one undo history, and in the review. js/state/history.ts is the other end.

The page shows what it has sent at once, on top of what it was last told, so it works while a cell runs.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from .._arrays import Array, Positions, frozen
from .._data.positions import parse_positions
from .._data.tasks import Labels
from .._errors import InputError
from .._session import edits
from .._session.commands import SETTERS
from .._session.history import Decisions, Edit, Review
from .._session.state import State
from . import schema
from .wire import encode_rows, small_codes

_STEPS_SENT = 50  # in each direction. More follow as these are taken


def describe_edits(state: State) -> schema.Edits:
    """Describe what differs from the labels as they were given."""
    dataset, labels = state.dataset, state.dataset.labels

    def encoded(mask: Array | None) -> schema.EncodedRows:
        return encode_rows(np.zeros(0, np.int64) if mask is None else np.flatnonzero(mask), dataset.count)

    relabelled = dataset.edited if dataset.given else None
    return {
        "relabelled": encoded(relabelled),
        "values": _for_page(labels.cells[:0] if relabelled is None else labels.cells[relabelled], labels),
        "dropped": encoded(dataset.dropped),
        "confirmed": encoded(dataset.confirmed),
        "touched": dataset.given is not None or dataset.dropped is not None,
    }


def describe_history(state: State, heard: Mapping[str, int], live: bool = True) -> schema.History:
    """An offline page can take back only the decisions of the review that it goes on with.

    It cannot take back a drop, since it does not hold a dropped row.
    """
    done, undone, review = state.edits[-_STEPS_SENT:], state.undone[-_STEPS_SENT:], state.review
    if not live:
        newest_first = takewhile(
            lambda edit: review and edit.review == review.id and not edit.now.dropped.any(), reversed(state.edits)
        )
        done, undone = tuple(newest_first)[::-1], ()
    return {
        "done": [_describe_step(state, edit) for edit in done],
        "undone": [_describe_step(state, edit) for edit in undone],
        "place": review.place if review else 0,
        "heard": dict(heard),
    }


def _describe_step(state: State, edit: Edit) -> schema.Step:
    labels, change = state.datasets[edit.output].labels, None

    def decision(decisions: Decisions) -> schema.Decision:
        value = _for_page(decisions.values, labels)[0]
        return {"value": value, "dropped": decisions.dropped[0], "confirmed": decisions.confirmed[0]}

    if len(edit.rows) == 1:
        change = schema.RowChange(row=edit.rows[0], was=decision(edit.was), now=decision(edit.now))
    return {
        "id": edit.id,
        "name": edit.name,
        "output": edit.output,
        "review": edit.review,
        "place": edit.place,
        "change": change,
    }


def describe_review(state: State) -> schema.ReviewMessage:
    if (review := state.review) is None:
        return {"review": None}
    labels = state.datasets[review.output].labels
    described: schema.Review = {
        "id": review.id,
        "output": review.output,
        "rows": review.rows.astype(np.uint32),
        "labels": _for_page(review.labels, labels),
        "proposals": None if review.proposals is None else _for_page(review.proposals, labels),
        "doubted": review.doubted,
        "purpose": review.purpose,
    }
    return {"review": described}


def _for_page(cells: Array, labels: Labels) -> Array:
    return small_codes(cells, len(labels.names)) if labels.task == "classification" else cells


def _from_page(numbers: Array, labels: Labels, action: dict[str, Any]) -> Array:
    """A page spells "no class" by the number of classes that it knew of."""
    if labels.task == "classification":
        numbers = np.where(numbers < action["classes"], numbers, -1)
    return numbers.astype(labels.cells.dtype)


def take_action(state: State, action: dict[str, Any], rows: Positions, numbers: Array) -> State:
    """The command for one of the page's actions. Each names what it means, since it may have waited for a cell."""
    is_its_review = state.review is not None and state.review.id == action.get("review")
    match action["kind"]:
        case "edit":
            labels = state.datasets[action["output"]].labels
            values = _from_page(numbers, labels, action) if len(numbers) else None
            made = edits.new_edit(
                state, action["output"], frozen(rows), values, action.get("dropped"), action.get("confirmed")
            )
            return edits.make(state, replace(made, id=action["id"], review=action["review"], place=action["place"]))
        case "undo":
            return edits.undo(_showing(state, state.edits, action))
        case "redo":
            return edits.redo(_showing(state, state.undone, action))
        case "open":
            return replace(state, review=_review(state, action, numbers))
        case "turn" if state.review and is_its_review:
            return replace(state, review=replace(state.review, place=action["place"]))
        case "close" if is_its_review:
            return replace(state, review=None)
    return state


def _showing(state: State, stack: tuple[Edit, ...], action: dict[str, Any]) -> State:
    """Show the output whose labels the step will change. Refuse if that step is no longer the next."""
    if not stack or stack[-1].id != action["id"]:
        raise InputError(f"Other edits were made before this {action['kind']} arrived, so it was left out.")
    return state if stack[-1].output == state.output else SETTERS["output"](state, stack[-1].output)


def _review(state: State, action: dict[str, Any], numbers: Array) -> Review:
    """The numbers are the rows in order, and then their proposals, if they have any."""
    dataset, count = state.datasets[action["output"]], action["count"]
    rows = numbers[:count].astype(np.int64)
    parse_positions(rows, dataset.count, "The review")
    proposals = _from_page(numbers[count:], dataset.labels, action) if len(numbers) > count else None
    labels = dataset.labels.cells[rows]
    return Review(action["review"], action["output"], rows, labels, proposals, action["doubted"], action["place"])
