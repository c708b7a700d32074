"""What the model used in one row, on models where the answer is known."""

import catboost
import keras
import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

import featviz_widget as fv
from tests.models.test_hugging_face import TEXTS, TOKENIZER, bert, logits

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.standard_normal((200, 4)), columns=list("abcd"))
Y, ROW = (X.c > 0).astype(int), int(X.c.argmax())


def adds_up(found, score, gap=1e-6):
    assert found.base + found.values.sum() == pytest.approx(found.score)
    assert found.score == pytest.approx(float(score), rel=1e-3, abs=1e-4)
    assert abs(found.gap) <= gap * max(abs(found.score - found.base), 1e-3)
    assert len(found.names) == found.values.size


@pytest.mark.parametrize(
    ("model", "score", "gap"),
    [
        (make_pipeline(StandardScaler(), LogisticRegression()), lambda m: m.decision_function(X), 0),
        (make_pipeline(StandardScaler(), SVC()), lambda m: m.decision_function(X), 0.02),
        (
            MLPClassifier(8, max_iter=300, learning_rate_init=0.01, random_state=0),
            lambda m: np.diff(m.predict_log_proba(X))[:, 0],
            0.02,
        ),
        (xgboost.XGBClassifier(n_estimators=9), lambda m: m.predict(X, output_margin=True), 0),
        (lightgbm.LGBMClassifier(n_estimators=9, verbose=-1), lambda m: m.predict(X, raw_score=True), 0),
        (
            catboost.CatBoostClassifier(9, verbose=0, allow_writing_files=False),
            lambda m: m.predict(X, "RawFormulaVal"),
            0,
        ),
    ],
    ids=["linear", "kernel", "perceptron", "xgboost", "lightgbm", "catboost"],
)
def test_the_column_that_decides_has_the_largest_share(model, score, gap):
    row = int((X.c - 1).abs().argmin())
    found = fv.explore(model.fit(X, Y), X, Y).attribute(row)
    adds_up(found, score(model)[row], gap)
    assert found.to_frame().name[0] == "c"


def test_many_classes_explain_the_predicted_one():
    y = X.to_numpy().argmax(axis=1)
    model = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1).fit(X, y)
    adds_up(found := fv.explore(model, X, y).attribute(ROW), model.predict(X, raw_score=True)[ROW].max())
    assert (found.of, found.to_frame().name[0]) == ("2", "c")


def test_words_have_their_weights_and_their_places():
    texts = ["A good, good film", "a dull film"]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, [1, 0])
    found = fv.explore(model, texts).attribute(0)
    weight = model[1].coef_[0, model[0].vocabulary_["good"]]
    assert dict(zip(found.names, found.values, strict=True))["good"] == pytest.approx(2 * weight)
    assert [texts[0][start:stop] for start, stop, _ in sorted(found.spans)] == ["good", "good", "film"]


def test_a_transformers_tokens():
    model = bert()
    found = fv.explore(model, TEXTS, transform=TOKENIZER).attribute(3)
    adds_up(found, logits(model)[3].diff(), 0.1)
    assert found.names == ["[CLS]", *TEXTS[3].split(), "[SEP]"]
    assert [TEXTS[3][start:stop] for start, stop, _ in found.spans] == TEXTS[3].split()
    assert all(each.grad is None for each in model.parameters())


@pytest.mark.parametrize("pooled", [True, False])
def test_only_the_bright_corner_of_a_picture_counts(pooled):
    images = np.zeros((6, 12, 16, 1), np.float32)
    images[:, :4, :4] = RANDOM.random((6, 4, 4, 1))
    torch.manual_seed(0)
    keras.utils.set_random_seed(0)
    ending = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(5, 3)] if pooled else [nn.Flatten(), nn.Linear(240, 3)]
    ours = nn.Sequential(nn.Conv2d(1, 5, 2, 2, bias=False), nn.ReLU(), *ending)
    middle = keras.layers.GlobalAveragePooling2D() if pooled else keras.layers.Flatten()
    theirs = keras.Sequential(
        [keras.Input((12, 16, 1)), keras.layers.Conv2D(5, 2, 2, activation="relu"), middle, keras.layers.Dense(3)]
    )
    for model, rows in ((ours, torch.tensor(images).permute(0, 3, 1, 2)), (theirs, images)):
        found = fv.explore(model, rows).attribute(2)
        adds_up(found, np.max(model(rows)[2].detach().numpy() if model is ours else model(rows)[2]), 0.02)
        assert found.method == ("the class activation map" if pooled else "integrated gradients")
        assert found.values.shape == (12, 16)
        assert found.values[:4, :4].any()
        assert_allclose(found.values[5:, :], 0, atol=1e-7)
        assert_allclose(found.values[:, 5:], 0, atol=1e-7)


def test_a_keras_model_of_tokens_and_one_of_columns():
    tokens, layers = RANDOM.integers(1, 9, (20, 5)), keras.layers
    model = keras.Sequential(
        [
            keras.Input((5,), dtype="int32"),
            layers.Embedding(9, 4),
            layers.GlobalAveragePooling1D(),
            layers.Dense(1, "sigmoid"),
        ]
    )
    view = fv.explore(model, tokens)
    adds_up(found := view.attribute(1), view.coords[1, 0], 0.02)
    assert_allclose(found.values, (model.get_weights()[0][tokens[1]] @ model.get_weights()[1])[:, 0] / 5, atol=1e-6)
    view = fv.explore(keras.Sequential([layers.Dense(6, "tanh"), layers.Dense(2, "softmax")]), X)
    adds_up(found := view.attribute(1), view.coords[1, 0], 0.02)
    assert found.names == list("abcd")


def test_a_lightgbm_forest_averages_its_trees():
    options = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1, "n_estimators": 9, "verbose": -1}
    model = lightgbm.LGBMRegressor(**options).fit(X, X.c + 3)
    adds_up(found := fv.explore(model, X).attribute(ROW), model.predict(X)[ROW])
    assert found.base == pytest.approx(model.predict(X).mean(), abs=0.2)


def test_catboost_names_the_columns_in_whatever_order_they_come():
    rows = X.assign(town=np.where(X.a > 0, "Oslo", "Rome"))
    model = catboost.CatBoostClassifier(9, cat_features=["town"], verbose=0, allow_writing_files=False).fit(rows, Y)
    found = fv.explore(model, rows[[*"dcba", "town"]]).attribute(ROW)
    adds_up(found, model.predict(rows, "RawFormulaVal")[ROW])
    own = model.get_feature_importance(catboost.Pool(rows, cat_features=["town"]), "ShapValues")[ROW, :-1]
    assert dict(zip(found.names, found.values, strict=True)) == pytest.approx(dict(zip(rows, own, strict=True)))


@pytest.mark.parametrize("labels", ["cd", "bcd"])
def test_each_of_a_boosters_labels_has_its_own_shares(labels):
    y = (X[list(labels)] > 0).astype(int)
    model = xgboost.XGBClassifier(n_estimators=9).fit(X, y)
    for number, name in enumerate(labels):
        found = fv.explore(model, X, y, output=number).attribute(ROW)
        adds_up(found, model.predict(X, output_margin=True)[ROW, number])
        assert found.to_frame().name[0] == name


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (xgboost.XGBRegressor(n_estimators=3, multi_strategy="multi_output_tree"), X[["a", "b"]]),
        (lightgbm.LGBMRegressor(n_estimators=3, linear_tree=True, verbose=-1), X.a),
    ],
    ids=["vector leaves", "linear trees"],
)
def test_a_booster_with_no_contributions_is_sampled(model, y):
    adds_up(found := fv.explore(model.fit(X, y), X).attribute(ROW), np.ravel(model.predict(X)[ROW])[0])
    assert found.is_estimate


def test_a_booster_that_was_fitted_again_is_not_explained_as_drawn():
    view = fv.explore(model := lightgbm.LGBMRegressor(n_estimators=3, verbose=-1).fit(X, X.a), X)
    model.fit(X, X.b)
    with pytest.raises(ValueError, match=r"Call view\.record"):
        view.attribute(0)


class WithCode(nn.Module):
    """A sum of one term for each column, so that each one's share is known."""

    def __init__(self):
        super().__init__()
        self.codes, self.head = nn.Embedding(5, 1), nn.Linear(3, 2)

    def forward(self, code, numbers=None):
        if numbers is None:
            code, numbers = code[:, 0].long(), code[:, 1:]
        return self.head(torch.cat([self.codes(code), numbers], 1))


@pytest.mark.parametrize("is_one_table", [False, True])
def test_a_categorys_code_has_its_share(is_one_table):
    torch.manual_seed(0)
    model, codes, numbers = WithCode().requires_grad_(False), torch.arange(32) % 5, torch.randn(32, 2)
    found = fv.explore(model, torch.column_stack([codes, numbers]) if is_one_table else (codes, numbers)).attribute(3)
    adds_up(found, model(codes, numbers)[3].diff(), 1e-4)
    terms = torch.cat([model.codes(codes), numbers], 1) * model.head.weight.diff(dim=0)
    assert_allclose(found.values, terms[3] - terms.mean(0), atol=1e-5)
    assert found.names == (["x0", "x1", "x2"] if is_one_table else ["code", "numbers[0]", "numbers[1]"])


def test_a_picture_whose_gradients_do_not_explain_its_score_is_refused():
    class Rounding(nn.Module):
        def forward(self, pixels):
            return pixels.round()

    torch.manual_seed(0)
    view = fv.explore(nn.Sequential(Rounding(), nn.Flatten(), nn.Linear(16, 2)), torch.rand(8, 1, 4, 4))
    with pytest.raises(ValueError, match="by integrated gradients it comes to"):
        view.attribute(0)


def test_inference_mode_changes_no_share():
    model = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 2))
    view = fv.explore(model, X)
    with torch.inference_mode():
        found = view.attribute(1)
    assert_allclose(found.values, view.attribute(1).values)


def test_the_columns_that_a_transform_makes_are_traced_back_to_the_frames():
    model = nn.Sequential(nn.Linear(4, 2))
    view = fv.explore(model, X, transform=lambda row: np.array([row[name] for name in "dcba"]))
    found, weights = view.attribute(0), model[0].weight.diff(dim=0)[0].detach().numpy()[::-1]
    assert found.names == list("abcd")
    assert_allclose(found.values, (X.iloc[0] - X.mean()) * weights, atol=0.01)


def test_a_score_that_turns_sharply_is_still_explained():
    model = nn.Sequential(nn.Linear(4, 1), nn.Tanh(), nn.Linear(1, 2)).requires_grad_(False)
    model[0].weight[:], model[0].bias[:] = torch.tensor([[0.0, 0, 900, 0]]), -900
    pictures = torch.tensor(X.to_numpy(np.float32)).reshape(-1, 1, 2, 2)
    found = fv.explore(nn.Sequential(nn.Flatten(), model), pictures).attribute(ROW)
    adds_up(found, model(pictures[ROW].ravel()).diff(), 0.02)
    assert found.values[1, 0] == pytest.approx(2 * float(model[2].weight.diff(dim=0)), rel=0.02)
