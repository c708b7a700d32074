"""The fewest and smallest changes to a row that reach a goal, by a beam search that asks the model in batches.

A variant is a line of choices, as in `_data/variants.py`. Its lead is above zero once it reaches the goal.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, Mask, evenly
from .._data.variants import CellVariants, WordVariants
from .._errors import InputError
from .plausibility import RealRows

Leads = Callable[[pd.DataFrame], Array]

_MOST_CHANGES = 24
_STEPS = 21  # values that are tried for a column of numbers
_FINE_STEPS = 64  # and then between the row's own value and the one that was found
_MOST_LEVELS = 50
_CHECKED_AT_ONCE = 32
_BORROWED_ROWS = 500
_NEARNESS = 0.5  # its weight beside a change's size. Below 1, no change grows only to come nearer to a real row


class Search:
    """Any variant is plausible, and any change costs as much as another. A subclass may know better."""

    beam = 4  # variants that go on to one more change
    most_moves = 16  # that are tried on each, chosen by what they did alone

    def __init__(self, variants: CellVariants | WordVariants, width: int, moves: Array, leads: Leads) -> None:
        """Each of `moves` is a place in a line, and a choice for it."""
        self.variants, self._width, self._moves, self._leads = variants, width, moves, leads

    def leads(self, lines: Array) -> Array:
        return np.nan_to_num(self._leads(self.variants.frame(lines)), nan=-np.inf)

    def costs(self, lines: Array) -> Array:
        return np.zeros(len(lines))

    def conflicts(self, lines: Array) -> Array:
        return np.zeros(len(lines))

    def distances(self, lines: Array) -> Array:
        """From the nearest real row; infinite if that is too far."""
        return np.zeros(len(lines))

    def run(self, count: int) -> Array:
        """Up to `count` variants, the fewest changes first. None changes all the places that an earlier one does."""
        found, moves = np.zeros((0, self._width), np.int32), self._moves
        beam = np.zeros((1, self._width), np.int32)
        last = _MOST_CHANGES
        for depth in range(1, _MOST_CHANGES + 1):
            lines = _moved(beam, moves)
            lines = lines[~_includes_any(lines, found)]
            if not len(lines):
                break
            leads, conflicts = self.leads(lines), self.conflicts(lines)
            if depth == 1 and len(moves) > self.most_moves:
                lines_of_best = lines[np.argsort(-leads, kind="stable")[: self.most_moves]]
                moves = np.column_stack([lines_of_best.argmax(axis=1), lines_of_best.max(axis=1)])
            is_good = (leads > 0) & (conflicts == 0)
            found = np.vstack([found, self.cheapest(lines[is_good], leads[is_good], count - len(found))])
            last = min(last, depth + 2) if len(found) else last  # far longer ones would be of no use
            if len(found) == count or depth == last:
                break
            is_open = ~_includes_any(lines, found)
            beam = self._most_promising(lines[is_open], leads[is_open], conflicts[is_open])
        return found

    def cheapest(self, lines: Array, leads: Array, count: int) -> Array:
        """Of variants that reach the goal, the cheapest that are near real rows: one for each set of places."""
        lines, found = lines[np.lexsort([-leads, self.costs(lines), np.count_nonzero(lines, axis=1)])], lines[:0]
        while len(lines) and len(found) < count:
            some, lines = lines[:_CHECKED_AT_ONCE], lines[_CHECKED_AT_ONCE:]
            distances = self.distances(some)
            order = np.lexsort([self.costs(some) + _NEARNESS * distances, np.count_nonzero(some, axis=1)])
            for line in some[order[np.isfinite(distances[order])]]:
                found = found if _includes_any(line[None], found)[0] else np.vstack([found, line])
            lines = lines[~_includes_any(lines, found)]
        return found[:count]

    def _most_promising(self, lines: Array, leads: Array, conflicts: Array) -> Array:
        """Half are free of conflicts. The others may be mended by the next change, as a total follows a tenure."""
        order = np.lexsort([self.costs(lines), conflicts, -np.minimum(leads, 0)])
        sound = _first_of_each_set(lines, order[conflicts[order] == 0])[: (self.beam + 1) // 2]
        others = _first_of_each_set(lines, order[~np.isin(order, sound)])
        return lines[np.r_[sound, others][: self.beam]]


def _moved(beam: Array, moves: Array) -> Array:
    """Each variant with each move that is on a place it has not changed."""
    lines, chosen = np.nonzero(beam[:, moves[:, 0]] == 0)
    moved = beam[lines]
    moved[np.arange(len(moved)), moves[chosen, 0]] = moves[chosen, 1]
    return moved[_firsts(moved)]


def _firsts(lines: Array) -> Array:
    """Where each distinct line first occurs, in order."""
    return np.flatnonzero(~pd.Series([line.tobytes() for line in lines], dtype=object).duplicated().to_numpy())


def _first_of_each_set(lines: Array, order: Array) -> Array:
    return order[_firsts(lines[order] != 0)]


def _includes_any(lines: Array, found: Array) -> Mask:
    """Whether each line changes all the places that one of `found` does."""
    return ((lines == 0).astype(np.float32) @ (found != 0).T == 0).any(axis=1)


def removed_words(variants: WordVariants, vary: Any, leads: Leads, count: int) -> pd.DataFrame:
    words = [word.lower() for word in variants.words]
    allowed = words if vary is None else [str(word).lower() for word in vary]
    if lacking := [word for word in allowed if word not in words]:
        raise InputError(f"For a text, vary= lists the words that may be removed, and this one has no {lacking[0]!r}.")
    moves = np.array([(place, 1) for place, word in enumerate(words) if word in allowed], int).reshape(-1, 2)

    def leads_unless_empty(frame: pd.DataFrame) -> Array:
        has_words = frame.iloc[:, 0].str.contains(r"\w").to_numpy(bool)
        found = np.full(len(frame), np.nan)
        found[has_words] = leads(frame[has_words]) if has_words.any() else 0
        return found

    return variants.frame(Search(variants, len(words), moves, leads_unless_empty).run(count))


class CellSearch(Search):
    """A cell takes only values that real rows have, so each has its column's type and range."""

    beam, most_moves = 8, 250

    def __init__(
        self, own: pd.DataFrame, real: RealRows, itself: int | None, allowed: dict[int, Mask], leads: Leads
    ) -> None:
        """`allowed` has, by column, the real rows whose value it may take. `itself` is the row's place among them."""
        self._real, self._itself = real, itself
        places, codes, ranks = real.encode(own)
        self._places, self._codes = np.vstack([places, real.places]), np.vstack([codes, real.codes])
        self._farthest = max(real.usual_distance, real.distances(places, codes, itself)[0]) + 1e-6
        self._largest_misses = np.maximum(real.misses(places, codes), 1) + 1e-6
        variants = CellVariants(pd.concat([own, real.frame], ignore_index=True))
        self._ranks = np.vstack([ranks, real.ranks])
        self._allowed = {at: np.r_[False, rows] & self._differs(at) for at, rows in allowed.items()}
        moves = [(at, donor) for at in allowed for donor in self._values(at)]
        super().__init__(variants, own.shape[1], np.array(moves, int).reshape(-1, 2), leads)

    def _differs(self, column: int) -> Mask:
        """Which donors hold a value, and another than the row's."""
        ranks = self._ranks[:, column]
        return (ranks >= 0) & (ranks != ranks[0])

    def _values(self, column: int) -> Array:
        """A donor for each of the commonest levels, or for each of some quantiles."""
        donors = np.flatnonzero(self._allowed[column])
        if self._real.is_ordered[column]:
            return self._spread(column, donors, _STEPS)
        return self._distinct(column, donors)[:_MOST_LEVELS]

    def _distinct(self, column: int, donors: Array) -> Array:
        """One for each value, in the order of their ranks."""
        by_rank = np.zeros(len(self._ranks), np.int32)
        by_rank[self._ranks[donors, column]] = donors
        return by_rank[by_rank > 0]

    def _spread(self, column: int, donors: Array, count: int) -> Array:
        distinct = self._distinct(column, donors)
        return distinct[evenly(len(distinct), count)] if len(distinct) else distinct

    def _encoded(self, lines: Array) -> tuple[Array, Array]:
        return np.take_along_axis(self._places, lines, 0), np.take_along_axis(self._codes, lines, 0)

    def costs(self, lines: Array) -> Array:
        """Gower's distance from the row."""
        moved = np.abs(np.take_along_axis(self._places, lines, 0) - self._places[0])
        return np.where(self._real.is_ordered & ~np.isnan(moved), moved, lines != 0).sum(axis=1)

    def conflicts(self, lines: Array) -> Array:
        places, codes = self._encoded(lines)
        is_missed = self._real.misses(places, codes) > self._largest_misses
        return self._real.conflicts(codes, lines != 0) + is_missed.sum(axis=1)

    def distances(self, lines: Array) -> Array:
        distances = self._real.distances(*self._encoded(lines), self._itself)
        return np.where(distances <= self._farthest, distances, np.inf)

    def run(self, count: int) -> Array:
        found = super().run(count)
        found = self._shrunk(found if len(found) else self._borrowed(count))
        found = found[np.lexsort([self.costs(found), np.count_nonzero(found, axis=1)])]
        return found[[not _includes_any(line[None], found[:place])[0] for place, line in enumerate(found)]]

    def _borrowed(self, count: int) -> Array:
        """All that may be taken from a real row at once, for a model that no single change moves."""
        donors = 1 + evenly(len(self._places) - 1, _BORROWED_ROWS)
        lines = np.zeros((len(donors), self._width), np.int32)
        for column, allowed in self._allowed.items():
            lines[:, column] = np.where(allowed[donors], donors, 0)
        lines = lines[(self.conflicts(lines) == 0) & lines.any(axis=1)]
        leads = self.leads(lines) if len(lines) else np.zeros(0)
        return self.cheapest(lines[leads > 0], leads[leads > 0], count)

    def _shrunk(self, found: Array) -> Array:
        """Undo changes, and bring numbers nearer to the row's own, for as long as the goal is still reached."""
        found, is_open = found.copy(), np.ones(len(found), bool)
        while tried := [(number, line) for number in np.flatnonzero(is_open) for line in self._smaller(found[number])]:
            owners, lines = map(np.array, zip(*tried, strict=True))
            leads = self.leads(lines)
            is_good = (leads > 0) & (self.conflicts(lines) == 0)
            for number in np.flatnonzero(is_open):
                own = is_good & (owners == number)
                best = next(iter(self.cheapest(lines[own], leads[own], 1)), found[number])
                is_open[number] = np.count_nonzero(best) < np.count_nonzero(found[number])
                found[number] = best
        return found

    def _smaller(self, line: Array) -> list[Array]:
        """The variant with each change undone, with each number made smaller, and with all made smaller together."""
        changed, smaller = np.flatnonzero(line).tolist(), []
        steps = max(4, _FINE_STEPS // len(changed))
        together = np.tile(line, (steps, 1))
        for column in changed:
            places = self._places[:, column]
            low, high = sorted(places[[0, line[column]]])
            between = self._spread(
                column, np.flatnonzero(self._allowed[column] & (low < places) & (places < high)), steps
            )
            outwards = [*(between if places[0] == low else between[::-1]), line[column]]
            together[:, column] = np.take(outwards, np.arange(steps) * len(outwards) // steps)
            for choice in [*between, 0] if len(changed) > 2 else between:  # every single change was tried already
                smaller.append(np.where(np.arange(len(line)) == column, np.int32(choice), line))
        return [*smaller, *together[np.count_nonzero(together != line, axis=1) > 1]]
