"""From the caller's arguments to a session, with no widget."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from .._data.dataset import Dataset, Inputs, parse_inputs
from .._data.entities import outside_code
from .._data.names import parse_output, parse_pair
from .._data.parsed import ParsedX
from .._data.table import Table, parse_table
from .._data.tasks import Task
from .._errors import InputError
from .._layouts import check_dims, check_mode, default_mode
from .._layouts.boundary.layout import PlaneOptions
from .._layouts.frame import undrawn_notes
from .._layouts.layout import LayoutKey
from .._layouts.pair import PairOptions
from .._models import open_model
from .._models.arrays import linear_output, parse_features
from .._models.family import Adapter, Branch, ModelArguments
from .._models.head import LinkFunction
from .._models.model_output import ModelOutput
from .._models.model_runner import ModelRunner
from .._projection.axes import AxesRule, check_rule
from .._session.commands import with_embedding
from .._session.session import Session
from .._session.sources import FeaturesSource, ModelSource, Source
from .._session.state import State, ViewState
from .._session.timeline import HISTORY_BYTES, Timeline
from .._warn import warn

_OUTSIDE_COLOUR = 0x9AA0AB  # grey, so that the many words of no entity leave the eye to the others


@dataclass(frozen=True)
class ViewOptions:
    """The arguments that the entry points share, checked before any work is done. `explore` documents them."""

    test: Any = None
    class_names: Any = None
    display: Any = None
    sample: int | None = None
    task: Task | None = None
    layer: Any = None
    dims: int = 2
    axes: AxesRule = "residual"
    mode: str | None = None
    pair: Any = None
    output: int | str | None = None
    height: int = 440
    history_bytes: int = HISTORY_BYTES
    embedding: Any = None
    transform: Any = None
    answers: Any = None

    def __post_init__(self) -> None:
        check_dims(self.dims)
        check_rule(self.axes)
        if self.task not in (None, "classification", "regression"):
            raise InputError(f"task must be 'classification' or 'regression', not {self.task!r}.")
        if not isinstance(self.height, Integral) or not 120 <= int(self.height) <= 4000:
            raise InputError(f"height must be a whole number of pixels from 120 to 4000, not {self.height!r}.")
        if not isinstance(self.history_bytes, Real) or not float(self.history_bytes) >= 0:
            raise InputError(f"history_bytes must be a number of bytes, not {self.history_bytes!r}.")

    def parse(self, X: ParsedX) -> tuple[Inputs, ModelArguments]:
        inputs, targets = parse_inputs(X, self.test, self.display, self.class_names, self.sample)
        return inputs, ModelArguments(inputs.table, targets, self.task, self.layer, self.output, self.answers)


class Evaluated(NamedTuple):
    datasets: list[Dataset]
    problems: list[str]  # to warn of
    outputs: list[ModelOutput]
    adapters: list[Adapter]


def model_session(model: Any, X: Any, y: Any, options: ViewOptions) -> Session:
    runner = ModelRunner(model, open_model(model, options.answers), options.transform)
    found = evaluated(runner, X, y, options)
    if len(found.datasets) == 1 and found.datasets[0].output != "output":
        options = replace(options, output=None)  # it chose that branch
    return new_session(ModelSource(runner, found.adapters), found.datasets, found.problems, found.outputs, options)


def evaluated(runner: ModelRunner, X: Any, y: Any, options: ViewOptions) -> Evaluated:
    inputs, arguments = options.parse(runner.parse(X, y, options.display is not None))
    runner.arguments = arguments

    def run(table: Table) -> tuple[list[Branch], list[ModelOutput]]:
        branches = runner.family.branches(replace(arguments, table=table))
        return branches, [branch.adapter.evaluate() for branch in branches]

    branches, outputs = runner.run(inputs.table, run)
    datasets, problems = [], []
    for branch, output in zip(branches, outputs, strict=True):
        names = options.class_names if len(branches) == 1 else _names_for(branch.name, options.class_names)
        if names is None and output.class_count:
            names = branch.class_names
        found, more = _datasets(
            replace(inputs, y=branch.y, class_names=names), output, branch.adapter.classes, branch.name
        )
        datasets += [
            replace(each, notes=each.notes + branch.notes, remarks=each.remarks + branch.notes) for each in found
        ]
        problems += more
    return Evaluated(datasets, problems, outputs, [branch.adapter for branch in branches])


def features_session(
    features: Any, weights: Any, bias: Any, y: Any, link: LinkFunction, options: ViewOptions
) -> Session:
    inputs, arguments = options.parse(ParsedX(parse_table(features, "features"), y))
    output = linear_output(parse_features(inputs.table.source), weights, bias, link)
    datasets, problems = _datasets(replace(inputs, y=arguments.y), output, None, "output")
    return new_session(FeaturesSource(), datasets, problems, [output], options)


def _names_for(output: str, class_names: Any) -> Any:
    if class_names is not None and not isinstance(class_names, Mapping):
        raise InputError("The model has several outputs, so class_names must map an output's name to its classes.")
    return (class_names or {}).get(output)


def _datasets(inputs: Inputs, output: ModelOutput, classes: Any, name: str) -> tuple[list[Dataset], list[str]]:
    """A dataset for each of an output's predictions, and what to warn of."""
    if not output.drawn.any():
        raise InputError("Every row gives NaN or infinity, so there is nothing to draw. Check X and the weights.")
    if len(output.parts) > 1:
        datasets, problems = inputs.for_each_output(output.width, output.task == "classification", name)
    else:
        count = output.class_count if output.predicts or classes is None else len(classes)
        dataset, problems = inputs.matched(count, classes, output.predicted)
        datasets = [replace(dataset, output=name)]
    return datasets, problems + undrawn_notes(output.drawn | datasets[0].unreadable)


def new_session(
    source: Source,
    datasets: list[Dataset],
    problems: list[str],
    outputs: list[ModelOutput],
    options: ViewOptions,
    plane: PlaneOptions | None = None,
) -> Session:
    for message in dict.fromkeys(problems):
        warn(message)
    key = LayoutKey(output=parse_output(options.output or 0, [dataset.output for dataset in datasets]))
    view, layouts = ViewState(replace(key, options=plane) if plane else key, int(options.dims)), source.layouts
    settings = options.axes, options.history_bytes, int(options.height)
    state = State(datasets[0].numbering, source, datasets, Timeline((), outputs), view, *settings)
    if (outside := outside_code(state.dataset)) >= 0:
        state = state.with_view(palette={outside: _OUTSIDE_COLOUR})
    state = with_embedding(state, options.embedding)
    implied = "pair" if options.pair is not None else "map" if state.space else None
    mode = options.mode or implied or default_mode(layouts, state.model_output, state.dims)
    check_mode(layouts, mode, state.model_output, state.dims)
    if options.pair is not None and layouts[mode].options_type is PairOptions:
        state = state.with_view(last_pair=parse_pair(options.pair, state.dataset.labels))
    key = state.key_for(mode)
    state = state.with_view(last_pair=key.options_as(PairOptions).pair, mode_chosen=(options.mode or implied) == "map")
    return Session(state.opened(key))
