"""A frame: all that is drawn for the model at one moment."""

import itertools
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from scipy import special

from .._arrays import Array, Mask, counted, frozen
from .._data.dataset import Dataset
from .._data.entities import entity_scores, has_entities
from .._data.judging import judges
from .._data.per_row import Each, PerRow
from .._data.tasks import Labels
from .backgrounds import Background, Blank

Interval: TypeAlias = tuple[float, float]

MANY_ROWS = 5000
"""Past this, what matters least is sent to the page in two bytes a row."""

LACKS_ADDED = "The rows that were added later are not drawn here."

_serials = itertools.count()


@dataclass(frozen=True)
class Tag:
    """A few words on the plot that say how far it can be trusted."""

    text: str
    exact: bool


@dataclass(frozen=True)
class ClassNames:
    """Where to write classes' names on the plot, largest crowd first. A class may have several."""

    classes: Array  # (M,) int32
    x: Array
    y: Array


@dataclass(frozen=True, eq=False)
class Frame(PerRow):
    columns: Annotated[tuple[Array, ...], Each()]  # one for each axis, two or three; NaN for a row that is not drawn
    predicted: Annotated[Array, Each()]  # class codes, -1 where there is none; or values
    confidence: Annotated[Array | None, Each()]  # of the predicted class; None where the first axis tells
    margins: Annotated[Array | None, Each()]  # likewise
    background: Background
    bounds: tuple[Interval, ...]  # what fits the rows, padded, on each axis
    titles: tuple[str, ...]
    odds: str | None  # the title of a probability scale along the first axis
    caption: str  # one line on what the axes are and what is exact
    scores: dict[str, float]  # accuracy or R², by the rows that it is measured on
    notes: tuple[str, ...]  # that the user may have to act on
    tag: Tag | None = None
    details: tuple[str, ...] = ()  # how the picture was made and measured, which the page shows on demand
    unmatched: Annotated[Mask | None, Each()] = None  # the rows whose own prediction is not the one behind them
    levels: list[list[str] | None] | None = None  # for each axis that is categorical, the names along it
    names: ClassNames | None = None
    fidelity: dict[str, float] | None = None  # where the layout measured it
    depth_step: float | None = None  # the third column is a multiple of this, within 16 bits
    fitted: dict[Any, Any] | None = None  # what places more rows in it; kept for the newest epoch, and never saved
    is_coarse: bool = False  # it is shown only while the true one is drawn
    serial: int = field(default_factory=lambda: next(_serials), init=False)

    def amended(self, **changes: Any) -> "Frame":
        """A copy with changes that the page makes for itself, and so under the same serial."""
        return self._with(**changes)

    def continued(self, more: "Frame | int") -> "Frame":
        """The frame with added rows, or with that many that it cannot place. js/state/added.ts does the same.

        The frame of the rows that came last says what holds for all of them.
        """
        if isinstance(more, int):
            return self.append(more, notes=self.notes if LACKS_ADDED in self.notes else (*self.notes, LACKS_ADDED))
        shared = ("background", "bounds", "caption", "notes", "details", "tag", "fitted", "depth_step")
        return self.append(more, **{name: getattr(more, name) for name in shared})

    def _with(self, **changes: Any) -> Self:
        frame = super()._with(**changes)
        object.__setattr__(frame, "serial", self.serial)
        return frame

    @property
    def nbytes(self) -> int:
        arrays = (*self.columns, self.predicted, self.confidence, self.margins, *vars(self.background).values())
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))

    def coords(self, dims: int, rows: Array | None = None) -> Array:
        return np.column_stack([column if rows is None else column[rows] for column in self.columns[:dims]]).astype(
            np.float64
        )

    def probability(self, rows: Array) -> Array:
        """The probability of each row's predicted class; NaN where the model gives none."""
        if self.confidence is not None:
            return self.confidence[rows].astype(np.float64)
        if self.odds:
            return special.expit(np.abs(self.columns[0][rows].astype(np.float64)))
        return np.full(len(rows), np.nan)

    @property
    def drawn(self) -> Mask:
        return ~np.isnan(self.columns[0])

    @property
    def first_axis_is_score(self) -> bool:
        """Whether the first coordinate alone gives a row's prediction."""
        return self.margins is None and self.background.kind in ("regions", "values")

    def margin(self, labels: Labels) -> Array:
        """The lead of each row's label over the best other class; for a regression, minus the absolute error."""
        margins = labels.margins(self.columns[0][:, None], self.predicted) if self.margins is None else self.margins
        return np.where(labels.known, margins, np.nan)


def diverged_frame(previous: Frame) -> Frame:
    """An epoch with nothing to draw, on the axes of the last one that had."""
    nothing = frozen(np.full(len(previous.predicted), np.nan, np.float32))
    is_value = previous.predicted.dtype.kind == "f"
    return replace(
        previous,
        columns=(nothing,) * len(previous.columns),
        tag=previous.tag and Tag("Diverged", False),
        unmatched=None,
        names=None,
        fidelity=None,
        predicted=nothing if is_value else frozen(np.full(len(nothing), -1, np.int8)),
        confidence=None,
        margins=None,
        background=Blank(),
        caption="Training diverged here: the model gives NaN or infinity, so there is nothing to draw.",
        scores={},
        notes=(),
        details=(),
    )


def undrawn_notes(drawn: Mask) -> list[str]:
    if not (count := len(drawn) - int(drawn.sum())):
        return []
    return [f"{counted(count, 'row')} with NaN or infinity {'is' if count == 1 else 'are'} not drawn."]


def with_answer_share(frame: Frame, share: float) -> Frame:
    """Where a generative model would mostly say something other than the answers, that is a note to act on."""
    percent = "over 99" if share >= 0.995 else f"{100 * share:.2g}"
    words = f"The answers hold {percent}% of the model's probability, on average."
    if share >= 0.5:
        return frame.amended(caption=f"{frame.caption} {words}")
    return frame.amended(notes=(*frame.notes, f"{words} Click a row to see what it would say instead."))


def frame_scores(predicted: Array, dataset: Dataset) -> dict[str, float]:
    """Accuracy or R² on each side of the split, the held-out side last. js/state/scores.ts has the same names.

    An edit of a held-out row tends to flatter the model, so the score before any such edit then follows.
    """
    scores: dict[str, float] = {}
    held_out = dataset.held_out
    for rows in (np.flatnonzero(~held_out), np.flatnonzero(held_out)) if held_out.any() else (None,):
        if (judged := judges(dataset, predicted, rows)).count:
            side = "" if judged.side == "all" else f"{judged.side} "
            scores |= {side + name: value for name, value in dataset.labels.score(predicted, judged.rows).items()}
            if has_entities(dataset):
                scores[f"{side}entity F1"] = float(entity_scores(dataset, predicted, judged.rows).f1.iloc[-1])
    is_touched = dataset.given is not None or dataset.dropped is not None
    if is_touched and (held_out & dataset.tampered).any():
        given = dataset.as_given
        if (judged := judges(given, predicted)).side == "test":
            before = given.labels.score(predicted, judged.rows)
            scores |= {f"test {name} as given": value for name, value in before.items()}
    return scores
