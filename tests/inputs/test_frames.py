import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import featviz_widget as fv
from tests import state_of

X, CODES = load_iris(return_X_y=True)
NAMES = np.array(["low", "medium", "high"])[CODES]
MODEL = LogisticRegression(max_iter=500).fit(X, NAMES)


def test_class_names_that_are_the_labels_never_rename_one_to_another():
    view = fv.explore(MODEL, X, NAMES, class_names=["low", "medium", "high"])
    assert view.clusters(1, within=range(50)).table[0].mix == {"low": 50}


@pytest.mark.parametrize("prefix", [None, "size"])
def test_one_hot_columns_are_matched_by_their_names(prefix):
    view = fv.explore(MODEL, X, pd.get_dummies(NAMES, prefix=prefix).iloc[:, [2, 0, 1]])
    view.selection = range(150)
    assert view.selected.to_frame().label.tolist() == NAMES.tolist()


def test_labels_with_the_same_index_in_another_order_are_warned_of():
    frame = pd.DataFrame(X, index=np.arange(150) + 7)
    with pytest.warns(UserWarning, match="another order"):
        fv.explore(MODEL, frame, pd.Series(NAMES, frame.index)[::-1])


@pytest.mark.parametrize("times", [pd.date_range("2020", periods=150), pd.timedelta_range("1D", periods=150)])
def test_times_are_measures_and_not_categories(times):
    view = fv.explore(MODEL, X, NAMES, display=pd.DataFrame({"noise": np.arange(150) % 2, "when": times}))
    found = view.explain(np.arange(125, 150))
    assert (found.columns[0], found.effects[0] > 2) == ("when", True)
    view.color_by = "when"
    assert (np.diff(state_of(view).colours.values) > 0).all()


def test_explain_can_read_the_display_in_place_of_a_frame():
    texts = [f"{'great' if row < 20 else 'dull'} film {row}" for row in range(150)]
    view = fv.explore(MODEL, pd.DataFrame(X), NAMES, display=texts)
    assert view.explain(range(20), by="display").columns[0] in {"great", "dull"}


def test_the_rows_in_no_cluster_have_their_own_error_rate():
    strays = X + 9 * np.eye(150, 4)
    found = fv.explore(MODEL, strays, NAMES).clusters()
    left = found.labels < 0
    assert (found.noise.size, found.noise.error) == (left.sum(), np.mean((MODEL.predict(strays) != NAMES)[left]))


def test_repeated_column_names_and_gaps_in_a_mask_name_their_cause():
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        fv.explore(MODEL, pd.DataFrame(X, columns=list("aabc")))
    with pytest.raises(ValueError, match="fillna"):
        fv.explore(MODEL, X, test=pd.Series([None, *range(149)], dtype="Int64") > 1)
