"""The entry points for a model's input space."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from .._data.tasks import Task
from .._errors import InputError, InputTypeError
from .._jupyter.comparison import Comparison
from .._jupyter.view import FeatureView
from .._layouts.boundary.surface import Grid
from .._session.timeline import HISTORY_BYTES
from .boundary_session import boundary_session
from .sessions import ViewOptions


def decision_boundary(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    plane: Any = None,
    through: int | None = None,
    refit: bool = False,
    standardize: bool = False,
    padding: float = 0.1,
    resolution: int = 1024,
    fade: bool = False,
    class_names: Any = None,
    display: Any = None,
    task: Task | None = None,
    transform: Any = None,
    sample: int | None = None,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
) -> FeatureView:
    """Show where any model changes its mind, over its inputs.

    Parameters
    ----------
    model
        Any that `explore` takes, with one output.
    plane : two columns, optional
        Their names or numbers. By default X's own two, or else its first two principal components.
    through : int, optional
        The row whose values the other columns are held at. By default, their medians or commonest values.
    refit : bool, default False
        Draw a clone that is fitted on the two axes of the training rows, in place of the model.
    standardize : bool, default False
        Give every column the same variance before finding principal components.
    padding : float, default 0.1
        The margin round the rows, as a share of each axis's range.
    resolution : int, default 1024
        The least number of cells along each side of the mesh; half as many for a regression.
    fade : bool, default False
        Fade the background where no training row is near.
    X, y, test, class_names, display, task, transform, sample, height, history_bytes
        As in `explore`.

    Returns
    -------
    FeatureView

    Examples
    --------
    >>> import featviz_widget as fv
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> view = fv.decision_boundary(DecisionTreeClassifier(random_state=0).fit(X, y), X, y)
    >>> view.predict_at([[0, 1], [1, -0.5]])
    array([0, 1])
    """
    options = ViewOptions(
        test, class_names, display, sample, task, height=height, history_bytes=history_bytes, transform=transform
    )
    session = boundary_session(model, X, y, options, Grid(padding, resolution, standardize), plane, through, refit)
    session.set("fade", fade)
    return FeatureView(session)


def compare(
    models: Mapping[Any, Any] | Sequence[FeatureView], X: Any = None, y: Any = None, **options: Any
) -> Comparison:
    """Show views, or models' decision boundaries, side by side with one selection.

    Parameters
    ----------
    models : mapping, or a list of views
        Two or more models by name, which then also share a plane and a zoom. Or views of the same rows.
    X, y, **options
        As in `decision_boundary`. Views need none.

    Returns
    -------
    Comparison
        With `.views`, `.selection`, `.disagreements`, `.figure()` and `.save_html()`.

    Examples
    --------
    >>> import featviz_widget as fv
    >>> import numpy as np
    >>> models = {"left": lambda X: X[:, 0] > 0, "right": lambda X: X[:, 0] > 2}
    >>> fv.compare(models, np.array([[-1.0, 0], [1, 1], [3, 0]])).disagreements
    array([1])
    """
    if isinstance(models, Sequence) and all(isinstance(each, FeatureView) for each in models):
        models = dict(enumerate(models))
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputTypeError("compare() takes two models or more by name, as in compare({'a': a, 'b': b}, X, y).")
    if any(are_views := [isinstance(each, FeatureView) for each in models.values()]):
        if not all(are_views) or X is not None or y is not None or options:
            raise InputTypeError(
                "compare() takes views alone, as in compare({'a': a, 'b': b}), or else models with X and y."
            )
        return Comparison(models, one_plane=False)
    if X is None:
        raise InputTypeError("compare() needs X to draw models over, as in compare({'a': a, 'b': b}, X, y).")
    options.setdefault("height", 320)
    views: dict[Any, FeatureView] = {}
    try:
        with warnings.catch_warnings(record=True) as caught:
            for name, model in models.items():
                views[name] = decision_boundary(model, X, y, **options)
        for warning in {str(each.message): each.message for each in caught}.values():
            warnings.warn(warning, stacklevel=2)
        if len({view._session.state.model_output.task for view in views.values()}) > 1:
            raise InputError("These models mix classifiers and regressors, whose predictions cannot be compared.")
    except Exception as error:
        error.add_note(f"While drawing {name!r}.")
        for view in views.values():
            view.close()
        raise
    return Comparison(views)
