"""The one type for whatever has a value for each row: labels, a model's output, a frame, a colouring, a result.

A frozen dataclass subclasses `PerRow` and marks those fields with `Each`. It can then be sampled, continued with more
rows, blanked where rows were dropped, spread over the caller's rows and checked after loading, with no code of its own.
"""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import MISSING, dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Mask, Positions, frozen
from .._errors import InputError
from .joining import appended, blank_table, joined_tables, sampled_table
from .table import Table


@dataclass(frozen=True)
class Each:
    """Marks a field, as in `codes: Annotated[Array, Each()]`.

    It holds an array, a sparse matrix, a pandas index, a `Table`, a `PerRow`, a tuple of arrays, or None.
    """

    blank: Any = None
    """Stands for a row that has no value. By default NaN, -1 or False, as suits the array's type."""


class PerRow:
    _marks: ClassVar[dict[str, Each]] = {}

    def __init_subclass__(cls) -> None:
        for name, annotation in inspect.get_annotations(cls).items():
            for mark in getattr(annotation, "__metadata__", ()):
                if isinstance(mark, Each):
                    cls._marks = {**cls._marks, name: mark}
                    setattr(cls, name, _JoinedOnRead(name, vars(cls).get(name, MISSING)))

    @property
    def count(self) -> int:
        """How many rows it has; 0 if none of its fields has a value."""
        return next((_length(value) for _, value in self._values()), 0)

    def take(self, rows: Positions) -> Self:
        """Those rows alone."""
        return self._mapped(lambda value, _: _taken(value, rows), lambda inner: inner.take(rows))

    def only(self, kept: Mask, *names: str) -> Self:
        """With no value for the other rows: in all its arrays, or in those named."""
        return self._mapped(lambda value, blank: _blanked(value, kept, blank), lambda inner: inner.only(kept), names)

    def spread(self, positions: Positions, total: int) -> Self:
        """With its rows at those positions among `total`, and no value for the others."""
        return self._mapped(
            lambda value, blank: _spread(value, positions, total, blank), lambda inner: inner.spread(positions, total)
        )

    def append(self, more: "Self | int", **changes: Any) -> Self:
        """With more rows after its own; or with that many that have no value. A field that is None stays so.

        Nothing is copied until a field is read, so the cost does not depend on how many rows there were.
        """
        count, marks = more if isinstance(more, int) else more.count, self._marks
        longer = {
            name: _continued(value, None if isinstance(more, int) else getattr(more, name), count, marks[name].blank)
            for name, value in self._values()
        }
        return self._with(**longer | changes)

    def reading(self, **readers: Callable[[], Any]) -> Self:
        """With fields that were appended to, and that equal something else's, read from there and not joined again."""
        return self._with(**{name: vars(self)[name].read_by(read) for name, read in readers.items()})

    def first_chunks(self) -> Self:
        """For its types and its leading rows, without joining anything. Its fields may differ in length."""
        return self._with(**{name: _first_chunk(value) for name, value in self._values()})

    def require_count(self, count: int) -> None:
        """A short array would pair rows with their neighbours' values."""
        for _, value in self._values():
            for part in value if isinstance(value, tuple) else [value]:
                if isinstance(part, PerRow):
                    part.require_count(count)
                elif _length(part) != count:
                    raise InputError(f"an array has {_length(part):,} rows, not {count:,}")

    def _values(self) -> Iterator[tuple[str, Any]]:
        """The marked fields that have a value, as they are held."""
        return ((name, vars(self)[name]) for name in self._marks if vars(self)[name] is not None)

    def _mapped(
        self, change: Callable[[Any, Any], Any], change_inner: Callable[["PerRow"], Any], names: tuple[str, ...] = ()
    ) -> Self:
        def changed(value: Any, blank: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(change(part, blank) for part in value)
            return change_inner(value) if isinstance(value, PerRow) else change(value, blank)

        marks = self._marks
        chosen = [name for name, _ in self._values() if name in names or not names]
        return self._with(**{name: changed(getattr(self, name), marks[name].blank) for name in chosen})

    def _with(self, **changes: Any) -> Self:
        """Like `dataclasses.replace`, which would read every field and so join it."""
        held = {field.name: vars(self)[field.name] for field in fields(self) if field.init}  # type: ignore[arg-type]
        return type(self)(**held | changes)


@dataclass(frozen=True, eq=False)
class _Chunks:
    """A field's value, in the pieces that it came in. A number stands for that many rows with no value."""

    parts: tuple[Any, ...]
    count: int
    blank: Any
    read: Callable[[], Any] | None = None

    def read_by(self, read: Callable[[], Any]) -> "_Chunks":
        return _Chunks(self.parts, self.count, self.blank, read)

    @cached_property
    def joined(self) -> Any:
        return self.read() if self.read else _joined(self.parts, self.blank)


class _JoinedOnRead:
    """A field with a value for each row. Rows that were appended are joined to it when it is first read."""

    def __init__(self, name: str, default: Any) -> None:
        self._name, self._default = name, default

    def __get__(self, owner: Any, cls: Any = None) -> Any:
        if owner is None:  # which is how a dataclass asks for the default
            if self._default is MISSING:
                raise AttributeError(self._name)
            return self._default
        value = vars(owner)[self._name]
        if isinstance(value, _Chunks):
            value = vars(owner)[self._name] = value.joined
        return value

    def __set__(self, owner: Any, value: Any) -> None:
        vars(owner)[self._name] = value


def _length(value: Any) -> int:
    if isinstance(value, tuple):
        return _length(value[0])
    return value.count if isinstance(value, PerRow | Table | _Chunks) else value.shape[0]


def _first_chunk(value: Any) -> Any:
    if isinstance(value, PerRow):
        return value.first_chunks()
    return value.parts[0] if isinstance(value, _Chunks) else value


def _continued(value: Any, more: Any, count: int, blank: Any) -> Any:
    more = count if more is None else more
    if isinstance(value, PerRow):
        return value.append(more)
    if not isinstance(value, _Chunks):
        return _Chunks((value, more), _length(value) + count, blank)
    parts = (value.joined,) if "joined" in vars(value) else value.parts
    return _Chunks((*parts, more), value.count + count, blank)


def _joined(parts: tuple[Any, ...], blank: Any) -> Any:
    first = parts[0]
    if isinstance(first, tuple):
        columns = (tuple(part if isinstance(part, int) else part[axis] for part in parts) for axis in range(len(first)))
        return tuple(_joined(column, blank) for column in columns)
    others = [_blanks(first, part, blank) if isinstance(part, int) else part for part in parts[1:]]
    if isinstance(first, Table):
        return joined_tables(first, others)
    if isinstance(first, pd.Index):
        return first.append(others)
    return appended(first, *others) if first.ndim > 1 else frozen(np.concatenate([first, *others]))


def _blank_of(array: Array, blank: Any) -> Any:
    if blank is not None:
        return blank
    return {"f": np.nan, "i": -1, "O": None}.get(array.dtype.kind, 0)


def _blanks(like: Any, count: int, blank: Any) -> Any:
    if isinstance(like, Table):
        return blank_table(like, count)
    if sparse.issparse(like):
        return sparse.csr_matrix((count, like.shape[1]), dtype=like.dtype)
    return np.full((count, *like.shape[1:]), _blank_of(like, blank), like.dtype)


def _taken(value: Any, rows: Positions) -> Any:
    return sampled_table(value, rows) if isinstance(value, Table) else value[rows]


def _blanked(array: Array, kept: Mask, blank: Any) -> Array:
    shaped = kept.reshape(-1, *[1] * (array.ndim - 1))
    return np.where(shaped, array, np.array(_blank_of(array, blank)).astype(array.dtype))


def _spread(array: Array, positions: Positions, total: int, blank: Any) -> Array:
    full = _blanks(array, total, blank)
    full[positions] = array
    return frozen(full)
