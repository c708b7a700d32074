"""The command that makes a table of edits in a view: all of them as one step, or none."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, cast

import numpy as np

from .._arrays import Array, Mask, Positions, frozen, listed
from .._data.edits_table import EditsTable
from .._data.names import parse_output, typed_label
from .._data.tasks import Classes, Labels
from .._data.written_labels import READ_AS_MISSING, Spellings, parse_flag, parse_number, plain, unguarded
from .._errors import InputError
from .classes import with_classes
from .edits import data_mark, decisions_of, make, new_edit
from .history import Decisions
from .state import State

_ROUNDING = 1e-6  # of a target, which the page holds in single precision


def apply_edits(state: State, table: EditsTable, makes_classes: bool) -> State:
    if not table.places:
        return state
    _require_same_data(state, table)
    output, rows = _output(state, table), _rows(state, table)
    _require_same_labels(state, output, table, rows)
    if "now" in table.columns and (makes_classes or not state.has_model):
        state = _with_new_classes(state, output, table)
    dataset = state.datasets[output]
    held = decisions_of(dataset, rows)
    values = held.values
    if "now" in table.columns:
        values = _cells(table, "now", dataset.labels)
        _require_no_lost_names(table, dataset.labels, is_emptied=(values == -1) & (held.values != -1))
        for exact in (held.values, (dataset.given or dataset.labels).cells[rows]):
            values = np.where(_are_same(values, exact), exact, values)
    dropped = _flags(table, "dropped", held.dropped)
    confirmed = _flags(table, "confirmed", held.confirmed & _are_same(values, held.values))
    wanted = Decisions(values, dropped, confirmed)
    lines = _one_line_a_row(table, rows, wanted)
    lines = lines[wanted.differ(held)[lines]]
    if not len(lines):
        return state
    return make(state, new_edit(state, output, frozen(rows[lines]), *(part[lines] for part in wanted)))


def _refusal(table: EditsTable, line: int, cause: str) -> InputError:
    return InputError(f"{table.places[line]}: {cause}. No edit was made.")


def _parsed(table: EditsTable, name: str, parse: Callable[[Any], Any]) -> list[Any]:
    parse, found = lru_cache(None, typed=True)(parse), []
    for line, cell in enumerate(table.columns[name]):
        try:
            found.append(parse(cell))
        except InputError as error:
            raise _refusal(table, line, f'under "{name}", {error}') from None
    return found


def _require_same_data(state: State, table: EditsTable) -> None:
    cause = "these edits are of other data, another sample, or the same rows or columns in another order"
    if (mark := table.attrs.get("data")) and mark != data_mark(state):
        raise InputError(f"No edit was made: {cause}. If you are sure of the rows, call edits.attrs.clear() first.")
    for line, mark in enumerate(table.columns.get("data", ())):
        if mark is not None and plain(str(mark)) != data_mark(state):
            raise _refusal(table, line, f'{cause}. If you are sure of the rows, delete the column "data"')


def _output(state: State, table: EditsTable) -> int:
    names = [dataset.output for dataset in state.datasets]
    cells = {unguarded(str(cell)) for cell in table.columns.get("output", ()) if cell is not None}
    if len(cells) > 1:
        raise InputError(f"No edit was made: they are of several outputs ({listed(sorted(cells))}). Apply each apart.")
    name = cells.pop() if cells else table.attrs.get("output")
    return state.output if name is None or len(names) == 1 else parse_output(name, names)


def _rows(state: State, table: EditsTable) -> Positions:
    total, sample = state.numbering.total, state.numbering.sample

    def position(cell: Any) -> int:
        number = parse_number(cell, table.has_decimal_commas)
        if not (number.is_integer() and 0 <= number < total):
            raise InputError(f"{'an empty cell' if cell is None else cell} is not a position among {total:,} rows")
        return int(number)

    positions = np.array(_parsed(table, "row", position), np.int64)
    if sample is None:
        return positions
    if len(outside := np.flatnonzero(~np.isin(positions, sample))):
        raise _refusal(table, outside[0], f"row {positions[outside[0]]} is not in the view's sample")
    return np.searchsorted(sample, positions)


def _spellings(table: EditsTable, labels: Labels) -> Callable[[Any], int | None]:
    spellings = Spellings(cast(Classes, labels), names_first="data" in table.columns)
    return lambda cell: spellings.code(cell, is_exact="data" in table.attrs)


def _cells(table: EditsTable, name: str, labels: Labels) -> Array:
    """A column as class codes, or as targets."""
    if labels.task == "regression":
        return np.array(_parsed(table, name, lambda cell: parse_number(cell, table.has_decimal_commas)))
    code_of = _spellings(table, labels)

    def code(cell: Any) -> int:
        if (found := code_of(cell)) is None:
            remedy = ". To make new ones, pass new=True" if name == "now" else ""
            raise InputError(f"{cell!r} is none of the classes ({listed(list(labels.names), 12)}){remedy}")
        return found

    return np.array(_parsed(table, name, code), labels.cells.dtype)


def _with_new_classes(state: State, output: int, table: EditsTable) -> State:
    labels = state.datasets[output].labels
    if labels.task == "regression":
        return state
    codes = _parsed(table, "now", _spellings(table, labels))
    new = dict.fromkeys(cell for cell, code in zip(table.columns["now"], codes, strict=True) if code is None)

    def label(cell: Any) -> Any:
        if "data" in table.attrs or not isinstance(cell, str):
            return cell
        return typed_label(unguarded(cell).strip(), labels)

    return with_classes(state, output, list(map(label, new)))


def _require_same_labels(state: State, output: int, table: EditsTable, rows: Positions) -> None:
    if "was" not in table.columns:
        return
    dataset = state.datasets[output]
    given, was = dataset.given or dataset.labels, _cells(table, "was", dataset.labels)
    differs = ~(_are_same(was, given.cells[rows]) | _are_same(was, dataset.labels.cells[rows]))
    _require_no_lost_names(table, given, is_emptied=differs & (was == -1))
    for line in np.flatnonzero(differs)[:1]:
        position, own = state.numbering.position(rows[line]), given.truth(rows[[line]]).tolist()[0]
        cause = f"it says that row {position} was {table.columns['was'][line]!r}, but here that row was given {own!r}"
        raise _refusal(table, line, f"{cause}. The edits are of other data, or the cell was changed")


def _require_no_lost_names(table: EditsTable, labels: Labels, is_emptied: Mask) -> None:
    """An empty cell takes a label away, unless it may be all that is left of a class such as "NA"."""
    written = {str(cell) for name in ("was", "now") for cell in table.columns.get(name, ()) if cell is not None}
    names = [name for name in labels.names if name in READ_AS_MISSING]
    if names and is_emptied.any() and "data" not in table.attrs and not written.intersection(names):
        cause = f"a cell is empty, but may have been the class {names[0]!r}, which pandas reads as a gap"
        raise _refusal(table, int(is_emptied.argmax()), f"{cause}. Pass apply_edits the path of the page's own file")


def _are_same(one: Array, other: Array) -> Mask:
    return np.isclose(one, other, rtol=_ROUNDING if one.dtype.kind == "f" else 0, atol=0, equal_nan=True)


def _flags(table: EditsTable, name: str, otherwise: Mask) -> Mask:
    return np.array(_parsed(table, name, parse_flag)) if name in table.columns else otherwise


def _one_line_a_row(table: EditsTable, rows: Positions, wanted: Decisions) -> Positions:
    """The first line of each row, in the order of the rows. Any others must say the same."""
    _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
    as_first = Decisions(*(part[firsts[places]] for part in wanted))
    for line in np.flatnonzero(wanted.differ(as_first))[:1]:
        earlier = table.places[firsts[places[line]]].lower().split(" of ")[0]
        raise _refusal(table, line, f"{earlier} decides the same row differently")
    return firsts
