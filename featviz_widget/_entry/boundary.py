"""The entry points for a model's input space."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier

from .._arrays import Mask, finite_rows
from .explore import Look
from .._data.columns import parse_columns
from .._data.dataset import parse_inputs
from .._data.labels import RawLabels
from .._data.table import MultiInput, Table, parse_table
from .._data.sources import parse_source
from .._models import as_network, as_predictor, only_target
from .._models.black_box import BlackBox
from .._models.head import Task
from .._layouts.boundary.codes import with_codes
from .._layouts.layout import Layout
from .._layouts.boundary.planes import build_plane, parse_plane
from .._layouts.boundary.slices import Grid, Slicer
from .._session.run import Options, Run
from .._session.timeline import HISTORY_BYTES
from .._jupyter.linking import Comparison
from .._jupyter.slicing import parse_row
from .._jupyter.view import FeatureView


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
    sample: int | None = None,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
) -> FeatureView:
    """Show where any model changes its mind, over its inputs.

    Parameters
    ----------
    model
        A fitted scikit-learn-style estimator, a Keras or PyTorch model, or a function from rows to predictions.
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

    The other parameters are those of `explore`.

    Examples
    --------
    >>> decision_boundary(forest, frame, y, test=held_out, plane=("age", "income"))  # doctest: +SKIP
    """
    look, grid = Look(height=height, history_bytes=history_bytes), Grid(padding, resolution, standardize)
    network = as_network(model, task)
    table, y = parse_source(X, y, network.signature if network else None, display is not None)
    if isinstance(table, MultiInput):
        raise ValueError("A boundary needs X as one array or frame. Pass a function that splits it into the inputs.")
    inputs, targets = parse_inputs(table, y, test, display, class_names, sample)
    inputs, table = replace(inputs, y=only_target(targets)), inputs.table
    columns = parse_columns(table)
    training = ~inputs.held_out | inputs.held_out.all()
    layout = Layout(plane=parse_plane(plane, columns), through=parse_row(through, inputs.numbering))
    fixed = None
    if refit:
        if layout.through is not None:
            raise ValueError("A refitted model sees only the two axes, so through= would change nothing. Drop one.")
        fixed = build_plane(columns, layout.plane, training, standardize)
        table = parse_table(fixed.snapped(fixed.coords))
        model = _refitted(model, table, inputs.y, ~inputs.held_out)

    box = BlackBox(model, as_predictor(model, network, table, task, inputs.y), table, columns.features(training))
    model_output = box.read()
    head = model_output.head
    dataset, problems = inputs.matched(
        head.outputs if head.task == "classification" else None, box.classes, model_output.predicted
    )
    options = Options(
        look.axes,
        look.history_bytes,
        Slicer(box, columns if fixed else with_codes(columns, box), training, grid, fixed),
    )
    run = Run([dataset], [model_output], [box], layout, options)
    for problem in (*problems, *run.frame.notes):
        warnings.warn(problem, stacklevel=2)
    view = FeatureView(run, int(look.height), 2)
    view.fade = fade
    return view


def compare(models: Mapping[Any, Any], X: Any, y: Any = None, **options: Any) -> Comparison:
    """Show models' decision boundaries side by side, with one zoom and one selection.

    `options` are those of `decision_boundary`. The result has `.views`, `.selection` and `.disagreements`.

    Examples
    --------
    >>> compare({"forest": forest, "k-NN": neighbours}, X, y).disagreements  # doctest: +SKIP
    """
    if not isinstance(models, Mapping) or len(models) < 2:
        raise TypeError("compare() takes two models or more by name, as in compare({'a': a, 'b': b}, X, y).")
    options.setdefault("height", 320)
    views: dict[Any, FeatureView] = {}
    try:
        with warnings.catch_warnings(record=True) as caught:
            for name, model in models.items():
                views[name] = decision_boundary(model, X, y, **options)
        for warning in {str(each.message): each.message for each in caught}.values():
            warnings.warn(warning, stacklevel=2)
        if len({view._run.model_output.head.task for view in views.values()}) > 1:
            raise ValueError("These models mix classifiers and regressors, whose predictions cannot be compared.")
    except Exception as error:
        error.add_note(f"While drawing {name!r}.")
        for view in views.values():
            view.close()
        raise
    return Comparison(views)


def _refitted(model: Any, table: Table, y: RawLabels | None, training: Mask) -> Any:
    if not isinstance(model, BaseEstimator):
        raise ValueError(f"refit=True needs a scikit-learn estimator to clone, not a {type(model).__name__}.")
    if y is None:
        raise ValueError("refit=True needs y, to fit the clone on.")
    usable = training & ~y.missing & finite_rows(table.source)
    targets = y.values.argmax(axis=1) if y.values.ndim > 1 and is_classifier(model) else y.values
    try:
        return clone(model).fit(table.source[usable], targets[usable])
    except Exception as error:
        raise ValueError(
            f"A clone of the model could not be fitted on two unnamed columns ({error}). "
            "Pass its last step alone, or drop refit=True."
        ) from error
