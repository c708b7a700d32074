"""Whether some rows differ from the others.

Bonferroni's rule joins two families of tests, on up to 4,000 of the rows:

- the model's features: distances to the old rows, two tails of their local means, and the rows' shares among twelve
  regions; a group is neighbouring rows where new ones are three times as dense as old ones
- each column of X and of the display: its gaps, levels, new categories, words, repeated values and distribution; a
  group is the rows with that trait, which may include usual ones
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from .._arrays import Array, Mask, Positions, counted, frozen, listed
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import NeighbourGraph, graph_of
from .._projection.space import plain_space, sample
from .column_drift import Trait, column_traits, equal_sides, own_values
from .fingerprints import column_points
from .result import Result, RowNumbers

LEVEL = 0.05  # of false alarms
_MOST_ROWS = 4000  # that are tested, in the reference, and in the control group
_ENOUGH_HELD_OUT = 100
_TAILS = (0.9, 0.96)
_REGIONS = 12
_LISTED = 20
_NEIGHBOURS = 10
_CROWDING = 3  # how many times as dense as the old rows the new ones are in a group
_LEAST_GROUP = 5
_MOST_GROUPS = 5


@dataclass(frozen=True, eq=False)
class DriftGroup:
    name: str
    rows: Annotated[Positions, RowNumbers()]


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Result):
    """Whether some rows look like the others.

    Attributes
    ----------
    score : float
        The chance that one of them lies farther from the others than a row of those does: 0.5 with no drift.
    p_value : float
        Of so large a difference, if all the rows came from one source. Under 0.05, the rows differ.
    columns : list of str
        The rows' own columns that moved, the clearest first.
    indices : array of int
        The positions of the most novel of them, most novel first.
    scope : str
        Which rows were tested.
    """

    score: float
    p_value: float
    indices: Annotated[Positions, RowNumbers()]
    _distances: Array
    columns: list[str]
    _groups: list[DriftGroup]

    @property
    def groups(self) -> dict[str, Positions]:
        """The positions of the tested rows that cause the drift, in groups, each under the words for it."""
        return {group.name: group.rows for group in self._groups}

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
        verdict = "these rows differ" if self.p_value < LEVEL else "no drift is seen"
        if self.columns:
            verdict += f", in {listed(self.columns, 5)}"
        return f"Tested {self.scope}: {verdict}; score {self.score:.2f}, p = {self.p_value:.2g}."

    @property
    def _heading(self) -> str:
        causes = "; ".join(f"{group.name} ({counted(len(group.rows), 'row')})" for group in self._groups)
        return f"{self.summary} Groups: {causes}." if causes else self.summary

    def __repr__(self) -> str:
        return f"<Drift. {self._heading}>"


def drift(output: ModelOutput, dataset: Dataset, rows: Positions) -> Drift:
    """Test whether `rows` differ from the other rows, in the model's features or in their own columns.

    The others are split into a control group and a reference. `rows` and the control are measured against the
    reference. With no drift the two are exchangeable, so each test keeps its level; a Bonferroni correction joins them.
    """
    is_other = dataset.kept.copy()
    is_other[rows] = False
    rows = rows[dataset.kept[rows]]
    if dataset.first_added is not None and len(rows) and rows[0] >= dataset.first_added:
        is_other[dataset.first_added :] = False  # what was added earlier may have drifted too
    drawn, others = rows[output.drawn[rows]], np.flatnonzero(is_other & output.drawn)
    if not len(drawn) or len(others) < 20:
        raise InputError(
            f"Drift needs some rows, and 20 others to compare, but there are {len(drawn):,} and {len(others):,}."
        )
    others = np.random.default_rng(0).permutation(others)
    # A model sees its training rows otherwise than any new ones, so held-out rows make the fairer control group.
    unseen = others[dataset.held_out[others]]
    is_fair = dataset.held_out[drawn].all() and _ENOUGH_HELD_OUT <= len(unseen) <= len(others) - 10
    control = (unseen if is_fair else others[: len(others) // 2])[:_MOST_ROWS]
    reference = np.sort(others[~np.isin(others, control)][:_MOST_ROWS])
    tested, graph = sample(drawn, _MOST_ROWS), None
    if output.has_leaves and not is_fair:  # trees gather their training rows in leaves as they do no other rows
        graph = _graph_of_columns(dataset, np.sort(np.concatenate([drawn, control, reference])))
    graph = graph or graph_of(output)
    novelty = _nearest(graph, drawn, reference, 1)[0][:, 0]
    score, in_features = _test_features(graph, tested, control, reference, novelty[np.searchsorted(drawn, tested)])

    traits = _test_columns(dataset, rows, sample(np.flatnonzero(is_other), 2 * _MOST_ROWS))
    families = 2 if traits else 1
    by_column = {name: families * min(each.p_value for each in found) for name, found in traits.items()}
    moved = sorted((name for name in by_column if by_column[name] < LEVEL), key=by_column.__getitem__)
    groups = _groups_by_traits([each for name in moved for each in traits[name]], rows, LEVEL / families)
    if families * in_features < LEVEL:
        old = control if is_fair else np.concatenate([control, reference])
        groups += [DriftGroup(_name(output, dataset, each), each) for each in _crowds(graph, drawn, tested, old)]

    order = np.argsort(-novelty, kind="stable")[:_LISTED]
    p_value = float(min(1, families * in_features, *by_column.values()))
    scope = name_rows(dataset, rows)
    return Drift(score, p_value, frozen(drawn[order]), novelty[order], moved, _distinct(groups), scope=scope)


def _graph_of_columns(dataset: Dataset, rows: Positions) -> NeighbourGraph | None:
    if (found := column_points(dataset, rows)) is None:
        return None
    points = np.zeros((dataset.count, found.shape[1]), np.float32)
    points[rows] = found
    return NeighbourGraph(plain_space(points), rows)


def _nearest(graph: NeighbourGraph, rows: Positions, pool: Positions, k: int) -> tuple[Array, Array]:
    """The pools are samples, so the search costs the same however many old rows there are."""
    among = np.zeros(graph.space.features.shape[0], bool)
    among[pool] = True
    return graph.exactly(rows, k, among)


def _test_features(
    graph: NeighbourGraph, tested: Positions, control: Positions, reference: Positions, novelty: Array
) -> tuple[float, float]:
    """The score and the p-value. `novelty` is the distance from each tested row to the reference."""
    both = np.union1d(tested, control)
    is_new, distances = np.isin(both, tested), np.empty(len(both))
    distances[is_new], distances[~is_new] = novelty, _nearest(graph, both[~is_new], reference, 1)[0][:, 0]
    ranks = stats.mannwhitneyu(distances[is_new], distances[~is_new], alternative="greater", method="asymptotic")
    # Novel rows lie together, and stray ones alone, so a mean over neighbours sets the first apart.
    neighbours = np.searchsorted(both, _nearest(graph, both, both, _NEIGHBOURS)[1])
    shared = distances[neighbours].mean(axis=1) + distances / _NEIGHBOURS
    p_values = [np.nan_to_num(ranks.pvalue, nan=1)]
    p_values += [_excess(is_new, shared > np.quantile(shared, tail)) for tail in _TAILS]
    # Rows that are each usual can still come in other proportions.
    regions = _nearest(graph, both, sample(reference, _REGIONS), 1)[1][:, 0]
    numbers = np.unique(regions)
    p_values.append(len(numbers) * min(_excess(is_new, regions == number) for number in numbers))
    return float(ranks.statistic / len(tested) / len(control)), len(p_values) * min(p_values)


def _test_columns(dataset: Dataset, rows: Positions, old: Positions) -> dict[str, list[Trait]]:
    """Rows that the model gives no answer for count here too. A trait's holders are `rows`, and then `old`."""
    columns = own_values(dataset, np.concatenate([rows, old]))
    return column_traits(
        columns, equal_sides(sample(np.arange(len(rows)), _MOST_ROWS), len(rows) + np.arange(len(old)))
    )


def _groups_by_traits(traits: list[Trait], rows: Positions, level: float) -> list[DriftGroup]:
    grown = (
        each for each in sorted(traits, key=lambda each: each.p_value) if each.is_commoner and each.p_value < level
    )
    return [DriftGroup(each.words, rows[each.holders[: len(rows)]]) for each in grown]


def _crowds(graph: NeighbourGraph, rows: Positions, tested: Positions, old: Positions) -> list[Positions]:
    """The connected groups of new rows that have far more new rows round them than chance gives, the largest first."""
    both = np.union1d(tested, old)
    is_new = np.isin(both, tested)
    neighbours = np.searchsorted(both, _nearest(graph, both, both, _NEIGHBOURS)[1])
    share = (is_new[neighbours].sum(axis=1) + is_new) / (neighbours.shape[1] + 1)
    share = (share + share[neighbours].mean(axis=1)) / 2  # ten neighbours alone are too few to tell
    is_crowded = is_new & (share * len(old) > _CROWDING * (1 - share) * len(tested))
    starts, places = np.nonzero(is_crowded[:, None] & is_crowded[neighbours])
    links = sparse.coo_matrix((np.ones(len(starts)), (starts, neighbours[starts, places])), (len(both),) * 2)
    parts = connected_components(links, directed=False)[1]
    sizes = np.bincount(parts)
    stand_ins = rows.copy()
    if (is_left_out := ~np.isin(rows, tested)).any():
        stand_ins[is_left_out] = _nearest(graph, rows[is_left_out], tested, 1)[1][:, 0]
    crowds = []
    for part in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _LEAST_GROUP)]:
        around = parts == part
        around[neighbours[around]] = True
        if _excess(is_new, around) * len(both) < LEVEL:  # as if every row's surroundings had been tried
            crowds.append(rows[parts[np.searchsorted(both, stand_ins)] == part])
    return crowds


def _name(output: ModelOutput, dataset: Dataset, rows: Positions) -> str:
    """The words for a crowd, with the class that most of it has, or else is given."""
    labels = dataset.labels
    for verb, codes in (("labelled", labels.cells[rows]), ("predicted", output.predicted[rows])):
        if labels.names and 2 * (counts := np.bincount(codes[codes >= 0], minlength=1)).max() > len(rows):
            return f"unlike the old rows, mostly {verb} {labels.names[counts.argmax()]}"
    return "unlike the old rows"


def _distinct(groups: list[DriftGroup]) -> list[DriftGroup]:
    """The first few groups that are not mostly within earlier ones, each under a name of its own."""
    kept: dict[str, Positions] = {}
    for group in groups:
        is_told = np.any([np.isin(group.rows, rows) for rows in kept.values()], axis=0)
        if len(kept) < _MOST_GROUPS and 2 * np.count_nonzero(is_told) < len(group.rows):
            kept[f"{group.name} ({len(kept) + 1})" if group.name in kept else group.name] = frozen(group.rows)
    return [DriftGroup(name, rows) for name, rows in kept.items()]


def _excess(is_new: Mask, inside: Mask) -> float:
    """Fisher's exact test that too many of the new rows are inside."""
    return float(stats.hypergeom.sf((is_new & inside).sum() - 1, len(inside), inside.sum(), is_new.sum()))
