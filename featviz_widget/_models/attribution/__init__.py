"""What the model used in some rows: an exact split where there is one, and else an approximate one."""

from dataclasses import replace

import numpy as np

from ..._arrays import Positions, evenly
from ..._data.cells import Cells
from ..._data.dataset import Dataset
from ..._errors import FeatvizError, InputError
from ..black_box import BlackBox
from ..boosters import BoosterPredictor
from ..estimators import final_step
from ..family import Adapter, innermost
from ..model_output import ModelOutput
from ..network_adapter import NetworkAdapter
from ..network_predictor import NetworkPredictor
from ..scored import ScoredModel
from ..sklearn_models.adapter import SklearnAdapter
from .estimators import of_booster, of_estimator, of_features
from .groups import averaged
from .networks import of_network
from .own_columns import in_own_columns
from .result import MOST_SLOW_ROWS, Attribution, NoMethodError, Target, checked, no_method, refusal, thinned
from .shapley import MOST_COLUMNS, Scorer, sampled

__all__ = ["Attribution", "attribute"]

_MOST_ROWS = 2000  # of a group


def attribute(
    adapter: Adapter | None, output: ModelOutput, dataset: Dataset, rows: Positions, part: int, scorer: Scorer | None
) -> tuple[Attribution, int]:
    """The mean over some rows, for the class that most of them get; and how many of them it is of.

    `part` is the output's number among the adapter's.
    """
    drawn = rows[output.drawn[rows]] if output.predicts else rows[:0]
    if not len(drawn):
        which = f"Row {dataset.numbering.position(rows[0])} has" if len(rows) == 1 else "These rows have"
        raise InputError(f"{which} no prediction to explain.")
    column = int(np.bincount(output.predicted[drawn]).argmax()) if output.width > 1 else 0
    names = dataset.labels.names
    name = names[column if output.width > 1 else 1] if names else getattr(dataset.labels, "name", "")
    targets = [Target(output, dataset, drawn[[at]], column, part, name) for at in evenly(len(drawn), _MOST_ROWS)]
    if adapter is None:
        found = [checked(each, output.head) for each in of_features(targets)]
    else:
        found = _by_best_method(adapter, targets, scorer)
    return found[0] if len(rows) == 1 else averaged(found), len(found)


def _by_best_method(adapter: Adapter, targets: list[Target], scorer: Scorer | None) -> list[Attribution]:
    """The model's own split, if it has one that can be put in the caller's columns. Otherwise, sampling."""
    adapter = innermost(adapter)
    cells = Cells(targets[0].dataset.table, int(targets[0].rows[0]))
    if not scorer or not cells.shape or len(cells.names) > MOST_COLUMNS:
        return _by_own_method(adapter, targets)
    try:
        found = _by_own_method(adapter, targets)
    except NoMethodError:
        return sampled(targets, scorer)
    if cells.is_text or found[0].kind != "columns" or cells.shape == "inputs":
        return found
    if not adapter.table.is_uniform:  # type: ignore[attr-defined]
        return sampled(targets, scorer)  # a transform made what the model reads
    if final_step(adapter.model)[0]:
        return in_own_columns(found, adapter.model, cells, targets[0]) or sampled(targets, scorer)
    return [_in_order(each, cells.names) for each in found]


def _in_order(found: Attribution, names: list[object]) -> Attribution:
    """In the order of X, with 0 for a column that the model does not read."""
    shares = dict(zip(found.names, found.values, strict=True))
    if not set(shares) <= set(names):
        return found
    return replace(found, names=names, values=np.array([shares.get(name, 0.0) for name in names]))


def _by_own_method(adapter: Adapter, targets: list[Target]) -> list[Attribution]:
    try:
        found = _of_model(adapter, targets)
    except (FeatvizError, MemoryError, Warning):
        raise
    except Exception as error:
        said = " ".join(str(error).split())[:200]
        raise refusal(adapter.model, f"could not give its shares ({type(error).__name__}: {said})") from error
    return [checked(each, adapter.model) for each in found]


def _of_model(adapter: Adapter, targets: list[Target]) -> list[Attribution]:
    match adapter:
        case BlackBox():
            pass
        case NetworkAdapter() | ScoredModel(predictor=NetworkPredictor()):
            return [of_network(adapter, target) for target in thinned(targets, MOST_SLOW_ROWS)]
        case SklearnAdapter():
            return of_estimator(adapter, targets)
        case ScoredModel(predictor=BoosterPredictor() as predictor) if predictor.booster.has_trees:
            return of_booster(adapter, predictor, targets)
    raise no_method(adapter.model)
