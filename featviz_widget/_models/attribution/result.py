"""An attribution, and the check that it adds up."""

import re
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._arrays import Array, Positions, evenly
from ..._data.dataset import Dataset
from ..._data.previews import TextPreviews
from ..._data.table import Table
from ..._data.word_breaks import is_unspaced
from ..._errors import InputError
from ..estimators import final_step
from ..model_output import ModelOutput

_MOST_GAP = 0.1  # of the sizes of the shares, for a method that is not exact
_ROUNDING = 1e-3  # likewise, for one that is
_BASE_ROUNDING = 1e-5  # of the base, which may be far larger than any share

INTEGRATED = "integrated gradients"
SAMPLED = "sampled Shapley values"
MOST_SLOW_ROWS = 64  # of a group, for a method that runs the model many times for each


class NoMethodError(InputError):
    """The model has no split of its own that holds up."""


@dataclass(frozen=True, eq=False, repr=False)
class Attribution:
    """What the model used in one row, or on average in several. `base + values.sum()` is `score`.

    Attributes
    ----------
    values : array
        The share of each column or token; for a picture, of each pixel, as (height, width).
    names : list
        Of the columns or tokens; for a picture, (row, column) of each pixel in `values.ravel()`.
    base, score : float
        Where the score starts from, and what is explained: a logit, a value, or the share of a forest's votes.
    of : str
        The class that the score is for, or the target.
    method : str
    gap : float
        What a method that is not exact leaves unexplained, which is counted in `base`. 0 for an exact split.
    kind : {"columns", "words", "pixels"}
    spans : list of (start, stop, value)
        For words, where each lies in the row's text, if that is known.
    errors : array or None
        The standard error of each share of a black box, which is an estimate.
    sizes : array or None
        Of several rows, the mean size of each share, whatever its sign.
    scope : str
        Which rows it is about, and at which epoch.
    """

    values: Array
    names: list[Any]
    base: float
    score: float
    of: str
    method: str
    gap: float = 0.0
    kind: Literal["columns", "words", "pixels"] = "columns"
    spans: list[tuple[int, int, float]] = field(default_factory=list)
    errors: Array | None = None
    sizes: Array | None = None
    scope: str = ""

    @property
    def is_estimate(self) -> bool:
        """Whether the shares come from sampling."""
        return self.method == SAMPLED

    @property
    def _by(self) -> str:
        return f"{'estimated ' * self.is_estimate}by {self.method}"

    def to_frame(self) -> pd.DataFrame:
        """The shares, largest in size first.

        Returns
        -------
        pandas.DataFrame
            The columns are "name" and "value", with "size" for several rows and "error" for an estimate.
        """
        table = pd.DataFrame({"name": self.names, "value": self.values.ravel()})
        for name, column in (("size", self.sizes), ("error", self.errors)):
            if column is not None:
                table[name] = column.ravel()
        return table.sort_values(
            "size" if "size" in table else "value", key=abs, ascending=False, kind="stable", ignore_index=True
        )

    def _repr_html_(self) -> str | None:
        heading = f"Shares for {self.of!r} in {self.scope}, {self._by}."
        return f"<p>{escape(heading, quote=False)}</p>{self.to_frame()._repr_html_()}"

    def __repr__(self) -> str:
        gap = f", with a gap of {self.gap:.2g}" if abs(self.gap) > _BASE_ROUNDING else ""
        score = f"{self.score:.3g} for {self.of!r} from a base of {self.base:.3g}"
        return f"<Attribution of {score}, {self._by}{gap}, in {self.scope}>"


@dataclass(frozen=True)
class Target:
    """One score of one row."""

    output: ModelOutput
    dataset: Dataset
    rows: Positions  # that row alone
    column: int
    part: int
    name: str

    @property
    def head(self) -> tuple[Array, float]:
        assert self.output.head
        return self.output.head.weights[:, self.column], float(self.output.head.bias[self.column])

    @property
    def score(self) -> float:
        """The row's score before any link function."""
        if self.output.head and self.output.features is not None:
            return float((self.output.features[self.rows] @ self.head[0])[0] + self.head[1])
        return float(self.output.scores[self.rows[0], self.column])

    def result(self, values: Array, names: Any, method: str, base: float, score: float | None = None) -> Attribution:
        """`base` is the method's own. `score` is the model's own, where that is not the one drawn."""
        values, score = np.asarray(values, np.float64), self.score if score is None else float(score)
        gap = score - float(base) - float(values.sum())
        found = Attribution(values, [], float(base) + gap, score, self.name, method, gap)
        if names is None:
            return replace(found, names=list(np.ndindex(values.shape)), kind="pixels")
        return replace(found, names=list(names))

    def column_names(self, table: Table) -> list[Any] | None:
        """The caller's, if the model is given their columns as they are. A transform may reorder them."""
        frame = self.dataset.table.frame
        return list(frame.columns) if frame is not None and table.is_uniform else None

    def as_words(self, found: Attribution) -> Attribution:
        """Each term's value is shared among the places where it occurs."""
        previews = self.dataset.previews
        text = previews.take(self.rows)[0] if isinstance(previews, TextPreviews) else ""
        spans = []
        for name, value in zip(found.names, found.values.tolist(), strict=True):
            pattern = r"\W+".join(map(re.escape, str(name).split()))
            pattern = pattern if is_unspaced(str(name)) else rf"(?<!\w){pattern}(?!\w)"
            places = [each.span() for each in re.finditer(pattern, text, re.IGNORECASE)]
            spans += [(*place, value / len(places)) for place in places]
        return replace(found, kind="words", spans=spans)


def adds_up(found: Attribution) -> bool:
    """Whether the method's own base and its shares come to the model's score. Not if any of them is NaN."""
    allowed = _MOST_GAP if found.method in (INTEGRATED, SAMPLED) else _ROUNDING
    return bool(abs(found.gap) <= allowed * np.abs(found.values).sum() + _BASE_ROUNDING * (1 + abs(found.base)))


def checked(found: Attribution, model: Any) -> Attribution:
    """The one check that every attribution passes before it is shown."""
    if len(found.names) != found.values.size:
        raise refusal(model, f"gives {found.values.size} shares for {len(found.names)} inputs")
    if not adds_up(found):
        total = found.score - found.gap
        raise refusal(model, f"scores this row {found.score:.4g}, but by {found.method} it comes to {total:.4g}")
    return found if found.method in (INTEGRATED, SAMPLED) else replace(found, gap=0.0)


def thinned(targets: list[Target], most: int) -> list[Target]:
    return [targets[at] for at in evenly(len(targets), most)]


def numbered(count: int) -> list[str]:
    return [f"x{number}" for number in range(count)]


def refusal(model: Any, why: str, remedy: str = "") -> InputError:
    last = final_step(model)[1]
    name = getattr(last, "__name__", type(last).__name__)
    return NoMethodError(f"{name} {why}, so its prediction cannot be attributed. {remedy}".strip())


def no_method(model: Any) -> InputError:
    others = "Sampling needs a view of one live model, whose rows are texts or have up to 1,024 columns."
    return refusal(model, "has neither an exact split nor gradients", others)


def outdated() -> InputError:
    return InputError("The model no longer gives this row the score that is drawn. Call view.record().")
