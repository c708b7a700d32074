"""Many variants of one row, each as a line of choices with a 0 wherever the row stays as it is."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from .word_breaks import split_words


@dataclass(frozen=True, eq=False)
class CellVariants:
    """A choice for each column: which line of `donors` its cell is taken from. The first is the row itself."""

    donors: pd.DataFrame

    @cached_property
    def _columns(self) -> dict[Any, pd.Series]:
        return dict(self.donors.items())

    def frame(self, choices: Array) -> pd.DataFrame:
        dtype, *others = set(self.donors.dtypes)
        if not others and isinstance(dtype, np.dtype):
            cells = np.take_along_axis(self.donors.to_numpy(), choices, 0)
            return pd.DataFrame(cells, columns=self.donors.columns, dtype=dtype)
        index = pd.RangeIndex(len(choices))
        columns = {
            name: pd.Series(column.array.take(own), index, column.dtype, copy=False)
            for (name, column), own in zip(self._columns.items(), choices.T, strict=True)
        }
        return pd.DataFrame(columns, index)


@dataclass(frozen=True, eq=False)
class WordVariants:
    """A choice for each word of a text: 1 removes it."""

    own: pd.DataFrame  # of one cell

    @property
    def text(self) -> str:
        return cell if isinstance(cell := self.own.iat[0, 0], str) else ""

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        spans, start = [], 0
        for word in split_words(self.text):
            if found := re.compile(re.escape(word).replace("'", "['’]"), re.IGNORECASE).search(self.text, start):
                spans.append(found.span())
                start = found.end()
        return spans

    @property
    def words(self) -> list[str]:
        return [self.text[start:stop] for start, stop in self.spans]

    def frame(self, choices: Array) -> pd.DataFrame:
        return pd.DataFrame({self.own.columns[0]: [self._without(line) for line in choices]}, dtype=object)

    def _without(self, removed: Array) -> str:
        """A word takes a space with it: the one before it, or else the one after."""
        text = self.text
        for number in np.flatnonzero(removed)[::-1]:
            start, stop = self.spans[number]
            before, after = text[:start], text[stop:]
            if before.endswith(" ") and not after[:1].isalnum():
                text = before[:-1] + after
            else:
                text = before + (after if before[-1:].strip() else after.removeprefix(" "))
        return text
