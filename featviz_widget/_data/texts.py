"""Rows that are texts or pairs of texts, and their tokens."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from .._arrays import Array, Mask, Positions, listed, reported, spans
from .._errors import InputError
from .preprocessed import Batches, PreprocessedTable, by_shape
from .table import MultiInput, Table

Text: TypeAlias = str | dict[str, str]
"""A pair is a dict with the keys `PAIR`, which is how a pipeline and a tokenizer both take one."""

Tokens: TypeAlias = dict[str, Array]

PAIR = ("text", "text_pair")
_SORTED_ROWS = 8192  # tokenized at a time, and then sorted by length
_MOST_BATCH_ROWS = 256
_LEAST_PROBED_TOKENS = 3  # with fewer, one could not tell which position a model reads


def texts_of(table: Table) -> tuple[list[Text], Mask]:
    """Each row's text, and which rows lack one. Those borrow another row's, so that the model can take them."""
    if (frame := table.frame) is not None:
        cells = _of_frame(frame)
    else:
        cells = [] if isinstance(table, MultiInput) else list(table.source)
    texts = [_as_text(cell) for cell in cells]
    stand_in = next((text for text in texts if text is not None), None)
    if stand_in is None:
        raise InputError(
            f"The model reads text, but X is {table.describe()}. Pass a list of strings; or of pairs, each a tuple "
            "or a dict with the keys 'text' and 'text_pair'."
        )
    return [stand_in if text is None else text for text in texts], np.array([text is None for text in texts])


def _of_frame(frame: nw.DataFrame[Any]) -> list[Any]:
    if set(PAIR) <= set(frame.columns):
        return frame.select(*PAIR).rows()
    columns = [each for each in frame.iter_columns() if _holds_text(each)]
    names = [each.name for each in columns]
    if len(names) > 1:
        raise InputError(
            f"X has {len(names)} columns of text ({listed(names)}), and does not say which the model reads. In place "
            f"of X pass one, as X[{names[0]!r}], or a pair, as list(zip(X[{names[0]!r}], X[{names[1]!r}])), and pass "
            "the labels as y."
        )
    return columns[0].to_list() if columns else []


def _holds_text(column: Any) -> bool:
    return any(_as_text(first) is not None for first in column.drop_nulls().head(1).to_list())


def _as_text(cell: Any) -> Text | None:
    if isinstance(cell, Mapping) and set(cell) in ({"text"}, set(PAIR)):
        cell = [cell[key] for key in PAIR] if len(cell) == 2 else cell["text"]
    if isinstance(cell, tuple | list | np.ndarray) and len(cell) == 2 and all(isinstance(each, str) for each in cell):
        return dict(zip(PAIR, map(str, cell), strict=True))
    return str(cell) if isinstance(cell, str) else None


@dataclass(frozen=True)
class Tokenized(PreprocessedTable):
    """Texts that are each tokenized alone. None is padded, except in `padded_groups`."""

    texts: list[Text] = field(kw_only=True)
    encode: Callable[[Text], Tokens] = field(kw_only=True)

    def groups(self, size: int, progress: str | None = None) -> Iterator[tuple[Positions, Any]]:
        if progress is None:
            yield from self._unpadded(size)
            return
        with reported(self.count, progress) as advance:
            for rows, batch in self._unpadded(size):
                yield rows, batch
                advance(len(rows))

    def _unpadded(self, size: int) -> Iterator[tuple[Positions, Any]]:
        for encoded in self._by_token_count():
            for _, alike in groupby(encoded, lambda each: _token_count(each[1])):
                yield from _in_batches(list(alike), size, None)

    def padded_groups(self, size: int) -> Iterator[tuple[Positions, Any]]:
        """Fewer batches, of texts of like length. The padding may change what a model gives."""
        for encoded in self._by_token_count():
            yield from _in_batches(encoded, size, self.tokenizer.pad_token_id)

    @property
    def can_pad(self) -> bool:
        return self.tokenizer.pad_token_id is not None and "attention_mask" in self.take(self._probed)

    def probe(self, count: int) -> Any:
        return self.take(np.resize(self._probed, count))

    @cached_property
    def _probed(self) -> Positions:
        """One short text."""
        rows = (row for row in self._order if _token_count(self.encode(self.texts[row])) >= _LEAST_PROBED_TOKENS)
        return np.array([next(rows, self._order[-1])])

    def _by_token_count(self) -> Iterator[list[tuple[int, Tokens]]]:
        for span in spans(self.count, _SORTED_ROWS):
            encoded = [(row, self.encode(self.texts[row])) for row in self._order[span]]
            yield sorted(encoded, key=lambda each: _token_count(each[1]))


def tokenized(table: Table, tokenizer: Any, encode: Callable[[Text], Tokens], batch_size: int = 1) -> Tokenized:
    """Tokenize the texts. `batch_size` is how many the model's own entry point runs at once."""
    texts, absent = texts_of(table)
    if "" in texts and any(texts) and not _token_count(encode("")):  # no model takes a text of no tokens
        absent |= np.array([text == "" for text in texts])
        stand_in = next(filter(None, texts))
        texts = [text or stand_in for text in texts]

    def convert(rows: Positions) -> Batches:
        return by_shape(encode(texts[row]) for row in rows)

    return Tokenized(
        table,
        table.count,
        convert=convert,
        lengths=np.array([len(text) if isinstance(text, str) else sum(map(len, text.values())) for text in texts]),
        absent=absent,
        tokenizer=tokenizer,
        texts=texts,
        encode=encode,
        batch_numbers=np.arange(table.count) // batch_size,
    )


def with_tokenizer(table: Table, tokenizer: Any, most_tokens: int | None) -> Tokenized:
    """Cut to the tokenizer's limit, or to the model's `most_tokens` if that is less."""
    limit = most_tokens if most_tokens and most_tokens < tokenizer.model_max_length else None

    def encode(text: Text) -> Tokens:
        parts = [text] if isinstance(text, str) else text.values()
        return {name: np.array(part) for name, part in tokenizer(*parts, truncation=True, max_length=limit).items()}

    return tokenized(table, tokenizer, encode)


def _token_count(tokens: Tokens) -> int:
    return len(tokens["input_ids"])


def _in_batches(encoded: list[tuple[int, Tokens]], size: int, pad_id: int | None) -> Iterator[tuple[Positions, Tokens]]:
    for span in spans(len(encoded), min(size, _MOST_BATCH_ROWS)):
        rows, tokens = zip(*encoded[span], strict=True)
        fills = {name: pad_id if name == "input_ids" and pad_id else 0 for name in tokens[0]}
        yield np.array(rows), {name: _padded([each[name] for each in tokens], fill) for name, fill in fills.items()}


def _padded(parts: list[Array], fill: int) -> Array:
    """A batch padded on the right, whatever the tokenizer's own side, so that every token keeps its position."""
    if len({part.shape for part in parts}) == 1:
        return np.stack(parts)
    batch = np.full((len(parts), max(map(len, parts)), *parts[0].shape[1:]), fill, parts[0].dtype)
    for line, part in zip(batch, parts, strict=True):
        line[: len(part)] = part
    return batch
