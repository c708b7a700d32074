import pytest

from .lab import Lab, chromium, firefox, start_lab
from .plot import Plot

IMPORTS = "import numpy as np, featviz_widget as fv"


@pytest.fixture(scope="session")
def browser(request):
    with firefox() if request.config.getoption("--firefox") else chromium() as browser:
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
        _lab.page.set_viewport_size({"width": 1280, "height": 1000})
    else:
        _lab.open().do(IMPORTS)
    _lab.errors.clear()
    yield _lab
    assert _lab.errors == []


@pytest.fixture
def own_lab(_lab):
    """Opens a notebook with a page and a kernel for this test alone."""

    own = Lab(_lab.browser, _lab.server, _lab.app)

    def open_notebook(**page):
        own.open(**page).do(IMPORTS)
        return own

    yield open_notebook
    own.close()
    assert own.errors == []


@pytest.fixture
def open_page(browser, tmp_path):
    """Exports a view, and opens the page from its file with the network off."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1280, "height": 900}), []
    page = context.new_page()
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(error.message))

    def exported(view, **options):
        view.save_html(tmp_path / "run.html", **options)
        page.goto((tmp_path / "run.html").as_uri())
        return Plot(page.locator(".featviz")).ready()

    exported.page = page
    yield exported
    context.close()
    assert faults == []
