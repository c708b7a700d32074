"""Which calls are answered from the result that a view keeps, and what it refuses to keep."""

from dataclasses import dataclass, replace
from functools import wraps
from typing import Annotated

import numpy as np
import pandas as pd
import pytest

import featviz_widget as fv
from featviz_widget._analysis import ANALYSES
from featviz_widget._analysis.analysis import Analysis
from featviz_widget._analysis.result import Result
from featviz_widget._arrays import Array
from featviz_widget._data.per_row import Each
from tests import sent

X = np.random.default_rng(0).standard_normal((100, 3))


@pytest.fixture
def view():
    return fv.explore_features(X[:90], np.eye(3), 0, X[:90].argmax(axis=1), link="softmax")


def test_only_an_identical_question_is_answered_from_the_cache(view, monkeypatch, tmp_path):
    runs, novelty = [], ANALYSES["novelty"]

    @wraps(novelty.run)
    def counted(*arguments, **options):
        runs.append(options)
        return novelty.run(*arguments, **options)

    monkeypatch.setitem(ANALYSES, "novelty", replace(novelty, run=counted))
    view.color_by = "novelty"
    view.relabel(X[3].argmin(), [3])
    view.save(tmp_path / "run.fv")
    view.novelty(20), fv.load(tmp_path / "run.fv").novelty()
    assert len(runs) == 1
    view.groups["first"] = range(30)
    assert len(view.novelty(5)) == 5
    assert view.novelty(5, within=range(30)).scope == "30 rows, among those chosen"
    assert view.novelty(5, within="first").scope == "30 rows, in the group 'first'"
    assert len(runs) == 3
    with pytest.raises(ValueError, match="whole number"):
        view.novelty(5.0, within="first")


def test_changing_a_result_does_not_change_the_next_answer(view):
    first = view.clusters(3)
    expected = first.to_frame()
    first.table.pop().mix.clear()
    pd.testing.assert_frame_equal(view.clusters(3).to_frame(), expected)


def test_neighbours_from_before_added_rows_can_still_colour(view):
    view.neighbors(0)
    view.add(X[90:])
    view.color_by = "neighbors"
    assert sent(view, "colours")["json"]["current"]["title"] == "nearness before rows were added"
    assert view.to_frame()["neighbors"][90:].isna().all()


@dataclass(frozen=True, eq=False)
class WithSet(Result):
    norms: Annotated[Array, Each()]
    members: set[int]


def with_set(model_output, dataset, within=None) -> WithSet:
    return WithSet(np.linalg.norm(model_output.features, axis=1), {1})


def test_a_result_that_could_not_be_saved_fails_loudly(view, monkeypatch, tmp_path):
    monkeypatch.setitem(ANALYSES, "norms", Analysis("norm", with_set))
    view.color_by = "norms"
    with pytest.raises(TypeError, match=r"WithSet\.members cannot be saved"):
        view.save(tmp_path / "run.fv")
    with pytest.raises(TypeError, match="must be annotated to return"):
        Analysis("nothing", lambda model_output, dataset: None)
