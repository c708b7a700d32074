"""What can be asked of a state without changing it: rows by an expression or a text, and everything as one table."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.changes import Changes, changes
from .._analysis.drift import Drift, drift
from .._analysis.query import Query, has_text
from .._analysis.ranking import Ranking
from .._analysis.tabular import beside
from .._arrays import Positions, frozen, listed
from .._data.dataset import Dataset
from .._data.row_frames import findable_columns, own_frame
from .._models.attribution import Attribution, attribute
from .state import State


def held_rows(state: State, rows: Any, name: str = "rows") -> Positions:
    """Positions, a mask or a group's name; None is the selection."""
    if isinstance(rows, str) and rows not in state.view.groups:
        raise ValueError(
            f"There is no group {rows!r}. The groups are: {listed(list(state.view.groups), 12) or 'none'}."
        )
    if rows is None or isinstance(rows, str):
        return state.view.selection if rows is None else state.view.groups[rows]
    return state.numbering.from_caller_rows(rows, name)


def outcomes(state: State) -> dict[str, Callable[[], Any]]:
    """What the view knows of each row, at the epoch shown."""
    dataset, labels, frame = state.dataset, state.dataset.labels, state.frame
    rows, first, before = np.arange(dataset.count), dataset.first_added, state.before
    known: dict[str, Callable[[], Any]] = {
        "label": lambda: labels.truth(rows),
        "prediction": lambda: labels.decode(frame.predicted),
        "error": lambda: labels.errors(frame.predicted) == 1 if labels.names else labels.errors(frame.predicted),
        "confidence": lambda: frame.probability(rows),
        "test": lambda: dataset.held_out,
        "dropped": lambda: ~dataset.kept,
    }
    if first:
        known["added"] = lambda: rows >= first
    if before:
        known["before"] = lambda: labels.decode(before.predicted)
    return known


def _query(state: State, expression: str) -> Query:
    labels, rows = state.dataset.labels, np.arange(state.dataset.count)
    ours = {name: cache(lambda read=read: pd.Series(read()).infer_objects()) for name, read in outcomes(state).items()}
    own = {name: cache(partial(column, rows)) for name, column in findable_columns(state.dataset).items()}
    classes = (
        {
            key: label
            for keys in (labels.names, labels.values.tolist())
            for key, label in zip(keys, labels.values.tolist(), strict=True)
        }
        if labels.names
        else None
    )
    return Query(expression, ours | own | {f"view.{name}": column for name, column in ours.items()}, classes)


def query(state: State, expression: str) -> Positions:
    return frozen(np.flatnonzero(_query(state, expression).mask()))


def search(state: State, text: str) -> Positions:
    if not isinstance(text, str) or not text:
        raise ValueError(f"search() takes some text to look for, not {text!r}.")
    rows, columns = np.arange(state.dataset.count), findable_columns(state.dataset)
    texts = [column(rows) for column in columns.values() if column(rows[:1]).dtype.kind in "OUS"]
    if not texts:
        raise ValueError("The rows have no text to search. Pass display= with a string for each row.")
    return frozen(np.flatnonzero(np.any([has_text(column, re.escape(text)) for column in texts], axis=0)))


def find(state: State, text: str) -> Positions:
    """For the page's one box: by an expression, if it reads as one, and else by searching."""
    return query(state, text) if _query(state, text).is_meant else search(state, text)


def attribution(state: State, row: int) -> Attribution:
    return attribute(state.adapter, state.timeline.parts[state.output], state.dataset, row, state.part_number)


def drift_of(state: State, rows: Any) -> Drift:
    held, first = held_rows(state, rows), state.dataset.first_added
    if rows is None and not len(held):
        if first is None:
            raise ValueError("No rows were added, and none is selected. Call view.add(X), or pass rows=.")
        held = np.arange(first, state.dataset.count)
    return drift(state.analysed.with_features(), state.dataset, held, partial(about, state.dataset))


def changes_of(state: State) -> Changes:
    if not state.before:
        raise ValueError("This view shows one model. Make one of two with diff(before, after, X, y).")
    return changes(state.before, state.model_output, state.dataset)


def about(dataset: Dataset, positions: Positions) -> pd.DataFrame:
    """The label and the own columns of the rows at some of the caller's positions, in that order."""
    sample = dataset.numbering.sample
    rows = positions if sample is None else np.searchsorted(sample, positions)
    return beside(pd.DataFrame({"label": dataset.labels.truth(rows)}), own_frame(dataset, rows))


def everything(state: State) -> pd.DataFrame:
    dataset, rows = state.dataset, np.arange(state.dataset.count)
    positions, index = state.numbering.to_caller_rows(rows), state.numbering.index
    ours = {"position": positions} | {name: read() for name, read in outcomes(state).items()}
    ours |= {"edited": dataset.edited, "was": (dataset.given or dataset.labels).truth(rows)}
    ours |= dict(zip("xyz", state.frame.coords(state.dims).T, strict=False))
    ours |= {f"group:{name}": np.isin(rows, members) for name, members in state.view.groups.items()}
    for key, finding in state.findings.items():  # even from before an edit, since they are why it was made
        if finding.basis[:-1] == state.basis[:-1]:
            values = finding.result.scores if isinstance(finding.result, Ranking) else finding.result.labels
            ours |= {key: values} if len(values) == len(rows) else {}
    if state.timeline.dynamics:
        ours |= dict(state.dynamics[state.output].to_frame().items())
    table = beside(pd.DataFrame(ours), own_frame(dataset, rows), own_first=True)
    return table.set_axis(positions if index is None else index[positions])
