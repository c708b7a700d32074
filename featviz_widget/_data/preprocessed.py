"""Rows that are converted for the model a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._arrays import Array, Mask, Positions, spans
from .._errors import InputError
from .table import Table
from .tensors import libraries, to_array

Batches: TypeAlias = list[tuple[Array, Any]]
"""Each batch, after the places of its rows among those that were converted."""


@dataclass(frozen=True)
class PreprocessedTable(Table):
    """`source` is the table of the caller's rows. What is taken from this one is the model's input."""

    convert: Callable[[Positions], Batches] = field(kw_only=True)
    lengths: Array | None = None  # rows of one length go together, so that there are few batches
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
            yield from self.groups_of(self._order[span])

    def groups_of(self, positions: Positions) -> list[tuple[Positions, Any]]:
        return [(positions[places], batch) for places, batch in self.convert(positions)]

    def probe(self, count: int) -> Any:
        usable = self._order[self.complete()[self._order]]
        rows = usable[:count] if len(usable) else self._order[:1]
        of_first_shape, _ = self.convert(rows)[0]
        return self.take(np.resize(rows[of_first_shape], count))

    @cached_property
    def _order(self) -> Positions:
        return np.arange(self.count) if self.lengths is None else np.argsort(self.lengths, kind="stable")

    @property
    def unreadable(self) -> dict[int, str]:
        return self.source.unreadable

    def complete(self) -> Mask:
        """Which rows are known to be usable. A picture proves unreadable only once it is read."""
        present = np.ones(self.count, bool) if self.absent is None else ~self.absent
        present[list(self.unreadable)] = False
        return present

    def as_arrays(self) -> Table:
        return self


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
        is_batch_of_one = all(np.ndim(part) > 1 and len(part) == 1 for part in parts.values())
        if is_batch_of_one and "transformers" in libraries(row):
            return {name: part[0] for name, part in parts.items()}
        return parts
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
