"""The view and the caller never change each other's rows or model, and index labels are never read as positions."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from transformers import LevitConfig, LevitForImageClassification

import featviz_widget as fv

X = np.random.default_rng(0).standard_normal((40, 3))
Y = (X[:, 0] > 0).astype(int)
MODEL = LogisticRegression().fit(X, Y)


def shared(kind):
    """Rows, and the arrays or lists in which their numbers lie."""
    values = np.asfortranarray(X)
    if kind == "sparse":
        return (rows := sparse.csr_matrix(X)), [rows.data]
    if kind in ("lists", "arrays"):
        return (rows := X.tolist() if kind == "lists" else list(values)), rows
    wrap = {"array": np.asarray, "pandas": lambda values: pd.DataFrame(values, copy=False), "polars": pl.from_numpy}
    return wrap[kind](values), [values]


@pytest.mark.parametrize("kind", ["array", "sparse", "lists", "arrays", "pandas", "polars"])
@pytest.mark.parametrize("sample", [None, 30])
@pytest.mark.parametrize(
    "show",
    [
        lambda rows, **options: fv.explore(MODEL, rows, Y, **options),
        lambda rows, **options: fv.explore_features(rows, [1, 0, 0], 0, Y, **options),
        lambda rows, **options: fv.decision_boundary(MODEL, rows, Y, resolution=16, **options),
    ],
)
def test_changing_x_in_place_leaves_the_view_alone(kind, sample, show):
    rows, memory = shared(kind)
    view = show(rows, sample=sample)
    view.selection = ~np.isnan(view.coords[:, 0])
    scores = view.outliers().scores
    for part in memory:
        part[:] = np.square(part)
    kept = view.selected.X
    assert_array_equal(kept.toarray() if kind == "sparse" else np.array(kept), X[view.selection])
    assert_array_equal(view.outliers(5).scores, scores)


def test_changing_selected_rows_or_y_leaves_the_view_alone():
    view = fv.explore(MODEL, X.tolist(), y := Y.copy())
    view.selection = [0]
    view.selected.X[0][0] = y[0] = 99
    assert (view.selected.X, view.selected.y.tolist()) == ([X[0].tolist()], [Y[0]])


@pytest.mark.parametrize("megabytes", [40, 270])
def test_a_large_buffer_can_be_used_again(megabytes):
    buffer = np.zeros((megabytes * 256, 1024), np.float32)
    buffer[:, 0] = np.arange(len(buffer))
    view = fv.explore_features(buffer, np.eye(1024)[0])
    view.selection = [7]
    buffer *= 2
    view.record(buffer)
    buffer[:] = 0
    assert (view.selected.X[0, 0], view.selected.features[0, 0]) == (7, 14)


def test_a_module_that_caches_until_train_is_called_behaves_as_before():
    torch.manual_seed(0)
    sizes = {"hidden_sizes": [16, 24, 32], "num_attention_heads": [1, 1, 1], "depths": [1, 1, 1], "key_dim": [8, 8, 8]}
    watched = LevitForImageClassification(LevitConfig(image_size=64, num_labels=3, **sizes))
    alone, images = copy.deepcopy(watched), torch.randn(6, 3, 64, 64)
    fv.explore(watched, images)
    for model in (watched, alone):
        for name, parameter in model.named_parameters():
            if "attention_biases" in name:
                parameter.data += torch.arange(parameter.shape[-1])
    assert torch.equal(watched.eval()(images).logits, alone.eval()(images).logits)


class Merging(torch.nn.Linear):
    """Like an adapter that is folded into the weights for inference."""

    noisy = True

    def train(self, mode=True):
        if self.noisy != mode:
            self.weight.data += -0.1 if mode else 0.1
        self.noisy = self.bias.requires_grad = mode
        return super().train(mode)

    def forward(self, rows):
        return super().forward(rows + self.noisy * torch.rand_like(rows))


def test_a_train_of_the_modules_own_is_obeyed_and_undone():
    model, rows = Merging(3, 2), torch.tensor(X).float()
    weights = model.weight.clone()
    view = fv.explore(model, rows)
    assert (model.noisy, model.bias.requires_grad, torch.equal(model.weight, weights)) == (True, True, True)
    assert_array_equal(view.predictions, model.eval()(rows).argmax(1))


def test_a_lazy_module_stays_built():
    model, rows = torch.nn.Sequential(torch.nn.LazyLinear(2)), torch.tensor(X).float()
    assert_array_equal(fv.explore(model, rows).predictions, model(rows).argmax(1))
    assert model[0].in_features == 3


SHUFFLED = pd.DataFrame(X, np.random.default_rng(1).permutation(40))


@pytest.mark.parametrize(
    "use",
    [
        lambda view, rows: setattr(view, "selection", rows),
        lambda view, rows: view.groups.add("some", rows),
        lambda view, rows: view.outliers(within=rows),
        lambda view, rows: view.explain(rows),
        lambda view, rows: fv.explore(MODEL, SHUFFLED, test=rows),
        lambda view, rows: fv.explore(MODEL, X, pd.Series(Y, SHUFFLED.index), test=rows),
    ],
)
def test_index_labels_are_not_read_as_positions(use):
    view, mask = fv.explore(MODEL, SHUFFLED, Y), SHUFFLED[0] > 0
    with pytest.raises(ValueError, match=r"labels.*positions.*isin\(labels\).*to_numpy"):
        use(view, SHUFFLED[mask].index)
    with pytest.raises(ValueError, match="another order"):
        use(view, mask[::-1])
    use(view, mask)


def test_an_index_that_can_mean_only_one_thing_is_accepted():
    for index in (range(40), [f"row {number}" for number in range(40)]):
        view = fv.explore(MODEL, pd.DataFrame(X, index))
        view.selection = pd.Index([3, 5])
        assert view.selection.tolist() == [3, 5]
