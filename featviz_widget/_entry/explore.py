"""The entry points for a model's feature space."""

from pathlib import Path
from typing import Any, Literal

from .._data.tasks import Task
from .._errors import InputError
from .._files import PathLike
from .._io.run_file import LOADED_BYTES, load_run
from .._jupyter.view import FeatureView
from .._projection.axes import AxesRule
from .._session.session import Session
from .._session.timeline import HISTORY_BYTES
from .embeddings_session import embeddings_session
from .resuming import resumed
from .sessions import ViewOptions, features_session, model_session


def explore(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    class_names: Any = None,
    display: Any = None,
    task: Task | None = None,
    layer: Any = None,
    embedding: Any = None,
    transform: Any = None,
    answers: Any = None,
    dims: int = 2,
    axes: AxesRule = "residual",
    mode: str | None = None,
    pair: Any = None,
    output: int | str | None = None,
    sample: int | None = None,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
) -> FeatureView:
    """Show a model's feature space, with its exact prediction behind the points.

    Parameters
    ----------
    model
        A Keras or PyTorch model, a scikit-learn estimator or pipeline, a booster, a Hugging Face pipeline, a sentence
        transformer; any object with `predict_proba`, `decision_function` or `predict`; or a function from rows to
        scores. A tagger gives a row for each word, and a network with no head opens as embeddings.
    X
        The rows: an array, a frame, tensors, several inputs, a data set or a loader; strings; or pictures, as a
        folder, paths or PIL images.
    y : optional
        Their labels or targets, or the name of X's column of them; a dict of them for a model with several outputs.
        Without them, points take the colour of their prediction.
    test : mask or positions, optional
        The held-out rows, which judge the model and never teach.
    class_names : sequence or mapping, optional
        A name for each class in the order of the model's outputs, or a mapping from label to name.
    display : optional
        What to show for each row when X is not it: images or their paths, strings or a data frame.
    task : {"classification", "regression"}, optional
        Needed only when neither the model, its loss nor `y` says.
    layer : str or layer, optional
        The linear layer to take as a network's head. By default, the last one that the output follows.
    embedding : str, array of shape (N, D) or function, optional
        The space for the map and the analyses: one of `view.layers`, an array, or a function of a batch of rows. With
        it, the view opens on the map. By default, the features that the head reads.
    transform : function, tokenizer or processor, optional
        What turns one raw row, such as a picture or a string, into the model's input. `selected.X` stays raw.
    answers : list of str, optional
        For a generative model: the classes, as the texts that could follow each prompt. Spaces count.
    dims : {2, 3}, default 2
    axes : {"residual", "variance", "uncentered"}, default "residual"
        How the axes after the first are chosen; see `CompatibleProjection`.
    mode, pair, output : optional
        What is drawn first; see `FeatureView`. `mode="map"` shows any number of classes in one picture.
    sample : int, optional
        Draw only this many rows, stratified by `test` and the training rows' `y`. Positions are still those in the
        full data.
    height : int, default 440
        Of the plot area, in pixels.
    history_bytes : int, default 128 MiB
        What recorded epochs may take, in Python and again in the browser. Past it, older ones are thinned out.

    Returns
    -------
    FeatureView

    Raises
    ------
    UnsupportedModelError
        If the model gives no usable scores: random or constant ones, or an output for each pixel.

    Examples
    --------
    >>> import featviz_widget as fv
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = load_iris(return_X_y=True)
    >>> view = fv.explore(LogisticRegression(max_iter=500).fit(X, y), X, y)
    >>> view.selection = view.predictions != y  # or drag a lasso
    >>> view.selected.X.shape
    (4, 4)
    """
    options = ViewOptions(
        test,
        class_names,
        display,
        sample,
        task,
        layer,
        dims,
        axes,
        mode,
        pair,
        output,
        height,
        history_bytes,
        embedding,
        transform,
        answers,
    )
    return FeatureView(model_session(model, X, y, options))


def explore_features(
    features: Any,
    weights: Any,
    bias: Any = 0.0,
    y: Any = None,
    *,
    link: Literal["sigmoid", "softmax", "identity"] = "sigmoid",
    test: Any = None,
    class_names: Any = None,
    display: Any = None,
    dims: int = 2,
    axes: AxesRule = "residual",
    mode: str | None = None,
    pair: Any = None,
    output: int | str | None = None,
    sample: int | None = None,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
) -> FeatureView:
    """Show the model ``link(features @ weights + bias)``, from arrays that you computed.

    Parameters
    ----------
    features : array of shape (N, D)
    weights : array of shape (D,) or (D, K)
    bias : float or array of shape (K,), default 0
    y : optional
        The labels or targets.
    link : {"sigmoid", "softmax", "identity"}, default "sigmoid"
        "identity" is a regression.
    test, class_names, display, dims, axes, mode, pair, output, sample, height, history_bytes
        As in `explore`.

    Returns
    -------
    FeatureView

    Examples
    --------
    >>> import featviz_widget as fv
    >>> view = fv.explore_features([[-2, 1], [3, 0], [-1, 2]], [1, 0], 0.5, y=[0, 1, 1])
    >>> view.coords[:, 0]  # the logits
    array([-1.5,  3.5, -0.5])
    """
    options = ViewOptions(
        test, class_names, display, sample, None, None, dims, axes, mode, pair, output, height, history_bytes
    )
    return FeatureView(features_session(features, weights, bias, y, link, options))


def explore_embeddings(
    embeddings: Any,
    y: Any = None,
    *,
    probabilities: Any = None,
    coords: Any = None,
    encoder: Any = None,
    test: Any = None,
    class_names: Any = None,
    display: Any = None,
    task: Task | None = None,
    mode: str | None = None,
    sample: int | None = None,
    height: int = 440,
    history_bytes: int = HISTORY_BYTES,
) -> FeatureView:
    """Map embeddings, with no model.

    Parameters
    ----------
    embeddings : array or sparse matrix of shape (N, D)
    y : optional
        Labels, or values. With them, `label_issues` finds those that disagree with their neighbours'.
    probabilities : array of shape (N, K), optional
        Any classifier's, with columns in the order of the sorted labels. They give regions, errors and the other modes.
    coords : array of shape (N, 2), optional
        A layout of your own, such as UMAP's, to draw as it is.
    encoder : function, optional
        From a list of raw rows to their embeddings, for `similar` and the page's search by meaning. A sentence
        transformer or a fitted vectoriser also serves.
    task : {"classification", "regression"}, optional
        Whether whole numbers in `y` are classes, as they are by default, or values.
    test, class_names, display, mode, sample, height, history_bytes
        As in `explore`.

    Returns
    -------
    FeatureView

    Examples
    --------
    >>> import featviz_widget as fv
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> view = fv.explore_embeddings(digits.data, digits.target, display=digits.images)
    >>> view.fidelity["trustworthiness"] > 0.95
    True
    """
    options = ViewOptions(
        test, class_names, display, sample, task, mode=mode, height=height, history_bytes=history_bytes
    )
    return FeatureView(embeddings_session(embeddings, y, probabilities, coords, encoder, options))


def load(
    path: PathLike,
    *,
    model: Any = None,
    X: Any = None,
    transform: Any = None,
    layer: Any = None,
    max_bytes: float = LOADED_BYTES,
) -> FeatureView:
    """The view that `view.save` or `KerasCallback(save=...)` wrote. It needs no model and no framework.

    Parameters
    ----------
    path : str or path
    model : optional
        The run's model, as from a checkpoint. The run then goes on: `record`, `add` and the callbacks work.
    X : optional
        With `model`, the run's rows, where the file does not hold them. Other rows are refused.
    transform, layer : optional
        With `model`, as they were given to `explore`. The file remembers a layer that was given by name.
    max_bytes : int, default 2 GiB
        A file that unpacks to more is refused before it is read.

    Returns
    -------
    FeatureView

    Raises
    ------
    ValueError
        If the file is cut short, is not a run file, is from a newer release, or unpacks past `max_bytes`.

    Examples
    --------
    >>> import featviz_widget as fv
    >>> view = fv.explore_features([[-2, 1], [3, 0], [-1, 2]], [1, 0])
    >>> view.groups["left"] = [0, 2]
    >>> view.save("run.fv")
    >>> fv.load("run.fv").groups["left"]
    array([0, 2])
    """
    if model is None and any(each is not None for each in (X, transform, layer)):
        raise InputError("X, transform and layer are for going on with a run, so they need model= too.")
    state = load_run(Path(path).expanduser(), max_bytes)
    return FeatureView(Session(state if model is None else resumed(state, model, X, transform, layer)))
