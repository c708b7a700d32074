"""The entry points that take views."""

from typing import Any

from .._jupyter.view import FeatureView
from .._session.link import Link, link_selections


def link(*views: FeatureView) -> Link:
    """Share the selection between views of the same rows.

    Parameters
    ----------
    *views : FeatureView
        Two or more.

    Returns
    -------
    Link
        Its `unlink()` parts them again.

    Examples
    --------
    >>> import featviz_widget as fv
    >>> rows = [[-2, 1], [3, 0], [-1, 2]]
    >>> first, second = fv.explore_features(rows, [1, 0]), fv.explore_features(rows, [0, 1])
    >>> fv.link(first, second)
    <Link of 2 views>
    >>> first.selection = [1]
    >>> second.selection
    array([1])
    """
    if len(views) < 2 or not all(isinstance(view, FeatureView) for view in views):
        raise TypeError("link() takes two views or more, as in link(a, b).")
    return link_selections([view._session for view in views])


def dashboard(view: FeatureView) -> Any:
    """The view above linked charts: metrics, the selection's margin over time, and a histogram whose brush selects.

    Parameters
    ----------
    view : FeatureView

    Returns
    -------
    ipywidgets.VBox

    Examples
    --------
    >>> import featviz_widget as fv
    >>> view = fv.explore_features([[-2, 1], [3, 0], [-1, 2]], [1, 0], y=[0, 1, 1])
    >>> charts = fv.dashboard(view)  # display it, and then train
    >>> view.record(weights=[1, 1], loss=0.4)
    """
    from .._jupyter.dashboard import Dashboard  # bqplot is slow to import

    if not isinstance(view, FeatureView):
        raise TypeError(f"dashboard() takes the view that explore() returns, not a {type(view).__name__}.")
    return Dashboard(view)
