"""Decisions outlive their view, and are offered to the same data alone."""

import os
import signal
import stat
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv
from tests.export.fixtures import holding, pandas_frame, polars_frame

ROWS = np.arange(90)
X = pd.DataFrame({"a": np.cos(ROWS), "b": np.sin(0.7 * ROWS)}, index=1000 - ROWS)
Y = np.array(["cat", "dog", "owl"])[ROWS % 3]
MODEL = LogisticRegression().fit(X, Y)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FEATVIZ_JOURNAL", str(tmp_path / "journal"))
    return tmp_path / "journal"


def new_view(**options):
    return fv.explore(MODEL, X, Y, **options)


def decided(view):
    groups = {name: rows.tolist() for name, rows in view.groups.items()}
    return np.asarray(view.labels).tolist(), view.kept.tolist(), view.confirmed.tolist(), groups


@pytest.mark.parametrize("seed", range(8))
def test_any_decisions_come_back_under_another_model_and_only_when_asked(seed):
    random, view = np.random.default_rng(seed), new_view()
    for _ in range(25):
        rows = random.choice(90, random.choice([1, 3, 40]), replace=False)
        name = str(random.choice(["x", "y", "z"]))
        [
            lambda rows=rows, name=name: view.relabel(name, rows, new=True),
            lambda rows=rows: view.relabel(random.choice(["cat", "owl", None]), rows),
            lambda rows=rows: view.drop(rows[:3]),
            lambda rows=rows: view.confirm(rows),
            lambda rows=rows, name=name: view.groups.update({name: rows}),
            lambda name=name: view.groups.pop(name, None),
            view.undo,
            view.redo,
        ][random.integers(8)]()
    again = fv.explore(DecisionTreeClassifier(max_depth=2).fit(X, Y), X, Y, test=ROWS % 4 == 0)
    untouched = decided(again)
    assert untouched == (Y.tolist(), [True] * 90, [], {})
    assert again.restore() == len({*view.edits.row, *view.confirmed})
    assert decided(again) == decided(view)
    assert again.restore() == 0
    again.undo()
    assert decided(again)[:3] == untouched[:3]


def test_a_kill_loses_nothing(folder):
    script = f"""
import os, signal
from tests.fixing.test_journal import new_view
view = new_view()
view.relabel("owl", [0, 1])
view.drop([5])
os.kill(os.getpid(), {signal.SIGKILL})"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes() + b'{"time":17')
    view = new_view()
    assert view.restore() == 3
    assert view.edits.row.tolist() == [0, 1, 5]


def swapped(rows):
    order = np.arange(rows.shape[0] if hasattr(rows, "shape") else len(rows))
    order[[1, 2]] = 2, 1
    if isinstance(rows, list):
        return [rows[at] for at in order]
    return rows.iloc[order] if isinstance(rows, pd.DataFrame) else rows[order]


@pytest.mark.parametrize(
    "rows",
    [
        np.arange(12.0).reshape(6, 2),
        sparse.csr_matrix(np.eye(6)),
        list("abcdef"),
        [{"text": letter} for letter in "abcdef"],
        [np.ones(size) for size in range(1, 7)],
        [Image.new("L", (4, 4), shade) for shade in range(6)],
        pd.DataFrame({"word": list("abcdef")}),
        pl.DataFrame({"word": list("abcdef")}),
        pandas_frame(),
        polars_frame(),
    ],
    ids=lambda rows: type(rows).__name__,
)
def test_the_same_rows_in_another_order_are_not_offered_it(rows):
    holding(rows).drop([0])
    assert holding(swapped(rows)).restore() == 0
    assert holding(rows).restore() == 1


def test_other_cells_labels_or_samples_are_not_offered_it():
    new_view().drop([0])
    new_view(sample=40).drop("a > 0.9")
    changed = X.copy()
    changed.iloc[57, 1] += 1e-9
    others = [fv.explore(MODEL, changed, Y), fv.explore(MODEL, X, np.roll(Y, 1)), new_view(sample=41)]
    assert [view.restore() for view in others] == [0, 0, 0]
    assert new_view(sample=40).restore() > 0


def test_a_view_that_ignored_the_offer_does_not_hide_earlier_work():
    new_view().relabel("owl", [0, 1, 3])
    new_view().relabel("dog", [0])
    view = new_view()
    assert (view.restore(), view.restore(), view.restore()) == (1, 2, 0)
    assert view.labels[:4].tolist() == ["dog", "owl", "owl", "owl"]
    view.relabel("dog", [1])  # as it was given, which the first journal must not overrule later
    last = new_view()
    assert (last.restore(), last.restore()) == (2, 0)
    assert decided(last) == decided(view)


def test_a_restore_that_was_undone_is_offered_again():
    new_view().relabel("owl", [0, 1])
    view = new_view()
    view.restore()
    view.undo()
    assert new_view().restore() == 2


def test_two_live_views_keep_their_own():
    one, other = new_view(), new_view()
    for row in range(0, 30, 3):
        one.relabel("owl", [row])
        other.drop([row + 1])
    view = new_view()
    view.restore()
    assert decided(view) == decided(other)


def test_edits_of_added_rows_wait_for_the_same_rows():
    view = new_view()
    view.add(X[:5] + 1, Y[:5])
    view.drop([3, 92])
    other = new_view()
    other.add(X[:5] + 2, Y[:5])
    with pytest.warns(UserWarning, match="1 added row"):
        assert other.restore() == 1
    again = new_view()
    again.add(X[:5] + 1, Y[:5])
    assert (again.restore(), again.restore()) == (1, 1)  # the newer journal, and then the first
    assert again.edits.row.tolist() == [3, 92]


def test_targets_several_outputs_and_loaded_runs(tmp_path):
    targets = np.column_stack([X.a + X.b, X.a - X.b])
    model = LinearRegression().fit(X, targets)
    view = fv.explore(model, X, targets)
    view.relabel(0.1 + 0.2, [4])
    view.save(tmp_path / "run.fv")
    view.undo()
    view.output = 1
    view.relabel([None, 7.5], [5, 6])
    for again in (fv.load(tmp_path / "run.fv"), fv.explore(model, X, targets)):
        again.restore()
        np.testing.assert_array_equal(again.labels, view.labels)


def test_it_is_private_and_holds_no_cell(folder):
    view = fv.explore_features(np.eye(3), [1, 0, 0], y=[0, 1, 1], display=["secret"] * 3)
    view.selection = [1]
    assert not folder.exists()
    view.drop()
    (path,) = folder.iterdir()
    assert (stat.S_IMODE(folder.stat().st_mode), stat.S_IMODE(path.stat().st_mode)) == (0o700, 0o600)
    assert b"secret" not in path.read_bytes()


def test_it_is_bounded_in_age_and_size(folder, random):
    new_view().drop([0])
    (old,) = folder.iterdir()
    os.utime(old, (time.time() - 31 * 86400,) * 2)
    assert new_view().restore() == 0
    (large := folder / "1-large.journal").write_bytes(b"")
    os.truncate(large, 70 << 20)
    view = fv.explore_features(np.ones((20_000, 1)), [1], y=np.zeros(20_000), link="identity")
    for _ in range(25):
        view.relabel(random.random(20_000), np.arange(20_000))
    (path,) = folder.iterdir()
    assert path.stat().st_size < 2 << 20
    again = fv.explore_features(np.ones((20_000, 1)), [1], y=np.zeros(20_000), link="identity")
    again.restore()
    assert_frame_equal(again.edits, view.edits)


def test_a_journal_that_was_deleted_or_damaged_costs_no_edit(folder):
    view = new_view()
    view.drop([0])
    (path,) = folder.iterdir()
    path.unlink()
    view.drop([1])
    for number, damage in enumerate([b"\xff\0", b"[]", b"{}", b'{"time": 9e99, "classes": 3}']):
        path.with_name(f"{path.stem}{number}.journal").write_bytes(damage)
    assert new_view().restore() == 2


def test_it_can_be_turned_off_and_by_default_lies_in_the_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("FEATVIZ_JOURNAL", "off")
    new_view().drop([0])
    assert (list(tmp_path.iterdir()), new_view().restore()) == ([], 0)
    monkeypatch.delenv("FEATVIZ_JOURNAL")
    new_view().drop([0])
    assert len(list(tmp_path.glob("**/featviz-widget/journal/*"))) == 1
