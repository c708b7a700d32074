"""Every figure of a report is scikit-learn's or SciPy's, and a threshold's promise holds on new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

import featviz_widget as fv
from tests.models.conformance import tiny_transformer

from . import BOOSTER, TEST, X, Y, customers, pipeline


@pytest.mark.parametrize(
    "last", [None, LogisticRegression(), RandomForestClassifier(10, random_state=0)], ids=["booster", "line", "forest"]
)
def test_auc_calibration_and_probabilities(last):
    model = BOOSTER if last is None else pipeline(last).fit(X[~TEST], Y[~TEST])
    view, chances = fv.explore(model, X, Y, test=TEST), model.predict_proba(X)
    report = view.report()
    assert report.auc == pytest.approx(metrics.roc_auc_score(Y[TEST], chances[TEST, 1]))
    observed, predicted = calibration_curve(Y[TEST], chances[TEST, 1], pos_label="yes", n_bins=10)
    assert_allclose(report.calibration[["predicted", "observed"]].T, [predicted, observed], atol=1e-6)
    assert report.calibration.rows.sum() == TEST.sum()
    assert_allclose(view.to_frame()[["probability:no", "probability:yes"]], chances, atol=1e-6)


def test_groups_in_another_order_than_the_rows_are_refused():
    with pytest.raises(ValueError, match="another order"):
        fv.explore(BOOSTER, X, Y, test=TEST).report(by=X.senior.sort_values())


def test_each_level_has_its_rates_and_their_intervals():
    report = fv.explore(BOOSTER, X, Y, test=TEST).report(by="senior")
    predicted, chances = BOOSTER.predict(X), BOOSTER.predict_proba(X)[:, 1]
    assert report.to_frame().group.tolist() == [0, 1]
    for line, group in report.to_frame().iterrows():
        rows = np.flatnonzero(TEST & (X.senior == group.group))
        assert_array_equal(report.rows(line), rows)
        (cleared, alarms), (missed, found) = metrics.confusion_matrix(Y[rows], predicted[rows])
        for name, hits, others in (
            ("accuracy", cleared + found, alarms + missed),
            ("precision", found, alarms),
            ("recall", found, missed),
            ("false_positive_rate", alarms, cleared),
        ):
            interval = stats.binomtest(hits, hits + others).proportion_ci(method="wilson")
            assert group[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(
                [hits / (hits + others), *interval]
            )
        assert group.auc == pytest.approx(metrics.roc_auc_score(Y[rows], chances[rows]))
        assert (group.predicted, group.observed) == pytest.approx((chances[rows].mean(), np.mean(Y[rows] == "yes")))


def test_numbers_make_ranges_and_small_groups_are_uncertain():
    view = fv.explore(BOOSTER, X, Y, test=TEST)
    report = view.report("calls", within="months > 30")
    *ranges, gaps = report.to_frame().itertuples()
    assert (gaps.group, gaps.uncertain, len(ranges)) == ("(missing)", True, 5)
    for group in ranges:
        low, high = map(float, group.group.split(" to "))
        assert_array_equal(
            report.rows(group.Index), np.flatnonzero(TEST & (X.months > 30) & X.calls.between(low, high))
        )
    pd.testing.assert_frame_equal(view.report(X.plan).to_frame(), view.report("plan").to_frame())
    for by, message in (("plans", "no column 'plans'"), ([1, 2], "each of the 1,600 rows")):
        with pytest.raises(ValueError, match=message):
            view.report(by)


def test_many_classes_have_their_worst_confusions_and_a_score_needs_no_probability():
    y = np.where(X.months > 50, "stays long", Y)
    model = pipeline(LogisticRegression(C=0.01)).fit(X, y)
    report, predicted = fv.explore(model, X, y).report(), model.predict(X)
    assert report.auc == pytest.approx(metrics.roc_auc_score(y, model.predict_proba(X), multi_class="ovr"))
    expected = pd.DataFrame({"label": y, "prediction": predicted})[y != predicted].value_counts()
    assert report.confusions.set_index(["label", "prediction"]).rows.to_dict() == expected.to_dict()
    assert report.confusions.rows.is_monotonic_decreasing
    assert np.average(report.calibration.observed, weights=report.calibration.rows) == pytest.approx(report.accuracy)

    report = fv.explore(margins := pipeline(LinearSVC()).fit(X, Y), X, Y).report()
    assert (report.auc, report.calibration) == (
        pytest.approx(metrics.roc_auc_score(Y, margins.decision_function(X))),
        None,
    )


def test_a_regression_has_its_errors_and_its_bias_by_group():
    targets = X.months**2 + 300 * (X.plan == "monthly") * X.senior
    model = pipeline(Ridge()).fit(X[~TEST], targets[~TEST])
    report = fv.explore(model, X, targets, test=TEST).report("plan")
    for group in report.to_frame().itertuples():
        rows = TEST & (X.plan == group.group)
        pair = targets[rows], model.predict(X[rows])
        expected = metrics.mean_absolute_error(*pair), metrics.root_mean_squared_error(*pair), metrics.r2_score(*pair)
        assert (group.mae, group.rmse, group.r2) == pytest.approx(expected)
        assert (group.bias_low, group.bias_high) == pytest.approx(
            stats.ttest_1samp(pair[1] - pair[0], 0).confidence_interval()
        )
    assert (report.confusions, len(report.calibration)) == (None, 10)


def test_a_taggers_interval_counts_sentences_and_its_words_cannot_be_changed():
    import transformers

    from tests.models.test_language import TAGS, tagged

    model, tokenizer = tiny_transformer("bert")
    model.config.id2label = dict(enumerate(TAGS))
    model = transformers.AutoModelForTokenClassification.from_config(model.config)
    sentences, tags = tagged()
    words = fv.explore(model, sentences, tags, transform=tokenizer).to_frame()
    # Each sentence is then all right or all wrong, so its words tell no more than one would.
    other = words.prediction.map(dict(zip(TAGS, np.roll(TAGS, 1), strict=True)))
    tags = words.prediction.where(words.sentence % 2 == 0, other).groupby(words.sentence).agg(list).tolist()
    view = fv.explore(model, sentences, tags, transform=tokenizer)
    (line,) = view.report(np.zeros(len(words))).to_frame().itertuples()
    low, high = stats.binomtest(len(sentences) // 2, len(sentences)).proportion_ci(method="wilson")
    assert line.accuracy_high - line.accuracy_low == pytest.approx(high - low, rel=0.2)
    for call in (lambda: view.what_if(0, "the"), lambda: view.counterfactuals(0)):
        with pytest.raises(ValueError, match="apart from its sentence"):
            call()


def test_a_threshold_costs_least_and_its_promise_holds_on_new_rows(tmp_path):
    view, chances = fv.explore(BOOSTER, X, Y, test=TEST), BOOSTER.predict_proba(X)[:, 1]

    def cost(chances, labels, threshold):
        return np.mean(np.where(labels == "yes", 5 * (chances < threshold), chances >= threshold))

    choice = view.choose_threshold(costs=(1, 5))
    assert view.threshold == choice.threshold
    assert_array_equal(view.predictions == "yes", chances >= choice.threshold)
    least = min(cost(chances[TEST], Y[TEST], each) for each in chances[TEST])
    assert cost(chances[TEST], Y[TEST], choice.threshold) == pytest.approx(least)
    new, labels = customers(20_000, 1)
    line = choice.to_frame().set_index("measure").loc["cost"]
    assert least < choice.cost
    assert line.low < cost(BOOSTER.predict_proba(new)[:, 1], labels, choice.threshold) < line.high
    assert line.before == pytest.approx(cost(chances[TEST], Y[TEST], 0.5))
    view.save(tmp_path / "run.fv")
    assert "which the held-out rows chose" in fv.load(tmp_path / "run.fv").report().summary

    precision, recall, _ = metrics.precision_recall_curve(Y[TEST], chances[TEST], pos_label="yes")
    view.choose_threshold(precision=0.85)
    assert metrics.recall_score(Y[TEST], view.predictions[TEST], pos_label="yes") == recall[precision >= 0.85].max()
    view.choose_threshold(recall=0.9)
    assert metrics.recall_score(Y[TEST], view.predictions[TEST], pos_label="yes") == recall[recall >= 0.9].min()


def test_on_noise_a_chosen_threshold_promises_no_more_than_chance():
    promised = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        view = fv.explore_features(random.normal(size=(60, 2)), [1.0, 1.0], 0, random.integers(0, 2, 60))
        promised.append((view.choose_threshold(costs=(1, 1)).accuracy, view.report().accuracy))
    honest, flattered = np.mean(promised, axis=0)
    assert honest < 0.54 < flattered


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({}, "one of costs="),
        ({"precision": 0.9, "recall": 0.9}, "one of costs="),
        ({"costs": (1, -2)}, "false negative's"),
        ({"recall": 90}, "such as 0.9"),
        ({"precision": 0.9}, "No threshold gives"),
    ],
)
def test_a_goal_that_cannot_be_met_changes_nothing(goal, message):
    view = fv.explore_features(np.arange(20.0).reshape(10, 2), [0.1, 0.0], -1, [1] * 5 + [0] * 5)
    with pytest.raises(ValueError, match=message):
        view.choose_threshold(**goal)
    assert view.threshold is None
