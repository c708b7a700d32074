import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

import featviz_widget as fv
from featviz_widget._layouts import LAYOUTS

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"), key=lambda path: (path.stem != "tour", path))  # the tour first
WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(scope="module")
def kernel():
    """One for all the notebooks, since the frameworks take longer to import than most of them take to run."""
    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_runs_and_shows_a_view(path, kernel, tmp_path):
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"%reset -f\n%cd -q {tmp_path}"))
    client = NotebookClient(notebook, km=kernel, timeout=300)
    client.execute()
    client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(WIDGET in output.get("data", {}) for output in outputs)
    if path.stem == "tour":
        assert [output.text for output in outputs if output.get("name") == "stderr"] == []


def test_the_readmes_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)), names)
    assert names["view"].coords.shape == (500, 2)
    assert fv.load("moons.fv").epochs == list(range(21))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_is_saved_with_pictures_and_without_widget_state(path):
    notebook = nbformat.read(path, 4)
    kinds = {kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})}
    assert "image/png" in kinds
    assert WIDGET not in kinds
    assert "widgets" not in notebook.metadata


def test_the_readmes_links_lead_to_a_file_and_a_heading():
    """The site's own are checked as it is built."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", (ROOT / "README.md").read_text()):
        assert (ROOT / name).is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (ROOT / name).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_both_lists_of_colourings_are_those_that_a_view_takes():
    with pytest.raises(ValueError, match="one of") as refusal:
        fv.explore_features(np.eye(3), [1, 0, 0]).color_by = "?"
    known = set(re.findall(r"'(\w+)'", str(refusal.value)))
    section = (ROOT / "docs" / "api.md").read_text().partition("## Colourings")[2].partition("\n## ")[0]
    assert set(re.findall(r'"(\w+)"', section)) == known
    assert set(re.findall(r'"(\w+)"', fv.FeatureView.color_by.__doc__)) == known | {"custom"}


def test_the_layout_that_a_contributor_is_shown_works(monkeypatch, random, tmp_path):
    section = (ROOT / "docs" / "development.md").read_text().partition("### Add a layout")[2]
    source = re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0]
    exec(source, names := {"__package__": "featviz_widget._layouts"})
    monkeypatch.setitem(LAYOUTS, "sure", names["SureLayout"]())
    features = random.standard_normal((90, 5))
    fv.explore_features(features, np.eye(5), link="softmax", mode="sure").save(tmp_path / "run.fv")
    view = fv.load(tmp_path / "run.fv")
    assert view.mode == "sure"
    assert view.predict_at(view.coords).tolist() == features.argmax(axis=1).tolist()
    assert view.figure().axes[0].get_xlabel() == "confidence"
