"""From the arguments of `decision_boundary` to a session."""

from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier

from .._arrays import Mask, finite_rows
from .._data.columns import parse_columns
from .._data.labels import RawLabels
from .._data.table import MultiInput, Table, parse_table
from .._errors import InputError
from .._layouts.boundary.codes import with_codes
from .._layouts.boundary.layout import LiveBoundary, PlaneOptions
from .._layouts.boundary.planes import build_plane, chosen_plane
from .._layouts.boundary.surface import Grid, Surface
from .._models import open_model
from .._models.black_box import BlackBox
from .._models.failures import first_accepted
from .._models.model_output import ModelOutput
from .._models.model_runner import ModelRunner
from .._session.session import Session
from .._session.sources import BoundarySource
from .._warn import warn
from .sessions import ViewOptions, new_session


def boundary_session(
    model: Any,
    X: Any,
    y: Any,
    options: ViewOptions,
    grid: Grid,
    plane: Any = None,
    through: Any = None,
    refit: bool = False,
) -> Session:
    family = open_model(model)
    runner = ModelRunner(model, family, options.transform)
    parsed = runner.parse(X, y, options.display is not None)
    if isinstance(parsed.table, MultiInput):
        raise InputError("A boundary needs X as one array or frame. Pass a function that splits it into the inputs.")
    inputs, arguments = options.parse(parsed)
    inputs, columns = replace(inputs, y=arguments.y), parse_columns(inputs.table)
    training = ~inputs.held_out | inputs.held_out.all()
    plane, through, fixed = chosen_plane(plane, columns), inputs.numbering.optional_row(through, "through"), None
    if refit:
        if through is not None:
            raise InputError("A refitted model sees only the two axes, so through= would change nothing. Drop one.")
        if options.transform is not None:
            raise InputError("A refitted model sees only the two axes, so transform= would change nothing. Drop one.")
        fixed = build_plane(columns, plane, training, grid.standardize)
        arguments = replace(arguments, table=parse_table(fixed.snapped(fixed.coords)))
        family = open_model(model := _refitted(model, arguments.table, inputs.y, ~inputs.held_out))

    def preprocess(table: Table) -> Table:
        return next(family.candidate_inputs(table, options.transform))

    def run(preprocessed: Table) -> tuple[BlackBox, ModelOutput]:
        predictor = family.predictor(replace(arguments, table=preprocessed))
        box = BlackBox(predictor, arguments.table, arguments.y, preprocess, columns.features(training))
        return box, box.evaluate()

    box, output = first_accepted(model, family, arguments.table, [preprocess(arguments.table)], run)
    dataset, problems = inputs.matched(output.class_count, box.classes, output.predicted)
    layout = LiveBoundary(Surface(box, columns if fixed else with_codes(columns, box), training, grid, fixed))
    source = BoundarySource(runner, layout)
    session = new_session(source, [dataset], problems, [output], options, PlaneOptions(plane, through))
    for note in session.state.frame.notes:
        warn(note)
    return session


def _refitted(model: Any, table: Table, y: RawLabels | None, training: Mask) -> Any:
    if not isinstance(model, BaseEstimator):
        raise InputError(f"refit=True needs a scikit-learn estimator to clone, not a {type(model).__name__}.")
    if y is None:
        raise InputError("refit=True needs y, to fit the clone on.")
    usable = training & ~y.missing & finite_rows(table.source)
    targets = y.values.argmax(axis=1) if y.values.ndim > 1 and is_classifier(model) else y.values
    try:
        return clone(model).fit(table.source[usable], targets[usable])
    except Exception as error:
        raise InputError(
            f"A clone of the model could not be fitted on two unnamed columns ({error}). "
            "Pass its last step alone, or drop refit=True."
        ) from error
