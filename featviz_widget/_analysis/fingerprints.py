"""Each row as a key that only its exact copies share, and as a point that its near copies lie beside."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from .._arrays import Array, Positions, dense, spans
from .._data.dataset import Dataset
from .._data.pictures import Pictures
from .._data.previews import ImagePreviews, TablePreviews, TextPreviews, parse_previews
from .._data.table import Table
from .._projection.space import sample
from .words import are_phrases, split_words

_WIDTH = 256  # of a point, at most
_SIDE = 16  # of a picture, made small
_MIXED_UNITS = 32  # columns. With more, none is scaled up past the median one, as a pixel at the edge would be
_BLOCK_VALUES = 1 << 20


def fingerprints(table: Table, rows: Positions) -> tuple[Array, Array]:
    """A 64-bit key and a float32 point for each row."""
    previews = parse_previews(table)
    if isinstance(previews, ImagePreviews):
        return _of_pictures(previews, rows)
    if isinstance(previews, TextPreviews):
        return _of_texts(previews.take(rows))
    if sparse.issparse(table.source):
        matrix = sparse.csr_matrix(previews.matrix(rows), dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        parts = zip(*(np.split(each, matrix.indptr[1:-1]) for each in (matrix.indices, matrix.data)), strict=True)
        keys = _keys(columns.tobytes() + values.tobytes() for columns, values in parts)
        return keys, _compress_extremes(_hash_columns(matrix) / (np.median(np.abs(matrix.data)) if matrix.nnz else 1))
    if table.is_numbers:
        return _of_numbers(previews, rows)
    if table.ragged_lengths() is not None:  # such as tokens
        return _of_texts([" ".join(map(str, np.ravel(row))) for row in table.take(rows)])
    return _of_columns(previews, rows)


def column_points(dataset: Dataset, rows: Positions) -> Array | None:
    """The rows' points, if X is a table of ordinary columns with something in them to compare."""
    table = dataset.table.shown
    if dataset.lacks_X or sparse.issparse(table.source) or parse_previews(table).kind != "table":
        return None
    points = fingerprints(table, rows)[1]
    return points if points.shape[1] else None


def _keys(items: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(blake2b(item, digest_size=8).digest() for item in items), np.uint64).copy()


def _of_texts(texts: list[str]) -> tuple[Array, Array]:
    """A text's point counts its words and pairs of words, in any case of letters."""
    counter = HashingVectorizer(
        n_features=_WIDTH, tokenizer=split_words, token_pattern=None, ngram_range=(1, 2), dtype=np.float32
    )
    return _keys(text.encode() for text in texts), counter.transform(texts).toarray()


def _of_pictures(images: ImagePreviews, rows: Positions) -> tuple[Array, Array]:
    height, width, channels = images.shape
    size, keys, points = (min(width, _SIDE), min(height, _SIDE)), [], []
    for span in spans(len(rows), 1024, "Reading pictures"):
        pixels = images.thumbnails(rows[span])
        keys.append(_keys(map(bytes, pixels.reshape(len(pixels), -1))))
        pictures = (Image.fromarray(each[..., 0] if channels == 1 else each) for each in pixels)
        small = np.array([each.resize(size, Image.Resampling.BILINEAR) for each in pictures], np.float32)
        small = small.reshape(len(pixels), -1)
        points.append(_hash_columns(small - 0.75 * small.mean(axis=1, keepdims=True)))  # brightness counts for little
    rough, placed = np.concatenate(keys), np.concatenate(points)
    # Only where the thumbnails are the same is it worth reading the pictures whole.
    if len(alike := np.flatnonzero(pd.Series(rough).duplicated(keep=False))):
        exact, clear = np.empty(len(alike), np.uint64), np.zeros((len(alike), size[1], size[0]), np.float32)
        for number, pixels in enumerate(_whole_pixels(images, rows[alike])):
            exact[number] = _keys([str(pixels.shape).encode() + pixels.tobytes()])[0]
            if pixels.shape[2] == 4 and (alpha := np.nan_to_num(pixels[..., 3].astype(np.float32))).any():
                clearness = Image.fromarray(255 - 255 * alpha / alpha.max())
                clear[number] = np.asarray(clearness.resize(size, Image.Resampling.BILINEAR))
        # A thumbnail is drawn on white, so white drawings on transparency differ in nothing but their opacity.
        differ = pd.Series(exact).groupby(rough[alike]).transform("nunique").to_numpy() > 1
        placed[alike[differ], : size[0] * size[1]] += clear[differ].reshape(-1, size[0] * size[1])
        rough[alike] = exact
    return rough, placed


def _whole_pixels(images: ImagePreviews, rows: Positions) -> Iterator[Array]:
    """Each picture as (height, width, channels) at its own size, with its transparency."""
    if not isinstance(table := images.table, Pictures):
        return images.take(rows)
    shown = (table.with_transparency(row) or images.whole(np.array([row]))[0] for row in rows)
    return (np.atleast_3d(np.asarray(picture)) for picture in shown)


def _of_numbers(previews: TablePreviews, rows: Positions) -> tuple[Array, Array]:
    width = len(previews.names)
    centre, scale = _scales(previews.matrix(sample(rows, int(np.clip(_BLOCK_VALUES // width, 256, 4096)))))
    keys, points = np.empty(len(rows), np.uint64), np.empty((len(rows), min(width, _WIDTH)), np.float32)
    for span in spans(len(rows), max(1, _BLOCK_VALUES // width)):
        block = previews.matrix(rows[span])
        keys[span] = _keys(row.tobytes() for row in block + 0)  # which makes -0.0 into 0.0
        points[span] = _hash_columns(_compress_extremes((block - centre) / scale))
    return keys, points


def _of_columns(previews: TablePreviews, rows: Positions) -> tuple[Array, Array]:
    numbers = list(range(len(previews.names)))
    frame = previews.table.frame
    cells = pd.DataFrame(previews.matrix(rows)) if frame is None else frame[rows].to_pandas()
    texts = {name: str for name, kind in zip(numbers, cells.dtypes, strict=True) if kind.kind not in "biufMm"}
    keys = pd.util.hash_pandas_object(cells.set_axis(numbers, axis=1).astype(texts), index=False).to_numpy()
    parts = []
    for column in previews.measures(rows, numbers):
        if column.dtype != object:
            centre, scale = _scales(column[:, None])
            parts.append(_compress_extremes((column[:, None] - centre) / scale))
            continue
        spelled = ["" if cell is None else str(cell) for cell in column]
        codes, levels = pd.factorize(np.array(spelled, object))
        if len(levels) > len(rows) / 10 and are_phrases(levels):
            parts.append(_of_texts(spelled)[1])
        elif len(levels) < 0.9 * len(rows):  # otherwise it is an identifier, which a copy need not share
            parts.append(_hash_columns(sparse.identity(len(levels), np.float32, "csr")[codes], 32))
    return keys, _hash_columns(np.hstack(parts or [np.zeros((len(rows), 0))]).astype(np.float32))


def _scales(some: Array) -> tuple[Array, Array]:
    """Each column's centre and spread, which its most extreme cells do not move."""
    cells = pd.DataFrame(np.where(np.isfinite(some), some, np.nan), dtype=np.float64)
    low, centre, high = cells.quantile([0.01, 0.5, 0.99], interpolation="nearest").fillna(0).to_numpy()
    with np.errstate(over="ignore", invalid="ignore"):
        spread = pd.DataFrame(np.clip(cells.to_numpy(), low, high)).std().to_numpy()
    is_varied = spread > 0
    usual = np.median(spread[is_varied]) if is_varied.any() else 1
    least = usual if len(spread) > _MIXED_UNITS else 0
    return centre, np.where(is_varied, np.maximum(spread, least), usual)


def _compress_extremes(values: Array) -> Array:
    """Shrink far values logarithmically, and replace a gap by an unusual value."""
    values = np.array(values, np.float64)
    if (odd := ~(np.abs(values) <= 20)).any():
        far = np.nan_to_num(values[odd], nan=-4.0)
        values[odd] = np.where(np.abs(far) > 20, np.sign(far) * (20 + np.log(np.abs(far) / 20)), far)
    return values.astype(np.float32)


def _hash_columns(points: Any, width: int = _WIDTH) -> Array:
    """Reduce to at most `width` columns by feature hashing, which nearly keeps distances."""
    if (count := points.shape[1]) <= width:
        return dense(points)
    random = np.random.default_rng(0)
    places, signs = random.permutation(count) % width, random.choice(np.array([-1, 1], np.float32), count)
    return dense(points @ sparse.csr_matrix((signs, places, np.arange(count + 1)), (count, width)))
