"""Any commands in any order, on every kind of source, against a plain record of what the view should hold."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((200, 3))
FIRST = 40
KINDS = ["head", "no head", "features", "embeddings", "boundary", "diff"]
PICKS = st.lists(st.integers(0, 999), min_size=1, max_size=4)


class Trained:
    """A model that training changes, and what it says of the first rows of X."""

    def __init__(self, kind, classes):
        self.kind, self.classes, self.steps = kind, classes, 0
        self.y = np.digitize(X[:, 0] + 0.5 * np.roll(X[:, 1], 1), np.linspace(-1.5, 1.5, classes + 1)[1:-1])
        self.model = GaussianNB() if kind in ("no head", "boundary") else MLPClassifier(6, "tanh", random_state=0)
        self.train()

    def train(self):
        self.steps += 1
        self.weights = np.random.default_rng(self.steps).standard_normal((3, self.classes))
        rows = slice(0, 60 + 10 * self.steps)
        self.model.partial_fit(X[rows], self.y[rows], classes=range(self.classes))

    def says(self, count):
        """Each row's label, and its probability of the second class if there are two."""
        if self.kind == "features":
            logits = X[:count] @ self.weights
            return logits.argmax(axis=1), expit(logits[:, 1] - logits[:, 0])
        return self.model.predict(X[:count]), self.model.predict_proba(X[:count])[:, 1]

    def view(self, **options):
        rows, y = X[:FIRST], self.y[:FIRST]
        if self.kind == "features":
            return fv.explore_features(rows, self.weights, y=y, link="softmax", **options)
        if self.kind == "embeddings":
            return fv.explore_embeddings(rows, y, **options)
        if self.kind == "boundary":
            return fv.decision_boundary(self.model, rows, y, resolution=8, **options)
        if self.kind == "diff":
            return fv.diff(GaussianNB().fit(X, self.y), self.model, rows, y, **options)
        return fv.explore(self.model, rows, y, **options)


@dataclass
class Edit:
    row: int
    field: str  # "labels" or "kept"
    was: object
    now: object


class Machine(RuleBasedStateMachine):
    kind = None

    @initialize(classes=st.sampled_from([2, 2, 5]), sample=st.sampled_from([None, 30]))
    def open(self, classes, sample):
        self.trained, self.folder = Trained(self.kind, classes), tempfile.TemporaryDirectory()
        self.test = (np.arange(FIRST) % 4 == 0).tolist()
        self.view = self.trained.view(test=np.array(self.test), sample=sample)
        self.held = np.flatnonzero(np.isfinite(self.view.coords[:, 0])).tolist()
        self.labels, self.kept = self.trained.y[:FIRST].tolist(), [True] * FIRST
        self.said, self.epochs = self.trained.says(FIRST), 1
        self.done, self.undone, self.selection = [], [], []
        self.threshold, self.is_loaded = None, False

    def teardown(self):
        if hasattr(self, "view"):
            self.view.close()
            self.folder.cleanup()

    def rows(self, picks):
        return sorted({self.held[pick % len(self.held)] for pick in picks})

    def write(self, step, side):
        for edit in step:
            getattr(self, edit.field)[edit.row] = getattr(edit, side)

    def edit(self, rows, field, value):
        self.done.append(step := [Edit(row, field, getattr(self, field)[row], value) for row in rows])
        self.undone = []
        self.write(step, "now")

    @rule(picks=PICKS)
    def select(self, picks):
        self.view.selection = self.selection = self.rows(picks)

    @rule(picks=PICKS, label=st.integers(0, 1))
    def relabel(self, picks, label):
        self.view.relabel(label, self.rows(picks))
        self.edit(self.rows(picks), "labels", label)

    @rule(picks=PICKS)
    def drop(self, picks):
        self.view.drop(self.rows(picks[:1]))
        self.edit(self.rows(picks[:1]), "kept", False)

    @rule()
    def undo(self):
        self.view.undo()
        if self.done:
            self.undone.append(self.done.pop())
            self.write(self.undone[-1], "was")

    @rule()
    def redo(self):
        self.view.redo()
        if self.undone:
            self.done.append(self.undone.pop())
            self.write(self.done[-1], "now")

    @rule(count=st.integers(1, 5), has_labels=st.booleans(), is_read=st.booleans())
    def add(self, count, has_labels, is_read):
        for _ in range(1 if is_read else 2):
            rows = slice(len(self.labels), len(self.labels) + count)
            if self.is_loaded or self.kind == "diff":
                with pytest.raises(ValueError, match="new rows"):
                    self.view.add(X[rows])
                return
            self.held += self.view.add(X[rows], self.trained.y[rows] if has_labels else None).tolist()
            self.labels += self.trained.y[rows].tolist() if has_labels else [None] * count
            self.kept += [True] * count
            self.test += [True] * count
            self.said = self.trained.says(len(self.labels))

    @precondition(lambda self: not self.is_loaded)
    @rule()
    def record(self):
        self.trained.train()
        count = len(self.labels)
        arrays = {"features": {"weights": self.trained.weights}, "embeddings": {"features": X[:count] * self.epochs}}
        self.view.record(**arrays.get(self.kind, {}), loss=1.0)
        self.said, self.epochs = self.trained.says(count), self.epochs + 1

    @precondition(lambda self: self.trained.classes == 2 and self.kind in ("head", "no head", "features"))
    @rule(threshold=st.sampled_from([None, 0.31, 0.62]))
    def set_threshold(self, threshold):
        self.view.threshold = self.threshold = threshold

    @precondition(lambda self: self.kind not in ("embeddings", "boundary"))
    @rule(number=st.integers(0, 3))
    def set_mode(self, number):
        modes = ["plane", "map"] if self.trained.classes == 2 else ["lanes", "pair", "rest", "map"]
        self.view.mode = "diff" if self.kind == "diff" and number == 3 else modes[number % len(modes)]

    @precondition(lambda self: self.kind in ("head", "diff") and not self.is_loaded)
    @rule(layer=st.sampled_from([None, "hidden_1"]))
    def set_layer(self, layer):
        self.view.embedding = layer

    @rule()
    def analyse(self):
        self.view.color_by = "outliers"
        assert set(self.view.outliers(5).indices) <= {row for row in self.held if self.kept[row]}

    @rule(goes_on_loaded=st.sampled_from([False, False, True]))
    def save_and_load(self, goes_on_loaded):
        self.view.save(path := Path(self.folder.name, "run.fv"))
        loaded = fv.load(path)
        self.check(loaded)
        assert_array_equal(loaded.coords, self.view.coords)
        (self.view if goes_on_loaded else loaded).close()
        if goes_on_loaded:
            self.view, self.is_loaded = loaded, True

    @invariant()
    def holds_what_the_record_says(self):
        if hasattr(self, "view"):
            self.check(self.view)

    def check(self, view):
        held, labels = self.held, np.array(self.labels, object)
        assert [None if pd.isna(each) else each for each in view.labels[held]] == labels[held].tolist()
        assert (view.kept.tolist(), view.selection.tolist()) == (self.kept, self.selection)
        assert (len(view.metrics), view.threshold) == (self.epochs, self.threshold)
        if self.kind == "embeddings":
            return
        predicted, chances = self.said
        predicted = predicted if self.threshold is None else (chances >= self.threshold).astype(int)
        assert view.predictions[held].tolist() == predicted[held].tolist()
        judges = [row for row in held if self.test[row] and self.kept[row] and labels[row] is not None]
        if judges:
            assert view.report().accuracy == pytest.approx(np.mean(predicted[judges] == labels[judges]))
        if view.mode in ("plane", "map") and self.kind != "boundary" and view.regions | (view.mode == "plane"):
            assert view.predict_at(view.coords[held]).tolist() == predicted[held].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_a_view_holds_what_a_plain_record_says_after_any_commands(kind):
    machine = seed(0)(type("Machine", (Machine,), {"kind": kind}))
    quick = settings(
        max_examples=12, stateful_step_count=14, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(machine, settings=quick)
