"""An earlier epoch stays what it was, whatever is then drawn, compared or relabelled."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv


def trained(classes, epochs=5, model=None, **options):
    """A view of a run, its labels, and at each epoch the model's own predictions and scores."""
    X, y = make_blobs(150, 4, centers=classes, cluster_std=5, random_state=0)
    model = model or SGDClassifier(
        "log_loss", learning_rate="constant", eta0=0.02, random_state=np.random.RandomState(0)
    )
    view, predictions, scores = None, [], []
    for _ in range(epochs + 1):
        model.partial_fit(X, y, classes=range(classes))
        view = view.record() or view if view else fv.explore(model, X, y, **options)
        predictions.append(model.predict(X))
        scores.append(getattr(model, "decision_function", model.predict_proba)(X))
    return view, y, np.array(predictions), np.array(scores)


def margins_of(scores, labels):
    if scores.ndim == 2:
        return scores * (2 * labels - 1)
    is_own = np.arange(scores.shape[2]) == labels[:, None]
    return (scores * is_own).sum(axis=2) - np.where(is_own, -np.inf, scores).max(axis=2)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("history_bytes", [1, 1 << 20])
def test_dynamics_are_those_of_the_present_label(classes, history_bytes, random, tmp_path):
    view, y, predictions, scores = trained(classes, history_bytes=history_bytes)
    view.relabel(labels := random.integers(classes, size=150), np.arange(150))
    view.record(loss=1)
    view.save(tmp_path / "run.fv")
    predictions, scores = np.r_[predictions, predictions[-1:]], np.r_[scores, scores[-1:]]
    for each in (view, fv.load(tmp_path / "run.fv")):
        for present in (labels, y):
            right, found = predictions == present, each.dynamics
            since = len(right) - right[::-1].cumprod(axis=0).sum(axis=0)
            assert_allclose(found.mean_margin, margins_of(scores, present).mean(axis=0), atol=1e-4)
            assert_array_equal(found.learned_at, np.where(right[-1], since, np.nan))
            assert_array_equal(found.forgotten, (right[1:-1] & ~right[2:]).sum(axis=0))
            each.undo()


def test_a_regressions_dynamics_are_those_of_the_present_target(random):
    X, y = random.standard_normal((50, 3)), random.standard_normal(50)
    model = SGDRegressor(random_state=0).partial_fit(X, y)
    view, predictions = fv.explore(model, X, y), [model.predict(X)]
    for epoch in range(4):
        view.relabel(float(epoch), [epoch])
        predictions.append(model.partial_fit(X, y).predict(X))
        view.record()
    assert_allclose(view.dynamics.mean_margin, -np.abs(predictions - view.labels).mean(axis=0), atol=1e-5)


def test_a_chosen_epoch_stays_through_every_mode_and_in_any_layer_that_was_kept(random):
    view, _, predictions, _ = trained(5, 24, MLPClassifier((8, 6), learning_rate_init=0.02, random_state=0))
    view.epoch = 2
    changes = [("mode", "rest"), ("mode", "map"), ("embedding", "hidden_2"), ("embedding", random.random((150, 3)))]
    for name, value in changes:
        setattr(view, name, value)
        assert view.epoch == 2
        assert_array_equal(view.predictions, predictions[2])
    with pytest.raises(ValueError, match=r"Epoch 2 cannot be drawn in the map of hidden_1.*epoch = None"):
        view.embedding = "hidden_1"
    assert view.epoch == 2


def test_the_layer_that_was_chosen_during_training_can_be_mapped_at_any_epoch():
    view, _, predictions, _ = trained(3, 3, MLPClassifier((8, 6), random_state=0), embedding="hidden_1", mode="lanes")
    view.epoch, view.mode = 1, "map"
    assert (view.epoch, view.embedding) == (1, "hidden_1")
    assert_array_equal(view.predictions, predictions[1])


def test_an_epoch_whose_features_are_gone_refuses_another_mode(tmp_path):
    trained(5)[0].save(tmp_path / "run.fv")
    view = fv.load(tmp_path / "run.fv")
    view.epoch = 2
    with pytest.raises(ValueError, match="no longer kept"):
        view.mode = "rest"
    with pytest.raises(ValueError, match="shows epoch 2, but its scores are no longer kept"):
        fv.diff(view, view)
    assert (view.epoch, view.mode) == (2, "map")


@pytest.mark.parametrize(("classes", "is_loaded"), [(2, False), (2, True), (5, False)])
def test_a_diff_of_views_is_of_the_epochs_shown(classes, is_loaded, tmp_path):
    (early, y, predictions, _), late = trained(classes), trained(classes)[0]
    early.save(tmp_path / "run.fv")
    early = fv.load(tmp_path / "run.fv") if is_loaded else early
    early.epoch, right = 1, predictions == y
    for view, (was, now) in [(fv.diff(early, late), right[[1, 5]]), (fv.diff(late, early), right[[5, 1]])]:
        assert_allclose([view.changes().before, view.changes().after], [was.mean(), now.mean()])
        assert_array_equal(view.groups["fixed"], np.flatnonzero(now & ~was))
    assert "after (epoch 1)" in view.figure().axes[0].get_ylabel()


@pytest.mark.parametrize("name", ["bias", "weights", "features"])
def test_a_metric_may_have_the_name_of_a_parameter(name):
    X, y = make_blobs(100, 2, centers=2, random_state=0)
    view = fv.explore(model := LogisticRegression().fit(X, y), X, y)
    view.record(**{name: 0.3})
    view.record(**{name: np.float32(0.5)}, loss=1)
    assert view.metrics[name].tolist()[1:] == [0.3, 0.5]
    assert_allclose(view.coords[:, 0], model.decision_function(X), atol=1e-5)
    with pytest.raises(ValueError, match="must be one number"):
        view.record(bias=[0.1, 0.2])


def charts(board):
    _, (title, margins, _), (_, histogram) = (column.children for column in board.children[1].children)
    return title, margins.marks[0], histogram


@pytest.mark.parametrize("classes", [2, 5])
def test_the_dashboard_judges_on_held_out_rows_and_follows_edits(classes):
    test = np.arange(150) >= 100
    view, y, _, scores = trained(classes, test=test)
    title, lines, histogram = charts(fv.dashboard(view))
    assert title.value == "Of 50 held-out rows"
    assert_allclose(lines.y, margins_of(scores, y)[:, test].mean(axis=1), atol=1e-4)
    view.selection = np.arange(10)
    view.relabel(0, np.arange(5, 20))
    view.drop(np.arange(90, 100))
    margins = margins_of(scores, view.labels)
    assert title.value == "Of 90 training rows"
    assert_allclose(lines.y, [margins[:, 10:90].mean(axis=1), margins[:, :10].mean(axis=1)], atol=1e-4)
    view.epoch = 2
    assert [axis.label for axis in histogram.axes] == [
        "margin at epoch 2: drag to select",
        "140 rows",
    ]
    assert "may be training rows" in charts(fv.dashboard(trained(classes)[0]))[0].value


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_brush_that_waited_does_not_replace_a_later_lasso(is_overtaken):
    view = trained(2)[0]
    histogram = charts(fv.dashboard(view))[2]
    view.selection = [3]
    view._session.overtakers.update({"page": 1} if is_overtaken else {})
    histogram.interaction.selected = histogram.marks[1].x[[0, 20]]
    assert (view.selection.tolist() == [3]) == is_overtaken


def test_the_dashboard_takes_in_added_rows():
    X, y = make_blobs(120, 2, centers=2, random_state=0)
    view = fv.explore(LogisticRegression().fit(X[:100], y[:100]), X[:100], y[:100])
    title, _, histogram = charts(fv.dashboard(view))
    view.selection = view.add(X[100:], y[100:])
    assert (title.value, [bars.y.sum() for bars in histogram.marks]) == ("Of 20 held-out rows", [120, 20])
