import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

import featviz_widget as fv
from tests import sent, state_of
from tests.export import fixtures

ROWS = 120


def trained(random, classes=2, link=None, epochs=3, **options):
    features, weights = random.standard_normal((ROWS, 6)), random.standard_normal((6, classes if classes > 2 else 1))
    link = link or ("softmax" if classes > 2 else "sigmoid")
    y = random.standard_normal(ROWS) if link == "identity" else random.integers(classes, size=ROWS)
    view = fv.explore_features(features, weights, 0.0, y, link=link, **options)
    for epoch in range(epochs):
        view.record(features + random.standard_normal(features.shape), loss=1 / (1 + epoch))
    return view


@pytest.fixture
def again(tmp_path):
    def round_trip(view, **options):
        view.save(tmp_path / "run.fv", **options)
        return fv.load(tmp_path / "run.fv")

    return round_trip


def assert_same(loaded, view):
    for name in ("epochs", "epoch", "mode", "pair", "dims", "limits", "color_by", "outputs", "output", "camera"):
        assert getattr(loaded, name) == getattr(view, name), name
    pd.testing.assert_frame_equal(loaded.metrics, view.metrics)
    pd.testing.assert_frame_equal(loaded.dynamics.to_frame(), view.dynamics.to_frame())
    pd.testing.assert_frame_equal(loaded.selected.to_frame(), view.selected.to_frame())
    for epoch in state_of(view).frames:
        view.epoch = loaded.epoch = epoch
        np.testing.assert_array_equal(loaded.coords, view.coords)
        np.testing.assert_array_equal(loaded.predictions, view.predictions)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"link": "identity"},
        {"classes": 3, "dims": 3},
        {"classes": 4, "dims": 3},
        {"classes": 7},
        {"classes": 7, "pair": (1, 4)},
        {"classes": 7, "mode": "rest", "test": [1, 2, 3]},
        {"sample": 50},
    ],
    ids=str,
)
def test_a_loaded_run_is_the_run_that_was_saved(random, again, options):
    view = trained(random, **options)
    drawn = np.flatnonzero(~np.isnan(view.coords[:, 0]))
    view.selection, view.groups = drawn[:5], {"b": drawn[3:9], "$array": []}
    view.limits, view.epoch, view.color_by = ((-1, 1), (-2, 2)), 1, random.random(ROWS)
    loaded = again(again(view))
    assert {name: rows.tolist() for name, rows in loaded.groups.items()} == {"b": drawn[3:9].tolist(), "$array": []}
    assert_same(loaded, view)
    np.testing.assert_array_equal(loaded.predict_at(view.coords), view.predict_at(view.coords))
    np.testing.assert_array_equal(loaded.selected.features, view.selected.features)
    np.testing.assert_array_equal(loaded.selected.X, view.selected.X)
    np.testing.assert_array_equal(loaded.selected.y, view.selected.y)
    for analysis in ("outliers", "label_issues"):
        np.testing.assert_array_equal(getattr(loaded, analysis)().scores, getattr(view, analysis)().scores)
    np.testing.assert_array_equal(loaded.clusters(3).labels, view.clusters(3).labels)
    assert loaded.explain().columns == view.explain().columns


def test_a_loaded_run_changes_mode_and_goes_on_recording(random, again):
    view = trained(random, 5)
    loaded, features = again(view), random.standard_normal((ROWS, 6))
    for each in (view, loaded):
        each.pair = (0, 3)
        each.record(features, loss=0.1)
    assert loaded.epochs == view.epochs
    for epoch in view.epochs[-2:]:  # a file holds no older epoch's features
        view.epoch = loaded.epoch = epoch
        np.testing.assert_array_equal(loaded.coords, view.coords)


def test_diverged_epochs_and_several_outputs_are_kept(random, again):
    features = random.standard_normal((ROWS, 4))
    view = fv.explore_features(
        features, random.standard_normal((4, 3)), 0, random.integers(2, size=(ROWS, 3)), output=2
    )
    view.record(features * np.nan, loss=np.nan, norm=-np.inf)
    loaded = again(view)
    assert_same(loaded, view)
    view.output = loaded.output = 1
    assert_same(loaded, view)


@pytest.mark.parametrize("width", [2, 4])
def test_a_boundary_keeps_its_background_without_its_model(random, again, width):
    X = random.standard_normal((ROWS, width))
    y = np.where(X[:, 0] * X[:, 1] > 0, "same", "other")
    view = fv.decision_boundary(KNeighborsClassifier(3).fit(X, y), X, y, fade=True)
    loaded = again(view)
    assert_same(loaded, view)
    assert (loaded.fade, loaded.agreement) == (True, view.agreement)
    assert np.mean(loaded.predict_at(view.coords) == view.predict_at(view.coords)) > 0.97
    with pytest.raises(ValueError, match="loaded from a file"):
        loaded.through = 3


def frame():
    days = pd.date_range("2020-01-01", periods=ROWS)
    columns = {
        "size": np.linspace(0, 1, ROWS, dtype="float32"),
        7: pd.array([None, *range(1, ROWS)], "Int64"),
        "kind": pd.Categorical(["b", "a", None] * 40, ["b", "a"], ordered=True),
        "words": ["naïve </script>", None, ""] * 40,
        "objects": pd.Series(["\ud800", 3, None] * 40, dtype=object),
        "day": days,
        "zoned": days.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        "flag": pd.array([True, None] * 60, "boolean"),
    }
    return pd.DataFrame(columns).set_axis(pd.MultiIndex.from_product([list("ab"), range(60)], names=["site", None]))


CONTAINERS = {
    "frame": (frame(), pd.testing.assert_frame_equal),
    "series": (pd.Series([f"text {n}" for n in range(ROWS)], np.arange(ROWS)[::-1]), pd.testing.assert_series_equal),
    "texts": ([f"text {n}" for n in range(ROWS)], np.testing.assert_equal),
    "images": (np.arange(ROWS * 48, dtype="uint16").reshape(ROWS, 3, 4, 4), np.testing.assert_array_equal),
    "fortran": (np.asfortranarray(np.arange(ROWS * 3.0).reshape(ROWS, 3)), np.testing.assert_array_equal),
    "mixed": (np.array([[n, "a", None] for n in range(ROWS)], object), np.testing.assert_array_equal),
    "sparse": (
        sparse.random(ROWS, 9, 0.3, "csr", random_state=0),
        lambda a, b: np.testing.assert_equal((a != b).nnz, 0),
    ),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_rows_come_back_as_they_were_given(random, again, kind):
    X, assert_equal = CONTAINERS[kind]
    features, y = random.standard_normal((ROWS, 3)), pd.Series(["no", "yes"] * 60, name="answer", dtype="category")
    # A model that ignores X, so that any container will do.
    view = fv.explore_features(features, [1, 2, 3], 0, y, display=X)
    loaded, rows = again(view), np.array([0, 1, 2, 77])
    assert_equal(state_of(loaded).dataset.display.take(rows), state_of(view).dataset.display.take(rows))
    assert sent(loaded, "rows") == sent(view, "rows")
    loaded.selection = rows
    pd.testing.assert_series_equal(loaded.selected.y, y.iloc[rows])


def test_images_that_are_too_large_or_not_arrays_keep_their_thumbnails(random, again):
    pixels = random.integers(256, size=(ROWS, 128, 128), dtype="uint8")
    for display in (pixels, [Image.fromarray(each) for each in pixels]):
        view = trained(random, display=display, epochs=0)
        assert sent(again(view, max_bytes=1e6), "rows") == sent(view, "rows")


def test_what_does_not_fit_is_left_out_with_a_warning_and_refused_by_name(random, again):
    features = pd.DataFrame(random.standard_normal((ROWS, 300)), np.arange(ROWS) + 1000)
    view = fv.explore_features(features, random.standard_normal((300, 5)), link="softmax")
    view.selection = [2, 3]
    with pytest.warns(UserWarning, match="without the features"):
        loaded = again(view, max_bytes=50_000)
    np.testing.assert_array_equal(loaded.coords, view.coords)
    assert loaded.selected.index.tolist() == [1002, 1003]
    assert sent(loaded, "rows")["json"]["previews"]["names"] == sent(view, "rows")["json"]["previews"]["names"]
    for ask in (
        loaded.outliers,
        loaded.clusters,
        lambda: loaded.selected.features,
        lambda: setattr(loaded, "mode", "pair"),
    ):
        with pytest.raises(ValueError, match="larger max_bytes"):
            ask()
    with pytest.raises(ValueError, match="does not hold X"):
        loaded.selected.X  # noqa: B018
    assert_same(again(loaded), view)
    with pytest.warns(UserWarning, match="without the previews and the features"):
        assert_same(again(view, max_bytes=0), view)


def rewritten(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["run.json"])
    change(document, members)
    with zipfile.ZipFile(result := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"run.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return result.getvalue()


def npy(array, save=np.save):
    save(file := io.BytesIO(), array)
    return file.getvalue()


def with_array(array):
    return lambda data: rewritten(
        data, lambda document, members: members.update({document["held_out"]["$array"]: array})
    )


FAULTS = {
    "empty": (lambda data: b"", "empty"),
    "text": (lambda data: b"epoch,loss", "not a zip"),
    "npz": (lambda data: npy(np.ones(3), np.savez), "without run.json"),
    "another program's": (lambda data: rewritten(data, lambda doc, _: doc.update(format="x")), "another program's"),
    "newer": (lambda data: rewritten(data, lambda doc, _: doc.update(version=99)), "version 99.*Upgrade"),
    "no epochs": (lambda data: rewritten(data, lambda doc, _: doc.pop("epochs")), "lacks 'epochs'"),
    "short array": (with_array(npy(np.zeros(7, bool))), "7 rows, not 120"),
    "pickle": (with_array(npy(np.array([print] * ROWS))), "damaged"),
    "boastful header": (
        with_array(npy(np.zeros(ROWS, bool)).replace(b"(120,), }" + b" " * 9, b"(120000000000,), }")),
        "damaged",
    ),
    "bomb": (with_array(bytes(2_000_000)), "unpacks to 2,.*max_bytes"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_file_is_a_value_error_that_names_the_cause(random, tmp_path, fault):
    trained(random).save(path := tmp_path / "run.fv")
    spoil, cause = FAULTS[fault]
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=cause):
        fv.load(path, max_bytes=1_000_000)


def test_a_file_cut_or_changed_anywhere_is_refused_or_unharmed(random, tmp_path):
    (view := trained(random)).save(path := tmp_path / "run.fv")
    data = path.read_bytes()
    for place in [*random.integers(2, len(data), 60), *random.integers(len(data) - 1500, len(data), 90)]:
        path.write_bytes(data[:place])
        with pytest.raises(ValueError, match="cut short"):
            fv.load(path)
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        try:
            loaded = fv.load(path)
        except ValueError as error:
            refusal = str(error)
        else:
            refusal = str(path)
            np.testing.assert_array_equal(loaded.coords, view.coords)
        assert refusal.startswith(str(path))


def test_a_kill_in_mid_save_leaves_the_previous_file_whole(random, tmp_path):
    (view := trained(random)).save(path := tmp_path / "run.fv")
    # The kernel kills a process that writes past its limit on the size of a file.
    script = """if True:
        import resource, signal, sys, numpy, featviz_widget as fv
        view = fv.explore_features(numpy.ones((50_000, 8)), numpy.ones(8))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
        view.save(sys.argv[1])"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode < 0
    assert [draft.stat().st_size for draft in tmp_path.glob(".run.fv.*.tmp")] == [1_000_000]
    assert_same(fv.load(path), view)


def test_a_path_that_cannot_be_written_is_named(random, tmp_path):
    view = trained(random)
    with pytest.raises(FileNotFoundError, match="no folder"):
        view.save(tmp_path / "missing" / "run.fv")
    with pytest.raises(IsADirectoryError):
        view.save_html(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("run.gif", "save_animation"),
        ("run.mp4", "save_animation"),
        ("run.HTML", r"save_html\('run.HTML'\)"),
        *((f"run.{kind}", rf"figure\(\).savefig\('run.{kind}'\)") for kind in ("png", "pdf", "svg")),
        ("run.csv", "selected.to_frame"),
    ],
)
def test_another_format_names_the_right_call(random, tmp_path, name, call):
    with pytest.raises(ValueError, match=call):
        trained(random, epochs=0).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("save", ["save", "save_html"])
def test_saving_over_a_file_keeps_its_mode(random, tmp_path, mode, save):
    (path := tmp_path / "run").touch()
    path.chmod(mode)
    getattr(trained(random, epochs=0), save)(path)
    assert (path.stat().st_mode & 0o777, path.stat().st_size > 0) == (mode, True)


def test_a_file_that_would_not_load_does_not_replace_the_old_one(random, tmp_path):
    class Nameless:
        def __str__(self):
            return "as text, every category is this one"

    trained(random).save(path := tmp_path / "run.fv")
    before = path.read_bytes()
    table = pd.DataFrame({"n": 1, "kind": pd.Categorical.from_codes([0, 1] * 60, [Nameless(), Nameless()])})
    with pytest.raises(ValueError, match=r"was not written.*unique"):
        trained(random, display=table).save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize("sample", [None, 50])
def test_a_loaded_view_still_refuses_index_labels_as_positions(random, again, sample):
    features = pd.DataFrame(random.standard_normal((ROWS, 2)), random.permutation(ROWS))
    loaded = again(fv.explore_features(features, [1, 0], sample=sample))
    with pytest.raises(ValueError, match="is a pandas index"):
        loaded.selection = features.index[:9]


def test_a_run_of_arrays_needs_no_arrow(random, again, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    view = trained(random)
    assert_same(again(view), view)


@pytest.mark.parametrize("version", [1, 2])
def test_a_committed_boundary_with_typed_cells_opens_whole(again, version):
    opened, frame = fv.load(Path(__file__).parent / f"version-{version}-boundary.fv"), fixtures.typed_frame()
    for view in (again(opened), opened):
        assert (view.epochs, view.epoch, view.plane, view.fade) == ([0, 1, 2], 1, ("b", "a"), True)
        assert (view.color_by, view.groups["ends"].tolist()) == ("custom", [0, 23])
        zone = view.selected.X.zoned.dt.tz  # which library's it is depends on the version of pandas
        assert str(zone) == "Asia/Tokyo"
        pd.testing.assert_frame_equal(view.selected.X, frame.assign(zoned=frame.zoned.dt.tz_convert(zone)))
        pd.testing.assert_series_equal(view.selected.y, (frame.a > 0.5).rename("answer"))
        np.testing.assert_allclose(view.metrics["loss"], [np.nan, 0.7, 0.4])
        for view.epoch, cut in enumerate(fixtures.CUTS):
            np.testing.assert_array_equal(view.predictions, frame.a > cut)
            np.testing.assert_allclose(view.coords, frame[["b", "a"]], 1e-6)
            assert view.predict_at([[0, cut - 0.2], [0, cut + 0.2]]).tolist() == [False, True]


@pytest.mark.parametrize("version", [2, 3])
def test_a_committed_file_with_added_rows_edits_and_results_opens_whole(again, version):
    opened, fresh = fv.load(Path(__file__).parent / f"version-{version}-worked-on.fv"), fixtures.worked_on()
    groups = {"later": list(range(400, 412))} | ({"unlike any": [409, 410, 411]} if version == 2 else {})
    for view in (again(opened), opened):
        table = view.to_frame()
        assert {name: rows.tolist() for name, rows in view.groups.items()} == groups
        assert (view.color_by, table["added"].sum(), table.attrs) == ("cluster", 12, {})
        pd.testing.assert_frame_equal(view.edits, fresh.edits)
        # The scores are those of the release that saved them, so only what no release would dispute is checked.
        assert set(table["novelty"].nlargest(3).index) == {409, 410, 411}
        assert table[["outliers", "label_issues", "neighbors"]].loc[[1, 7]].isna().sum(axis=1).tolist() == [0, 3]
        assert table["duplicates"][4] == table["duplicates"][5] >= 0
        assert (table["cluster"].max(), table["weak_spots"].max()) == (2, 0)
        view.undo()
        assert (view.kept.all(), len(view.to_frame().attrs["out_of_date"])) == (True, 7)


def test_the_version_3_file_holds_every_kind_of_column():
    view = fv.load(Path(__file__).parent / "version-3-pandas.fv")
    fixtures.assert_identical(view.selected.X, fixtures.pandas_frame())


def arrow(column, **options):
    table = pa.table({"values": column})
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return file.getvalue()


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (lambda: arrow(pa.array(["a" * 10**5] * ROWS), compression="zstd"), "is compressed"),
        (lambda: arrow(pa.nulls(10**8)), "unpacks to 100,.*max_bytes"),
        (lambda: arrow(pa.array(["a"] * ROWS).dictionary_encode()), "in place of plain values"),
        (lambda: arrow(pa.array(["a"] * ROWS))[:-300], "damaged"),
        (lambda: b"no stream", "damaged"),
    ],
    ids=["compressed", "nulls", "dictionary", "cut", "text"],
)
def test_an_arrow_stream_that_is_damaged_or_would_swell_is_refused(random, tmp_path, stream, cause):
    def spoil(document, members):
        members[document["display"]["values"]["arrow"]["$array"]] = stream()

    trained(random, display=pd.Series(["a"] * ROWS, dtype="string")).save(path := tmp_path / "run.fv")
    path.write_bytes(rewritten(path.read_bytes(), spoil))
    with pytest.raises(ValueError, match=cause):
        fv.load(path, max_bytes=1_000_000)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda result: result.update(surprise=1), "no field 'surprise'"),
        (lambda result: result["table"][0].update(name=7), "int in place of"),
        (lambda result: result["table"][0].update(typical=ROWS), "names a row that the file lacks"),
    ],
)
def test_a_damaged_result_is_refused(random, tmp_path, spoil, cause):
    (view := trained(random)).clusters(2)
    view.save(path := tmp_path / "run.fv")
    path.write_bytes(rewritten(path.read_bytes(), lambda document, _: spoil(document["view"]["findings"][0]["result"])))
    with pytest.raises(ValueError, match=cause):
        fv.load(path)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_version_2_files_hold_every_kind_of_column(library):
    view = fv.load(Path(__file__).parent / f"version-2-{library}.fv")
    fixtures.assert_identical(view.selected.X, fixtures.EVERY_KIND[library]())
    for view.color_by in ("neighbors", "custom"):  # neither can be worked out again
        assert view.color_by != "label"


def test_the_version_1_file_opens_whole():
    """The file never changes. It was saved from these arrays."""
    view = fv.load(Path(__file__).parent / "version-1.fv")
    rows = np.arange(60)
    features = np.column_stack([np.cos(rows), np.sin(rows), rows / 60, rows % 7])
    weights = np.array([[2, -1, 0, 0.5, -2], [0, 2, -2, 1, 0], [1, 0, 0, -1, 0], [0, 0.1, 0, 0, 0.1]])
    names = np.array(["ant", "bee", "cat", "dog", "eel"])
    assert (view.epochs, view.epoch, view.mode, view.color_by) == ([0, 1, 2, 3], 2, "lanes", "legs")
    np.testing.assert_array_equal(view.metrics["loss"], [np.nan, np.nan, 0.5, 0.25])
    assert (view.selection.tolist(), view.groups["first"].tolist()) == ([3, 17, 42], [0, 1, 2])
    np.testing.assert_array_equal(view.predictions, names[((features + 0.5) @ weights).argmax(axis=1)])
    view.epoch = 1
    assert np.isnan(view.coords).all()
    view.epoch = 3
    np.testing.assert_array_equal(view.selected.y, names[[3, 2, 2]])
    np.testing.assert_allclose(view.selected.features, features[[3, 17, 42]])
    assert view.explain(rows % 4 == 0, by="display").columns[0] == "legs"
    assert len(view.outliers(5)) == 5
    view.pair = ("ant", "bee")
    np.testing.assert_allclose(
        view.coords[rows % 5 < 2, 0], (features @ weights @ [-1, 1, 0, 0, 0])[rows % 5 < 2], 1e-5
    )
