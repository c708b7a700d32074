"""A run as the document of a run file, and back. tests/export holds each version.

Arrays over the rows have `count` lines, and rows are named by their line. A class code is a place in `labels.names`,
or −1 for none.

- `format`, `version`: `"featviz-run"`, 3
- `count`, `total`, `sample`: the rows held, the rows of the full data, and with `sample=` their positions in it
- `sample_index`: optional: with `sample=`, the pandas index of the rows held. An older file may have the `full_index`
- `held_out`: a mask
- `X`, `display`: containers, or null. Without X, `display` has the previews and `index` has X's index
- `sentence_count`: above 0 if the rows are a tagger's words
- `dropped`, `audited`, `first_added`: optional: masks, of which the second is there once a head is taught; and the
  first row that was added to the view
- `before`, `moments`: optional: of a diff, the first model's entry, as in `readings`, and what the axes call the two
  sides
- `extras`: optional: a frame of the columns that came with X
- `embedding`, `coords`: optional: the chosen space's `name`, `features` and whether it `is_layer`; the user's own
  layout
- `sparse_type`: the SciPy class that X was given as, such as `"csc_matrix"`, or null
- `outputs`: for each of the model's outputs: `name`, `notes`, `y` as a container, and `labels`, of the `kind`
  `"classes"` (`values`, `names`, `codes`, and optionally `first_new`, the first class that the model lacks) or
  `"targets"` (`values`, `name`). Optional: the data set's `own_names` for its classes, the codes or values as `given`
  before edits, and in an older file of a sample the `whole_y`
- `readings`, `read_at`: for each output, at epoch `read_at`: `features` (a container or null), the head's `weights`,
  `bias`, `link`, `task` and `note`, its `scores`, a generative model's `answer_share`, a black box's `own` class
  codes, and whether the scores are `separate` predictions. With no head, `weights` has no lines. Optional: the
  model's own `probabilities`, where the link does not give them; and the features' `origin`, which decides their
  distance. With `class_total`, a taught head's count of classes, `scores` and `probabilities` have only the predicted
  class's lead and probability
- `layout`: what is drawn: `mode`, `pair` and `output`; for a decision boundary, `plane` and `through`; for a map,
  `embedding`, `regions` and `threshold`
- `axes`, `history_bytes`, `unit`: the arguments of those names
- `metrics`: `[epoch, [[name, value], ...]]` for every epoch recorded
- `scores`: optional: for each line of `metrics`, the view's own scores as `[[name, value], ...]`
- `fingerprint`, `recipe`: optional: a digest of the rows that the view was made with; and for `load(model=)`, whether
  it `is_taught`, `has_display` and `has_transform`, its `layer` and `output`, and a decision boundary's `grid`
- `epochs`: for each epoch held: its `number`, its `frames`, each with its `layout`, and if it diverged a `blank`
  frame
- `dynamics`: for each output: `mean_margin`, `learned_at`, `forgotten`, and in how many epochs each row was `seen`.
  Optional, for any label: `by_class`, with `seen`, each class's mean lead as `margins` (a column for each score), the
  class last `predicted`, the epoch `since` which it was, and how often each class stopped being predicted as `losses`
- `view`: what the user set, as in `stored_view`
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Features, Positions
from .._data.dataset import Dataset
from .._data.edited_y import given_y
from .._data.fingerprint import Fingerprint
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
from .._session.sources import DiffSource, SavedBoundarySource, Source, TaughtSource
from .._session.state import State, ViewState
from .._session.timeline import Timeline
from .._storage.stored import Stored
from .containers import SPARSE_TYPES, restore_container, store_container
from .stored_dynamics import restore_statistics, store_dynamics
from .stored_frames import require_rows, restore_epoch, restore_layout, store_epoch, store_layout
from .stored_rows import as_given, nbytes, no_previews, previews_as_container, stored_size, without_unused_categories


class Budget:
    """The bytes left for previews, features and X, with notes of what is left out or will not load as it was."""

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
        if fits:
            self._left -= size
        return fits


@dataclass(frozen=True)
class _PreviewTable(Table):
    """Previews in place of an X that was not saved, under that X's index."""

    labels: Any = None

    def index(self, positions: Positions) -> Any:
        return positions if self.labels is None else self.labels[positions]


def store_run(state: State, budget: Budget) -> dict[str, Any]:
    dataset, timeline, source = state.dataset, state.timeline, state.source
    # The budget is spent in this order.
    has_previews = budget.spend(dataset.previews.size())
    features = [_store_features(each.features, budget) for each in timeline.model_outputs]
    embedding = _store_embedding(state.space, budget) if state.space else None
    rows = _store_X(dataset, budget)
    extras = _store_extras(dataset.extras, budget) if dataset.extras else None
    display = _store_display(dataset, budget, has_X=rows is not None, has_previews=has_previews)
    outputs_with_features = list(zip(timeline.model_outputs, features, strict=True))
    if any(kept is None and output.features is not None for output, kept in outputs_with_features):
        budget.left_out.append("the features")
    given_as = getattr(dataset.table.restore, "__name__", None)
    dynamics = None
    if timeline.statistics:
        dynamics = list(map(store_dynamics, state.dynamics, timeline.statistics))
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
        "display": display,
        "extras": extras,
        "dropped": dataset.dropped,
        "audited": dataset.audited,
        "sentence_count": dataset.sentence_count,
        "first_added": dataset.first_added,
        "before": _store_model_output(source.before, None) if isinstance(source, DiffSource) else None,
        "moments": source.moments if isinstance(source, DiffSource) else None,
        "outputs": [
            _store_output(each, y, budget) for each, y in zip(state.datasets, _y_of_each_output(state), strict=True)
        ],
        "readings": [_store_model_output(output, kept) for output, kept in outputs_with_features],
        "embedding": embedding,
        "coords": getattr(state.source.layouts.get("map"), "coords", None),
        "read_at": timeline.evaluated_at,
        "layout": store_layout(state.view.key),
        "axes": state.axes,
        "history_bytes": state.history_bytes,
        "unit": timeline.unit,
        "metrics": [[number, list(values.items())] for number, values in timeline.metrics.items()],
        "scores": [list(values.items()) for values in timeline.scores.values()],
        "fingerprint": _fingerprint(state),
        "recipe": {"has_display": dataset.display is not None} | source.recipe(),
        "epochs": list(map(store_epoch, timeline.epochs)),
        "dynamics": dynamics,
    }


def _store_features(features: Features, budget: Budget) -> dict[str, Any] | None:
    return None if features is None else budget.keep(features, nbytes(features))


def _store_embedding(space: Embedding, budget: Budget) -> dict[str, Any]:
    features = _store_features(space.features, budget)
    if features is None and space.features is not None:
        budget.left_out.append("the embedding")
    return {"name": space.name, "is_layer": isinstance(space.choice, str), "features": features}


def _store_X(dataset: Dataset, budget: Budget) -> dict[str, Any] | None:
    if dataset.lacks_X:
        return None
    size = stored_size(dataset.table)
    if size == np.inf:
        budget.losses.add("X is left out, being several inputs or images that are not arrays")
    return budget.keep(as_given(dataset.table), size)


def _store_extras(extras: Table, budget: Budget) -> dict[str, Any] | None:
    stored = budget.keep(extras.source, stored_size(extras))
    if stored is None:
        budget.left_out.append("the extra columns")
    return stored


def _store_display(dataset: Dataset, budget: Budget, has_X: bool, has_previews: bool) -> dict[str, Any] | None:
    """The caller's `display` if it fits, and else the previews alone. None where the stored X gives the previews."""
    previews = dataset.previews
    if not isinstance(previews.table, Pictures):  # a loaded view opens no file, so those need their thumbnails
        if dataset.display and (stored := budget.keep(as_given(dataset.display), stored_size(dataset.display))):
            return stored
        if has_X and not dataset.display:
            return None
    if has_previews:
        return budget.store(previews_as_container(previews))
    budget.left_out.append("the previews")
    return budget.store(no_previews(dataset.count))


def _store_index(table: Table, budget: Budget) -> Any:
    everything = np.arange(table.count)
    index = table.index(everything)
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
        "class_total": model_output.class_total,
        "answer_share": model_output.answer_share,
        "origin": model_output.origin,
    }


def _y_of_each_output(state: State) -> list[Table | None]:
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
    kept_y = budget.keep(as_given(y), 0) if y else None
    given = dataset.given.cells if dataset.given else None
    names = {"name": dataset.output, "own_names": dataset.own_names}
    return {**names, "notes": dataset.notes, "remarks": dataset.remarks, "labels": stored, "y": kept_y, "given": given}


def restore_run(stored: dict[str, Any]) -> State:
    count = stored["count"]
    table = _restore_table(stored["X"], count, SPARSE_TYPES.get(stored["sparse_type"]))
    display = _restore_table(stored["display"], count)
    if not (shown := table or display):
        raise InputError("it has neither X nor previews")
    index = None
    if not table:
        index = _restore_optional(stored["index"])
        require_rows(count, index)
        shown = _PreviewTable(shown.source, count, labels=index)
    ys = [_restore_table(output["y"], count) for output in stored["outputs"]]
    if len(stored["readings"]) == 1:  # the outputs of one head are the columns of one y
        ys = [ys[0]] * len(ys)
    if stored["sample"] is not None:
        index = _restore_optional(stored.get("full_index"))
    elif index is None:
        indexes = (each.pandas_index for each in (table, display, *ys) if each)
        index = next((each for each in indexes if each is not None), None)
    sample_index = _restore_optional(stored.get("sample_index"))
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
            audited=stored.get("audited"),
            remarks=tuple(output.get("remarks", ())),
            sentence_count=int(stored.get("sentence_count", 0)),
            own_names=tuple(output.get("own_names", ())),
        )
        for output, y in zip(stored["outputs"], ys, strict=True)
    ]
    for dataset in datasets:
        dataset.require_count(count)
    source = _restore_source(stored)
    source.saved_recipe = dict(stored.get("recipe", {}))
    if source.saved_recipe.get("is_taught"):
        source = TaughtSource(source)
    metrics = {number: dict(values) for number, values in stored["metrics"]}
    scores = dict(zip(metrics, map(dict, stored.get("scores") or [()] * len(metrics)), strict=True))
    epochs = tuple(
        replace(restore_epoch(epoch, metrics, count, source.layouts), scores=scores[epoch["number"]])
        for epoch in stored["epochs"]
    )
    outputs = [_restore_model_output(output, count) for output in stored["readings"]]
    log = [(number, metrics[number], scores[number]) for number in metrics]
    timeline = Timeline(epochs, outputs, stored["read_at"], stored["unit"], None, log, len(log))
    if stored["dynamics"]:
        together = zip(stored["dynamics"], timeline.parts, datasets, strict=True)
        timeline = replace(timeline, statistics=[restore_statistics(*each) for each in together])
    space = None
    if embedding := stored.get("embedding"):
        features = _restore_optional(embedding["features"])
        space = Embedding(embedding["name"], embedding["name"] if embedding["is_layer"] else features, features)
        space.require_count(count)
    check_rule(stored["axes"])
    view = ViewState(restore_layout(stored["layout"], source.layouts))
    settings = stored["axes"], stored["history_bytes"], int(stored["view"]["height"])
    fingerprint = Fingerprint(stored.get("fingerprint"))
    return State(numbering, source, datasets, timeline, view, *settings, space=space, fingerprint=fingerprint)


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


def _restore_optional(stored: dict[str, Any] | None) -> Any:
    return None if stored is None else restore_container(stored)


def _restore_table(stored: dict[str, Any] | None, count: int, given_as: Any = None) -> Table | None:
    source = _restore_optional(stored)
    require_rows(count, source)
    return None if source is None else Table(source, count, given_as)


def _restore_labels(stored: dict[str, Any]) -> Labels:
    if stored["kind"] == "classes":
        return Classes(
            restore_container(stored["values"]), tuple(stored["names"]), stored["codes"], stored.get("first_new")
        )
    return Targets(stored["values"], stored["name"])


def _restore_model_output(stored: dict[str, Any], count: int) -> ModelOutput:
    features = _restore_optional(stored["features"])
    head = Head(stored["weights"], stored["bias"], stored["link"], stored["task"], stored["note"])
    if len(head.weights):
        output = ModelOutput.of(features, head, stored["scores"])
    else:
        separate = stored.get("separate", False)
        output = ModelOutput(features, stored["scores"], head.link, head.task, None, stored["own"], separate, head.note)
    output = replace(
        output,
        probabilities=stored.get("probabilities"),
        answer_share=stored.get("answer_share"),
        origin=stored.get("origin", "unknown"),
    )
    if class_total := stored.get("class_total"):
        output = replace(output, decisions=stored["own"], class_total=class_total)
    output.require_count(count)
    return output


def _fingerprint(state: State) -> str | None:
    """A file that is beyond memory is not read through for this alone."""
    dataset = state.dataset
    is_at_hand = not dataset.lacks_X and not isinstance(dataset.table.source, Stored)
    return state.fingerprint.of(dataset) if state.fingerprint.is_known or is_at_hand else None
