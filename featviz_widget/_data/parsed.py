"""What X turns out to hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from .table import Table


@dataclass(frozen=True)
class ParsedX:
    table: Table
    y: Any  # the caller's, or the labels that came with X
    extras: Table | None = None  # columns that came with X, and that the model does not read
    class_names: list[str] | None = None  # a data set's own
    display: list[str] | None = None  # what shows a row, unless the caller says
    sentence_lengths: Array | None = None  # if the rows are the words of sentences


def extras_of(columns: dict[Any, Any], count: int) -> Table | None:
    """A frame of the columns that have one value for each row."""
    plain = {name: cells for name, cells in columns.items() if np.isscalar(next(iter(cells))) or cells[0] is None}
    return Table(pd.DataFrame(plain), count) if plain else None
