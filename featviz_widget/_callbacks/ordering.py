"""Acting after a training loop's other callbacks, wherever ours is listed among them."""

import sys
import traceback
from collections.abc import Callable
from typing import Any


def calling_loop(callback: Any) -> Any:
    """The object that is going through its `callbacks`, or None. Keras and the Trainer do not pass it to them."""
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        caller = frame.f_locals.get("self")
        listed = getattr(caller, "callbacks", None)
        if isinstance(listed, list) and any(each is callback for each in listed):
            return caller
    return None


def after_the_others(loop: Any, kind: type, event: str, action: Callable[[], None]) -> None:
    """While `loop` is telling its callbacks of an event, add a last one of that `kind`, which acts once and leaves."""
    if loop is None:
        return
    last = kind()

    def act(*_: Any, **__: Any) -> None:
        loop.callbacks = [each for each in loop.callbacks if each is not last]  # a new list, as the old is in use
        action()

    setattr(last, event, act)
    loop.callbacks.append(last)
