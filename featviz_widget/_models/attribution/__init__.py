"""What the model used in one row: an exact split where there is one, and else an approximate one."""

from numbers import Integral

import numpy as np

from ..._data.dataset import Dataset
from ..._errors import FeatvizError, InputError
from ..black_box import BlackBox
from ..boosters import BoosterPredictor
from ..family import Adapter
from ..model_output import ModelOutput
from ..network_adapter import NetworkAdapter
from ..network_predictor import NetworkPredictor
from ..scored import ScoredModel
from ..sklearn_models.adapter import SklearnAdapter
from .estimators import of_booster, of_estimator, of_features
from .networks import of_network
from .result import Attribution, Target, checked, no_method, refusal

__all__ = ["Attribution", "attribute"]


def attribute(adapter: Adapter | None, output: ModelOutput, dataset: Dataset, row: int, part: int) -> Attribution:
    """Attribute one row's prediction. `part` is the output's number among the adapter's."""
    if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= row < dataset.count:
        raise InputError(f"The row must be one position from 0 to {dataset.count - 1}, not {row!r}.")
    if not output.drawn[row] or not output.predicts:
        raise InputError(f"Row {row} has no prediction to explain.")
    column = int(output.predicted[row]) if output.width > 1 else 0
    names = dataset.labels.names
    name = names[column if output.width > 1 else 1] if names else getattr(dataset.labels, "name", "")
    target = Target(output, dataset, np.array([row]), column, part, name)
    if adapter is None:
        return checked(of_features(target), output.head)
    try:
        found = _of_model(adapter, target)
    except (FeatvizError, MemoryError, Warning):
        raise
    except Exception as error:
        said = " ".join(str(error).split())[:200]
        raise refusal(adapter.model, f"could not give its shares ({type(error).__name__}: {said})") from error
    return checked(found, adapter.model)


def _of_model(adapter: Adapter, target: Target) -> Attribution:
    while hasattr(adapter, "current"):
        adapter = adapter.current
    match adapter:
        case BlackBox():
            pass
        case NetworkAdapter() | ScoredModel(predictor=NetworkPredictor()):
            return of_network(adapter, target)
        case SklearnAdapter():
            return of_estimator(adapter, target)
        case ScoredModel(predictor=BoosterPredictor() as predictor) if predictor.booster.has_trees:
            return of_booster(adapter, predictor, target)
    raise no_method(adapter.model)
