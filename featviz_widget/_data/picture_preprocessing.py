"""The ways to give pictures to a model: each is what one of the frameworks' loaders hands over.

A PyTorch model that does not take RGB gets the file's own channels. A 16-bit PNG for Keras is scaled to 8 bits, as by
its loader. What each kind of `transform` is given:

- torchvision's: the picture in RGB, as from `ImageFolder`; or in the file's own mode, if only that works
- a function: likewise. One that makes the same shape from either, as when it lays a background, gets the file's own
  mode. One that opens the file itself gets the path
- a Hugging Face processor: the picture upright and in RGB, as from Hugging Face's own loaders

Otherwise a photo is not turned by its EXIF tag, and 16 bits stay 16. Your own PIL images are given as they are, or in
RGB if only that works, and a `datasets.Dataset` gives its pictures as it decodes them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from .._arrays import Array, Positions
from .._errors import InputError
from .pictures import Pictures, is_deep
from .preprocessed import Batches, PreprocessedTable, by_shape
from .streams import Signature
from .table import Table
from .tensors import libraries

Transform = Callable[[Image.Image], Any]


@dataclass(frozen=True)
class PreprocessedPictures(PreprocessedTable):
    """Pictures that reach the model as they are stored, unless `prepare` turns them."""

    prepare: Transform | None = None

    def upright(self, position: int, values: Array) -> Array:
        """A value for each pixel of one row's input, turned as its preview is."""
        picture = self.source.as_opened(position)
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        if orientation == 1 or (self.prepare and _turns_upright(self.prepare, picture)):
            return values
        places = Image.fromarray(np.arange(values.size, dtype=np.int32).reshape(values.shape))
        places.getexif()[ExifTags.Base.Orientation] = orientation
        return values.ravel()[np.asarray(ImageOps.exif_transpose(places))]


def _turns_upright(prepare: Transform, picture: Image.Image) -> bool:
    inputs = by_shape(map(prepare, (ImageOps.exif_transpose(picture), picture)))
    if len(inputs) > 1:
        return False
    batch = inputs[0][1]
    parts = batch.values() if isinstance(batch, dict) else batch if isinstance(batch, tuple) else [batch]
    return all(np.array_equal(*part) for part in parts)


def candidate_picture_inputs(table: Pictures, transform: Any, signature: Signature | None) -> Iterator[Table]:
    if "transformers" in libraries(transform):
        yield _preprocessed(table, partial(_processed, transform, table.are_files))
    elif transform is not None:
        yield from (_preprocessed(table, prepare) for prepare in _in_likely_modes(table, transform))
        if table.are_files:
            yield _preprocessed_paths(table, transform)
    elif signature is None:
        yield table
        yield _as_picture_lists(table)
    elif signature.takes_text:  # it opens the files itself
        yield table
    elif signature.packed:
        from .keras_pictures import keras_loader

        load = keras_loader(table, signature.shape)
        yield PreprocessedPictures(
            table, table.count, convert=lambda rows: by_shape(map(load, rows)), batch_numbers=table.batch_numbers
        )
    else:
        yield from (_preprocessed(table, prepare) for prepare in _in_likely_modes(table, _to_tensor))


def _preprocessed(table: Pictures, prepare: Transform) -> PreprocessedPictures:
    def convert(rows: Positions) -> Batches:
        return by_shape(prepare(table.as_opened(row)) for row in rows)

    return PreprocessedPictures(table, table.count, convert=convert, prepare=prepare, batch_numbers=table.batch_numbers)


def _in_likely_modes(table: Pictures, transform: Transform) -> list[Transform]:
    """The transform on RGB, as from `ImageFolder`, and on the file's own mode, with the likelier first."""
    is_torchvision = transform is _to_tensor or "torchvision" in libraries(transform)
    in_rgb = partial(_in_rgb if is_torchvision else _in_rgb_if_needed, transform)
    is_loaded = not table.are_files or table.own_decoding is not None
    return [transform, in_rgb] if is_loaded else [in_rgb, transform]


def _in_rgb(transform: Transform, picture: Image.Image) -> Any:
    return transform(picture if picture.mode == "RGB" or is_deep(picture) else picture.convert("RGB"))


def _in_rgb_if_needed(transform: Transform, picture: Image.Image) -> Any:
    """Transform the picture in RGB, or in its own mode if that gives the same shape: it may lay a background."""
    of_rgb = _in_rgb(transform, picture)
    if picture.mode == "RGB" or is_deep(picture):
        return of_rgb
    try:
        of_own_mode = transform(picture)
    except Exception:  # it was written for RGB
        return of_rgb
    return of_own_mode if len(by_shape([of_rgb, of_own_mode])) == 1 else of_rgb


def _to_tensor(picture: Image.Image) -> Array:
    """Convert a picture as torchvision's `ToTensor` does."""
    if is_deep(picture):
        raise InputError(
            f"The pictures have more than 8 bits (mode {picture.mode}), and only you know how they were scaled. Call "
            'explore(model, X, y, transform=lambda picture: np.asarray(picture, "float32")[None] / 65535), '
            "with your own scale."
        )
    values = np.asarray(picture.convert("L") if picture.mode == "1" else picture, np.float32)
    return np.atleast_3d(values).transpose(2, 0, 1) / 255


def _processed(processor: Any, is_file: bool, picture: Image.Image) -> Any:
    """A Hugging Face processor's output. A file is first turned upright, as by that library's own loaders."""
    picture = ImageOps.exif_transpose(picture) if is_file else picture
    return processor(images=picture.convert("RGB"), return_tensors="np")


def _preprocessed_paths(table: Pictures, transform: Callable[[Any], Any]) -> PreprocessedPictures:
    """The inputs from a transform that is given each path, and opens the file itself."""
    readable = table.complete()

    def given(row: int) -> Any:
        cell, path = table.cells[row], table.path(row)
        return cell if path is None else path if isinstance(cell, str) else type(cell)(path)

    def convert(rows: Positions) -> Batches:
        rows = np.where(readable[rows], rows, readable.argmax())
        return by_shape(transform(given(row)) for row in rows)

    return PreprocessedPictures(table, table.count, convert=convert, absent=~readable)


def _as_picture_lists(table: Pictures) -> PreprocessedTable:
    """The inputs for a model that takes a list of PIL images."""

    def convert(rows: Positions) -> Batches:
        return [(np.arange(len(rows)), [_in_rgb(lambda picture: picture, table.as_opened(row)) for row in rows])]

    return PreprocessedTable(table, table.count, convert=convert)
