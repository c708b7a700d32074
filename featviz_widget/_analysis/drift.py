"""Whether some rows differ from the others."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Array, Mask, Positions, frozen
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import sample, searchable
from .result import Result, RowNumbers

_MOST_ROWS = 4000  # in the reference, and in the control group
_ENOUGH_HELD_OUT = 100
_TAILS = (0.9, 0.96)
_REGIONS = 12
_LISTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Result):
    """Whether some rows look like the others.

    Attributes
    ----------
    score : float
        The chance that one of them lies farther from the others than a row of those does: 0.5 with no drift.
    p_value : float
        Of so large a difference, if all the rows came from one source.
    indices : array of int
        The positions of the most novel of them, most novel first.
    scope : str
        Which rows were tested.
    """

    score: float
    p_value: float
    indices: Annotated[Positions, RowNumbers()]
    _distances: Array

    def to_frame(self) -> pd.DataFrame:
        """The most novel rows.

        Returns
        -------
        pandas.DataFrame
            "position", "distance", "label", and the rows' own columns or text.
        """
        return self._beside_rows(pd.DataFrame({"position": self.indices, "distance": self._distances}), self.indices)

    @property
    def summary(self) -> str:
        """The verdict and the rows that it is about, in a sentence."""
        verdict = "these rows differ" if self.p_value < 0.05 else "no drift is seen"
        return f"Tested {self.scope}: {verdict}; score {self.score:.2f}, p = {self.p_value:.2g}."

    def __repr__(self) -> str:
        return f"<Drift. {self.summary}>"


def drift(output: ModelOutput, dataset: Dataset, rows: Positions) -> Drift:
    """Test whether `rows` differ from the other rows.

    The others are split into a control group and a reference. `rows` and the control are measured against the
    reference. With no drift the two are exchangeable, so each test keeps its level; a Bonferroni correction joins them.
    """
    is_other = output.drawn.copy()
    is_other[rows] = False
    rows = rows[output.drawn[rows]]
    if dataset.first_added is not None and len(rows) and rows[0] >= dataset.first_added:
        is_other[dataset.first_added :] = False  # what was added earlier may have drifted too
    if not len(rows) or is_other.sum() < 20:
        raise InputError(
            f"Drift needs some rows, and 20 others to compare, but there are {len(rows):,} and {is_other.sum():,}."
        )
    others = np.random.default_rng(0).permutation(np.flatnonzero(is_other))
    # A model sees its training rows otherwise than any new ones, so held-out rows make the fairer control group.
    unseen = others[dataset.held_out[others]]
    is_fair = dataset.held_out[rows].all() and _ENOUGH_HELD_OUT <= len(unseen) <= len(others) - 10
    control = (unseen if is_fair else others[: len(others) // 2])[:_MOST_ROWS]
    reference = np.sort(others[~np.isin(others, control)][:_MOST_ROWS])
    space, tested = searchable(output.features, output.drawn), sample(rows, _MOST_ROWS)
    both = np.sort(np.concatenate([tested, control]))
    distances, is_new = nearest(space, both, reference, 1)[0][:, 0], np.isin(both, tested)
    ranks = stats.mannwhitneyu(distances[is_new], distances[~is_new], alternative="greater", method="asymptotic")
    # Novel rows lie together, and stray ones alone, so a mean over neighbours sets the first apart.
    shared = distances[np.searchsorted(both, nearest(space, both, both, 10)[1])].mean(axis=1) + distances / 10
    p_values = [np.nan_to_num(ranks.pvalue, nan=1)]
    p_values += [_excess(is_new, shared > np.quantile(shared, tail)) for tail in _TAILS]
    # Rows that are each usual can still come in other proportions.
    regions = nearest(space, both, sample(reference, _REGIONS), 1)[1][:, 0]
    numbers = np.unique(regions)
    p_values.append(len(numbers) * min(_excess(is_new, regions == number) for number in numbers))
    novelty = distances[is_new] if len(tested) == len(rows) else nearest(space, rows, reference, 1)[0][:, 0]
    order = np.argsort(-novelty, kind="stable")[:_LISTED]
    indices = frozen(rows[order])
    score = ranks.statistic / len(tested) / len(control)
    p_value = min(1, len(p_values) * min(p_values))
    return Drift(float(score), float(p_value), indices, novelty[order], scope=name_rows(dataset, rows))


def _excess(is_new: Mask, inside: Mask) -> float:
    """Fisher's exact test that too many of the new rows are inside."""
    return float(stats.hypergeom.sf((is_new & inside).sum() - 1, len(inside), inside.sum(), is_new.sum()))
