"""The epochs that are held, within a budget, and the model's newest output."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .._analysis.dynamics import RunningStatistics
from .._layouts.frame import Frame
from .._layouts.layout import LayoutKey
from .._models.embeddings import Embedding
from .._models.model_output import ModelOutput

HISTORY_BYTES = 128 << 20
MOST_EPOCHS = 500
_MOST_OUTPUTS = 60  # epochs, each of which is drawn again on a change of mode


@dataclass(frozen=True, eq=False)
class Epoch:
    number: int
    metrics: dict[str, float]
    frames: dict[LayoutKey, Frame]  # the first is the one that it was recorded in
    blank: Frame | None = None  # of a diverged epoch, for every layout
    outputs: list[ModelOutput] | None = None  # kept while there is room, to draw it in other layouts
    space: Embedding | None = None  # the layer that was chosen then, kept as long as `outputs`
    scores: dict[str, float] = field(default_factory=dict)  # the view's own, beside the caller's `metrics`

    def frame(self, key: LayoutKey) -> Frame | None:
        return self.blank or self.frames.get(key)

    @property
    def diverged(self) -> bool:
        return self.blank is not None or not np.isfinite(self.metrics.get("loss", 0))

    @cached_property
    def nbytes(self) -> int:
        return sum(frame.nbytes for frame in ([self.blank] if self.blank else self.frames.values()))

    @cached_property
    def output_bytes(self) -> float:
        matrices = [matrix for each in self.outputs or () for matrix in (each.features, each.scores)]
        matrices += [self.space.features] if self.space else []
        return sum(
            2 * each.data.nbytes if sparse.issparse(each) else each.nbytes if isinstance(each, np.ndarray) else np.inf
            for each in matrices
        )

    def without_outputs(self) -> "Epoch":
        return replace(self, outputs=None, space=None)

    def also(self, key: LayoutKey, frame: Frame) -> "Epoch":
        """The epoch with a frame in one more layout, in place of any other that was added since it was recorded."""
        return replace(self, frames=dict(list(self.frames.items())[:1]) | {key: frame})


@dataclass(frozen=True, eq=False)
class Timeline:
    epochs: tuple[Epoch, ...]
    model_outputs: list[ModelOutput]  # one for each adapter
    evaluated_at: int = 0  # their epoch: the newest that did not diverge
    unit: str = "epoch"
    statistics: list[RunningStatistics] | None = None  # one for each part; None until an epoch is recorded
    # The first `logged` entries have each epoch's metrics and scores. Later timelines extend the same list, so that a
    # record copies nothing.
    log: list[tuple[int, dict[str, float], dict[str, float]]] = field(default_factory=lambda: [(0, {}, {})])
    logged: int = 1

    @property
    def parts(self) -> list[ModelOutput]:
        """The newest `ModelOutput` of each output that can be chosen."""
        return [part for output in self.model_outputs for part in output.parts]

    @cached_property
    def metrics(self) -> dict[int, dict[str, float]]:
        """The caller's metrics for every epoch, held or not."""
        return {number: metrics for number, metrics, _ in self.log[: self.logged]}

    @property
    def scores(self) -> dict[int, dict[str, float]]:
        """The view's own scores for every epoch, held or not."""
        return {number: scores for number, _, scores in self.log[: self.logged]}

    def epoch(self, number: int) -> Epoch:
        return next(epoch for epoch in self.epochs if epoch.number == number)

    def part_at(self, epoch: Epoch, output: int) -> ModelOutput | None:
        """What the model gave then, if that is kept. A single score can be read from a frame, with no features."""
        if outputs := self.model_outputs if epoch.number == self.evaluated_at else epoch.outputs:
            return [part for each in outputs for part in each.parts][output]
        newest = self.parts[output]
        for key, frame in epoch.frames.items():
            is_value = newest.task == "regression"
            if key.output == output and newest.width == 1 and (is_value or frame.first_axis_is_score):
                scores, decisions = (frame.predicted, None) if is_value else (frame.columns[0], frame.predicted)
                return ModelOutput(None, scores[:, None], newest.link, newest.task, decisions=decisions)
        return None

    def with_epochs(self, epochs: tuple[Epoch, ...]) -> "Timeline":
        """The timeline with those epochs, and with the last one's metrics and scores logged."""
        self.log[self.logged :] = [(epochs[-1].number, epochs[-1].metrics, epochs[-1].scores)]
        return replace(self, epochs=epochs, logged=self.logged + 1)


def thinned(epochs: tuple[Epoch, ...], budget: int, keep: set[int | None]) -> tuple[Epoch, ...]:
    """Drop epochs from where they lie closest, oldest first, until the rest fit. The ends and `keep` stay.

    Their outputs are thinned in the same way, to fit in what the frames leave of the budget.
    """
    held = list(epochs)
    size = sum(epoch.nbytes for epoch in held)
    while size > budget or len(held) > MOST_EPOCHS:
        gaps = [
            (after.number - before.number, place)
            for place, (before, epoch, after) in enumerate(zip(held, held[1:], held[2:], strict=False), 1)
            if epoch.number not in keep
        ]
        if not gaps:
            break
        size -= held.pop(min(gaps)[1]).nbytes
    places = [place for place, epoch in enumerate(held) if epoch.outputs]
    while places and (len(places) > _MOST_OUTPUTS or size + sum(held[place].output_bytes for place in places) > budget):
        spaces = [
            (held[after].number - held[before].number, place)
            for before, place, after in zip(places, places[1:], places[2:], strict=False)
            if held[place].number not in keep
        ]
        spare = [place for place in places if held[place].number not in keep] or places
        places.remove(place := min(spaces)[1] if spaces else spare[-1])
        held[place] = held[place].without_outputs()
    return tuple(held)
