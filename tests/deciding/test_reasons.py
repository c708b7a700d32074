"""Attributions are in the caller's columns, for groups too, and a black box's are near the exact Shapley values."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import featviz_widget as fv

from . import BOOSTER, TEST, X, Y, pipeline


def test_a_pipelines_shares_are_summed_into_the_callers_columns():
    view, rows = fv.explore(BOOSTER, X, Y, test=TEST), np.flatnonzero(X.senior)
    own = pd.DataFrame(BOOSTER.predict(X, pred_contrib=True)[:, :-1], columns=BOOSTER[0].get_feature_names_out())
    expected = pd.DataFrame({name: own.filter(like=f"__{name}").sum(axis=1) for name in X})
    one, group = view.attribute(3), view.attribute("senior == 1")
    assert one.names == group.names == list(X)
    assert not one.is_estimate
    assert_allclose(one.values, expected.iloc[3], atol=1e-9)
    assert_allclose(
        [group.values, group.sizes], [expected.iloc[rows].mean(), expected.iloc[rows].abs().mean()], atol=1e-9
    )
    assert group.base + group.values.sum() == pytest.approx(BOOSTER.predict(X.iloc[rows], raw_score=True).mean())
    assert group.scope == f"{len(rows)} rows, where senior == 1"
    with pytest.raises(ValueError, match="given none"):
        view.attribute([])


def test_a_level_that_few_rows_have_still_counts_for_its_column():
    rows = X.assign(plan=np.where(np.arange(len(X)) == 5, "staff", X.plan))
    model = pipeline(LogisticRegression()).fit(rows, Y)
    found = fv.explore(model, rows, Y).attribute([4, 5])
    assert (found.names, found.method) == (list(X), "the model's weights")
    assert found.base + found.values.sum() == pytest.approx(model.decision_function(rows[4:6]).mean())


def exact_shapley(score, row, background):
    names = list(background)
    worth = {
        own: score(background.assign(**{name: row[name] for name in own})).mean()
        for size in range(len(names) + 1)
        for own in map(frozenset, combinations(names, size))
    }
    return [
        sum((worth[own | {name}] - worth[own]) / comb(len(names) - 1, len(own)) for own in worth if name not in own)
        / len(names)
        for name in names
    ]


@pytest.mark.parametrize(
    "model",
    [RandomForestClassifier(10, random_state=0), KNeighborsClassifier(), make_pipeline(PCA(3), LogisticRegression())],
    ids=["forest", "neighbours", "mixed columns"],
)
def test_a_black_box_has_estimates_near_the_exact_values(model):
    rows, y = X[["senior", "months", "paid", "calls"]].fillna(0)[:200], Y[:200]
    rows = (rows - rows.mean()) / rows.std()
    model.fit(rows, y)
    score = getattr(model, "decision_function", lambda rows: model.predict_proba(rows)[:, 1])
    found = fv.explore(model, rows, y).attribute(1)
    expected = exact_shapley(score, rows.iloc[1], rows)
    assert found.names == list(rows)
    assert "estimated by sampled Shapley values" in found._repr_html_()
    assert found.base + found.values.sum() == pytest.approx(score(rows[1:2])[0])
    assert (np.abs(found.values - expected) <= 4 * found.errors + 1e-9).all()
    assert found.errors.max() < 0.1 * np.abs(expected).max()


def test_a_forest_of_words_and_a_group_of_texts():
    texts = ["a good film", "a dull film", "good acting", "dull acting", "good", "dull", "film", "a"] * 4
    model = make_pipeline(CountVectorizer(), RandomForestClassifier(10, random_state=0))
    view = fv.explore(model.fit(texts, ["good" in text for text in texts]), texts)
    one, group = view.attribute(0), view.attribute([0, 2])
    assert (one.names, one.to_frame().name[0], group.to_frame().name[0]) == (["a", "good", "film"], "good", "good")
    assert (one.base, one.score) == pytest.approx(model.predict_proba(["", texts[0]])[:, 1])
    assert group.base + group.values.sum() == pytest.approx(model.predict_proba([texts[0], texts[2]])[:, 1].mean())
