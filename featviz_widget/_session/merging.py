"""Making arrivals part of the state. It costs as much as the view is large, so it waits until the state is read."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis import ANALYSES
from .._analysis.colours import Colours
from .._arrays import Array, Mask, frozen
from .._data.dataset import Dataset
from .._data.joining import appended, conformed, joined
from .._data.numbering import Numbering
from .._data.table import Table
from .._layouts.boundary.layout import LiveBoundary
from .._layouts.frame import Frame
from .._models.model_output import ModelOutput
from .arrival import Arrival, continued
from .findings import colour_by
from .state import State
from .timeline import Epoch

_LACKING = "The rows that were added later are not drawn here."


def merged(state: State, arrivals: list[Arrival]) -> State:
    old, source, timeline, view = state.dataset, state.source, state.timeline, state.view
    news, positions = (
        [each.datasets[state.output] for each in arrivals],
        np.concatenate([each.positions for each in arrivals]),
    )
    table, more = joined(old.table, [each.table for each in news]), len(positions)
    sample = None if old.numbering.sample is None else frozen(np.concatenate([old.numbering.sample, positions]))
    numbering = Numbering(old.numbering.total + more, sample, table.pandas_index if sample is None else None)
    shared = {
        "table": table,
        "numbering": numbering,
        "display": old.display and joined(old.display, [each.display for each in news if each.display]),
        "extras": old.extras and joined(old.extras, [each.extras for each in news if each.extras]),
        "held_out": _padded(old.held_out, more, True),
        "dropped": None if old.dropped is None else _padded(old.dropped, more, False),
        "first_added": old.count if old.first_added is None else old.first_added,
        "unlike": _joined_unlike([old, *news]),
    }
    datasets = [
        _with_labels(replace(each, **shared), [arrival.datasets[number] for arrival in arrivals])  # type: ignore[arg-type]
        for number, each in enumerate(source.datasets)
    ]
    if len(timeline.model_outputs) == 1 < len(datasets):  # the outputs are the columns of one y
        y = old.y and _joined_y(old.y, news)
        datasets = [replace(each, y=y) for each in datasets]
    outputs = [
        _joined_output(each, [arrival.outputs[number] for arrival in arrivals], old.table, table)
        for number, each in enumerate(timeline.model_outputs)
    ]
    if isinstance(state.boundary, LiveBoundary):
        layout = state.boundary.joined(table, [each.table for each in news], outputs[0])
        source = replace(source, layouts={"plane": layout}, adapters=[layout.surface.box])
    elif feeder := source.feeder:
        source = replace(source, adapters=[each.on(feeder.fed(table), False) for each in source.adapters])
    epochs = tuple(
        _joined_epoch(each, arrivals if each.number == timeline.evaluated_at else [], more) for each in timeline.epochs
    )
    statistics = timeline.statistics and [
        each.extended(more, part) for each, part in zip(timeline.statistics, timeline.parts, strict=True)
    ]
    groups = dict(view.groups)
    for name in dict.fromkeys(each.name for each in arrivals if each.name):
        rows = [each.start + np.arange(len(each.positions)) for each in arrivals if each.name == name]
        groups[name] = frozen(np.concatenate([groups.get(name, rows[0][:0]), *rows]))
    custom = view.custom and _joined_colours(view.custom, [view.custom.blank(more)])
    state = replace(
        state,
        numbering=numbering,
        source=replace(source, datasets=datasets),
        timeline=replace(timeline, epochs=epochs, model_outputs=outputs, statistics=statistics),
        revision=state.revision + 1,
    ).with_view(groups=groups, custom=custom)
    if space := state.space:
        features = appended(space.features, *(each.embedded for each in arrivals))
        state = replace(
            state, space=replace(space, features=features, compute=space.computer(state.layers, state.dataset))
        )
    colours = [each.colours for each in arrivals if each.colours]
    if len(colours) < len(arrivals):
        return colour_by(state, "label" if view.colours.key in ANALYSES else view.colours.key)
    return state.with_view(colours=_joined_colours(view.colours, colours))


def _padded(values: Array, more: int, fill: Any) -> Array:
    return frozen(np.concatenate([values, np.full(more, fill, values.dtype)]))


def _joined_unlike(datasets: list[Dataset]) -> Mask | None:
    if all(each.unlike is None for each in datasets):
        return None
    return frozen(
        np.concatenate([np.zeros(each.count, bool) if each.unlike is None else each.unlike for each in datasets])
    )


def _joined_colours(first: Colours, news: list[Colours]) -> Colours:
    parts = [each.cells for each in (first, *news) if each.cells is not None]
    return first.with_cells(frozen(np.concatenate(parts))) if parts else first


def _with_labels(dataset: Dataset, news: list[Dataset]) -> Dataset:
    labels, given = (
        each and each.with_cells(np.concatenate([each.cells, *(new.labels.cells for new in news)]))
        for each in (dataset.labels, dataset.given)
    )
    assert labels
    y, whole = (each and _joined_y(each, news) for each in (dataset.y, dataset.whole_y))
    if dataset.y and not y:  # some came without, which y's own container may not be able to say
        y = Table((given or labels).truth(np.arange(dataset.count)), dataset.count)
    more = sum(new.count for new in news)
    confirmed = None if dataset.confirmed is None else _padded(dataset.confirmed, more, False)
    return replace(dataset, labels=labels, given=given, y=y, whole_y=whole, confirmed=confirmed)


def _joined_y(first: Table, news: list[Dataset]) -> Table | None:
    try:
        return joined(first, [conformed(new.y, first, "y") for new in news]) if all(new.y for new in news) else None  # type: ignore[arg-type]
    except ValueError:
        return None


def _joined_output(first: ModelOutput, others: list[ModelOutput], was: Table, table: Table) -> ModelOutput:
    features = (
        table.source if first.features is was.source else appended(first.features, *(each.features for each in others))
    )
    decisions = None if first.decisions is None else np.concatenate([each.decisions for each in (first, *others)])
    chances = None if first.probabilities is None else np.concatenate([each.probabilities for each in (first, *others)])
    scores = appended(first.scores, *(each.scores for each in others))
    return replace(first, features=features, scores=scores, decisions=decisions, probabilities=chances)


def _joined_epoch(epoch: Epoch, arrivals: list[Arrival], more: int) -> Epoch:
    frames = {
        key: _joined_frame(frame, [each.frames[key] for each in arrivals if key in each.frames], more)
        for key, frame in epoch.frames.items()
    }
    return replace(epoch.without_outputs(), frames=frames, blank=epoch.blank and _joined_frame(epoch.blank, [], more))


def _joined_frame(frame: Frame, news: list[Frame], more: int) -> Frame:
    def join(old: Any, parts: list[Any], fill: Any = np.nan) -> Any:
        return None if old is None else frozen(np.concatenate([old, *parts])) if news else _padded(old, more, fill)

    last, nothing = (news or [frame])[-1], np.nan if frame.predicted.dtype.kind == "f" else -1
    return continued(
        frame,
        last,
        columns=tuple(join(column, [each.columns[axis] for each in news]) for axis, column in enumerate(frame.columns)),
        predicted=join(frame.predicted, [each.predicted.astype(frame.predicted.dtype) for each in news], nothing),
        confidence=join(frame.confidence, [each.confidence for each in news]),
        margins=join(frame.margins, [each.margins for each in news]),
        unmatched=join(frame.unmatched, [each.unmatched for each in news], False),
        notes=last.notes if news or _LACKING in frame.notes else (*frame.notes, _LACKING),
        depth_step=None if news else frame.depth_step,
    )
