"""When pictures reach the screen, from Chromium's own recording of the page."""

import base64
import io
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np
from PIL import Image
from playwright.sync_api import Error, Page

PATIENCE = 60  # seconds
SCALE = 0.5  # of the recording, which would otherwise take much of a core
QUIET = 1.0  # seconds without a new picture


def differing(first: np.ndarray, second: np.ndarray) -> float:
    return float((np.abs(first - second).max(axis=2) > 24).mean())


def inked(picture: np.ndarray) -> float:
    """The share of pixels with a point's colour. Backgrounds, axes and text are pale or grey."""
    return float((np.ptp(picture, axis=2) > 60).mean())


class Screen:
    """Records the page, and judges one box in it."""

    def __init__(self, page: Page) -> None:
        self.page, self.frames, self.session = page, [], page.context.new_cdp_session(page)
        self.session.on("Page.screencastFrame", self._keep)
        width = int(page.viewport_size["width"] * SCALE)
        self.session.send("Page.startScreencast", {"format": "jpeg", "quality": 90, "maxWidth": width})

    def _keep(self, frame: dict) -> None:
        self.frames.append((frame["metadata"]["timestamp"], frame["data"]))
        with suppress(Error):  # the page has closed
            self.session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    def _pixels(self, data: str, box: dict) -> np.ndarray:
        left, top, width, height = (int(box[side] * SCALE) for side in ("x", "y", "width", "height"))
        image = Image.open(io.BytesIO(base64.b64decode(data)))
        return np.asarray(image, np.int16)[top : top + height, left : left + width]

    def now(self, box: dict) -> np.ndarray:
        return self._pixels(self.frames[-1][1], box)

    def settle(self, is_done: Callable[[], bool] = lambda: True) -> None:
        """Wait until the page has nothing more to draw, and `is_done`."""
        deadline = time.time() + PATIENCE
        while time.time() < deadline:
            self.page.wait_for_timeout(250)
            if time.time() - self.frames[-1][0] > QUIET and is_done():
                seen = len(self.frames)
                self.page.evaluate(
                    "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }"
                )
                self.page.wait_for_timeout(250)
                if len(self.frames) == seen:
                    return
        raise TimeoutError

    def finished_at(self, box: dict, since: float) -> float:
        """When the box first held its last picture, to within one pixel in a thousand."""
        last = self.now(box)
        return next(at for at, data in self.frames if at > since and differing(self._pixels(data, box), last) < 1e-3)

    def changes(self, box: dict, since: float, until: float) -> list[float]:
        """The times at which the box showed another picture."""
        first = max(place for place, (at, _) in enumerate(self.frames) if at <= since)
        shown = ((at, self._pixels(data, box)) for at, data in self.frames[first:] if at <= until)
        return [at for (_, old), (at, new) in pairwise(shown) if differing(old, new) > 0.005]
