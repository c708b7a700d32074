import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import featviz_widget as fv

SCRIPT = """
import sys
from pathlib import Path
import numpy as np
from featviz_widget._entry.sessions import ViewOptions, features_session
from featviz_widget._io.run_file import save_run
from featviz_widget._session.recording import record

features = np.random.default_rng(0).standard_normal((50, 3))
features[7] = 40
session = features_session(features, [1, 0, 0], 0, features[:, 0] > 0, "sigmoid", ViewOptions())
session.apply(record, {"loss": 0.5}, (None, [0, 1, 0], None))
session.set("selection", session.analyse("outliers", k=1).indices)
save_run(session.state, Path("run.fv"))
print([name for name in ("anywidget", "ipywidgets", "traitlets", "bqplot", "IPython") if name in sys.modules])
"""


@pytest.fixture
def features(random):
    return random.standard_normal((300, 4))


@pytest.fixture
def view(features):
    return fv.explore_features(features, [1, 0, 0, 0], y=features[:, 0] > 0)


def test_a_script_selects_analyses_records_and_saves_with_no_widget_library(tmp_path):
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, cwd=tmp_path).strip() == "[]"
    loaded = fv.load(tmp_path / "run.fv")
    assert (loaded.selection.tolist(), loaded.metrics["loss"][1]) == ([7], 0.5)


def test_a_misspelt_setting_is_refused_with_the_nearest_name(view):
    with pytest.raises(AttributeError, match="Did you mean 'color_by'"):
        view.colour_by = "error"
    with pytest.raises(AttributeError, match="Did you mean 'selection'"):
        view.observe(print, ["limits", "selecton"])
    with pytest.raises(AttributeError, match="Its settings are camera, color_by"):
        view.y = [0, 1]
    with pytest.raises(AttributeError):
        view.coords = 0


def test_a_closed_view_is_collected(features):
    view = fv.explore_features(features, [1, 0, 0, 0])
    view.selection = [3]
    view.record(bias=1), view.record(bias=2)
    view.close()
    assert view.selection.tolist() == [3]
    reference = weakref.ref(view)
    del view
    for timer in threading.enumerate():
        if isinstance(timer, threading.Timer) and timer.finished.is_set():
            timer.join()
    gc.collect()
    assert reference() is None


def test_an_interrupt_anywhere_in_record_leaves_the_epoch_whole_or_absent(view, features, tmp_path):
    def interrupting(left):
        def trace(frame, event, _):
            nonlocal left
            if "_session" not in frame.f_code.co_filename.rpartition("featviz_widget")[2]:
                return None
            # Not in Session.apply itself, where a tracer could raise at a line that no signal can: the end of a `with`.
            if event == "line" and frame.f_code.co_name != "apply" and (left := left - 1) == 0:
                raise KeyboardInterrupt
            return trace

        return trace

    interrupted = 0
    for line in [*range(1, 600, 4), 100_000]:
        before = sys.gettrace()
        sys.settrace(interrupting(line))
        try:
            view.record(features + line, loss=line)
        except KeyboardInterrupt:
            interrupted += 1
        finally:
            sys.settrace(before)
        assert view.metrics.index.tolist() == view.epochs
        shift = view.metrics["loss"].iloc[-1] if len(view.epochs) > 1 else 0
        np.testing.assert_allclose(view.coords[:, 0], features[:, 0] + shift, atol=1e-4)
    view.save(tmp_path / "run.fv")
    assert interrupted > 10
    assert view.metrics["loss"].iloc[-1] == line
    assert fv.load(tmp_path / "run.fv").epochs == view.epochs


def test_a_ranking_is_never_kept_for_features_that_it_was_not_computed_from(view, features):
    def train():
        for row in range(20):
            moved = features.copy()
            moved[row] = 50
            view.record(moved)

    with ThreadPoolExecutor() as pool:
        training = pool.submit(train)
        while not training.done():
            view.outliers()
        training.result()
    view.color_by = "outliers"
    assert np.argmax(view._session.state.colours.values) == 19


def test_groups_saved_from_four_threads_are_all_kept(view):
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: view.groups.add(f"group {number}", [number]), range(200)))
    finally:
        sys.setswitchinterval(before)
    assert_array_equal([view.groups[f"group {number}"][0] for number in range(200)], range(200))


def test_observers_hear_of_what_another_setting_moved(random):
    view = fv.explore_features(random.standard_normal((40, 5)), random.standard_normal((5, 4)), link="softmax")
    heard = []
    view.observe(lambda change: heard.append((change.name, change.new)), ["mode", "pair"])
    view.dims = 3
    view.pair = view.pair[::-1]
    assert heard == [("mode", "plane"), ("mode", "pair"), ("pair", view.pair)]
