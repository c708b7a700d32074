"""Pictures as `keras.utils.image_dataset_from_directory` loads them: from 0 to 255, at the size of the input."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import keras
import numpy as np
from PIL import Image

from .._arrays import Array
from .._errors import InputError
from .pictures import Content, Pictures, is_deep, opened
from .tensors import to_array

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_TENSORFLOW_FORMATS = ("JPEG", "MPO", "PNG", "GIF", "BMP")


def keras_loader(table: Pictures, shape: tuple[int | None, ...]) -> Callable[[int], Array]:
    """A function that loads a row's picture as Keras does, at the model's input shape if it has one."""
    is_channels_first = keras.config.image_data_format() == "channels_first"
    sides = (*shape[1:], shape[0]) if is_channels_first and len(shape) == 3 else shape
    height, width, channels = (*sides, 1) if len(sides) == 2 else sides if len(sides) == 3 else (None, None, None)
    channels = channels or 3
    if len(shape) == 1 or len(shape) > 3 or channels not in _MODES:
        raise InputError(
            f"The model takes rows of the shape {shape}, which is not a picture's. "
            "Call explore(model, X, y, transform=f), where f turns one PIL image into one input."
        )
    decode = partial(_decoded, channels, find_spec("tensorflow") is not None)

    def load(position: int) -> Array:
        pixels = _pixels(channels, table.as_opened(position)) if table.own_decoding else table.decoded(position, decode)
        pixels = _resized(pixels.astype(np.float32), (height or pixels.shape[0], width or pixels.shape[1]))
        if len(shape) == 2:
            return pixels[..., 0]
        return pixels.transpose(2, 0, 1) if is_channels_first else pixels

    return load


def _decoded(channels: int, has_tensorflow: bool, content: Content) -> Array:
    """A picture's pixels as Keras decodes them. TensorFlow's differ from Pillow's, for a JPEG and in grey."""
    picture = opened(content)
    if has_tensorflow and isinstance(content, bytes) and picture.format in _TENSORFLOW_FORMATS:
        tensorflow = import_module("tensorflow")
        with suppress(tensorflow.errors.OpError):  # then Pillow tells whether the file is broken
            return tensorflow.io.decode_image(content, channels, expand_animations=False).numpy()
    return _pixels(channels, picture)


def _pixels(channels: int, picture: Image.Image) -> Array:
    if is_deep(picture):
        raise InputError(
            f"The pictures have more than 8 bits (mode {picture.mode}), and only you know how they were scaled. Call "
            'explore(model, X, y, transform=lambda picture: np.asarray(picture, "float32")[..., None] / 65535), '
            "with your own scale."
        )
    return np.atleast_3d(np.asarray(picture.convert(_MODES[channels])))


def _resized(pixels: Array, size: tuple[int, int]) -> Array:
    """Resize bilinearly with no antialiasing, which Pillow cannot do."""
    if pixels.shape[:2] == size:
        return pixels
    with keras.device("cpu"):
        return to_array(keras.ops.image.resize(pixels, size, "bilinear", data_format="channels_last"))
