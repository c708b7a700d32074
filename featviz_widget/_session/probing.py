"""Probing a view's layers, and one layer's probe as a view of its own."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._analysis.probes import FittedProbe
from .._data.dataset import Dataset
from .._data.labels import parse_labels
from .._data.matching import match_classes, own_classes
from .._data.row_frames import own_columns
from .._data.tasks import Classes
from .._errors import InputError
from .._layouts import LAYOUTS, default_mode
from .._layouts.layout import LayoutKey
from .sources import Source
from .state import State, ViewState
from .timeline import Timeline


def with_other_labels(state: State, labels: Any) -> Dataset:
    """`labels` is a column's name, or has a value for each of the caller's rows."""
    dataset, numbering = state.dataset, state.numbering
    if isinstance(labels, str):
        if labels not in (columns := own_columns(dataset)):
            raise InputError(f"There is no column {labels!r} to take labels from. Pass a label for each row.")
        given = parse_labels(columns[labels](np.arange(dataset.count)), dataset.count, "labels")
    else:
        is_nested = dataset.sentence_count and len(labels) == dataset.sentence_count != dataset.count
        given = parse_labels(
            [each for own in labels for each in own] if is_nested else labels, numbering.total, "labels"
        )
        given = given if numbering.sample is None else given.take(numbering.sample)
    if (classes := own_classes(given, None)) is None:
        raise InputError("A probe needs a class for each row, and labels holds values. Cut them into ranges.")
    matched = match_classes(given, np.full(dataset.count, -1), len(classes), classes, None)[0]
    return dataset.changed(labels=matched, y=None, whole_y=None, given=None, confirmed=None, audited=None)


def probe_state(state: State, probe: FittedProbe) -> State:
    output, dataset = replace(probe.output, origin="learned"), probe.dataset
    dataset = dataset.changed(labels=replace(cast(Classes, dataset.labels), first_new=None), given=None, notes=())
    timeline, view = Timeline((), [output]), ViewState(LayoutKey(), 2)
    shown = State(state.numbering, Source(), [dataset], timeline, view, state.axes, state.history_bytes, state.height)
    return shown.opened(shown.key_for(default_mode(LAYOUTS, output, 2)))
