"""Giving a view classes that its model lacks. A row of such a class is always predicted wrongly."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from .._arrays import listed
from .._data.labels import parse_labels
from .._data.names import unknown_classes
from .._data.tasks import Classes
from .._errors import InputError
from .state import State
from .timeline import Epoch


def with_classes(state: State, output: int, wanted: Sequence[Any]) -> State:
    """The state with a class for each of those labels that is not one yet."""
    dataset = state.datasets[output]
    if dataset.labels.task == "regression" or not (new := unknown_classes(wanted, dataset.labels)):
        return state
    if fractions := [label for label in new if isinstance(label, float) and not label.is_integer()]:
        raise InputError(f"A class is a name or a whole number, but {listed(fractions, 3)} look like values.")
    if any(isinstance(label, str) and not label.strip() for label in new):
        raise InputError("A class needs a name. To take a label away, pass None.")
    has_columns = dataset.y is not None and parse_labels(dataset.y.source, dataset.y.count).values.ndim > 1
    if has_columns or any(each.separate for each in state.timeline.model_outputs):
        raise InputError(
            f"y has a column for each class or label, and none for {listed(new)}. Make the view with one label a row."
        )
    labels, given = (each and cast(Classes, each).with_classes(new) for each in (dataset.labels, dataset.given))
    datasets = [*state.datasets[:output], dataset.changed(labels=labels, given=given), *state.datasets[output + 1 :]]
    timeline = replace(state.timeline, epochs=tuple(map(_renewed, state.timeline.epochs)))
    return replace(state, datasets=datasets, timeline=timeline)


def _renewed(epoch: Epoch) -> Epoch:
    """Give the frames new serials. Those that a page holds spell "no class" by the old number of classes."""
    frames = {key: replace(frame) for key, frame in epoch.frames.items()}
    return replace(epoch, frames=frames, blank=epoch.blank and replace(epoch.blank))
