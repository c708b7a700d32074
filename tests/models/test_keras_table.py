"""Keras models of every style, each against its own `predict`."""

import os
import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest
from keras import layers, ops
from numpy.testing import assert_allclose, assert_array_equal

import featviz_widget as fv

from .checks import assert_draws

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((70, 4)).astype(np.float32)
IMAGES = RANDOM.random((70, 8, 8, 1))
TOKENS = RANDOM.integers(1, 20, (70, 5))
WORDS = np.array([" ".join(RANDOM.choice(["good", "bad", "film", "plot"], 3)) for _ in X], object)
IS_TENSORFLOW = keras.backend.backend() == "tensorflow"


@pytest.fixture(autouse=True)
def _seed():
    keras.utils.set_random_seed(0)


def network(*tail, loss=None, dtype=None):
    model = keras.Sequential([keras.Input((4,)), layers.Dense(6, "relu", dtype=dtype), *tail])
    if loss:
        model.compile(loss=loss)
    return model


def graph(function, **shapes):
    inputs = {name: keras.Input(shape, name=name) for name, shape in (shapes or {"x": (4,)}).items()}
    return keras.Model(next(iter(inputs.values())) if len(inputs) == 1 else inputs, function(*inputs.values()))


def convolutional(*tail):
    return keras.Sequential([keras.Input((8, 8, 1)), layers.Conv2D(3, 3, activation="relu"), *tail])


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.head = layers.Dense(3)  # made first, called last
        self.blocks = [layers.Dense(4, "relu"), layers.BatchNormalization(), layers.Dropout(0.5)]
        self.unused = layers.Dense(2)
        self.unused.build((None, 4))

    def call(self, inputs, training=False):
        hidden = inputs
        for block in self.blocks:
            hidden = block(hidden)
        return ops.softmax(self.head(hidden + inputs) / 0.4)


class Head(layers.Layer):
    def build(self, shape):
        self.inner = layers.Dense(1)
        self.inner.build(shape)

    def call(self, inputs):
        return ops.sigmoid(self.inner(inputs))


class AlwaysDropout(layers.Dropout):
    def call(self, inputs, training=False):
        return super().call(inputs, training=True)


def shared(x):
    square = layers.Dense(4)
    return layers.Softmax()(square(ops.tanh(square(x))))


def two_inputs(a, b):
    return layers.Dense(1, "sigmoid")(layers.Concatenate()([layers.Dense(3, "tanh")(a), b]))


def listed_inputs():
    inputs = [keras.Input((3,)), keras.Input((1,))]
    return keras.Model(inputs, two_inputs(*inputs))


def normalised_logits():
    model = network(layers.Dense(3), layers.BatchNormalization(momentum=0.5), layers.Softmax())
    model(X, training=True)
    return model


def text():
    vectorizer = layers.TextVectorization(output_mode="count")
    vectorizer.adapt(WORDS)
    return keras.Sequential([keras.Input((), dtype="string"), vectorizer, layers.Dense(2, "softmax")])


def sequences(*middle):
    return keras.Sequential([keras.Input((5,), dtype="int32"), layers.Embedding(20, 4), *middle])


def far(value):
    return keras.initializers.Constant(value)


SIGMOID, LOSSES = lambda: layers.Activation("sigmoid"), keras.losses
MODELS = {
    "sequential": (lambda: network(layers.Dense(1, "sigmoid")), X, "probabilities"),
    "no input layer": (lambda: keras.Sequential([layers.Dense(1, "sigmoid")]), X, "probabilities"),
    "skip connection": (lambda: graph(lambda x: two_inputs(x, x)), X, "probabilities"),
    "two-unit softmax": (lambda: network(layers.Dense(2, "softmax")), X, "probabilities"),
    "ten classes": (lambda: network(layers.Dense(10, "softmax")), X, "probabilities"),
    "separate activation": (lambda: network(layers.Dense(1), SIGMOID()), X, "probabilities"),
    "no bias": (lambda: network(layers.Dense(1, "sigmoid", use_bias=False)), X, "probabilities"),
    "subclassed": (Subclassed, X, "probabilities"),
    "nested backbone": (lambda: keras.Sequential([network(), layers.Dense(1, "sigmoid")]), X, "probabilities"),
    "nested head": (lambda: network(keras.Sequential([layers.Dense(3, "softmax")])), X, "probabilities"),
    "head in a custom layer": (lambda: network(Head()), X, "probabilities"),
    "shared layer": (lambda: graph(shared), X, "probabilities"),
    "saturating temperature": (
        lambda: network(layers.Dense(1), layers.Rescaling(40.0, 1.0), SIGMOID()),
        X,
        "probabilities",
    ),
    "normalised logits": (normalised_logits, X, "probabilities"),
    "log softmax": (lambda: network(layers.Dense(3, "log_softmax")), X, "log probabilities"),
    "binary from logits": (
        lambda: network(layers.Dense(1), loss=LOSSES.BinaryCrossentropy(from_logits=True)),
        X,
        "logits",
    ),
    "sparse from logits": (
        lambda: network(layers.Dense(5), loss=LOSSES.SparseCategoricalCrossentropy(from_logits=True)),
        X,
        "logits",
    ),
    "rescaled regression": (lambda: network(layers.Dense(1), layers.Rescaling(50.0, 200.0), loss="mse"), X, "values"),
    "dictionary of inputs": (
        lambda: graph(two_inputs, b=(3,), a=(1,)),
        {"a": X[:, 3:], "b": X[:, :3]},
        "probabilities",
    ),
    "list of inputs": (listed_inputs, [X[:, :3], X[:, 3:]], "probabilities"),
    "float16": (
        lambda: network(layers.Dense(3, dtype="mixed_float16"), layers.Softmax(), dtype="mixed_float16"),
        X,
        "probabilities",
    ),
    "bfloat16": (lambda: network(layers.Dense(1, "sigmoid"), dtype="mixed_bfloat16"), X, "probabilities"),
    "convolution, flattened": (
        lambda: convolutional(layers.MaxPooling2D(), layers.Flatten(), layers.Dropout(0.5), layers.Dense(2, "softmax")),
        IMAGES,
        "probabilities",
    ),
    "convolution and average pooling": (
        lambda: convolutional(layers.Conv2D(3, 1), layers.GlobalAveragePooling2D(), layers.Softmax()),
        IMAGES,
        "probabilities",
    ),
    "recurrent": (lambda: sequences(layers.GRU(4), layers.Dense(1, "sigmoid")), TOKENS, "probabilities"),
    "dense over positions": (
        lambda: sequences(layers.Dense(3), layers.GlobalAveragePooling1D(), layers.Softmax()),
        TOKENS,
        "probabilities",
    ),
} | ({"text": (text, WORDS, "probabilities")} if IS_TENSORFLOW else {})


def state(model):
    return [np.array(variable.numpy()) for variable in model.variables]


def assert_unchanged(model, before):
    for now, then in zip(state(model), before, strict=True):
        assert_array_equal(now, then)
    assert not any("call" in vars(layer) for layer in model._flatten_layers())


@pytest.mark.parametrize("name", MODELS)
def test_the_plot_is_the_models_own_prediction(name, batches):
    build, inputs, meaning = MODELS[name]
    model = build()
    own = model.predict(inputs, verbose=0)
    before = state(model)
    assert_draws(fv.explore(model, inputs), own, meaning, 2e-2 if "16" in name else 1e-4)
    assert_unchanged(model, before)
    assert_array_equal(model.predict(inputs, verbose=0), own)


def test_a_model_that_cannot_be_traced_is_read_eagerly(batches):
    class Peeking(keras.Model):
        def __init__(self):
            super().__init__()
            self.head = layers.Dense(1, "sigmoid")

        def call(self, x):
            return self.head(keras.ops.convert_to_tensor(np.tanh(keras.ops.convert_to_numpy(x))))

    model = Peeking()
    model.head.build(X.shape)
    assert_draws(fv.explore(model, X), keras.ops.convert_to_numpy(model(X)), "probabilities")


HEADLESS = {
    "activation relu": (lambda: network(layers.Dense(1, "relu", bias_initializer=far(50))), X),
    "activation tanh": (lambda: network(layers.Dense(1, "tanh")), X),
    "no linear layer": (lambda: keras.Sequential([layers.Reshape((4, 1)), layers.GlobalMaxPooling1D()]), X),
    "GlobalMaxPooling2D": (lambda: convolutional(layers.Conv2D(2, 1), layers.GlobalMaxPooling2D()), IMAGES),
    "not a linear map": (lambda: graph(lambda x: layers.Dense(1)(x) + ops.square(x[:, :1])), X),
}


@pytest.mark.parametrize("case", HEADLESS)
def test_a_model_without_a_linear_head_is_drawn_from_its_own_values(case):
    build, inputs = HEADLESS[case]
    model = build()
    own = keras.ops.convert_to_numpy(model(inputs))
    assert_draws(fv.explore(model, inputs, task="regression"), own[:, 0], "values")


REFUSED = {
    "constant": (lambda: network(layers.Dense(1, "softmax")), X),
    "different outputs": (lambda: network(AlwaysDropout(0.5), layers.Dense(1, "sigmoid")), X),
    "output of shape": (lambda: convolutional(layers.Conv2D(2, 1)), IMAGES),
}


@pytest.mark.filterwarnings("ignore:You are using a softmax")
@pytest.mark.parametrize("cause", REFUSED)
def test_a_model_without_usable_scores_is_refused_with_the_cause(cause):
    build, inputs = REFUSED[cause]
    model = build()
    model(inputs)
    before = state(model)
    with pytest.raises(fv.UnsupportedModelError, match=f"{cause}.*explore_features"):
        fv.explore(model, inputs, task="regression")
    assert_unchanged(model, before)


def two_outputs(x):
    hidden = layers.Dense(5, "tanh")(x)
    return {"kind": layers.Dense(3, "softmax", name="kind")(hidden), "size": layers.Dense(1, name="size")(hidden)}


def test_each_of_several_outputs_is_drawn_with_its_own_labels():
    model = graph(two_outputs)
    model.compile(loss={"kind": "sparse_categorical_crossentropy", "size": "mse"})
    own, y = model.predict(X, verbose=0), {"size": X[:, 0], "kind": np.arange(70) % 3}
    view = fv.explore(model, X, y)
    view.selection = [4]
    for name, meaning in (("kind", "probabilities"), ("size", "values")):
        view.output = name
        assert_draws(view, own[name], meaning)
        assert_array_equal(view.selected.y, y[name][[4]])
    assert_draws(fv.explore(model, X, y["size"]), own["size"], "values")


def test_layer_picks_an_earlier_head():
    model = network(layers.Dense(3, name="wide"), layers.Dense(1, "sigmoid"))
    view = fv.explore(model, X, layer="wide")
    view.selection = np.arange(70)
    assert_draws(view, model.predict(X, verbose=0), "probabilities")
    assert_allclose(view.selected.features, ops.convert_to_numpy(model.layers[0](X)), atol=1e-6)
    with pytest.raises(ValueError, match=r"no layer 'narrow'.*'wide'"):
        fv.explore(model, X, layer="narrow")
    with pytest.raises(fv.UnsupportedModelError, match="not a linear map"):
        fv.explore(model, X, layer=model.layers[0])


def test_a_frame_feeds_inputs_named_for_its_columns():
    model, frame = graph(two_inputs, b=(1,), a=(1,)), pd.DataFrame({"a": X[:, 0], "c": X[:, 2], "b": X[:, 1]})
    assert_draws(fv.explore(model, frame), model.predict({"a": X[:, :1], "b": X[:, 1:2]}, verbose=0), "probabilities")


@pytest.mark.skipif(not IS_TENSORFLOW, reason="this is the run that it starts")
def test_the_table_holds_on_the_torch_backend():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    done = subprocess.run(command, env=os.environ | {"KERAS_BACKEND": "torch"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
    assert "1 skipped" in done.stdout
