import keras
import numpy as np
import pytest
from keras import layers
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import featviz_widget as fv

X = np.random.default_rng(0).standard_normal((70, 4)).astype(np.float32)
Y = (X[:, 0] > 0).astype(int)


@pytest.fixture(autouse=True)
def _seed():
    keras.utils.set_random_seed(0)


def network(*tail, loss=None):
    model = keras.Sequential([keras.Input((4,)), layers.Dense(6, "relu"), *tail])
    if loss:
        model.compile(loss=loss)
    return model


def test_a_sequential_without_input_works_before_fitting_after_and_after_loading(tmp_path):
    model = keras.Sequential([layers.Dense(5, "relu"), layers.Dense(1, "sigmoid")])
    model.compile("adam", "binary_crossentropy")
    before = fv.explore(model, X, Y).coords
    model.fit(X, Y, epochs=2, verbose=0)
    after = fv.explore(model, X, Y).coords
    model.save(tmp_path / "model.keras")
    assert not np.allclose(before, after)
    assert_allclose(expit(after[:, 0]), model.predict(X, verbose=0)[:, 0], atol=1e-5)
    assert_allclose(fv.explore(keras.saving.load_model(tmp_path / "model.keras"), X, Y).coords, after, atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "y", "task", "expected"),
    [
        (keras.losses.BinaryCrossentropy(from_logits=True), None, None, 1),
        ("mse", Y, None, 0.2),
        (None, Y, None, 1),
        (None, X[:, 0], None, 0.2),
        (None, None, "classification", 1),
        ("mse", Y, "classification", 0),
    ],
)
def test_the_loss_then_the_labels_say_what_a_linear_unit_means(loss, y, task, expected):
    model = network(
        layers.Dense(1, kernel_initializer="zeros", bias_initializer=keras.initializers.Constant(0.2)), loss=loss
    )
    assert_allclose(fv.explore(model, X, y, task=task).predictions, expected)


def test_a_linear_unit_with_nothing_to_go_on_asks_for_the_task():
    with pytest.raises(ValueError, match="task="):
        fv.explore(network(layers.Dense(1)), X)


def test_the_model_and_the_data_are_left_as_they_were():
    model = network(layers.BatchNormalization(), layers.Dropout(0.5), layers.Dense(1, "sigmoid"))
    variables, config, inputs = [v.numpy() for v in model.variables], model.get_config(), X.copy()
    fv.explore(model, inputs, Y)
    assert all(np.array_equal(v.numpy(), value) for v, value in zip(model.variables, variables, strict=True))
    assert model.get_config() == config
    assert not any("call" in vars(layer) for layer in model.layers)
    assert_array_equal(inputs, X)


def test_a_row_with_nan_is_counted_and_keeps_its_place():
    model, inputs = network(layers.Dense(1, "sigmoid")), X.copy()
    inputs[3, 1] = np.nan
    with pytest.warns(UserWarning, match="1 row with NaN"):
        view = fv.explore(model, inputs, Y)
    assert np.isnan(view.coords[3]).all()
    assert view.predictions[3] is None
    assert_allclose(np.delete(view.coords[:, 0], 3), np.delete(fv.explore(model, X, Y).coords[:, 0], 3), atol=1e-6)


def test_many_rows_are_read_in_batches(random):
    sizes = []

    class Spy(layers.Layer):
        def call(self, inputs):
            sizes.append(inputs.shape[0] or 0)
            return inputs

    model, inputs = network(Spy(), layers.Dense(1, "sigmoid")), random.standard_normal((10_000, 4))
    view = fv.explore(model, inputs)
    assert max(sizes) < len(inputs)
    assert_allclose(expit(view.coords[:, 0]), np.asarray(model(inputs))[:, 0], atol=1e-5)
