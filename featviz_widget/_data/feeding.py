"""From the caller's rows to what the model is given, a batch at a time: transforms, pictures and ragged rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from PIL import Image
from scipy import sparse

from .._arrays import Array, Mask, Positions, listed, spans
from .._errors import InputError, InputTypeError
from .pictures import Pictures
from .streams import Signature
from .table import MultiInput, Table
from .tensors import libraries, to_array

Batches: TypeAlias = list[tuple[Array, Any]]
"""Each batch, after the places of its rows among those that were converted."""

_TEXT_COLUMNS = (("text", "text_pair"), ("sentence1", "sentence2"), ("premise", "hypothesis"), ("text",), ("sentence",))


@dataclass(frozen=True)
class Fed(Table):
    """`source` is the table of the caller's rows. What is taken from this one is the model's input."""

    convert: Callable[[Positions], Batches] = field(kw_only=True)
    lengths: Array | None = None  # rows of one length go together, so that little is padded
    absent: Mask | None = None
    tokenizer: Any = None
    is_uniform = False

    def take(self, positions: Positions) -> Any:
        (_, batch), *others = self.convert(positions)
        if others:
            raise InputError(
                "The transform gives rows of several shapes, but this model needs one. Pad or resize them."
            )
        return batch

    def groups(self, size: int, progress: str | None = None) -> Iterator[tuple[Positions, Any]]:
        for span in spans(self.count, min(size, 256), progress):
            rows = self._order[span]
            yield from ((rows[places], batch) for places, batch in self.convert(rows))

    def probe(self, count: int) -> Any:
        rows = self._order[self.complete()[self._order]][:count] if self.complete().any() else self._order[:1]
        return self.take(np.resize(rows[self.convert(rows)[0][0]], count))

    @cached_property
    def _order(self) -> Positions:
        return np.arange(self.count) if self.lengths is None else np.argsort(self.lengths, kind="stable")

    @property
    def unreadable(self) -> dict[int, str]:
        return self.source.unreadable

    def complete(self) -> Mask:
        """As far as is known: a picture shows that it is unreadable only once it is read."""
        present = np.ones(self.count, bool) if self.absent is None else ~self.absent
        present[list(self.unreadable)] = False
        return present

    def as_arrays(self) -> Table:
        return self


def feedings(table: Table, transform: Any, signature: Signature | None) -> Iterator[Table]:
    """The ways to give these rows to a model, likeliest first. Only a network has a `signature`."""
    if transform is not None and not callable(transform):
        raise InputTypeError(
            f"transform must be a function, a tokenizer or a processor, not a {type(transform).__name__}."
        )
    if "transformers" in libraries(transform) and not isinstance(table, Pictures):
        yield tokenized(table, getattr(transform, "tokenizer", transform))
    elif isinstance(table, Pictures):
        yield from _picture_feedings(table, transform, signature)
    elif transform is not None:
        yield Fed(table, table.count, convert=lambda rows: by_shape(map(transform, _rows(table, rows))))
    elif signature and (lengths := table.ragged_lengths()) is not None:
        yield Fed(table, table.count, convert=lambda rows: by_shape(_rows(table, rows)), lengths=lengths)
    else:
        yield table


def _picture_feedings(table: Pictures, transform: Any, signature: Signature | None) -> Iterator[Table]:
    def fed(convert: Callable[[Iterator[Image.Image]], Batches], mode: str, note: str = "") -> Fed:
        blank = Image.new(mode, size)  # holds the place of one that is unreadable, which is then left out

        def read(rows: Positions) -> Batches:
            return convert((table.picture(row) or blank).convert(mode) for row in rows)

        return Fed(table, table.count, convert=read, note=note)

    first = next(filter(None, map(table.picture, range(table.count))), None)
    if first is None:
        raise InputError(f"None of the pictures can be read: {listed(list(table.unreadable.values()), 3)}.")
    size = first.size
    modes = ("L", "RGB") if first.mode == "L" and not table.are_files else ("RGB", "L")
    if "transformers" in libraries(transform):
        yield fed(lambda pictures: by_shape(transform(images=each, return_tensors="np") for each in pictures), "RGB")
    elif transform is not None:
        yield from (fed(lambda pictures: by_shape(map(transform, pictures)), mode) for mode in modes)
        if table.are_files:  # for a transform that opens the file itself
            yield Fed(
                table,
                table.count,
                convert=lambda rows: by_shape(map(transform, table.take(rows))),
                absent=~table.complete(),
            )
    else:
        if not (signature and table.are_files) or signature.takes_text:
            yield table
        for mode in modes:
            if signature:
                yield fed(partial(_pixels, signature, size), mode, _convention(signature))
            else:
                yield fed(lambda pictures: _whole(list(pictures)), mode)


def _pixels(signature: Signature, usual: tuple[int, int], pictures: Iterable[Image.Image]) -> Batches:
    """As each framework's own loader gives them."""
    if not signature.packed:
        return by_shape(np.atleast_3d(np.asarray(each, np.float32)).transpose(2, 0, 1) / 255 for each in pictures)
    height, width, *channels = signature.shape if len(signature.shape) > 1 else (*usual[::-1], None)
    sized = (each.resize((width or each.width, height or each.height), Image.Resampling.BILINEAR) for each in pictures)
    return by_shape((np.atleast_3d if channels else np.asarray)(np.asarray(each, np.float32)) for each in sized)


def _convention(signature: Signature) -> str:
    how = "from 0 to 255, at its input's size" if signature.packed else "from 0 to 1, at their own size"
    return f"The model was given the pictures' values {how}. If it was trained on others, pass transform=."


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


def by_shape(rows: Iterable[Any]) -> Batches:
    """Stack the rows that have the same shape."""
    alike: defaultdict[Any, list[tuple[int, Any]]] = defaultdict(list)
    for place, row in enumerate(map(_arrays, rows)):
        parts = row.values() if isinstance(row, dict) else row if isinstance(row, tuple) else [row]
        alike[tuple(getattr(part, "shape", None) for part in parts)].append((place, row))
    return [(np.array([place for place, _ in each]), _stacked([row for _, row in each])) for each in alike.values()]


def _arrays(row: Any) -> Any:
    if isinstance(row, Mapping):
        parts = {name: _arrays(part) for name, part in row.items()}
        is_batch = "transformers" in libraries(row) and all(np.ndim(part) > 1 == len(part) for part in parts.values())
        return {name: part[0] for name, part in parts.items()} if is_batch else parts
    if isinstance(row, tuple) and not np.isscalar(row[0]):
        return tuple(map(_arrays, row))
    return row if isinstance(row, str) or sparse.issparse(row) else to_array(row)


def _stacked(rows: list[Any]) -> Any:
    first = rows[0]
    if isinstance(first, dict):
        return {name: _stacked([row[name] for row in rows]) for name in first}
    if isinstance(first, tuple):
        return tuple(_stacked(list(parts)) for parts in zip(*rows, strict=True))
    if sparse.issparse(first):
        return sparse.vstack(rows, "csr")
    return np.array(rows, object) if isinstance(first, str) else np.stack(rows)


def _whole(batch: list[Any]) -> Batches:
    return [(np.arange(len(batch)), batch)]
