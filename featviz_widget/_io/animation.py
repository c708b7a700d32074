"""The epochs as a GIF or an MP4."""

from dataclasses import replace
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from .._arrays import Array, spans
from .._errors import InputError
from .._files import replacing
from .._session.state import State
from .epochs import parse_epochs
from .pictures.scene import build_scenes

_SIZE = (720, 480)
_MOST_ROWS = 20_000
_LAST_SECONDS = 1.5


def save_animation(state: State, target: Path, epochs: Any, fps: float) -> None:
    from matplotlib import animation

    from .pictures.figure import draw_still

    if (suffix := target.suffix.lower()) not in (".gif", ".mp4"):
        raise InputError(f"An animation is a .gif or an .mp4, not {target.name!r}.")
    if suffix == ".mp4" and not animation.writers.is_available("ffmpeg"):
        raise InputError("An MP4 needs ffmpeg, which matplotlib cannot find. Install it, or save a .gif.")
    if not isinstance(fps, Real) or not 0 < float(fps) <= 50:
        raise InputError(f"fps must be above 0 and at most 50, not {fps!r}.")
    numbers = list(state.frames) if epochs is None else parse_epochs(epochs, state)
    if state.dims == 2 and not state.view.limits and not state.source.plots_columns:
        # One window for all epochs, so that only the rows move.
        ends = np.array([state.frames[number].bounds[:2] for number in numbers])
        (x0, y0), (x1, y1) = ends[:, :, 0].min(axis=0).tolist(), ends[:, :, 1].max(axis=0).tolist()
        state = state.with_view(limits=((x0, x1), (y0, y1)))
    scenes = [replace(scene, in_strip=False) for scene in build_scenes(state, numbers, _MOST_ROWS)]
    pictures = [draw_still(scenes[span.start], *_SIZE, scenes) for span in spans(len(scenes), 1, "Drawing", "epochs")]
    with replacing(target) as file:
        if suffix == ".mp4":
            file.write(_video(pictures, fps))
            return
        first, *rest = (Image.fromarray(each).convert("RGB") for each in pictures)
        durations = [1000 / fps] * len(rest) + [1000 * _LAST_SECONDS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations if rest else 1000, loop=0)


def _video(pictures: list[Array], fps: float) -> bytes:
    from matplotlib.animation import FFMpegWriter
    from matplotlib.figure import Figure

    figure, writer = Figure((_SIZE[0] / 96, _SIZE[1] / 96), dpi=96), FFMpegWriter(fps)  # type: ignore[arg-type]
    image = figure.figimage(pictures[0])
    with TemporaryDirectory() as folder:
        with writer.saving(figure, path := Path(folder, "epochs.mp4"), 96):
            for picture in pictures:
                image.set_data(picture)
                writer.grab_frame()
        return path.read_bytes()
