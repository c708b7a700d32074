"""What a journal holds: the parts of a state as entries, and all its entries together as one piece of work."""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._arrays import Array, Positions
from ..._data.dataset import Dataset
from ..edits import decisions_of
from ..history import Decisions, Review
from .files import Entry

_MOST_SPELT_OUT = 16  # numbers; a longer array is compressed


@dataclass
class OutputWork:
    rows: Positions  # sorted
    decisions: Decisions  # the last for each of them
    classes: list[tuple[str, Any]]  # the name and the value of each code in `decisions`; none for a regression
    first_new: int  # the classes from this one on were made in the view


@dataclass
class Work:
    time: float = 0.0  # of the last entry
    outputs: list[OutputWork] = field(default_factory=list)
    groups: dict[str, Positions] = field(default_factory=dict)
    review: Review | None = None
    audited: Positions | None = None
    added: tuple[int, str] | None = None  # how many rows the view had, and the digest of those that were added
    includes: dict[str, float] = field(default_factory=dict)  # the journals that it restored, and their time then


def write_decisions(dataset: Dataset, rows: Positions) -> list[Any]:
    return [write_rows(rows), *map(_packed, decisions_of(dataset, rows))]


def write_classes(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    if labels.task == "regression":
        return {"names": [], "values": [], "first_new": 0}
    pairs = zip(labels.values.tolist(), labels.names, strict=True)
    values = [value if isinstance(value, str | int | float) else name for value, name in pairs]
    return {"names": labels.names, "values": values, "first_new": labels.model_count}


def write_rows(rows: Positions) -> Any:
    return _packed(np.diff(rows, prepend=0))  # the steps between sorted rows compress well


def write_review(review: Review) -> dict[str, Any]:
    return {name: _packed(value) if isinstance(value, np.ndarray) else value for name, value in vars(review).items()}


def read_work(entries: Iterable[Entry]) -> Work:
    """A later entry overrules an earlier one."""
    work, last, lines = Work(), dict[str, Any](), list[list[Any]]()
    for entry in entries:
        last |= entry
        lines += [entry["decisions"]] if "decisions" in entry else []
        for name, rows in entry.get("groups", {}).items():
            if rows is None:
                work.groups.pop(name, None)
            else:
                work.groups[name] = _read_rows(rows)
    if not last:
        return work
    work.time, work.includes = float(last["time"]), dict(last.get("includes", {}))
    work.added = last.get("added") and tuple(last["added"])
    work.audited = _read_rows(last["audited"]) if "audited" in last else None
    work.outputs = [_read_output(classes, own) for classes, *own in zip(last["classes"], *lines, strict=True)]
    if review := last.get("review"):
        arrays = {name: review[name] and _unpacked(review[name]) for name in ("rows", "labels", "proposals")}
        work.review = Review(**review | arrays | {"place": last["place"]})
    return work


def _read_output(classes: dict[str, Any], lines: list[Any]) -> OutputWork:
    newest_first = [[_read_rows(rows), *map(_unpacked, parts)] for rows, *parts in reversed(lines)]
    every_row, *parts = map(np.concatenate, zip(*newest_first, strict=True))
    rows, places = np.unique(every_row, return_index=True)
    named = list(zip(classes["names"], classes["values"], strict=True))
    return OutputWork(rows, Decisions(*(part[places] for part in parts)), named, classes["first_new"])


def _read_rows(written: Any) -> Positions:
    return np.cumsum(_unpacked(written), dtype=np.int64)


def _packed(array: Array) -> list[Any]:
    if len(array) <= _MOST_SPELT_OUT:
        return [array.dtype.str, array.tolist()]
    return [array.dtype.str, base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()]


def _unpacked(written: list[Any]) -> Array:
    dtype, data = written
    return (
        np.array(data, dtype)
        if isinstance(data, list)
        else np.frombuffer(zlib.decompress(base64.b64decode(data)), dtype)
    )
