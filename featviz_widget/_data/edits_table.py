"""Reading a table of edits: a frame like `view.edits`, or the page's CSV file, as a spreadsheet may have saved it.

- A file that was saved again by a spreadsheet is read the same: with `,`, `;`, tabs or `|`, columns in any order,
  empty lines, `TRUE`, or `7` for the class `007`. It must be UTF-8
- One that is of other data, another sample, or rows or columns in another order is refused: by the digest in its
  column `data` and by the labels in `was`
"""

import csv
import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd

from .._arrays import listed
from .._errors import InputError, InputTypeError

COLUMNS = ("row", "was", "now", "dropped", "confirmed", "output", "data")
_SEPARATORS = ",;\t|"
_NEEDED = 'a column "row", and "now" or "dropped"'


@dataclass(frozen=True)
class EditsTable:
    columns: dict[str, list[Any]]  # those of `COLUMNS` that it has, with None for an empty cell
    places: list[str]  # what a message calls each line
    attrs: dict[Any, Any]  # what `view.edits` says of itself, if this is that frame
    has_decimal_commas: bool = False


def read_edits(edits: Any) -> EditsTable:
    if isinstance(edits, str | os.PathLike):
        return _read_file(Path(edits).expanduser())
    frame = nw.from_native(edits, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise InputTypeError(
            f"apply_edits() takes a frame like view.edits, or the path of a CSV file, not a {type(edits).__name__}."
        )
    numbers = _column_numbers(frame.columns, "The frame")
    if not _is_header(numbers):
        raise InputError(f"The edits need {_NEEDED}. The frame has {listed(frame.columns, 8)}.")
    cells = {name: frame.get_column(frame.columns[number]).to_list() for name, number in numbers.items()}
    columns = {name: [None if pd.isna(cell) is True else cell for cell in each] for name, each in cells.items()}
    return EditsTable(columns, [f"Line {line} of the frame" for line in range(len(frame))], getattr(edits, "attrs", {}))


def _read_file(path: Path) -> EditsTable:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f'Line {line} of {path.name} is not UTF-8 text. Save the file as "CSV UTF-8".') from None
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for header in reader:  # past any title
                if _is_header(numbers := _column_numbers(header, f"Line {reader.line_num} of {path.name}")):
                    lines = [(reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]
                    return _table(path, header, numbers, lines, separator != ",")
        except csv.Error as error:
            raise InputError(f"Line {reader.line_num} of {path.name} cannot be read: {error}.") from None
    raise InputError(f"{path.name} is not a file of edits: no line of it names {_NEEDED}.")


def _table(
    path: Path, header: list[str], numbers: dict[str, int], lines: list[tuple[int, list[str]]], has_decimal_commas: bool
) -> EditsTable:
    places = [f"Line {number} of {path.name}" for number, _ in lines]
    for place, (_, cells) in zip(places, lines, strict=True):
        if len(cells) <= max(numbers.values()) or any(map(str.strip, cells[len(header) :])):
            raise InputError(f"{place} has {len(cells)} cells, and the header has {len(header)}.")
    columns = {name: [cells[number] or None for _, cells in lines] for name, number in numbers.items()}
    return EditsTable(columns, places, {}, has_decimal_commas)


def _column_numbers(header: list[Any], place: str) -> dict[str, int]:
    names = [str(name).strip().lower() for name in header]
    numbers = {name: names.index(name) for name in COLUMNS if name in names}
    if _is_header(numbers) and (repeated := [name for name in numbers if names.count(name) > 1]):
        raise InputError(f"{place} has more than one column named {listed(repeated)}. Keep one.")
    return numbers


def _is_header(numbers: dict[str, int]) -> bool:
    return "row" in numbers and ("now" in numbers or "dropped" in numbers)
