"""Sending frames as they are recorded. Each goes once: a page that has missed some asks for them."""

import threading
from collections.abc import Callable

from .._layouts.frame import Frame
from .throttle import Throttle

_LEAST_SECONDS = 0.1
_BYTES_A_SECOND = 30e6


class Stream(Throttle):
    """`held` gives the frames that the browser should have, newest last. `send` takes those that it lacks."""

    def __init__(
        self, lock: threading.RLock, held: Callable[[], list[Frame]], send: Callable[[list[Frame], bool], None]
    ) -> None:
        super().__init__(lock, self._send_lacking)
        self._held, self._send = held, send
        self._sent = {frame.serial for frame in held()[-1:]}  # it came with the view
        self._again = False

    def flush(self, again: bool = False) -> None:
        """Send now. With `again`, repeat the newest frame: a server under load drops messages."""
        with self._lock:
            self._again = again
            super().flush()

    def _send_lacking(self) -> float:
        frames = self._held()
        lacking = {frame.serial: frame for frame in frames[:-1] if frame.serial not in self._sent}
        self._send(list(lacking.values()), self._again)
        self._sent = {frame.serial for frame in frames}
        return max(_LEAST_SECONDS, sum(frame.nbytes for frame in (*lacking.values(), frames[-1])) / _BYTES_A_SECOND)
