"""The command that colours the rows, and the rule by which a colouring follows its finding."""

from contextlib import suppress
from typing import Any

import numpy as np

from .._analysis import ANALYSES
from .._analysis.analysis import Analysis
from .._analysis.colours import Colours, by_column
from .._analysis.result import Result
from .._arrays import listed
from .._errors import InputError
from .findings import analyse
from .staleness import applies, caveat, is_current
from .state import DYNAMICS, State

_IN_BROWSER = ("label", "prediction", "error", "confidence")
_MOST_OFFERED_COLUMNS = 200


def colour_choices(state: State) -> list[tuple[str, str]]:
    """The key and the title of each colouring that the kernel can provide."""
    labels, custom = state.dataset.labels, state.view.custom
    choices = [
        (key, analysis.title)
        for key, analysis in _colouring_analyses().items()
        if applies(state, key) or (analysis.is_offered and analysis.reads_features and not analysis.required_options)
    ]
    if len(state.timeline.epochs) > 1 and labels.known.any() and state.has_model:
        choices += [(key, title) for key, title in DYNAMICS.items() if labels.names or key == "mean_margin"]
    choices += [(f"column:{name}", name) for name in state.dataset.named_columns][:_MOST_OFFERED_COLUMNS]
    if custom:
        choices.append((custom.key, custom.title))
    return choices


def _colouring_analyses() -> dict[str, Analysis]:
    return {key: analysis for key, analysis in ANALYSES.items() if analysis.has_row_values}


def colour_by(state: State, choice: Any) -> State:
    """Colour the rows by a key, a column's name, a result, or a value for each row."""
    columns, count = state.dataset.named_columns, state.dataset.count
    if choice is None:
        choice = "label"
    if not isinstance(choice, str):
        with suppress(TypeError, KeyError):  # unless it names a column, as a tuple or a date may
            choice = {frame.names[at]: f"column:{key}" for key, (frame, at) in columns.items()}[choice]
    if isinstance(choice, int):  # a column's name
        choice = str(choice)
    if not isinstance(choice, str):
        colours = _custom_colours(state, choice)
        return state.with_view(colours=colours, custom=colours)
    if choice in (*_IN_BROWSER[1:], *DYNAMICS) and not state.model_output.predicts:
        raise InputError(f"Cannot colour by {choice!r}: the view has no predictions. Pass probabilities=.")
    if choice in _IN_BROWSER or choice in DYNAMICS:
        return state.with_view(colours=Colours(choice, choice))
    if choice == "custom" and state.view.custom:
        return state.with_view(colours=state.view.custom)
    if choice in _colouring_analyses():
        state = _with_finding(state, choice)
        return state.with_view(colours=_finding_colours(state, choice))
    if (name := choice.removeprefix("column:")) not in columns:
        known = [*_IN_BROWSER, *_colouring_analyses(), *DYNAMICS, *columns]
        raise InputError(f"Cannot colour by {choice!r}. Pass a value for each row, or one of {listed(known, 20)}.")
    frame, number = columns[name]
    return state.with_view(
        colours=by_column(f"column:{name}", frame.measures(np.arange(count), [number])[0], count, name)
    )


def _custom_colours(state: State, choice: Any) -> Colours:
    """Colour by a result or values that the caller gave, which are about all the caller's rows."""
    total, sample = state.numbering.total, state.numbering.sample
    if not isinstance(choice, Result):
        colours = by_column("custom", choice, total)
    elif not choice._has_row_values():
        raise InputError(f"Cannot colour by a {type(choice).__name__}, which has no value for each row.")
    elif choice.count == total:
        colours = choice._colours("custom", choice._legend_title)
    else:
        raise InputError(f"That result is about {choice.count:,} rows, but this view has {total:,}.")
    return colours if sample is None else colours.take(sample).without_unused_names()


def _with_finding(state: State, key: str) -> State:
    """Run the analysis, unless its finding is current. One that cannot be run again is shown out of date."""
    analysis = ANALYSES[key]
    if is_current(state, key):
        return state
    lacks_features = analysis.reads_features and state.embedded.features is None
    if applies(state, key) and (analysis.required_options or lacks_features):
        return state
    if analysis.required_options:
        raise InputError(
            f"There is nothing to colour by yet. Call view.{key}({', '.join(analysis.required_options)}) first."
        )
    return analyse(state, key, {})


def _finding_colours(state: State, key: str) -> Colours:
    finding = state.findings[key]
    was_analysed = np.arange(state.dataset.count) < finding.inputs["rows"]
    return finding.result._colours(key, _title(state, key)).only(was_analysed)


def _title(state: State, key: str) -> str:
    return f"{ANALYSES[key].title} {caveat(state, key)}".rstrip()


def recoloured(before: State, after: State) -> State:
    """A colouring by a finding follows that finding, and its title says when the finding is out of date."""
    colours, key = after.view.colours, after.view.colours.key
    if key not in ANALYSES:
        return after
    if after.basis == before.basis and after.dataset is before.dataset and after.findings is before.findings:
        return after
    if not applies(after, key):
        return colour_by(after, "label")
    was_run_again = key not in before.findings or after.findings[key].inputs is not before.findings[key].inputs
    if was_run_again and colours is before.view.colours:
        return after.with_view(colours=_finding_colours(after, key))
    title = _title(after, key)
    return after if title == colours.title else after.with_view(colours=colours.titled(title))
