"""An attribution, and the integral that several kinds of model share."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._arrays import Array, Positions
from ..._data.dataset import Dataset
from ..._data.previews import TextPreviews
from ..._errors import InputError
from ..estimators import final_step
from ..model_output import ModelOutput

_STEPS = (32, 128)
_CLOSE = 0.02  # of the distance from the baseline's score


@dataclass(frozen=True, eq=False, repr=False)
class Attribution:
    """What the model used in one row. `base + values.sum()` is `score`.

    Attributes
    ----------
    values : array
        The share of each column or token; for a picture, of each pixel, as (height, width).
    names : list
        Of the columns or tokens; for a picture, (row, column) of each pixel in `values.ravel()`.
    base, score : float
        Where the score starts from, and the logit or value that is explained.
    of : str
        The class that the score is for, or the target.
    method : str
    gap : float
        What integrated gradients leave unexplained, which is counted in `base`. 0 for an exact split.
    kind : {"columns", "words", "pixels"}
    spans : list of (start, stop, value)
        For words, where each lies in the row's text, if that is known.
    scope : str
        Which row it is about, and at which epoch.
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
    scope: str = ""

    def to_frame(self) -> pd.DataFrame:
        """The shares, largest in size first.

        Returns
        -------
        pandas.DataFrame
            The columns are "name" and "value".
        """
        table = pd.DataFrame({"name": self.names, "value": self.values.ravel()})
        return table.sort_values("value", key=abs, ascending=False, kind="stable", ignore_index=True)

    def _repr_html_(self) -> str | None:
        return f"<p>Of {escape(self.scope)}.</p>{self.to_frame()._repr_html_()}"

    def __repr__(self) -> str:
        gap = f", with a gap of {self.gap:.2g}" if self.gap else ""
        score = f"{self.score:.3g} for {self.of!r} from a base of {self.base:.3g}"
        return f"<Attribution of {score}, by {self.method}{gap}, in {self.scope}>"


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
        """Before any link."""
        if self.output.head and self.output.features is not None:
            return float((self.output.features[self.rows] @ self.head[0])[0] + self.head[1])
        return float(self.output.scores[self.rows[0], self.column])

    def result(
        self, values: Array, names: Any, method: str, start: float | None = None, score: float | None = None
    ) -> Attribution:
        """`start` is the baseline's score, where the values only approach the difference from it."""
        values, score = np.asarray(values, np.float64), self.score if score is None else score
        base = score - float(values.sum())
        found = Attribution(values, [], base, score, self.name, method, 0.0 if start is None else base - start)
        if names is None:
            return replace(found, names=list(np.ndindex(values.shape)), kind="pixels")
        return replace(found, names=list(names))

    def as_words(self, found: Attribution) -> Attribution:
        """Each term's value is shared among the places where it occurs."""
        previews = self.dataset.previews
        text = previews.take(self.rows)[0] if isinstance(previews, TextPreviews) else ""
        spans = []
        for name, value in zip(found.names, found.values.tolist(), strict=True):
            pattern = r"\W+".join(map(re.escape, str(name).split()))
            places = [each.span() for each in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)]
            spans += [(*place, value / len(places)) for place in places]
        return replace(found, kind="words", spans=spans)


def integrated(shares: Callable[[Array], Array], distance: float) -> Array:
    """The integral from the baseline to the row of `shares`, which gives a line for each of some steps."""
    for count in _STEPS:
        steps, weights = np.polynomial.legendre.leggauss(count)
        values = np.tensordot(
            weights / 2, np.concatenate([shares(part) for part in np.split((steps + 1) / 2, count // 16)]), 1
        )
        if abs(values.sum() - distance) <= _CLOSE * abs(distance):
            break
    return values


def refusal(model: Any, why: str = "has neither an exact split nor gradients") -> InputError:
    last = final_step(model)[1]
    return InputError(
        f"{getattr(last, '__name__', type(last).__name__)} {why}, so its prediction cannot be attributed. "
        "Linear models, perceptrons, kernel machines, XGBoost, LightGBM, CatBoost, Keras and PyTorch can."
    )
