"""The members of a view that make files and figures."""

from collections.abc import Iterable
from typing import Any

from .._files import PathLike, parse_target
from .._io.animation import save_animation
from .._io.figures import make_figure
from .._io.page import save_page
from .._io.run_file import SAVED_BYTES, require_continues, save_run
from .._session.session import Session


class Saving:
    _session: Session

    def save(self, path: PathLike, *, max_bytes: float = SAVED_BYTES) -> None:
        """Write a run file, which `load` opens with no model or framework. An older file is replaced only when whole.

        Parameters
        ----------
        path : str or path
        max_bytes : int, default 256 MiB
            The previews, the newest features and X go in, in that order, while they fit. Analyses and changes of mode
            need the features. The epochs, labels, groups, settings and latest results always go in.
        """
        save_run(self._session.state, parse_target(path), max_bytes)

    def _require_continues(self, path: PathLike) -> None:
        """For the callbacks, which never save over another run's epochs."""
        require_continues(self._session.state, parse_target(path))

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
        path : str or path
        title : str, optional
            The page's heading. By default, the file's name.
        epochs : list of int, or int, optional
            Only these epochs, or this many, evenly spread. By default, all.
        previews : bool, default True
            Whether the page holds the rows' images, texts or cells. Whoever has the page can read them.
        """
        save_page([self._session.state], parse_target(path), title, epochs, previews)

    def figure(
        self,
        *,
        epochs: int | Iterable[int] | None = None,
        thumbnails: bool | None = None,
        dims: int | Iterable[int] | None = None,
        ax: Any = None,
        figsize: tuple[float, float] | None = None,
        legend: bool = True,
        title: str | None = None,
        markers: bool = False,
    ) -> Any:
        """The plot as a matplotlib figure, with the view's mode, zoom, colours, hidden classes and selection.

        Parameters
        ----------
        epochs : list of int, or int, optional
            A strip of these epochs, or of this many, evenly spread. By default, the epoch shown.
        thumbnails : bool, optional
            Whether images are drawn round the border of each class. By default, as in the view.
        dims : 2, 3 or (2, 3), optional
            By default, as in the view. `(2, 3)` puts the two side by side.
        ax : Axes, or one for each plot, optional
            Where to draw, in a figure of your own.
        figsize : (float, float), optional
            The width and height of a new figure, in inches. A small one has less round the plot.
        legend : bool, default True
            Whether there is a legend, and any colour bar.
        title : str, optional
        markers : bool, default False
            Whether classes differ by shape as well as by colour, for print in grey.

        Returns
        -------
        matplotlib.figure.Figure
            Or `ax`, if it was given: a notebook would otherwise show your figure twice.
        """
        return make_figure(
            self._session, epochs, thumbnails, dims, ax=ax, figsize=figsize, legend=legend, title=title, markers=markers
        )

    def save_animation(self, path: PathLike, *, epochs: int | Iterable[int] | None = None, fps: float = 5) -> None:
        """Write the epochs as a GIF, or as an MP4 where matplotlib finds ffmpeg.

        Parameters
        ----------
        path : str or path
        epochs : list of int, or int, optional
            Only these epochs, or this many, evenly spread. By default, all.
        fps : float, default 5
            Epochs in a second.
        """
        save_animation(self._session.state, parse_target(path), epochs, fps)
