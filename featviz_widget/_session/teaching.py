"""The commands that teach a head from the user's labels, choose what to label next, and audit the result."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._analysis.ranking import Ranking, parse_count
from .._analysis.taught_head import classifier_head, fit_classifier, in_label_order
from .._arrays import Positions, frozen
from .._data.judging import teaching_rows
from .._data.names import parse_classes
from .._data.tasks import Classes
from .._errors import InputError
from .._layouts.layout import LayoutKey
from .._models.head import Head
from .._models.model_output import ModelOutput
from .findings import analyse
from .history import Purpose, Review, new_id
from .sources import TaughtSource
from .state import State
from .timeline import Epoch, thinned

ROUND_ROWS = 20
AUDIT_ROWS = 50


def require_teachable(state: State) -> None:
    if state.has_model:
        raise InputError(
            "This view shows a model's own predictions, which a taught head would replace. To teach one on its "
            "features, make a new view with fv.explore_embeddings(features, display=X)."
        )
    if state.dataset.labels.task == "regression":
        raise InputError("A head is taught classes, and this view's y holds values. Make the view without y.")


def train_classifier(state: State) -> Any:
    require_teachable(state)
    if state.space:
        raise InputError("A head is taught on the view's own features. Set view.embedding = None first.")
    if len(taught_classes(state)) < 2:
        raise InputError(
            "Teaching needs labelled training rows of two classes or more. Lasso a topic and call "
            "view.relabel('its name'), or label the rows of view.suggest()."
        )
    return fit_classifier(state.analysed.with_features(), state.dataset)


def taught_classes(state: State) -> Positions:
    """The codes of the classes that have a label to learn from."""
    codes = state.dataset.labels.cells[teaching_rows(state.dataset, state.model_output.drawn)]
    return np.unique(codes[codes >= 0])


def _head_of(state: State, classifier: Any) -> Head:
    labels = state.dataset.labels
    return classifier_head(classifier, in_label_order(taught_classes(state), labels.values), len(labels.names))


def _is_shown(state: State, classifier: Any) -> bool:
    """Whether the view has that classifier's predictions already, as when no label has changed since the last round."""
    shown, head = state.model_output.head, _head_of(state, classifier)
    return shown is not None and np.array_equal(shown.weights, head.weights) and np.array_equal(shown.bias, head.bias)


def with_classifier(state: State, classifier: Any) -> State:
    """The state with that classifier's predictions, as a new epoch."""
    dataset, timeline = _as_taught(state).dataset, state.timeline
    labels, given = (each and replace(cast(Classes, each), first_new=None) for each in (dataset.labels, dataset.given))
    output = ModelOutput.of_taught(state.model_output.features, _head_of(state, classifier), state.model_output.drawn)
    output = replace(output, derived=state.model_output.derived, origin=state.model_output.origin)
    number, shown = timeline.epochs[-1].number + 1, state.frames[max(state.frames)]
    state = replace(
        state,
        source=state.source if state.source.is_taught else TaughtSource(state.source),
        datasets=[dataset.changed(labels=labels, given=given)],
        timeline=replace(timeline, model_outputs=[output], evaluated_at=number, statistics=None, unit="round"),
    ).with_view(epoch=None, threshold=None)
    key = state.key_for("map" if state.layout.refusal(output, state.dims) else state.mode)
    epochs = [_before_next_round(epoch, state.view.key, key) for epoch in timeline.epochs]
    state = replace(state, timeline=replace(state.timeline, epochs=tuple(epochs)))
    if key.mode != state.mode:
        state = state.with_view(key=key, dims=2, limits=None)
    frame = state.with_view(key=key).draw(key)
    labelled = float(np.count_nonzero(dataset.labels.known[teaching_rows(dataset, shown.drawn)]))
    epochs.append(Epoch(number, {"labels": labelled}, {key: frame}, scores=frame.scores))
    held = thinned(tuple(epochs), state.history_bytes, {number})
    return replace(state, timeline=state.timeline.with_epochs(held)).with_view(key=key)


def _before_next_round(epoch: Epoch, old: LayoutKey, new: LayoutKey) -> Epoch:
    """The map from before the first round had no regions, but begins the same timeline as those that have."""
    frames = {new if key == old and old.mode == new.mode else key: frame for key, frame in epoch.frames.items()}
    return replace(epoch, frames=frames, outputs=None)


def _as_taught(state: State) -> State:
    """From here on, only labels that were given or audited judge: see `Dataset.may_judge`."""
    dataset = state.dataset
    if dataset.audited is not None:
        return state
    return replace(state, datasets=[dataset.changed(audited=frozen(np.zeros(dataset.count, bool)))])


def audit(state: State, count: Any = AUDIT_ROWS) -> State:
    """Hold out more unlabelled rows, drawn at random."""
    require_teachable(state)
    count, dataset = parse_count(count, "k"), state.dataset
    unlabelled = dataset.kept & state.model_output.drawn & ~dataset.labels.known
    if dataset.audited is not None:
        unlabelled &= ~dataset.audited
    if not unlabelled.any():
        raise InputError("An audit draws from the rows with no label, and none is left.")
    random = np.random.default_rng(np.count_nonzero(unlabelled))
    return with_audited(state, random.permutation(np.flatnonzero(unlabelled))[:count])


def with_audited(state: State, rows: Positions) -> State:
    dataset = _as_taught(state).dataset
    audited = cast(np.ndarray, dataset.audited).copy()
    audited[rows] = True
    dataset = dataset.changed(audited=frozen(audited), held_out=frozen(dataset.held_out | audited))
    return replace(state, datasets=[dataset], revision=state.revision + 1)


def unanswered_audit(state: State) -> Positions:
    dataset = state.dataset
    if dataset.audited is None:
        return np.zeros(0, np.int64)
    return frozen(np.flatnonzero(dataset.audited & dataset.kept & ~dataset.labels.known))


def begin_audit(state: State) -> State:
    """The page's audit: of the rows that are still to be answered, or else of new ones."""
    if not len(unanswered_audit(state)):
        state = audit(state)
    rows = np.random.default_rng(0).permutation(unanswered_audit(state))
    return _with_review(state, rows, np.full(len(rows), -1), "audit")


def next_round(state: State) -> State:
    """The page's loop: learn from the labels so far, and open a review of the rows to label next."""
    require_teachable(state)
    if state.review and state.review.purpose == "teach":
        state = state.with_view(asked=frozen(np.union1d(state.view.asked, state.review.rows[: state.review.place])))
    if len(taught_classes(state)) > 1 and not _is_shown(state, classifier := train_classifier(state)):
        state = with_classifier(state, classifier)
    within = np.setdiff1d(np.arange(state.dataset.count), state.view.asked, assume_unique=True)
    state = analyse(state, "suggest", {"k": ROUND_ROWS, "within": within}, "")
    found, labels = cast(Ranking, state.findings["suggest"].result), state.dataset.labels
    if not len(found):
        return replace(state, review=None)
    likelier = cast(np.ndarray, found.likelier).tolist()
    proposals = [-1 if label is None else parse_classes([label], labels)[0] for label in likelier]
    return _with_review(state, found.indices, np.array(proposals), "teach")


def _with_review(state: State, rows: Positions, proposals: np.ndarray, purpose: Purpose) -> State:
    cells = state.dataset.labels.cells
    review = Review(new_id(), state.output, rows, cells[rows], proposals.astype(cells.dtype), 0, purpose=purpose)
    return replace(state, review=review)
