"""What an offline page leaves out, since it does not show it. Whoever has the file can read all that is in it."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._analysis.colours import Colours
from .._arrays import Array, Mask, extent
from .._data.dataset import Dataset
from .._layouts.frame import Frame, Interval
from .._protocol.schema import Previews, RowMarks
from .._session.state import State

_SHADES = 32  # at most, along a ramp: about as many as the eye tells apart
_PIXELS = 1000  # along an axis
_FEWEST_IN_CATEGORY = 5  # a rarer one's name points at its rows


def shown_previews(previews: Previews, dataset: Dataset) -> Previews:
    """The previews, with those of dropped rows blank."""
    kept, described = dataset.kept, cast(dict[str, Any], previews)

    def blanked(cells: Any) -> Any:
        if isinstance(cells, np.ndarray):
            return np.where(kept, cells, cells.dtype.type("nan"))
        return [cell if is_kept else "" for cell, is_kept in zip(cells, kept, strict=True)]

    if kept.all():
        return previews
    if previews["kind"] == "image":
        described = described | {"pixels": described["pixels"] * kept[:, None, None, None]}
    elif previews["kind"] == "text":
        described = described | {"texts": blanked(described["texts"])}
    elif previews["kind"] == "table":
        described = described | {"columns": list(map(blanked, described["columns"]))}
    return cast(Previews, described)


def shown_marks(marks: RowMarks, kept: Mask, has_previews: bool) -> RowMarks:
    """The index names a row as a preview does, so it is held only where that is."""
    levels = [
        (name, texts and [text if is_kept else "" for text, is_kept in zip(texts, kept, strict=True)])
        for name, texts in marks["index"]
    ]
    return {"data": marks["data"], "index": levels if has_previews else []}


def shown_colours(colours: Colours, kept: Mask, has_previews: bool) -> Colours:
    """The colouring without dropped rows. For a page without previews, it is no more exact than its colours."""
    colours = colours.only(kept)
    if colours.values is not None:
        return colours if has_previews else colours.with_cells(_in_bands(colours.values))
    if colours.codes is None or colours.names is None:
        return colours
    codes, names = colours.codes, colours.names
    if not has_previews and colours.key == "topic":  # their names are the rows' own words
        names = [f"topic {number + 1}" for number in range(len(names))]
    if not has_previews and colours.key.startswith(("column:", "custom")):
        names = names if "other" in names else [*names, "other"]
        is_rare = np.bincount(codes + 1)[codes + 1] < _FEWEST_IN_CATEGORY
        codes = np.where(is_rare & (codes >= 0), names.index("other"), codes)
    return replace(colours, names=names, codes=codes).without_unused_names()


def shown_frame(frame: Frame, state: State, has_previews: bool) -> Frame:
    """The frame without dropped rows. A held-out one keeps its prediction, for the score before the edits."""
    dataset, columns = state.dataset, list(frame.columns)
    if state.source.plots_columns and not has_previews:  # its coordinates are the rows' own cells
        columns = list(map(_in_pixels, columns, frame.bounds, state.view.limits or frame.bounds))
    if dataset.dropped is None:
        return frame.amended(columns=tuple(columns))
    frame = frame.amended(columns=tuple(columns))
    kept, scored = frame.only(dataset.kept), frame.only(dataset.kept | dataset.held_out)
    first_axis = (scored if frame.first_axis_is_score else kept).columns[0]
    return kept.amended(columns=(first_axis, *kept.columns[1:]), predicted=scored.predicted)


def _in_bands(values: Array) -> Array:
    """Round each value to the middle of a band. Bands have round ends, so that not even the extremes are exact."""
    low, high = extent(values)
    least = (high - low or abs(high) or 1.0) / _SHADES
    unit = 10 ** np.floor(np.log10(least))
    width = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    return ((np.floor(values / width) + 0.5) * width).astype(values.dtype)


def _in_pixels(column: Array, whole: Interval, zoomed: Interval) -> Array:
    """Round each coordinate to the middle of its pixel: in the window shown, or outside that in the whole plot."""
    in_view = (column >= zoomed[0]) & (column <= zoomed[1])
    start = np.where(in_view, zoomed[0], whole[0])
    width = np.where(in_view, zoomed[1] - zoomed[0], whole[1] - whole[0]) / _PIXELS
    return (start + (np.floor((column - start) / width) + 0.5) * width).astype(column.dtype)
