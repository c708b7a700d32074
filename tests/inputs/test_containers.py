"""The same numbers in every container give the same view, and come back in that container."""

import itertools

import keras
import numpy as np
import pandas as pd
import polars as pl
import pytest
import tensorflow as tf
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from torch.utils.data import DataLoader, IterableDataset, TensorDataset

import featviz_widget as fv

X = np.random.default_rng(0).integers(0, 9, (60, 4)).astype(np.float32)
Y = (X[:, 0] + X[:, 1] > 8).astype(int)
NAMES = list("abcd")


@pytest.fixture(scope="module", params=["keras", "torch", "sklearn"])
def model(request):
    return MODELS[request.param]()


def keras_model():
    keras.utils.set_random_seed(0)
    return keras.Sequential([keras.Input((4,)), keras.layers.Dense(5, "tanh"), keras.layers.Dense(2, "softmax")])


def torch_model():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(4, 5), torch.nn.Tanh(), torch.nn.Linear(5, 2))


MODELS = {"keras": keras_model, "torch": torch_model, "sklearn": lambda: LogisticRegression().fit(X, Y)}
ROWS = {
    **{name: X.astype(name) for name in ("float64", "float16", "int64", "uint8", "uint16", "object", ">f4")},
    "column order": np.asfortranarray(X),
    "reversed strides": X[::-1].copy()[::-1],
    "read-only": np.broadcast_to(X, X.shape),
    "lists": X.tolist(),
    "list of arrays": list(X),
    "pandas": pd.DataFrame(X, np.arange(60)[::-1] * 7, NAMES),
    "repeated index": pd.DataFrame(X, ["same"] * 60),
    "nullable": pd.DataFrame(X, columns=NAMES).astype({"a": "Int64", "b": "Float32", "c": "UInt8"}),
    "categorical": pd.DataFrame(X, columns=NAMES).astype({"a": "category"}),
    "polars": pl.DataFrame(X, NAMES),
    "sparse matrix": sparse.csr_matrix(X),
    "sparse by columns": sparse.csc_array(X),
    "sparse coordinates": sparse.coo_array(X),
    "torch": torch.tensor(X, requires_grad=True),
    "tensorflow": tf.constant(X),
}


def plain(rows):
    rows = rows.toarray() if sparse.issparse(rows) else rows.detach() if torch.is_tensor(rows) else rows
    return np.array(rows.tolist() if torch.is_tensor(rows) else rows).astype(float)


@pytest.mark.parametrize("name", ROWS)
def test_rows_in_any_container_give_the_same_view_and_come_back_in_it(model, name):
    view = fv.explore(model, ROWS[name], Y)
    assert_allclose(view.coords, fv.explore(model, X, Y).coords, atol=2e-2 if name == "float16" else 1e-4)
    view.selection = [3, 17]
    assert type(view.selected.X) is type(ROWS[name])
    assert_array_equal(plain(view.selected.X), X[[3, 17]])


LABELS = {
    "booleans": Y.astype(bool),
    "list": Y.tolist(),
    "column": Y[:, None],
    "one-hot": np.eye(2)[Y],
    "nullable": pd.Series(Y, np.arange(60) + 100, "Int8"),
    "categorical": pd.Categorical(Y),
    "polars": pl.Series(Y),
    "torch": torch.tensor(Y),
    "tensorflow": tf.constant(Y),
}


@pytest.mark.parametrize("name", LABELS)
def test_labels_in_any_container_give_the_same_view(model, name):
    view = fv.explore(model, X, LABELS[name])
    view.selection = np.arange(60)
    assert_array_equal(view.selected.to_frame().label.astype(int), Y)


class Batches(keras.utils.PyDataset):
    def __len__(self):
        return 4

    def __getitem__(self, number):
        return X[16 * number :][:16], Y[16 * number :][:16]


class Endless(IterableDataset):
    def __iter__(self):
        return itertools.repeat((torch.zeros(64, 4), torch.zeros(64)))


PAIRS = tf.data.Dataset.from_tensor_slices((X, Y))
TENSORS = TensorDataset(torch.tensor(X), torch.tensor(Y))
SOURCES = {
    "tf.data": (keras_model, PAIRS.batch(16)),
    "unbatched tf.data": (keras_model, PAIRS),
    "shuffled tf.data": (keras_model, PAIRS.shuffle(60).batch(16)),
    "tf.data of unknown length": (keras_model, PAIRS.filter(lambda x, y: True).batch(16)),
    "PyDataset": (keras_model, Batches()),
    "a loader for Keras": (keras_model, DataLoader(TENSORS, 16)),
    "Dataset": (torch_model, TENSORS),
    "shuffled loader": (torch_model, DataLoader(TENSORS, 16, shuffle=True)),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_is_read_once_so_each_row_keeps_its_label(name):
    build, source = SOURCES[name]
    model = build()
    view = fv.explore(model, source)
    view.selection = np.arange(60)
    rows = plain(view.selected.X)
    assert sorted(rows.tolist()) == sorted(X.tolist())
    assert (rows == X).all() != ("shuffled" in name)
    assert_array_equal(view.selected.y, rows[:, 0] + rows[:, 1] > 8)
    assert_allclose(view.coords, fv.explore(model, rows).coords, atol=1e-4)


def test_a_separate_y_or_display_is_refused_for_a_shuffled_source():
    with pytest.raises(ValueError, match="would not line up"):
        fv.explore(keras_model(), tf.data.Dataset.from_tensor_slices(X).shuffle(60).batch(16), Y)
    with pytest.raises(ValueError, match="would not line up"):
        fv.explore(torch_model(), DataLoader(TENSORS, 16, shuffle=True), display=X)


def test_an_endless_source_is_refused_at_the_cap():
    for model, source in (
        (keras_model(), PAIRS.repeat().batch(16)),
        (keras_model(), itertools.repeat((X, Y))),
        (torch_model(), DataLoader(Endless(), None)),
    ):
        with pytest.raises(ValueError, match=r"endless.*1,000,000 rows"):
            fv.explore(model, source)
