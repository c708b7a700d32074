"""Sentences with a tag for each word, as a table with a row for each word; and back."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, Positions, counted
from .._errors import InputError
from .parsed import ParsedX
from .table import Table, parse_table

OPEN, CLOSE = "⟦", "⟧"  # round a word in its sentence. js/ui/Preview.tsx shows them as a mark
PLACE_COLUMNS = ("sentence", "position")
_CONTEXT = 180  # characters of a sentence, on each side of its word
_WORD_COLUMNS = ("tokens", "words")  # as data sets call them


def parse_sentences(X: Any, y: Any) -> ParsedX:
    """A sentence is a list of words, or a string that is split at spaces. A table that this made is taken as it is."""
    if isinstance(X, pd.DataFrame) and {*PLACE_COLUMNS, "word"} <= set(X.columns):
        return _parsed(sentences_in(parse_table(X)), y, None)
    X, y = _columns(X, y)
    feature = getattr(y, "features", None)  # of a data set's column
    names = getattr(getattr(feature, "feature", None), "names", None)
    sentences = [_words(each, number) for number, each in enumerate(_as_list(X, "X"))]
    if not any(sentences):
        raise InputError("X holds no word. Pass a list of sentences, each a list of words.")
    return _parsed(sentences, None if y is None else _flat_tags(_as_list(y, "y"), sentences), names)


def _columns(X: Any, y: Any) -> tuple[Any, Any]:
    names = list(getattr(X, "column_names", getattr(X, "columns", ())))
    if not names:
        return X, y
    if isinstance(y, str) and y not in names:
        raise InputError(f"y names the column {y!r}, but X has {', '.join(map(repr, names))}.")
    if (words := next((name for name in _WORD_COLUMNS if name in names), None)) is None:
        raise InputError(f"X does not say which column holds the words. Pass that one, as X[{names[0]!r}].")
    return X[words], X[y] if isinstance(y, str) else y


def _as_list(column: Any, name: str) -> list[Any]:
    if isinstance(column, str) or not hasattr(column, "__iter__"):
        raise InputError(f"For a tagger, {name} must hold a list for each sentence, not {column!r}.")
    return list(column)


def _words(sentence: Any, number: int) -> list[str]:
    words = sentence.split() if isinstance(sentence, str) else _as_list(sentence, "X")
    if odd := [word for word in words if not isinstance(word, str)]:
        raise InputError(f"Sentence {number} holds {odd[0]!r}, which is no word. Pass each word as a string.")
    return words


def _flat_tags(tags: list[Any], sentences: list[list[str]]) -> list[Any]:
    if len(tags) != len(sentences):
        raise InputError(f"X has {counted(len(sentences), 'sentence')}, and y has {len(tags):,} lists of tags.")
    lists = [each.split() if isinstance(each, str) else _as_list(each, "y") for each in tags]
    for number, (words, own) in enumerate(zip(sentences, lists, strict=True)):
        if len(words) != len(own):
            raise InputError(
                f"Sentence {number} ({' '.join(words)[:60]!r}) has {counted(len(words), 'word')}, but "
                f"{counted(len(own), 'tag')}. Pass one tag for each word."
            )
    return [tag.item() if hasattr(tag, "item") else tag for tag in chain.from_iterable(lists)]


def _parsed(sentences: list[list[str]], y: Any, class_names: list[str] | None) -> ParsedX:
    lengths, words = np.array(list(map(len, sentences))), list(chain.from_iterable(sentences))
    frame = pd.DataFrame(
        {
            "sentence": np.repeat(np.arange(len(sentences)), lengths),
            "position": np.concatenate([np.arange(length) for length in lengths]),
            "word": words,
            "case": list(map(_case, words)),
            "has_digits": [any(map(str.isdigit, word)) for word in words],
            "length": list(map(len, words)),
        }
    )
    marked = list(chain.from_iterable(map(_marked, sentences)))
    return ParsedX(parse_table(frame), y, None, class_names, marked, lengths)


def _case(word: str) -> str:
    if word.islower():
        return "lower"
    if word.istitle():
        return "title"
    if word.isupper():
        return "upper"
    return "none" if word.lower() == word.upper() else "mixed"


def _marked(words: list[str]) -> list[str]:
    """The sentence once for each word, with that word marked."""
    text, start, found = " ".join(words), 0, []
    for word in words:
        stop = start + len(word)
        before = text[:start] if start <= _CONTEXT else "… " + text[start - _CONTEXT : start].partition(" ")[2]
        is_cut = len(text) - stop > _CONTEXT
        after = text[stop : stop + _CONTEXT].rpartition(" ")[0] + " …" if is_cut else text[stop:]
        found.append(f"{before}{OPEN}{word}{CLOSE}{after}")
        start = stop + 1
    return found


def sentence_numbers(table: Table) -> Positions:
    assert table.frame is not None
    return table.frame["sentence"].to_numpy()


def sentences_in(table: Table) -> list[list[str]]:
    """The words of each sentence of such a table."""
    assert table.frame is not None
    positions = table.frame["position"].to_numpy()
    if positions[0] or (np.diff(positions)[positions[1:] > 0] != 1).any():
        raise InputError("A tagger reads whole sentences, and these rows are only some of their words.")
    words = table.frame["word"].to_list()
    starts = np.flatnonzero(positions == 0).tolist()
    return [words[start:stop] for start, stop in zip(starts, [*starts[1:], len(words)], strict=True)]


def nested(values: Any, sentences: Array, count: int) -> list[list[Any]]:
    """A value for each word, as a list for each of `count` sentences."""
    cells = values.tolist() if hasattr(values, "tolist") else list(values)
    ends = np.cumsum(np.bincount(sentences, minlength=count)).tolist()
    return [cells[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]
