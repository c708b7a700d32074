"""Which of the rows' own columns a coordinate follows, judged on a sample of the rows."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Array, Positions, evenly
from .previews import TablePreviews

_ROWS = 500
_MOST_COLUMNS = 100
_MOST_LEVELS = 12
_PARTLY, _MOSTLY = 0.35, 0.6  # correlations
_NEARLY = 0.8  # of the best column's correlation, for a second to be named beside it


@dataclass(frozen=True, eq=False)
class ColumnSample:
    rows: Positions
    names: list[str]  # for each column of `values`. A column of categories has one for each level
    values: Array  # each column has a mean of 0 and a length of 1

    def followed_by(self, coordinate: Array) -> str:
        """Such as "mostly age and tenure": the columns that correlate best with a value for each row, if any does."""
        own = coordinate[self.rows].astype(np.float64)
        if not len(self.names) or (drawn := np.isfinite(own)).sum() < 10:
            return ""
        strengths = np.abs(_standardised(own[drawn, None]).T @ _standardised(self.values[drawn]))[0]
        least = max(_PARTLY, _NEARLY * strengths.max())
        names = list(dict.fromkeys(self.names[k] for k in np.argsort(-strengths) if strengths[k] >= least))[:2]
        return f"{'mostly' if strengths.max() >= _MOSTLY else 'partly'} {' and '.join(names)}" if names else ""


def sample_columns(named: dict[str, tuple[TablePreviews, int]], count: int) -> ColumnSample:
    rows, names, columns = evenly(count, _ROWS), [], [np.zeros((min(count, _ROWS), 0))]
    for name, (frame, number) in named.items() if len(named) <= _MOST_COLUMNS else ():
        (cells,) = frame.measures(rows, [number])
        if cells.dtype == object:  # each level of a few names or flags becomes a column
            own = [cell if isinstance(cell, str | bool) else None for cell in cells]
            levels = list(dict.fromkeys(own))
            cells = np.array([[cell == level for level in levels] for cell in own if len(levels) <= _MOST_LEVELS])
        values = cells.reshape(len(rows), -1).astype(np.float64) if cells.size else np.zeros((len(rows), 0))
        is_known = np.isfinite(values)
        columns.append(np.where(is_known, values, values.sum(where=is_known) / max(is_known.sum(), 1)))
        names += [name] * values.shape[1]
    return ColumnSample(rows, names, _standardised(np.hstack(columns)))


def _standardised(values: Array) -> Array:
    values = values / np.abs(values).max(axis=0, initial=np.finfo(float).tiny)  # so that no square overflows
    values -= values.mean(axis=0)
    return values / np.maximum(np.linalg.norm(values, axis=0), 1e-9)
