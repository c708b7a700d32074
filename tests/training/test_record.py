import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv
from tests import state_of


@pytest.fixture
def features(random):
    return random.standard_normal((200, 5)) * [3, 2, 1, 1, 1]


@pytest.fixture
def view(features):
    return fv.explore_features(features, np.eye(5)[0], 0, features[:, 0] > 0)


def test_each_epoch_keeps_the_models_prediction_of_that_time_and_no_axis_mirrors():
    X, y = make_moons(300, noise=0.1, random_state=0)
    model = MLPClassifier((10, 10), learning_rate_init=0.02, random_state=0).partial_fit(X, y, classes=[0, 1])
    view, truth = fv.explore(model, X, y, dims=3), [model.predict(X)]
    for _ in range(60):
        view.record(loss=model.partial_fit(X, y).loss_)
        truth.append(model.predict(X))
    assert view.epochs == list(range(61))
    assert view.metrics["loss"].iloc[-1] == model.loss_
    before, limits = None, []
    for epoch in view.epochs:
        view.epoch = epoch
        assert_array_equal(view.predictions, truth[epoch])
        assert_array_equal(view.predict_at(view.coords), truth[epoch])
        assert before is None or ((before * view.coords).sum(axis=0)[1:] >= 0).all()
        before = view.coords
        limits.append(state_of(view).frame.bounds[0])
        assert limits[-1][0] < before[:, 0].min() < before[:, 0].max() < limits[-1][1]
    assert len(set(limits)) < 40


def test_a_chosen_epoch_stays_while_the_newest_follows(view):
    heard = []
    view.observe(lambda change: heard.append(change.new), "epoch")
    view.record(bias=1)
    view.epoch = 0
    view.record(bias=2)
    assert view.epoch == 0
    view.epoch = 2
    view.record(bias=3)
    assert heard == [1, 0, 2, 3]


def test_selection_and_zoom_outlive_an_epoch(view, features):
    view.selection, view.limits = [1, 2], ((0, 1), (0, 1))
    view.record(features * 2)
    view.color_by = "mean_margin"
    assert (view.selection.tolist(), view.limits) == ([1, 2], ((0, 1), (0, 1)))
    assert_allclose(view.selected.features, features[[1, 2]] * 2)
    assert_allclose(view.selected.X, features[[1, 2]])


def test_dynamics_follow_their_definitions():
    logits = np.array([[1, -1, 1, 1], [-1, 1, 2, -1], [1, -1, 3, 1], [2, 1, 4, -2], [3, 1, 5, -1]], float)
    view = fv.explore_features(logits[0][:, None], [1], 0, [1, 1, 1, 1], history_bytes=0)
    for line in logits[1:]:
        view.record(line[:, None])
    assert view.epochs == [0, 4]
    assert_allclose(view.dynamics.mean_margin, logits.mean(axis=0), atol=1e-6)
    assert_array_equal(view.dynamics.learned_at, [2, 3, 0, np.nan])
    assert view.dynamics.forgotten.tolist() == [0, 1, 0, 1]


def test_label_issues_remember_a_row_that_was_learned_last(view, features):
    row = np.argmax(features[:, 0])
    before = view.label_issues().scores[row]
    doubted = features.copy()
    doubted[row, 0] *= -1
    for each in (doubted, doubted, doubted, doubted, features):
        view.record(each)
    assert view.label_issues().scores[row] > before


def test_a_thousand_records_stay_within_the_budget_and_keep_both_ends(random):
    features, budget = random.standard_normal((2000, 4)), 1_000_000
    view = fv.explore_features(features, [1, 0, 0, 0], 0, features[:, 0] > 0, history_bytes=budget)
    view.record(bias=0)
    tracemalloc.start()
    for step in range(999):
        view.record(bias=step / 1000)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert sum(epoch.nbytes for epoch in state_of(view).timeline.epochs) <= budget
    assert held < 2 * budget  # with the newest reading, the metrics and the running statistics
    assert (view.epochs[0], view.epochs[-1]) == (0, 1000)
    assert np.diff(view.epochs).max() < 4000 / len(view.epochs)
    with pytest.raises(ValueError, match="dropped"):
        view.epoch = next(epoch for epoch in range(1000) if epoch not in view.epochs)


@pytest.mark.parametrize(
    "arrays", [{"bias": np.nan}, {"weights": [np.inf] * 5}, {"features": np.full((200, 5), np.nan)}]
)
def test_a_diverged_epoch_is_marked_and_training_can_go_on(view, arrays):
    view.record(**arrays, loss=np.nan)
    assert state_of(view).timeline.epochs[view.epoch].diverged
    assert np.isnan(view.coords).all()
    assert set(view.predictions) == set(view.predict_at([[1, 0]])) == {None}
    assert len(view.outliers().indices) == 20
    view.record(bias=1)
    assert view.epochs == [0, 1, 2]
    assert np.isfinite(view.coords).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "no model"),
        ({"features": np.ones((3, 5))}, "200 rows"),
        ({"weights": np.ones(4)}, "5 columns"),
        ({"weights": np.ones((5, 3))}, "now has 3"),
        ({"bias": 1, "loss": [1, 2]}, "loss must be one number"),
    ],
)
def test_a_bad_record_changes_nothing(view, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        view.record(**arguments)
    assert view.epochs == [0]


def test_a_dashboard_opens_before_any_training_and_follows_it(view):
    board = fv.dashboard(view)
    view.selection = [0, 1]
    view.record(bias=1, loss=0.5, val_loss=0.7)
    view.flush()
    assert_array_equal(board._curves.lines.y, [[np.nan, 0.5], [np.nan, 0.7]])
    view.record(bias=2, loss=0.4)
    view.flush()
    assert_array_equal(board._curves.lines.x, [[0, 1, 2], [0, 1, 1]])
    assert_array_equal(board._curves.lines.y, [[np.nan, 0.5, 0.4], [np.nan, 0.7, 0.7]])
