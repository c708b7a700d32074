"""What every result gets from its fields: staleness, colours, a place in the run file, and the caller's positions."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import featviz_widget as fv
from featviz_widget._analysis import ANALYSES
from featviz_widget._analysis.analysis import Analysis, Reads
from featviz_widget._analysis.drift import Drift, drift
from featviz_widget._analysis.result import Result, RowNumbers
from featviz_widget._arrays import Positions
from featviz_widget._protocol.requests import answer
from featviz_widget._session.session import Session
from featviz_widget._session.staleness import is_current
from tests import state_of
from tests.export import fixtures

ROOT = Path(__file__).parents[2]
X = pd.DataFrame(np.random.default_rng(0).standard_normal((240, 3)), columns=list("abc"))
X.iloc[5] = X.iloc[4]
Y = np.where((X.a > 0) & (X.b < 0.5), "yes", "no")
OTHER = np.where(Y == "yes", "no", "yes")
TEST = np.arange(240) % 2 == 0
OPTIONS = {"neighbors": {"row": 1}, "cluster": {"count": 3}, "similar": {"example": None, "like": np.array([1])}}
EVERY = set(ANALYSES) - {"probe"}  # which needs a network
OF_FEATURES = {"neighbors", "novelty", "similar", "topic"}
OF_VERSION_2 = EVERY - {"similar", "suggest", "topic"}

# Each change, and the findings that it puts out of date.
CHANGES = {
    "training label": (lambda view: view.relabel(OTHER[5], [5]), EVERY - OF_FEATURES),
    "held-out label": (lambda view: view.relabel(OTHER[4], [4]), EVERY - OF_FEATURES - {"outliers"}),
    "drop": (lambda view: view.drop([5]), EVERY),
    "confirm": (lambda view: view.confirm([5]), {"label_issues"}),
    "threshold": (lambda view: setattr(view, "threshold", 0.9), {"outliers", "cluster", "weak_spots", "suggest"}),
    "epoch": (lambda view: view.record(X * 2 + 1), EVERY - {"duplicates"}),
    "layer": (lambda view: setattr(view, "embedding", X.to_numpy()[:, 1:]), EVERY - {"duplicates", "weak_spots"}),
    "add": (lambda view: view.add(X[:3] + 0.1), EVERY),
    "undone edit": (lambda view: (view.drop([5]), view.undo()), set()),
    "selection": (lambda view: setattr(view, "selection", [1, 2]), set()),
}


def explored(**options):
    return fv.explore_features(X, [4, 0, 0], 0, Y, test=TEST, **options)


def run(session, key):
    return session.analyse(key, **OPTIONS.get(key, {}))


def out_of_date(view):
    return {key for key in state_of(view).findings if not is_current(state_of(view), key)}


def reopened(view, tmp_path):
    view.save(tmp_path / "run.fv")
    return fv.load(tmp_path / "run.fv")


def assert_same(found, expected):
    assert (type(found), found.scope) == (type(expected), expected.scope)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    assert_array_equal(found._row_values, expected._row_values)


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_outdates_only_the_findings_that_read_it_and_a_run_file_agrees(name, tmp_path):
    view, (change, expected) = explored(), CHANGES[name]
    for key in EVERY:
        run(view._session, key)
    change(view)
    loaded = reopened(view, tmp_path)
    assert out_of_date(view) == out_of_date(loaded) == expected
    assert loaded.to_frame().attrs == view.to_frame().attrs
    for key, finding in state_of(view).findings.items():
        assert_same(state_of(loaded).findings[key].result, finding.result)
    without_findings = Session(replace(state_of(view), findings={}))
    for key in EVERY - expected:
        assert_same(run(view._session, key), run(without_findings, key))


def test_a_regressions_outliers_do_not_read_its_targets():
    view = fv.explore_features(X, [4, 0, 0], 0, X.a * 4, link="identity")
    view.outliers(), view.label_issues()
    view.relabel(9.0, [3])
    assert out_of_date(view) == {"label_issues"}


def test_a_colouring_says_when_it_is_out_of_date_until_it_is_chosen_again(tmp_path):
    view = explored()
    view.color_by = "label_issues"
    before = state_of(view).colours.values
    view.relabel(OTHER[5], [5])
    for each in (view, reopened(view, tmp_path)):
        assert state_of(each).colours.title == "label issue score before the edits"
        assert_array_equal(state_of(each).colours.values, before)
        assert each.to_frame().attrs["out_of_date"] == {"label_issues": "before the edits"}
        each.color_by = "label_issues"
        assert state_of(each).colours.title == "label issue score"
        assert state_of(each).colours.values[5] != before[5]


def test_the_page_is_told_what_an_answer_reads():
    session = explored()._session
    assert answer(session, "novelty", {"k": 5}, b"")["reads"] == ["drops", "epoch"]
    assert answer(session, "duplicates", {}, b"")["reads"] == ["labels", "drops"]


def test_the_analysis_that_a_contributor_is_shown_works(monkeypatch, tmp_path):
    section = (ROOT / "docs" / "development.md").read_text().partition("### Add an analysis")[2]
    source, entry = re.findall(r"```python\n(.*?)```", section, re.DOTALL)
    exec(source, module := {"__package__": "featviz_widget._analysis", "__name__": __name__})
    exec(entry, listing := {"rivals": SimpleNamespace(**module), "Analysis": Analysis, "Reads": Reads})
    monkeypatch.setitem(ANALYSES, "rivals", listing["ANALYSES"]["rivals"])
    view = fv.explore_features(X, np.eye(3), 0, np.arange(240) % 3, link="softmax", sample=100)
    held = view.to_frame()["position"].to_numpy()
    second = X.to_numpy().argsort(axis=1)[:, 1]
    gaps = (X.max(axis=1) - X.median(axis=1)).where(X.index.isin(held))

    view.color_by = "rivals"
    assert_array_equal(state_of(view).colours.codes, second[held])
    found = view._session.analyse("rivals")
    assert_allclose(found.to_frame()["gap"], gaps, atol=1e-5)
    assert_array_equal(found.nearest, gaps.groupby(second).idxmin())

    cached = state_of(view).findings["rivals"]
    view.relabel(0, held[:9])
    view._session.analyse("rivals")
    assert state_of(view).findings["rivals"] is cached

    view.add(X[:2])
    for each in (view, reopened(view, tmp_path)):
        assert state_of(each).colours.title == "rival class before rows were added"
        for values in (each.to_frame()["rivals"], state_of(each).colours.codes):
            assert_array_equal(values, [*second[held], -1, -1])
        assert_array_equal(each._session.analyse("rivals").rival[-2:], second[:2])


@dataclass(frozen=True)
class Topic:
    words: tuple[str, ...]
    rows: Annotated[Positions, RowNumbers()]


@dataclass(frozen=True, eq=False)
class Probes(Result):
    table: pd.DataFrame
    topics: list[Topic]

    def to_frame(self):
        return self.table


def probes(model_output, dataset, within=None) -> Probes:
    return Probes(pd.DataFrame({"layer": ["a", "b"], "accuracy": [0.5, 0.9]}), [Topic(("x", "y"), np.array([0, 9]))])


def test_a_result_with_no_value_for_each_row_is_kept_but_colours_nothing(monkeypatch, tmp_path):
    monkeypatch.setitem(ANALYSES, "probes", Analysis("probes", probes))
    view = explored(sample=100)
    found = view._session.analyse("probes")
    assert_array_equal(found.topics[0].rows, view.to_frame()["position"].iloc[[0, 9]])
    view.add(X[:2])
    kept = state_of(reopened(view, tmp_path)).findings["probes"].result
    pd.testing.assert_frame_equal(kept.to_frame(), found.to_frame())
    assert kept.topics[0].words == ("x", "y")
    assert "probes" not in view.to_frame()
    for choice in ("probes", found):
        with pytest.raises(ValueError, match="Cannot colour by"):
            view.color_by = choice


def drift_within(model_output, dataset, within=None) -> Drift:
    return drift(model_output, dataset, within)


def test_drift_can_be_kept_as_a_finding(monkeypatch, tmp_path):
    monkeypatch.setitem(ANALYSES, "drift", Analysis("drift", drift_within))
    view = explored(sample=100)
    view._session.analyse("drift", "a > 1")
    loaded = reopened(view, tmp_path)
    assert not out_of_date(loaded)
    found, expected = loaded._session.analyse("drift", "a > 1"), view.drift("a > 1")
    assert (found.p_value, found.indices.tolist()) == (expected.p_value, expected.indices.tolist())
    assert_array_equal(found.to_frame()["a"], X.a[found.indices])


def test_a_file_with_the_result_of_an_unknown_analysis_opens_without_it(monkeypatch, tmp_path):
    view = explored()
    with monkeypatch.context() as patch:
        patch.setitem(ANALYSES, "later", ANALYSES["novelty"])
        view.color_by = "later"
        view.save(tmp_path / "run.fv")
    with pytest.warns(UserWarning, match="'later', an analysis that this release lacks"):
        assert fv.load(tmp_path / "run.fv").color_by == "label"


def test_a_version_2_file_with_every_finding_opens_whole(tmp_path):
    """The file never changes. The last release of version 2 saved it from `worked_on`."""
    opened, made = fv.load(ROOT / "tests" / "export" / "version-2-worked-on.fv"), fixtures.worked_on()
    for view in (opened, reopened(opened, tmp_path)):
        results = {key: finding.result for key, finding in state_of(view).findings.items()}
        assert (set(results), out_of_date(view), view.color_by) == (OF_VERSION_2, set(), "cluster")
        assert view.groups["later"].tolist() == list(range(400, 412))
        assert view.groups["unlike any"].tolist() == [409, 410, 411]
        assert view.labels.tolist() == made.labels.tolist()
        assert np.flatnonzero(~view.kept).tolist() == [7]
        assert sorted(results["novelty"].indices[:3]) == [409, 410, 411]
        assert [4, 5] in results["duplicates"].pairs.tolist()
        assert results["cluster"].to_frame()["size"].sum() == 411
        assert_array_equal(state_of(view).colours.codes, results["cluster"].labels)
        assert len(results["label_issues"].likelier) == 5
        assert len(results["neighbors"]) == 3
        assert view.to_frame()["weak_spots"].iloc[results["weak_spots"].rows(0)].eq(0).all()
        spot = results["weak_spots"].to_frame().iloc[0]
        assert (results["weak_spots"].scope, spot.rows + spot.rows_elsewhere) == ("399 rows", 399)  # kept and labelled
        view.undo()
        assert view.kept.all()
