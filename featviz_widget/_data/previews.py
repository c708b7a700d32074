"""How a row is shown: as an image, as text, or as a line of a table."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from math import prod
from numbers import Real
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from scipy import sparse

from .._arrays import Array, Positions, dense, evenly, spans
from .._errors import InputTypeError
from .._storage.blocks import collected, subset
from .._storage.stored import STRIPE_BYTES, Stored
from .pictures import THUMBNAIL_SIDE, Pictures
from .table import Table

PREVIEW_BUDGET = 4 << 20
"""The most bytes of previews that are sent with a view. Larger data is fetched a page at a time."""

_MOST_CHARACTERS = 400
_MOST_COLUMNS = 12
_DAY = 86_400_000  # milliseconds
_YEAR = 365.2425  # days
_CHANNELS = (1, 3, 4)
_UNREADABLE = np.full((2, 2, 1), 128, np.uint8)


@dataclass(frozen=True)
class ImagePreviews:
    table: Table
    kind = "image"

    def take(self, positions: Positions) -> Iterator[Array]:
        """Those images, each as (height, width, channels) with its own values."""
        source, table = self.table.source, self.table
        if isinstance(table, Pictures):
            return (_as_image(table.thumbnail(position) or _UNREADABLE) for position in positions)
        if not isinstance(source, Stored):
            return (_as_image(source[position]) for position in positions)
        batches = spans(len(positions), max(1, STRIPE_BYTES // source.row_bytes))
        return (_as_image(image) for span in batches for image in source[positions[span]])

    @cached_property
    def _spread(self) -> list[Array]:
        return list(self.take(evenly(self.table.count, 64)))

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """The shape of a thumbnail. Images of several sizes are each fitted into a square."""
        shapes = {image.shape for image in self._spread}
        height, width = np.max(list(shapes), axis=0)[:2]
        if len(shapes) > 1:
            height = width = max(height, width)
        scale = min(1, THUMBNAIL_SIDE / max(height, width))
        channels = 1 if all(shape[2] == 1 for shape in shapes) else 3
        return max(1, round(height * scale)), max(1, round(width * scale)), channels

    @cached_property
    def _range(self) -> tuple[float, float]:
        """Black and white: a usual range that the values fill, else their own. One for all, so that rows compare."""
        if isinstance(self.table, Pictures):
            return 0, 255
        values = [image[np.isfinite(image)] for image in self._spread]
        low = min((float(part.min()) for part in values if part.size), default=0)
        high = max((float(part.max()) for part in values if part.size), default=1)
        for black, white in ((0, 1), (-1, 1), (0, 255), (0, 65535)):
            if black <= low and high <= white and high - black > (white - black) / 3 and low < white / 2:
                return black, white
        return (low, high) if high > low else (low, low + 1)

    def thumbnails(self, positions: Positions) -> Array:
        """The thumbnails of those rows, as bytes of the shape (rows, *shape)."""
        height, width, channels = self.shape
        result = np.zeros((len(positions), *self.shape), np.uint8)
        for thumbnail, pixels in zip(result, map(self._bytes, self.take(positions)), strict=True):
            if pixels.shape != self.shape:
                picture = ImageOps.pad(_picture(pixels).convert("L" if channels == 1 else "RGB"), (width, height))
                pixels = np.asarray(picture).reshape(self.shape)
            thumbnail[:] = pixels
        return result

    def whole(self, positions: Positions) -> list[Image.Image]:
        """Those images, each at its own size."""
        if isinstance(table := self.table, Pictures):
            return [table.preview(position) or _picture(_UNREADABLE) for position in positions]
        return [_picture(self._bytes(image)) for image in self.take(positions)]

    def _bytes(self, image: Array) -> Array:
        black, white = self._range
        image = np.minimum(np.fmax((image.astype(np.float32) - black) * (255 / (white - black)), 0), 255)  # NaN is 0
        if image.shape[2] == 4:
            image = 255 + (image[..., :3] - 255) * image[..., 3:] / 255
        return image.round().astype(np.uint8)

    def size(self) -> int:
        return self.table.count * int(np.prod(self.shape))

    def describe(self, positions: Positions) -> dict[str, Any]:
        return {"kind": self.kind, "shape": self.shape, "pixels": self.thumbnails(positions)}


@dataclass(frozen=True)
class TextPreviews:
    table: Table
    kind = "text"

    def take(self, positions: Positions) -> list[str]:
        cells = np.asarray(self.table.take(positions), object).ravel()
        return [_text(cell) if isinstance(cell, str | bytes) else "" for cell in cells]

    def size(self) -> int:
        if self.table.count * 4 > PREVIEW_BUDGET:
            return self.table.count * 4
        return sum(len(ascii(_shorten(text))) + 1 for text in self.take(np.arange(self.table.count)))

    def describe(self, positions: Positions) -> dict[str, Any]:
        return {"kind": self.kind, "texts": [_shorten(text) for text in self.take(positions)]}


@dataclass(frozen=True)
class TablePreviews:
    table: Table
    kind = "table"

    @cached_property
    def names(self) -> list[Any]:
        """A frame's column names; otherwise the columns' numbers."""
        if (frame := self.table.frame) is not None:
            return list(frame.columns)
        shape = self.table.source.shape if self.table.is_numbers else self.matrix(np.zeros(1, np.int64)).shape
        return list(range(prod(shape[1:])))

    @cached_property
    def _is_ragged(self) -> bool:
        return self.table.ragged_lengths() is not None

    def matrix(self, positions: Positions) -> Any:
        """Those rows of a container that is not a frame, in two dimensions."""
        taken = self.table.take(positions)
        if sparse.issparse(taken):
            return taken
        if self._is_ragged:
            return np.array([[np.array2string(np.asarray(row), threshold=40)] for row in taken], object)
        cells = taken if isinstance(taken, np.ndarray) else np.array(taken, object)
        return cells.reshape(len(positions), -1)

    def columns(self, positions: Positions, numbers: list[int]) -> list[Array]:
        """Those columns of those rows: numbers as floats with NaN for a gap, anything else as objects with None."""
        if self.table.is_numbers:
            # A block at a time and where the rows are, since they may be far wider than what is wanted of them.
            distinct, places = np.unique(positions, return_inverse=True)
            cells = collected(partial(_some_columns, numbers), subset(self.table.source, distinct))
            return [_plain(column[places]) for column in cells.T]
        if (frame := self.table.frame) is None:
            return [_plain(column) for column in dense(self.matrix(positions)[:, numbers]).T]
        return [_from_series(column) for column in frame[positions, numbers].iter_columns()]

    def measures(self, positions: Positions, numbers: list[int]) -> list[Array]:
        """Like `columns`, but with dates as years, such as 2020.5, durations as days, and times of day as hours."""
        if (frame := self.table.frame) is None:
            return [_ordered(column) for column in self.columns(positions, numbers)]
        return [_measured(column) for column in frame[positions, numbers].iter_columns()]

    def size(self) -> int:
        if self.table.is_numbers and (dtype := self.table.source.dtype).kind != "b":
            return self.table.count * min(len(self.names), _MOST_COLUMNS) * (4 if dtype == np.float32 else 8)
        some = self.describe(evenly(self.table.count, 200))["columns"]
        widths = (part.itemsize if isinstance(part, np.ndarray) else len(ascii(part)) / len(part) for part in some)
        return int(self.table.count * sum(widths))

    def describe(self, positions: Positions) -> dict[str, Any]:
        names = [str(name) for name in self.names[:_MOST_COLUMNS]]
        columns = self.columns(positions, list(range(len(names))))
        more = len(self.names) - len(names)
        if not is_positional(self.table):
            names, columns = ["index", *names], [np.asarray(self.table.index(positions), object), *columns]
        cells = [
            column if column.dtype != object else ["" if cell is None else _shorten(_text(cell)) for cell in column]
            for column in columns
        ]
        return {"kind": self.kind, "names": names, "columns": cells, "more": more}


Previews: TypeAlias = ImagePreviews | TextPreviews | TablePreviews


def parse_previews(table: Table) -> Previews:
    """Tell images and text from a table, by the shape and type of the first rows."""
    if isinstance(table, Pictures):
        return ImagePreviews(table)
    if table.is_numbers:
        return ImagePreviews(table) if _is_image(table.source.shape[1:]) else TablePreviews(table)
    frame = table.frame
    if sparse.issparse(table.source) or (frame is not None and len(frame.columns) > 1):
        return TablePreviews(table)
    taken = table.take(np.arange(min(table.count, 20)))
    first = list(taken if frame is None else np.asarray(taken)[:, 0])
    if isinstance(first[0], Image.Image) or _is_image(np.asarray(first[0], object).shape):
        return ImagePreviews(table if isinstance(table.source, np.ndarray) else Table(list(table.source), table.count))
    cells = [np.asarray(cell, object) for cell in first]
    if all(cell.size == 1 for cell in cells) and any(isinstance(cell.item(), str | bytes) for cell in cells):
        return TextPreviews(table)
    return TablePreviews(table)


def _is_image(shape: tuple[int, ...]) -> bool:
    if len(shape) == 3 and (shape[2] in _CHANNELS or shape[0] in _CHANNELS):
        shape = shape[:2] if shape[2] in _CHANNELS else shape[1:]
    return len(shape) == 2 and min(shape) >= 2


def _picture(pixels: Array) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _as_image(source: Any) -> Array:
    if isinstance(source, Image.Image) and source.mode not in ("L", "RGB", "I;16", "F"):
        source = source.convert("RGBA")
    image = np.atleast_3d(np.asarray(source))
    channels_first = image.shape[0] in _CHANNELS and (
        image.shape[2] not in _CHANNELS or image.shape[0] < image.shape[1] == image.shape[2] > 1
    )
    return np.moveaxis(image, 0, 2) if channels_first else image


def is_positional(table: Table) -> bool:
    ends = evenly(table.count, 50)
    return all(isinstance(label, Real) and label == end for label, end in zip(table.index(ends), ends, strict=True))


def _some_columns(numbers: list[int], block: Array) -> Array:
    return block.reshape(len(block), prod(block.shape[1:]))[:, numbers]


def _plain(column: Array) -> Array:
    if column.dtype.kind in "iuf":
        return column.astype(np.float32 if column.dtype == np.float32 else np.float64)
    cells = column.astype(object)
    numbers = all(cell is None or (isinstance(cell, Real) and not isinstance(cell, bool)) for cell in cells)
    return cells.astype(np.float64) if numbers else cells


def _from_series(column: Any) -> Array:
    if column.dtype.is_float():
        return column.to_numpy().astype(np.float64)
    missing = column.is_null().to_numpy().astype(bool)
    numeric = column.dtype.is_numeric()
    values = np.full(len(column), np.nan if numeric else None)
    present = (column.cast(nw.Float64) if column.dtype in (nw.Int128, nw.UInt128) else column).drop_nulls()
    values[~missing] = present.to_numpy() if numeric else np.fromiter(present.to_list(), object, len(present))
    return values


def _measured(column: Any) -> Array:
    dtype = column.dtype
    if dtype == nw.Duration:
        return _from_series(column.dt.total_milliseconds()) / _DAY
    if dtype in (nw.Datetime, nw.Date):
        return 1970 + _from_series(column.dt.timestamp("ms")) / _DAY / _YEAR
    return _from_series(column) if dtype in (nw.Categorical, nw.Enum) else _ordered(_from_series(column))


def _ordered(cells: Array) -> Array:
    """Objects as numbers, if all of them lie on a scale."""
    try:
        return np.array([_magnitude(cell) for cell in cells]) if cells.dtype == object else cells
    except TypeError:
        return cells


def _magnitude(cell: Any) -> float:
    if cell is None or cell is pd.NaT or cell is pd.NA:
        return np.nan
    if isinstance(cell, Decimal | Real) and not isinstance(cell, bool):
        return float(cell)
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds() / 86_400
    if isinstance(cell, datetime.time):
        return cell.hour + cell.minute / 60 + (cell.second + cell.microsecond / 1e6) / 3600
    if isinstance(cell, pd.Period):
        cell = cell.asfreq("us", "start").ordinal / 1000 / _DAY
    elif isinstance(cell, datetime.datetime):
        cell = (cell if cell.tzinfo else cell.replace(tzinfo=datetime.UTC)).timestamp() / 86_400
    elif isinstance(cell, datetime.date):
        cell = (cell - datetime.date(1970, 1, 1)).days
    else:
        raise InputTypeError("not on a scale")
    return 1970 + cell / _YEAR


def _text(cell: Any) -> str:
    # Through bytes, because JSON cannot carry half of a surrogate pair.
    return (cell if isinstance(cell, bytes) else str(cell).encode(errors="replace")).decode(errors="replace")


def _shorten(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"
