"""The map in `view.figure()` and in the still picture."""

import base64
import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib.collections import PathCollection
from PIL import Image

import featviz_widget as fv


def crowds(random, count, **options):
    weights, y = random.standard_normal((16, count)), np.arange(max(300, 8 * count)) % count
    features = weights.T[y] + random.standard_normal((len(y), 16))
    return fv.explore_features(features, weights, 0, y, link="softmax", mode="map", **options)


@pytest.mark.parametrize("count", [2, 9, 120])
def test_each_point_lies_in_its_predictions_shape_alone_and_names_keep_apart(random, count):
    view = crowds(random, count, class_names=[f"$kind {number}$" for number in range(count)])
    figure = view.figure()
    figure.draw_without_rendering()
    ax = figure.axes[0]
    regions = next(each for each in ax.collections if isinstance(each, PathCollection) and each.zorder == 0)
    within = np.array([path.contains_points(view.coords) for path in regions.get_paths()])
    assert (within.sum(axis=0) == 1).all()
    assert len(set(zip(within.argmax(axis=0), view.predictions, strict=True))) == len(set(view.predictions))
    assert len(set(within.argmax(axis=0))) == len(set(view.predictions))
    assert len({text.get_text() for text in ax.texts}) >= min(count, 20)
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(ax.texts, 2))
    assert "map of" in ax.get_xlabel()
    assert "not exact" in ax.get_xlabel()
    assert list(ax.get_xticks()) == list(ax.get_yticks()) == []


@pytest.mark.parametrize("labelled", ["classes", "targets", "nothing"])
def test_a_picture_with_no_model_claims_no_prediction(random, labelled):
    X = random.standard_normal((120, 5))
    y = {"classes": X[:, :3].argmax(axis=1), "targets": X[:, 0], "nothing": None}[labelled]
    view = fv.explore_embeddings(X, y, test=np.arange(120) < 20)
    figure = view.figure()
    words = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    words += [bar.get_ylabel() for bar in figure.axes[1:]]
    assert "held out" in words
    assert not [word for word in words if "predict" in word or "misclassified" in word]
    assert len(figure.axes) == 1 + (labelled == "targets")
    still = Image.open(io.BytesIO(base64.b64decode(view._repr_mimebundle_()[0]["image/png"])))
    assert np.median(still.convert("L")) > 250


def test_a_strip_of_epochs_has_a_map_for_each_and_one_caption(random):
    view = crowds(random, 4)
    view.record(random.standard_normal((300, 16)))
    figure = view.figure(epochs=[0, 1])
    assert [len({text.get_text() for text in ax.texts}) for ax in figure.axes] == [4, 4]
    assert "Each point lies in" in figure.get_supxlabel()
