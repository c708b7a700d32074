"""Doing something often asked for at a bearable pace: the first time at once, and the last time for certain."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextvars import copy_context


class Throttle:
    """Calls `act` while holding `lock`. It returns the seconds that must pass before the next call."""

    def __init__(self, lock: threading.RLock, act: Callable[[], float]) -> None:
        self._lock = lock
        self._act: Callable[[], float] | None = act
        self._next_at = 0.0
        self._timer: threading.Timer | asyncio.TimerHandle | None = None

    @property
    def pending(self) -> bool:
        return self._timer is not None

    def request(self) -> None:
        """Act now, or once enough time has passed."""
        with self._lock:
            wait = self._next_at - time.monotonic()
            if wait > 0 and self._timer is None:
                self._timer = _call_later(wait, self.settle)
            if wait <= 0 or self._timer is None:
                self.flush()

    def settle(self) -> None:
        """Act now, if a request is waiting."""
        with self._lock:
            if self.pending:
                self.flush()

    def flush(self) -> None:
        """Act now."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None
            if self._act:
                pause = self._act()
                self._next_at = time.monotonic() + pause

    def close(self) -> None:
        """Drop what is waiting, and never act again."""
        with self._lock:
            self._act = None
            self.flush()


def _call_later(seconds: float, call: Callable[[], None]) -> threading.Timer | asyncio.TimerHandle | None:
    """Pyodide cannot start a thread, but its event loop runs when the cell ends. None if there is neither."""
    timer = threading.Timer(seconds, copy_context().run, [call])  # so that it writes as the same shell
    timer.daemon = True
    try:
        timer.start()
    except RuntimeError:
        try:
            return asyncio.get_running_loop().call_later(seconds, call)
        except RuntimeError:
            return None
    return timer
