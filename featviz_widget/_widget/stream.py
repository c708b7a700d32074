"""Sending frames as they are recorded: not too often, none left out, and the last one for certain."""

import threading
import time
from collections.abc import Callable

from .._projection.frame import Frame

_LEAST_SECONDS = 0.1
_BYTES_A_SECOND = 30e6
_LOADING_SECONDS = 3  # a page that is still loading the bundle misses messages, and a busy kernel cannot be asked


class Stream:
    """`held` gives the frames that the browser should have, newest last. `send` takes those that it lacks."""

    def __init__(
        self, lock: threading.RLock, held: Callable[[], list[Frame]], send: Callable[[list[Frame], bool], None]
    ) -> None:
        self._lock, self._held, self._send = lock, held, send
        self._loaded_at = time.monotonic() + _LOADING_SECONDS
        self._next_at = 0.0
        self._sent: set[int] = set()
        self._sure = False
        self._timer: threading.Timer | None = None
        self._closed = False

    def changed(self) -> None:
        """Send now, or once enough time has passed."""
        with self._lock:
            wait = self._next_at - time.monotonic()
            if wait <= 0:
                self.flush()
            elif self._timer is None:
                self._timer = threading.Timer(wait, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def heard(self) -> None:
        """A page has loaded and is asking for what it lacks, so nothing need be sent twice."""
        self._sure = True
        self._sent = self._sent or {self._held()[-1].serial}  # the first frame came with the view

    @property
    def pending(self) -> bool:
        return self._timer is not None

    def settle(self) -> None:
        """Send what is waiting, if anything is."""
        if self.pending:
            self.flush()

    def flush(self, again: bool = False) -> None:
        """Send now. With `again`, repeat the newest frame: a server under load drops messages."""
        with self._lock:
            self._cancel()
            if self._closed:
                return
            if not self._sure and time.monotonic() > self._loaded_at:
                self._sure, self._sent = True, set()
            frames = self._held()
            lacking = {frame.serial: frame for frame in frames[:-1] if frame.serial not in self._sent}
            self._send(list(lacking.values()), again)
            self._sent = {frame.serial for frame in frames}
            size = sum(frame.nbytes for frame in (*lacking.values(), frames[-1]))
            self._next_at = time.monotonic() + max(_LEAST_SECONDS, size / _BYTES_A_SECOND)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._cancel()

    def _cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
