"""Python objects as Arrow columns, and back. Nothing is pickled, and a file cannot name a class to build.

An Arrow column has one type, so the cells are sorted by theirs. A cell that Arrow would round, overflow or turn into
another type is split into parts, which are stored in the same way.

The `groups` each have a `kind`. With more than one, `order` gives each cell's group.

A group of `str`, `bytes`, `int`, `float`, `bool` or `date` is one `arrow` column. Eight texts or numbers or fewer are
a `json` list, and so are those that Arrow refuses, such as integers past 64 bits. A cell of any other kind is split:
`parts` holds the parts of all the cells, again as objects, and `lengths` how many each cell has.

- `none`, `na`, `nat`: none
- `list`, `tuple`, `set`, `frozenset`, `dict`: the items
- `decimal`, `uuid`, `bytearray`: its text, its hexadecimal digits, its bytes
- `complex`, `fraction`: its two numbers
- `timedelta`: days, seconds, microseconds
- `time`: hour, minute, second, microsecond, zone, fold
- `datetime`: date, time, offset from UTC, zone
- `timestamp`, `duration`: pandas: NumPy's value, and a timestamp's offset and zone
- `period`, `interval`: ordinal and frequency; left, right and closed
- `array`, `scalar`: NumPy: shape, dtype, and the bytes or a list of objects
- `zone`: `"zoneinfo"`, `"pytz"` or `"dateutil"` and a name; `"fixed"`, an offset and perhaps a name; `"tzoffset"`, a
  name and an offset; `"tzutc"`; `"tzlocal"`

`save` warns of what is left: an object of any other class is kept as its text, a time in any other zone as its
instant, and an index whose frequency has no name (business days with holidays, say) without that frequency.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from dateutil import tz

from .._arrays import Array
from .arrow_streams import flat_column, to_arrow

_MOST_IN_JSON = 8  # texts or numbers, so that a file of arrays needs no Arrow
_IN_JSON = ("str", "int", "float", "bool")
_IN_ARROW = {
    str: "large_string",
    bytes: "large_binary",
    int: "int64",
    float: "float64",
    bool: "bool",
    dt.date: "date32",
}


def _zone_parts(zone: Any) -> list[Any]:
    """The library of a time zone, and its name there. The list is empty for a zone that has no name."""
    if type(zone) is dt.timezone:
        return ["fixed", *zone.__getinitargs__()]  # type: ignore[attr-defined]
    if type(zone) is ZoneInfo and zone.key:
        return ["zoneinfo", zone.key]
    if type(zone).__module__.startswith("pytz"):
        return ["pytz", zone.zone] if zone.zone else ["fixed", zone.utcoffset(None)]
    if type(zone) is tz.tzoffset:
        return ["tzoffset", zone.tzname(None), zone.utcoffset(None)]
    if type(zone) in (tz.tzutc, tz.tzlocal):
        return [type(zone).__name__]
    if isinstance(zone, tz.tzfile) and tz.gettz(name := vars(zone)["_filename"].rpartition("zoneinfo/")[2]):
        return ["dateutil", name]
    return []


_ZONES: dict[str, Callable[..., Any]] = {
    "fixed": dt.timezone,
    "zoneinfo": ZoneInfo,
    "pytz": lambda name: import_module("pytz").timezone(name) if find_spec("pytz") else ZoneInfo(name),
    "tzoffset": tz.tzoffset,
    "tzutc": tz.tzutc,
    "tzlocal": tz.tzlocal,
    "dateutil": lambda name: tz.gettz(name) or ZoneInfo(name),
}


def _datetime(day: dt.date, time: dt.time, offset: dt.timedelta | None, zone: Any) -> dt.datetime:
    moment = dt.datetime.combine(day, time, None if offset is None else dt.timezone(offset))
    if zone is None:
        return moment
    # Converting would move a time that the clocks skipped, but is the only way to give pytz its offset.
    zoned = moment.replace(tzinfo=zone)
    return zoned if zoned.utcoffset() == offset else moment.astimezone(zone)


def _timestamp(instant: np.datetime64, offset: dt.timedelta | None, zone: Any) -> Any:
    moment = pd.Timestamp(instant)
    return moment if offset is None else moment.tz_localize("UTC").tz_convert(zone or dt.timezone(offset))


def _array_parts(array: Array) -> list[Any]:
    return [array.shape, array.dtype.str, list(array.flat) if array.dtype == object else array.tobytes()]


def _array(shape: tuple[int, ...], dtype: str, data: Any) -> Array:
    return (np.fromiter(data, object) if isinstance(data, list) else np.frombuffer(data, dtype).copy()).reshape(shape)


# Each kind's name in a file: its type, a cell's parts, and the cell from those parts.
_SPLIT: dict[str, tuple[type, Callable[[Any], Iterable[Any]], Callable[..., Any]]] = {
    "none": (type(None), lambda _: (), lambda: None),
    "na": (type(pd.NA), lambda _: (), lambda: pd.NA),
    "nat": (type(pd.NaT), lambda _: (), lambda: pd.NaT),
    "list": (list, iter, lambda *items: list(items)),
    "tuple": (tuple, iter, lambda *items: items),
    "set": (set, iter, lambda *items: set(items)),
    "frozenset": (frozenset, iter, lambda *items: frozenset(items)),
    "dict": (dict, dict.items, lambda *items: dict(items)),
    "bytearray": (bytearray, lambda cell: [bytes(cell)], lambda data: bytearray(memoryview(data))),
    "complex": (complex, lambda cell: (cell.real, cell.imag), complex),
    "decimal": (Decimal, lambda cell: [str(cell)], Decimal),
    "fraction": (Fraction, Fraction.as_integer_ratio, Fraction),
    "uuid": (UUID, lambda cell: [cell.hex], UUID),
    "timedelta": (dt.timedelta, lambda cell: (cell.days, cell.seconds, cell.microseconds), dt.timedelta),
    "time": (
        dt.time,
        lambda cell: (cell.hour, cell.minute, cell.second, cell.microsecond, cell.tzinfo, cell.fold),
        lambda *parts: dt.time(*parts[:5], fold=parts[5]),
    ),
    "datetime": (dt.datetime, lambda cell: (cell.date(), cell.time(), cell.utcoffset(), cell.tzinfo), _datetime),
    "zone": (dt.tzinfo, _zone_parts, lambda *parts: _ZONES[parts[0]](*parts[1:]) if parts else None),
    "timestamp": (pd.Timestamp, lambda cell: (cell.asm8, cell.utcoffset(), cell.tzinfo), _timestamp),
    "duration": (pd.Timedelta, lambda cell: [cell.asm8], pd.Timedelta),
    "period": (pd.Period, lambda cell: (cell.ordinal, cell.freqstr), lambda at, freq: pd.Period(ordinal=at, freq=freq)),
    "interval": (pd.Interval, lambda cell: (cell.left, cell.right, cell.closed), pd.Interval),
    "array": (np.ndarray, _array_parts, _array),
    "scalar": (np.generic, lambda cell: _array_parts(np.array([cell])), lambda *parts: _array(*parts)[0]),
}
_KINDS = {kind: kind.__name__ for kind in _IN_ARROW} | {kind: name for name, (kind, _, _) in _SPLIT.items()}


def _kind(cell: Any, losses: set[str]) -> str:
    if isinstance(cell, np.ndarray | np.generic) and cell.dtype.kind in "biufcmMSUO":
        return "array" if isinstance(cell, np.ndarray) else "scalar"
    if isinstance(cell, dt.tzinfo):
        if not _zone_parts(cell):
            losses.add(f"times in the zone {cell!r} keep their instants, but not that zone")
        return "zone"
    losses.add(f"objects of the type {type(cell).__name__} are kept as their text")
    return "text"


def store_objects(cells: Iterable[Any], losses: set[str]) -> dict[str, Any]:
    """A description of anything that will not load as it was is added to `losses`."""
    groups: dict[str, list[Any]] = defaultdict(list)
    kinds = []
    for cell in cells:
        kind = _KINDS.get(type(cell), "array")
        if kind == "array":  # or a type that is not known: both need a closer look
            kind = _kind(cell, losses)
        kinds.append(kind)
        groups[kind].append(cell)
    numbers = {kind: number for number, kind in enumerate(groups)}
    order = np.fromiter(map(numbers.__getitem__, kinds), np.uint8) if len(groups) > 1 else None
    return {"groups": [_store_group(kind, group, losses) for kind, group in groups.items()], "order": order}


def _store_group(kind: str, cells: list[Any], losses: set[str]) -> dict[str, Any]:
    if kind in _SPLIT:
        parts = [tuple(_SPLIT[kind][1](cell)) for cell in cells]
        lengths = np.fromiter(map(len, parts), np.int64)
        lengths = lengths.astype(np.min_scalar_type(lengths.max()))
        return {"kind": kind, "lengths": lengths, "parts": store_objects(chain.from_iterable(parts), losses)}
    if kind == "text":
        kind, cells = "str", [str.__str__(str(cell)) for cell in cells]
    if kind not in _IN_JSON or len(cells) > _MOST_IN_JSON:
        try:
            return {"kind": kind, "arrow": to_arrow(cells, _IN_ARROW[type(cells[0])])}
        except (OverflowError, UnicodeEncodeError):
            pass  # JSON has integers of any size, and text with half of a surrogate pair
    return {"kind": kind, "json": cells}


def restore_objects(stored: dict[str, Any]) -> list[Any]:
    groups = [_restore_group(group) for group in stored["groups"]]
    if stored["order"] is None:
        return groups[0] if groups else []
    remaining = list(map(iter, groups))
    return [next(remaining[number]) for number in stored["order"].tolist()]


def _restore_group(stored: dict[str, Any]) -> list[Any]:
    if stored["kind"] not in _SPLIT:
        return stored["json"] if "json" in stored else flat_column(stored["arrow"]).to_pylist()
    join, parts = _SPLIT[stored["kind"]][2], iter(restore_objects(stored["parts"]))
    return [join(*islice(parts, length)) for length in stored["lengths"].tolist()]
