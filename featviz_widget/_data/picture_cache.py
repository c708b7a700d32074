"""What is remembered of image files, for when they are moved or deleted under a view."""

import threading
import weakref
from tempfile import SpooledTemporaryFile

from PIL import Image

_MOST_IN_MEMORY = 8 << 20  # bytes of thumbnails. More go to a temporary file


class PictureCache:
    """The paths that have been read, and each thumbnail that has been made."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._lost: set[str] = set()
        self._thumbnails: dict[str, tuple[int, str, tuple[int, int]]] = {}  # where it starts, its mode and its size
        self._pixels = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._pixels.close)

    def add(self, path: str) -> None:
        self._read.add(path)
        self._lost.discard(path)

    def is_first_loss(self, path: str) -> bool:
        """Told of a file that cannot be read: whether it once could, and no other is missing already."""
        if path not in self._read:
            return False
        is_first = not self._lost
        self._lost.add(path)
        return is_first

    def keep_thumbnail(self, path: str, thumbnail: Image.Image) -> None:
        with self._lock:
            if path not in self._thumbnails:
                self._thumbnails[path] = self._pixels.seek(0, 2), thumbnail.mode, thumbnail.size
                self._pixels.write(thumbnail.tobytes())

    def thumbnail(self, path: str | None) -> Image.Image | None:
        if path not in self._thumbnails:
            return None
        start, mode, (width, height) = self._thumbnails[path]
        with self._lock:
            self._pixels.seek(start)
            return Image.frombytes(mode, (width, height), self._pixels.read(width * height * Image.getmodebands(mode)))
