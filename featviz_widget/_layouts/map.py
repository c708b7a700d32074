"""Every class in one picture: rows lie beside their neighbours, and each inside the region of its prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.spatial import KDTree

from .._arrays import Array, counted, evenly, narrowed
from .._data.tasks import Labels
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .._projection.neighbour_map import coarse_map, fit_map, map_fidelity
from .backgrounds import Blank, Cells
from .drawing import Drawing
from .frame import ClassNames, Frame, Tag
from .layout import Choices, Layout, LayoutKey, Options, Request
from .placing import Placer
from .threshold import threshold_tag

_NAMED_FROM = 20_000  # rows
_COARSE_FROM = 200_000  # rows, whose map takes some seconds
_CROWD = 15  # rows round a name


@dataclass(frozen=True)
class MapOptions(Options):
    embedding: str | None = None  # its space's name, or None for the head's features
    regions: bool = False
    threshold: float | None = None  # of its regions


class MapLayout(Layout):
    """With `coords`, the caller's own layout, which is drawn as it is."""

    mode = "map"
    hint = "Every class in one picture, with similar rows together"
    is_map = True
    options_type = MapOptions

    def __init__(self, coords: Array | None = None) -> None:
        self.coords = coords

    def options_for(self, choices: Choices) -> Options:
        return MapOptions(choices.space_name, choices.regions, choices.threshold)

    def refusal(self, model_output: ModelOutput, dims: int) -> str | None:
        return "The map is flat, so it has no 3D view." if dims == 3 else None

    def describe(self, key: LayoutKey, labels: Labels) -> str:
        embedding = key.options_as(MapOptions).embedding
        return f"the map of {embedding}" if embedding else "this map"

    def place(self, request: Request, first: Callable[[], ModelOutput]) -> Frame:
        output, old = request.model_output, cast(Frame, request.previous)
        if self.coords is not None:
            raise InputError("The map shows your own coords, so it cannot place new rows. Make a new view of them all.")
        cells = old.background if isinstance(old.background, Cells) else None
        if "placer" not in request.fitted:
            request.fitted["placer"] = Placer(first(), old.coords(2), cells)
        coords, cells = request.fitted["placer"].place(output, cells)
        frame = Drawing(list(coords.T), cells or old.background, ["", ""], "").frame(request)
        return replace(frame, columns=tuple(map(narrowed, coords.T)))

    def draw(self, request: Request) -> Frame:
        output, labels = request.model_output.with_features(), request.dataset.labels
        options, cells = request.key.options_as(MapOptions), None
        if self.coords is None:
            earlier = request.previous or request.shown
            if request.may_be_coarse and not earlier and np.count_nonzero(output.drawn) >= _COARSE_FROM:
                return _coarse_frame(request)
            guides: tuple[Array | None, Array | None] = None, None
            if options.regions:
                guides = output.predicted, output.leads
            start, ties = (earlier.coords(2), (earlier.fitted or {}).get("ties")) if earlier else (None, None)
            found = fit_map(graph_of(output), output.drawn, *guides, start, ties)
            coords, fidelity, request.fitted["ties"] = found.coords, found.fidelity, found.ties
            if ours := found.cells:
                cells = Cells(ours.classes.astype(np.int32), ours.slopes, ours.offsets)
        else:
            coords = np.where(output.drawn[:, None], self.coords, np.nan)
            fidelity = map_fidelity(graph_of(output).space, output.drawn, coords) | {"moved": 0.0}
        kept = (
            f"Of each row's 10 nearest rows, {fidelity['recall']:.0%} are also its nearest on the map. Its "
            f"trustworthiness, from 0.5 for chance to 1, is {fidelity['trustworthiness']:.2f}."
        )
        space = counted(output.features.shape[1], "feature") + (f" of {options.embedding}" if options.embedding else "")
        if cells:
            caption = "Each point lies in the region of its prediction. Distances are not exact."
        else:
            caption = "Near points are mostly alike. Distances and sizes mean little."
        title = f"map of {space}" if self.coords is None else f"your coordinates for {space}"
        frame = Drawing(
            list(coords.T),
            cells or Blank("plain"),
            [title, ""],
            caption,
            details=[kept, output.note] if output.note and not output.head else [kept],
        ).frame(request)
        tag = Tag("Exact regions" if cells else "Approximate", bool(cells))
        return replace(
            frame,
            columns=tuple(map(narrowed, coords.T)),
            tag=tag if options.threshold is None else threshold_tag(options.threshold),
            names=_class_names(coords, output, labels, cells),
            fidelity=fidelity,
        )


def _coarse_frame(request: Request) -> Frame:
    output = request.model_output
    coords = coarse_map(graph_of(output), output.drawn)
    caption = "A coarse first map: each point lies by the middle of its group. The full map will take its place."
    frame = Drawing(list(coords.T), Blank("plain"), ["coarse map", ""], caption).frame(request)
    return replace(frame, columns=tuple(map(narrowed, coords.T)), tag=Tag("Coarse · refining…", False), is_coarse=True)


def _class_names(coords: Array, output: ModelOutput, labels: Labels, cells: Cells | None) -> ClassNames | None:
    """At a central row of each region. Without regions, of each label, if that label is the commonest round it."""
    if labels.task == "regression":
        return None
    codes = output.predicted if cells or not labels.known.any() else labels.codes
    rows = np.flatnonzero(output.drawn & (codes >= 0))
    if not len(rows):
        return None
    firsts = np.unique(codes[rows], return_index=True)[1]  # so that a rare class is among them
    rows = rows[np.union1d(evenly(len(rows), _NAMED_FROM), firsts)]
    places, codes = coords[rows].astype(np.float64), codes[rows]
    crowds = replace(cells, classes=np.arange(len(cells.classes))).at(places) if cells else codes
    numbers, sizes = np.unique(crowds, return_counts=True)
    members = [np.flatnonzero(crowds == number) for number in numbers[np.argsort(-sizes, kind="stable")]]
    central = [each[np.square(places[each] - np.median(places[each], axis=0)).sum(axis=1).argmin()] for each in members]
    if not cells:
        near = KDTree(places).query(places[central], list(range(1, 1 + min(_CROWD, len(rows)))))[1]
        together = zip(central, members, near, strict=True)
        central = [row for row, each, others in together if np.mean(codes[others[: len(each)]] == codes[row]) > 0.5]
    return ClassNames(codes[central].astype(np.int32), *places[central].T.copy())
