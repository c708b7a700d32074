"""Splitting texts into words, in any script. Rules, queries, explanations and names all use these words."""

import re
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from .._arrays import Mask

# Thai, Lao, Myanmar, Khmer, kana and Han, which put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U000323af]+"
)
_BREAK = "\u200b"  # a space of no width, which is put between such words
_JOINERS = "'\u200c\u200d"  # an apostrophe, and the invisible joiners of Persian and Indic words
_MARKS_END = 0x20000  # no script has a combining mark past this code point


def split_words(text: str) -> list[str]:
    """The words of a text, in lower case. A word keeps its vowel signs, its accents and an apostrophe within it."""
    return _word_finder()(_with_breaks(text))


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
    spelling = f"{_BREAK}*".join(map(re.escape, _normalised(word)))
    search = re.compile(f"(?<!{_letter()}){spelling}(?!{_letter()})").search
    return np.fromiter((isinstance(text, str) and bool(search(_with_breaks(text))) for text in texts), bool)


def are_phrases(texts: Collection[str]) -> bool:
    """Whether most of the texts have several words, unlike identifiers and codes."""
    return 2 * sum(" " in text or _with_breaks(text).count(_BREAK) > 2 for text in texts) > len(texts)


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).replace("’", "'")


def _with_breaks(text: str) -> str:
    return text.lower() if text.isascii() else _UNSPACED.sub(_segmented, _normalised(text))


def _segmented(run: re.Match[str]) -> str:
    """By ICU's dictionaries. Pyodide has no build of ICU, so there the run stays whole."""
    if sys.platform == "emscripten":
        return f"{_BREAK}{run[0]}{_BREAK}"
    from icu4py.breakers import WordBreaker

    return _BREAK.join(["", *WordBreaker(run[0], "en"), ""])


@cache
def _letter() -> str:
    """The pattern of a character of a word. Python's own leaves out combining marks, such as vowel signs."""
    marks = "".join(each for each in map(chr, range(_MARKS_END)) if unicodedata.category(each).startswith("M"))
    return rf"[\w{marks}]"


@cache
def _word_finder() -> Callable[[str], list[str]]:
    return re.compile(rf"\w{_letter()}*(?:[{_JOINERS}]{_letter()}+)*").findall
