"""Whatever was done to a view, its file gives a view that is the same, and stays so under the same further actions."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import featviz_widget as fv
from tests import from_page

ROWS, WIDTH = 60, 200
NAMES = np.array(["ant", "bee", "cat", "$array"])
COLOURINGS = [
    "label",
    "error",
    "outliers",
    "novelty",
    "label_issues",
    "neighbors",
    "cluster",
    "custom",
    "age",
    "forgotten",
]


def act(view, seed):
    """One action, and its refusal if it is refused."""
    random = np.random.default_rng(seed)
    rows = random.choice(ROWS, random.integers(8, 40), replace=False)
    settings = [
        ("selection", rows),
        ("limits", ((-random.random(), 1), (-2, 2))),
        ("camera", tuple(random.uniform(0, 60, 2))),
        ("dims", int(random.integers(2, 4))),
        ("mode", str(random.choice(["plane", "lanes", "pair", "rest"]))),
        ("pair", tuple(random.choice(NAMES, 2, replace=False))),
        ("epoch", int(random.choice(view.epochs))),
        ("color_by", random.random(ROWS) if random.random() < 0.5 else random.choice(["x", "y"], ROWS)),
        *(("color_by", str(key)) for key in random.choice(COLOURINGS, 3)),
    ]
    actions = [
        *(lambda setting=setting: setattr(view, *setting) for setting in settings),
        lambda: view.groups.update({f"group {rows[0] % 3}": rows}),
        lambda: view.record(random.standard_normal((ROWS, WIDTH)), loss=random.random()),
        lambda: view.clusters(5),
        lambda: getattr(view, random.choice(["outliers", "novelty", "label_issues"]))(5, within=rows),
        lambda: view.neighbors(int(rows[0])),
        lambda: from_page(view, name="hidden", value=[int(rows[0] % 4)]),
    ]
    try:
        actions[random.integers(len(actions))]()
    except ValueError as error:
        return str(error)


def page_of(view, path):
    """All that a browser would be given, less the counters that tell one write or frame from the next."""

    def uncounted(item):
        return {key: value for key, value in item.items() if key not in ("stamp", "serial", "serials")}

    view.save_html(path)
    page = path.read_text()
    document = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1], object_hook=uncounted)
    (document,) = document["views"]
    document["settings"] = {name: each for name, each in document["settings"].items() if each["value"] is not None}
    return document, re.findall(r'class="buffer" type="text/plain">(.*?)</script>', page)


def assert_same(loaded, view, tmp_path):
    for name in ("epochs", "epoch", "mode", "pair", "dims", "limits", "camera", "color_by"):
        assert getattr(loaded, name) == getattr(view, name), name
    np.testing.assert_equal(dict(loaded.groups), dict(view.groups))
    pd.testing.assert_frame_equal(loaded.metrics, view.metrics)
    pd.testing.assert_frame_equal(loaded.selected.to_frame(), view.selected.to_frame())
    assert page_of(loaded, tmp_path / "page.html") == page_of(view, tmp_path / "page.html")


def new_view(random, **options):
    features, weights = random.standard_normal((ROWS, WIDTH)), random.standard_normal((WIDTH, 4)) / 5
    table = pd.DataFrame({"age": random.integers(90, size=ROWS), "town": random.choice(["Oslo", "Rome"], ROWS)})
    y = NAMES[np.arange(ROWS) % 4]
    return fv.explore_features(features, weights, 0, y, link="softmax", display=table, **options)


@pytest.mark.parametrize("keeps_features", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_a_view_loads_equal_after_any_actions(seed, keeps_features, tmp_path):
    """A file has the newest features alone, so only a view that kept no others goes on in the same way."""
    random = np.random.default_rng(seed)
    view = new_view(random, history_bytes=1 << 27 if keeps_features else 45_000)
    for action in random.integers(1 << 30, size=15):
        act(view, action)
    view.save(tmp_path / "run.fv")
    loaded = fv.load(tmp_path / "run.fv")
    assert_same(loaded, view, tmp_path)
    for action in random.integers(1 << 30, size=0 if keeps_features else 8):
        assert act(loaded, action) == act(view, action)
        assert_same(loaded, view, tmp_path)


def test_what_is_not_on_show_is_kept_too(random, tmp_path):
    view = new_view(random)
    view.pair, view.mode, view.color_by = ("cat", "ant"), "lanes", random.random(ROWS)
    view.color_by = "label"
    from_page(view, name="hidden", value=[2])
    view.clusters(5), view.neighbors(3), view.outliers(within=range(9)), view.label_issues(within=range(9))
    view.save(tmp_path / "run.fv")
    loaded = fv.load(tmp_path / "run.fv")
    loaded.dims = view.dims = 3
    assert (loaded.mode, loaded.pair) == ("lanes", ("cat", "ant"))
    assert page_of(loaded, tmp_path / "page.html")[0]["settings"]["hidden"] == {"value": [2]}
    for key in ("custom", "neighbors", "outliers", "label_issues", "cluster"):
        loaded.color_by = view.color_by = key
        assert_same(loaded, view, tmp_path)
    assert page_of(loaded, tmp_path / "page.html")[0]["colours"]["current"]["names"] == list("01234")
