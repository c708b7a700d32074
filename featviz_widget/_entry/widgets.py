"""The public names that need a widget library."""

from .._jupyter.comparison import Comparison
from .._jupyter.view import FeatureView
from .boundary import compare, decision_boundary
from .explore import explore, explore_embeddings, explore_features, load
from .views import dashboard, diff, link

__all__ = [
    "Comparison",
    "FeatureView",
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
