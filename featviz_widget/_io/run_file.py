"""Saving and opening a run file."""

from pathlib import Path
from typing import Any

from .._session.run import Run
from .archive import DAMAGE, damaged, read_archive, write_archive
from .files import replacing
from .runs import Budget, restore_run, store_run
from .stored_view import ViewState, restore_view, store_view
from .version_1 import upgrade

_OTHER_CALLS = {
    ".html .htm": "For a page, call view.save_html({name!r}).",
    ".png .jpg .jpeg .webp .tif .tiff .pdf .svg .eps": "For a picture, call view.figure().savefig({name!r}).",
    ".gif .mp4 .webm .mov .avi": "There is no video export: view.save_html('run.html') plays the epochs, and "
    "view.figure(epochs=4).savefig('run.png') puts them side by side.",
    ".csv .tsv .xlsx .parquet .json": "For a table of the selection, write view.selected.to_frame() with pandas.",
}


def check_suffix(target: Path) -> None:
    for suffixes, remedy in _OTHER_CALLS.items():
        if target.suffix.lower() in suffixes.split():
            remedy = remedy.format(name=target.name)
            raise ValueError(f"save() writes a run file for load(), such as 'run.fv', not {target.suffix}. {remedy}")


def build_document(run: Run, state: ViewState, max_bytes: float) -> tuple[dict[str, Any], str]:
    """Also returns how the file will fall short of the view, if it will, in words that follow its name."""
    budget = Budget(max_bytes)
    document = store_run(run, budget) | {"view": store_view(state, budget.losses)}
    notes = []
    if left_out := " and ".join(budget.left_out):
        notes.append(f"is saved without {left_out}, which did not fit in max_bytes={max_bytes:,.0f}.")
    if budget.losses:
        notes.append(f"cannot hold everything as it is: {'; '.join(sorted(budget.losses))}.")
    return document, " It ".join(notes)


def write_run_file(target: Path, document: dict[str, Any]) -> None:
    """The file takes the place of an older one only after it has been read back."""
    with replacing(target) as file:
        write_archive(file, document)
        file.flush()
        try:
            read_run_file(Path(file.name), float("inf"))
        except ValueError as error:
            cause = error.__cause__ or error
            raise ValueError(f"{target} was not written, because it would not have loaded: {cause}") from error


def read_run_file(path: Path, max_bytes: float) -> tuple[Run, ViewState]:
    """Whatever is wrong with the file is a `ValueError`."""
    document = read_archive(path, max_bytes)
    try:
        if document["version"] == 1:
            upgrade(document)
        run = restore_run(document)
        state = restore_view(document["view"], run.dataset.count)
        run.show(state.epoch)
        _ = run.frame, run.dataset.previews  # what a view reads first
    except DAMAGE as error:
        raise damaged(path, error) from error
    return run, state
