"""From the caller's rows to what the model is given, a batch at a time: transforms, pictures and ragged rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._arrays import Array, Positions
from .._errors import InputTypeError
from .picture_preprocessing import candidate_picture_inputs
from .pictures import Pictures
from .preprocessed import Batches, PreprocessedTable, by_shape
from .streams import Signature
from .table import MultiInput, Table
from .tensors import libraries
from .texts import with_tokenizer
from .vectors import stacked_vectors


def candidate_inputs(table: Table, transform: Any, signature: Signature | None) -> Iterator[Table]:
    """The ways to give these rows to a model, likeliest first. Only a network has a `signature`."""
    if transform is not None and not callable(transform):
        raise InputTypeError(
            f"transform must be a function, a tokenizer or a processor, not a {type(transform).__name__}."
        )
    if "transformers" in libraries(transform) and not isinstance(table, Pictures):
        yield with_tokenizer(
            table, getattr(transform, "tokenizer", transform), signature.most_tokens if signature else None
        )
    elif isinstance(table, Pictures):
        yield from candidate_picture_inputs(table, transform, signature)
    elif transform is not None:
        yield _one_by_one(table, transform)
    elif signature and (lengths := table.ragged_lengths()) is not None:
        yield _one_by_one(table, lambda row: row, lengths)
    else:
        yield table
        if not signature and (vectors := stacked_vectors(table.source)) is not None:  # a network gets them so at once
            yield Table(vectors, table.count)


def _one_by_one(table: Table, transform: Callable[[Any], Any], lengths: Array | None = None) -> PreprocessedTable:
    def convert(rows: Positions) -> Batches:
        return by_shape(map(transform, _rows(table, rows)))

    return PreprocessedTable(table, table.count, convert=convert, lengths=lengths, batch_numbers=table.batch_numbers)


def _rows(table: Table, positions: Positions) -> Iterable[Any]:
    """One by one, as the caller holds them. A row of several columns or inputs is a dict, or a tuple."""
    if isinstance(table, MultiInput):
        rows = zip(*(_rows(part, positions) for part in table.source.values()), strict=True)
        return (dict(zip(table.source, row, strict=True)) for row in rows) if issubclass(table.kind, Mapping) else rows
    if (frame := table.frame) is not None:
        return frame[positions, 0].to_list() if len(frame.columns) == 1 else frame[positions].rows(named=True)
    return table.restore(table.take(positions)) if table.restore else table.take(positions)
