"""The command that adds rows: they are checked, run through the model, and placed in the picture as it stands.

Its cost does not depend on how many rows the view has, so it reads the old rows only through `first_chunks`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._analysis import ANALYSES
from .._analysis.colours import Colours, on_scale_of
from .._arrays import Array, Features, counted, finite_rows, frozen
from .._data.dataset import Dataset, Inputs, parse_inputs
from .._data.joining import blank_table, conformed
from .._data.labels import NO_LABEL, RawLabels
from .._data.matching import among_namesakes
from .._data.names import parse_classes, unknown_classes
from .._data.numbering import Numbering
from .._data.own_names import as_class_names
from .._data.sampling import check_count
from .._data.tasks import Classes
from .._errors import InputError
from .._layouts.frame import Frame, Interval, undrawn_notes
from .._layouts.layout import LayoutKey, Request
from .._layouts.map import MapOptions
from .._models.embeddings import embedder
from .._models.model_output import ModelOutput
from .._warn import warn
from .classes import with_classes
from .colouring import colour_by
from .state import AddedRows, State
from .timeline import Epoch

_MARGIN = 0.03  # of an axis's range, left round a new row that lies beyond it


def add(state: State, X: Any, y: Any, display: Any, group: Any) -> State:
    if group is not None and (not isinstance(group, str) or not group.strip()):
        raise InputError(f"A group's name must be text that is not blank, not {group!r}.")
    inputs, targets = _parse(state, state.dataset.first_chunks(), X, y, display)
    for number, dataset in enumerate(state.datasets):
        given = _labels_for(dataset, targets)
        if given and given.values.ndim == 1 and dataset.labels.task == "classification":
            state = with_classes(state, number, np.unique(given.values[~given.missing]).tolist())
    return _with_rows(state, _added_rows(state, inputs, targets, group))


def _labels_for(dataset: Dataset, targets: dict[Any, RawLabels]) -> RawLabels | None:
    """A number that stands for "no label" is none, unless it is one of the classes."""
    given = targets.get(None, targets.get(dataset.output))
    if not given or given.values.ndim > 1 or dataset.labels.task == "regression":
        return given
    markers = unknown_classes(NO_LABEL, dataset.labels)
    return replace(given, missing=given.missing | np.isin(given.values, markers))


class EvaluatedRows(NamedTuple):
    """New rows as the view's model sees them, before they have a place."""

    datasets: list[Dataset]
    outputs: list[ModelOutput]
    output: ModelOutput  # the one that the view shows
    embedded: Features  # in the view's space, if it has chosen one


def evaluate_rows(state: State, X: Any, is_checked: bool = False) -> EvaluatedRows:
    """With `is_checked`, the caller will see for itself that the model is still the one that is drawn."""
    return _evaluated(state, *_parse(state, state.dataset.first_chunks(), X, None, None), is_checked)


def _evaluated(state: State, inputs: Inputs, targets: dict[Any, RawLabels], is_checked: bool = False) -> EvaluatedRows:
    like, olds = state.dataset.first_chunks(), [each.first_chunks() for each in state.timeline.model_outputs]
    outputs, adapters = state.source.evaluate_more(inputs.table, None if is_checked else like.table, olds)
    numbering = _numbering(state.numbering, inputs)
    datasets = [replace(each, numbering=numbering) for each in _datasets(state, inputs, targets, outputs)]
    owners = [number for number, output in enumerate(outputs) for _ in output.parts]
    embedded = None
    if state.space:
        layers = adapters[owners[state.output]].layers if adapters else None
        embedded = embedder(state.space.choice, layers, datasets[state.output])()
    return EvaluatedRows(datasets, outputs, [part for each in outputs for part in each.parts][state.output], embedded)


def _added_rows(state: State, inputs: Inputs, targets: dict[Any, RawLabels], group: str | None) -> AddedRows:
    datasets, outputs, output, embedded = _evaluated(state, inputs, targets)
    dataset = datasets[state.output]
    frames = {}
    for key, old in state.timeline.epoch(state.timeline.evaluated_at).frames.items():
        if key.output == state.output and key.options_as(MapOptions).embedding in (None, state.space_name):
            frames[key] = placed(state, key, old, output, dataset, embedded)
    for note in (*dataset.notes, *undrawn_notes(output.drawn | dataset.unreadable)):
        warn(note)
    if state.source.plots_columns and (lost := int((output.drawn & ~frames[state.view.key].drawn).sum())):
        warn(f"This plane has no place for {counted(lost, 'new row')} with a gap or a new category on its axes.")
    total, colours = state.numbering.total, _coloured(state.view.colours.first_chunks(), dataset)
    positions = frozen(np.arange(total, total + dataset.count))
    return AddedRows(state.dataset.count, positions, group, datasets, outputs, embedded, frames, colours)


def _parse(state: State, like: Dataset, X: Any, y: Any, display: Any) -> tuple[Inputs, dict[Any, RawLabels]]:
    """Parse new rows into the view's own containers. A row keeps its pandas index, or else gets its position."""
    parsed = state.source.parse_more(X, y, display is not None)
    if first := state.dataset.sentence_count:
        words = parsed.table.source
        parsed = replace(parsed, table=replace(parsed.table, source=words.assign(sentence=words.sentence + first)))
    inputs, targets = parse_inputs(parsed, None, display, None, None)
    count, total = inputs.table.count, state.numbering.total
    check_count(state.dataset.count + count, None)
    if inputs.display and not like.display:
        raise InputError("The view was made without display=, so the new rows cannot have one.")
    index = pd.RangeIndex(total, total + count) if inputs.numbering.index is None else inputs.numbering.index
    tables: dict[str, Any] = {}
    for name, title in (("table", "X"), ("display", "display"), ("extras", "X")):
        old, new = getattr(like, name), getattr(inputs, name)
        tables[name] = old and conformed(new or blank_table(old, count), old, title, index)
    given, has_one_output = targets.get(None), len(state.datasets) == 1
    if inputs.own_names and given and given.values.ndim == 1 and has_one_output and isinstance(like.labels, Classes):
        targets = {None: as_class_names(given, inputs.own_names, like.labels, like.own_names)}
    numbering = replace(inputs.numbering, index=index)
    return replace(inputs, **tables, held_out=np.ones(count, bool), numbering=numbering, own_names=None), targets


def _numbering(old: Numbering, inputs: Inputs) -> Numbering:
    """The numbering of the new rows alone, to be appended to the view's."""
    count, index = inputs.table.count, inputs.numbering.index
    return Numbering(count, np.arange(old.total, old.total + count), index, index)


def _datasets(state: State, inputs: Inputs, targets: dict[Any, RawLabels], outputs: list[ModelOutput]) -> list[Dataset]:
    datasets: list[Dataset] = []
    for output in outputs:
        like = state.datasets[len(datasets)]
        labels, given = like.labels, _labels_for(like, targets)
        if output.separate:
            datasets += replace(inputs, y=given).for_each_output(output.width, bool(labels.names), "")[0]
        elif labels.task == "regression":
            datasets.append(replace(inputs, y=given).matched(None, None, output.predicted)[0])
        else:
            datasets.append(_classified(inputs, given, labels, output))
    return [replace(dataset, given=dataset.labels) for dataset in datasets]


def _classified(inputs: Inputs, given: RawLabels | None, classes: Classes, output: ModelOutput) -> Dataset:
    """Each label may be a class's value or its name."""
    is_one_hot = given is not None and given.values.ndim > 1
    named = replace(inputs, y=given if is_one_hot else None, class_names=list(classes.names) or None)
    dataset = named.matched(len(classes.names), classes.values, output.predicted)[0]
    codes = dataset.labels.cells.copy()
    if given and not is_one_hot:
        distinct, places = np.unique(given.values[~given.missing], return_inverse=True)
        codes[~given.missing] = np.array(parse_classes(distinct.tolist(), classes), int)[places]
        codes = among_namesakes(codes, output.predicted, classes.values.tolist())
    return replace(dataset, labels=Classes(classes.values, classes.names, codes, classes.first_new))


def placed(
    state: State, key: LayoutKey, old: Frame, output: ModelOutput, dataset: Dataset, embedded: Features
) -> Frame:
    """The new rows' own frame, with bounds that hold them and the old rows too."""
    layout, options, like = state.source.layouts[key.mode], key.options_as(MapOptions), old.first_chunks()
    output = output.cut(options.threshold)
    if options.embedding:
        output = output.in_space(embedded, finite_rows(embedded))
    if not output.drawn.any():
        raise InputError("Every new row gives NaN or infinity, so there is nothing to add.")
    fitted = dict(old.fitted or {})  # a copy, so that a failure leaves no trace
    request = Request(output, dataset, key, state.axes, old, None, fitted, is_more=True)
    new = layout.place(request, lambda: state.output_for(key))
    if not state.source.plots_columns:
        columns = tuple(map(_cast_keeping_sign, new.columns, like.columns))
        new = replace(new, columns=columns, tag=old.tag, caption=old.caption, notes=old.notes)
    bounds = [_widened(interval, column) for interval, column in zip(old.bounds, new.columns, strict=True)]
    if new.background.kind == "lanes":
        bounds[1] = new.bounds[1]
    return replace(new, bounds=tuple(bounds), depth_step=None)


def _widened(interval: Interval, column: Array) -> Interval:
    low, high = interval
    margin = _MARGIN * (high - low)
    return float(np.nanmin(column - margin, initial=low)), float(np.nanmax(column + margin, initial=high))


def _cast_keeping_sign(column: Array, like: Array) -> Array:
    """A row just above zero must not be rounded onto it, since its side is its prediction."""
    rounded = column.astype(like.dtype)
    return frozen(np.where((rounded == 0) & (column > 0), np.finfo(like.dtype).tiny, rounded))


def _coloured(old: Colours, dataset: Dataset) -> Colours | None:
    """The new rows' colours; None if all the rows must be coloured afresh."""
    if old.cells is None or old.key == "custom" or old.key in ANALYSES:
        return old.first_chunks().take(np.zeros(dataset.count, np.intp)).only(np.zeros(dataset.count, bool))
    if not (found := dataset.named_columns.get(old.key.removeprefix("column:"))):
        return None
    frame, number = found
    return on_scale_of(old, frame.measures(np.arange(dataset.count), [number])[0])


def _with_rows(state: State, added: AddedRows) -> State:
    count, timeline, view = len(added.positions), state.timeline, state.view
    datasets = _appended_datasets(state.datasets, added)
    outputs = [old.append(new) for old, new in zip(timeline.model_outputs, added.outputs, strict=True)]
    if timeline.model_outputs[0].first_chunks().features is state.dataset.first_chunks().table.source:
        outputs[0] = outputs[0].reading(features=_source_of(datasets[0]))
    epochs = tuple(
        _appended_epoch(epoch, added.frames if epoch.number == timeline.evaluated_at else {}, count)
        for epoch in timeline.epochs
    )
    statistics = timeline.statistics and [each.append(count) for each in timeline.statistics]
    groups = dict(view.groups)
    if added.group:
        rows = np.arange(added.start, added.start + count)
        groups[added.group] = frozen(np.concatenate([groups.get(added.group, rows[:0]), rows]))
    longer = replace(
        state,
        numbering=datasets[0].numbering,
        datasets=datasets,
        source=state.source.with_more(added.datasets[0].table, datasets[0], outputs),
        timeline=replace(timeline, epochs=epochs, model_outputs=outputs, statistics=statistics),
        findings={key: finding.with_more_rows(count) for key, finding in state.findings.items()},
        revision=state.revision + 1,
        added=added,
    ).with_view(groups=groups, custom=view.custom and view.custom.append(count))
    if space := state.space:
        longer = replace(longer, space=space.append(replace(space, features=added.embedded), compute=_embedder(longer)))
    if added.colours is None:
        return colour_by(longer, view.colours.key)
    return longer.with_view(colours=view.colours.append(added.colours if added.colours.cells is not None else count))


def _appended_datasets(olds: Sequence[Dataset], added: AddedRows) -> list[Dataset]:
    """The outputs of a model share their rows, so those are joined once."""
    first_added = added.start if olds[0].first_added is None else olds[0].first_added
    first, *others = (old.append(new, first_added=first_added) for old, new in zip(olds, added.datasets, strict=True))
    tables = [name for name in ("table", "display", "extras") if getattr(added.datasets[0], name)]
    shared = {name: _reader(first, name) for name in tables}
    return [first, *(dataset.reading(**shared) for dataset in others)]


def _reader(dataset: Dataset, name: str) -> Callable[[], Any]:
    return lambda: getattr(dataset, name)


def _source_of(dataset: Dataset) -> Callable[[], Features]:
    return lambda: dataset.table.source


def _embedder(state: State) -> Callable[[], Features]:
    """What computes the embedding anew. It holds no `State`, which would keep the last addition's rows alive."""
    choice, source, dataset, outputs = state.embedding, state.source, state.dataset, state.timeline.model_outputs
    output = state.output

    def compute() -> Features:
        owners = [number for number, each in enumerate(outputs) for _ in each.parts]
        return embedder(choice, source.adapters[owners[output]].layers if source.adapters else None, dataset)()

    return compute


def _appended_epoch(epoch: Epoch, new: dict[LayoutKey, Frame], count: int) -> Epoch:
    """An earlier epoch keeps its features, and has none for rows that came after it."""
    return replace(
        epoch,
        frames={key: frame.continued(new.get(key, count)) for key, frame in epoch.frames.items()},
        blank=epoch.blank and epoch.blank.append(count),
        outputs=epoch.outputs and [output.append(count) for output in epoch.outputs],
        space=epoch.space and epoch.space.append(count, compute=None),
    )
