"""The entry points that take views."""

from typing import Any

from .._data.tasks import Task
from .._errors import InputTypeError
from .._jupyter.view import FeatureView
from .._session.link import Link, link_selections
from .diff_session import diff_session
from .sessions import ViewOptions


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
        raise InputTypeError("link() takes two views or more, as in link(a, b).")
    return link_selections([view._session for view in views])


def diff(
    before: Any,
    after: Any,
    X: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    class_names: Any = None,
    display: Any = None,
    task: Task | None = None,
    transform: Any = None,
    answers: Any = None,
    output: int | str | None = None,
    sample: int | None = None,
    height: int = 440,
) -> FeatureView:
    """Show what a second model fixed and broke.

    Across is each row's margin under `before`, and up under `after`. For a regression they are the absolute errors.

    Parameters
    ----------
    before, after : model or FeatureView
        Any models that `explore` takes, or views of the same rows, such as a run that was saved.
    X, y, test, class_names, display, task, transform, answers, output, sample, height
        As in `explore`. Two views need none of them.

    Returns
    -------
    FeatureView
        Of `after`, in the mode "diff". Its `groups` has "fixed" and "broken", or without labels "changed".

    Examples
    --------
    >>> import featviz_widget as fv
    >>> import numpy as np
    >>> X, y = np.array([[-1.0], [1], [3], [5]]), [0, 0, 1, 1]
    >>> view = fv.diff(lambda X: X[:, 0] - 0.5, lambda X: X[:, 0] - 3.5, X, y)
    >>> view.groups["fixed"], view.groups["broken"]
    (array([1]), array([2]))
    """
    options = ViewOptions(
        test, class_names, display, sample, task, output=output, height=height, transform=transform, answers=answers
    )
    first, second = (each._session if isinstance(each, FeatureView) else each for each in (before, after))
    return FeatureView(diff_session(first, second, X, y, options))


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
        raise InputTypeError(f"dashboard() takes the view that explore() returns, not a {type(view).__name__}.")
    return Dashboard(view)
