"""The members of the view that draw it without a browser."""

import base64
import warnings
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np

from .._io.pictures.scene import Look, build_scenes, with_detail
from .._io.pictures.snapshot import MOST_ROWS, snapshot
from .._data.previews import ImagePreviews
from .._layouts.layout import check_mode
from .._io.epochs import parse_epochs
from .plotting import Plotting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Numbers: TypeAlias = int | Iterable[int] | None


class Picturing(Plotting):
    @overload
    def figure(
        self, *, epochs: _Numbers = ..., thumbnails: bool | None = ..., dims: _Numbers = ..., figsize: Any = ...
    ) -> "Figure": ...

    @overload
    def figure(
        self, *, epochs: _Numbers = ..., thumbnails: bool | None = ..., dims: _Numbers = ..., ax: Any
    ) -> Any: ...

    def figure(
        self,
        *,
        epochs: _Numbers = None,
        thumbnails: bool | None = None,
        dims: _Numbers = None,
        ax: Any = None,
        figsize: tuple[float, float] | None = None,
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
            Where to draw, in a figure of your own. It is returned in place of that figure, which a notebook
            would otherwise show twice.
        figsize : (float, float), optional
            The width and height of a new figure, in inches.

        Examples
        --------
        >>> view.figure(epochs=4).savefig("training.pdf")
        """
        if not find_spec("matplotlib"):
            raise ImportError('figure() needs matplotlib: pip install "featviz-widget[matplotlib]"')
        from .._io.pictures.figure import draw_figure

        with self._lock:
            run, previews = self._run, self._run.dataset.previews
            if thumbnails and not isinstance(previews, ImagePreviews):
                raise ValueError("The rows are not images. Pass display= with an image for each row.")
            wanted = self._shared("thumbnails") if thumbnails is None else thumbnails
            chosen = parse_epochs(epochs, run)
            asked: Any = self.dims if dims is None else dims
            looks = [self._look_in(each) for each in np.ravel(asked).tolist() or [asked]]
            rows = [[with_detail(scene, run) for scene in build_scenes(run, look, chosen)] for look in looks]
        images = previews.thumbnails if wanted and isinstance(previews, ImagePreviews) else None
        figure = draw_figure(rows, images, ax, figsize)
        return figure if ax is None else ax

    def _look_in(self, dims: int) -> Look:
        hidden, fade = self._shared("hidden") or [], bool(self._shared("fade"))
        look = Look(self.dims, self._shared("limits"), self.camera, self._colours, hidden, self._selection, fade)
        if dims == self.dims:
            return look
        self._check_dims(dims)
        check_mode(self.mode, self._logits, dims)
        return replace(look, dims=int(dims), zoom=None)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle = super()._repr_mimebundle_(**options)
        return bundle and (bundle[0] | still_picture([("", self)]), bundle[1])


def still_picture(views: Iterable[tuple[Any, Picturing]]) -> dict[str, str]:
    """The part of an output that shows some named views where widgets do not run. Closed views are left out."""
    try:
        scenes = []
        for name, view in views:
            with view._lock:
                if view._open:
                    run, look = view._run, view._look_in(view.dims)
                    # A zoomed slice needs a new mesh from the model, and there is no telling how long that takes.
                    look = replace(look, zoom=None) if run.frame.slice else look
                    scenes.append((str(name), build_scenes(run, look, [run.shown], MOST_ROWS)[0]))
        return {"image/png": base64.b64encode(snapshot(scenes)).decode()} if scenes else {}
    except Exception as error:  # an error here would keep the widget itself from being shown
        warnings.warn(f"The output has no static picture. {type(error).__name__}: {error}", stacklevel=2)
        return {}
