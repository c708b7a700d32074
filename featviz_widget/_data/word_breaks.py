"""Where the words of a text begin and end, in any script."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

# Thai, Lao, Myanmar, Khmer, kana and Han, which put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U000323af]+"
)
BREAK = "\u200b"  # a space of no width, which is put between such words
_JOINERS = "'\u200c\u200d"  # an apostrophe, and the invisible joiners of Persian and Indic words
_MARKS_END = 0x20000  # no script has a combining mark past this code point


def split_words(text: str) -> list[str]:
    """The words of a text, in lower case. A word keeps its vowel signs, its accents and an apostrophe within it."""
    return _word_finder()(with_breaks(text))


def word_pattern(word: str) -> str:
    """What finds a whole word or phrase in a text `with_breaks`. It may also end at an apostrophe."""
    word = _normalised(word)
    spelling = f"{BREAK}*".join(map(re.escape, word))
    if is_unspaced(word) and not _has_icu():
        return spelling  # its edges are not known
    return f"(?<!{_letter()}){spelling}(?!{_letter()})"


def is_unspaced(text: str) -> bool:
    """Whether any of it is in a script that puts no spaces between words."""
    return bool(_UNSPACED.search(text))


@cache
def _has_icu() -> bool:
    return find_spec("icu4py") is not None


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).replace("’", "'")


def with_breaks(text: str) -> str:
    return text.lower() if text.isascii() else _UNSPACED.sub(_segmented, _normalised(text))


def _segmented(run: re.Match[str]) -> str:
    """By ICU's dictionaries. Pyodide has no build of ICU, so there the run stays whole."""
    if not _has_icu():
        return f"{BREAK}{run[0]}{BREAK}"
    from icu4py.breakers import WordBreaker

    return BREAK.join(["", *WordBreaker(run[0], "en"), ""])


@cache
def _letter() -> str:
    """The pattern of a character of a word. Python's own leaves out combining marks, such as vowel signs."""
    marks = "".join(each for each in map(chr, range(_MARKS_END)) if unicodedata.category(each).startswith("M"))
    return rf"[\w{marks}]"


@cache
def _word_finder() -> Callable[[str], list[str]]:
    return re.compile(rf"\w{_letter()}*(?:[{_JOINERS}]{_letter()}+)*").findall
