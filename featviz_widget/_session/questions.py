"""What can be asked of a state without changing it: rows by an expression or a text, and everything as one table."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from .._analysis import ANALYSES
from .._analysis.analysis import Reads
from .._analysis.changes import Changes
from .._analysis.drift import Drift, drift
from .._analysis.dynamics import Dynamics
from .._analysis.query import Query, has_text
from .._analysis.ranking import parse_count
from .._analysis.result import Result, in_caller_rows
from .._analysis.tabular import beside
from .._arrays import Positions, counted, frozen, listed
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._data.row_frames import findable_columns, own_frame
from .._errors import InputError
from .._models.embeddings import main_layers
from .._models.head_position import around_features
from .._models.probabilities import class_probabilities
from .scope import scoped
from .staleness import applies, caveat
from .state import State

_Result = TypeVar("_Result", bound=Result)


def held_rows(state: State, rows: Any, name: str = "rows") -> Positions:
    """The rows meant by positions, a mask, a group's name or an expression. None means the selection."""
    if rows is None:
        return state.view.selection
    if not isinstance(rows, str):
        return state.numbering.from_caller_rows(rows, name)
    if rows in state.view.groups:
        return state.view.groups[rows]
    expression = _query(state, rows)
    try:
        return frozen(np.flatnonzero(expression.mask()))
    except InputError:
        if expression.is_meant:
            raise
    raise InputError(
        f"There is no group {rows!r}. The groups are: {listed(list(state.view.groups), 12) or 'none'}. "
        f'{name}= also takes an expression, such as "test and error".'
    )


def name_choice(state: State, rows: Any) -> str:
    """The words for what `held_rows` was given."""
    if rows is None:
        return "from the selection"
    if not isinstance(rows, str):
        return "among those chosen"
    if rows in state.view.groups:
        return f"in the group {rows!r}"
    return f"where {rows}" if state.is_live else f"where {rows} (as of {state.timeline.unit} {state.epoch})"


def outcomes(state: State) -> dict[str, Callable[[], Any]]:
    """What the view knows of each row, at the epoch shown."""
    dataset, labels, frame = state.dataset, state.dataset.labels, state.frame
    rows, first, before = np.arange(dataset.count), dataset.first_added, state.source.earlier_predictions()
    known: dict[str, Callable[[], Any]] = {
        "label": lambda: labels.truth(rows),
        "prediction": lambda: labels.decode(frame.predicted),
        "error": lambda: labels.errors(frame.predicted) == 1 if labels.names else labels.errors(frame.predicted),
        "confidence": lambda: frame.probability(rows),
        "test": lambda: dataset.held_out,
        "dropped": lambda: ~dataset.kept,
        "confirmed": lambda: np.zeros(dataset.count, bool) if dataset.confirmed is None else dataset.confirmed,
    }
    if first:
        known["added"] = lambda: rows >= first
    if before is not None:
        known["before"] = lambda: labels.decode(before)
    return known


def _query(state: State, expression: str) -> Query:
    labels, rows = state.dataset.labels, np.arange(state.dataset.count)
    ours: dict[str, Callable[[], pd.Series]] = {
        name: cache(partial(_as_column, read)) for name, read in outcomes(state).items()
    }
    own = {name: cache(partial(column, rows)) for name, column in findable_columns(state.dataset).items()}
    ours["train"] = ours["training"] = lambda: ~ours["test"]()
    classes = None
    if labels.names:
        ours["misclassified"] = ours["error"]
        values = labels.values.tolist()
        classes = dict(zip([*labels.names, *values], values * 2, strict=True))
    return Query(expression, ours | own | {f"view.{name}": column for name, column in ours.items()}, classes)


def _as_column(read: Callable[[], Any]) -> pd.Series:
    return pd.Series(read()).infer_objects()


def query(state: State, expression: str) -> Positions:
    return frozen(np.flatnonzero(_query(state, expression).mask()))


def search(state: State, text: str) -> Positions:
    if not isinstance(text, str) or not text:
        raise InputError(f"search() takes some text to look for, not {text!r}.")
    if not (texts := _text_columns(state.dataset)):
        raise InputError("The rows have no text to search. Pass display= with a string for each row.")
    return _rows_containing(texts, text)


def _text_columns(dataset: Dataset) -> list[pd.Series]:
    rows = np.arange(dataset.count)
    return [column(rows) for column in findable_columns(dataset).values() if column(rows[:1]).dtype.kind in "OUS"]


def _rows_containing(texts: list[pd.Series], text: str) -> Positions:
    return frozen(np.flatnonzero(np.any([has_text(column, re.escape(text)) for column in texts], axis=0)))


def find(state: State, text: str) -> Positions:
    """The rows for the page's search box, which takes a group, a class, an expression or text. Quotes mean text."""
    labels, text = state.dataset.labels, text.strip()
    if not text or re.fullmatch(r'["“][^"“”]+["”]', text):
        return search(state, text[1:-1])
    if text in state.view.groups:
        return state.view.groups[text]
    if named := [code for code, name in enumerate(labels.names) if name.casefold() == text.casefold()]:
        code = labels.names.index(text) if text in labels.names else named[0]
        return frozen(np.flatnonzero((labels.cells if labels.known.any() else state.frame.predicted) == code))
    expression = _query(state, text)
    if not expression.is_meant and (texts := _text_columns(state.dataset)):
        return _rows_containing(texts, text)
    try:
        return frozen(np.flatnonzero(expression.mask()))
    except ValueError:
        if len(
            found := _rows_containing(_text_columns(state.dataset), text)
        ):  # words that only look like an expression
            return found
        raise


def layer_choices(state: State) -> list[str | None]:
    """The layers along the trunk, in order. None is what the head reads, in place of any layer that gives just that."""
    if not (layers := state.layers):
        return [None]
    names: list[str | None] = list(main_layers(layers.named()))
    head, same = around_features(state.adapter, cast(list[str], names))
    names.insert(names.index(head) if head in names else len(names), None)
    return [name for name in names if name is None or name != same]


def top_tokens(state: State, row: Any, count: int) -> pd.DataFrame:
    if not hasattr(state.adapter, "top_tokens"):
        raise InputError("top_tokens() needs a generative model, from explore(..., answers=) or load(..., model=).")
    (held,) = state.numbering.from_caller_rows([row], "row")
    return state.adapter.top_tokens(held, parse_count(count, "k"))  # type: ignore[union-attr]


def drift_of(state: State, rows: Any) -> Drift:
    dataset, held, choice = state.dataset, held_rows(state, rows), name_choice(state, rows)
    added = np.arange(dataset.first_added or dataset.count, dataset.count)
    if rows is None and not len(held):
        if not len(added):
            raise InputError("No rows were added, and none is selected. Call view.add(X), or pass rows=.")
        held, choice = added, ""
    elif rows is None and len(added) and held[-1] < added[0]:
        choice += f", and none of the {counted(len(added), 'added row')}"
    return for_caller(state, _drift(state, held, choice))


def drift_of_added(state: State) -> Drift:
    """The page's verdict, in the view's own row numbers."""
    dataset = state.dataset
    return _drift(state, np.arange(dataset.first_added or dataset.count, dataset.count), "")


def _drift(state: State, rows: Positions, choice: str) -> Drift:
    found = drift(state.analysed.with_features(), state.dataset, rows)
    return scoped(state, found, choice, reads=Reads.FEATURES | Reads.DROPS)


def changes_of(state: State) -> Changes:
    return scoped(state, state.source.changes(state.model_output, state.dataset))


def dynamics_of(state: State) -> Dynamics:
    found = in_caller_rows(state.dynamics[state.output], state.numbering)
    rows = name_rows(state.dataset, np.arange(state.dataset.count))
    return scoped(state, replace(found, scope=f"{rows}, since training began"))


def for_caller(state: State, result: _Result) -> _Result:
    """A copy of a result in the caller's positions, whose table can show those rows' labels and own columns."""
    return replace(in_caller_rows(result, state.numbering), _describe_rows=partial(_describe_rows, state.dataset))


def _describe_rows(dataset: Dataset, positions: Positions) -> pd.DataFrame:
    """The label and the own columns of the rows at some of the caller's positions, in that order."""
    sample = dataset.numbering.sample
    rows = positions if sample is None else np.searchsorted(sample, positions)
    return beside(pd.DataFrame({"label": dataset.labels.truth(rows)}), own_frame(dataset, rows))


def everything(state: State) -> pd.DataFrame:
    """The table of `FeatureView.to_frame`."""
    dataset, rows = state.dataset, np.arange(state.dataset.count)
    positions, index = state.numbering.to_caller_rows(rows), state.numbering.held_index
    ours = {"position": positions} | {name: read() for name, read in outcomes(state).items()}
    with suppress(InputError):  # an earlier epoch's scores may no longer be kept
        if (chances := class_probabilities(state.shown_output, rows)) is not None:
            ours |= {f"probability:{name}": each for name, each in zip(dataset.labels.names, chances.T, strict=False)}
    ours |= {"edited": dataset.edited, "was": (dataset.given or dataset.labels).truth(rows)}
    ours |= dict(zip("xyz", state.frame.coords(state.dims).T, strict=False))
    ours |= {f"group:{name}": np.isin(rows, members) for name, members in state.view.groups.items()}
    # Results that are out of date are included, since they are often the reason for the edits.
    analysed = [key for key in state.findings if ANALYSES[key].has_row_values and applies(state, key)]
    ours |= {key: state.findings[key].result._row_values for key in analysed}
    if state.timeline.statistics:
        ours |= dict(state.dynamics[state.output].to_frame().items())
    table = beside(pd.DataFrame(ours), own_frame(dataset, rows), own_first=True)
    table = table.set_axis(positions if index is None else index)
    if out_of_date := {key: reason for key in analysed if (reason := caveat(state, key))}:
        table.attrs["out_of_date"] = out_of_date
    return table
