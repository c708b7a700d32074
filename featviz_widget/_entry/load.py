"""The entry point for a saved run."""

from pathlib import Path

from .explore import Look
from .._io.archive import DAMAGE, damaged
from .._io.files import PathLike
from .._io.run_file import read_run_file
from .._jupyter.exporting import parse_bytes
from .._jupyter.view import FeatureView


def load(path: PathLike, *, max_bytes: float = 2 << 30) -> FeatureView:
    """The view that `view.save` or `KerasCallback(save=...)` wrote. It needs no model and no framework.

    Parameters
    ----------
    max_bytes : int, default 2 GiB
        A file that unpacks to more is refused before it is read.

    Raises
    ------
    ValueError
        If the file is cut short, is not a run file, is from a newer release, or unpacks past `max_bytes`.
    """
    source, view = Path(path).expanduser(), None
    run, state = read_run_file(source, parse_bytes(max_bytes))
    try:
        look = Look(dims=state.dims, axes=run.options.rule, height=state.height)
        view = FeatureView(run, look.height, look.dims)
        view._restore(state)
    except DAMAGE as error:
        if view:
            view.close()
        raise damaged(source, error) from error
    return view
