import pytest

from .lab import chromium, start_lab

IMPORTS = "import numpy as np, featviz_widget as fv"


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def _lab(browser):
    with start_lab(browser) as lab:
        yield lab


@pytest.fixture
def lab(_lab):
    """An empty notebook. Tests share its page and kernel, which take seconds to start."""
    if _lab.page:
        _lab.clear()
    else:
        _lab.open().do(IMPORTS)
    _lab.errors.clear()
    yield _lab
    assert _lab.errors == []


@pytest.fixture
def own_lab(_lab):
    """Opens a notebook with a page and a kernel for this test alone."""

    def open_notebook(**page):
        _lab.open(**page).do(IMPORTS)
        return _lab

    _lab.errors.clear()
    yield open_notebook
    _lab.close()
    assert _lab.errors == []
