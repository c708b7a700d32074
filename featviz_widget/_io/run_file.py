"""Saving and opening a run file."""

from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import replacing
from .._session.state import State
from .._warn import warn
from . import version_1, version_2
from .archive import DAMAGE_ERRORS, damaged, read_archive, read_document, write_archive
from .runs import Budget, restore_run, store_run
from .stored_view import restore_view, store_view

SAVED_BYTES = 256 << 20
LOADED_BYTES = 2 << 30
_UPGRADES = {1: version_1.upgrade, 2: version_2.upgrade}  # each to the next version
_OTHER_CALLS = {
    ".html .htm": "For a page, call view.save_html({name!r}).",
    ".png .jpg .jpeg .webp .tif .tiff .pdf .svg .eps": "For a picture, call view.figure().savefig({name!r}).",
    ".gif .mp4 .webm .mov .avi": "For an animation, call view.save_animation('run.gif') or with 'run.mp4'.",
    ".csv .tsv .xlsx .parquet .json": "For a table, write view.to_frame() or view.selected.to_frame() with pandas.",
}


def save_run(state: State, target: Path, max_bytes: float = SAVED_BYTES) -> None:
    """The file takes the place of an older one only after it has been read back."""
    budget = Budget(_parse_bytes(max_bytes), state.numbering.sample is not None)
    for suffixes, remedy in _OTHER_CALLS.items():
        if target.suffix.lower() in suffixes.split():
            remedy = remedy.format(name=target.name)
            raise InputError(f"save() writes a run file for load(), such as 'run.fv', not {target.suffix}. {remedy}")
    document = store_run(state, budget) | {"view": store_view(state, budget.losses)}
    with replacing(target) as file:
        write_archive(file, document)
        file.flush()
        try:
            load_run(Path(file.name), float("inf"))
        except ValueError as error:
            cause = error.__cause__ or error
            raise InputError(f"{target} was not written, because it would not have loaded: {cause}") from error
    notes = []
    if left_out := " and ".join(budget.left_out):
        notes.append(f"is saved without {left_out}, which did not fit in max_bytes={max_bytes:,.0f}.")
    if budget.losses:
        notes.append(f"cannot hold everything as it is: {'; '.join(sorted(budget.losses))}.")
    if notes:
        warn(f"{target.name} {' It '.join(notes)}")


def require_continues(state: State, target: Path) -> None:
    """Refuse if the file holds a run with epochs that are not this view's, which saving would destroy."""
    document, timeline = read_document(target), state.timeline
    saved = document.get("metrics", [])
    if len(saved) < 2:
        return
    metrics, scores = timeline.metrics, timeline.scores
    saved_scores = document.get("scores") or [()] * len(saved)
    is_ours = all(
        number in metrics and _are_among(values, metrics[number]) and _are_among(own, scores[number])
        for (number, values), own in zip(saved, saved_scores, strict=True)
    )
    if not is_ours or document.get("fingerprint") not in (None, state.fingerprint.of(state.dataset)):
        raise InputError(
            f"{target.name} holds another run, up to {document.get('unit', 'epoch')} {saved[-1][0]}, which saving "
            f"would destroy. To go on with it, make the view by fv.load({str(target)!r}, model=model). "
            "To start again, delete it or choose another name."
        )


def _are_among(saved: list[tuple[str, float]], values: dict[str, float]) -> bool:
    return all(name in values and np.array_equal(value, values[name], equal_nan=True) for name, value in saved)


def load_run(path: Path, max_bytes: float) -> State:
    """Whatever is wrong with the file is a `ValueError`."""
    document = read_archive(path, _parse_bytes(max_bytes))
    try:
        for version, upgrade in _UPGRADES.items():
            if document["version"] <= version:
                upgrade(document)
        state = restore_view(restore_run(document), document["view"])
        _ = state.frame, state.dataset.previews, state.layout_name  # what a view reads first
    except DAMAGE_ERRORS as error:
        raise damaged(path, error) from error
    return state


def _parse_bytes(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"max_bytes must be a number of bytes, not {value!r}.")
    return float(value)
