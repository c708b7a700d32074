"""A layer as the embedding is that layer's own output, averaged over positions."""

import keras
import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from torch import nn

import featviz_widget as fv
from tests import state_of

IMAGES = np.random.default_rng(0).random((20, 8, 8, 1), np.float32)
LENGTHS = np.arange(20) % 5 + 2
MASK = np.arange(7) < LENGTHS[:, None]
TOKENS = np.random.default_rng(0).integers(1, 30, (20, 7)) * MASK


def check(view, name, expected):
    view.embedding = name
    assert_allclose(state_of(view).embedded.features, expected, atol=1e-5)


def over_tokens(values):
    return np.stack([row[:length].mean(axis=0) for row, length in zip(np.asarray(values), LENGTHS, strict=True)])


def test_keras_layers_are_pooled_over_space_and_follow_training():
    body = keras.Sequential([keras.layers.Conv2D(3, 3, name="conv"), keras.layers.Flatten(name="flat")], name="body")
    model = keras.Sequential(
        [body, keras.layers.Dense(5, "tanh", name="hidden"), keras.layers.Dense(4, "softmax", name="out")]
    )
    view = fv.explore(model, IMAGES, mode="map")
    assert view.layers == ["conv", "flat", "body", "hidden", "out"]
    check(view, "hidden", model.layers[1](body(IMAGES)))
    assert view.regions
    check(view, body.layers[0], np.mean(body.layers[0](IMAGES), axis=(1, 2)))
    assert (view.embedding, view.regions) == ("conv", False)
    model.set_weights([2 * weights for weights in model.get_weights()])
    view.record()
    check(view, "conv", np.mean(body.layers[0](IMAGES), axis=(1, 2)))
    assert not any("call" in vars(layer) for layer in model.layers)


def test_keras_padding_is_left_out():
    tokens = keras.layers.Embedding(30, 6, mask_zero=True, name="tokens")
    model = keras.Sequential([tokens, keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(3, "softmax")])
    check(fv.explore(model, TOKENS), "tokens", over_tokens(tokens(TOKENS)))


@pytest.mark.parametrize("convolution", [nn.Conv1d, nn.Conv2d])
@torch.no_grad()
def test_torch_channels_come_first_even_after_an_activation_in_place(convolution):
    rows = torch.tensor(IMAGES[..., 0] if convolution is nn.Conv1d else IMAGES.transpose(0, 3, 1, 2))
    model = nn.Sequential(convolution(rows.shape[1], 4, 3), nn.ReLU(inplace=True), nn.Flatten(), nn.LazyLinear(3))
    model(rows)
    view = fv.explore(model, rows)
    assert view.layers == ["0", "1", "2", "3"]
    check(view, "0", model[0](rows).flatten(2).mean(2))
    check(view, "1", model[:2](rows).flatten(2).mean(2))
    assert not model[0]._forward_hooks


@torch.no_grad()
def test_a_transformers_layer_minds_the_attention_mask():
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2}
    model = transformers.BertForSequenceClassification(
        transformers.BertConfig(vocab_size=30, num_labels=3, **sizes)
    ).eval()
    batch = {"input_ids": torch.tensor(np.where(MASK, TOKENS, 9)), "attention_mask": torch.tensor(MASK).long()}
    view = fv.explore(model, batch)
    assert (
        view.layers.index("bert.embeddings")
        < view.layers.index("bert.encoder.layer.0")
        < view.layers.index("bert.pooler")
    )
    check(view, "bert.encoder.layer.0", over_tokens(model(**batch, output_hidden_states=True).hidden_states[1]))


@torch.no_grad()
def test_a_layer_with_its_rows_second_is_turned_round():
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.gru, self.out = nn.GRU(8, 5), nn.Linear(5, 3)

        def forward(self, rows):
            return self.out(self.gru(rows.transpose(0, 1))[0][-1])

    model, rows = Recurrent(), torch.tensor(IMAGES[..., 0])
    check(fv.explore(model, rows), "gru", model.gru(rows.transpose(0, 1))[0].mean(0))
