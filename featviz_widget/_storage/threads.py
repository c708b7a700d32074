"""Threads: BLAS is kept to one where more would only wait, and blocks of rows are shared among our own."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from .._arrays import Features

_NARROW = 64  # up to this width, reading a block costs more than multiplying it
_FEW_ROWS = 2048  # BLAS itself takes one thread for these
_MOST_THREADS = 8  # NumPy holds the interpreter's lock between its loops, so more only wait for it
_limiting = threading.Lock()
_allowed: ContextVar[int | None] = ContextVar("allowed_threads", default=None)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def threads_for(features: Features) -> Iterator[None]:
    """Narrow features take hundreds of short products. Beside a busy browser, each waits for a thread with no core."""
    rows, width = features.shape
    with nullcontext() if width > _NARROW or rows <= _FEW_ROWS else one_thread():
        yield


def thread_count() -> int:
    """As many as BLAS may use, which follows `threadpoolctl`, OMP_NUM_THREADS and its like."""
    if allowed := _allowed.get():
        return allowed
    return min(_MOST_THREADS, *[library["num_threads"] for library in _blas().info()] or [1])


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS to one thread. `in_threads` still takes as many as it had."""
    # The limit is the process's, so only one caller at a time may set and restore it.
    if not _limiting.acquire(blocking=False):
        yield
        return
    token = _allowed.set(thread_count())
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _allowed.reset(token)
        _limiting.release()


def in_threads(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """The work's result for each item, in order. Each is done whole by one thread, so their number changes no bit."""
    count, results = thread_count(), []
    with one_thread():
        if count == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(count, initializer=_allowed.set, initargs=(1,)) as pool:
            if not _can_start(pool, count):
                return [work(item) for item in items]
            # Few are queued at a time, so that an interrupt ends the work and a progress bar keeps pace with it.
            running: deque[Future[_Result]] = deque()
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > 2 * count:
                    results.append(running.popleft().result())
            return results + [future.result() for future in running]


def _can_start(pool: ThreadPoolExecutor, count: int) -> bool:
    """Start all the pool's threads. That fails in a browser's Python, and at a container's limit of processes."""
    all_started = threading.Event()
    try:
        for _ in range(count):
            pool.submit(all_started.wait)
    except RuntimeError:
        return False
    finally:
        all_started.set()
    return True
