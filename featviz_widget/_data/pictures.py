"""Rows that are image files or PIL images. A file is opened when it is needed, and only ever as an image."""

import io
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from .._arrays import Array, Mask, evenly
from .._errors import InputError
from .table import Table

_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM")  # not all of Pillow's: one of them runs Ghostscript
_FAULTS = (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError)


@dataclass(frozen=True)
class Pictures(Table):
    """`source` holds what the caller gave: paths, PIL images, or the bytes of files."""

    failed: dict[int, str] = field(default_factory=dict)  # what to call each row that has proved unreadable

    @cached_property
    def cells(self) -> list[Any]:
        return list(self.source)

    @property
    def are_files(self) -> bool:
        return not any(isinstance(cell, Image.Image) for cell in self.cells)

    def picture(self, position: int, side: int | None = None) -> Image.Image | None:
        """Upright, in the mode L or RGB; with `side`, no larger than that. None if it cannot be read."""
        cell = self.cells[position]
        try:
            if isinstance(cell, Image.Image):
                return _plain(cell, side)
            with Image.open(io.BytesIO(cell) if isinstance(cell, bytes) else os.fspath(cell), "r", _FORMATS) as opened:
                if side:
                    opened.draft(None, (side, side))
                return _plain(opened, side)
        except _FAULTS:
            self.failed[int(position)] = str(cell) if isinstance(cell, str | os.PathLike) else f"row {position}"
            return None

    @property
    def unreadable(self) -> dict[int, str]:
        return self.failed

    def complete(self) -> Mask:
        return self._readable

    @cached_property
    def _readable(self) -> Mask:
        return np.array([self.picture(position, 1) is not None for position in range(self.count)])

    def copied(self) -> Table:
        if self.are_files:
            return replace(super().copied(), failed={})  # type: ignore[call-arg]
        cells = self.cells.copy()
        for position, cell in enumerate(cells):
            with suppress(*_FAULTS, AttributeError):
                cells[position] = cell.copy()
        return replace(self, source=cells, failed={})


def _plain(image: Image.Image, side: int | None) -> Image.Image:
    image = ImageOps.exif_transpose(image) or image
    if image.mode.startswith("I") or image.mode == "F":  # which convert() would clip at 255
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode.startswith("I;16") or values.max() > 255 else 255 if values.max() > 1 else 1
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.mode not in ("L", "RGB"):
        image = image.convert("L") if image.mode in ("1", "LA") else image.convert("RGBA").convert("RGB")
    if side:
        image.thumbnail((side, side))
    return image


def as_pictures(table: Table) -> Table:
    """The same rows as `Pictures`, if they are PIL images or the paths of image files."""
    if type(table) is not Table or table.is_numbers or len(getattr(table.source, "shape", "1")) != 1:
        return table
    some = list(table.take(evenly(table.count, 50)))
    named = [cell for cell in some if isinstance(cell, str | os.PathLike) and _is_image_name(cell)]
    are_paths = 2 * len(named) > len(some) and any(map(os.path.isfile, named))
    is_pictures = are_paths or any(isinstance(cell, Image.Image) for cell in some)
    return Pictures(table.source, table.count, origin=table.origin) if is_pictures else table


def _is_image_name(path: Any) -> bool:
    return str(path).lower().endswith(_SUFFIXES)


def list_folder(folder: str | os.PathLike[str], name: str) -> tuple[list[str], Array | None]:
    """The paths of the images in a folder, sorted, and the subfolder of each, if there are any."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise InputError(
            f"{name} is {str(folder)!r}, which is not a folder. Pass a folder of images, or a list of rows."
        )
    found = [
        Path(parent, file).relative_to(root)
        for parent, _, files in os.walk(root, followlinks=True)
        for file in filter(_is_image_name, files)
    ]
    found = sorted(path for path in found if not any(part.startswith(".") for part in path.parts))
    if not found:
        raise InputError(f"The folder {str(folder)!r} holds no file that ends in {', '.join(_SUFFIXES)}.")
    labels = np.array([path.parts[0] if len(path.parts) > 1 else None for path in found], object)
    return [str(root / path) for path in found], labels if any(labels) else None
