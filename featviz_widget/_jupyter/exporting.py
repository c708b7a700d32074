"""The members of the view that keep it in a file."""

import warnings
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from .._io.files import PathLike, parse_target
from .._io.page import MOST_PAGE_BYTES, write_page
from .._io.run_file import build_document, check_suffix, write_run_file
from .._io.stored_view import ViewState
from .analysing import Analysing
from .._io.epochs import parse_epochs
from .._protocol.messages import describe_colours, describe_frame, describe_groups, describe_labels, describe_newest, describe_rows
from .slicing import Slicing
from .._protocol.wire import encode_rows, pack

SAVED_BYTES = 256 << 20
_SETTINGS = ("limits", "camera", "hidden", "fade", "thumbnails")


class Exporting(Analysing, Slicing):
    def save(self, path: PathLike, *, max_bytes: float = SAVED_BYTES) -> None:
        """Write a run file, which `load` opens with no model or framework. An older file is replaced only when whole.

        It always holds the epochs, labels, groups, settings and latest results. The previews, the newest features and
        X go in, in that order, while they fit in `max_bytes` (256 MiB). Analyses and changes of mode need the features.
        """
        if note := self._save(parse_target(path), parse_bytes(max_bytes)):
            warnings.warn(note, stacklevel=2)

    def _save(self, target: Path, max_bytes: float = SAVED_BYTES) -> str | None:
        """Returns what to warn of."""
        check_suffix(target)
        with self._lock:
            state = ViewState(
                **{name: self._shared(name) for name in (*_SETTINGS, "dims")},
                height=self._height,
                epoch=self._run.pinned,
                plane=self.plane,
                mode_chosen=self._mode_was_chosen,
                last_pair=self._last_pair,
                selection=self._selection,
                groups=self._groups._places,
                colours=self._colours,
                custom=self._findings.custom,
                results=self._findings._latest,
            )
            document, note = build_document(self._run, state, max_bytes)
        write_run_file(target, document)
        return note and f"{target.name} {note}"

    def _restore(self, state: ViewState) -> None:
        self._loaded_plane, self._mode_was_chosen, self._last_pair = state.plane, state.mode_chosen, state.last_pair
        self._colours, self._findings.custom, self._findings._latest = state.colours, state.custom, state.results
        settings = {name: getattr(state, name) for name in _SETTINGS}
        with self._changing():
            self.selection = self._numbering.to_caller_rows(state.selection)
            self._groups._hold(state.groups)
            self._send_colours()
            for name, value in (settings | {"epoch": self._run.pinned, "color_by": state.colours.key}).items():
                if value is not None:
                    self._share(name, value)

    def save_html(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        epochs: int | Iterable[int] | None = None,
        previews: bool = True,
    ) -> None:
        """Write one page that works offline: timeline, 3D, previews and lasso, in the current mode.

        Parameters
        ----------
        title : str, optional
            The page's heading. By default, the file's name.
        epochs : list of int, or int, optional
            Only these epochs, or this many, evenly spread. By default, all.
        previews : bool, default True
            Whether the page holds the rows' images, texts or cells. Whoever has the page can read them.
        """
        target = parse_target(path)
        with self._lock:
            run = self._run
            dataset = run.dataset
            if previews and (size := dataset.previews.size()) > MOST_PAGE_BYTES:
                raise ValueError(
                    f"The previews alone would take {size >> 20:,} MiB, and a page holds {MOST_PAGE_BYTES >> 20}. "
                    "Pass previews=False, or make the view with sample=."
                )
            chosen = {epoch.number for epoch in (run.epochs if epochs is None else parse_epochs(epochs, run))}
            held = [epoch for epoch in run.epochs if epoch.number in chosen]
            frames = [frame for epoch in held[:-1] if (frame := epoch.frame(run.layout))]
            count, colours, stamp = dataset.count, self._colours, ["kernel", 0]
            is_sent = colours.values is not None or colours.codes is not None
            every = dataset.previews.describe(np.arange(count)) if previews else {"kind": "none"}
            packed = pack(
                {
                    "rows": describe_rows(run, self._height, every),
                    "labels": describe_labels(dataset),
                    "frame": describe_newest(run, held, 3),
                    "older": [describe_frame(frame, dataset, 3) for frame in frames],
                    "selection": {"value": encode_rows(self._selection, count), "stamp": stamp},
                    "settings": dict(self._settings),
                    "colours": describe_colours(colours, [(colours.key, colours.title)] * is_sent),
                    "groups": describe_groups(self._groups._places, count),
                }
            )
        write_page(target, target.stem if title is None else str(title), packed["json"], packed["buffers"])


def parse_bytes(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise ValueError(f"max_bytes must be a number of bytes, not {value!r}.")
    return float(value)
