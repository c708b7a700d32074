"""What a model gives for the caller's rows at one moment."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse, special

from .._arrays import Array, Features, Mask, affine, block_spans, compact, spans
from .._data.per_row import Each, PerRow
from .._data.tasks import Labels, Task, class_margins
from .._errors import InputError
from .._storage.blocks import collected
from .head import Head, LinkFunction, decide

_MOST_SCORES = 1 << 22  # that a taught head holds, for all its rows and classes
_BLOCK_SCORES = 1 << 17

Origin: TypeAlias = Literal["learned", "columns", "scaled", "unknown"]
"""What features are: activations or embeddings, a table's own columns, columns that we scaled, or a caller's array."""


@dataclass(frozen=True, eq=False)
class ModelOutput(PerRow):
    features: Annotated[Features, Each()]  # None in a view whose run file had no room for them
    scores: Annotated[Array, Each()]  # (N, K): logits, or a regressor's values. NaN for a row that cannot be drawn
    link: LinkFunction | Literal["probability"]  # with the last, the scores are probabilities or two's difference
    task: Task
    head: Head | None = None  # verified to give the scores from the features
    decisions: Annotated[Array | None, Each()] = None  # class codes that need not follow the scores; or none at all
    separate: bool = False  # each score is a prediction of its own, and not one class among rivals
    note: str = ""  # what the scores or the features are, where the axis titles would not say enough
    probabilities: Annotated[Array | None, Each()] = None  # the model's own, where the link does not give them
    # What is worked out from the features alone, such as their neighbour graph. Copies with the same features share it.
    derived: dict[str, Any] = field(default_factory=dict, repr=False)
    # How many classes there are, if their scores are too many to hold. `scores` is then the predicted class's lead
    # over the next, and `probabilities` that class's alone.
    class_total: int | None = None
    origin: Origin = "unknown"  # of the features, which decides how rows are compared
    answer_share: float | None = None  # of a generative model's probability that its answers hold, on average
    _margins: dict[int, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, features: Features, head: Head, scores: Array) -> "ModelOutput":
        return cls(features, scores, head.link, head.task, head, None, head.is_several, head.note)

    @classmethod
    def unpredicted(cls, features: Features, drawn: Mask, task: Task) -> "ModelOutput":
        """The output for embeddings with no model behind them."""
        scores, nothing = (
            np.where(drawn, 0.0, np.nan)[:, None],
            np.full(len(drawn), np.nan if task == "regression" else -1),
        )
        return cls(features, scores, "identity", task, decisions=nothing, origin="learned")

    @classmethod
    def of_probabilities(cls, features: Features, chances: Array) -> "ModelOutput":
        """The output for a column of probabilities for each class. They become logits unless one is zero."""
        is_logit = not (chances == 0).any()
        scores = np.log(chances) if is_logit else chances
        link: Any = "probability" if not is_logit else "sigmoid" if scores.shape[1] == 2 else "softmax"
        scores = np.diff(scores) if scores.shape[1] == 2 else scores
        return cls(features, scores, link, "classification", origin="learned")

    @classmethod
    def of_taught(cls, features: Features, head: Head, drawn: Mask, like: "ModelOutput | None" = None) -> "ModelOutput":
        """The output of a head that was taught. Rows that are to join others hold their scores `like` those."""
        holds_all = like.class_total is None if like else head.outputs == 1 or len(drawn) * head.outputs <= _MOST_SCORES
        if holds_all:
            return cls.of(features, head, head.logits(features)).drawing_only(drawn)
        best, lead, chance = collected(partial(_leaders, head=head), features).T[:, :, None].copy()
        decisions = best[:, 0].astype(np.int32)
        output = cls(features, lead, head.link, head.task, head, decisions, probabilities=chance)
        return replace(output, class_total=head.outputs).drawing_only(drawn)

    def untaught(self) -> "ModelOutput":
        return replace(self.unpredicted(self.features, self.drawn, self.task), derived=self.derived, origin=self.origin)

    def in_space(self, features: Features, finite: Mask, derived: dict[str, Any] | None = None) -> "ModelOutput":
        """The same predictions beside other features, for the rows where those are finite."""
        scores = self.scores if finite.all() else np.where(finite[:, None], self.scores, np.nan)
        derived = {} if derived is None else derived
        return replace(self, features=features, scores=scores, head=None, note="", derived=derived)

    def _with(self, **changes: Any) -> Self:
        return super()._with(**({"derived": {}} if "features" in changes else {}) | changes)

    def drawing_only(self, rows: Mask) -> "ModelOutput":
        """A copy in which only those rows are drawn."""
        return self.only(rows, "scores")

    @property
    def threshold_scale(self) -> Literal["logit", "difference"] | None:
        """What the score of two classes is, if it gives a probability."""
        is_binary = self.class_count == 2 and self.width == 1 and self.predicts
        return {"sigmoid": "logit", "probability": "difference"}.get(self.link) if is_binary else None  # type: ignore[return-value]

    def cut(self, threshold: float | None) -> "ModelOutput":
        """Deciding for the second class from that probability up; with None, as the model does."""
        if threshold is None:
            return self
        scores = compact(self.scores[:, 0])
        return replace(self, decisions=scores >= scores.dtype.type(cut_at(threshold, self.threshold_scale)))

    @cached_property
    def predicts(self) -> bool:
        return self.decisions is None or bool((self.decisions >= 0).any())

    @property
    def has_leaves(self) -> bool:
        """Whether each row's features are a one for each of a fixed number of places, as trees' leaves are."""
        features = self.features
        if not sparse.issparse(features):
            return False
        return bool(np.ptp(np.diff(features.tocsr().indptr)) == 0 and (features.data == 1).all())

    @property
    def width(self) -> int:
        """How many scores a row has. Two classes have one, where there is a head."""
        return int(self.scores.shape[1])

    @property
    def class_count(self) -> int | None:
        return self.class_total or max(2, self.width) if self.task == "classification" else None

    @cached_property
    def drawn(self) -> Mask:
        return ~np.isnan(self.scores[:, 0])

    @cached_property
    def predicted(self) -> Array:
        """Each row's class code, -1 where it is not drawn; or its predicted value."""
        if not self.class_count:
            return self.scores[:, 0] if self.decisions is None else self.decisions
        codes, kind = self.decisions, np.min_scalar_type(-self.class_count - 1)
        if codes is None:
            codes = self.scores[:, 0] > 0 if self.width == 1 else decide(self.scores)
        return (codes if self.drawn.all() else np.where(self.drawn, codes, -1)).astype(kind)

    @cached_property
    def confidence(self) -> Array | None:
        """The probability of each row's predicted class, where the model gives one."""
        if self.probabilities is not None:
            own = self.probabilities[np.arange(len(self.scores)), 0 if self.class_total else self.predicted]
            return np.where(self.drawn, own, np.nan).astype(np.float32)
        if scale := self.threshold_scale:
            lead = self.scores[:, 0] * (2 * self.predicted - 1)
            return (special.expit(lead) if scale == "logit" else ((1 + lead) / 2).clip(0, 1)).astype(np.float32)
        if self.link == "probability":
            return self.scores.max(axis=1).astype(np.float32)
        if self.link != "softmax":
            return None
        chances = np.empty(len(self.scores), np.float32)
        for span in block_spans(self.scores):
            block = self.scores[span].T.copy()  # NumPy is slow along short rows
            block -= block.max(axis=0)
            odds = np.exp(block.clip(-80, None, out=block), dtype=np.float32)
            chances[span] = odds[self.predicted[span], np.arange(odds.shape[1])] / odds.sum(axis=0, dtype=np.float64)
        return chances

    @property
    def leads(self) -> Array:
        """By how much each row's predicted class leads the next."""
        return self.scores[:, 0] if self.class_total else class_margins(self.scores, np.maximum(self.predicted, 0))[0]

    def margins(self, labels: Labels) -> Array:
        if self.class_total:  # a label that is not predicted trails by that lead or more
            return np.where(labels.known & ~labels.correct(self.predicted), -self.leads, self.leads)
        if id(labels) not in self._margins:
            self._margins.clear()
            self._margins[id(labels)] = (
                labels,
                labels.margins(self.scores if self.predicts else self.scores * np.nan, self.predicted),
            )
        return self._margins[id(labels)][1]

    @property
    def parts(self) -> list["ModelOutput"]:
        """A `ModelOutput` for each of the head's outputs, if each is a prediction of its own."""
        return self._separate or [self]

    @cached_property
    def _separate(self) -> list["ModelOutput"]:
        if not self.separate:
            return []
        if not (head := self.head):
            return [self._column(k) for k in range(self.width)]
        heads = (replace(head, weights=head.weights[:, [k]], bias=head.bias[[k]]) for k in range(head.outputs))
        parts = (self.of(self.features, part, self.scores[:, k : k + 1]) for k, part in enumerate(heads))
        return [replace(part, derived=self.derived, origin=self.origin) for part in parts]

    def _column(self, number: int) -> "ModelOutput":
        own = None if self.probabilities is None else self.probabilities[:, [number]]
        chances = None if own is None else np.hstack([1 - own, own])
        return replace(self, scores=self.scores[:, [number]], separate=False, probabilities=chances)

    def with_features(self) -> "ModelOutput":
        if self.features is None:
            raise InputError(
                "This needs the features, which were too large for the file that the view was loaded from. "
                "Save it again with a larger max_bytes."
            )
        return self


def _leaders(block: Features, head: Head) -> Array:
    """For each row: the class with the highest logit, its lead over the next, and its probability."""
    found = np.empty((block.shape[0], 3))
    for span in spans(len(found), 1 + _BLOCK_SCORES // head.outputs):
        logits = np.nan_to_num(affine(block[span], head.weights, head.bias), copy=False)
        rows, best = np.arange(len(logits)), logits.argmax(axis=1)
        logits -= logits[rows, best][:, None]
        chance = 1 / np.exp(logits.clip(-80, None), dtype=np.float32).sum(axis=1)
        logits[rows, best] = -np.inf
        found[span] = np.column_stack([best, -logits.max(axis=1), chance])
    return found


def cut_at(threshold: float, scale: str | None) -> float:
    """The score at which the second class has that probability, in the precision that the page has."""
    return float(np.float32(np.clip(special.logit(threshold), -1e30, 1e30) if scale == "logit" else 2 * threshold - 1))
