"""The words that texts use. Rules, queries, explanations and names all read them here."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from .._arrays import Mask
from .._data.word_breaks import BREAK, split_words, with_breaks, word_pattern

__all__ = ["are_phrases", "has_word", "split_words", "word_uses"]


def word_uses(texts: Iterable[Any], most_words: int | None = None) -> tuple[list[str], Any]:
    """The commonest words, sorted, and a (texts, words) CSR matrix with 1 where a text uses one. A gap uses none."""
    split = [split_words(text) if isinstance(text, str) else [] for text in texts]
    if not any(split):
        return [], sparse.csr_matrix((len(split), 0), dtype=np.int64)
    counter = CountVectorizer(analyzer=iter, binary=True, max_features=most_words)
    uses = counter.fit_transform(split)
    return counter.get_feature_names_out().tolist(), uses


def has_word(texts: Iterable[Any], word: str) -> Mask:
    """Which texts hold a whole word or phrase, in any case of letters. It may also end at an apostrophe."""
    search = re.compile(word_pattern(word)).search
    return np.fromiter((isinstance(text, str) and bool(search(with_breaks(text))) for text in texts), bool)


def are_phrases(texts: Collection[str]) -> bool:
    """Whether most of the texts have several words, unlike identifiers and codes."""
    return 2 * sum(" " in text or with_breaks(text).count(BREAK) > 2 for text in texts) > len(texts)
