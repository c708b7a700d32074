"""Moving a boundary's plane: what is offered, in a loaded view, and in several views at once."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import featviz_widget as fv
from tests import from_page, sent


@pytest.fixture
def data(random):
    X = pd.DataFrame(random.standard_normal((80, 3)), columns=["a", "b", "c"])
    return X, (X.a + X.b > 0).astype(int)


@pytest.mark.parametrize(
    ("name", "first", "then"),
    [("plane", ("a", "b"), ("b", "c")), ("plane", None, ("a", "c")), ("through", None, 4), ("through", 3, None)],
)
@pytest.mark.parametrize("records_again", [False, True])
def test_epochs_on_an_earlier_plane_can_be_reached_after_loading(data, tmp_path, name, first, then, records_again):
    view = fv.decision_boundary(LogisticRegression().fit(*data), *data, resolution=16, **{name: first})
    view.record(), view.record()
    coords = view.coords
    setattr(view, name, then)
    if records_again:
        view.record()
    view.save(tmp_path / "run.fv")
    loaded, clicked = fv.load(tmp_path / "run.fv"), fv.load(tmp_path / "run.fv")
    setattr(loaded, name, first)
    loaded.epoch = 1
    from_page(clicked, question="lay_out", value={"epoch": 1})
    for each in (loaded, clicked):
        assert (each.epoch, getattr(each, name)) == (1, first)
        assert_array_equal(each.coords, coords)
    with pytest.raises(ValueError, match="no model to draw"):
        loaded.through = 9


def test_every_axis_that_the_page_offers_can_be_drawn(data):
    X, y = data
    X = X[["a"]].assign(
        day=pd.date_range("2020-01-01", periods=80), town=["Oslo", "Rome"] * 40, id=list(map(str, range(80)))
    )
    model = make_pipeline(
        make_column_transformer(("passthrough", ["a"]), (OneHotEncoder(), ["town"])), LogisticRegression()
    )
    view = fv.decision_boundary(model.fit(X, y), X, y, plane=("a", "town"), resolution=16)
    assert sent(view, "rows")["json"]["planes"] == {"columns": [[0, "a"], [2, "town"]], "principal": False}
    for refused in (("a", "day"), ("a", "id"), None):
        with pytest.raises(ValueError, match="Choose"):
            view.plane = refused


def test_compared_models_are_on_one_plane_or_none_moves(data):
    X, y = data
    models = {name: LogisticRegression(C=C).fit(X, y) for name, C in (("x", 0.1), ("y", 1), ("z", 10))}
    comparison = fv.compare(models, X, y, plane=("a", "b"), resolution=16)
    comparison.plane = ("b", "c")
    assert [view.plane for view in comparison.views.values()] == [("b", "c")] * 3
    models["z"].fit(X, 1 - y)
    for mover in (comparison, comparison["y"]):
        with pytest.raises(ValueError, match="no longer gives the same"):
            mover.plane = ("a", "c")
    assert [view.plane for view in comparison.views.values()] == [("b", "c")] * 3
    comparison["z"].record()
    comparison["y"].plane = ("a", "c")
    for view in comparison.views.values():
        np.testing.assert_allclose(view.coords, X[["a", "c"]])
    with pytest.raises(AttributeError, match="Did you mean 'plane'"):
        comparison.planes = ("a", "b")
