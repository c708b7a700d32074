"""The rows' own columns or text, as pandas."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Positions
from .dataset import Dataset
from .folders import printable
from .pictures import Pictures
from .previews import TablePreviews, TextPreviews, parse_previews

Column = Callable[[Positions], pd.Series]

_MOST_UNNAMED = 100  # columns of an array that go into a frame


def own_columns(dataset: Dataset) -> dict[str, Column]:
    """By name, what gives a column for some rows. Text is "text", files are "path", and an array's are x0, x1..."""
    columns: dict[str, Column] = {}
    for table in filter(None, (dataset.table.shown, dataset.display, dataset.extras)):
        previews = parse_previews(table)
        if (frame := table.frame) is not None:
            columns |= {str(name): partial(_of_frame, frame, name, number) for number, name in enumerate(frame.columns)}
        elif isinstance(previews, TextPreviews):
            columns["text"] = lambda rows, texts=previews: pd.Series(texts.take(rows), dtype=object)  # type: ignore[misc]
        elif isinstance(table, Pictures) and table.are_files and not isinstance(table.cells[0], bytes):
            columns["path"] = partial(_of_paths, table)
        elif isinstance(previews, TablePreviews) and not columns:
            columns |= {f"x{number}": partial(_of_array, previews, number) for number in previews.names}
    return columns


def _of_paths(pictures: Pictures, rows: Positions) -> pd.Series:
    paths = [str(pictures.cells[row]) for row in rows]
    is_unicode = all(path == printable(path) for path in paths)  # as pandas's own strings must be
    return pd.Series(paths, dtype=None if is_unicode else object)


def findable_columns(dataset: Dataset) -> dict[str, Column]:
    """The columns, and a pandas index too unless a column has its name."""
    columns = own_columns(dataset)
    if table := next(
        (each for each in (dataset.display, dataset.table) if each and each.pandas_index is not None), None
    ):
        columns.setdefault("index", lambda rows: pd.Series(table.index(rows).to_flat_index()))
    return columns


def own_frame(dataset: Dataset, rows: Positions) -> pd.DataFrame:
    columns = own_columns(dataset)
    if f"x{_MOST_UNNAMED}" in columns and dataset.table.frame is None:
        columns = {name: column for name, column in columns.items() if getattr(column, "func", None) is not _of_array}
    return pd.DataFrame({name: column(rows) for name, column in columns.items()}, pd.RangeIndex(len(rows)))


def _of_frame(frame: Any, name: Any, number: int, rows: Positions) -> pd.Series:
    # Narwhals would list all the names to find a column by its number.
    if frame.implementation.is_pandas():
        return frame.to_native().iloc[:, number].iloc[rows].reset_index(drop=True)
    return frame.get_column(name)[rows].to_pandas().reset_index(drop=True)


def _of_array(previews: TablePreviews, number: int, rows: Positions) -> pd.Series:
    return pd.Series(previews.columns(rows, [number])[0] if len(rows) else np.zeros(0))
