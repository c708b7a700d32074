import pytest

from featviz_widget._data import previews, table
from featviz_widget._storage import blocks, dask_rows, scratch, stored

SMALL = 256 << 10


@pytest.fixture(autouse=True)
def _small_machine(monkeypatch):
    """Every size at which rows stop being held in memory is scaled down, so that a few megabytes are beyond it."""
    for module, name in [
        (table, "_MOST_COPIED_BYTES"),
        (scratch, "MOST_ALLOCATED_BYTES"),
        (dask_rows, "_FETCHED_BYTES"),
        *((module, "STRIPE_BYTES") for module in (stored, blocks, dask_rows, previews)),
    ]:
        monkeypatch.setattr(module, name, SMALL)
