"""The map: rows lie beside their neighbours, and each inside the region of its predicted class."""

from .cells import PowerDiagram
from .fidelity import map_fidelity
from .fitting import NeighbourMap, coarse_map, fit_map

__all__ = ["NeighbourMap", "PowerDiagram", "coarse_map", "fit_map", "map_fidelity"]
