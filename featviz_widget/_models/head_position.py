"""Where a head's features lie among its model's layers."""

from typing import Any

from .family import innermost
from .network_adapter import NetworkAdapter
from .sklearn_models.adapter import SklearnAdapter


def around_features(adapter: Any, names: list[str]) -> tuple[str | None, str | None]:
    """Of those layers: the first that comes after the features, and the one that gives them, if there are such."""
    adapter = innermost(adapter)
    if isinstance(adapter, NetworkAdapter):
        return adapter.layers_around_head(names)
    is_last_hidden = isinstance(adapter, SklearnAdapter) and bool(names) and names[-1].startswith("hidden_")
    return None, names[-1] if is_last_hidden else None
