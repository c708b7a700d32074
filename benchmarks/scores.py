"""How well the rankings find planted faults in real digits, beside cleanlab and the single scores."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from cleanlab.outlier import OutOfDistribution
from cleanlab.rank import get_label_quality_scores
from scipy import special
from sklearn.datasets import load_digits
from sklearn.metrics import average_precision_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.neural_network import MLPClassifier

from benchmarks.analysis import classifier
from benchmarks.measure import Report
from benchmarks.networks import example_cnn, mnist
from featviz_widget._analysis.label_issues import label_issues
from featviz_widget._analysis.outliers import outliers

SEEDS = range(10)  # the scores were chosen on seeds from 100 up


@dataclass(frozen=True)
class Trained:
    """A network's last hidden layer and head, on rows of which some are planted faults."""

    features: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    labels: np.ndarray
    planted: np.ndarray
    mean_margin: np.ndarray | None = None


def train_with_strangers(seed: int, pair: tuple[int, int] = (4, 9), stranger: int = 1) -> Trained:
    """The paper's experiment: 500 of each of two digits, and three of another labelled as the second."""
    images, digits = mnist()
    strangers = np.random.default_rng(seed).choice(np.flatnonzero(digits == stranger), 3, replace=False)
    rows = np.concatenate([np.flatnonzero(np.isin(digits, pair)), strangers])
    X, labels = images[rows].reshape(-1, 28, 28, 1), (digits[rows] != pair[0]).astype(int)
    model = example_cnn(seed)
    body, head = model.layers
    model.fit(X, labels, batch_size=128, epochs=10, verbose=0)
    return Trained(np.asarray(body(X)), *head.get_weights(), labels, digits[rows] == stranger)


def train_with_flips(seed: int, images: np.ndarray, digits: np.ndarray, classes: tuple[int, ...]) -> dict[str, Trained]:
    """A perceptron on digits with 2% of the labels flipped: early, and ten epochs after it has learnt every flip."""
    X, truth = images[np.isin(digits, classes)], np.searchsorted(classes, digits[np.isin(digits, classes)])
    random, count = np.random.default_rng(seed), len(classes)
    flipped = random.permutation(len(X)) < len(X) // 50
    labels = (truth + flipped * random.integers(1, count, len(X))) % count
    own = np.eye(count, dtype=bool)[labels]
    model = MLPClassifier((128, 128), random_state=np.random.RandomState(seed))
    stages, total, perfect = {}, np.zeros(len(X)), 0
    for epoch in range(1, 501):
        model.partial_fit(X, labels, classes=np.arange(count))
        features = X
        for weights, bias in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
            features = np.maximum(features @ weights + bias, 0)
        logits = features @ model.coefs_[-1] + model.intercepts_[-1]
        logits = logits if count > 2 else np.hstack([np.zeros_like(logits), logits])
        margin = logits[own] - np.where(own, -np.inf, logits).max(axis=1)
        total += margin
        perfect += bool((margin > 0).all())
        state = Trained(features, model.coefs_[-1].copy(), model.intercepts_[-1].copy(), labels, flipped, total / epoch)
        if epoch == 10:
            stages["epoch 10"] = state
        if perfect > 10:
            return stages | {"memorised": state}
    raise RuntimeError("The network did not memorise its labels.")


def outlier_scores(run: Trained) -> dict[str, np.ndarray]:
    same_class = np.empty(len(run.labels))
    for label in np.unique(run.labels):
        search = NearestNeighbors(n_neighbors=10, metric="cosine").fit(run.features[run.labels == label])
        same_class[run.labels == label] = search.kneighbors()[0].mean(axis=1)
    return {
        "ours": outliers(*classifier(run.features, run.weights, run.bias, run.labels)).scores,
        "cosine distance within the class": same_class,
        "cleanlab": -OutOfDistribution().fit_score(features=run.features, verbose=False),
    }


def label_scores(run: Trained) -> dict[str, np.ndarray]:
    model = classifier(run.features, run.weights, run.bias, run.labels)
    logits = model[0].scores
    logits = logits if logits.shape[1] > 1 else np.hstack([np.zeros_like(logits), logits])
    own = np.eye(logits.shape[1], dtype=bool)[run.labels]
    shares = KNeighborsClassifier(10, metric="cosine").fit(run.features, run.labels).predict_proba(None)
    return {
        "ours": label_issues(*model).scores,
        "ours with the mean margin": label_issues(*model, mean_margin=run.mean_margin).scores,
        "margin": np.where(own, -np.inf, logits).max(axis=1) - logits[own],
        "mean margin": -run.mean_margin,
        "share of 10 neighbours": 1 - shares[own],
        "cleanlab on probabilities": -get_label_quality_scores(run.labels, special.softmax(logits, axis=1)),
        # Given features alone, cleanlab's Datalab scores the class shares of each row's ten neighbours.
        "cleanlab on neighbours' shares": -get_label_quality_scores(run.labels, shares, method="normalized_margin"),
    }


def find_strangers(report: Report, pair: tuple[int, int], stranger: int, target: int | None = None) -> None:
    ranks = defaultdict(list)
    for seed in SEEDS:
        run = train_with_strangers(seed, pair, stranger)
        for name, scores in outlier_scores(run).items():
            ranks[name] += [int((scores >= score).sum()) for score in scores[run.planted]]
    title = f"three {stranger}s among {pair[0]}s and {pair[1]}s"
    for name, found in ranks.items():
        top = sum(rank <= 10 for rank in found)
        print(f"     {title}, {name}: median rank {np.median(found)}, worst {max(found)}, {top} in the top ten")
    if target:
        report.at_most(f"{title}: median rank", np.median(ranks["ours"]), target)


def find_flips(report: Report, title: str, *data: object, target: float | None = None) -> None:
    precisions = defaultdict(lambda: defaultdict(list))
    for seed in SEEDS:
        for stage, run in train_with_flips(seed, *data).items():
            for name, scores in label_scores(run).items():
                precisions[name][stage].append(average_precision_score(run.planted, scores))
    for name, stages in precisions.items():
        print(f"     {title}, {name}:", ", ".join(f"{stage} {np.mean(found):.3f}" for stage, found in stages.items()))
    for stage, found in precisions["ours"].items() if target else ():
        report.at_least(f"{title}, {stage}: average precision", np.mean(found), target)


if __name__ == "__main__":
    small, digits = load_digits(return_X_y=True)
    with Report() as report:
        find_flips(report, "8 × 8 digits", (small / 16).astype(np.float32), digits, tuple(range(10)), target=0.93)
        find_flips(report, "MNIST", *mnist(), tuple(range(10)), target=0.93)
        find_flips(report, "MNIST 4s and 9s", *mnist(), (4, 9))
        find_strangers(report, (4, 9), 1, target=10)
        find_strangers(report, (3, 8), 7)
