"""The image files in a folder, with its subfolders as their labels.

Links are followed, unless they lead back up. Relative paths still hold after `os.chdir`.

- a file goes after the view was made: a warning names the first. It is left out of new epochs, and keeps any
  thumbnail that was made of it
- the whole folder goes: `record` raises an error, until the folder is back
- a subfolder's name is not UTF-8: its label has escapes. Paths stay as they are
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._errors import InputError

_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def is_image_name(path: Any) -> bool:
    return str(path).lower().endswith(_SUFFIXES)


def printable(path: str | os.PathLike[str]) -> str:
    """The name with an escape for each byte that is not UTF-8, which neither JSON nor Arrow can hold."""
    return os.fsencode(path).decode(errors="backslashreplace")


def list_folder(folder: str | os.PathLike[str], name: str) -> tuple[list[str], Array | None]:
    """The paths of the images in a folder, sorted, and the subfolder of each, if there are any."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise InputError(
            f"{name} is {str(folder)!r}, which is not a folder. Pass a folder of images, or a list of rows."
        )
    if not (found := [path.relative_to(root) for path in _images(root, ())]):
        raise InputError(f"The folder {str(folder)!r} holds no file that ends in {', '.join(_SUFFIXES)}.")
    labels = np.array([printable(path.parts[0]) if len(path.parts) > 1 else None for path in found], object)
    return [str(root / path) for path in found], labels if any(labels) else None


def _images(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, except one that leads back to a folder `above`, or to one that holds it."""
    real = folder.resolve()
    if any(each.is_relative_to(real) for each in above):
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted((entry.name, os.path.isdir(entry)) for entry in entries if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(
            f"The folder {printable(folder)!r} cannot be read ({error.strerror}), so its pictures would be missing. "
            "Make it readable, or pass a list of paths."
        ) from error
    for name, is_folder in names:
        if is_folder:
            yield from _images(folder / name, (*above, real))
        elif is_image_name(name):
            yield folder / name
