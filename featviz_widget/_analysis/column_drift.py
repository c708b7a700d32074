"""Which of the rows' own columns differ between new rows and old ones, and the new rows that make them differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Features, Mask, Positions
from .._data.dataset import Dataset
from .._data.previews import TablePreviews, TextPreviews, parse_previews
from .conditions import MOST_COLUMNS, is_prose
from .distributions import Sides, differences, share_differences
from .words import word_uses

_MOST_LEVELS = 50
_MOST_HEAPS, _LEAST_HEAP = 5, 5  # values of a column, and rows with one of them
_MOST_WORDS = 2000
_MOST_UNNAMED = 32  # columns of an array. With more they are pixels or features, of which only gaps are tested
_YEARS = (1900, 2200)


@dataclass(frozen=True)
class Trait:
    """What a row has or lacks in one column: a gap, a level, a word or a range."""

    words: str
    p_value: float
    is_commoner: bool  # among the new rows
    holders: Mask  # of all the rows that were read


def own_values(dataset: Dataset, rows: Positions) -> dict[str, Array]:
    """Each column of some rows: floats with NaN for a gap, or objects with None. Text is one column."""
    columns: dict[str, Array] = {}
    for table in filter(None, (None if dataset.lacks_X else dataset.table.shown, dataset.display, dataset.extras)):
        previews, frame = parse_previews(table), table.frame
        is_display = table is dataset.display
        if frame is not None:
            numbers = list(range(min(len(frame.columns), MOST_COLUMNS)))
            found = dict(zip(map(str, frame.columns), TablePreviews(table).measures(rows, numbers), strict=False))
        elif isinstance(previews, TextPreviews):
            found = {"text": np.array(previews.take(rows), object)}
        elif isinstance(previews, TablePreviews) and not sparse.issparse(table.source) and not is_display:
            values = previews.measures(rows, previews.names[:MOST_COLUMNS])
            found = {f"x{number}": column for number, column in enumerate(values)}
            if len(found) > _MOST_UNNAMED:
                found = {name: np.where(pd.isna(column), np.nan, 0) for name, column in found.items()}
        else:
            continue
        is_added = rows >= (dataset.first_added or dataset.count)
        if table is not dataset.table and is_added.any() and all(map(_is_blank, (x[is_added] for x in found.values()))):
            continue  # the rows were added without it
        columns |= found
    return {name: column for name, column in columns.items() if not _counts_up(column[np.argsort(rows)])}


def _is_blank(column: Array) -> bool:
    return bool(pd.isna(column).all() or (column.dtype == object and all(str(cell) == "" for cell in column)))


def _counts_up(column: Array) -> bool:
    """Whether it is a serial number or a time of arrival, which is always higher in a new row."""
    if column.dtype == object:
        return False
    with np.errstate(invalid="ignore"):
        steps = np.diff(column)
        is_serial = (steps > 0).all() and (column % 1 == 0).all()
    return bool(is_serial or ((steps >= 0).all() and _YEARS[0] < column[0] < column[-1] < _YEARS[1]))


def column_traits(columns: dict[str, Array], sides: Sides) -> dict[str, list[Trait]]:
    """The traits of each column that varies, with p-values that allow for all the tests, by Bonferroni's rule.

    `sides.rows` are places in the columns, and the new rows are inside.
    """
    found = {name: traits for name, column in columns.items() if (traits := list(_traits(name, column, sides)))}
    return {
        name: [
            Trait(each.words, min(1, each.p_value * len(traits) * len(found)), each.is_commoner, each.holders)
            for each in traits
        ]
        for name, traits in found.items()
    }


def _traits(name: str, column: Array, sides: Sides) -> Iterator[Trait]:
    is_gap = pd.isna(column)
    if is_gap.all():
        return
    if is_gap.any():
        yield from _commonest([f"{name} is missing"], is_gap[:, None], sides)
        if is_gap[sides.rows] @ (sides.weights[0] - sides.weights[1]) < 0:
            yield from _commonest([f"{name} is filled in"], ~is_gap[:, None], sides)
    if column.dtype != object:
        if np.nanmin(column) < np.nanmax(column):
            yield from _heaps(name, column, sides)
            yield _range(name, column, sides)
    elif is_prose(name, pd.Series(column[sides.rows], dtype=object)):
        vocabulary, uses = word_uses(column, _MOST_WORDS)
        yield from _commonest([f'{name} has "{word}"' for word in vocabulary], uses, sides)
    else:
        yield from _levels(name, pd.Series(column, dtype=object).map(str, na_action="ignore").to_numpy(), sides)


def _commonest(descriptions: list[str], holders: Features, sides: Sides) -> Iterator[Trait]:
    """The one of several traits that differs most clearly, by Fisher's exact test. One that grew is preferred."""
    if not descriptions:
        return
    holders = sparse.csc_matrix(holders, dtype=np.float64)
    found = share_differences(sides.weights @ holders[sides.rows], sides)
    p_values, has_grown = found["p_value"] * len(found), found["share_inside"] > found["share_outside"]
    best = int(np.argmin(np.where(has_grown, p_values, np.inf))) if has_grown.any() else 0
    yield Trait(descriptions[best], p_values.min(), bool(has_grown[best]), holders[:, [best]].toarray()[:, 0] > 0)


def _levels(name: str, cells: Array, sides: Sides) -> Iterator[Trait]:
    codes, levels = pd.factorize(cells)
    if len(levels) < 2:
        return
    counts = np.bincount(codes[sides.rows] + 1, minlength=len(levels) + 1)[1:]
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    descriptions = [f'{name} is "{levels[code]}"' for code in common]
    yield from _commonest(descriptions, codes[:, None] == common, sides)
    # New levels may each be rare. Half of the old rows say which are known, and the rest how often one is not.
    new, old = (sides.rows[weights > 0] for weights in sides.weights)
    known, control = np.array_split(np.random.default_rng(0).permutation(old), 2)
    is_unknown = (codes >= 0) & ~np.isin(codes, codes[known])
    if len(levels) > _MOST_LEVELS:
        (unknown,) = _commonest([""], is_unknown[:, None], equal_sides(new, control))
        is_unseen = (codes >= 0) & ~np.isin(codes, codes[old])
        yield Trait(f"{name} is a new category", unknown.p_value, unknown.is_commoner, is_unseen)


def _heaps(name: str, column: Array, sides: Sides) -> Iterator[Trait]:
    """A value that many rows have, such as one that stands for a gap."""
    counts = pd.Series(column[sides.rows]).value_counts().head(_MOST_HEAPS)
    values = counts.index[counts >= _LEAST_HEAP].to_numpy()
    return _commonest([f"{name} is {value:g}" for value in values], column[:, None] == values, sides)


def _range(name: str, column: Array, sides: Sides) -> Trait:
    (found,) = differences(column[sides.rows, None], sides)
    low, high = found["low"], found["high"]
    is_within, words = (column >= low) & (column <= high), f"{low:g}" if low == high else f"{low:g} to {high:g}"
    if found["share_inside"] > found["share_outside"]:
        return Trait(f"{name} is {words}", found["p_value"], True, is_within)
    return Trait(f"{name} is outside {words}", found["p_value"], low <= high, ~is_within & ~np.isnan(column))


def equal_sides(inside: Positions, outside: Positions) -> Sides:
    """Two sets of rows, with equal weights within each."""
    is_inside = np.arange(len(inside) + len(outside)) < len(inside)
    return Sides(np.concatenate([inside, outside]), np.stack([is_inside / len(inside), ~is_inside / len(outside)]))
