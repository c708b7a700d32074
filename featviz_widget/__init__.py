"""See what a trained model sees: its feature space, with its exact prediction behind the points."""

from importlib.metadata import version

from ._entry.boundary import compare, decision_boundary
from ._entry.explore import dashboard, explore, explore_features
from ._entry.load import load
from ._models.head import UnsupportedModelError
from ._projection.transformer import CompatibleProjection
from ._callbacks.keras import KerasCallback
from ._jupyter.linking import link
from ._jupyter.view import FeatureView

__all__ = [
    "CompatibleProjection",
    "FeatureView",
    "KerasCallback",
    "UnsupportedModelError",
    "compare",
    "dashboard",
    "decision_boundary",
    "explore",
    "explore_features",
    "link",
    "load",
]
__version__ = version("featviz-widget")
