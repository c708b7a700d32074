import shutil
import tempfile

import h5py
import numpy as np
import pytest
import zarr
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info

import featviz_widget as fv
from featviz_widget._projection import subspace
from tests import state_of
from tests.large import ROWS, allocated, assert_close, assert_same_analyses, assert_same_view, made_up


@pytest.fixture
def write(tmp_path):
    """Puts an array in a file of some kind, and opens it."""
    with h5py.File(tmp_path / "arrays.h5", "w") as hdf5:

        def write(array, kind):
            name, chunks = (
                f"array{len(list(tmp_path.iterdir())) + len(hdf5)}",
                (min(len(array), 3000), *array.shape[1:]),
            )
            if kind == "hdf5":
                return hdf5.create_dataset(name, data=array, chunks=chunks)
            if kind == "zarr":
                return zarr.create_array(tmp_path / name, data=array, chunks=chunks, compressors=None)
            np.save(tmp_path / f"{name}.npy", array)
            return np.load(tmp_path / f"{name}.npy", mmap_mode="r")

        yield write


every_kind = pytest.mark.parametrize("kind", ["map", "zarr", "hdf5"])
chunked_kinds = pytest.mark.parametrize("kind", ["zarr", "hdf5"])


class Watched:
    """An array that counts how often each of its rows is read."""

    def __init__(self, array):
        self.array, self.reads = array, np.zeros(array.shape[0], int)
        self.shape, self.dtype, self.chunks = array.shape, array.dtype, array.chunks

    def __getitem__(self, rows):
        self.reads[rows] += 1
        return self.array[rows]


@every_kind
@pytest.mark.parametrize("axes", ["residual", "variance", "uncentered"])
def test_a_file_is_projected_as_its_array_is(write, kind, axes):
    features, weights, _ = made_up()
    file, expected = write(features, kind), fv.CompatibleProjection(weights, 1.0, n_components=3, axes=axes)
    projection = fv.CompatibleProjection(weights, 1.0, n_components=3, axes=axes)
    coords = projection.fit_transform(file)
    assert_close(coords, expected.fit_transform(features))
    assert_close(projection.transform(file), features @ expected.components_.T)
    assert_close(coords @ projection.coef_ + projection.intercept_, features @ weights[:, 0] + 1)


@chunked_kinds
@pytest.mark.parametrize(("rows", "dtype"), [(5, "f8"), (700, "i2"), (ROWS, "f2"), (ROWS, ">f4"), (ROWS, "u1")])
def test_a_file_may_have_any_length_and_type_of_number(write, kind, rows, dtype):
    features, weights, _ = made_up(rows)
    features = (features * 20).astype(dtype)
    found = fv.CompatibleProjection(weights).fit_transform(write(features, kind))
    assert_close(found, fv.CompatibleProjection(weights).fit_transform(features.astype(float)))


@every_kind
def test_a_file_gives_the_view_and_the_analyses_of_its_array(write, kind):
    features, weights, y = made_up()
    view, expected = (
        fv.explore_features(each, weights, 0, y, dims=3, test=y == 2) for each in (write(features, kind), features)
    )
    assert_close(view.coords[:, 0], features @ weights[:, 0])
    assert_same_view(view, expected)
    assert_same_analyses(view, expected)
    view.record(write(features**2, kind))
    expected.record(features**2)
    assert_same_view(view, expected)


@every_kind
@pytest.mark.parametrize(("classes", "modes"), [(3, ["plane"]), (6, ["lanes", "pair", "rest"])])
def test_a_file_gives_every_softmax_mode_of_its_array(write, kind, classes, modes):
    features, weights, y = made_up(classes=classes)
    view, expected = (
        fv.explore_features(each, weights, 0, y, link="softmax", dims=3) for each in (write(features, kind), features)
    )
    assert np.array_equal(view.predictions, (features @ weights).argmax(axis=1))
    for view.mode in modes:
        expected.mode = view.mode
        assert_same_view(view, expected)


@every_kind
def test_rows_with_nan_keep_their_positions(write, kind):
    features, weights, y = made_up()
    bad = [0, 2999, 3000, ROWS - 1]
    features[bad, 5] = [np.nan, np.inf, np.nan, -np.inf]
    file = write(features, kind)
    with pytest.raises(ValueError, match=r"4 rows \(0, 2999, 3000, 35999\)"):
        fv.CompatibleProjection(weights).fit(file)
    with pytest.warns(UserWarning, match="4 rows with NaN"):
        view = fv.explore_features(file, weights, 0, y)
    assert np.flatnonzero(np.isnan(view.coords).any(axis=1)).tolist() == bad
    clean = fv.explore_features(np.delete(features, bad, 0), weights, 0, np.delete(y, bad))
    assert_close(np.delete(view.coords, bad, 0), clean.coords)
    assert np.array_equal(view.neighbors(3001).indices, np.delete(np.arange(ROWS), bad)[clean.neighbors(2998).indices])


@chunked_kinds
def test_selected_features_reads_only_the_rows_asked_for(write, kind):
    features, weights, y = made_up()
    view = fv.explore_features(file := Watched(write(features, kind)), weights, 0, y)
    file.reads[:] = 0
    view.selection = chosen = [7, 8, 4000, ROWS - 1]
    view.selected.to_frame()
    assert not file.reads.any()
    assert np.array_equal(view.selected.features, features[chosen])
    assert np.array_equal(np.repeat(np.arange(ROWS), file.reads), chosen)
    view.selection = []
    assert view.selected.features.shape == (0, 24)


@pytest.fixture
def _small_sample(monkeypatch):
    """The rows that the projection starts from take the same 16 MB of any file, which would hide the rest."""
    monkeypatch.setattr(subspace, "_SAMPLE_VALUES", 1 << 20)


@every_kind
@pytest.mark.usefixtures("_small_sample")
def test_nothing_allocates_the_whole_of_a_file(write, kind, tmp_path):
    features, weights, y = made_up(width=256)
    file, most = write(features, kind), features.nbytes / 2

    view, peak = allocated(lambda: fv.explore_features(file, weights, 0, y, sample=ROWS - 1000))
    assert peak < most
    view.selection = chosen = np.flatnonzero(~np.isnan(view.coords[:, 0]))[::1000]
    assert np.array_equal(view.selected.features, features[chosen])
    assert allocated(lambda: view.neighbors(chosen[0]))[1] < most

    view = fv.explore_features(file, weights, 0, y)
    with pytest.warns(UserWarning, match="without the features"):
        assert allocated(lambda: view.save(tmp_path / "run", max_bytes=most))[1] < most
    loaded = fv.load(tmp_path / "run")
    assert_same_view(loaded, view)
    assert np.array_equal(state_of(loaded).dataset.previews.columns(chosen, [11])[0], features[chosen, 11])


@chunked_kinds
def test_a_sample_is_read_once_and_speaks_of_positions_in_the_file(write, kind):
    features, weights, y = made_up()
    view = fv.explore_features(file := Watched(write(features, kind)), weights, 0, y, sample=4000)
    assert_same_view(view, fv.explore_features(features, weights, 0, y, sample=4000))
    view.selection = drawn = np.flatnonzero(~np.isnan(view.coords[:, 0]))
    assert np.array_equal(view.selected.features, features[drawn])
    view.outliers()
    assert np.array_equal(np.repeat(np.arange(ROWS), file.reads), drawn)


def test_a_file_of_too_many_rows_is_refused_unread_and_its_sample_is_drawn(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as hdf5:
        file = Watched(hdf5.create_dataset("features", (10_000_001, 4), "f4", chunks=(4096, 4), fillvalue=1))
        with pytest.raises(ValueError, match="sample="):
            fv.explore_features(file, np.ones(4))
        assert not file.reads.any()
        fv.explore_features(file, np.ones(4), sample=50)
        assert file.reads.sum() == 50


@chunked_kinds
def test_saving_reads_a_file_only_for_what_fits(write, kind, tmp_path):
    features, weights, y = made_up()
    view = fv.explore_features(file := Watched(write(features, kind)), weights, 0, y)
    file.reads[:] = 0
    with pytest.warns(UserWarning, match="without the previews and the features"):
        view.save(tmp_path / "small", max_bytes=0)
    assert not file.reads.any()
    view.selection = [5, 30_000]
    view.save(tmp_path / "whole")
    assert (file.reads == 1).all()
    assert np.array_equal(fv.load(tmp_path / "whole").selected.features, features[[5, 30_000]])
    assert_same_view(fv.load(tmp_path / "small"), view)


@chunked_kinds
def test_images_in_a_file_are_read_as_they_are_shown(write, kind, random):
    features, weights, _ = made_up(20_000)
    images = random.integers(0, 256, (len(features), 16, 16), np.uint8)
    view = fv.explore_features(features, weights, display=(file := Watched(write(images, kind))))
    assert np.array_equal(state_of(view).dataset.previews.thumbnails(np.array([9, 3]))[..., 0], images[[9, 3]])
    assert file.reads.sum() < 100


def test_outliers_in_a_file_are_those_in_memory(write):
    features, weights, _ = made_up()
    stored, held = (fv.explore_features(each, weights) for each in (write(features, "zarr"), features))
    assert np.array_equal(stored.outliers(within=range(50)).indices, held.outliers(within=range(50)).indices)


def test_a_small_file_may_be_closed_once_the_view_is_made(tmp_path):
    features, weights, _ = made_up(100)
    with h5py.File(tmp_path / "small.h5", "w") as hdf5:
        view = fv.explore_features(hdf5.create_dataset("features", data=features), weights)
    view.selection = [3]
    assert np.array_equal(view.selected.features, features[[3]])


@chunked_kinds
def test_an_estimator_is_drawn_from_a_file(write, kind):
    X, _, y = made_up(6000)
    model, file = LogisticRegression().fit(X, y), write(X, kind)
    assert_close(fv.explore(model, file, write(y, kind)).coords[:, 0], model.decision_function(X))
    assert np.array_equal(fv.decision_boundary(model, file, y, resolution=16).predictions, model.predict(X))


@pytest.fixture
def network():
    import torch

    torch.manual_seed(0)
    layers = [torch.nn.Linear(24, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1)]
    with torch.no_grad():
        yield torch.nn.Sequential(*layers), torch.as_tensor


@pytest.mark.usefixtures("_small_sample")
def test_a_networks_batches_stream_from_a_file_to_a_temporary_one(write, network, monkeypatch, tmp_path):
    (model, tensor), (X, _, y) = network, made_up(2 * ROWS)
    hidden, file = model[:2](tensor(X)).numpy(), Watched(write(X, "zarr"))
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    view, peak = allocated(lambda: fv.explore(model, file, y))
    assert peak < hidden.nbytes / 3
    assert np.median(file.reads) <= 5
    assert_close(view.coords[:, 0], model(tensor(X))[:, 0].numpy())
    view.selection = chosen = [0, 4095, 4096, len(X) - 1]
    assert_close(view.selected.features, hidden[chosen])
    assert not list(folder.iterdir())


def test_a_full_disk_is_an_error_that_names_the_remedy(network, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(OSError, match=r"temporary space.*tempfile\.tempdir"):
        fv.explore(network[0], made_up(1000)[0], task="regression")


def test_several_inputs_in_files_with_other_chunks_stay_in_step(write, random):
    import torch

    class Joined(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.head = torch.nn.Linear(64 + 40, 1)

        def forward(self, images, table):
            return self.head(torch.cat([images.flatten(1), table], 1))

    torch.manual_seed(0)
    model, X = Joined(), [random.random((7000, *shape), np.float32) for shape in [(8, 8), (40,)]]
    table = zarr.create_array({}, data=X[1], chunks=(700, 16))
    view = fv.explore(model, (write(X[0], "hdf5"), table), task="regression")
    assert_close(view.predictions, model(*map(torch.as_tensor, X))[:, 0].detach().numpy())
    view.selection = [6999]
    assert np.array_equal(view.selected.X[1], X[1][[6999]])


def test_a_sample_of_a_map_stored_by_columns_does_not_copy_the_map(write):
    features, weights, _ = made_up(width=256)
    file = write(np.asfortranarray(features), "map")
    assert allocated(lambda: fv.explore_features(file, weights, sample=100))[1] < features.nbytes / 8


def test_blas_gets_its_threads_back_even_after_an_error():
    features, weights, _ = made_up()
    features[5], before = np.nan, threadpool_info()
    with pytest.raises(ValueError, match="NaN"):
        fv.CompatibleProjection(weights).fit(features)
    assert threadpool_info() == before


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_array_is_copied_whole_before_the_call_returns(random, order):
    features = np.asarray(random.standard_normal((150_001, 32), np.float32), order=order)
    given, view = features.copy(), fv.explore_features(features, np.ones(32), 0.0)
    features[:] = 0
    view.selection = np.arange(len(given))
    np.testing.assert_array_equal(view.selected.X, given)
