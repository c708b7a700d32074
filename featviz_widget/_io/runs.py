"""A run as the document of a run file, and back. docs/format.md describes it, and tests/export holds each version."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Positions
from .._data.dataset import Dataset
from .._data.edited_y import given_y
from .._data.numbering import Numbering
from .._data.pictures import Pictures
from .._data.table import Table
from .._data.tasks import Classes, Labels, Targets
from .._errors import InputError
from .._layouts import LAYOUTS
from .._layouts.boundary.layout import Boundary
from .._layouts.map import MapLayout
from .._models.embeddings import Embedding
from .._models.head import Head
from .._models.model_output import ModelOutput
from .._projection.axes import check_rule
from .._session.sources import DiffSource, SavedBoundarySource, Source
from .._session.state import State, ViewState
from .._session.timeline import Timeline
from .containers import SPARSE_TYPES, restore_container, store_container
from .stored_dynamics import restore_statistics, store_dynamics
from .stored_frames import require_rows, restore_epoch, restore_layout, store_epoch, store_layout
from .stored_rows import as_given, nbytes, no_previews, stand_in, stored_size, without_unused_categories


class Budget:
    """What may be spent on previews, features and X, in that order; and notes of what is not kept."""

    def __init__(self, size: float, is_sample: bool) -> None:
        self._left, self._is_sample = size, is_sample
        self._kept: dict[int, dict[str, Any]] = {}
        self._sources: list[Any] = []  # held, so that no other object takes one's id
        self.left_out: list[str] = []
        self.losses: set[str] = set()

    def keep(self, source: Any, size: float) -> dict[str, Any] | None:
        if id(source) not in self._kept and self.spend(size):
            self._sources.append(source)
            self._kept[id(source)] = self.store(source)
        return self._kept.get(id(source))

    def store(self, source: Any) -> dict[str, Any]:
        return store_container(without_unused_categories(source) if self._is_sample else source, self.losses)

    def spend(self, size: float) -> bool:
        fits = size <= self._left and size < float("inf")
        self._left -= size if fits else 0
        return fits


@dataclass(frozen=True)
class _StandIn(Table):
    """Previews in place of an X that was not saved, under that X's index."""

    labels: Any = None

    def index(self, positions: Positions) -> Any:
        return positions if self.labels is None else self.labels[positions]


def store_run(state: State, budget: Budget) -> dict[str, Any]:
    dataset, timeline, source = state.dataset, state.timeline, state.source
    previews = dataset.previews
    has_previews = budget.spend(previews.size())
    features = [
        budget.keep(each.features, nbytes(each.features)) if each.features is not None else None
        for each in timeline.model_outputs
    ]
    space, embedded = state.space, None
    if space and space.features is not None and not (embedded := budget.keep(space.features, nbytes(space.features))):
        budget.left_out.append("the embedding")
    rows = None if dataset.lacks_X else budget.keep(as_given(dataset.table), size := stored_size(dataset.table))
    if not dataset.lacks_X and size == np.inf:
        budget.losses.add("X is left out, being several inputs or images that are not arrays")
    given_as = getattr(dataset.table.restore, "__name__", None)
    extras = dataset.extras and budget.keep(dataset.extras.source, stored_size(dataset.extras))
    budget.left_out += ["the extra columns"] * bool(dataset.extras and not extras)
    is_files = isinstance(previews.table, Pictures)  # a loaded view opens no file, so it needs their thumbnails
    display = dataset.display and not is_files and budget.keep(as_given(dataset.display), stored_size(dataset.display))
    if not display and (dataset.display or not rows or is_files):
        display = budget.store(stand_in(previews) if has_previews else no_previews(dataset.count))
        budget.left_out += ["the previews"] * (not has_previews)
    budget.left_out += ["the features"] * any(
        kept is None and model_output.features is not None
        for kept, model_output in zip(features, timeline.model_outputs, strict=True)
    )
    index = None if dataset.numbering.sample is None else dataset.numbering.held_index
    return {
        "count": dataset.count,
        "total": dataset.numbering.total,
        "sample": dataset.numbering.sample,
        "sample_index": None if index is None else budget.store(index),
        "held_out": dataset.held_out,
        "X": rows,
        "sparse_type": given_as if given_as in SPARSE_TYPES else None,
        "index": None if rows else _store_index(dataset.table, budget),
        "display": display or None,
        "extras": extras,
        "dropped": dataset.dropped,
        "first_added": dataset.first_added,
        "before": _store_model_output(source.before, None) if isinstance(source, DiffSource) else None,
        "moments": source.moments if isinstance(source, DiffSource) else None,
        "outputs": [_store_output(each, y, budget) for each, y in zip(state.datasets, _ys(state), strict=True)],
        "readings": [
            _store_model_output(model_output, kept)
            for kept, model_output in zip(features, timeline.model_outputs, strict=True)
        ],
        "embedding": space and {"name": space.name, "is_layer": isinstance(space.choice, str), "features": embedded},
        "coords": getattr(state.source.layouts.get("map"), "coords", None),
        "read_at": timeline.evaluated_at,
        "layout": store_layout(state.view.key),
        "axes": state.axes,
        "history_bytes": state.history_bytes,
        "unit": timeline.unit,
        "metrics": [[number, list(values.items())] for number, values in timeline.metrics.items()],
        "epochs": list(map(store_epoch, timeline.epochs)),
        "dynamics": timeline.statistics and list(map(store_dynamics, state.dynamics, timeline.statistics)),
    }


def _store_index(table: Table, budget: Budget) -> Any:
    index = table.index(everything := np.arange(table.count))
    return None if index is everything else budget.store(index)


def _store_model_output(model_output: ModelOutput, features: dict[str, Any] | None) -> dict[str, Any]:
    head, width = model_output.head, model_output.width
    return {
        "weights": head.weights if head else np.zeros((0, width)),
        "bias": head.bias if head else np.zeros(width),
        "link": model_output.link,
        "task": model_output.task,
        "note": model_output.note,
        "separate": model_output.separate,
        "features": features,
        "scores": model_output.scores,
        "own": model_output.decisions,
        "probabilities": model_output.probabilities,
    }


def _ys(state: State) -> list[Table | None]:
    """The outputs of one head are the columns of one y, which is stored once."""
    if len(state.timeline.model_outputs) == 1:
        return [given_y(state.datasets, 0)] * len(state.datasets)
    return [given_y(state.datasets, number) for number in range(len(state.datasets))]


def _store_output(dataset: Dataset, y: Table | None, budget: Budget) -> dict[str, Any]:
    labels = dataset.labels
    if labels.task == "classification":
        values = store_container(labels.values, budget.losses)
        stored = {
            "kind": "classes",
            "values": values,
            "names": labels.names,
            "codes": labels.codes,
            "first_new": labels.first_new,
        }
    else:
        stored = {"kind": "targets", "values": labels.values, "name": labels.name}
    kept_y = y and budget.keep(as_given(y), 0)
    given = dataset.given and dataset.given.cells
    return {"name": dataset.output, "notes": dataset.notes, "labels": stored, "y": kept_y, "given": given}


def restore_run(stored: dict[str, Any]) -> State:
    count = stored["count"]
    table = _restore_table(stored["X"], count, SPARSE_TYPES.get(stored["sparse_type"]))
    display = _restore_table(stored["display"], count)
    if not (shown := table or display):
        raise InputError("it has neither X nor previews")
    index = None
    if not table:
        index = stored["index"] and restore_container(stored["index"])
        require_rows(count, index)
        shown = _StandIn(shown.source, count, labels=index)
    ys = [_restore_table(output["y"], count) for output in stored["outputs"]]
    ys = ys[:1] * len(ys) if len(stored["readings"]) == 1 else ys  # they are the columns of one y
    if stored["sample"] is not None:
        index = stored.get("full_index") and restore_container(stored["full_index"])
    elif index is None:
        indexes = (each.pandas_index for each in (table, display, *ys) if each)
        index = next((each for each in indexes if each is not None), None)
    sample_index = stored.get("sample_index") and restore_container(stored["sample_index"])
    numbering = Numbering(stored["total"], stored["sample"], index, sample_index)
    datasets = [
        Dataset(
            shown,
            y,
            labels := _restore_labels(output["labels"]),
            stored["held_out"],
            tuple(output["notes"]),
            numbering,
            display,
            output["name"],
            table is None,
            _restore_table(stored.get("extras"), count),
            _restore_table(output.get("whole_y"), stored["total"]),
            None if output.get("given") is None else labels.with_cells(output["given"]),
            stored.get("dropped"),
            stored.get("first_added"),
        )
        for output, y in zip(stored["outputs"], ys, strict=True)
    ]
    for dataset in datasets:
        dataset.require_count(count)
    source = _restore_source(stored)
    metrics = {number: dict(values) for number, values in stored["metrics"]}
    epochs = tuple(restore_epoch(epoch, metrics, count, source.layouts) for epoch in stored["epochs"])
    outputs = [_restore_model_output(output, count) for output in stored["readings"]]
    timeline = Timeline(epochs, outputs, stored["read_at"], stored["unit"], None, [*metrics.items()], len(metrics))
    if stored["dynamics"]:
        together = zip(stored["dynamics"], timeline.parts, datasets, strict=True)
        timeline = replace(timeline, statistics=[restore_statistics(*each) for each in together])
    space = None
    if embedding := stored.get("embedding"):
        features = embedding["features"] and restore_container(embedding["features"])
        space = Embedding(embedding["name"], embedding["name"] if embedding["is_layer"] else features, features)
        space.require_count(count)
    check_rule(stored["axes"])
    view = ViewState(restore_layout(stored["layout"], source.layouts))
    settings = stored["axes"], stored["history_bytes"], int(stored["view"]["height"])
    return State(numbering, source, datasets, timeline, view, *settings, space=space)


def _restore_source(stored: dict[str, Any]) -> Source:
    if before := stored.get("before"):
        return DiffSource(_restore_model_output(before, stored["count"]), stored.get("moments") or ("before", "after"))
    frames = [frame for epoch in stored["epochs"] for frame in epoch["frames"]]
    if not any(frame["slice"] and frame["slice"]["levels"] for frame in frames):
        return Source({**LAYOUTS, "map": MapLayout(stored.get("coords"))})
    # A boundary knows the columns that it was drawn on, from the titles of its axes.
    titled = [pair for frame in frames for pair in zip(frame["layout"]["plane"] or (), frame["titles"], strict=False)]
    names = {number: number if title == f"column {number}" else title for number, title in reversed(titled)}
    if shown := stored["view"]["plane"]:
        names |= zip(stored["layout"]["plane"], restore_container(shown), strict=True)
    return SavedBoundarySource(Boundary(names))


def _restore_table(stored: dict[str, Any] | None, count: int, given_as: Any = None) -> Table | None:
    source = stored and restore_container(stored)
    require_rows(count, source)
    return None if source is None else Table(source, count, given_as)


def _restore_labels(stored: dict[str, Any]) -> Labels:
    if stored["kind"] == "classes":
        return Classes(
            restore_container(stored["values"]), tuple(stored["names"]), stored["codes"], stored.get("first_new")
        )
    return Targets(stored["values"], stored["name"])


def _restore_model_output(stored: dict[str, Any], count: int) -> ModelOutput:
    features = stored["features"] and restore_container(stored["features"])
    head = Head(stored["weights"], stored["bias"], stored["link"], stored["task"], stored["note"])
    if len(head.weights):
        output = ModelOutput.of(features, head, stored["scores"])
    else:
        separate = stored.get("separate", False)
        output = ModelOutput(features, stored["scores"], head.link, head.task, None, stored["own"], separate, head.note)
    output = replace(output, probabilities=stored.get("probabilities"))
    output.require_count(count)
    return output
