import os
import pickle
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import featviz_widget as fv
from tests.large import ROWS, assert_close, assert_same_analyses, assert_same_view, made_up

CHUNK = 6000


class Metered(Client):
    """A client that counts the bytes of the results that reach it."""

    received = 0

    def gather(self, *arguments, **options):
        results = super().gather(*arguments, **options)
        self.received += len(pickle.dumps(results))
        return results


@pytest.fixture(scope="module")
def client():
    # Without a dashboard the scheduler still serves health checks, by default on every interface.
    no_dashboard = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", **no_dashboard) as cluster,
        Metered(cluster) as client,
    ):
        yield client


@pytest.fixture
def spread(client, tmp_path):
    """Makes a Dask array whose chunks the workers read from a file, after calling `before` with their number."""

    def spread(array, before=lambda number: None):
        np.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.npy", array)
        here = os.getpid()

        def read(block_id=None):
            assert os.getpid() != here, "a chunk was read by the client"
            before(block_id[0])
            return np.array(np.load(path, mmap_mode="r")[block_id[0] * CHUNK :][:CHUNK])

        chunks = da.core.normalize_chunks((CHUNK, -1), array.shape)
        return da.map_blocks(read, chunks=chunks, dtype=array.dtype, meta=array[:0])

    return spread


@pytest.mark.parametrize(("rows", "axes"), [(ROWS, "residual"), (ROWS, "uncentered"), (7000, "variance")])
def test_fitting_gives_numpys_axes_and_moves_only_summaries(client, spread, rows, axes):
    features, weights, _ = made_up(rows, 64)
    array, client.received = spread(features), 0
    projection = fv.CompatibleProjection(weights, n_components=3, axes=axes)
    coords = projection.fit_transform(array)
    assert 0 < client.received < max(features.nbytes / 40, 8 * 3 * rows + 20_000 if rows < ROWS else 0)
    assert coords.shape == (rows, 3)
    assert_close(coords.compute(), fv.CompatibleProjection(weights, n_components=3, axes=axes).fit_transform(features))


def test_transform_computes_nothing_even_of_an_array_of_unknown_length(spread):
    features, weights, _ = made_up()
    projection, array = fv.CompatibleProjection(weights).fit(features), spread(features)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("something was computed")):
        coords, some = projection.transform(array), projection.transform(array[array[:, 0] > 0])
    assert_close(coords.compute(), features @ projection.components_.T)
    assert_close(some.compute(), features[features[:, 0] > 0] @ projection.components_.T)


@pytest.mark.parametrize(
    "change",
    [
        lambda array: array[:, ::-1] if isinstance(array, np.ndarray) else array.rechunk({1: 7})[:, ::-1],
        lambda array: array[(array[:, 0] > 0) & (np.arange(ROWS) // CHUNK != 2)],
    ],
    ids=["chunked columns", "unknown and empty chunks"],
)
def test_any_chunks_give_numpys_view(spread, change):
    features, weights, _ = made_up()
    assert_same_view(*(fv.explore_features(change(each), weights) for each in (spread(features), features)))


def test_a_view_moves_only_coordinates_previews_and_the_rows_asked_for(client, spread):
    features, weights, y = made_up(width=256)
    array, client.received = spread(features), 0
    view = fv.explore_features(array, weights, 0, y, dims=3)
    logits, coords, previews = 8 * ROWS, 2 * 4 * ROWS, 12 * 4 * ROWS
    assert client.received < logits + coords + previews + 400_000
    assert_same_view(view, fv.explore_features(features, weights, 0, y, dims=3))

    view.selection, client.received = [3, 20_000], 0
    assert np.array_equal(view.selected.features, features[[3, 20_000]])
    assert client.received < 2 * features[0].nbytes + 1000


def test_a_sample_stays_on_the_cluster(client, spread, tmp_path):
    features, weights, y = made_up(width=256)
    array, client.received = spread(features), 0
    view = fv.explore_features(array, weights, 0, y, sample=9000)
    assert client.received < features[:9000].nbytes / 8
    expected = fv.explore_features(features, weights, 0, y, sample=9000)
    assert_same_view(view, expected)
    view.selection = chosen = np.flatnonzero(~np.isnan(view.coords[:, 0]))[::1000]
    view.save(tmp_path / "run")
    assert np.array_equal(fv.load(tmp_path / "run").selected.features, features[chosen])


def test_analyses_and_recording_give_numpys_results(spread):
    features, weights, y = made_up()
    view, expected = (fv.explore_features(each, weights, 0, y) for each in (spread(features), features))
    assert_same_analyses(view, expected)
    view.record(spread(features**2))
    expected.record(features**2)
    assert_same_view(view, expected)


def test_softmax_modes_and_rows_with_nan_give_numpys_view(spread):
    features, weights, y = made_up(classes=5)
    features[[0, CHUNK, ROWS - 1], 2] = np.nan
    with pytest.raises(ValueError, match=r"3 rows \(0, 6000, 35999\)"):
        fv.CompatibleProjection(weights, n_components=5).fit(spread(features))
    with pytest.warns(UserWarning, match="3 rows with NaN"):
        view, expected = (
            fv.explore_features(each, weights, 0, da.from_array(y), link="softmax", dims=3)
            for each in (spread(features), features)
        )
    for view.mode in ("lanes", "pair", "rest"):
        expected.mode = view.mode
        assert_same_view(view, expected)


def test_the_result_is_right_when_a_worker_is_killed_in_mid_run(client, spread, tmp_path, random):
    # A flat spectrum takes more passes, so the worker dies holding coordinates that the next pass needs.
    features, weights = random.standard_normal((ROWS, 300), np.float32), random.standard_normal(300)
    workers, log = set(client.run(os.getpid).values()), tmp_path / "reads"

    def die_on_the_fourth_pass(chunk):
        if chunk == 3:
            with log.open("a") as file:
                print(os.getpid(), file=file)
            if len(log.read_text().split()) == 4:
                os.kill(os.getpid(), signal.SIGKILL)

    view = fv.explore_features(spread(features, die_on_the_fourth_pass), weights, dims=3)
    killed = int(log.read_text().split()[3])
    assert len(workers) == 2
    assert killed in workers - set(client.run(os.getpid).values())
    assert_same_view(view, fv.explore_features(features, weights, dims=3))
