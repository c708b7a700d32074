import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import featviz_widget as fv

from .heaps import TOPICS, encode, heap

TEXTS, TRUTH = heap()
VECTORS = encode(TEXTS)


def unlabelled(**options):
    return fv.explore_embeddings(VECTORS, display=TEXTS, encoder=encode, **options)


def answer(view, rows, truth=TRUTH):
    view.relabel(truth[rows], rows)


def taught(**options):
    view = unlabelled(**options)
    answer(view, view.suggest(12).indices)
    return view, view.teach()


def test_the_first_suggestions_cover_every_topic_and_propose_nothing():
    found = unlabelled().suggest(8)
    assert set(TRUTH[found.indices]) == set(TOPICS)
    assert found.likelier.tolist() == [None] * 8


def test_the_view_shows_the_classifier_and_only_a_persons_labels_are_labels():
    view, classifier = taught()
    assert type(classifier) is LogisticRegression
    assert view.predictions.tolist() == classifier.predict(VECTORS).tolist()
    assert sum(label is not None for label in view.labels) == 12
    texts, truth = heap(seed=1)
    assert (classifier.predict(encode(texts)) == truth).mean() > 0.98
    more = view.suggest(5)
    assert more.likelier.tolist() == classifier.predict(VECTORS[more.indices]).tolist()
    assert all(view.labels[row] is None for row in more.indices)


@pytest.mark.parametrize("topics", [["rate", "card"], ["rate", "pin", "card"]])
def test_the_classifiers_columns_are_sorted_as_scikit_learns_metrics_assume(topics):
    view, rows = unlabelled(), np.isin(TRUTH, topics)
    for topic in topics:
        view.relabel(topic, np.flatnonzero(topic == TRUTH)[:3])
    classifier = view.teach()
    assert log_loss(TRUTH[rows], classifier.predict_proba(VECTORS[rows])) < 0.3
    assert view.predictions.tolist() == classifier.predict(VECTORS).tolist()


def test_the_classifier_runs_without_this_package(tmp_path):
    _, classifier = taught()
    (tmp_path / "head").write_bytes(pickle.dumps((classifier, VECTORS[:1])))
    code = "import pickle, sys; sys.modules['featviz_widget'] = None; c, x = pickle.load(open('head', 'rb')); "
    done = subprocess.run([sys.executable, "-c", code + "print(*c.predict(x))"], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().strip() == TRUTH[0]


def test_each_round_is_an_epoch_and_new_classes_can_come_in_any_round():
    view, predictions = unlabelled(), []
    for topics in (["card", "rate"], ["pin"], ["fee"]):
        for topic in topics:
            view.relabel(topic, np.flatnonzero(topic == TRUTH)[:3])
        predictions.append(view.teach().predict(VECTORS).tolist())
    assert view.metrics["labels"].dropna().tolist() == [6, 9, 12]
    for epoch, expected in zip(view.metrics.index[-3:], predictions, strict=True):
        view.epoch = epoch
        assert view.predictions.tolist() == expected


def test_held_out_labels_judge_and_never_teach():
    test, heads = np.arange(len(TRUTH)) % 4 == 0, []
    for held_out_labels in (TRUTH, np.random.default_rng(0).permutation(TRUTH)):
        view = fv.explore_embeddings(VECTORS, np.where(test, held_out_labels, None), test=test)
        rows = view.suggest(12).indices
        answer(view, rows)
        heads.append(view.teach())
        assert not test[rows].any()
        assert view.report().accuracy == pytest.approx(heads[-1].score(VECTORS[test], held_out_labels[test]))
    np.testing.assert_array_equal(heads[0].coef_, heads[1].coef_)


def test_accuracy_comes_only_from_an_audit_which_a_lasso_does_not_answer():
    view, classifier = taught()
    with pytest.raises(ValueError, match=r"view\.audit\(\)"):
        view.report()
    rows = view.audit(40)
    view.selection = TRUTH == "card"
    view.relabel("card")
    assert all(view.labels[row] is None for row in rows)
    answers = TRUTH.copy()
    answers[rows[:10]] = np.where(TRUTH[rows[:10]] == "pin", "fee", "pin")
    answer(view, rows, answers)
    assert view.report().accuracy == pytest.approx(classifier.score(VECTORS[rows], answers[rows])) == 0.75
    assert not np.isin(view.suggest(50).indices, rows).any()


def test_an_audit_is_not_flattered_by_accepting_guesses_or_dropping_errors():
    view, _ = taught()
    rows = view.audit(40)
    view.relabel(["other"] * 10 + TRUTH[rows[10:]].tolist(), rows)
    view.relabel("card", np.flatnonzero(view.predictions == "card"))
    with pytest.raises(ValueError, match="in the audit"):
        view.relabel(view.predictions, range(len(TEXTS)))
    assert (view.report().accuracy, view.report().accuracy_as_given) == (0.75, None)
    view.drop(rows[:10])
    assert (view.report().accuracy, view.report().accuracy_as_given) == (1, 0.75)


def test_teaching_says_what_it_needs_and_leaves_a_model_alone():
    view = unlabelled()
    view.relabel("card", [0])
    with pytest.raises(ValueError, match="needs a name"):
        view.relabel(" ", [1])
    with pytest.raises(ValueError, match="two classes"):
        view.teach()
    with pytest.raises(ValueError, match="display="):
        fv.explore_embeddings(pd.DataFrame({"text": TEXTS, "length": 1}))
    with pytest.raises(ValueError, match="model's own predictions"):
        fv.explore(LogisticRegression().fit(VECTORS, TRUTH), VECTORS, TRUTH).teach()


def test_classes_are_renamed_and_merged_with_undo():
    view, _ = taught()
    labels, predictions = list(view.labels), view.predictions.tolist()
    view.rename_class("card", "lost card")
    assert view.predictions.tolist() == ["lost card" if each == "card" else each for each in predictions]
    view.rename_class("fee", "rate")
    assert list(view.labels) == [{"card": "lost card", "fee": "rate"}.get(each, each) for each in labels]
    view.undo()
    view.undo()
    assert list(view.labels) == labels
    view.redo()
    view.redo()
    assert sorted(view.teach().classes_) == ["lost card", "pin", "rate"]


def test_a_taught_view_takes_rows_and_goes_on_from_its_file(tmp_path):
    view, classifier = taught()
    texts, _ = heap(20, seed=2)
    view.add(encode(texts), display=texts)
    assert view.predictions[-20:].tolist() == classifier.predict(encode(texts)).tolist()
    view.save(tmp_path / "run.fv")
    again = fv.load(tmp_path / "run.fv")
    assert again.predictions.tolist() == view.predictions.tolist()
    assert again.suggest().indices.tolist() == view.suggest().indices.tolist()
    np.testing.assert_allclose(again.teach().coef_, view.teach().coef_)


def test_a_head_with_too_many_scores_to_hold_is_still_the_classifier(monkeypatch, tmp_path):
    monkeypatch.setattr("featviz_widget._models.model_output._MOST_SCORES", 100)
    view, classifier = taught()
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        table = each.to_frame()
        assert table["prediction"].tolist() == classifier.predict(VECTORS).tolist()
        np.testing.assert_allclose(table["confidence"], classifier.predict_proba(VECTORS).max(axis=1), rtol=1e-4)
    with pytest.raises(ValueError, match="too many"):
        view.mode = "lanes"


def test_search_by_meaning_is_by_cosine_and_adds_nothing():
    view = unlabelled()
    expected = np.argsort(-(VECTORS @ encode(["euro"])[0]))[:10]
    for example in ("euro", encode(["euro"])[0]):
        assert view.similar(example, k=10).indices.tolist() == expected.tolist()
    assert view.similar(rows=[3], k=5).indices.tolist() == np.argsort(-(VECTORS @ VECTORS[3]))[1:6].tolist()
    assert len(view.to_frame()) == len(TEXTS)
    table = pd.DataFrame(VECTORS)
    assert fv.explore_embeddings(table).similar(table.iloc[3], k=1).indices.tolist() == [3]
    with pytest.raises(ValueError, match="encoder="):
        fv.explore_embeddings(VECTORS).similar("euro")
