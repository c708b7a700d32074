"""What the tests of files and of clusters share: data, and what it means for two views to agree."""

import tracemalloc

import numpy as np

ROWS = 36_000  # more than the projection's sample, so that it walks over the rows as it does over millions


def made_up(rows=ROWS, width=24, classes=1):
    """ReLU features, a head, and labels that mostly follow it."""
    random = np.random.default_rng(0)
    mixing = random.standard_normal((8, width)) / np.arange(1, 9)[:, None]
    noise = 0.1 * random.standard_normal((rows, width), np.float32)
    features = np.maximum(random.standard_normal((rows, 8), np.float32) @ mixing.astype(np.float32) + noise, 0)
    weights = random.standard_normal((width, classes))
    weights -= np.outer(mean := features.mean(axis=0), mean @ weights) / (mean @ mean)  # so that every class occurs
    logits = features @ weights + 0.3 * random.standard_normal((rows, classes))
    return features, weights, logits.argmax(axis=1) if classes > 1 else (logits[:, 0] > 0).astype(int)


def assert_close(found, expected):
    """Up to float32's rounding, which depends on where the blocks are cut."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3 * np.nanmax(np.abs(expected)))


def assert_same_view(view, expected):
    assert_close(view.coords, expected.coords)
    assert view.predictions.tolist() == expected.predictions.tolist()


def assert_same_analyses(view, expected):
    some = np.flatnonzero(~np.isnan(expected.coords[:, 0]))[::40]
    for analyse in (
        lambda view: view.outliers(within=some[:200]),
        lambda view: view.novelty(within=some[:200]),
        lambda view: view.label_issues(within=some[:200]),
        lambda view: view.neighbors(some[3]),
    ):
        found, wanted = analyse(view), analyse(expected)
        assert found.indices.tolist() == wanted.indices.tolist()
        assert_close(found.scores, wanted.scores)
    for count in (None, 3):
        assert view.clusters(count, within=some).table == expected.clusters(count, within=some).table
    found, wanted = view.explain(some), expected.explain(some)
    assert found.columns == wanted.columns
    assert np.array_equal(found.rows_like(found.columns[0]), wanted.rows_like(found.columns[0]))


def allocated(run):
    """What a call returns, and the most bytes that it held at once."""
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
