"""Running a network on every row as its own entry point would, or by a short cut that proves to give the same."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Array, Positions, reported
from .._data.preprocessed import PreprocessedTable
from .._data.table import Table
from .._data.texts import Tokenized
from .._storage.scratch import scratch
from .answers import Answers, Ask
from .head import unsupported
from .network import Network

Groups: TypeAlias = Iterable[tuple[Positions, Any]]

MANY_BATCHES = 20  # fewer would not repay a short cut and its check
_NEAREST_ROWS = 3
# Of the largest value. Batches of other sizes are summed in another order.
_ROUNDING = {"float64": 1e-6, "float32": 2e-4, "float16": 1e-2, "bfloat16": 5e-2}


@dataclass(frozen=True)
class _ShortCut:
    name: str
    groups: Callable[[int], Groups]
    ask: Ask


def checked_answers(
    network: Network, table: Table, size: int, ask: Ask, progress: str, faster: Ask | None = None
) -> Answers:
    """What `ask` gives for every row. Call it while the network is in inference mode.

    `ask` makes one ordinary pass, and gives any predictions under "predict". `faster` should give the same. `size` is
    the number of rows in a batch where the entry point leaves that open.
    """
    reference = _Reference(network, table, size, ask)
    for short_cut in _short_cuts(network, table, size, ask, faster):
        if short_cut.name in network.failed_short_cuts:
            continue
        with suppress(Exception):  # a fault that is not the short cut's own comes up again in the reference
            if answers := _if_confirmed(short_cut, reference, progress):
                return answers
        network.failed_short_cuts.add(short_cut.name)
    return _gathered(reference.groups(), ask, table.count, progress)


@dataclass(frozen=True)
class _Reference:
    """The rows as the model's own entry point gets them."""

    network: Network
    table: Table
    size: int
    ask: Ask

    def groups(self) -> Groups:
        if self.table.batch_numbers is None:
            return self.table.groups(self.network.own_batch_rows or self.size)
        return self.groups_with(np.arange(self.table.count))

    def groups_with(self, rows: Positions) -> Groups:
        """Those rows, with any that the entry point runs in the same batch."""
        if (numbers := self.table.batch_numbers) is None:
            yield from self.network.own_batches(self.table, rows)
            return
        wanted = np.unique(numbers[rows])
        for start, stop in zip(numbers.searchsorted(wanted), numbers.searchsorted(wanted, "right"), strict=True):
            yield from self.network.own_batches(self.table, np.arange(start, stop))


def _short_cuts(network: Network, table: Table, size: int, ask: Ask, faster: Ask | None) -> Iterator[_ShortCut]:
    """The short cuts that apply to these rows, the fastest first."""
    if faster:
        yield _ShortCut("a faster pass", table.groups, faster)
    if table.batch_numbers is None:
        own_passes = table.count / (network.own_batch_rows or size)
    else:
        own_passes = int(np.count_nonzero(np.diff(table.batch_numbers))) + 1
    if own_passes < max(MANY_BATCHES, 4 * table.count / size):
        return
    if isinstance(table, Tokenized) and table.can_pad:
        yield _ShortCut("padded batches", table.padded_groups, ask)
    yield _ShortCut("larger batches", table.groups, ask)


def _if_confirmed(short_cut: _ShortCut, reference: _Reference, progress: str) -> Answers | None:
    """The short cut's answers, if the reference gives the same for the rows that would show up a difference."""
    network, table = reference.network, reference.table
    padding = np.zeros(table.count, np.int32)

    def groups() -> Groups:
        for rows, batch in short_cut.groups(reference.size):
            if (mask := network.token_mask(batch)) is not None:
                padding[rows] = np.count_nonzero(~mask.reshape(len(rows), -1), axis=1)
            yield rows, batch

    answers = _gathered(groups(), short_cut.ask, table.count, progress)
    rounding = _ROUNDING[network.precision()]
    for rows, batch in reference.groups_with(_telling_rows(table, answers, padding)):
        for name, own in reference.ask(batch).items():
            if not _agree(answers[name][rows], own, rounding):
                return None
            answers[name][rows] = own  # at the boundary, even rounding could change a label
    return answers


def _telling_rows(table: Table, answers: Answers, padding: Array) -> Positions:
    """The rows to check: the shortest, the longest, the most padded, and those nearest the boundary."""
    usable = np.flatnonzero(table.complete())
    if not len(usable):
        return np.zeros(1, np.int64)
    lengths = (
        table.lengths[usable]
        if isinstance(table, PreprocessedTable) and table.lengths is not None
        else -padding[usable]
    )
    places = [lengths.argmin(), lengths.argmax(), padding[usable].argmax()]
    if "predict" in answers and answers["predict"].dtype.kind == "f":
        leads = _leads(answers["predict"].reshape(table.count, -1))[usable]
        count = min(_NEAREST_ROWS, len(usable))
        places += list(np.argpartition(leads, count - 1)[:count])
    return np.unique(usable[places])


def _leads(scores: Array) -> Array:
    """How far each row is from another prediction. One score may be a logit or a probability."""
    if scores.shape[1] == 1:
        return np.minimum(np.abs(scores[:, 0]), np.abs(scores[:, 0] - 0.5))
    second, first = np.partition(scores, -2)[:, -2:].T
    with np.errstate(invalid="ignore"):
        return first - second


def _agree(ours: Array, own: Array, rounding: float) -> bool:
    if ours.shape != own.shape or own.dtype.kind != "f":
        return np.array_equal(ours, own)
    largest = np.abs(own[np.isfinite(own)]).max(initial=0)
    return bool(np.allclose(ours, own, rtol=0, atol=rounding * largest, equal_nan=True))


def _gathered(groups: Groups, ask: Ask, count: int, progress: str) -> Answers:
    answers: Answers = {}
    with reported(count, progress) as advance:
        for rows, batch in groups:
            for name, found in (given := ask(batch)).items():
                if found.shape[:1] != (len(rows),):
                    raise unsupported(f"The model gives an output of shape {found.shape} for {len(rows)} rows.")
                if name not in answers:
                    multiple = sum(each.nbytes for each in given.values()) / (found.nbytes or 1)
                    answers[name] = scratch(
                        (count, *found.shape[1:]), found.dtype, multiple if found.size > 64 * len(rows) else 1
                    )
                answers[name][rows] = found
            advance(len(rows))
    return answers
