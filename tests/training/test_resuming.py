"""A run that was saved goes on with its model, and opens from a command."""

import webbrowser
from pathlib import Path
from urllib.parse import urlparse

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import featviz_widget as fv
from featviz_widget._entry.command import main

X, Y = make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)
TEST = np.arange(150) % 3 == 0


def network():
    return MLPClassifier(8, learning_rate_init=0.05, random_state=0).partial_fit(X, Y, classes=[0, 1, 2])


def train(model, view, epochs):
    for _ in range(epochs):
        view.record(loss=model.partial_fit(X[~TEST], Y[~TEST]).loss_)


def test_every_epoch_has_its_scores_even_if_its_frame_is_not_kept():
    view, expected = fv.explore(model := network(), X, Y, test=TEST, history_bytes=0), []
    for epoch in range(5):
        train(model, view, min(epoch, 1))
        expected.append([accuracy_score(Y[rows], model.predict(X[rows])) for rows in (~TEST, TEST)])
    assert list(view.metrics) == ["loss", "train accuracy", "test accuracy"]
    assert_allclose(view.metrics.iloc[:, 1:], expected)
    assert list(fv.explore(model, X, Y).metrics) == ["accuracy (may be training rows)"]


@pytest.mark.parametrize("mode", ["plane", "lanes", "rest", "map", "boundary"])
def test_a_run_that_was_stopped_ends_like_one_that_was_not(mode, tmp_path):
    def start(model):
        if mode == "boundary":
            return fv.decision_boundary(model, X, Y, test=TEST, resolution=16, standardize=False)
        return fv.explore(model, X, Y, test=TEST, mode=mode)

    whole, stopped = start(first := network()), start(second := network())
    train(first, whole, 2), train(second, stopped, 2)
    stopped.save(tmp_path / "run.fv")
    view = fv.load(tmp_path / "run.fv", model=second)
    assert_array_equal(view.coords, stopped.coords)
    view.add(X[:4] + 0.5, Y[:4]), whole.add(X[:4] + 0.5, Y[:4])
    assert_allclose(view.coords, whole.coords, atol=1e-3)
    train(first, whole, 2), train(second, view, 2)
    assert view.epochs == [0, 1, 2, 3, 4]
    assert view.metrics.equals(whole.metrics)
    assert_array_equal(view.predictions[:150], second.predict(X))


def test_a_model_that_has_gone_on_is_recorded_before_rows_are_added(tmp_path):
    view = fv.explore(model := network(), X, Y)
    view.save(tmp_path / "run.fv")
    loaded = fv.load(tmp_path / "run.fv", model=model.partial_fit(X, Y))
    assert_array_equal(loaded.predictions, view.predictions)
    with pytest.raises(ValueError, match=r"Call view\.record\(\)"):
        loaded.add(X[:2])
    loaded.record()
    assert loaded.add(X[:2]).tolist() == [150, 151]


def test_what_a_file_cannot_hold_is_asked_for_and_checked(tmp_path):
    path, model = tmp_path / "run.fv", network()
    with pytest.warns(UserWarning, match="saved without"):
        fv.explore(model, X, Y, sample=60).save(path, max_bytes=0)
    for given, message in [({}, "Pass the same rows as X="), ({"X": X[::-1]}, "another order"), ({"X": X[1:]}, "149")]:
        with pytest.raises(ValueError, match=message):
            fv.load(path, model=model, **given)
    with pytest.raises(ValueError, match="other classes"):
        fv.load(path, model=LogisticRegression().fit(X, Y + 1), X=X)
    view = fv.load(path, model=model, X=X)
    view.selection = view.add(X[:2])
    assert_array_equal(view.selected.X, X[:2])

    fv.explore(model, X, Y, transform=lambda row: row / 2).save(path)
    with pytest.raises(ValueError, match="transform="):
        fv.load(path, model=model)


def test_a_run_of_texts_goes_on_with_a_new_model(tmp_path):
    texts, y = ["good fine", "bad poor", "good bad fine", "poor"] * 3, ["yes", "no"] * 6
    first, second = (make_pipeline(TfidfVectorizer(), LogisticRegression(C=C)).fit(texts, y) for C in (1, 9))
    fv.explore(first, texts, y).save(tmp_path / "run.fv")
    view = fv.load(tmp_path / "run.fv", model=first)
    view.record(second)
    view.add(["fine"])
    assert_allclose(view.coords[:, 0], second.decision_function([*texts, "fine"]), rtol=1e-5)


def test_the_command_writes_a_page_or_opens_it(tmp_path, monkeypatch, capsys):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(webbrowser, "open", opened.append)
    fv.explore(network(), X, Y).save("run.fv")
    assert (main(["run.fv", "-o", "page.html"]), opened) == (0, [])
    assert main(["run.fv"]) == 0
    assert all("<title>run</title>" in Path(page).read_text() for page in (urlparse(opened[0]).path, "page.html"))
    capsys.readouterr()
    for arguments, cause in [
        (["none.fv"], "none.fv: No such file"),
        (["page.html"], "is not a run file"),
        (["."], "Is a directory"),
        (["run.fv", "-o", "run.fv"], "over the run file"),
        (["run.fv", "-o", "none/page.html"], "There is no folder"),
        (["run.fv", "--max-bytes", "9"], "raise --max-bytes"),
    ]:
        assert main(arguments) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
