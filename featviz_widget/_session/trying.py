"""What if, and counterfactuals: rows are changed, run through the model and placed, but never join the view."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.counterfactual_search import CellSearch, removed_words
from .._analysis.plausibility import RealRows
from .._analysis.ranking import parse_count
from .._analysis.trials import Counterfactuals, WhatIf, differences, in_words
from .._arrays import Array, Mask, Positions, evenly, finite_rows, frozen, listed
from .._data.cells import Cells
from .._data.names import parse_classes
from .._data.table import Table
from .._data.tasks import class_margins
from .._data.variants import WordVariants
from .._errors import InputError
from .._layouts.frame import Frame
from .._models.model_output import ModelOutput, cut_at
from .._models.probabilities import class_probabilities
from .adding import EvaluatedRows, evaluate_rows, placed
from .asking import model_input, one_row, require_as_drawn, scorer
from .examples import as_one_row
from .scope import scoped
from .state import State

_REAL_ROWS = 4000  # that a changed row is compared with
_MOST_REAL_CELLS = 400_000
_OTHER_ROWS = 200  # that tell how near to those a real row is
_FIRST = np.zeros(1, np.int64)


def refusal(state: State) -> str | None:
    """Why this view cannot try a changed row, if it cannot."""
    if state.dataset.sentence_count:
        return "A tagger's row is one word, which cannot be changed apart from its sentence. Use view.add([sentence])."
    if not state.source.takes_rows:
        return "This view has no model to run on a changed row: it is of a file, of probabilities or of two models."
    return None if state.model_output.predicts else "This view has no predictions to change."


def cells_of(state: State, row: Any) -> Cells:
    held = one_row(state, row)
    if reason := refusal(state):
        raise InputError(reason)
    if not state.is_live:
        unit = state.timeline.unit
        raise InputError(
            f"The model is no longer that of {unit} {state.epoch}. Set view.epoch to None, for the newest."
        )
    if state.source.encoder and state.dataset.display and (texts := Cells(state.dataset.display, held)).is_text:
        return texts
    return Cells(state.dataset.table, held)


@dataclass(frozen=True, eq=False)
class Tried:
    """Changed rows as the view would show them."""

    output: ModelOutput  # under the view's threshold
    coords: Array  # on all the frame's axes
    is_on_background: Mask  # not so off a slice


def _tried(state: State, found: EvaluatedRows, rows: Positions) -> Tried:
    old, new = state.frames[state.epoch], _frame_of(state, found)
    coords = np.full((len(rows), len(old.columns)), np.nan) if new is None else new.coords(3, rows)
    is_off = np.zeros(len(rows), bool) if new is None or new.unmatched is None else new.unmatched[rows]
    return Tried(found.output.take(rows).cut(state.threshold), coords, ~is_off)


def _frame_of(state: State, found: EvaluatedRows) -> Frame | None:
    old = state.frames[state.epoch]
    try:
        new = placed(state, state.key, old, found.output, found.datasets[state.output], found.embedded)
    except InputError:  # as on a map of the caller's own coords. The prediction is still of use
        return None
    if old.fitted is not None and "placer" in (new.fitted or {}):  # which is slow to make
        old.fitted.setdefault("placer", (new.fitted or {})["placer"])
    return new


def _run(state: State, cells: Cells, changed: pd.DataFrame) -> Tried:
    found = evaluate_rows(state, model_input(state, cells, changed), is_checked=True)
    require_as_drawn(state, cells, found.output.scores[0])
    return _tried(state, found, np.arange(1, len(changed) + 1))


def what_if(state: State, row: Any, changes: Any) -> tuple[WhatIf, Tried]:
    cells, labels = cells_of(state, row), state.dataset.labels
    lines: list[tuple[Any, Any, Any]] = []
    if (named := _named_changes(cells, changes)) is not None:
        changed = cells.changed(named)
        tried, X, (lines,) = _run(state, cells, changed), cells.for_caller(changed), differences(cells.own, changed)
    else:
        X = _whole_row(state.dataset.table, changes)
        found = evaluate_rows(state, X)
        if len(found.output.scores) != 1:
            raise InputError(f"what_if() takes one changed row, not {len(found.output.scores):,}.")
        tried = _tried(state, found, _FIRST)
    if not tried.output.drawn[0]:
        raise InputError("The model gives no prediction for the changed row. It may not take a gap.")
    before = state.timeline.parts[state.output].take(np.array([cells.row])).cut(state.threshold)
    (was,), (now,) = (labels.decode(each.predicted).tolist() for each in (before, tried.output))
    lines.append(("prediction", was, now))
    chances_before, chances = (class_probabilities(each, _FIRST) for each in (before, tried.output))
    if chances is not None and chances_before is not None:
        lines += zip((f"probability:{name}" for name in labels.names), chances_before[0], chances[0], strict=False)
    verdicts = _verdict(state, before), _verdict(state, tried.output)
    probabilities, classes, coords = None, None, tried.coords[0, : state.dims]
    if chances is not None:
        probabilities, classes = chances[0], labels.values[: chances.shape[1]].copy()
        if state.source.is_taught and len(set(map(type, classes.tolist()))) == 1:  # its classifier sorts them
            probabilities, classes = probabilities[classes.argsort()], np.sort(classes)
    return scoped(state, WhatIf(now, probabilities, classes, coords, X, lines, verdicts, scope=f"row {row}")), tried


def _verdict(state: State, output: ModelOutput) -> str:
    if not output.drawn[0]:
        return "none"
    if not (names := state.dataset.labels.names):
        return f"{output.predicted[0]:.4g}"
    return repr(names[output.predicted[0]]) + ("" if output.confidence is None else f" ({output.confidence[0]:.1%})")


def _named_changes(cells: Cells, changes: Any) -> Mapping[Any, Any] | None:
    """From columns to values, if the changes can be read so."""
    if not cells.shape:
        return None
    if isinstance(changes, str):
        if not cells.is_text:
            raise InputError(f"Pass the changes as a dict, such as {{{cells.names[0]!r}: ...}}, or as a whole row.")
        return {cells.names[0]: changes}
    if isinstance(changes, pd.DataFrame) and len(changes) == 1:
        return {name: column.iloc[0] for name, column in changes.items()}
    if isinstance(changes, pd.Series) and cells.shape == "frame":
        return dict(changes.items())
    return changes if isinstance(changes, Mapping) else None


def _whole_row(table: Table, row: Any) -> Any:
    if isinstance(row, Mapping) and not isinstance(table.source, Mapping):
        raise InputError("These rows have no columns to change. Pass a whole new row in place of the changes.")
    if isinstance(row, Mapping):
        return {name: as_one_row(part, False, not isinstance(part, str)) for name, part in row.items()}
    is_batch = hasattr(row, "columns") or (table.is_numbers and np.ndim(row) == len(table.source.shape))
    return row if is_batch else as_one_row(row, table.frame is not None, table.is_numbers)


def counterfactuals(state: State, row: Any, to: Any, vary: Any, count: Any) -> tuple[Counterfactuals, Tried]:
    cells, count = cells_of(state, row), parse_count(count, "k")
    if not cells.shape:
        raise InputError(
            "Counterfactuals change a table's columns or remove a text's words, and these rows are neither."
        )
    if not state.timeline.parts[state.output].drawn[cells.row]:
        raise InputError(f"Row {row} has no prediction to change.")
    goal, scores = _goal(state, cells.row, to), scorer(state, cells)
    vary = [vary] if isinstance(vary, str) else vary

    def leads(frame: pd.DataFrame) -> Array:
        found = scores(frame)
        return np.where(finite_rows(found), goal.leads(np.nan_to_num(found)), np.nan)

    if cells.is_text:
        changed, limits = removed_words(WordVariants(cells.own), vary, leads, count), "removal of words"
    else:
        real, rows = _real_rows(state, cells)
        itself = next(iter(np.flatnonzero(rows == cells.row).tolist()), None)
        search = CellSearch(cells.own, real, itself, _allowed(cells, real, vary), leads)
        changed = search.variants.frame(search.run(count))
        limits = "plausible change" if vary is None else f"plausible change of {listed(list(vary), 8)}"
    tried = _run(state, cells, changed)
    kept = np.flatnonzero(tried.output.drawn & goal.is_met(tried.output.predicted))
    changed = changed.iloc[kept].reset_index(drop=True)
    tried = Tried(tried.output.take(kept), tried.coords[kept], tried.is_on_background[kept])
    cells_changed = differences(cells.own, changed)
    parts: list[list[Any]] = (
        [_removed(cells.own, changed[at : at + 1]) for at in range(len(kept))] if cells.is_text else cells_changed
    )
    found = Counterfactuals(
        X=cells.for_caller(changed),
        changes=[{name: now for name, _, now in each} for each in cells_changed],
        predictions=frozen(state.dataset.labels.decode(tried.output.predicted)),
        probabilities=class_probabilities(tried.output, np.arange(len(kept))),
        coords=tried.coords[:, : state.dims],
        _described=[f"without {listed(each, 24)}" if cells.is_text else in_words(each) for each in parts],
        _sizes=list(map(len, parts)),
        _confidence=tried.output.confidence if len(kept) else None,
        _goal=goal.name,
        _limits=limits,
        scope=f"row {row}",
    )
    return scoped(state, found), tried


def _removed(own: pd.DataFrame, changed: pd.DataFrame) -> list[str]:
    return list((Counter(WordVariants(own).words) - Counter(WordVariants(changed).words)).elements())


@dataclass(frozen=True)
class _Goal:
    name: str
    leads: Callable[[Array], Array]  # from scores, above zero where it is met
    is_met: Callable[[Array], Mask]  # from predictions, which have the last word


def _goal(state: State, row: int, to: Any) -> _Goal:
    labels, output = state.dataset.labels, state.timeline.parts[state.output]
    (own,) = output.take(np.array([row])).cut(state.threshold).predicted
    if labels.task == "regression":
        return _value_goal(float(own), to)
    if output.class_total:
        raise InputError("Counterfactuals need every class's score, and this head has too many classes to hold them.")
    cut = 0.0 if state.threshold is None else cut_at(state.threshold, state.threshold_scale)

    def lead_of(code: int, scores: Array) -> Array:
        return class_margins(scores - cut, np.full(len(scores), code))[0]

    if to is None and labels.model_count > 2:
        return _Goal("another prediction", lambda scores: -lead_of(own, scores), lambda codes: codes != own)
    (code,) = [1 - own] if to is None else parse_classes([to], labels)
    if code == own:
        raise InputError(f"The row's prediction is {labels.names[code]!r} already.")
    if code >= labels.model_count:
        raise InputError(f"The model has no output for {labels.names[code]!r}, so it never predicts it.")
    return _Goal(repr(labels.names[code]), lambda scores: lead_of(code, scores), lambda codes: codes == code)


def _value_goal(own: float, to: Any) -> _Goal:
    ends: list[Any] = [to, None] if isinstance(to, Real) and float(to) >= own else [None, to]
    ends = list(to) if isinstance(to, tuple | list) else ends
    are_numbers = all(end is None or (isinstance(end, Real) and end == end) for end in ends)
    if len(ends) != 2 or not are_numbers or ends == [None, None]:
        raise InputError("For a regression, pass the value to reach as to=, or a range as to=(low, high).")
    low, high = -np.inf if ends[0] is None else ends[0], np.inf if ends[1] is None else ends[1]
    if low > high:
        raise InputError(f"The range to={to!r} must go from low to high.")
    if low <= own <= high:
        raise InputError(f"The row's prediction, {own:.4g}, reaches that already.")
    name = f"{low:g} or more" if high == np.inf else f"{high:g} or less" if low == -np.inf else f"{low:g} to {high:g}"
    return _Goal(
        name,
        lambda scores: np.nextafter(np.minimum(scores[:, 0] - low, high - scores[:, 0]), np.inf),
        lambda values: (low <= values) & (values <= high),
    )


def _real_rows(state: State, cells: Cells) -> tuple[RealRows, Positions]:
    """A sample of the training rows and their numbers, kept with the output for as long as the rows stay the same."""
    dataset, output = state.dataset, state.timeline.parts[state.output]
    revision, *known = output.derived.get("real rows", (None,))
    if revision == state.revision:
        return known[0], known[1]
    usable, random = dataset.kept & output.drawn, np.random.default_rng(0)
    rows, others = (random.permutation(np.flatnonzero(usable & side)) for side in (~dataset.held_out, dataset.held_out))
    if min(len(rows), len(others)) < 10:  # with no split, some rows stand in for the held-out ones
        every = random.permutation(np.flatnonzero(usable))
        others, rows = np.split(every, [min(_OTHER_ROWS, len(every) // 5 + 1)])
    if len(rows) < 2:
        raise InputError("The view has too few rows to tell which changes are plausible.")
    rows = np.sort(rows[: min(_REAL_ROWS, max(_OTHER_ROWS, _MOST_REAL_CELLS // len(cells.names)))])
    others = np.sort(others[evenly(len(others), _OTHER_ROWS)])
    real = RealRows(cells.frame(rows), cells.frame(others), [cells.kind(name) for name in cells.names])
    output.derived["real rows"] = state.revision, real, rows
    return real, rows


def _allowed(cells: Cells, real: RealRows, vary: Any) -> dict[int, Mask]:
    """By the number of each column that may change, the real rows whose value it may take."""
    if vary is None:
        return {at: np.ones(len(real.frame), bool) for at, kind in enumerate(real.kinds) if kind != "text"}
    if not hasattr(vary, "__len__") or not len(vary):
        raise InputError("vary= lists the columns that may change, or maps each to (low, high) or to a list of values.")
    allowed = {}
    for key, bounds in vary.items() if isinstance(vary, Mapping) else ((key, None) for key in vary):
        name = cells.column(key)
        at = cells.names.index(name)
        column, allowed[at] = real.frame[name], np.ones(len(real.frame), bool)
        if bounds is None:
            continue
        values = [cells.parsed(name, each) for each in (bounds if pd.api.types.is_list_like(bounds) else [bounds])]
        if real.is_ordered[at] and isinstance(bounds, tuple | list) and len(values) == 2:
            low, high = values
            within = column.dropna()
            within = within[(low is None or within >= low) & (high is None or within <= high) & within.notna()]
            allowed[at] = column.index.isin(within.index)
        else:
            allowed[at] = column.isin(values).to_numpy(bool)
        if not allowed[at].any():
            raise InputError(f"No training row that was sampled has {name!r} within {bounds!r}. Widen it.")
    return allowed
