"""The epochs that are held, within a budget."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._layouts.frame import Frame
from .._layouts.layout import Layout

HISTORY_BYTES = 128 << 20
MOST_EPOCHS = 500


@dataclass(frozen=True)
class Epoch:
    number: int
    metrics: dict[str, float]
    frames: dict[Layout, Frame]  # the first is the one that it was recorded in
    blank: Frame | None = None  # of a diverged epoch, for every layout

    def frame(self, layout: Layout) -> Frame | None:
        return self.blank or self.frames.get(layout)

    @property
    def diverged(self) -> bool:
        return self.blank is not None or not np.isfinite(self.metrics.get("loss", 0))

    @cached_property
    def nbytes(self) -> int:
        return sum(frame.nbytes for frame in ([self.blank] if self.blank else self.frames.values()))

    def also(self, layout: Layout, frame: Frame) -> "Epoch":
        """With a frame in one more layout, in place of any other that was added since it was recorded."""
        return replace(self, frames=dict(list(self.frames.items())[:1]) | {layout: frame})


def thinned(epochs: tuple[Epoch, ...], budget: int, keep: set[int | None]) -> tuple[Epoch, ...]:
    """Drop epochs from where they lie closest, oldest first, until the rest fit. The ends and `keep` stay."""
    held = list(epochs)
    size = sum(epoch.nbytes for epoch in held)
    while size > budget or len(held) > MOST_EPOCHS:
        gaps = [
            (after.number - before.number, place)
            for place, (before, epoch, after) in enumerate(zip(held, held[1:], held[2:], strict=False), 1)
            if epoch.number not in keep
        ]
        if not gaps:
            break
        size -= held.pop(min(gaps)[1]).nbytes
    return tuple(held)
