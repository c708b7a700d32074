"""See what a trained model sees: its feature space, with its exact prediction behind the points."""

from importlib.metadata import version

from ._explore import explore, explore_features
from ._models.head import UnsupportedModelError
from ._projection.transformer import CompatibleProjection
from ._widget.view import FeatureView

__all__ = ["CompatibleProjection", "FeatureView", "UnsupportedModelError", "explore", "explore_features"]
__version__ = version("featviz-widget")
