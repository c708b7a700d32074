import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image, ImageDraw
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs

import featviz_widget as fv

ROWS = 400


def view_of(X, y=None, **options):
    """Of a model that tells no rows apart."""
    y = np.arange(ROWS) % 2 if y is None else y
    return fv.explore(lambda rows: np.full((np.shape(rows)[0], 2), [0.4, 0.6]), X, y, **options)


def numbers(random):
    X = random.standard_normal((ROWS, 12)) * np.logspace(0, 4, 12)
    X[-2:] = X[0], X[1] * 1.01
    return X


def table(random):
    X = pd.DataFrame(numbers(random)).add_prefix("c").assign(town=random.choice(["Oslo", "Rome", None], ROWS))
    X.loc[[0, 1, 7, ROWS - 2, ROWS - 1], ["c3", "town"]] = np.nan, "Oslo"
    return X


def texts(random):
    X = [" ".join(f"w{number}" for number in random.integers(500, size=20)) for _ in range(ROWS - 2)]
    return [*X, X[0], X[1].upper() + " indeed!"]


def pictures(random):
    X = load_digits().images[:ROWS] / 16
    X[-2:] = X[0], (X[1] + 0.02 * random.standard_normal((8, 8))).clip(0, 1)
    return X


def counts(random):
    X = random.poisson(0.05, (ROWS, 1000))
    X[-2:] = X[0], X[1] + np.eye(1000, dtype=int)[5]
    return sparse.csr_matrix(X)


@pytest.mark.parametrize(
    "make", [numbers, table, lambda random: pl.from_pandas(table(random)), texts, pictures, counts]
)
def test_an_exact_and_a_near_copy_are_the_only_pairs(random, make):
    y = np.arange(ROWS) % 2
    y[-1] = 0
    found = view_of(make(random), y, test=[ROWS - 2]).duplicates()
    assert found.pairs.tolist() == [[1, ROWS - 1], [0, ROWS - 2]]
    marks = found.to_frame()[["exact", "leak", "conflict"]].to_numpy().tolist()
    assert marks == [[False, False, True], [True, True, False]]


def test_a_file_that_was_compressed_and_resized_is_a_near_copy(random, tmp_path):
    images = [
        Image.fromarray(each).resize((80, 80)) for each in random.integers(256, size=(40, 6, 6, 3), dtype="uint8")
    ]
    paths = [str(tmp_path / f"{number}.png") for number in range(41)] + [str(tmp_path / "small.jpg")]
    for image, path in zip([*images, images[3], images[5].resize((50, 50))], paths, strict=True):
        image.save(path)
    found = view_of(paths, np.arange(42) % 2).duplicates()
    assert (found.pairs.tolist(), found.exact.tolist()) == ([[3, 40], [5, 41]], [True, False])


@pytest.mark.parametrize("width", [1, 2, 5, 40])
def test_rows_that_are_close_by_chance_are_no_copies(random, width):
    found = view_of(random.standard_normal((ROWS, width))).duplicates()
    assert (found.pairs.shape, repr(found)) == ((0, 2), "No row is a copy of another, among 400 rows.")


def test_many_rows_are_searched_by_trees(random):
    X = random.standard_normal((12_000, 32))
    X[-100:] = X[:100] + 0.05 * random.standard_normal((100, 32))
    found = fv.explore_features(X, np.ones(32)).duplicates()
    assert sorted(found.pairs.tolist()) == [[row, 11_900 + row] for row in range(100)]


def test_many_copies_are_paired_with_a_training_row_and_dropped_ones_with_none(random):
    X = random.standard_normal((ROWS, 6))
    X[:30], X[40:43] = X[0], X[40]
    view = view_of(X, test=range(10))
    view.drop([29])
    found = view.duplicates()
    assert sorted(found.pairs[found.leak].tolist()) == [[row, 10] for row in range(10)]
    assert len(found) == 28 + 3
    assert np.bincount(found.labels + 1).tolist() == [ROWS - 32, 29, 3]
    assert len(view_of(np.ones((ROWS, 3))).duplicates()) == ROWS - 1


@pytest.mark.parametrize(
    "originals", [np.zeros(60, int), np.zeros(600, int), np.repeat(np.arange(90), 3), np.repeat(np.arange(100), 15)]
)
def test_many_near_copies_of_one_row_and_copies_of_most_rows_are_all_listed(random, originals):
    X = random.standard_normal((100, 8))
    X = np.vstack([X, X[originals] + 0.02 * random.standard_normal((len(originals), 8))])
    found, source = view_of(X, np.arange(len(X)) % 2).duplicates(), np.append(np.arange(100), originals)
    assert (found.labels[100:] >= 0).all()
    assert (found.labels[100:] == found.labels[originals]).all()
    assert not np.ptp(source[found.pairs], axis=1).any()


def test_many_texts_from_one_template_are_copies(random):
    X = texts(random)[:300] + [f"{texts(np.random.default_rng(9))[0]} number {number}" for number in range(100)]
    assert view_of(X).duplicates().labels.tolist() == [-1] * 300 + [0] * 100


@pytest.mark.parametrize("centres", [3, 50])
def test_clusters_are_no_copies(centres):
    assert not len(view_of(make_blobs(ROWS, 20, centers=centres, random_state=0)[0]).duplicates())


def customers(random, rows):
    """Many are new and have the same plan, whose price differs by a few cents."""
    plans = pd.DataFrame({f"has {number}": random.random(rows) < 0.3 for number in range(8)})
    months = np.where(random.random(rows) < 0.2, 1, random.integers(1, 70, rows))
    price = (20 + plans @ np.arange(4, 12) + random.standard_normal(rows)).round(1)
    total = np.where(months == 1, price, (price * months * random.normal(1, 0.03, rows)).round(1))
    return plans.assign(months=months, price=price, total=total, name=[f"c{number}" for number in range(rows)])


def test_customers_who_are_alike_are_no_copies_but_one_entered_twice_is(random):
    X = customers(random, 3000)
    assert not len(view_of(X, np.arange(3000) % 2, test=range(1000)).duplicates())
    twice = X[X.months > 30][:40]
    found = view_of(pd.concat([X, twice.assign(name=twice.name + "b")]), np.arange(3040) % 2).duplicates()
    is_planted = np.isin(found.pairs[:, 0], twice.index) & (found.pairs[:, 1] >= 3000)
    assert is_planted.sum() >= 30
    for first, second in found.pairs[~is_planted]:
        assert X.drop(columns="name").iloc[first].equals(X.drop(columns="name").iloc[second])


def test_tables_with_counts_and_flags_seldom_have_a_chance_pair():
    alarms = 0
    for random in map(np.random.default_rng, range(20)):
        counts = [random.integers(20, 70, ROWS), random.poisson(2, ROWS), random.integers(0, 2, ROWS)]
        X = np.column_stack([*counts, random.lognormal(10, 0.5, ROWS), random.random((ROWS, 2))])
        alarms += len(fv.explore_features(X, np.ones(6)).duplicates()) > 0
    assert alarms <= 1


@pytest.mark.parametrize("ink", ["black", "white"])
@pytest.mark.parametrize("container", [list, np.stack])
def test_different_drawings_on_transparency_are_no_copies(random, ink, container):
    drawings = [Image.new("RGBA", (40, 40)) for _ in range(30)]
    for drawing in drawings:
        ImageDraw.Draw(drawing).line(random.integers(40, size=10).tolist(), ink, 3)
    found = view_of(container([*drawings, drawings[4].copy()]), np.arange(31) % 2).duplicates()
    assert (found.pairs.tolist(), found.exact.tolist()) == ([[4, 30]], [True])
