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
