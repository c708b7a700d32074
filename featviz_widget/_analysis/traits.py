"""A few plain words for a group of rows: the words of its texts, or else the cells, that set it apart."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Mask, Positions
from .._data.row_frames import Column
from .conditions import is_prose
from .words import split_words, word_uses

_MOST_WORDS = 20_000
_MOST_LEVELS = 50
_STEM = 4  # words that begin with as many equal letters, such as "transfer" and "transfers", say the same
_WORDS_IN_NAME, _CELLS_IN_NAME = 3, 2
_LEAST_WORD_GAP, _LEAST_CELL_GAP = 0.12, 0.3  # between the shares of rows that have a trait, inside and outside
_SPARE = 2  # further traits, with which equal names are told apart


@dataclass(frozen=True, eq=False)
class Traits:
    """What can be said of each of some rows."""

    phrases: list[str]
    subjects: list[str]  # a name has only one phrase on each
    holds: sparse.csr_matrix  # (rows, phrases)
    texts: list[str] | None  # if the phrases are words

    def best(self, inside: Mask, among: Mask) -> list[int]:
        """The traits that set the rows inside apart from the others `among`, best first."""
        if self.texts is not None:
            return self._ranked(inside, among)
        # Columns often repeat each other, so each further trait must part the rows that have the earlier ones.
        found: list[int] = []
        while len(found) < _CELLS_IN_NAME + _SPARE:
            taken = {self.subjects[trait] for trait in found}
            if not (left := [trait for trait in self._ranked(inside, among) if self.subjects[trait] not in taken]):
                break
            found.append(left[0])
            among = inside | (among & self.holds[:, left[0]].toarray().ravel())
        return found

    def _ranked(self, inside: Mask, among: Mask) -> list[int]:
        """The best trait on each subject, by its term in the Kullback-Leibler divergence from `among`."""
        outside = among & ~inside
        if not outside.any():
            return []
        own, others, overall = (rows @ self.holds / rows.sum() for rows in (1.0 * inside, 1.0 * outside, 1.0 * among))
        found = np.flatnonzero(own - others > (_LEAST_WORD_GAP if self.texts else _LEAST_CELL_GAP))
        scores = own[found] * np.log(own[found] / overall[found])
        if self.texts:  # as in TF-IDF, or a name would be "how do i"
            scores *= -np.log(overall[found])
        firsts: dict[str, int] = {}
        for trait in found[np.argsort(-scores, kind="stable")].tolist():
            if not self.phrases[trait].isdecimal():
                firsts.setdefault(self.subjects[trait], trait)
        return list(firsts.values())

    def name(self, best: list[int], inside: Mask, more: int = 0) -> str:
        """Words come in the order in which the texts use them, so that they read as a phrase."""
        if self.texts is None:
            return ", ".join(self.phrases[trait] for trait in best[: _CELLS_IN_NAME + more])
        words = [self.phrases[trait] for trait in best[: _WORDS_IN_NAME + more]]
        texts = [split_words(self.texts[row]) for row in np.flatnonzero(inside)[:200]]

        def place(word: str) -> float:
            return float(np.mean([text.index(word) / len(text) for text in texts if word in text] or [1]))

        return " ".join(sorted(words, key=place))

    def distinct_names(self, groups: list[tuple[Mask, Mask]]) -> list[str]:
        """For groups, each with the rows that it is compared with. A group with no trait has an empty name."""
        best = [self.best(inside, among) for inside, among in groups]
        names = [self.name(traits, inside) for traits, (inside, _) in zip(best, groups, strict=True)]
        for more in range(1, _SPARE + 1):
            counts = Counter(frozenset(name.split()) for name in names)
            for number, (inside, _) in enumerate(groups):
                if counts[frozenset(names[number].split())] > 1:
                    names[number] = self.name(best[number], inside, more)
        return names


def traits_of(columns: Mapping[str, Column], rows: Positions) -> Traits:
    cells = {name: read(rows) for name, read in columns.items()}
    if prose := [each for name, each in cells.items() if is_prose(name, each)]:
        texts = [" ".join(part for part in parts if isinstance(part, str)) for parts in zip(*prose, strict=True)]
        words, uses = word_uses(texts, _MOST_WORDS)
        return Traits(words, [word[:_STEM] for word in words], uses, texts)
    found = [(name, phrase, holds) for name, each in cells.items() for phrase, holds in _traits_of_column(name, each)]
    holds = np.array([holds for *_, holds in found], bool).reshape(len(found), len(rows)).T
    return Traits([phrase for _, phrase, _ in found], [name for name, *_ in found], sparse.csr_matrix(holds), None)


def _traits_of_column(name: str, cells: pd.Series) -> Iterator[tuple[str, Mask]]:
    cells = cells.infer_objects()
    yield f"no {name}", cells.isna().to_numpy()
    if cells.dtype.kind in "iufMm" and cells.nunique() > 2:
        ranks = cells.rank(pct=True).to_numpy(float, na_value=np.nan)
        low, high = ("early", "late") if cells.dtype.kind == "M" else ("low", "high")
        yield f"{low} {name}", ranks <= 1 / 3
        yield f"{high} {name}", ranks > 2 / 3
        return
    levels = cells.astype(str).where(cells.notna())
    for level in levels.value_counts().index[:_MOST_LEVELS]:
        yield f"{name} is {level}", (levels == level).to_numpy(bool, na_value=False)
