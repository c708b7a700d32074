"""From two models, or two sessions, to a session that sets one against the other."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._arrays import dense, evenly, listed
from .._data.dataset import Dataset
from .._data.names import parse_output
from .._data.previews import parse_previews
from .._data.tasks import Classes
from .._errors import InputError, InputTypeError
from .._models import open_model
from .._models.model_output import ModelOutput, cut_at
from .._models.model_runner import ModelRunner
from .._session.session import Session
from .._session.sources import DiffSource
from .._session.state import State
from .sessions import Evaluated, ViewOptions, evaluated, new_session


def diff_session(before: Any, after: Any, X: Any, y: Any, options: ViewOptions) -> Session:
    first, second = (_side(each, X, y, options) for each in (before, after))
    (old,), (dataset,), (output,) = first.datasets, second.datasets, second.outputs
    order = _class_order(old, dataset)
    are_features = any(isinstance(each, Session) and _is_of_features(each.state) for each in (before, after))
    _require_same_rows(old, dataset, are_features)
    if not dataset.labels.known.any() and old.labels.known.any():
        cells = old.labels.cells
        if order is not None:  # a class that neither model has is left without a label
            cells = np.append(np.argsort(order), -1)[np.where(cells < len(order), cells, -1)].astype(np.int32)
        dataset = replace(dataset, labels=dataset.labels.with_cells(cells), y=old.y)
    dataset = _held_out_by_both(old, dataset, options.test if isinstance(after, Session) else None)
    moments = _moment(before, "before"), _moment(after, "after")
    source = DiffSource(_reordered(first.outputs[0], order), moments, second.adapters)
    options = replace(options, mode="diff", output=None)
    session = new_session(source, [dataset], first.problems + second.problems, [output], options)
    session.apply(State.regrouped)
    return session


def _held_out_by_both(first: Dataset, second: Dataset, test: Any) -> Dataset:
    """A row judges two models only if neither trained on it. A side with no split of its own takes the other's."""
    splits = [each.held_out for each in (first, second) if each.has_split]
    if test is not None:
        splits.append(np.isin(np.arange(second.count), second.numbering.from_caller_rows(test, "test")))
    if not splits:
        return second
    both = np.all(splits, axis=0)
    if not both.any():
        raise InputError("No row is held out from both models, so none can judge them. Score both on rows new to them.")
    notes = second.notes
    if not all(np.array_equal(both, each) for each in splits):
        notes += (f"The two held out different rows. The {both.sum():,} that both held out judge them.",)
    return replace(second, held_out=both, notes=notes)


def _moment(given: Any, side: str) -> str:
    """What the axes call one side."""
    if not isinstance(given, Session) or len((timeline := given.state.timeline).epochs) == 1:
        return side
    return f"{side} ({timeline.unit} {timeline.evaluated_at if given.state.view.epoch is None else given.state.epoch})"


def _is_of_features(state: State) -> bool:
    """Whether X is a model's features or embeddings. A linear model's are its inputs, and a file does not say."""
    features = state.model_output.features
    has_their_shape = getattr(state.dataset.table.source, "shape", ()) == getattr(features, "shape", None)
    return has_their_shape and not state.source.adapters


def _side(given: Any, X: Any, y: Any, options: ViewOptions) -> Evaluated:
    """The state with only the output that it shows."""
    if isinstance(given, Session):
        state = given.state
        output = state.shown_output
        if state.threshold is not None:
            output = replace(
                output, scores=output.scores - cut_at(state.threshold, state.threshold_scale), link="identity"
            )
        found = Evaluated([state.dataset], [], [output], [])
    elif X is None:
        raise InputTypeError(
            "diff() needs X to run a model on, as in diff(before, after, X, y). Only two views need none."
        )
    else:
        found = evaluated(ModelRunner(given, open_model(given, options.answers), options.transform), X, y, options)
    if len(found.datasets) > 1:
        number = parse_output(options.output or 0, [dataset.output for dataset in found.datasets])
        parts = [part for output in found.outputs for part in output.parts]
        found = Evaluated([found.datasets[number]], found.problems, [parts[number]], [])
    if not found.outputs[0].predicts:
        raise InputError("diff() compares predictions, and one of these has none.")
    return found


def _require_same_rows(first: Dataset, second: Dataset, are_features: bool) -> None:
    """Two models' features of the same rows differ, so then only the labels can tell."""
    remedy = "Both must be of the same rows, in the same order."
    if not first.numbering.matches(second.numbering):
        raise InputError(f"One has {first.count:,} rows and the other {second.count:,}, or another sample. {remedy}")
    rows, tables = evenly(first.count, 200), (first.table.shown, second.table.shown)
    labelled = first.labels.known & second.labels.known
    truths = [each.labels.truth(np.flatnonzero(labelled)) for each in (first, second)]
    is_comparable = labelled.any() and np.isin(truths[0][:100], truths[1]).any()
    agree = np.mean(truths[0] == truths[1]) if is_comparable else None
    if not (first.lacks_X or second.lacks_X or are_features):
        one, other = (parse_previews(table).describe(rows) for table in tables)
        if one["kind"] == other["kind"] and _differ(one, other):
            raise InputError(f"The two have different values in X. {remedy}")
    if agree is not None and agree < 0.75:  # some labels may have been put right in between
        raise InputError(f"Only {agree:.0%} of the two's labels are the same. {remedy}")


def _differ(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Compare what both previews have. Numbers that were rescaled for one of the models keep their order."""
    if one["kind"] != "table":
        cells = [each.get("texts") or each["pixels"] for each in (one, other)]
        return np.shape(cells[0]) == np.shape(cells[1]) and not np.array_equal(*cells)
    first, second = (dict(zip(each["names"], map(dense, each["columns"]), strict=True)) for each in (one, other))
    shared = [name for name in first if name in second and name != "index"]
    if len(one["names"]) + one["more"] != len(other["names"]) + other["more"] and "0" in shared:
        return False  # columns with no names, and other columns
    ranks = [[np.unique(each[name], return_inverse=True)[1] for each in (first, second)] for name in shared]
    alike = [np.array_equal(ours, theirs) for ours, theirs in ranks if ours.any()]
    return bool(alike) and not any(alike)


def _class_order(first: Dataset, second: Dataset) -> Any:
    """For each of the second's classes, its code in the first; None for a regression."""
    one, other = first.labels, second.labels
    if one.task != other.task:
        raise InputError(
            "One of these is a classifier and the other a regressor, so their predictions cannot be compared."
        )
    if one.task == "regression":
        return None
    other = cast(Classes, other)
    for every_ours, every_theirs in ((one.names, other.names), (one.values.tolist(), other.values.tolist())):
        ours, theirs = every_ours[: one.model_count], every_theirs[: other.model_count]
        if len(ours) == len(theirs) and set(ours) == set(theirs):
            return np.arange(len(ours)) if ours == theirs else np.array([list(ours).index(name) for name in theirs])
    raise InputError(f"The models have different classes: {listed(one.names, 12)}, and {listed(other.names, 12)}.")


def _reordered(output: ModelOutput, order: Any) -> ModelOutput:
    if order is None:
        return ModelOutput(None, output.scores, "identity", "regression")
    scores = output.scores[:, order] if output.width > 1 else output.scores * (order[1] - order[0])
    return ModelOutput(
        None, scores, output.link, output.task, decisions=np.append(np.argsort(order), -1)[output.predicted]
    )
