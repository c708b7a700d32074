"""From the caller's rows to what the model is given, a batch at a time: transforms, pictures and ragged rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .._arrays import Mask, Positions, listed
from .._errors import InputError, InputTypeError
from .fed import Batches, Fed, by_shape
from .picture_feeding import picture_feedings
from .pictures import Pictures
from .streams import Signature
from .table import MultiInput, Table
from .tensors import libraries

_TEXT_COLUMNS = (("text", "text_pair"), ("sentence1", "sentence2"), ("premise", "hypothesis"), ("text",), ("sentence",))


def feedings(table: Table, transform: Any, signature: Signature | None) -> Iterator[Table]:
    """The ways to give these rows to a model, likeliest first. Only a network has a `signature`."""
    if transform is not None and not callable(transform):
        raise InputTypeError(
            f"transform must be a function, a tokenizer or a processor, not a {type(transform).__name__}."
        )
    if "transformers" in libraries(transform) and not isinstance(table, Pictures):
        yield tokenized(table, getattr(transform, "tokenizer", transform))
    elif isinstance(table, Pictures):
        yield from picture_feedings(table, transform, signature)
    elif transform is not None:
        yield Fed(table, table.count, convert=lambda rows: by_shape(map(transform, _rows(table, rows))))
    elif signature and (lengths := table.ragged_lengths()) is not None:
        yield Fed(table, table.count, convert=lambda rows: by_shape(_rows(table, rows)), lengths=lengths)
    else:
        yield table


def text_columns(names: list[Any]) -> list[Any]:
    """Of the names of columns of text, those that a text model reads, where their names tell."""
    return next((list(each) for each in _TEXT_COLUMNS if set(each) <= set(names)), [])


def texts_of(table: Table) -> tuple[list[list[str]], Mask]:
    """The texts, or the two of each pair; and which rows lack one."""
    if (frame := table.frame) is not None:
        names = [name for name in frame.columns if isinstance(frame[name].drop_nulls().head(1).to_numpy()[0], str)]
        if len(names) != 1 and not text_columns(names):
            raise InputError(f"X has {len(names)} columns of text ({listed(names)}). Pass the one to read, as X[name].")
        columns = [frame[name].to_list() for name in text_columns(names) or names]
    else:
        cells = list(table.source) if not isinstance(table, MultiInput) else []
        is_pairs = bool(cells) and all(isinstance(cell, tuple | list) and len(cell) == 2 for cell in cells)
        columns = [list(each) for each in zip(*cells, strict=True)] if is_pairs else [cells]
    absent: Any = np.array([[not isinstance(cell, str) for cell in column] for column in columns], bool).any(axis=0)
    if absent.all():
        raise InputError(f"The model reads text, but X is {table.describe()}. Pass a list of strings.")
    return [[str(cell) if isinstance(cell, str) else "" for cell in column] for column in columns], absent


def tokenized(table: Table, tokenizer: Any, **options: Any) -> Fed:
    columns, absent = texts_of(table)
    pads = tokenizer.pad_token is not None
    options = {"truncation": True, "padding": pads} | options

    def convert(rows: Positions) -> Batches:
        encoded = tokenizer(*([column[row] for row in rows] for column in columns), **options)
        return by_shape(dict(zip(encoded, row, strict=True)) for row in zip(*encoded.values(), strict=True))

    lengths = np.sum([list(map(len, column)) for column in columns], axis=0)
    return Fed(table, table.count, convert=convert, lengths=lengths, absent=absent, tokenizer=tokenizer)


def _rows(table: Table, positions: Positions) -> Iterable[Any]:
    """One by one, as the caller holds them. A row of several columns or inputs is a dict, or a tuple."""
    if isinstance(table, MultiInput):
        rows = zip(*(_rows(part, positions) for part in table.source.values()), strict=True)
        return (dict(zip(table.source, row, strict=True)) for row in rows) if issubclass(table.kind, Mapping) else rows
    if (frame := table.frame) is not None:
        return frame[positions, 0].to_list() if len(frame.columns) == 1 else frame[positions].rows(named=True)
    return table.restore(table.take(positions)) if table.restore else table.take(positions)
