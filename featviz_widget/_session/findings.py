"""The command that runs an analysis and keeps its result, and the explanation of some rows."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._analysis import ANALYSES
from .._analysis.analysis import Reads
from .._analysis.explain import Explanation, explain
from .._analysis.topics import Topics
from .._arrays import Array, Positions
from .._data.previews import parse_previews
from .._errors import InputError
from .scope import scoped
from .staleness import digest, inputs_of, is_current
from .state import Finding, State

_LEAST_EPOCHS = 3  # for a mean margin to say more than the newest one


def analyse(state: State, key: str, options: dict[str, Any], choice: str = "from the selection") -> State:
    """The state with that analysis as its latest finding. `choice` says where the rows in `within` came from."""
    analysis = ANALYSES[key]
    question = _question(state, analysis.defaults | options)
    finding = state.findings.get(key)
    if finding is None or question is None or finding.question != question or not is_current(state, key):
        finding = _run(state, key, options, question)
    # A cached result gets its scope afresh too, since the same rows may have been chosen in other words.
    result = replace(finding.result, scope=finding.rows_scope)
    choice = "" if options.get("within") is None else choice
    result = scoped(state, result, choice, reads=analysis.reads)
    if finding is state.findings.get(key) and result.scope == finding.result.scope:
        return state
    return replace(state, findings={**state.findings, key: replace(finding, result=result)})


def with_topics(state: State) -> State:
    """The state with the topics that its map names. A run file that kept no features has only those that it stored."""
    if state.layout.is_map and state.can_name_topics and not is_current(state, "topic"):
        with suppress(InputError):
            return analyse(state, "topic", {})
    return state


def current_topics(state: State) -> Topics | None:
    """If they have been found, and there are any."""
    found = cast(Topics, state.findings["topic"].result) if is_current(state, "topic") else None
    return found if found and found.names and state.layout.is_map else None


def _run(state: State, key: str, options: dict[str, Any], question: str | None) -> Finding:
    analysis = ANALYSES[key]
    if "mean_margin" in analysis.defaults:
        options = options | {"mean_margin": _mean_margin(state)}
    if "model_layers" in analysis.defaults:
        options = options | {"model_layers": state.layers}
    output = state.analysed
    if state.threshold is not None and Reads.THRESHOLD not in analysis.reads:
        output = state.with_view(threshold=None).analysed
    if state.source.is_taught and Reads.THRESHOLD not in analysis.reads:  # the head only echoes the labels
        output = output.untaught()
    if analysis.reads_features:
        output = output.with_features()
    result = analysis.run(output, state.dataset, **options)
    result.require_count(state.dataset.count)
    return Finding(result, inputs_of(state, key), question, result.scope)


def _question(state: State, options: dict[str, Any]) -> str | None:
    """A text that is equal for equal options; None if one of them, such as a frame, cannot be compared cheaply."""
    parts: list[Any] = [state.dataset.previews.kind]  # a table of numbers can be turned into pictures
    for name, value in sorted(options.items()):
        is_numbers = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf"
        if not (is_numbers or isinstance(value, str | int | float | None)):
            return None
        parts += [name, value.item() if isinstance(value, np.generic) else value]
    return digest(*parts)


def _mean_margin(state: State) -> Array | None:
    if state.source.is_taught or not state.dataset.labels.names or len(state.timeline.metrics) < _LEAST_EPOCHS:
        return None
    mean, newest = state.dynamics[state.output].mean_margin, state.model_output.margins(state.dataset.labels)
    return np.where(np.isnan(mean), newest, mean)  # an added row has no history


def explanation(
    state: State, rows: Positions, by: str | None = None, choice: str = "from the selection"
) -> Explanation:
    """What sets some rows apart: in X, in the display, or by default in whichever says more."""
    dataset = state.dataset
    if by is None:
        source = dataset.inputs
    elif by == "X":
        source = parse_previews(dataset.table.shown)
    elif by == "display":
        source = dataset.previews
    else:
        raise InputError(f"by must be 'X' or 'display', not {by!r}.")
    return scoped(state, explain(state.analysed, dataset, source, rows), choice)
