"""Keeping BLAS to one thread where more would only wait for each other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

from .._arrays import Features

_NARROW = 64  # up to this width, reading a block costs more than multiplying it
_FEW_ROWS = 2048  # BLAS itself takes one thread for these
_limiting = threading.Lock()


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


@contextmanager
def one_thread() -> Iterator[None]:
    # The limit is the process's, so only one caller at a time may set and restore it.
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting.release()
