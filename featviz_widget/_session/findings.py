"""The commands that analyse rows, and that colour them."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis import ANALYSES, Result
from .._analysis.colours import Colours, by_column, by_values
from .._analysis.duplicates import Duplicates
from .._analysis.explain import Explanation, explain
from .._analysis.ranking import Ranking
from .._analysis.weak_spots import WeakSpots
from .._arrays import Positions, listed
from .._data.previews import parse_previews
from .._errors import InputError
from .scope import scoped
from .state import DYNAMICS, Finding, State

_IN_BROWSER = ("label", "prediction", "error", "confidence")
_LEAST_EPOCHS = 3  # for a mean margin to say more than the newest one
_MOST_OFFERED_COLUMNS = 200


def analyse(state: State, key: str, options: dict[str, Any], choice: str = "from the selection") -> State:
    """`choice` says where the rows in the option `within` came from."""
    if key == "label_issues" and state.dataset.labels.names and len(state.timeline.metrics) >= _LEAST_EPOCHS:
        mean, newest = state.dynamics[state.output].mean_margin, state.model_output.margins(state.dataset.labels)
        options = options | {"mean_margin": np.where(np.isnan(mean), newest, mean)}  # an added row has no history
    output = state.analysed if ANALYSES[key].by_rows else state.analysed.with_features()
    result = ANALYSES[key].run(output, state.dataset, **options)
    choice = "" if options.get("within") is None else choice
    result = scoped(state, result, choice, reads_features=not ANALYSES[key].by_rows)
    return replace(state, findings={**state.findings, key: Finding(result, state.basis)})


def explanation(
    state: State, rows: Positions, by: str | None = None, choice: str = "from the selection"
) -> Explanation:
    dataset = state.dataset
    if by not in (None, "X", "display"):
        raise InputError(f"by must be 'X' or 'display', not {by!r}.")
    source = parse_previews(dataset.table.shown) if by == "X" else dataset.previews if by else dataset.inputs
    return scoped(state, explain(state.analysed, dataset, source, rows), choice)


def colour_choices(state: State) -> list[tuple[str, str]]:
    """The key and the title of each colouring that the kernel can provide."""
    labels, custom = state.dataset.labels, state.view.custom
    choices = [
        (key, each.title)
        for key, each in ANALYSES.items()
        if key in state.results or not (each.needs_row or each.by_rows)
    ]
    if len(state.timeline.epochs) > 1 and labels.known.any() and state.model_output.predicts:
        choices += list(DYNAMICS.items())[: None if labels.names else 1]
    choices += [(f"column:{name}", name) for name in state.dataset.named_columns][:_MOST_OFFERED_COLUMNS]
    return choices + ([(custom.key, custom.title)] if custom else [])


def colour_by(state: State, choice: Any) -> State:
    """By a key, a column's name, a result, or a value for each row."""
    columns, count, numbering = state.dataset.named_columns, state.dataset.count, state.numbering
    if not isinstance(choice := "label" if choice is None else choice, str):
        with suppress(TypeError, KeyError):  # unless it names a column, as a tuple or a date may
            choice = {frame.names[at]: f"column:{key}" for key, (frame, at) in columns.items()}[choice]
    choice = str(choice) if isinstance(choice, int) else choice  # a column's name
    if not isinstance(choice, str):
        if isinstance(choice, Result):
            colours = _of_result("custom", "score", choice, numbering.total)
        else:
            colours = by_column("custom", choice, numbering.total)
        values, codes = (
            None if each is None else numbering.from_caller_values(each) for each in (colours.values, colours.codes)
        )
        colours = replace(colours, values=values, codes=codes)
        colours = colours if numbering.sample is None else colours.without_unused_names()
        return state.with_view(colours=colours, custom=colours)
    if choice in (*_IN_BROWSER[1:], *DYNAMICS) and not state.model_output.predicts:
        raise InputError(f"Cannot colour by {choice!r}: the view has no predictions. Pass probabilities=.")
    if choice in _IN_BROWSER or choice in DYNAMICS:
        return state.with_view(colours=Colours(choice, choice))
    if choice == "custom" and state.view.custom:
        return state.with_view(colours=state.view.custom)
    if choice in ANALYSES:
        if choice not in state.results:
            if ANALYSES[choice].needs_row:
                raise InputError(f"There is nothing to colour by yet. Call view.{choice}(row) first.")
            state = analyse(state, choice, {})
        return state.with_view(colours=_of_result(choice, ANALYSES[choice].title, state.results[choice], count))
    if (name := choice.removeprefix("column:")) not in columns:
        known = [*_IN_BROWSER, *ANALYSES, *DYNAMICS, *columns]
        raise InputError(f"Cannot colour by {choice!r}. Pass a value for each row, or one of {listed(known, 20)}.")
    frame, number = columns[name]
    return state.with_view(
        colours=by_column(f"column:{name}", frame.measures(np.arange(count), [number])[0], count, name)
    )


def recoloured(before: State, after: State) -> State:
    """A colouring by a finding follows it. Once training has gone on, it says which epoch it is of."""
    colours = after.view.colours
    if colours.key not in ANALYSES or colours is not before.view.colours:
        return after
    if after.basis[1:] != before.basis[1:]:
        return colour_by(after, "label")
    was, now = before.results.get(colours.key), after.results.get(colours.key)
    if now is not None:
        return after if now is was else colour_by(after, colours.key)
    title = f"{colours.title} at {before.timeline.unit} {before.basis[0]}"
    return after if was is None else after.with_view(colours=replace(colours, title=title))


def _of_result(key: str, title: str, result: Result, count: int) -> Colours:
    values = result.scores if isinstance(result, Ranking) else result.labels
    if len(values) != count:
        raise InputError(f"That result is about {len(values):,} rows, but this view has {count:,}.")
    if isinstance(result, Ranking):
        return by_values(key, title, values)
    if isinstance(result, WeakSpots):
        return Colours(key, "weak spot", names=[*result.rules, "elsewhere"], codes=values % np.int32(len(result) + 1))
    if isinstance(result, Duplicates):
        return Colours(key, "copies", names=["no copy", "has a copy"], codes=(values >= 0).astype(np.int32))
    return Colours(key, "cluster", names=[str(cluster.cluster) for cluster in result.table], codes=values)
