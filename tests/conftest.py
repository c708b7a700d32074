import os

import ipywidgets
import numpy as np
import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["FEATVIZ_JOURNAL"] = "off"  # also in the kernels that tests start; the journal's own tests name a folder


def pytest_addoption(parser):
    parser.addoption("--firefox", action="store_true", help="run the browser tests in the Firefox on PATH")
    parser.addoption("--webkit", action="store_true", help="run the test that needs WebKitWebDriver on PATH")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _close_widgets():
    yield
    ipywidgets.Widget.close_all()
