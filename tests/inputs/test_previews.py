import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import sparse

import featviz_widget as fv
from featviz_widget._data.previews import PREVIEW_BUDGET
from tests import sent, state_of

BYTES = np.random.default_rng(0).integers(0, 256, (6, 9, 7, 3)).astype(np.uint8)
BYTES[:, 0, 0], BYTES[:, 0, 1] = 0, 255
GREY = BYTES[..., :1]


def view_of(display):
    return fv.explore_features(
        np.arange(float(np.shape(display)[0] if hasattr(display, "shape") else len(display)))[:, None],
        [1],
        display=display,
    )


def preview(display, rows):
    return state_of(view_of(display)).dataset.previews.describe(np.array(rows))


@pytest.mark.parametrize("pixels", [BYTES, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize(
    "form",
    [
        lambda images: images,
        lambda images: images / 255,
        lambda images: images.astype(np.float32),
        lambda images: images / 127.5 - 1,
        lambda images: (images - 33.0) / 78,
        lambda images: images / 255 * 16,
        lambda images: images.astype(np.uint16) * 257,
        lambda images: images.transpose(0, 3, 1, 2),
        lambda images: images.squeeze(),
        list,
        lambda images: [Image.fromarray(image.squeeze()) for image in images],
    ],
)
def test_images_in_any_layout_and_range_give_the_same_thumbnails(pixels, form):
    assert_allclose(preview(form(pixels), [1, 4])["pixels"], pixels[[1, 4]], atol=1)


def test_large_and_uneven_images_are_shrunk():
    assert preview(np.ones((3, 200, 100)), [0])["pixels"].shape == (1, 64, 32, 1)
    mixed = preview([Image.new("RGB", (90, 30), "red"), Image.new("L", (20, 20), 255)], [0, 1])["pixels"]
    assert mixed[:, 32, 32].tolist() == [[255, 0, 0], [255, 255, 255]]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series, lambda texts: pd.DataFrame({"review": texts})])
def test_text_is_shown_whole_or_cut_with_a_mark(form):
    texts = preview(form(["<b>é</b>", "b", "x" * 5000]), [0, 2])["texts"]
    assert texts == ["<b>é</b>", "x" * 400 + "…"]


def test_a_table_has_its_index_its_names_and_its_gaps():
    columns = {"age": pd.array([3, None], "Int64"), "town": pd.Categorical([None, "Oslo"]), "on": [True, False]}
    table = preview(pd.DataFrame(columns, index=["p", "q"]), [0, 1])
    assert table["names"] == ["index", "age", "town", "on"]
    assert_allclose(table["columns"].pop(1), [3, np.nan])
    assert table["columns"] == [["p", "q"], ["", "Oslo"], ["True", "False"]]
    assert preview(sparse.eye_array(30), [2])["more"] == 18


@pytest.mark.parametrize("count", [100, 5000, 40_000])
@pytest.mark.parametrize(
    "make", [lambda n: np.zeros((n, 28, 28), "uint8"), lambda n: ["wörd " * 60] * n, lambda n: np.zeros((n, 40))]
)
def test_previews_go_up_front_only_within_the_budget(count, make):
    wire = sent(view_of(make(count)), "rows")
    assert len(json.dumps(wire["json"])) + sum(map(len, wire["buffers"])) < PREVIEW_BUDGET + 2 * count
    assert wire["json"]["previews"] or count > 100


def test_display_of_another_length_is_refused():
    with pytest.raises(ValueError, match="2 rows but display has 3"):
        fv.explore_features([[1], [2]], [1], display=list("abc"))
