"""Show, lasso and read the selection, on a real server of each kind."""

import subprocess
import sys
import textwrap

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from .cells import MOONS, cloud
from .lab import start_lab
from .plot import EVERYTHING, Plot, blob, inside, to_shares
from .server import free_port, serving

IMPORTS = "import numpy as np, featviz_widget as fv"
MAKE = f"{IMPORTS}\n{cloud(300)}"


@pytest.fixture
def places():
    """Where the cloud's rows are drawn."""
    exec(MAKE, names := {})
    return to_shares(names["view"].coords, names["view"].limits)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 1000}) as context:
        yield context.new_page()


def lasso_twice(page, places):
    """The app writes the selection that Python has."""
    plot = Plot(page.locator(".featviz").first)
    plot.area.wait_for(timeout=90_000)
    for centre in ((0.4, 0.5), (0.6, 0.4)):
        expected = inside(plot.drag(blob(centre, 0.12)), places)
        assert len(expected) > 5
        expect(page.get_by_text(f"Python has {expected}")).to_be_visible()
        plot.expect_selected(len(expected))
    expect(plot.root).to_have_attribute("data-theme", "light")
    return plot


def test_notebook_7(browser, places):
    with start_lab(browser, app="notebook") as lab:
        plot = lab.open().show(MAKE)
        assert inside(plot.drag(blob((0.5, 0.5), 0.2)), places) == lab.eval("view.selection") != []
        assert lab.errors == []


def test_voila(page, places, tmp_path):
    report = """import ipywidgets
label = ipywidgets.Label()
view.observe(lambda change: setattr(label, "value", f"Python has {change.new.tolist()}"), "selection")
label"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in (MAKE, report)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "app.ipynb")
    url = f"http://127.0.0.1:{(port := free_port())}"
    with serving(["voila", "--no-browser", "--Voila.ip=127.0.0.1", f"--port={port}"], tmp_path, url):
        page.goto(f"{url}/voila/render/app.ipynb")
        lasso_twice(page, places)


def test_marimo_reruns_the_cells_that_read_the_view(page, places, tmp_path):
    (tmp_path / "app.py").write_text(f"""import marimo
app = marimo.App()

@app.cell
def _():
    import marimo as mo
{textwrap.indent(MAKE, "    ")}
    shown = mo.ui.anywidget(view)
    shown
    return features, fv, mo, shown

@app.cell
def _(mo, shown):
    mo.plain_text(f"Python has {{shown.selection.tolist()}}")
    return

@app.cell
def _(features, fv, mo):
    both = mo.ui.anywidget(fv.compare([fv.explore_features(features, [1, k, 0]) for k in (0, 1)]))
    both
    return both,

@app.cell
def _(both, mo):
    mo.plain_text(f"Both have {{[len(each.selection) for each in both.views.values()]}}")
    return
""")
    url = f"http://127.0.0.1:{(port := free_port())}"
    with serving(["marimo", "run", "app.py", "--headless", "--host=127.0.0.1", f"--port={port}"], tmp_path, url):
        page.goto(url)
        plot = lasso_twice(page, places)
        plot.open("Outliers")
        expect(plot.root).to_contain_text("Most unusual first")
        Plot(page.locator(".featviz").nth(1), 1).drag(EVERYTHING)
        expect(page.get_by_text("Both have [300, 300]")).to_be_visible()


def test_a_run_from_a_headless_script_is_lassoed_where_no_framework_can_be_imported(own_lab, tmp_path):
    script = f"""{IMPORTS}{MOONS}
view = fv.explore(model, X, y)
model.fit(X, y, epochs=3, verbose=0, callbacks=[fv.KerasCallback(view, save="run.fv")])
np.savez("truth", X=X, predicted=model.predict(X, verbose=0)[:, 0] > 0.5)"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    lab = own_lab()
    plot = lab.show(f"""
        import sys
        frameworks = ["tensorflow", "keras", "torch"]
        assert not sys.modules.keys() & frameworks
        class Absent:
            def find_spec(name, *_):
                if name in frameworks:
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Absent)
        view = fv.load({str(tmp_path / "run.fv")!r})
        view""")
    expect(plot.root).to_contain_text("epoch 3 of 3")
    expected = inside(plot.drag(blob((0.5, 0.5), 0.3)), to_shares(*lab.eval("view.coords, view.limits")))
    with np.load(tmp_path / "truth.npz") as truth:
        assert lab.eval("view.selected.X") == truth["X"][expected].tolist() != []
        assert lab.eval("view.predictions") == truth["predicted"].tolist()
    plot.open("Outliers")
    expect(plot.root).to_contain_text("Most unusual first")
