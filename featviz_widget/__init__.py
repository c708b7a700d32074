"""See what a trained model sees: its feature space, with its exact prediction behind the points."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ._analysis.changes import Changes
from ._analysis.clusters import Cluster, Clusters
from ._analysis.drift import Drift
from ._analysis.duplicates import Duplicates
from ._analysis.dynamics import Dynamics
from ._analysis.explain import Explanation
from ._analysis.probes import Probes
from ._analysis.ranking import Ranking
from ._analysis.report import Report
from ._analysis.threshold_choice import ThresholdChoice
from ._analysis.trials import Counterfactuals, WhatIf
from ._analysis.weak_spots import WeakSpots
from ._callbacks.keras import KerasCallback
from ._callbacks.lightning import LightningCallback
from ._callbacks.trainer import TrainerCallback
from ._models.attribution import Attribution
from ._models.head import UnsupportedModelError
from ._projection.transformer import CompatibleProjection
from ._session.groups import Groups
from ._session.link import Link
from ._session.selected import Selected

if TYPE_CHECKING:
    from ._entry.widgets import (
        Comparison,
        FeatureView,
        compare,
        dashboard,
        decision_boundary,
        diff,
        explore,
        explore_embeddings,
        explore_features,
        link,
        load,
    )

__all__ = [
    "Attribution",
    "Changes",
    "Cluster",
    "Clusters",
    "Comparison",
    "CompatibleProjection",
    "Counterfactuals",
    "Drift",
    "Duplicates",
    "Dynamics",
    "Explanation",
    "FeatureView",
    "Groups",
    "KerasCallback",
    "LightningCallback",
    "Link",
    "Probes",
    "Ranking",
    "Report",
    "Selected",
    "ThresholdChoice",
    "TrainerCallback",
    "UnsupportedModelError",
    "WeakSpots",
    "WhatIf",
    "compare",
    "dashboard",
    "decision_boundary",
    "diff",
    "explore",
    "explore_embeddings",
    "explore_features",
    "link",
    "load",
]
__version__ = version("featviz-widget")


def __getattr__(name: str) -> Any:
    """The names that make a widget are imported at first use, so that the rest needs no widget library."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("._entry.widgets", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
