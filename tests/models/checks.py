import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax


def assert_draws(view, own, meaning, tolerance=1e-4):
    """The view's predictions, probabilities and background are those of a network whose output is `own`."""
    own = np.asarray(own, float).reshape(len(own), -1)
    if meaning == "values":
        assert_allclose(view.coords[:, 0], own[:, 0], rtol=tolerance, atol=tolerance)
        assert_allclose(view.predict_at(view.coords), view.predictions, rtol=1e-6)
        return
    if meaning == "logits":
        own = expit(own) if own.shape[1] == 1 else softmax(own, axis=1)
    chances = np.exp(own) if meaning == "log probabilities" else own
    chances = np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances
    selection, view.selection = view.selection, np.arange(len(own))
    assert_allclose(view.selected.to_frame().probability, chances.max(axis=1), atol=tolerance)
    view.selection = selection
    clear = np.diff(np.sort(chances)[:, -2:])[:, 0] > 2 * tolerance
    assert_array_equal(view.predictions[clear], chances.argmax(axis=1)[clear])
    behind = view.predict_at(view.coords)
    named = np.not_equal(behind, None)  # left of a lane's line, the background says only "another class"
    assert named.any()
    assert_array_equal(behind[named], view.predictions[named])
