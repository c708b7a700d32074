"""The map: rows lie beside their neighbours, and each inside the region of its predicted class.

1. Neighbours. Each row is tied to its 10 nearest, by the analyses' distance. A row that is far by its neighbours'
   standard has weak ties, so an outlier stays apart. The ties are edges of the neighbour graph. For many rows, its
   search puts them in 1,000 to 2,000 groups by a step of k-means, and compares each only with rows in or beside its
   group. Exact copies count as one row, and are drawn as a small heap round it.
2. Arrangement. From the first two principal components, ties pull and all points push. The push is a convolution on a
   grid, so a step's cost is linear in the rows. The pull starts ten times as strong and fades, so clusters gather
   before they swell. Past 8,000 rows, the groups' means and the rows far from them are arranged first. Every row then
   starts at its group's place, and settles among its own neighbours.
3. Cells. Each large, separate cluster of a predicted class gets a cell. A softmax in the plane, fitted to the
   clusters, sets the borders. Past 128 cells they are those of a Voronoi diagram, which needs no fit.
4. Confinement. A row outside its class's cells moves beside a neighbour of its class, or else towards the middle of
   its cell; `fidelity["moved"]` is the share of such rows. Ties between classes weaken, and the rows settle further,
   drawn back into their cells after every fourth step. A row with a larger margin stays farther from the borders.
5. Check. The final coordinates are tested against the cells. A map with one row on a wrong region is never shown.

Without regions, steps 3 to 5 give way to plain settling, and the predictions play no part.

A later epoch or another layer starts from the earlier map. The longer its ties are there, the more steps it takes.
The result is turned to match that map by orthogonal Procrustes analysis. Such a map seeks neighbours within groups
from 2,400 dense rows up, which is quicker and finds about 95% of the true ones. A row whose neighbours now lie
together far from it goes straight to them. While clusters are still forming, in a model's first epochs, they can
cross the map.

Past 8,000 rows, an epoch keeps the earlier ties if 256 rows' exact neighbours are still near them in the map. Each
row then tries its neighbours' neighbours, and the 64 whose ties grew most are compared with all rows. If even the
last of those have left their place, the search starts anew.
"""

from .cells import PowerDiagram
from .fidelity import map_fidelity
from .fitting import NeighbourMap, coarse_map, fit_map

__all__ = ["NeighbourMap", "PowerDiagram", "coarse_map", "fit_map", "map_fidelity"]
