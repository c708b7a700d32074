"""Models that are compared are scored on the same labels, and a list of labels reaches the rows that it is for."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv

X, Y = make_classification(120, 2, n_redundant=0, n_classes=3, n_clusters_per_class=1, flip_y=0.2, random_state=0)
MODELS = {"line": LogisticRegression().fit(X, Y), "tree": DecisionTreeClassifier(max_depth=3).fit(X, Y)}


def views():
    return {name: fv.explore(model, X, Y) for name, model in MODELS.items()}


@pytest.mark.parametrize("seed", range(4))
def test_any_edit_in_any_view_of_a_comparison_is_made_in_all(seed):
    random, comparison = np.random.default_rng(seed), fv.compare(MODELS, X, Y) if seed % 2 else fv.compare(views())
    alone = fv.explore(MODELS["line"], X, Y)
    for action in random.choice(["relabel", "drop", "confirm", "undo", "redo"], 20):
        rows = random.permutation(120)[:4]
        arguments = {"relabel": (random.integers(3, size=4), rows), "undo": (), "redo": ()}.get(action, (rows,))
        for view in (alone, comparison[random.choice(list(MODELS))]):
            getattr(view, action)(*arguments)
        for name, model in MODELS.items():
            assert comparison[name].edits.equals(alone.edits)
            assert_array_equal(comparison[name].confirmed, alone.confirmed)
            accuracy = model.score(X[alone.kept], alone.labels[alone.kept])
            assert comparison[name].report().accuracy == pytest.approx(accuracy)
    comparison.close()
    comparison["line"].drop(range(120))
    assert_array_equal(comparison["tree"].kept, alone.kept)


def test_edits_from_before_a_comparison_are_shared_unless_they_disagree():
    first, second = views().values()
    first.relabel((Y[0] + 1) % 3, [0])
    second.drop([5])
    second.confirm([8])
    comparison = fv.compare({"a": first, "b": second})
    assert first.edits.row.tolist() == second.edits.row.tolist() == [0, 5]
    assert first.confirmed.tolist() == [8]
    for _ in range(3):
        second.undo()
    assert first.edits.row.tolist() == second.edits.row.tolist() == [0]
    comparison.close()
    second.relabel((Y[0] + 2) % 3, [0])
    with pytest.raises(ValueError, match="1 row different new labels"):
        fv.compare({"a": first, "b": second})
    first.selection = [3]
    assert len(second.selection) == 0


def test_a_view_of_other_labels_shares_only_drops():
    first, second = views()["line"], fv.explore(LinearRegression().fit(X, X[:, 0]), X, X[:, 0])
    fv.compare({"classes": first, "targets": second})
    first.relabel((Y[0] + 1) % 3, [0])
    first.drop([7])
    assert second.edits.row.tolist() == [7]


def test_a_list_of_labels_needs_rows_in_an_order_of_their_own():
    view = views()["line"]
    found = view.label_issues(12)
    view.selection = view.groups["doubtful"] = found.indices
    for rows in (None, "doubtful", set(found.indices)):
        with pytest.raises(ValueError, match=r"rows=found\.indices"):
            view.relabel(found.likelier, rows)
    assert view.edits.empty
    view.relabel(found.likelier, rows=found.indices)
    assert_array_equal(view.labels[found.indices], found.likelier)
