"""An export holds what it shows, and never takes the place of a file that is read-only."""

import base64
import json
import re
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import featviz_widget as fv

ROWS = 300
X = np.random.default_rng(0).normal(50, 10, (ROWS, 2))
Y = (X[:, 0] + np.random.default_rng(1).normal(0, 5, ROWS) > 50).astype(int)
TEST = np.arange(ROWS) >= 200
MODEL = LogisticRegression().fit(X[~TEST], Y[~TEST])
NAMES = [f"NAME{row}Z" for row in range(ROWS)]
PEOPLE = pd.DataFrame({"name": NAMES, "salary": 50001 + 13.0 * np.arange(ROWS), "office": ["north", "south"] * 150})


class Page:
    """All that can be read in a saved page."""

    def __init__(self, view, folder, **options):
        view.save_html(folder / "page.html", **options)
        text = (folder / "page.html").read_text()
        data = re.search(r'type="application/json">([^<]*)<', text)[1]
        buffers = list(map(base64.b64decode, re.findall(r'class="buffer" type="text/plain">([^<]*)<', text)))
        self.bytes = data.encode() + b"".join(buffers)
        self.view = json.loads(
            data, object_hook=lambda it: np.frombuffer(buffers[it["$buffer"]], it["dtype"]) if "$buffer" in it else it
        )["views"][0]

    def holds(self, number):
        return any(np.array(number, kind).tobytes() in self.bytes for kind in ("f4", "f8"))


@pytest.mark.parametrize("make", [fv.explore, fv.decision_boundary])
@pytest.mark.parametrize("colour", ["name", "salary"])
def test_a_page_holds_no_cell_of_a_dropped_row(make, colour, tmp_path):
    view = make(MODEL, X, Y, test=TEST, display=PEOPLE)
    view.record()
    view.color_by = colour
    view.drop([0, 250])
    page = Page(view, tmp_path)
    for row, is_held in [(0, False), (250, False), (1, True)]:
        assert (NAMES[row].encode() in page.bytes) == page.holds(PEOPLE.salary[row]) == is_held
        assert page.holds(view.coords[row, 1]) == is_held


def test_a_page_holds_no_text_or_picture_of_a_dropped_row(random, tmp_path):
    pictures = random.integers(256, size=(ROWS, 8, 8), dtype=np.uint8)
    for display, cells in [(NAMES, list(map(str.encode, NAMES))), (pictures, list(map(bytes, pictures)))]:
        view = fv.explore(MODEL, X, Y, display=display)
        view.drop([5])
        page = Page(view, tmp_path)
        assert [cell in page.bytes for cell in cells[4:7]] == [True, False, True]


def test_a_page_can_still_score_the_held_out_rows_as_given(tmp_path):
    view = fv.explore(MODEL, X, Y, test=TEST)
    view.drop(np.r_[0, 200:230])
    logits = Page(view, tmp_path).view["frame"]["frame"]["columns"][0]
    assert_array_equal(logits[TEST] > 0, MODEL.predict(X[TEST]))
    assert np.isnan(logits[0])


def test_without_previews_a_colouring_holds_shades_and_common_categories(tmp_path):
    view = fv.explore(MODEL, X, Y, display=PEOPLE)
    view.color_by = "salary"
    shades = Page(view, tmp_path, previews=False).view["colours"]["current"]["values"]
    assert 10 < len(set(shades)) <= 33
    assert_allclose(shades, PEOPLE.salary, atol=np.ptp(PEOPLE.salary) / 20)
    assert not np.isin(PEOPLE.salary.agg(["min", "max"]), shades).any()
    view.color_by = "name"
    assert b"NAME" not in Page(view, tmp_path, previews=False).bytes
    view.color_by = "office"
    assert Page(view, tmp_path, previews=False).view["colours"]["current"]["names"] == ["north", "south"]


def test_without_previews_a_boundary_holds_pixels_and_not_cells(tmp_path):
    frame = pd.DataFrame(X, columns=["age", "income"]).assign(diagnosis=X[:, 0] % 1)
    view = fv.decision_boundary(LogisticRegression().fit(frame, Y), frame, Y, plane=("age", "income"))
    page = Page(view, tmp_path, previews=False)
    assert not any(map(page.holds, X.ravel()))
    assert b"diagnosis" not in page.bytes
    assert_allclose(np.transpose(page.view["frame"]["frame"]["columns"]), X, atol=np.ptp(X) / 1000)


INDEXES = {
    "plain": pd.Index(NAMES),
    "categorical": pd.CategoricalIndex(NAMES),
    "levels": pd.MultiIndex.from_arrays([PEOPLE.office, pd.Categorical(NAMES)]),
}
DISPLAYS = {
    "categories": PEOPLE.astype({"name": "category"}),
    "a series": PEOPLE.name.astype("category"),
    "arrow": PEOPLE.astype({"name": pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string()))}),
    "polars": pl.DataFrame({"a": NAMES, "b": NAMES}, {"a": pl.String, "b": pl.Categorical}),
}


def names_in_file(view, path, **options):
    view.save(path, **options)
    with zipfile.ZipFile(path) as file:
        return set(map(int, re.findall(rb"NAME(\d+)Z", b"".join(map(file.read, file.namelist())))))


@pytest.mark.parametrize("index", INDEXES)
def test_a_samples_file_holds_the_ids_and_labels_of_the_sample_alone(index, tmp_path):
    view = fv.explore(MODEL, pd.DataFrame(X, INDEXES[index]), pd.Series(Y, INDEXES[index]), sample=50)
    view.color_by = NAMES
    rows = view.to_frame().position.to_numpy()
    assert names_in_file(view, tmp_path / "run.fv") == set(rows)
    loaded = fv.load(tmp_path / "run.fv")
    assert list(loaded.to_frame().index) == list(INDEXES[index][rows])
    assert list(loaded.labels) == [label if row in rows else None for row, label in enumerate(Y)]


@pytest.mark.parametrize("display", DISPLAYS)
def test_a_samples_file_holds_no_category_of_other_rows(display, tmp_path):
    view = fv.explore(MODEL, X, Y, display=DISPLAYS[display], sample=50)
    view.selection = rows = view.to_frame().position.to_numpy()
    before = view.selected.display
    assert names_in_file(view, tmp_path / "run.fv") == set(rows)
    assert_array_equal(np.asarray(fv.load(tmp_path / "run.fv").selected.display), np.asarray(before))
    assert view.selected.display.equals(before)


@pytest.mark.parametrize(("call", "name"), [("save", "a.fv"), ("save_html", "a.html"), ("save_animation", "a.gif")])
def test_a_read_only_file_is_refused_by_name(call, name, tmp_path):
    (path := tmp_path / name).write_text("mine")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=f"{name} is read-only"):
        getattr(fv.explore(MODEL, X, Y), call)(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("mine", [path])
