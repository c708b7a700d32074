"""Several kinds of trained model, on data with planted strangers or flipped labels."""

import ast
import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

import featviz_widget as fv
from benchmarks import public_data
from benchmarks.networks import example_cnn, mnist


@dataclass(frozen=True)
class Trained:
    """A view of a model on its own training rows, of which some are planted faults."""

    view: "fv.FeatureView"
    features: object
    labels: np.ndarray
    probabilities: np.ndarray
    planted: np.ndarray
    out_of_fold: np.ndarray | None = None


@cache
def docstrings(package: str) -> list[str]:
    """Real text that needs no download: the first 60 words of a package's docstrings."""
    found = {}
    for path in sorted(Path(importlib.import_module(package).__file__).parent.rglob("*.py")):
        for node in () if "tests" in path.parts or len(found) > 1500 else ast.walk(ast.parse(path.read_bytes())):
            if (
                isinstance(node, ast.FunctionDef | ast.ClassDef)
                and len(words := (ast.get_docstring(node) or "").split()) > 20
            ):
                found[" ".join(words[:8])] = " ".join(words[:60])
    return list(found.values())


def rows_of(kind: str, classes: tuple, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and the place of each one's class in `classes`."""
    if kind == "text":
        texts = [
            random.choice(np.array(docstrings(name), object), min(400, len(docstrings(name))), False)
            for name in classes
        ]
        return np.concatenate(texts), np.repeat(np.arange(len(classes)), list(map(len, texts)))
    if kind in ("embeddings", "words"):
        messages = public_data.banking("test")
        X = public_data.banking_embeddings("test") if kind == "embeddings" else messages.text.to_numpy(object)
        intents = random.permutation(77)[messages.category.factorize()[0]]  # the classes are some at random
        return X[intents < len(classes)], intents[intents < len(classes)]
    if classes == ("churn",):
        customers = public_data.telco().dropna()
        X = pd.get_dummies(customers.drop(columns=["customerID", "Churn"]), drop_first=True).to_numpy(float)
        return StandardScaler().fit_transform(X), (customers.Churn == "Yes").to_numpy(int)
    if classes == ("table",):
        return make_classification(2000, 10, n_informative=5, flip_y=0, random_state=int(random.integers(1 << 30)))
    X, digits = load_digits(return_X_y=True) if kind == "booster" else mnist()
    return X[np.isin(digits, classes)], np.array([classes.index(digit) for digit in digits if digit in classes])


def with_strangers(kind: str, classes: tuple, stranger: object, seed: int) -> Trained:
    """The paper's experiment: three rows of another class, labelled as the last."""
    random = np.random.default_rng(seed)
    X, y = rows_of(kind, classes if stranger == "noise" else (*classes, stranger), random)
    if stranger == "noise":
        X, y = np.vstack([X, random.random((3, X.shape[1]), np.float32)]), np.append(y, [len(classes)] * 3)
    rows = np.append(np.flatnonzero(y < len(classes)), random.choice(np.flatnonzero(y == len(classes)), 3, False))
    return train(kind, X[rows], np.minimum(y[rows], len(classes) - 1), y[rows] == len(classes), seed)


def with_flips(kind: str, classes: tuple, share: float, seed: int, epochs: int = 10) -> Trained:
    random = np.random.default_rng(seed)
    X, y = rows_of(kind, classes, random)
    flipped, count = random.permutation(len(y)) < round(share * len(y)), y.max() + 1
    return train(kind, X, (y + flipped * random.integers(1, count, len(y))) % count, flipped, seed, epochs, True)


def train(
    kind: str, X: np.ndarray, y: np.ndarray, planted: np.ndarray, seed: int, epochs: int = 10, folds: bool = False
) -> Trained:
    if kind == "CNN":
        model, X = example_cnn(seed), X.reshape(-1, 28, 28, 1)
        model.fit(X, y, batch_size=128, epochs=epochs, verbose=0)
        features, (weights, bias) = np.asarray(model.layers[0](X)), model.layers[1].get_weights()
        second = special.expit(features @ weights + bias)
        return Trained(
            fv.explore_features(features, weights, bias, y), features, y, np.hstack([1 - second, second]), planted
        )
    X = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(X) if kind in ("text", "words") else X
    model = {
        "perceptron": MLPClassifier((128, 128), max_iter=epochs, tol=0, n_iter_no_change=epochs, random_state=seed),
        "booster": HistGradientBoostingClassifier(random_state=seed),
    }.get(kind, LogisticRegression(C=10, max_iter=200)).fit(X, y)
    view = fv.explore(model, X, y)
    view.selection = np.arange(len(y))
    refitted = cross_val_predict(model, X, y, cv=3, method="predict_proba") if folds and kind != "perceptron" else None
    return Trained(view, view.selected.features, y, model.predict_proba(X), planted, refitted)
