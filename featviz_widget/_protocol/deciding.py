"""The page's questions about reports, thresholds and changed rows."""

from typing import Any

import numpy as np
import pandas as pd

from .._analysis.breakdown import written
from .._analysis.intervals import Grouped
from .._analysis.report import Report
from .._analysis.threshold_choice import parse_goal, threshold_curve
from .._arrays import Positions, evenly
from .._data.cells import Cells
from .._data.row_frames import own_columns
from .._errors import InputError
from .._session.scoring import report_within, threshold_choice, with_chosen_threshold
from .._session.session import Session
from .._session.state import State
from .._session.trying import Tried, cells_of, counterfactuals, what_if
from . import schema
from .messages import page_serial
from .wire import encode_rows

_MOST_COLUMNS = 200
_MOST_GROUPS = 40
_CURVE_POINTS = 200
_COUNTERFACTUALS = 3


def describe_report(state: State, by: str | None, within: Positions | None) -> schema.Report:
    found = report_within(state, by, within, within, "" if within is None else "from the selection")
    outcomes = found._outcomes
    bins: list[schema.Bin] = []
    if (table := found.calibration) is not None and outcomes.bins:
        for line, (predicted, observed, size) in enumerate(table.itertuples(index=False)):
            rows = _rows_of(state, found, outcomes.bins, line)
            bins.append(schema.Bin(**rows, predicted=predicted, observed=observed, size=size))
    curve = None
    if state.threshold_scale and outcomes.probabilities is not None:
        whole = threshold_curve(outcomes.probabilities[:, 1], outcomes.labels.cells == 1).dropna()
        some = whole.iloc[evenly(len(whole), _CURVE_POINTS)] if len(whole) else whole
        curve = list(some[["threshold", "precision", "recall"]].itertuples(index=False, name=None))
    table, grouped = found.to_frame(), found._grouped or outcomes.together
    table = table if found._grouped else outcomes.by_group(grouped).assign(group="all")
    shown = table.nlargest(_MOST_GROUPS, "rows").sort_index()
    measures = [name for name in table if f"{name}_low" in table]
    groups = [
        schema.ReportGroup(
            **_rows_of(state, found, grouped, line),
            name=written(group["group"]),
            size=group["rows"],
            uncertain=group["uncertain"],
            figures=[(group[name], group[f"{name}_low"], group[f"{name}_high"]) for name in measures],
        )
        for line, group in zip(shown.index, shown.to_dict("records"), strict=True)
    ]
    return schema.Report(
        scope=found.scope,
        auc=found.auc,
        by=by,
        columns=list(own_columns(state.dataset))[:_MOST_COLUMNS],
        measures=measures,
        groups=groups,
        more=len(table) - len(groups),
        bins=bins,
        curve=curve,
    )


def _rows_of(state: State, found: Report, grouped: Grouped, line: int) -> schema.EncodedRows:
    return encode_rows(found._outcomes.rows[grouped.groups == line], state.dataset.count)


def choose(session: Session, asked: dict[str, Any]) -> schema.ThresholdChoice:
    choice = threshold_choice(session.state, parse_goal(*map(asked.get, ("costs", "precision", "recall"))))
    session.apply(with_chosen_threshold, choice)
    return schema.ThresholdChoice(threshold=choice.threshold, summary=choice.summary)


def describe_cells(state: State, row: int) -> list[schema.Cell]:
    cells = cells_of(state, state.numbering.position(row))
    if not cells.shape:
        raise InputError("These rows have no cells to change here. In Python, pass view.what_if() a whole new row.")
    described = []
    for name in cells.names[:_MOST_COLUMNS]:
        kind = cells.kind(name)
        levels = [_as_typed(level) for level in cells.levels(name)] if kind == "level" else None
        described.append(
            schema.Cell(name=str(name), value=_as_typed(cells.own[name].iloc[0]), levels=levels, isText=kind == "text")
        )
    return described


def _as_typed(cell: Any) -> str:
    """With all its digits, so that it reads back as the same value. A gap is empty."""
    if np.ndim(cell) == 0 and pd.isna(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else written(cell)


def _from_typed(cells: Cells, name: Any, text: str) -> Any:
    kind = cells.kind(name)
    if kind == "text":
        return text
    if kind == "level":
        return next((level for level in cells.levels(name) if _as_typed(level) == text), text or None)
    if not text.strip():
        return None
    try:
        return float(text) if kind == "number" else text
    except ValueError:
        return text  # which the column refuses by name


def _named(cells: Cells) -> dict[str, Any]:
    return {str(name): name for name in cells.names}


def try_changes(state: State, row: int, typed: dict[str, str]) -> schema.Ghosts:
    position = state.numbering.position(row)
    cells = cells_of(state, position)
    names = _named(cells)
    changes = {names[key]: _from_typed(cells, names[key], text) for key, text in typed.items()}
    return describe_ghosts(state, position, what_if(state, position, changes)[1])


def find_changes(state: State, row: int, asked: dict[str, Any]) -> schema.Counterfactuals:
    """`to` is a class's code or a value, and `fixed` names the columns that must stay."""
    position, labels, to = state.numbering.position(row), state.dataset.labels, asked.get("to")
    cells = cells_of(state, position)
    vary = [name for key, name in _named(cells).items() if key not in asked["fixed"] and cells.kind(name) != "text"]
    to = labels.values.tolist()[to] if labels.names and to is not None else to
    found, tried = counterfactuals(state, position, to, vary if asked["fixed"] else None, _COUNTERFACTUALS)
    return schema.Counterfactuals(
        **describe_ghosts(state, position, tried),
        summary=found.summary,
        described=found._described,
        changes=[{str(name): _as_typed(cell) for name, cell in each.items()} for each in found.changes],
    )


def describe_ghosts(state: State, position: int, tried: Tried) -> schema.Ghosts:
    output = tried.output
    ghosts = [
        schema.Ghost(
            coords=tried.coords[at].tolist(),
            prediction=float(output.predicted[at]),
            confidence=None if output.confidence is None else float(output.confidence[at]),
            isOnBackground=bool(tried.is_on_background[at]),
        )
        for at in range(len(tried.coords))
    ]
    row = int(state.numbering.held_row(position, "row"))
    return schema.Ghosts(row=row, serial=page_serial(state.frame, state.dims), ghosts=ghosts)
