"""What the page is told about the rows and about a frame."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, cast

import numpy as np
import pandas as pd

from .._analysis.colours import Colours
from .._arrays import Array, Positions, compact
from .._data.dataset import Dataset
from .._data.edits_table import COLUMNS as EDIT_COLUMNS
from .._data.entities import has_entities
from .._data.previews import PREVIEW_BUDGET
from .._data.tasks import Labels
from .._layouts.backgrounds import Background, Cells, Lanes, Mesh, Regions, Values
from .._layouts.boundary.layout import PlaneOptions
from .._layouts.frame import MANY_ROWS, Frame
from .._layouts.map import MapOptions
from .._layouts.pair import PairOptions
from .._session.colouring import colour_choices
from .._session.edits import data_mark
from .._session.examples import embeds_text
from .._session.journal import Journal
from .._session.link import can_disagree, disagreements
from .._session.questions import changes_of
from .._session.state import AddedRows, State
from .._session.timeline import Epoch
from .._session.trying import refusal
from . import schema
from .history import describe_edits, describe_history, describe_review
from .wire import encode_rows, in_steps, small_codes

_MOST_PLANE_COLUMNS = 1000
_DISTINCT_COLOURS = 12


def describe_previews(dataset: Dataset, rows: Positions) -> schema.Previews:
    return cast(schema.Previews, dataset.previews.describe(rows))


def describe_rows(state: State, every: schema.Previews | None = None) -> schema.RowsMessage:
    """Unless `every` row's preview is given, they are sent only if they fit the budget."""
    dataset, sample, total = state.dataset, state.numbering.sample, state.numbering.total
    columns, principal = state.source.plane_choices()
    before = state.source.earlier_predictions()
    planes: schema.Planes = {"columns": list(islice(columns.items(), _MOST_PLANE_COLUMNS)), "principal": principal}
    if every is None and dataset.previews.size() <= PREVIEW_BUDGET:
        every = describe_previews(dataset, np.arange(dataset.count))
    return {
        "count": dataset.count,
        "positions": None if sample is None else sample.astype(np.uint32 if total < 1 << 32 else np.float64),
        "height": state.height,
        "heldOut": dataset.held_out if dataset.held_out.any() else None,
        "audited": dataset.audited,
        "areWords": bool(dataset.sentence_count),
        "notes": dataset.notes,
        "remarks": dataset.remarks,
        "outputs": [each.output for each in state.datasets],
        "boundary": state.source.plots_columns,
        "planes": planes if len(columns) > 1 else None,
        "redraws": state.source.can_redraw,
        "previewKind": every["kind"] if every else dataset.previews.kind,
        "previews": every,
        "squareSide": dataset.square_side,
        "firstAdded": dataset.first_added,
        "before": None if before is None else _cells(before, dataset.labels),
        "marks": None,
        "topics": None,
    }


def describe_marks(state: State, rows: Positions) -> schema.RowMarks:
    index, levels = state.numbering.held_index, list[tuple[str, list[str] | None]]()
    for number in range(0 if index is None else index.nlevels):
        level = index[rows].get_level_values(number)
        name = str(level.name) if level.name is not None else "index" if index.nlevels == 1 else f"level_{number}"
        is_position = level.dtype.kind == "i" and level.equals(pd.Index(state.numbering.to_caller_rows(rows)))
        name = f"{name} (X)" if name.strip().lower() in EDIT_COLUMNS else name
        levels.append((name, None if is_position else list(map(str, level))))
    return {"data": data_mark(state), "index": levels}


def describe_journal(journal: Journal) -> schema.JournalMessage:
    offer = journal.offer
    described = schema.Offer(rows=offer.rows, groups=offer.groups, time=offer.time) if offer else None
    return {"offer": described, "unchecked": journal.is_unchecked, "problem": journal.problem}


def _cells(values: Array, labels: Labels) -> Array:
    return small_codes(values, len(labels.names)) if labels.task == "classification" else compact(values)


def _colour_cells(colours: Colours) -> Array | None:
    return colours.values if colours.codes is None else small_codes(colours.codes, len(colours.names or ()))


def describe_added(state: State, added: AddedRows, preview_kind: str) -> schema.AddedRows:
    """Describe the added rows alone, for a page that has the others, with previews of that kind."""
    dataset, key = added.datasets[state.output], state.view.key
    frame = None
    if key in added.frames:
        frame = describe_frame(added.frames[key], dataset, 3)
        frame["serial"] = page_serial(state.frames[state.timeline.evaluated_at], state.dims)
    is_alike = dataset.previews.kind == preview_kind
    is_small = dataset.previews.size() * (added.start / dataset.count + 1) <= PREVIEW_BUDGET
    return {
        "start": added.start,
        "count": dataset.count,
        "position": int(added.positions[0]),
        "group": added.group,
        "sentences": _sentences(dataset),
        "output": state.output,
        "labels": _cells(dataset.labels.cells, dataset.labels),
        "colours": _colour_cells(added.colours) if added.colours else None,
        "frame": frame,
        "previews": describe_previews(dataset, np.arange(dataset.count)) if is_alike and is_small else None,
    }


def describe_changes(state: State) -> schema.ChangesMessage:
    is_diff = state.source.earlier_predictions() is not None
    if not is_diff or not (state.dataset.labels.known & state.dataset.kept & state.frame.drawn).any():
        return {"changes": None}
    found = changes_of(state)
    lines = found.to_frame()[["class", "before", "after"]].itertuples(index=False)
    classes = [schema.ClassChange(name=name, before=before, after=after) for name, before, after in lines]
    changes: schema.Changes = {
        "classes": classes,
        "before": found.before,
        "after": found.after,
        "chance": found.p_value,
        "scope": found.scope,
        "asGiven": (found.as_given.before, found.as_given.after) if found.as_given else None,
    }
    return {"changes": changes}


def describe_comparison(names: list[str], states: list[State], linked: list[str]) -> schema.ComparisonMessage:
    rows = encode_rows(disagreements(states), states[0].dataset.count) if can_disagree(states) else None
    return {"names": names, "linked": linked, "disagreements": rows}


def given_labels(state: State) -> Labels:
    return state.dataset.given or state.dataset.labels


def colour_slots(state: State) -> Array:
    """Each class's place in the palette. Of many, those that occur at the start of the run get the distinct colours."""
    labels, first = given_labels(state), slice(state.dataset.first_added)
    lateness = np.zeros(len(labels.names), np.int8)
    if labels.task == "classification" and len(lateness) > _DISTINCT_COLOURS:
        for key, frame in islice(state.timeline.epochs[0].frames.items(), 1):
            if key.output == state.output:
                lateness[frame.predicted[first][frame.predicted[first] >= 0]] = -1
        lateness[labels.codes[first][labels.known[first]]] = -2
    slots = np.argsort(np.argsort(lateness, kind="stable"))
    for slot, code in enumerate(recoloured_pair(state)):
        slots[slots == slot], slots[code] = slots[code], slot
    return slots


def recoloured_pair(state: State) -> tuple[int, ...]:
    """Two of many classes may look alike. While the plot sets them against each other, they take the first colours."""
    pair = state.key.options_as(PairOptions).pair
    return pair if pair and len(given_labels(state).names) > _DISTINCT_COLOURS else ()


def _sentences(dataset: Dataset) -> Array | None:
    return dataset.sentences.astype(np.uint32) if has_entities(dataset) else None


def describe_labels(state: State) -> schema.Labels:
    labels = given_labels(state)
    if labels.task == "classification":
        codes, slots = (small_codes(each, len(labels.names)) for each in (labels.codes, colour_slots(state)))
        return {
            "kind": "classes",
            "names": labels.names,
            "codes": codes,
            "modelCount": labels.model_count,
            "slots": slots,
            "sentences": _sentences(state.dataset),
        }
    return {"kind": "targets", "name": labels.name, "values": compact(labels.values)}


def sends_depth(frame: Frame, dims: int) -> bool:
    """A large frame has 12 bytes a row in 2D. With three classes or more, its predictions take the third axis's."""
    return dims == 3 or frame.count <= MANY_ROWS or frame.first_chunks().margins is None


def page_serial(frame: Frame, dims: int) -> int:
    """What the page knows a frame by. One without its third axis is another."""
    return 2 * frame.serial + sends_depth(frame, dims)


def describe_mesh(mesh: Mesh) -> schema.Mesh:
    return {
        "kind": "mesh",
        "window": mesh.window,
        "size": mesh.size,
        "starts": mesh.starts,
        "runs": mesh.runs,
        "certainty": mesh.certainty,
        "nearness": mesh.nearness,
    }


def _describe_background(shown: Background) -> schema.Background:
    match shown:
        case Regions(classes, slopes, offsets, softmax):
            return {"kind": "regions", "classes": classes, "slopes": slopes, "offsets": offsets, "softmax": softmax}
        case Cells():
            return {"kind": "cells", "classes": shown.classes, "slopes": shown.slopes, "offsets": shown.offsets}
        case Lanes(classes):
            return {"kind": "lanes", "classes": classes}
        case Mesh():
            return describe_mesh(shown)
    return schema.Bare(kind="values" if isinstance(shown, Values) else "plain" if shown.kind == "plain" else "blank")


def describe_frame(frame: Frame, dataset: Dataset, dims: int) -> schema.Frame:
    predicted = None if frame.first_axis_is_score else _cells(frame.predicted, dataset.labels)
    columns: list[schema.Column] = list(frame.columns[: 2 + sends_depth(frame, dims)])
    if frame.depth_step and len(columns) == 3:
        columns[2] = in_steps(frame.columns[2], frame.depth_step)
    confidence: schema.Column | None = frame.confidence
    if frame.confidence is not None and dataset.count > MANY_ROWS:
        confidence = in_steps(frame.confidence, 1 / 32767)
    tag, names = frame.tag, frame.names
    return {
        "serial": page_serial(frame, dims),
        "columns": columns,
        "predicted": predicted,
        "confidence": confidence,
        "background": _describe_background(frame.background),
        "bounds": frame.bounds,
        "titles": frame.titles,
        "odds": frame.odds,
        "caption": frame.caption,
        "details": frame.details,
        "notes": frame.notes,
        "tag": {"text": tag.text, "exact": tag.exact} if tag else None,
        "unmatched": frame.unmatched,
        "levels": frame.levels,
        "names": {"classes": names.classes, "x": names.x, "y": names.y} if names else None,
        "scores": list(frame.scores.items()),
    }


def _describe_layout(state: State) -> schema.Layout:
    key, output = state.view.key, state.model_output
    modes: list[schema.Mode] = [
        {"mode": layout.mode, "label": layout.label or layout.mode.capitalize(), "hint": layout.hint, "dims": dims}
        for layout in sorted(state.source.layouts.values(), key=lambda layout: not layout.is_map)
        if (dims := [count for count in (2, 3) if layout.refusal(output, count) is None])
    ]
    for mode in modes:
        if mode["mode"] == "plane" and output.task == "regression":  # which has no boundary, and no classes
            mode["label"], mode["hint"] = "Prediction", "Rows by their predicted value, exactly"
    return {
        "mode": key.mode,
        "name": state.layout_name,
        "modes": modes,
        "pair": key.options_as(PairOptions).pair,
        "output": key.output,
        "plane": key.options_as(PlaneOptions).plane,
        "through": key.options_as(PlaneOptions).through,
        "isMap": state.layout.is_map,
        "embedding": state.space_name,
        "regions": key.options_as(MapOptions).regions if state.can_have_regions else None,
        "predicts": output.predicts,
        "thresholdScale": state.threshold_scale,
        "attributes": state.source.can_attribute and not state.dataset.sentence_count,
        "tries": not refusal(state),
        "teaches": not state.has_model and output.task == "classification",
        "probes": state.source.has_network and output.task == "classification",
        "embedsText": embeds_text(state),
        "topics": state.with_view(topics=None).topics if state.layout.is_map and state.can_name_topics else None,
    }


def describe_newest(state: State, held: Sequence[Epoch], dims: int) -> schema.FrameMessage:
    """The newest frame of those `held`, with its layout and the list of all of them, so that they change together."""
    frames = state.frames
    epochs: list[schema.Epoch] = [
        {
            "number": epoch.number,
            "serial": page_serial(frames[epoch.number], dims) if epoch.number in frames else None,
            "diverged": epoch.diverged,
            "metrics": list(epoch.metrics.items()),
        }
        for epoch in held
    ]
    newest = max(epoch.number for epoch in held if epoch.number in frames)
    return {
        "frame": describe_frame(frames[newest], state.dataset, dims),
        "layout": _describe_layout(state),
        "epochs": epochs,
        "unit": state.timeline.unit,
    }


def describe_settings(state: State) -> schema.Settings:
    """What both the page and the kernel may set, apart from the selection."""
    view = state.view
    return {
        "limits": view.limits,
        "hidden": view.hidden,
        "epoch": view.epoch,
        "dims": view.dims,
        "camera": view.camera,
        "fade": view.fade,
        "thumbnails": view.thumbnails,
        "topics": view.topics,
        "threshold": view.threshold,
        "color_by": view.colours.key,
        "palette": list(view.palette.items()),
    }


def describe_groups(state: State) -> schema.Groups:
    groups, count = state.view.groups, state.dataset.count
    return {
        "groups": [{"name": name, "size": len(rows), **encode_rows(rows, count)} for name, rows in groups.items()],
        "count": count,
    }


def describe_colours(state: State, sole: Colours | None = None) -> schema.ColoursMessage:
    """A page with no kernel can choose only the `sole` colouring that it was sent."""
    colours, live = sole or state.colours, sole is None
    codes = None if colours.codes is None else _colour_cells(colours)
    only = [(colours.key, colours.title)] if colours.cells is not None else []
    current = schema.Colours(
        key=colours.key, title=colours.title, values=colours.values, names=colours.names, codes=codes
    )
    return {"current": current, "choices": colour_choices(state) if live else only}


def describe_all(state: State, rows: schema.RowsMessage, newest: schema.FrameMessage, live: bool) -> dict[str, Any]:
    """Each trait's first value, by name."""
    stamp = ["kernel", 0]
    return {
        "rows": rows,
        "added": schema.AddedMessage(batches=[]),
        "labels": describe_labels(state),
        "edits": describe_edits(state),
        "history": describe_history(state, {}, live),
        "review": describe_review(state),
        "frame": newest,
        "selection": {"value": encode_rows(state.view.selection, state.dataset.count), "stamp": stamp},
        "settings": {name: {"value": value, "stamp": stamp} for name, value in describe_settings(state).items()},
        "colours": describe_colours(state),
        "groups": describe_groups(state),
        "changes": describe_changes(state),
        "journal": schema.JournalMessage(offer=None, unchecked=False, problem=None),
    }
