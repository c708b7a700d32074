"""What if and counterfactuals say what the model itself says of the changed rows."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv
from tests.models.conformance import TEXTS, WORDS, tiny_transformer

from . import BOOSTER, TEST, X, Y

LEAVING = np.flatnonzero(TEST & (BOOSTER.predict(X) == "yes"))
NUMBERS = np.random.default_rng(0).normal(size=(300, 5))
CLASSES = NUMBERS[:, :3].argmax(axis=1)


@pytest.fixture
def view():
    return fv.explore(BOOSTER, X, Y, test=TEST)


def test_what_if_is_the_models_answer_and_changes_nothing(view):
    before, changes = view.to_frame(), {"plan": "two years", "months": 3.5, "calls": None}
    found, row = view.what_if(7, changes), X.iloc[[7]].assign(**changes | {"calls": np.nan})
    assert found.prediction == BOOSTER.predict(row)[0]
    assert_allclose(found.probabilities, BOOSTER.predict_proba(row)[0], atol=1e-6)
    assert found.to_frame().name.tolist() == [*changes, "prediction", "probability:no", "probability:yes"]
    for whole in (row, row.iloc[0], row.iloc[0].tolist()):
        assert_allclose(view.what_if(0, whole).coords, found.coords)
    assert_allclose(view.what_if(7, {}).coords, view.coords[7], atol=1e-3)
    pd.testing.assert_frame_equal(view.to_frame(), before)
    view.threshold = float(found.probabilities[1]) * 0.9
    assert view.what_if(7, changes).prediction == "yes"


@pytest.mark.parametrize(
    ("row", "changes", "message"),
    [
        (0, {"month": 3}, "Did you mean 'months'"),
        (0, {"plan": "two year"}, "No row has 'two year' in 'plan'. It holds 'monthly'"),
        (0, {"months": "many"}, "takes a finite number"),
        (0, {"paid": np.inf}, "takes a finite number"),
        (0, "monthly", "as a dict"),
        (1600, {}, "from 0 to 1599"),
    ],
)
def test_an_impossible_change_is_refused(view, row, changes, message):
    with pytest.raises(ValueError, match=message):
        view.what_if(row, changes)


@pytest.mark.parametrize("mode", ["plane", "lanes", "pair", "rest", "map"])
@pytest.mark.parametrize("dims", [2, 3])
def test_a_ghost_lies_on_its_prediction_in_every_mode(mode, dims):
    model = LogisticRegression().fit(NUMBERS, CLASSES)
    view = fv.explore(model, NUMBERS, CLASSES, mode=mode, dims=2 if mode == "map" else dims)
    to = view.pair[0]
    row = int(np.flatnonzero(view.predictions == view.pair[1])[0])
    found, ways = view.what_if(row, {int(to): 6.0}), view.counterfactuals(row, to=to)
    assert view.predict_at([found.coords, *ways.coords]).tolist() == [to] * (1 + len(ways))
    assert model.predict(np.vstack([found.X, ways.X])).tolist() == [to] * (1 + len(ways))
    assert len(ways) >= 2


def test_a_boundary_and_a_model_that_was_fitted_again():
    model = RandomForestClassifier(5, random_state=0).fit(NUMBERS[:, :2], CLASSES)
    view = fv.decision_boundary(model, NUMBERS[:, :2], CLASSES)
    found = view.what_if(0, {"x0": 2.0, "x1": -1.0})
    assert (found.coords.tolist(), found.prediction) == ([2, -1], model.predict([[2, -1]])[0])
    assert (model.predict(view.counterfactuals(0).X) != view.predictions[0]).all()
    model.fit(NUMBERS[:, :2], (CLASSES + 1) % 3)
    with pytest.raises(ValueError, match=r"Call view\.record"):
        view.what_if(0, {"x0": 2.0})


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
def test_dates_categories_flags_and_gaps(library):
    rows = X[["months"]].assign(
        joined=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(X)), "D"),
        plan=X.plan.astype("category"),
        senior=X.senior == 1,
    )

    def encode(frame):
        frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        return np.column_stack([frame.months, frame.joined.dt.year, frame.plan == "monthly", frame.senior]).astype(
            float
        )

    y = (rows.joined.dt.year >= 2022) & (rows.plan == "monthly")
    model = make_pipeline(FunctionTransformer(encode), DecisionTreeClassifier()).fit(library(rows), y)
    view = fv.explore(model, library(rows), y)
    found = view.what_if(0, {"joined": "2023-05-01", "plan": "monthly", "senior": True, "months": None})
    assert (found.prediction, type(found.X)) == (True, type(library(rows)))
    with pytest.raises(ValueError, match="takes a date"):
        view.what_if(0, {"joined": "soon"})
    ways = view.counterfactuals(int(np.argmax(rows.plan == "monthly")), vary={"joined": (None, "2023-01-01")})
    assert (
        ways.X.dtypes.tolist() == rows.dtypes.tolist()
        if isinstance(ways.X, pd.DataFrame)
        else ways.X.schema == library(rows).schema
    )
    assert pd.Timestamp("2022-01-01") <= ways.changes[0]["joined"] < pd.Timestamp("2022-02-01")


def test_counterfactuals_are_valid_few_and_plausible(view):
    for row in LEAVING[:12].tolist():
        found = view.counterfactuals(row)
        assert len(found) > 0
        assert BOOSTER.predict(found.X).tolist() == found.predictions.tolist() == ["no"] * len(found)
        assert found.X.dtypes.equals(X.dtypes)
        assert ((found.X.internet == "none") == (found.X.support == "no internet")).all()
        assert ((found.X.paid / 50 - found.X.months).abs() < 10).all()
        sizes = [len(each) for each in found.changes]
        assert sizes == sorted(sizes)
        singles = pd.concat([X.iloc[[row]].assign(plan=plan) for plan in X.plan.unique()])
        assert sizes[0] == 1 or "no" not in BOOSTER.predict(singles)
        assert_allclose(view.what_if(row, found.changes[0]).probabilities, found.probabilities[0])


def test_vary_names_and_bounds_the_columns_and_none_is_said_to_be_none(view):
    row = int(LEAVING[np.argmax(BOOSTER.predict_proba(X.iloc[LEAVING])[:, 1] * (X.plan.iloc[LEAVING] == "monthly"))])
    bounded = view.counterfactuals(int(LEAVING[0]), vary={"plan": ["one year"], "calls": (1, 4), "support": None})
    assert len(bounded) > 0
    for changes in bounded.changes:
        assert set(changes) <= {"plan", "calls", "support"}
        assert (changes.get("plan", "one year"), 1 <= changes.get("calls", 1) <= 4) == ("one year", True)
    none = view.counterfactuals(row, vary=["senior"])
    assert (len(none), len(none.X), len(none.to_frame())) == (0, 0, 0)
    assert "No counterfactual was found" in none._repr_html_()
    for options, message in (
        ({"to": "yes"}, "already"),
        ({"vary": ["age"]}, "no column"),
        ({"vary": {"months": (90, 99)}}, "Widen"),
    ):
        with pytest.raises(ValueError, match=message):
            view.counterfactuals(row, **options)
    view.threshold = 0.3
    assert len(view.counterfactuals(row, vary=["senior"])) == 0


def test_a_change_is_no_larger_than_it_must_be():
    model = Ridge().fit(NUMBERS, 3 * NUMBERS[:, 0] + NUMBERS[:, 1])
    view = fv.explore(model, NUMBERS)
    row = int(np.abs(NUMBERS).sum(axis=1).argmin())
    goal = view.predictions[row] + 2
    found = view.counterfactuals(row, to=goal, k=1)
    assert list(found.changes[0]) == ["x0"]
    assert goal <= model.predict(found.X)[0] < goal + 0.2
    assert -2 <= model.predict(view.counterfactuals(row, to=(-2, -1.5)).X).min() <= -1.5
    with pytest.raises(ValueError, match="value to reach"):
        view.counterfactuals(row)


def test_a_rule_of_four_conditions_is_found_though_no_single_change_tells():
    rows = (np.random.default_rng(0).random((800, 30)) < 0.5).astype(int)
    view = fv.explore(lambda X: np.asarray(X)[:, -4:].all(axis=1), rows)
    found = view.counterfactuals(int(np.argmin(rows[:, -4:].sum(axis=1))))
    assert found.changes[0] == {"x26": 1, "x27": 1, "x28": 1, "x29": 1}


@pytest.mark.parametrize("kind", ["tensor", "sparse", "lists", "categories"])
def test_the_changed_rows_come_in_the_container_given(kind):
    if kind == "tensor":
        torch.manual_seed(0)
        rows, model = torch.tensor(NUMBERS).float(), torch.nn.Linear(5, 2)
        predict = lambda rows: model(rows).argmax(1).numpy()  # noqa: E731
    else:
        levels = X[["months", "plan"]].astype({"plan": "category"})[:300]
        rows = {"sparse": sparse.csr_matrix(NUMBERS), "lists": NUMBERS.tolist(), "categories": levels}[kind]
        last = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1) if kind == "categories" else LogisticRegression()
        model = last.fit(rows, Y[:300] if kind == "categories" else CLASSES)
        predict = model.predict
    view = fv.explore(model, rows)
    found = view.counterfactuals(1)
    assert type(found.X) is type(rows)
    assert_array_equal(predict(found.X), found.predictions)
    assert view.predictions[1] not in found.predictions


def test_a_text_loses_its_fewest_words():
    texts = ["a good film", "a dull film", "great acting", "poor acting", "Good story, great acting, but a dull end."]
    model = make_pipeline(CountVectorizer(), LogisticRegression(C=100)).fit(texts[:4], [1, 0, 1, 0])
    view = fv.explore(model, texts)
    assert view.what_if(4, "a poor film").prediction == 0
    found = view.counterfactuals(4)
    assert model.predict(found.X).tolist() == [0] * len(found)
    assert set(found.X[:2]) <= {
        "story, great acting, but a dull end.",
        "Good story, acting, but a dull end.",
        "story, acting, but a dull end.",
    }
    assert not view.counterfactuals(4, vary=["story", "end"])


def test_a_taught_heads_text_goes_through_the_encoder():
    texts = [f"{mood} {thing}" for mood in ("good", "dull") for thing in ("film", "book", "play", "song")] * 3
    counter = CountVectorizer().fit(texts)

    def encode(texts):
        return counter.transform(texts).toarray().astype(float)

    view = fv.explore_embeddings(encode(texts), display=texts, encoder=encode)
    view.relabel([text[:4] for text in texts[:8]], range(8))
    head = view.teach()
    assert_allclose(view.what_if(0, "dull song").probabilities, head.predict_proba(encode(["dull song"]))[0], atol=1e-5)


@pytest.mark.parametrize("is_chat", [False, True])
def test_a_generative_models_prompt(is_chat):
    model, tokenizer = tiny_transformer("gpt2", "CausalLM")
    tokenizer.model_input_names, tokenizer.chat_template = ["input_ids", "attention_mask"], "{{ messages[0].content }}"
    texts = sorted(set(TEXTS), key=lambda text: (len(text), text))
    prompts = [[{"role": "user", "content": text}] for text in texts] if is_chat else texts

    def chance(text):
        with torch.no_grad():
            logits = model.eval()(**tokenizer(text, return_tensors="pt", add_special_tokens=not is_chat)).logits[0, -1]
        return float(logits[tokenizer.convert_tokens_to_ids(WORDS[:2])].softmax(0)[1])

    chances = np.array([chance(text) for text in texts])
    y = (chances > np.median(chances)).astype(int)
    view = fv.explore(model, prompts, y, transform=tokenizer, answers=WORDS[:2])
    choice = view.choose_threshold(costs=(1, 1))
    assert (view.report().accuracy, "may be training rows" in choice.summary) == (1, True)
    assert view.what_if(0, texts[-1]).probabilities[1] == pytest.approx(chances[-1], abs=1e-4)
    found = view.counterfactuals(len(texts) - 1, k=1)
    assert (chance(found.changes[0]["text"]) >= choice.threshold) != y[-1]


def test_a_picture_is_tried_whole_and_a_file_has_no_model(tmp_path):
    torch.manual_seed(0)
    model, pictures = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(64, 2)), torch.rand(20, 1, 8, 8)
    view = fv.explore(model, pictures)
    assert_allclose(view.what_if(0, pictures[3]).probabilities, model(pictures)[3].softmax(0).detach(), atol=1e-5)
    with pytest.raises(ValueError, match="these rows are neither"):
        view.counterfactuals(0)
    view.save(tmp_path / "run.fv")
    with pytest.raises(ValueError, match="no model to run"):
        fv.load(tmp_path / "run.fv").what_if(0, pictures[3])
