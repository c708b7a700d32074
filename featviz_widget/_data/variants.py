"""Many variants of one row, each as a line of choices with a 0 wherever the row stays as it is."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .._arrays import Array
from .word_breaks import split_words


@dataclass(frozen=True, eq=False)
class CellVariants:
    """A choice for each column: which line of `donors` its cell is taken from. The first is the row itself."""

    donors: pd.DataFrame

    def frame(self, choices: Array) -> pd.DataFrame:
        donors = self.donors
        if (
            len(set(donors.dtypes)) == 1
            and isinstance(dtype := donors.dtypes.iloc[0], np.dtype)
            and dtype.kind in "iuf"
        ):
            return pd.DataFrame(np.take_along_axis(donors.to_numpy(), choices, 0), columns=donors.columns)
        columns = {name: cells.array.take(own) for (name, cells), own in zip(donors.items(), choices.T, strict=True)}
        return pd.DataFrame({name: pd.Series(cells, dtype=donors[name].dtype) for name, cells in columns.items()})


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
