"""One row in full, and what the model used in it."""

import base64
import io
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image
from scipy import sparse

from .._arrays import Array, Positions
from .._data.dataset import Dataset
from .._data.previews import ImagePreviews, TablePreviews, TextPreviews, is_positional
from .._models.attribution import Attribution
from . import schema

_MOST_FIELDS = 2000
_MOST_LOSSLESS_PIXELS = 512 * 512
_BARS = 12


def describe_whole(dataset: Dataset, row: int, tokens: Any) -> schema.WholeRow:
    previews, rows = dataset.previews, np.array([row])
    text = previews.take(rows)[0] if isinstance(previews, TextPreviews) else None
    frames = [TablePreviews(each) for each in (dataset.table, dataset.extras) if each and each.frame is not None]
    cells: dict[str, Any] = {}
    total = 0
    for table in [previews] * isinstance(previews, TablePreviews) + frames:
        assert isinstance(table, TablePreviews)
        if not is_positional(table.table) and "index" not in {*cells, *table.names}:
            cells["index"], total = _cell(np.asarray(table.table.index(rows), object)), total + 1
        numbers = [number for number in _columns_of(table, rows) if str(table.names[number]) not in cells]
        total, numbers = total + len(numbers), numbers[: _MOST_FIELDS - len(cells)]
        columns = table.columns(rows, numbers) if numbers else []
        cells |= {str(table.names[number]): _cell(column) for number, column in zip(numbers, columns, strict=True)}
    return {
        "image": _data_url(previews.whole(rows)[0]) if isinstance(previews, ImagePreviews) else None,
        "text": text,
        "fields": [(name, cell) for name, cell in cells.items() if text is None or cell != text],
        "more": total - len(cells),
        "tokens": None if tokens is None else list(tokens.itertuples(index=False, name=None)),
    }


def _columns_of(table: TablePreviews, rows: Positions) -> list[int]:
    """A row's columns and cells. Of a sparse row, only those that hold something."""
    if sparse.issparse(table.table.source):
        return sorted(table.matrix(rows).nonzero()[1].tolist())
    return list(range(len(table.names)))


def _cell(column: Array) -> str | float | None:
    if column.dtype != object:
        return float(str(column[0]))  # with the digits of its own precision
    return None if column[0] is None else str(column[0]).encode(errors="replace").decode()


def _data_url(picture: Image.Image) -> str:
    kind = "png" if picture.width * picture.height <= _MOST_LOSSLESS_PIXELS else "jpeg"
    picture.convert("RGB").save(file := io.BytesIO(), kind, quality=92)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def describe_attribution(found: Attribution, dataset: Dataset, row: int) -> schema.Attribution:
    told = schema.Attribution(
        scope=found.scope,
        of=found.of,
        method=found.method,
        isEstimate=found.is_estimate,
        gap=found.gap,
        heat=None,
        words=None,
        bars=None,
    )
    if (values := found.values[..., None] if found.kind == "pixels" else _unflattened(found, dataset, row)) is not None:
        pixels = as_bytes(diverging(values))
        return told | {"heat": {"kind": "image", "shape": pixels.shape, "pixels": pixels}}
    if found.spans and isinstance(previews := dataset.previews, TextPreviews):
        return told | {"words": _pieces(previews.take(np.array([row]))[0], found.spans)}
    largest = found.to_frame().head(_BARS)[["name", "value"]]
    return told | {"bars": [(str(name), value) for name, value in largest.itertuples(index=False)]}


def _unflattened(found: Attribution, dataset: Dataset, row: int) -> Array | None:
    """The columns' values in the shape of the row's picture, if the columns are its pixels in order."""
    previews, rows = dataset.previews, np.array([row])
    if not isinstance(previews, ImagePreviews) or not dataset.table.is_numbers:
        return None
    image, cells = next(previews.take(rows)), np.ravel(dataset.table.take(rows))
    if not image.size == cells.size == found.values.size or not image.std() or not cells.std():
        return None
    return found.values.reshape(image.shape) if np.corrcoef(image.ravel(), cells)[0, 1] > 0.9999 else None


def _pieces(text: str, spans: list[tuple[int, int, float]]) -> list[tuple[str, float]]:
    """Where spans overlap, as a word and a phrase do, their values add up."""
    values = np.zeros(len(text))
    for start, stop, value in spans:
        values[start:stop] += value
    cuts = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(text)]
    return [(text[start:stop], values[start]) for start, stop in pairwise(cuts) if stop > start]


def diverging(difference: Array) -> Array:
    """Red above zero and blue below, on white."""
    signed = difference.mean(axis=2, keepdims=True)
    strength = np.abs(signed) / (np.abs(signed).max() or 1)
    return 1 - strength * (1 - np.where(signed > 0, [0.75, 0.1, 0.15], [0.1, 0.35, 0.7]))


def as_bytes(image: Array) -> Array:
    return (image.clip(0, 1) * 255).round().astype(np.uint8)
