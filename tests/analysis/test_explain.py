import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import featviz_widget as fv

Y = np.arange(400) % 2
GROUP = np.flatnonzero(Y == 1)[:40]
REST = np.flatnonzero(Y == 1)[40:]


def explain(display, rows=GROUP):
    logits = np.where(Y, 1.0, -1.0)
    logits[GROUP[:10]] = -1
    view = fv.explore_features(logits[:, None], [1], 0, Y, display=display)
    view.selection = rows
    return view.explain()


@pytest.fixture
def columns(random):
    values = random.standard_normal((400, 3))
    values[:, 0] += 9 * Y  # sets the classes apart, not the group
    values[GROUP, 2] -= 2
    return values


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, lambda values: values + 1e9])
def test_the_strongest_column_has_cohens_d_against_the_rest_of_the_class(columns, form):
    found = explain(form(columns))
    inside, outside = columns[GROUP, 2], columns[REST, 2]
    assert found.to_frame().index[0] == 2
    assert found.effects[0] == pytest.approx(
        (inside.mean() - outside.mean()) / np.sqrt((inside.var() + outside.var()) / 2)
    )
    assert (found.error_inside, found.error_outside) == (pytest.approx(0.25), 0)
    assert_allclose(found.histogram(2).sum(axis=1), 1)


def test_a_stray_row_of_another_class_does_not_make_class_the_answer(columns):
    assert explain(columns, [*GROUP, 0]).columns[0] == 2


def test_a_whole_class_is_compared_with_all_other_rows(columns):
    found = explain(columns, Y == 1)
    assert (found.columns[0], found.against) == (0, "all other rows")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_levels_and_gaps_can_be_the_answer(random, frame):
    town, income = random.choice(["Oslo", "Rome"], 400), random.random(400)
    town[GROUP], income[GROUP[:30]] = "Lima", np.nan
    found = explain(frame({"flat": np.ones(400), "income": income, "town": town}))
    assert found.to_frame()["level"].iloc[:2].to_dict() == {"town": "Lima", "income": "missing"}
    assert found.effects[2] == 0
    assert found.rows_like("town").tolist() == GROUP.tolist()


def test_text_gives_the_distinctive_words(random):
    texts = np.array([" ".join(random.choice(["good", "film", "plot", "the"], 3)) for _ in Y], object)
    texts[GROUP[:30]] += " but NOT"
    found = explain(texts)
    assert found.columns[:2] == ["but", "not"]
    assert found.rows_like("not").tolist() == GROUP[:30].tolist()


def test_images_give_their_mean_and_difference(random):
    images = random.random((400, 6, 6)) * 0.5
    images[GROUP, 2, 3] = 1
    found = explain(images)
    assert found.columns[0] == (2, 3, 0)
    assert_allclose(found.mean_image[..., 0], images[GROUP].mean(axis=0), atol=0.003)
    assert_allclose(found.difference_image[..., 0], images[GROUP].mean(axis=0) - images[REST].mean(axis=0), atol=0.003)


@pytest.mark.parametrize(("rows", "cause"), [([], "Nothing is selected"), (range(400), "Every row")])
def test_a_selection_with_nothing_to_compare_says_so(columns, rows, cause):
    with pytest.raises(ValueError, match=cause):
        explain(columns, rows)


def test_one_row_and_no_labels_are_enough(columns):
    found = fv.explore_features(columns, [1, 0, 0], -4).explain([3])
    assert np.isfinite(found.effects).all()
    assert np.isnan(found.error_inside)


def test_a_gap_is_not_the_word_missing(random):
    notes = np.array(["missing", None, "fine", "fine"] * 25, object)
    view = fv.explore_features(random.standard_normal((100, 2)), [0, 0], display=pd.DataFrame({"note": notes, "n": 1}))
    for first, level in enumerate(["missing", "(missing)"]):
        found = view.explain(range(first, 100, 4))
        assert (found.to_frame()["level"]["note"], found.rows_like("note").tolist()) == (
            level,
            list(range(first, 100, 4)),
        )


def test_a_band_of_ages_is_found_with_its_range(random):
    table = (
        pd.DataFrame(random.standard_normal((2000, 14))).add_prefix("noise").assign(age=random.uniform(20, 70, 2000))
    )
    band = table.age.between(43, 47).to_numpy()
    wrong = band | (random.random(2000) < 0.03)
    view = fv.explore_features(
        table[["noise0"]].to_numpy(), [1], 0, (table.noise0 > 0) ^ wrong, display=table.iloc[:, 1:]
    )
    found = view.explain(wrong)
    first = found.to_frame().iloc[0]
    assert found.stands_out == ["age"]
    assert [first["low"], first["high"]] == pytest.approx([43, 47], abs=0.2)
    assert abs(found.effects[0]) < 0.2
    assert found.rows_like("age").tolist() == np.flatnonzero(band).tolist()
    assert "age is from 43" in repr(found)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda values: pd.DataFrame(values).mask(values > 9)])
def test_a_wider_spread_is_found_by_the_range_that_it_avoids(random, form):
    values = random.standard_normal((400, 8))
    values[GROUP, 5] = np.tile([-3, 3], 20) + 0.1 * values[GROUP, 5]
    values[REST[:9], 5] = 10
    first = explain(form(values)).to_frame().iloc[0]
    assert (first.name, first["share_inside"], first["low"] < -1, first["high"] > 1) == (5, 0, True, True)


@pytest.mark.parametrize("kind", ["table", "text", "images"])
def test_nothing_stands_out_in_rows_chosen_by_chance(random, kind):
    display = {
        "table": pd.DataFrame(random.poisson(0.3, (400, 15))).assign(town=random.choice(list("abcdefg"), 400)),
        "text": [" ".join(f"w{number}" for number in random.integers(300, size=9)) for _ in Y],
        "images": random.random((400, 6, 6)) ** 9,
    }[kind]
    found = explain(display)
    assert found.stands_out == []
    assert "Nothing stands out" in repr(found)
    assert "Nothing stands out" in found._repr_html_()


def test_dropped_and_undrawn_rows_are_on_neither_side(columns):
    features = np.where(Y, 1.0, -1.0)[:, None]
    features[REST[0]] = np.nan
    with pytest.warns(UserWarning, match="NaN"):
        view = fv.explore_features(features, [1], 0, Y, display=columns)
    view.drop([*GROUP[:5], *REST[1:9]])
    means = view.explain(GROUP).to_frame().loc[2, ["inside", "outside"]].tolist()
    assert means == pytest.approx([columns[GROUP[5:], 2].mean(), columns[REST[9:], 2].mean()])
    with pytest.raises(ValueError, match="dropped"):
        view.explain(GROUP[:5])
