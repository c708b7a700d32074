import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

import featviz_widget as fv
from tests import state_of

FEATURES = np.array([[-2.0, 1], [3, 0], [-1, 2], [2, 5], [1, 1]])
CODES = np.array([0, 1, 0, 1, 0])  # the last row is misclassified
WORDS = np.array(["cat", "dog"])[CODES]


def explore(y, **options):
    return fv.explore_features(FEATURES, [1, 0], 0, y, **options)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (CODES, [0, 1]),
        (CODES.tolist(), [0, 1]),
        (CODES.astype("float32"), [0, 1]),
        (CODES == 1, [False, True]),
        (CODES * 2 - 1, [-1, 1]),
        (CODES * 5 + 4, [4, 9]),
        (CODES + 1, [1, 2]),
        (CODES[:, None], [0, 1]),
        (np.eye(2)[CODES], [0, 1]),
        (pd.get_dummies(CODES), [0, 1]),
        (WORDS, ["cat", "dog"]),
        (WORDS.astype(object), ["cat", "dog"]),
        (pd.Series(WORDS, index=[9, 8, 7, 6, 5]), ["cat", "dog"]),
        (pd.DataFrame({"pet": WORDS}), ["cat", "dog"]),
        (pd.Series(CODES, dtype="Int64"), [0, 1]),
        (pd.Categorical.from_codes(CODES, ["low", "high"]), ["low", "high"]),
        (pd.Series(pd.Categorical.from_codes(CODES, ["low", "high"])), ["low", "high"]),
        (pl.Series(WORDS), ["cat", "dog"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*the order of their categories")
def test_points_regions_and_legend_agree_for_any_form_of_labels(y, classes):
    view = explore(y)
    assert view.predict_at([[-1, 0], [1, 0]]).tolist() == classes
    assert view.predictions.tolist() == [classes[code] for code in (0, 1, 0, 1, 1)]
    assert state_of(view).dataset.labels.names == tuple(map(str, classes))
    assert_array_equal(state_of(view).dataset.labels.codes, CODES)
    assert state_of(view).frame.scores == {"accuracy": 0.8}


@pytest.mark.parametrize(
    "y",
    [
        [0, None, 0, 1, 0],
        [0, np.nan, 0, 1, 0],
        ["a", np.nan, "a", "b", "a"],
        pd.Series(["a", None, "a", "b", "a"]),
        pd.Series([0, pd.NA, 0, 1, 0], dtype="Int8"),
        pl.Series([False, None, False, True, False]),
    ],
)
def test_a_missing_label_is_unlabelled_and_not_scored(y):
    view = explore(y)
    assert state_of(view).dataset.labels.codes.tolist() == [0, -1, 0, 1, 0]
    assert state_of(view).frame.scores == {"accuracy": 0.75}


def test_class_names_give_the_order_of_text_labels():
    assert explore(WORDS, class_names=["dog", "cat"]).predict_at([[-1, 0]]).tolist() == ["dog"]
    assert state_of(explore(CODES, class_names={1: "yes"})).dataset.labels.names == ("0", "yes")


def test_an_assumed_order_is_stated():
    assert "sorted order: 'cat', 'dog'" in state_of(explore(WORDS)).dataset.notes[0]


def test_labels_that_the_model_does_not_know_are_counted():
    model = LogisticRegression().fit(FEATURES, WORDS)
    with pytest.warns(UserWarning, match=r"does not know \('cow'.* in 2 rows"):
        view = fv.explore(model, FEATURES, ["cat", "cow", "cow", "dog", "cat"])
    assert state_of(view).dataset.labels.codes.tolist() == [0, -1, -1, 1, 0]
    with pytest.raises(ValueError, match="knows none of the labels"):
        fv.explore(model, FEATURES, CODES)


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (CODES[:4], {}, "5 rows but y has 4"),
        (list("abcab"), {}, "3 distinct labels"),
        (["a"] * 5, {}, "1 distinct label"),
        ([0.5, 1, 0, 1, 0], {}, "fractions"),
        ([0, "a", 0, 1, 0], {}, "mixes text and numbers"),
        (np.ones((5, 2)), {}, "not one-hot"),
        (WORDS, {"link": "identity"}, "regressor"),
        (CODES, {"class_names": ["a"]}, "1 name"),
        (CODES, {"test": [5]}, "test holds 5"),
        (CODES, {"test": CODES}, "astype"),
        (CODES, {"link": "probit"}, "'probit'"),
    ],
)
def test_what_cannot_be_read_is_named(y, options, cause):
    with pytest.raises(ValueError, match=cause):
        explore(y, **options)


def test_no_rows_is_an_error():
    with pytest.raises(ValueError, match="no rows"):
        fv.explore(LogisticRegression().fit(FEATURES, CODES), FEATURES[:0], [])


def labels_of(view):
    view.selection = np.arange(len(view.coords))
    return view.selected.to_frame().label.tolist()


@pytest.mark.parametrize(
    ("outputs", "present", "marker"),
    [(3, (0, 1), -100), (3, (0, 1), -1), (3, (1, 2), -1), (3, (0, 2), 255), (4, (0, 1, 3), -999), (2, (0,), -1)],
)
@pytest.mark.parametrize("container", [np.asarray, pd.Categorical, lambda y: y.astype(float)])
def test_a_marker_for_no_label_never_takes_the_place_of_an_absent_class(outputs, present, marker, container, random):
    features = random.standard_normal((90, outputs))
    own = features.argmax(axis=1)
    y = np.where(np.isin(own, present) & (np.arange(90) % 5 > 0), own, marker)
    with pytest.warns(UserWarning, match=f"{marker}.*drawn as unlabelled"):
        view = fv.explore_features(features, np.eye(outputs), 0, container(y), link="softmax")
    assert_array_equal(view.predictions, own)
    assert labels_of(view) == [None if label == marker else label for label in y]


def test_minus_one_is_a_class_where_the_model_or_the_caller_says_so(random):
    features = random.standard_normal((90, 3))
    own, shuffled = features.argmax(axis=1) - 1, np.arange(90) % 3 - 1
    assert_array_equal(fv.explore_features(features, np.eye(3), 0, own, link="softmax").predictions, own)
    with pytest.warns(UserWarning, match=r"class_names=\[-1, 0, 1\]"):
        fv.explore_features(features, np.eye(3), 0, shuffled, link="softmax")
    for names in ([-1, 0, 1], {-1: "bad", 0: "fair", 1: "good"}):
        view = fv.explore_features(features, np.eye(3), 0, shuffled, link="softmax", class_names=names)
        assert_array_equal(view.predictions, own)


def test_a_marker_is_no_class_of_a_function_and_no_sign_among_several_labels():
    with pytest.warns(UserWarning, match="-100"):
        view = fv.decision_boundary(lambda rows: (rows[:, 0] > 0).astype(int), FEATURES, [0, 1, -100, 1, 0])
    assert labels_of(view) == [0, 1, None, 1, 0]
    view = fv.explore_features(FEATURES, np.eye(2), 0, [[1, 0], [-1, 1], [1, 1], [1, 0], [-1, 0]])
    assert labels_of(view) == [1, None, 1, 1, None]
