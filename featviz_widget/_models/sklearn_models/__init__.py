"""scikit-learn estimators: the wrappers around them, and a file for each family that has a head."""

from .adapter import SklearnAdapter

__all__ = ["SklearnAdapter"]
