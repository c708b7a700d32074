"""Two models set against each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

import featviz_widget as fv

FAMILIES = [LogisticRegression, lambda: RandomForestClassifier(4), lambda: KNeighborsClassifier(4), SVC]


def trained(seed, classes=3):
    random = np.random.default_rng(seed)
    X, y = make_classification(200, 8, n_informative=6, n_classes=classes, random_state=seed)
    y = np.array(list("edcba"))[y]
    return *(FAMILIES[number]().fit(X[:100], y[:100]) for number in random.permutation(4)[:2]), X, y


@pytest.mark.parametrize("seed", range(10))
def test_the_quadrants_are_what_each_model_gets_right(seed):
    before, after, X, y = trained(seed, 2 + seed % 4)
    view, was, now = fv.diff(before, after, X, y), before.predict(X) == y, after.predict(X) == y
    assert_array_equal(np.sign(view.coords), np.column_stack([was, now]) * 2 - 1)
    assert_array_equal(view.groups["fixed"], np.flatnonzero(~was & now))
    assert_array_equal(view.groups["broken"], np.flatnonzero(was & ~now))
    assert_array_equal(view.to_frame().before, before.predict(X))
    changes, fixed, broken = view.changes(), (~was & now).sum(), (was & ~now).sum()
    assert changes.p_value == pytest.approx(min(1, 2 * stats.binom.cdf(min(fixed, broken), fixed + broken, 0.5)))
    for line in changes.to_frame().to_dict("records"):
        assert line["change"] == pytest.approx(now[y == line["class"]].mean() - was[y == line["class"]].mean())
    changed = fv.diff(before, after, X)
    assert_array_equal(changed.groups["changed"], np.flatnonzero(before.predict(X) != after.predict(X)))
    assert_array_equal(changed.groups["changed"], np.flatnonzero(changed.coords[:, 1] < 0))


def test_a_saved_run_against_todays_model_and_a_diff_in_a_file(tmp_path):
    before, after, X, y = trained(0)
    fv.explore(before, X, y).save(tmp_path / "old.fv")
    old, plain = fv.load(tmp_path / "old.fv"), fv.diff(before, after, X, y)
    plain.save(tmp_path / "diff.fv")
    for view in (fv.diff(old, after, X, y), fv.diff(old, fv.explore(after, X)), fv.load(tmp_path / "diff.fv")):
        assert_array_equal(view.coords, plain.coords)
        assert view.changes().p_value == plain.changes().p_value
    row = view.groups["broken"][0]
    assert view.explain("broken").error_inside == 1
    view.relabel(after.predict(X)[row], [row])
    assert row in view.groups["fixed"]
    assert np.sign(view.coords[row]).tolist() == [-1, 1]


def test_a_regression_has_the_absolute_errors():
    X, y = make_classification(100, 5, random_state=0)[0], np.random.default_rng(0).standard_normal(100)
    models = LinearRegression().fit(X, y), KNeighborsRegressor(2).fit(X, y)
    view, errors = fv.diff(*models, X, y), np.column_stack([abs(model.predict(X) - y) for model in models])
    assert_allclose(view.coords, errors)
    assert_array_equal(view.groups["broken"], np.flatnonzero(errors[:, 1] > errors[:, 0]))
    assert view.changes().p_value == pytest.approx(stats.wilcoxon(*errors.T).pvalue)


def test_other_classes_and_other_rows_are_refused():
    before, after, X, y = trained(1)
    with pytest.raises(ValueError, match="different classes"):
        fv.diff(before, trained(1, 4)[0], X, y)
    for rows, labels, cause in (
        (X[:50], y[:50], "200 rows and the other 50"),
        (X[::-1], None, "different values in X"),
    ):
        with pytest.raises(ValueError, match=cause):
            fv.diff(fv.explore(before, X, y), fv.explore(after, rows, labels))


def test_views_are_compared_in_one_figure_and_bad_ones_are_refused():
    X = np.random.default_rng(0).standard_normal((100, 3))
    views = [
        fv.explore_features(X, weights, 0, X[:, 0] > 0) for weights in ([1, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 0])
    ]
    both = fv.compare(views)
    views[2].selection = [3, 4]
    assert both.selection.tolist() == both[0].selection.tolist() == [3, 4]
    assert both.disagreements.tolist() == np.flatnonzero(np.ptp([v.predictions * 1 for v in views], axis=0)).tolist()
    figure = both.figure(title="Four heads")
    assert len(figure.axes) == 4
    assert np.ptp([ax.get_position().size for ax in figure.axes], axis=0).max() < 0.01
    with pytest.raises(ValueError, match="share only their selection"):
        both.limits = ((0, 1), (0, 1))
    with pytest.raises(ValueError, match="same rows"):
        fv.compare([views[0], fv.explore_features(X[:50], [1, 0, 0])])
    with pytest.raises(TypeError, match="views alone"):
        fv.compare({"view": views[0], "model": lambda X: X[:, 0]}, X)
    both.close()
    views[0].selection = [1]
    assert views[1].selection.tolist() == [3, 4]
