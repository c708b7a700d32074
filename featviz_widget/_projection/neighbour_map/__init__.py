"""The map: rows lie beside their neighbours, and each inside the region of its predicted class."""

from .cells import Cells
from .fidelity import map_fidelity
from .fitting import NeighbourMap, fit_map

__all__ = ["Cells", "NeighbourMap", "fit_map", "map_fidelity"]
