"""The conditions that a rule can set on a column, and how to write each for `query`."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Mask, Positions, evenly
from .._data.dataset import Dataset
from .._data.row_frames import Column, own_columns
from .query import comparable, is_cut, quoted
from .words import are_phrases, word_uses

BINS = 72  # of a column. The last holds its gaps, and the one before it the rare levels
GAP, RARE = BINS - 1, BINS - 2
MOST_COLUMNS = 1000
_TAILS = np.array([0.002, 0.005, 0.01])
_QUANTILES = np.sort([*_TAILS, *np.arange(1, 63) / 63, *(1 - _TAILS)])
_MOST_WORDS = 5000  # of a column
_LEAST_USES = 3
_LONGEST_NUMBER = 8  # characters, for a value to be named and not cut off from its neighbours by a rounder one


@dataclass(frozen=True)
class Binned:
    """A column as bins. If it is ordered, bin i starts at `marks[i - 1]`; otherwise it is the level `marks[i]`."""

    name: str
    marks: list[str]  # as an expression writes them
    is_ordered: bool
    least: str | None = None  # the value in bin 0, if each bin holds only one

    @property
    def has_two_values(self) -> bool:
        return len(self.marks) + self.is_ordered == 2

    def text(self, bins: tuple[int, ...]) -> str:
        name, marks = quoted(self.name), self.marks
        if bins == (GAP,) or bins == tuple(range(GAP)):
            return f"{name} is None" if bins == (GAP,) else f"{name} is not None"
        if not self.is_ordered:
            is_negated = RARE in bins
            levels = [mark for code, mark in enumerate(marks) if (code in bins) != is_negated]
            if len(levels) == 1:
                return f"{name} {'!=' if is_negated else '=='} {levels[0]}"
            return f"{name} {'not in' if is_negated else 'in'} [{', '.join(levels)}]"
        first, last = bins[0], min(bins[-1], len(marks))
        if self.least is not None and first == last:
            return f"{name} == {[self.least, *marks][first]}"
        if last == len(marks):
            return f"{name} >= {marks[first - 1]}"
        upper = f"< {marks[last]}" if self.least is None else f"<= {[self.least, *marks][last]}"
        return f"{marks[first - 1]} <= {name} {upper}" if first else f"{name} {upper}"


@dataclass(frozen=True)
class Condition:
    """That a column lies in some bins; or, with none, that a word is used."""

    number: int  # of the column or the word
    bins: tuple[int, ...] | None
    cost: float  # the log of how many like it there were to choose from


@dataclass(frozen=True)
class Conditions:
    """The binned columns and the words of some rows, from which rules are made."""

    columns: list[Binned]
    codes: Array  # (rows, columns) uint8
    words: list[str]  # each as its condition
    uses: Any  # (rows, words) CSR

    def holds(self, condition: Condition, rows: Positions) -> Mask:
        if condition.bins is None:
            return self.uses[:, [condition.number]].toarray()[rows, 0] > 0
        return np.isin(np.arange(BINS), condition.bins)[self.codes[rows, condition.number]]

    def matching(self, rule: tuple[Condition, ...], rows: Positions) -> Positions:
        for condition in rule:
            rows = rows[self.holds(condition, rows)]
        return rows

    def text(self, rule: tuple[Condition, ...]) -> str:
        return " and ".join(
            self.words[each.number] if each.bins is None else self.columns[each.number].text(each.bins)
            for each in sorted(rule, key=lambda each: (each.bins is None, each.number))
        )


def readable_columns(dataset: Dataset) -> dict[str, Column]:
    """The columns that a rule may name. An array's unnamed ones count only with no picture, text or frame."""
    columns = own_columns(dataset)
    if dataset.sentence_count:  # where a word stands in the data says nothing about it
        del columns["sentence"]
    named = {name: columns[name] for name in columns if name in dataset.named_columns or not re.match(r"x\d", name)}
    return named if named or dataset.previews.kind == "image" else columns


def parse_conditions(columns: Mapping[str, Column], rows: Positions) -> Conditions:
    binned, codes, words, uses = [], [np.zeros((0, len(rows)), np.uint8)], [], [sparse.csr_matrix((len(rows), 0))]
    for name, read in list(columns.items())[:MOST_COLUMNS]:
        cells = read(rows)
        column, bins = _binned(name, cells)
        bins = np.where(cells.isna(), GAP, bins).astype(np.uint8)
        if bins.min() < bins.max():
            binned.append(column)
            codes.append(bins[None])
        if is_prose(name, cells):
            vocabulary, matrix = _words(cells)
            words += [f"{literal(word)} in words({quoted(name)})" for word in vocabulary]
            uses.append(matrix)
    return Conditions(binned, np.concatenate(codes).T.copy(), words, sparse.hstack(uses, "csr", np.float64))


def _binned(name: str, cells: pd.Series) -> tuple[Binned, Array]:
    if is_cut(cells) and len(cells.cat.categories) <= RARE:
        least, *marks = (literal(str(interval)) for interval in cells.cat.categories)
        return Binned(name, marks, True, least), cells.cat.codes.to_numpy()
    is_prose_column = is_prose(name, cells)
    if not isinstance(cells.dtype, pd.CategoricalDtype) or cells.cat.categories.dtype.kind not in "iu":
        cells = comparable(cells.infer_objects())  # codes stay levels
    if cells.notna().any() and cells.dtype.kind in "iuf":
        return _numbers(name, cells)
    if cells.notna().any() and cells.dtype.kind in "Mm" and not isinstance(cells.dtype, pd.ArrowDtype):
        return _times(name, cells)
    plain = pd.Series(list(map(_level, cells.tolist())), dtype=object)
    counts = plain.value_counts()
    most_levels = 0 if is_prose_column else RARE
    levels = counts.index[counts >= _LEAST_USES][:most_levels]
    codes = levels.get_indexer(plain)
    return Binned(name, [literal(level) for level in levels.tolist()], False), np.where(codes < 0, RARE, codes)


def _level(cell: Any) -> str | float | None:
    """A cell as an expression can name it, or None."""
    if isinstance(cell, pd.Period | pd.Timestamp):
        return str(cell)
    return cell if isinstance(cell, str | int) or (isinstance(cell, float) and math.isfinite(cell)) else None


def _numbers(name: str, cells: pd.Series) -> tuple[Binned, Array]:
    # In the column's own precision, which is that of a comparison in a query.
    kind = np.float32 if cells.dtype == np.float32 else np.float64
    values = cells.to_numpy(kind, na_value=np.nan)
    ordered = np.sort(values[np.isfinite(values)])
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if 0 < len(distinct) <= RARE and not np.isinf(values).any():
        least, *marks = (str(value).removesuffix(".0") for value in distinct)
        if max(map(len, [least, *marks])) <= _LONGEST_NUMBER or cells.dtype.kind != "f":
            return Binned(name, marks, True, least), np.searchsorted(distinct[1:], values, "right")
        return _cut(name, values, np.array([*map(_roundest, np.nextafter(distinct[:-1], np.inf), distinct[1:])], kind))
    edges = np.unique(ordered[(_QUANTILES * len(ordered)).astype(int)]) if len(ordered) else ordered
    if len(edges) and edges[0] == ordered[0] and len(distinct) > 1:  # so that a heap of zeros has a bin to itself
        edges = np.unique([distinct[1], *edges[1:]])
    middles = edges[:-1].astype(float) / 2 + edges[1:] / 2
    if len(edges) > 1:  # the roundest number near each, since a rule that people wrote is likely to use it
        edges = np.unique([edges[0], *map(_roundest, middles[:-1], middles[1:]), edges[-1]]).astype(kind)
        edges[0], edges[-1] = _roundest(edges[0], middles[0]), _roundest(middles[-1], edges[-1])
    return _cut(name, values, np.unique(edges))


def _cut(name: str, values: Array, edges: Array) -> tuple[Binned, Array]:
    return Binned(name, [str(edge).removesuffix(".0") for edge in edges], True), np.searchsorted(edges, values, "right")


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    if low <= 0 <= high:
        return 0.0
    candidates = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((each for each in candidates if low <= each <= high), float(high))


def _times(name: str, cells: pd.Series) -> tuple[Binned, Array]:
    edges = cells.dropna().quantile(_QUANTILES, interpolation="lower")
    is_long = edges.iloc[-1] - edges.iloc[0] > pd.Timedelta(days=30)
    is_naive = getattr(cells.dtype, "tz", None) is None  # rounding in a time zone can meet an hour that was skipped
    edges = (edges.dt.floor("D" if is_long else "s") if is_naive else edges).drop_duplicates()
    marks = [literal(str(edge).removesuffix(" 00:00:00")) for edge in edges]
    return Binned(name, marks, True), pd.Index(edges).searchsorted(cells.fillna(edges.iloc[0]), "right")


def is_prose(name: str, cells: pd.Series) -> bool:
    """Whether a column is free text, to be read as words and not as categories."""
    if cells.dtype.kind not in "OU" or isinstance(cells.dtype, pd.CategoricalDtype):
        return False
    texts = [cell for cell in cells.iloc[evenly(len(cells), 1000)].tolist() if isinstance(cell, str)]
    is_varied = len(set(texts)) > min(RARE, len(texts) / 4)
    return bool(texts) and (name in ("text", "path") or (is_varied and are_phrases(texts)))


def _words(cells: pd.Series) -> tuple[list[str], Any]:
    vocabulary, uses = word_uses(cells.tolist(), _MOST_WORDS)
    common = np.flatnonzero(uses.getnnz(axis=0) >= _LEAST_USES)
    return [vocabulary[number] for number in common], uses[:, common]


def literal(value: str | float) -> str:
    """A value as an expression writes it."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else repr(value)
