"""The ways to give pictures to a model."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from .._arrays import Positions, listed
from .._errors import InputError
from .fed import Batches, Fed, by_shape
from .pictures import Pictures
from .streams import Signature
from .table import Table
from .tensors import libraries


def picture_feedings(table: Pictures, transform: Any, signature: Signature | None) -> Iterator[Table]:
    def fed(convert: Callable[[Iterator[Image.Image]], Batches], mode: str, note: str = "") -> Fed:
        blank = Image.new(mode, size)  # holds the place of one that is unreadable, which is then left out

        def read(rows: Positions) -> Batches:
            return convert((table.picture(row) or blank).convert(mode) for row in rows)

        return Fed(table, table.count, convert=read, note=note)

    first = next(filter(None, map(table.picture, range(table.count))), None)
    if first is None:
        raise InputError(f"None of the pictures can be read: {listed(list(table.unreadable.values()), 3)}.")
    size = first.size
    modes = ("L", "RGB") if first.mode == "L" and not table.are_files else ("RGB", "L")
    if "transformers" in libraries(transform):
        yield fed(lambda pictures: by_shape(transform(images=each, return_tensors="np") for each in pictures), "RGB")
    elif transform is not None:
        yield from (fed(lambda pictures: by_shape(map(transform, pictures)), mode) for mode in modes)
        if table.are_files:  # for a transform that opens the file itself
            yield Fed(
                table,
                table.count,
                convert=lambda rows: by_shape(map(transform, table.take(rows))),
                absent=~table.complete(),
            )
    else:
        if not (signature and table.are_files) or signature.takes_text:
            yield table
        for mode in modes:
            if signature:
                yield fed(partial(_pixels, signature, size), mode, _convention(signature))
            else:
                yield fed(lambda pictures: _whole(list(pictures)), mode)


def _pixels(signature: Signature, usual: tuple[int, int], pictures: Iterable[Image.Image]) -> Batches:
    """As each framework's own loader gives them."""
    if not signature.packed:
        return by_shape(np.atleast_3d(np.asarray(each, np.float32)).transpose(2, 0, 1) / 255 for each in pictures)
    height, width, *channels = signature.shape if len(signature.shape) > 1 else (*usual[::-1], None)
    sized = (each.resize((width or each.width, height or each.height), Image.Resampling.BILINEAR) for each in pictures)
    return by_shape((np.atleast_3d if channels else np.asarray)(np.asarray(each, np.float32)) for each in sized)


def _convention(signature: Signature) -> str:
    how = "from 0 to 255, at its input's size" if signature.packed else "from 0 to 1, at their own size"
    return f"The model was given the pictures' values {how}. If it was trained on others, pass transform=."


def _whole(batch: list[Any]) -> Batches:
    return [(np.arange(len(batch)), batch)]
