"""What sets a selection apart from the rest of its class.

An effect is Cohen's d, at most 20. A category, a gap or a word counts as 0 or 1, dates as years and durations as
days. The other side is weighted to the same mix of classes, and of training and held-out rows. It is from across the
split when a whole side of that is selected.

A column `stands_out` if Kuiper's test of the two distributions, a rank test or Fisher's test of a level, word or
least value reaches p < 0.01, allowing for the number of tests and columns. Of pixels and sparse columns, only the
strongest by `effects` are tested, up to 2 million cells.

A cell of a dense column is skipped if it lies a million times as far out as is usual on its side.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Mask, Positions, counted, spans
from .._data.dataset import Dataset
from .._data.judging import Judges, judges, name_rows_and_judges, scorable
from .._data.numbering import Numbering
from .._data.previews import ImagePreviews, Previews, TextPreviews
from .._errors import InputError
from .._models.model_output import ModelOutput
from .contrast import Contrasts, contrast_columns, contrast_words, effect_sizes, strongest_differences
from .distributions import CHANCE, Sides, bonferroni, strengths
from .tabular import Tabular

_MOST_ROWS = 50_000  # on each side
_MOST_VALUES = 10_000_000
_TRAITS_IN_SUMMARY = 3


@dataclass(frozen=True, repr=False)
class Explanation(Tabular):
    """The columns, words or pixels that most set some rows apart: those that stand out first, and the strongest first.

    Attributes
    ----------
    columns : list
        Column names, words, or pixels as (row, column, channel).
    effects : array
        For each, the mean inside less the mean outside, in standard deviations. It can be near zero for a column
        that stands out by its spread or by a range.
    against : str
        What the outside is, in words.
    error_inside, error_outside : float
        The error rate, or a regression's mean absolute error. Both are of held-out rows, unless the inside has none.
        NaN where there is no such row with a label. Outside, it is of the rows that `against` names, and also NaN
        if most of those scored inside have none of their class to be compared with.
    mean_image, difference_image : array of shape (height, width, channels) or None
        For images: the mean inside, from 0 to 1, and that less the mean outside.
    scope : str
        Which rows are inside, and which of them the error is of.
    """

    columns: list[Any]
    effects: Array
    against: str
    error_inside: float
    error_outside: float
    mean_image: Array | None
    difference_image: Array | None
    _contrasts: Contrasts = field(repr=False)
    _order: Array = field(repr=False)
    _numbering: Numbering = field(repr=False)

    @property
    def stands_out(self) -> list[Any]:
        """The leading `columns`, which differ by more than chance explains. It may be empty."""
        return self.columns[: np.count_nonzero(self._contrasts.differences["p_value"] < CHANCE)]

    @property
    def summary(self) -> str:
        """What stands out most, or that nothing does, in a sentence."""
        if not self.stands_out:
            return f"Nothing stands out against {self.against}: no difference is more than chance explains."
        traits = "; ".join(map(self._trait, self._order[: min(_TRAITS_IN_SUMMARY, len(self.stands_out))]))
        return f"Against {self.against}: {traits}."

    def _trait(self, number: int) -> str:
        name, level, found = (getattr(self._contrasts, part)[number] for part in ("names", "levels", "differences"))
        name = name if isinstance(name, str) else f"{'column' if self.mean_image is None else 'pixel'} {name}"
        low, high = (f"{found[end]:.6g}" if abs(found[end]) >= 1000 else f"{found[end]:.4g}" for end in ("low", "high"))
        value = level
        if level is None:
            value = low if low == high else f"from {low} to {high}"
        return (
            f"{name} is {value} in {found['share_inside']:.0%} of these rows and {found['share_outside']:.0%} of those"
        )

    def histogram(self, column: Any) -> Array | None:
        """A numeric column's distribution inside and outside.

        Parameters
        ----------
        column : one of `columns`

        Returns
        -------
        array of shape (2, bins) or None
            Shares of each side, on the same bins. None for a category, a word or a pixel.
        """
        return self._contrasts.histogram(self._contrasts.names.index(column))

    def rows_like(self, column: Any) -> Positions:
        """All rows that share a trait: the word, the level, a band of values, or a value nearer the inside's mean.

        Parameters
        ----------
        column : one of `columns`

        Returns
        -------
        array of int
            Their positions.
        """
        return self._numbering.to_caller_rows(self._held_rows_like(column))

    def _held_rows_like(self, column: Any) -> Positions:
        return np.flatnonzero(self._contrasts.alike(self._contrasts.names.index(column)))

    def to_frame(self) -> pd.DataFrame:
        """The traits, strongest first.

        Returns
        -------
        pandas.DataFrame
            Indexed by column: the "effect", the means "inside" and "outside", and the "level" where those are shares.
            Then, for a number, the range from "low" to "high" where the sides differ most; the "share_inside" and
            "share_outside" with that trait; and a "p_value" that allows for how many columns were tried.
        """
        inside, outside = self._contrasts.means[:, self._order]
        levels = [self._contrasts.levels[number] for number in self._order]
        index = pd.Index(self.columns, name="column", tupleize_cols=False)
        found = self._contrasts.differences[self._order]
        ranges = {name: found[name] for name in ("low", "high", "share_inside", "share_outside", "p_value")}
        return pd.DataFrame(
            {"effect": self.effects, "inside": inside, "outside": outside, "level": levels} | ranges, index
        )

    def __repr__(self) -> str:
        return f"<Explanation. {self._heading} Error {self.error_inside:.3g} inside, {self.error_outside:.3g} outside>"


def explain(model_output: ModelOutput, dataset: Dataset, source: Previews, selection: Positions) -> Explanation:
    if not len(selection):
        raise InputError("Nothing is selected. Lasso some rows, or set view.selection, and ask again.")
    if not len(selection := selection[model_output.drawn[selection]]):
        raise InputError("Every one of these rows is dropped, or gives NaN or infinity. Choose rows that are drawn.")
    if len(selection) == model_output.drawn.sum():
        raise InputError("Every row is selected, which leaves none to compare with. Select fewer.")
    inside = np.zeros(dataset.count, bool)
    inside[selection] = True
    others = ~inside & model_output.drawn
    strata, against = _strata(model_output, dataset, inside, others)
    weights = np.stack([inside / len(selection), _matching_weights(strata, inside, others)])
    sides = _sample(weights, _most_rows(source))
    if len(sides.rows) < np.count_nonzero(weights):
        against += f", on a sample of {counted(len(sides.rows), 'row')}"
    mean = difference = None
    if isinstance(source, ImagePreviews):
        contrasts = _contrast_pixels(source, sides)
        mean, other = contrasts.means.reshape(2, *source.shape)
        difference = mean - other
    else:
        contrasts = (
            contrast_words(source, sides) if isinstance(source, TextPreviews) else contrast_columns(source, sides)
        )
    found = contrasts.differences
    order = np.lexsort((-strengths(contrasts.effects, found), found["p_value"] >= CHANCE))
    columns = [contrasts.names[number] for number in order]
    judged = judges(dataset, model_output.predicted, selection)
    rates = _error_rates(model_output, dataset, judged, others, strata)
    scope = name_rows_and_judges(dataset, selection, judged)
    effects, numbering = contrasts.effects[order], dataset.numbering
    return Explanation(columns, effects, against, *rates, mean, difference, contrasts, order, numbering, scope=scope)


def _error_rates(
    model_output: ModelOutput, dataset: Dataset, judged: Judges, others: Mask, strata: Array
) -> tuple[float, float]:
    """The error of the scored rows inside, and that of the others in their strata, on their side of the split."""
    if not judged.count:
        return np.nan, np.nan
    errors = dataset.labels.errors(model_output.predicted)
    inside = float(errors[judged.rows].mean())
    peers = others & scorable(dataset, model_output.predicted) & (dataset.held_out == (judged.side == "test"))
    if not _can_match(strata, judged.rows, peers):
        return inside, np.nan
    return inside, float(_matching_weights(strata, judged.rows, peers)[peers] @ errors[peers])


def _strata(model_output: ModelOutput, dataset: Dataset, inside: Mask, others: Mask) -> tuple[Array, str]:
    """A code for each row's side and class, as far as the others have the inside's; and those others in words."""
    labels, strata, among = dataset.labels, np.zeros(dataset.count, np.intp), ""
    if dataset.has_split and _can_match(dataset.held_out.astype(np.intp), inside, others):
        strata = dataset.held_out.astype(np.intp)
        if not np.ptp(strata[inside]):
            among = " among held-out rows" if strata[inside][0] else " among training rows"
    against = f"all others{among}" if among else "all other rows"
    if labels.task == "classification":
        codes = np.where(labels.known, labels.codes, model_output.predicted).astype(np.intp)
        if _can_match(finer := 2 * (codes + 1) + strata, inside, others):
            strata = finer
            present = np.unique(codes[inside & (codes >= 0) & np.isin(strata, strata[others])])
            against = f"the rest of {labels.names[present[0]] if len(present) == 1 else 'their classes'}{among}"
    return strata, against


def _matching_weights(strata: Array, inside: Mask, others: Mask) -> Array:
    """Weights that give the others the inside's mix of strata, so that those explain nothing."""
    wanted, spare = (np.bincount(strata[side], minlength=strata.max() + 1) for side in (inside, others))
    weights = others * (wanted / np.maximum(spare, 1))[strata]
    return weights / weights.sum()


def _can_match(strata: Array, inside: Mask, others: Mask) -> bool:
    """Whether at least half of the rows inside have others in their stratum."""
    return bool(np.isin(strata[inside], strata[others]).mean() >= 0.5)


def _most_rows(source: Previews) -> int:
    if isinstance(source, TextPreviews) or sparse.issparse(source.table.source):
        return _MOST_ROWS
    width = int(np.prod(source.shape)) if isinstance(source, ImagePreviews) else len(source.names)
    return int(np.clip(_MOST_VALUES // width, 200, _MOST_ROWS))


def _sample(weights: Array, most: int) -> Sides:
    random = np.random.default_rng(0)
    sides = [np.flatnonzero(side) for side in weights]
    rows = np.concatenate([np.sort(random.choice(side, most, False)) if len(side) > most else side for side in sides])
    return Sides(rows, weights[:, rows] / weights[:, rows].sum(axis=1, keepdims=True))


def _contrast_pixels(images: ImagePreviews, sides: Sides) -> Contrasts:
    pixels, names = images.thumbnails(sides.rows).reshape(len(sides.rows), -1), list(np.ndindex(images.shape))
    effects, means = effect_sizes(pixels / np.float32(255), sides)
    found = strongest_differences(pixels, effects, sides)
    found["low"] /= 255
    found["high"] /= 255

    def alike(number: int) -> Mask:
        values = np.empty(images.table.count)
        for span in spans(len(values), 1024):
            values[span] = images.thumbnails(np.arange(span.start, span.stop))[:, *names[number]] / 255
        return (values - means[:, number].mean()) * effects[number] > 0

    return Contrasts(names, effects, means, [None] * len(names), lambda _: None, alike, bonferroni(found, len(names)))
