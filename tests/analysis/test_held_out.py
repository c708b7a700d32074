"""Held-out rows judge the model, and their labels never teach."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.datasets import make_classification, make_multilabel_classification, make_regression
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, confusion_matrix, mean_absolute_error
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import featviz_widget as fv

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

COUNT = 600
TEST = np.arange(COUNT) % 3 == 0
X, Y = make_classification(COUNT, 8, n_informative=5, n_classes=3, flip_y=0.15, random_state=0)
VALUES = make_regression(COUNT, 8, noise=20, random_state=0)
SETS = make_multilabel_classification(COUNT, 8, n_classes=3, random_state=0)


def fitted(model, X=X, y=Y):
    return model.fit(X[~TEST], y[~TEST])


@pytest.fixture(scope="module")
def forest():
    return fitted(RandomForestClassifier(20, random_state=0))


KINDS = {
    "linear": (LogisticRegression(), X, Y, {}),
    "forest": (RandomForestClassifier(10, random_state=0), X, Y, {}),
    "perceptron": (MLPClassifier(64, max_iter=30, random_state=0), X, Y, {}),
    "no head": (KNeighborsClassifier(), X, Y, {}),
    "embeddings": (None, X, Y, {}),
    "sample": (RandomForestClassifier(10, random_state=0), X, Y, {"sample": 300}),
    "regression": (RandomForestRegressor(10, random_state=0), *VALUES, {}),
    "sampled regression": (LinearRegression(), *VALUES, {"sample": 300}),
    "several outputs": (MLPClassifier(16, max_iter=30, random_state=0), *SETS, {"sample": 300}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_permuting_the_held_out_labels_changes_no_proposal(kind):
    model, rows, labels, options = KINDS[kind]
    if model is not None:
        fitted(model, rows, labels)

    def proposals(y):
        if model is None:
            view = fv.explore_embeddings(rows, y, test=TEST)
        else:
            view = fv.explore(model, rows, y, test=TEST, **options)
        issues = [view.label_issues(), view.label_issues(None)]
        if labels is Y:
            issues.append(view.label_issues(probabilities=np.random.default_rng(0).dirichlet([1, 1, 1], COUNT)))
        rankings = [*issues, view.outliers(), view.novelty()]
        assert not TEST[np.concatenate([found.indices for found in issues])].any()
        return [
            *(found.likelier for found in issues),
            *(found.indices for found in rankings),
            *(found.scores for found in rankings),
            view.label_issues(within="test or not test").scores[~TEST],
        ]

    expected = proposals(labels)
    for seed in range(2):
        permuted = labels.copy()
        permuted[TEST] = np.random.default_rng(seed).permutation(labels[TEST])
        for ours, theirs in zip(proposals(permuted), expected, strict=True):
            assert_array_equal(ours, theirs)


def test_the_labels_of_added_rows_teach_nothing(forest):
    view = fv.explore(forest, X[~TEST], Y[~TEST])
    before = view.label_issues(None)
    view.add(X[TEST], (Y[TEST] + 1) % 3)
    after = view.label_issues(None)
    assert_array_equal(after.indices, before.indices)
    assert_array_equal(after.likelier, before.likelier)
    assert view.label_issues(within="added").indices.min() >= 400


def test_accepting_every_proposal_for_coin_flips_leaves_the_model_at_chance():
    right = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        rows, flips, test = random.standard_normal((2000, 4)), random.integers(2, size=2000), np.arange(2000) >= 1000
        model = HistGradientBoostingClassifier(max_iter=30).fit(rows[~test], flips[~test])
        view = fv.explore(model, rows, flips, test=test)
        assert len(view.label_issues(None)) < 10
        found = view.label_issues(300)
        view.relabel(found.likelier, found.indices)
        right += list(model.fit(rows[~test], view.labels[~test]).predict(rows[test]) == flips[test])
    assert stats.binomtest(int(np.sum(right)), len(right), alternative="greater").pvalue > 0.01


def test_label_issues_list_all_that_look_wrong_less_those_confirmed(forest):
    view = fv.explore(forest, X, Y, test=TEST)
    found = view.label_issues(None)
    assert sorted(found.indices) == np.flatnonzero(view.label_issues(3).scores > 0.5).tolist()
    view.confirm(found.indices[:2])
    assert_array_equal(view.label_issues(None).indices, found.indices[2:])
    assert_array_equal(view.label_issues(4).likelier, found.likelier[2:6])
    assert view.query("confirmed").tolist() == sorted(found.indices[:2])
    assert_array_equal(np.flatnonzero(view.to_frame().confirmed), view.confirmed)
    view.confirm(found.indices)
    assert view.label_issues(None).to_frame().empty


def test_the_targets_that_look_wrong_are_those_far_from_their_neighbours(random):
    rows = random.uniform(size=(COUNT, 1))
    targets = 3 * rows[:, 0] + random.uniform(-0.1, 0.1, COUNT)
    targets[[1, 2, 3]] += 2
    view = fv.explore(fitted(LinearRegression(), rows, targets), rows, targets, test=TEST)
    assert sorted(view.label_issues(None).indices) == [1, 2]
    assert view.label_issues(None, within="test").indices.tolist() == [3]


def test_probabilities_may_be_of_the_training_rows_alone(forest):
    view, chances = fv.explore(forest, X, Y, test=TEST), np.full((COUNT, 3), np.nan)
    chances[~TEST] = cross_val_predict(LogisticRegression(), X[~TEST], Y[~TEST], method="predict_proba")
    assert_array_equal(view.label_issues(5, chances[~TEST]).scores, view.label_issues(5, chances).scores)
    with pytest.raises(ValueError, match="Each row that is checked needs probabilities"):
        view.label_issues(5, chances[~TEST], within="test")
    with pytest.raises(ValueError, match="the 400 training rows, or of all 600"):
        view.label_issues(5, chances[:7])


def test_a_view_of_held_out_rows_alone_proposes_them_only_when_asked(forest):
    view = fv.explore(forest, X[TEST], Y[TEST], test=np.ones(200, bool))
    with pytest.raises(ValueError, match="within='test'"):
        view.label_issues()
    assert view.label_issues(within="test").scope == "200 held-out rows, where test"


def test_the_report_is_of_the_held_out_rows_and_keeps_their_score_as_given(forest):
    view, predicted = fv.explore(forest, X, Y, test=TEST), forest.predict(X)
    report, given = view.report(), accuracy_score(Y[TEST], predicted[TEST])
    assert (report.accuracy, report.scope) == (pytest.approx(given), "200 held-out rows")
    assert_array_equal(report.confusion, confusion_matrix(Y[TEST], predicted[TEST]))
    view.drop([1])
    assert view.report().accuracy_as_given is None

    wrong = np.flatnonzero(TEST & (predicted != Y))
    view.relabel(predicted[wrong[:10]], wrong[:10])
    view.drop(wrong[10:15])
    report, rows = view.report(), TEST & view.kept
    assert report.accuracy == pytest.approx(accuracy_score(view.labels[rows], predicted[rows]))
    assert report.accuracy_as_given == pytest.approx(given)
    assert f"accuracy {given:.1%} on 200 held-out rows" in report._repr_html_()
    assert report.to_frame().groupby("split").rows.sum().to_dict() == {"train": 399, "test": 195, "test as given": 200}
    assert view.report(within="not test").scope == "399 training rows, where not test"
    view.undo()
    view.undo()
    assert view.report().accuracy_as_given is None


def test_a_regressions_report_is_of_the_held_out_rows():
    rows, targets = VALUES
    model = fitted(DecisionTreeRegressor(random_state=0), rows, targets)
    view, error = (
        fv.explore(model, rows, targets, test=TEST),
        mean_absolute_error(targets[TEST], model.predict(rows[TEST])),
    )
    assert f"error {error:.4g} on 200 held-out rows" in repr(view.report())
    view.drop("test and error > 100")
    assert view.report().to_frame().set_index("split").mae["test as given"] == pytest.approx(error)


def test_with_no_split_a_score_says_that_it_may_be_of_training_rows(forest):
    view = fv.explore(forest, X, Y)
    change = fv.diff(fitted(LogisticRegression()), forest, X, Y).changes()
    for result in (view.report(), view.weak_spots(), view.clusters(3), view.explain("x0 > 1"), change):
        assert "may be training rows" in result.scope
        assert result.scope in repr(result)
    view.add(X[:50] + 1, Y[:50])
    assert view.report().accuracy == pytest.approx(forest.score(X[:50] + 1, Y[:50]))


def test_changes_and_their_groups_are_of_the_held_out_rows():
    before, after = fitted(LogisticRegression()), fitted(DecisionTreeClassifier(random_state=0))
    view, scores = fv.diff(before, after, X, Y, test=TEST), [each.score(X[TEST], Y[TEST]) for each in (before, after)]
    broken = np.flatnonzero(TEST & (before.predict(X) == Y) & (after.predict(X) != Y))
    change = view.changes()
    assert [change.before, change.after] == pytest.approx(scores)
    assert (change.broken, change.as_given, change.scope) == (len(broken), None, "200 held-out rows")
    view.drop(broken[:3])
    change = view.changes()
    assert_array_equal(view.groups["broken"], broken[3:])
    assert (change.broken, change.fixed) == (len(view.groups["broken"]), len(view.groups["fixed"]))
    assert [change.as_given.before, change.as_given.after] == pytest.approx(scores)
    assert "As given" in repr(change)
    view.selection = broken[3:]
    assert view.selected.to_frame().before.tolist() == before.predict(X[broken[3:]]).tolist()


def test_a_split_by_date_is_no_weak_spot_and_explains_nothing(random):
    rows, test = pd.DataFrame(random.standard_normal((1500, 4)), columns=list("abcd")), np.arange(1500) >= 1000
    y = (rows.a > 0) ^ (random.random(1500) < 0.2)
    model = RandomForestClassifier(30, random_state=0).fit(rows[~test], y[~test])
    view = fv.explore(model, rows, y, test=test, display=rows.assign(day=np.arange(1500)))
    # Each class is missed on the other's side of `a`, and the day says nothing.
    assert all(rule.startswith("label ==") and "day" not in rule for rule in view.weak_spots().rules)
    assert "day" not in view.explain("error", by="display").stands_out


def test_a_weak_spots_p_value_is_of_the_held_out_rates_that_it_shows(random):
    table, test = pd.DataFrame(random.uniform(size=(9000, 3)), columns=list("abc")), np.arange(9000) >= 3000
    wrong = test & (random.random(9000) < np.select([table.a > 0.85, table.b > 0.8], [0.9, 0.2], 0.05))
    logits = random.standard_normal((9000, 1))
    view = fv.explore_features(logits, [1], 0, (logits[:, 0] > 0) ^ wrong, display=table, test=test)
    found, elsewhere = view.weak_spots(), test.copy()
    assert len(found) == 2
    for spot in found.to_frame().itertuples():
        inside = table.eval(spot.rule).to_numpy() & test
        elsewhere &= ~inside
        counts = [[wrong[side].sum(), (~wrong[side]).sum()] for side in (inside, elsewhere)]
        assert_array_equal(found.rows(spot.Index), np.flatnonzero(inside))
        assert (spot.error, spot.error_elsewhere) == pytest.approx((wrong[inside].mean(), wrong[elsewhere].mean()))
        assert spot.rows_elsewhere == elsewhere.sum()
        assert spot.p_value == pytest.approx(stats.fisher_exact(counts, "greater").pvalue, rel=1e-6, abs=1e-300)


def test_a_selection_is_compared_with_rows_of_its_own_side(forest):
    view, wrong = fv.explore(forest, X, Y, test=TEST), forest.predict(X) != Y
    inside, outside = (Y == 1) & (X[:, 0] > 0), (Y == 1) & (X[:, 0] <= 0)
    for chosen, side, words in ((inside & TEST, TEST, "held-out"), (inside & ~TEST, ~TEST, "training")):
        found = view.explain(chosen)
        assert found.against == f"the rest of 1 among {words} rows"
        assert (found.error_inside, found.error_outside) == pytest.approx(
            (wrong[chosen].mean(), wrong[outside & side].mean())
        )
        assert found.to_frame().outside[0] == pytest.approx(X[outside & side, 0].mean())
    found = view.explain(inside)
    rates = wrong[inside & TEST].mean(), wrong[outside & TEST].mean()
    assert (found.error_inside, found.error_outside) == pytest.approx(rates)
    assert f"scored on {(inside & TEST).sum()} held-out rows" in found.scope
    assert np.isnan(view.explain("test").error_outside)


@pytest.mark.parametrize("seed", range(20))
def test_the_error_outside_is_of_the_rows_that_the_words_name(seed):
    """About half of the selection is in classes that it takes whole, so only some seeds leave a rest of those."""
    random = np.random.default_rng(seed)
    y, test = random.integers(12, size=360), random.random(360) < 0.3
    features = np.eye(12)[y] + random.normal(size=(360, 12)) * 0.5
    view, wrong = (
        fv.explore_features(features, np.eye(12), 0, y, link="softmax", mode="lanes", test=test),
        features.argmax(1) != y,
    )
    inside = (y < 3) | ((y < 7) & (random.random(360) < 0.75))
    found, rest = view.explain(inside), test & ~inside
    expected = wrong[rest].mean()
    if "their classes" in found.against:
        peers = [wrong[rest & (y == label)].mean() for label in y[inside & test] if label in y[rest]]
        expected = np.mean(peers) if 2 * len(peers) >= (inside & test).sum() else np.nan
    assert found.error_outside == pytest.approx(expected, nan_ok=True)


def test_a_clusters_error_is_of_its_held_out_rows(forest):
    found, wrong = fv.explore(forest, X, Y, test=TEST).clusters(4), forest.predict(X) != Y
    for line in found.table:
        rows = TEST & (found.labels == line.cluster)
        assert (line.error, line.scored) == (pytest.approx(wrong[rows].mean()), rows.sum())
    assert found.scope == "600 training and held-out rows, scored on 200 held-out rows"
