import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import make_moons

import featviz_widget as fv
from tests import state_of

X, Y = make_moons(96, noise=0.1, random_state=0)


def network():
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(8, "relu"), keras.layers.BatchNormalization(), keras.layers.Dropout(0.3)]
    model = keras.Sequential([*hidden, keras.layers.Dense(1, "sigmoid")])
    model.compile("adam", "binary_crossentropy", metrics=["accuracy"])
    return model


def fit(model, *callbacks, epochs=3):
    return model.fit(X, Y, epochs=epochs, verbose=0, callbacks=list(callbacks))


def at_epoch(number, action):
    return keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: epoch == number and action())


@pytest.mark.parametrize("unit", ["epoch", "batch"])
def test_watching_never_changes_training(unit):
    alone = network()
    fit(alone)
    watched = network()
    fit(watched, fv.KerasCallback(fv.explore(watched, X, Y), unit=unit))
    for ours, theirs in zip(watched.get_weights(), alone.get_weights(), strict=True):
        assert_array_equal(ours, theirs)


def test_epochs_carry_the_metrics_and_go_on_across_fits():
    model = network()
    view = fv.explore(model, X, Y)
    callback = fv.KerasCallback(view)
    losses = fit(model, callback).history["loss"]
    fit(model, fv.KerasCallback(view, every=2), epochs=5)
    assert isinstance(callback, keras.callbacks.Callback)
    assert view.epochs == [0, 1, 2, 3, 5, 7, 8]
    assert_allclose(view.metrics["loss"].loc[1:3], losses)
    assert_allclose(expit(view.coords[:, 0]), model.predict(X, verbose=0)[:, 0], atol=1e-5)


def test_batches_can_be_the_unit():
    model = network()
    view = fv.explore(model, X, Y)
    fit(model, fv.KerasCallback(view, every=4, unit="batch"))
    assert view.epochs == [0, 4, 8, 9]


def test_divergence_is_marked_and_does_not_stop_fit():
    model = network()
    view = fv.explore(model, X, Y)
    spoil = at_epoch(1, lambda: model.set_weights([weights * np.nan for weights in model.get_weights()]))
    fit(model, spoil, fv.KerasCallback(view))
    assert [epoch.diverged for epoch in state_of(view).timeline.epochs] == [False, False, True, True]


def test_an_error_in_recording_warns_once_and_does_not_stop_fit():
    model = network()
    view = fv.explore(model, X, Y)
    with pytest.warns(UserWarning, match="closed") as heard:
        history = fit(model, at_epoch(1, view.close), fv.KerasCallback(view), epochs=4)
    assert (len(heard), history.epoch) == (1, [0, 1, 2, 3])


def test_a_view_of_another_model_is_not_recorded():
    view = fv.explore(network(), X, Y)
    with pytest.warns(UserWarning, match="another model"):
        fit(network(), fv.KerasCallback(view))
    assert view.epochs == [0]


def test_an_interrupt_keeps_the_epochs_so_far():
    def interrupt():
        raise KeyboardInterrupt

    model = network()
    view = fv.explore(model, X, Y)
    with pytest.raises(KeyboardInterrupt):
        fit(model, at_epoch(2, interrupt), fv.KerasCallback(view))
    assert view.epochs == [0, 1, 2]


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
def test_the_weights_that_early_stopping_restores_are_the_last_epoch(random, order):
    keras.utils.set_random_seed(0)
    rows, noise = random.standard_normal((120, 8)), random.integers(0, 2, 120)
    model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(32, "relu"), keras.layers.Dense(1, "sigmoid")])
    model.compile(keras.optimizers.Adam(0.05), "bce")
    view = fv.explore(model, rows, noise)
    callbacks = [keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True), fv.KerasCallback(view)]
    history = model.fit(rows, noise, epochs=20, validation_split=0.3, verbose=0, callbacks=callbacks[::order])
    assert view.epoch == len(history.epoch) + 1
    assert (view.predictions == (model.predict(rows, verbose=0)[:, 0] > 0.5)).all()


def test_averaged_weights_follow_the_last_epoch_even_under_a_frozen_head():
    model = network()
    view = fv.explore(model, X, Y)
    model.layers[-1].trainable = False
    model.compile(keras.optimizers.Adam(0.05, use_ema=True, ema_momentum=0.9), "binary_crossentropy")
    losses = fit(model, fv.KerasCallback(view, every=2)).history["loss"]
    assert view.epochs == [0, 2, 3, 4]
    assert view.metrics["loss"].dropna().to_dict() == pytest.approx({2: losses[1], 3: losses[2]})
    assert_allclose(expit(view.coords[:, 0]), model.predict(X, verbose=0)[:, 0], atol=1e-5)


def test_batches_are_counted_when_several_run_at_once():
    model = network()
    model.compile("adam", "binary_crossentropy", steps_per_execution=2)
    view = fv.explore(model, X, Y)
    fit(model, fv.KerasCallback(view, unit="batch"), epochs=2)
    assert view.epochs == [0, 2, 3, 5, 6]
    assert int(model.optimizer.iterations) == 6


def test_a_validation_is_not_carried_to_a_later_epoch():
    model = network()
    view = fv.explore(model, X, Y)
    callbacks = [fv.KerasCallback(view, every=3)]
    model.fit(X, Y, epochs=3, verbose=0, validation_data=(X, Y), validation_freq=2, callbacks=callbacks)
    assert "val_loss" not in view.metrics


def test_the_callback_saves_as_it_goes_and_at_the_end(tmp_path):
    model, path, seen = network(), tmp_path / "run.fv", []
    view = fv.explore(model, X, Y)
    fit(model, fv.KerasCallback(view, save=path), at_epoch(1, lambda: seen.append(fv.load(path).epochs)))
    assert seen == [[0, 1]]
    assert fv.load(path).epochs == [0, 1, 2, 3]
    assert_array_equal(fv.load(path).coords, view.coords)


def test_a_save_that_fails_warns_once_and_training_goes_on(tmp_path):
    model = network()
    (folder := tmp_path / "runs").mkdir()
    callback = fv.KerasCallback(view := fv.explore(model, X, Y), save=folder / "run.fv")
    folder.rmdir()
    with pytest.warns(UserWarning, match="could not be saved") as warned:
        fit(model, callback)
    assert (len(warned), view.epochs) == (1, [0, 1, 2, 3])


@pytest.mark.parametrize("every", [1, 2])
def test_batches_keep_every_validation_and_the_dashboard_joins_them(every):
    model, validated = network(), [3, 6, 9]
    view = fv.explore(model, X, Y)
    board = fv.dashboard(view)
    callbacks = [fv.KerasCallback(view, every, "batch")]
    history = model.fit(X, Y, epochs=3, verbose=0, validation_data=(X, Y), callbacks=callbacks).history
    assert view.metrics["val_loss"].dropna().to_dict() == pytest.approx(
        dict(zip(validated, history["val_loss"], strict=True))
    )
    lines = board.children[1].children[0].children[1].marks[0]
    assert lines.labels == ["loss", "val_loss"]
    assert np.isfinite(lines.y[1][lines.x[1] >= validated[0]]).all()


def test_saving_goes_on_with_a_run_and_never_destroys_another(tmp_path):
    path, model = tmp_path / "run.fv", network()
    fit(model, fv.KerasCallback(fv.explore(model, X, Y), save=path), epochs=2)
    with pytest.raises(ValueError, match=r"up to epoch 2, .* fv\.load"):
        fv.KerasCallback(fv.explore(model, X, Y), save=path)
    callbacks = [fv.KerasCallback(fv.load(path, model=model), save=path) for _ in range(2)]
    fit(model, callbacks[0], epochs=2)
    saved = path.read_bytes()
    with pytest.warns(UserWarning, match="holds another run"):
        fit(model, callbacks[1], epochs=3)
    assert path.read_bytes() == saved
    assert fv.load(path).epochs == [0, 1, 2, 3, 4]
