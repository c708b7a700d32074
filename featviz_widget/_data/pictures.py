"""Rows that are image files or PIL images. A file is opened when it is needed, and only ever as an image."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image, ImageOps

from .._arrays import Mask, evenly, listed
from .._errors import FeatvizError, InputError
from .._warn import warn
from .folders import is_image_name, printable
from .picture_cache import PictureCache
from .table import Table

Decoded = TypeVar("Decoded")
Content = bytes | Image.Image
"""A file's content, or a picture that the caller has opened."""

THUMBNAIL_SIDE = 64

_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM")  # not all of Pillow's: one of them runs Ghostscript
_FAULTS = (OSError, ValueError, SyntaxError, TypeError, EOFError, Image.DecompressionBombError)


@dataclass(frozen=True)
class Pictures(Table):
    """`source` holds what the caller gave: paths, PIL images, or the bytes of files."""

    failed: dict[int, str] = field(default_factory=dict)  # what to call each row that could not be read last time
    working_folder: str = field(default_factory=os.getcwd)  # where relative paths start, even after a chdir
    cache: PictureCache = field(default_factory=PictureCache)
    own_decoding: Callable[[Image.Image], Image.Image] | None = None  # what their data set does on opening each

    @cached_property
    def cells(self) -> list[Any]:
        return list(self.source)

    @cached_property
    def are_files(self) -> bool:
        return not any(isinstance(cell, Image.Image) for cell in self.cells)

    def path(self, position: int) -> str | None:
        """A row's absolute path, or None if the row is not a path."""
        cell = self.cells[position]
        return os.path.join(self.working_folder, cell) if _is_path(cell) else None

    def moved_to(self, working_folder: str) -> "Pictures":
        """The same files, by paths that hold in another working folder."""
        if working_folder == self.working_folder:
            return self
        cells = [self.path(position) or cell for position, cell in enumerate(self.cells)]
        return replace(self, source=cells, working_folder=working_folder)

    def as_opened(self, position: int) -> Image.Image:
        """A picture for the model, as `Image.open` or its data set gives it: not turned, and in its own mode."""
        return self.decoded(position, self._opened)

    def _opened(self, content: Content) -> Image.Image:
        picture = opened(content)
        picture.load()
        if picture is content:
            picture = picture.copy()  # a transform may work in place
        return self.own_decoding(picture) if self.own_decoding else picture

    def decoded(self, position: int, decode: Callable[[Content], Decoded]) -> Decoded:
        """A picture decoded for the model. If it is unreadable, another takes its place and the row is left out."""
        if (found := self._read(position, decode)) is not None:
            return found
        for other in chain(self._place_holder, range(self.count)):
            if (found := self._read(other, decode, warns=False)) is not None:
                self._place_holder[:] = [other]
                return found
        names = listed([self.failed[row] for row in sorted(self.failed)], 3)
        raise InputError(f"None of the pictures can be read: {names}. If their folder has moved, put it back.")

    @cached_property
    def _place_holder(self) -> list[int]:
        """Holds the position of the picture that last stood in for an unreadable one, if any did."""
        return []

    def preview(self, position: int) -> Image.Image | None:
        """A picture to show: upright, over white, in the mode L or RGB. A file that has gone gives its thumbnail."""
        return self._read(position, _for_display) or self.cache.thumbnail(self.path(position))

    def with_transparency(self, position: int) -> Image.Image | None:
        """A picture in the mode RGBA, if any of it is transparent."""
        picture = self._read(position, _as_rgba)
        return picture if picture and np.asarray(picture)[..., 3].min() < 255 else None

    def thumbnail(self, position: int) -> Image.Image | None:
        """A small `preview`. None if it cannot be read, and never could."""
        path = self.path(position)
        if (small := self._read(position, partial(_for_display, side=THUMBNAIL_SIDE))) is None:
            return self.cache.thumbnail(path)
        if path:
            self.cache.keep_thumbnail(path, small)
        return small

    def _read(self, position: int, decode: Callable[[Content], Decoded], warns: bool = True) -> Decoded | None:
        cell, path = self.cells[position], self.path(position)
        try:
            found = decode(Path(path).read_bytes() if path else cell)
        except FeatvizError:
            raise
        except _FAULTS:
            name = self.failed[int(position)] = printable(cell) if path else f"row {position}"
            if path and warns and self.cache.is_first_loss(path):
                warn(
                    f"The picture {name!r} can no longer be read. It and any others that have gone keep the "
                    "previews that were made of them, and are left out of new epochs."
                )
            return None
        self.failed.pop(int(position), None)
        if path:
            self.cache.add(path)
        return found

    @property
    def unreadable(self) -> dict[int, str]:
        return self.failed

    def complete(self) -> Mask:
        return self._readable

    @cached_property
    def _readable(self) -> Mask:
        smallest = partial(_for_display, side=1)
        return np.array([self._read(position, smallest) is not None for position in range(self.count)])

    def copied(self) -> Table:
        if self.are_files:
            return replace(super().copied(), failed={})  # type: ignore[call-arg]
        cells = self.cells.copy()
        for position, cell in enumerate(cells):
            with suppress(*_FAULTS, AttributeError):
                cells[position] = cell.copy()
        return replace(self, source=cells, failed={})


def _is_path(cell: Any) -> bool:
    return isinstance(cell, str | os.PathLike)


def opened(content: Content) -> Image.Image:
    """Open a row's picture. Only a file's header is read at this point."""
    return content if isinstance(content, Image.Image) else Image.open(io.BytesIO(content), "r", _FORMATS)


def is_deep(picture: Image.Image) -> bool:
    """Whether it has more than 8 bits, which `convert` would clip at 255."""
    return picture.mode.startswith("I") or picture.mode == "F"


def as_datasets_decodes(mode: str | None, picture: Image.Image) -> Image.Image:
    """Hugging Face's `datasets` turns a picture upright, and gives it the mode of its column."""
    ImageOps.exif_transpose(picture, in_place=True)
    return picture.convert(mode) if mode and mode != picture.mode else picture


def _as_rgba(content: Content) -> Image.Image:
    return ImageOps.exif_transpose(opened(content)).convert("RGBA")


def _for_display(content: Content, side: int | None = None) -> Image.Image:
    picture = opened(content)
    if side and picture is not content:
        picture.draft(None, (side, side))
    picture = ImageOps.exif_transpose(picture)  # always a copy
    if is_deep(picture):
        values = np.nan_to_num(np.asarray(picture, np.float32))
        white = 65535 if picture.mode.startswith("I;16") or values.max() > 255 else 255 if values.max() > 1 else 1
        picture = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert(mode)
    if side:
        picture.thumbnail((side, side))
    return picture


def as_pictures(table: Table) -> Table:
    """The same rows as `Pictures`, if they are PIL images or the paths of image files."""
    if type(table) is not Table or table.is_numbers or len(getattr(table.source, "shape", "1")) != 1:
        return table
    some = list(table.take(evenly(table.count, 50)))
    named = [cell for cell in some if _is_path(cell) and is_image_name(cell)]
    are_paths = 2 * len(named) > len(some) and any(map(os.path.isfile, named))
    if not are_paths and not any(isinstance(cell, Image.Image) for cell in some):
        return table
    return Pictures(table.source, table.count, origin=table.origin, batch_numbers=table.batch_numbers)
