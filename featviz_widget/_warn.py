"""Warnings that point at the caller's line."""

import sys
import traceback
import warnings


def warn(message: str) -> None:
    frames = traceback.walk_stack(sys._getframe())
    inside = [frame.f_globals.get("__name__", "").startswith("featviz_widget.") for frame, _ in frames]
    warnings.warn(message, stacklevel=[*inside, False].index(False) + 1)
