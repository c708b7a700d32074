"""Whether two close lines of a table are one record, or two that happen to be alike.

Categories and counts put many distinct rows side by side, with nothing between them and the next. So closeness is not
enough, and each column's agreement is weighed by how rare it is, as in Fellegi and Sunter's record linkage.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from .._arrays import Array, Mask, Positions, spans
from .._data.previews import TablePreviews, parse_previews
from .._data.table import Table
from .._projection.search import nearest
from .._projection.space import plain_space, sample
from .near_pairs import NearPairs
from .words import are_phrases

_PEERS = 40  # the nearest rows, among which agreement is counted, since columns depend on each other
_FEW_PEERS = 5
_RELATED = 0.5  # Spearman's correlation
_MOST_COUNTS = 10  # values, for a column to be a count or a code, and no measurement
_POOL = 32_768
_FALSE_SHARE = 0.02  # of the pairs that pass
_MOST_COLUMNS = 200


class _Field(NamedTuple):
    values: Array  # numbers, or the codes of levels
    step: float  # the precision: a small difference between numbers next in order. It is infinite for levels


def same_records(table: Table, rows: Positions, points: Array, found: NearPairs) -> Mask:
    """Which of the pairs agree more than chance explains. In anything but a table with repeated values, all do."""
    pairs, heaps = found.pairs, found.heaps
    originals = np.sort(np.unique(heaps, return_index=True)[1])
    pool = sample(originals, _POOL)
    read = np.union1d(pairs, pool)
    fields = _fields(table, rows[read]) if len(pairs) else []
    if not any(_has_few_values(field.values) for field in fields):
        return np.ones(len(pairs), bool)
    firsts, places = np.unique(pairs[:, 0], return_inverse=True)
    around, related = nearest(plain_space(points), firsts, pool, _PEERS)[1], _related(fields)
    expected = np.empty(len(pairs))  # how many rows chance would put as near
    for span in spans(len(pairs), 4096):
        some, peers = pairs[span], around[places[span]]
        is_other = (heaps[peers] != heaps[some[:, :1]]) & (heaps[peers] != heaps[some[:, 1:]])
        some, peers = np.searchsorted(read, some), np.searchsorted(read, peers)
        shares = np.array([_agreeing(values[some], values[peers], is_other, step) for values, step in fields])
        for numbers in related:  # one may follow from the others, as a total does, so the second rarest is left out
            shares[numbers[shares[numbers].argsort(axis=0)[1]], np.arange(len(some))] = 1
        expected[span] = peers.shape[1] * len(originals) / len(pool) * shares.prod(axis=0)
    # Benjamini and Hochberg's rule, with one test for each row.
    untested = np.ones(max(len(points) - len(pairs), 0))
    return stats.false_discovery_control(np.append(expected.clip(0, 1), untested))[: len(pairs)] < _FALSE_SHARE


def _fields(table: Table, rows: Positions) -> list[_Field]:
    """The columns, but for identifiers. There are none if free text tells the rows apart, or if they are no table."""
    previews = parse_previews(table)
    if not isinstance(previews, TablePreviews) or sparse.issparse(table.source) or len(previews.names) > _MOST_COLUMNS:
        return []
    fields = []
    for column in previews.measures(rows, list(range(len(previews.names)))):
        if column.dtype != object:
            values = np.where(np.isfinite(column), column, np.nan).astype(float)
            steps = np.diff(np.unique(values[~np.isnan(values)]))
            fields.append(_Field(values, float(np.quantile(steps, 0.25)) if len(steps) else np.inf))
            continue
        codes, levels = pd.factorize(np.array(list(map(str, column)), object))
        if len(levels) > len(rows) / 10 and are_phrases(levels):
            return []
        if len(levels) < 0.9 * len(rows):
            fields.append(_Field(codes.astype(float), np.inf))
    return fields


def _related(fields: list[_Field]) -> list[Positions]:
    """The sets of measurements that rise and fall together."""
    numbers = np.flatnonzero([np.isfinite(step) and len(np.unique(values)) > _MOST_COUNTS for values, step in fields])
    if len(numbers) < 2:
        return []
    ranks = pd.DataFrame({number: fields[number].values for number in numbers}).rank(pct=True).fillna(0.5)
    parts = connected_components(np.abs(np.corrcoef(ranks.T)) > _RELATED, directed=False)[1]
    return [numbers[parts == part] for part in np.flatnonzero(np.bincount(parts) > 1)]


def _has_few_values(values: Array) -> bool:
    return 1 < len(np.unique(values)) <= len(values) / 4


def _agreeing(pairs: Array, peers: Array, is_other: Mask, step: float) -> Array:
    """The share of a row's peers that agree with it in one column as closely as its partner does."""
    gaps, gap = (_gaps(pairs[:, :1], others, step) for others in (peers, pairs[:, 1:]))
    gaps[~is_other] = np.nan
    count, total = (gaps <= gap * (1 + 1e-6)).sum(axis=1), is_other.sum(axis=1)
    share = (count + 1) / (total + 1)
    if np.isinf(step) or peers.shape[1] < _FEW_PEERS:
        return share
    # Among the very nearest, the share falls in step with the gap, down to the precision of the column.
    reach = np.sort(gaps, axis=1)[:, _FEW_PEERS - 1]
    is_closer = (count < _FEW_PEERS) & np.isfinite(reach)
    closeness = np.minimum((gap[is_closer, 0] + step / 2) / reach[is_closer], 1)
    share[is_closer] = closeness * _FEW_PEERS / (total[is_closer] + 1)
    return share


def _gaps(first: Array, second: Array, step: float) -> Array:
    """Two gaps agree. A gap and a value, or two different levels, are infinitely far apart."""
    apart = np.where(first == second, 0, np.inf) if np.isinf(step) else np.abs(first - second)
    return np.where(np.isnan(first) & np.isnan(second), 0, np.nan_to_num(apart, nan=np.inf, posinf=np.inf))
