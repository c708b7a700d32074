"""Held-out rows keep judging when two splits meet, and when they are edited."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv

X, Y = make_classification(400, 6, flip_y=0.3, random_state=0)
TEST, OTHER = np.arange(400) % 3 == 0, np.arange(400) % 2 == 0
LINE, TREE = (
    LogisticRegression().fit(X[~TEST], Y[~TEST]),
    DecisionTreeClassifier(random_state=0).fit(X[~TEST], Y[~TEST]),
)


def test_a_diff_is_judged_on_the_rows_that_neither_model_trained_on():
    first = fv.explore(LINE, X, Y, test=TEST)
    for diff in (fv.diff(first, TREE, X, Y), fv.diff(fv.explore(LINE, X, Y), fv.explore(TREE, X, Y), test=TEST)):
        assert diff.changes().after == pytest.approx(TREE.score(X[TEST], Y[TEST]))
    tree, both = DecisionTreeClassifier(random_state=0).fit(X[~OTHER], Y[~OTHER]), TEST & OTHER
    found = fv.diff(first, fv.explore(tree, X, Y, test=OTHER)).changes()
    assert [found.before, found.after] == pytest.approx([each.score(X[both], Y[both]) for each in (LINE, tree)])
    with pytest.raises(ValueError, match="held out from both"):
        fv.diff(first, fv.explore(tree, X, Y, test=~TEST))


def test_a_filter_over_both_sides_does_not_ask_for_held_out_labels():
    view = fv.explore(LINE, X, Y, test=TEST)
    assert not TEST[view.label_issues(50, within=X[:, 0] > 0).indices].any()
    assert TEST[view.label_issues(50, within=TEST & (X[:, 0] > 0)).indices].all()


def test_edits_of_held_out_rows_are_never_hidden():
    view, missed = fv.explore(LINE, X, Y, test=TEST), TEST & (Y == 1) & (LINE.predict(X) == 0)
    view.relabel(0, missed)
    report = view.report(within="label == 1")
    assert (report.accuracy, report.accuracy_as_given) == (1, LINE.score(X[TEST & (Y == 1)], Y[TEST & (Y == 1)]))
    for result in (view.explain(X[:, 0] > 0), view.clusters(2), view.weak_spots()):
        assert f"after edits to {missed.sum()} of the held-out rows" in result.scope


def test_added_rows_that_came_with_no_labels_have_no_score_as_given():
    view = fv.explore(LINE, X[~TEST], Y[~TEST])
    view.relabel(Y[TEST], view.add(X[TEST]))
    assert (view.report().accuracy, view.report().accuracy_as_given) == (LINE.score(X[TEST], Y[TEST]), None)
