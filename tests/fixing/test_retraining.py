"""Recording a newly trained object in place of the view's model."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def rows(random):
    X = random.standard_normal((300, 4)).astype(np.float32)
    return X, X[:, :3].argmax(axis=1)


def perceptron(X, y):
    return MLPClassifier(8 + int(y[:9].sum()), max_iter=50, learning_rate_init=0.02, random_state=0).fit(X, y)


def booster(X, y):
    return lightgbm.train({"objective": "multiclass", "num_class": 3, "verbose": -1}, lightgbm.Dataset(X, y), 5)


@pytest.mark.parametrize("mode", ["plane", "map"])
@pytest.mark.parametrize("train", [perceptron, booster])
def test_a_new_model_is_recorded_and_then_is_the_views(rows, train, mode):
    X, y = rows
    old, new = train(X, (y + 1) % 3), train(X, y)
    view = fv.explore(old, X[:250], y[:250], mode=mode)
    view.add(X[250:280], y[250:280])
    before = view.predictions
    view.record(new, loss=1)
    view.add(X[280:], y[280:])
    expected = getattr(new, "predict_proba", new.predict)(X).argmax(axis=1)
    assert view.model is new
    assert view.predictions.tolist() == view.predict_at(view.coords).tolist() == expected.tolist()
    view.epoch = 0
    assert view.predictions[:280].tolist() == before.tolist() != expected[:280].tolist()


def test_a_chosen_layer_is_read_from_the_new_network(rows):
    X, y = rows
    old, new = (torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.ReLU(), torch.nn.Linear(6, 3)) for _ in range(2))
    view = fv.explore(old, X, y, embedding="0")
    view.record(new)
    assert view.neighbors(0).indices.tolist() == fv.explore(new, X, y, embedding="0").neighbors(0).indices.tolist()


def test_a_model_that_does_not_fit_the_view_changes_nothing(rows):
    X, y = rows
    view = fv.explore(model := LogisticRegression().fit(X, y), X, y)
    for other, cause in [
        (DecisionTreeClassifier().fit(X, y), "this is a DecisionTreeClassifier"),
        (LogisticRegression().fit(X, y + 1), "other classes"),
        (LogisticRegression().fit(X[:, :3], y), "features"),
        (LogisticRegression(), "fit"),
    ]:
        with pytest.raises(ValueError, match=cause):
            view.record(other)
    with pytest.raises(AttributeError, match=r"record\(new_model\)"):
        view.model = model
    assert (view.model, view.epochs) == (model, [0])
    with pytest.raises(ValueError, match="Only a view from explore"):
        fv.decision_boundary(model, X, y).record(LogisticRegression().fit(X, y))


def test_recording_the_untouched_model_after_an_edit_warns(rows):
    X, y = rows
    view = fv.explore(model := LogisticRegression().fit(X, y), X, y)
    view.record()
    view.relabel(1, range(20))
    with pytest.warns(UserWarning, match=r"record\(new_model\)"):
        view.record()
    model.fit(X, view.labels)
    view.record()
    assert view.epochs == [0, 1, 2, 3]


def test_rows_are_found_by_their_index_unless_a_column_has_that_name(rows):
    X, y = rows
    frame = pd.DataFrame(X, [f"C{row:03}" for row in range(300)], list("abcd"))
    view = fv.explore(LogisticRegression().fit(frame, y), frame, y)
    assert view.search("c042").tolist() == view.query("index == 'C042'").tolist() == [42]
    frame = frame.rename(columns={"a": "index"})
    view = fv.explore(LogisticRegression().fit(frame, y), frame, y)
    assert view.query("index > 1").tolist() == np.flatnonzero(X[:, 0] > 1).tolist()
