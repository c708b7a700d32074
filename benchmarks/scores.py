"""How well the rankings find planted faults in several kinds of model, beside cleanlab and the simple scores.

Banking77's test file and the churn table are kept out of all tuning. Name kinds of model to run only those.
"""

import sys
import warnings
from collections import defaultdict

import numpy as np
from cleanlab.outlier import OutOfDistribution
from cleanlab.rank import get_label_quality_scores
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score, average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import normalize

import featviz_widget as fv
from benchmarks import public_data
from benchmarks.measure import Report
from benchmarks.planted import Trained, with_flips, with_strangers
from featviz_widget._arrays import dense

SEEDS = range(10)  # the scores were chosen on seeds from 100 up, of the cases that are marked as tuned

STRANGERS = {
    "CNN, 7s among 3s and 8s (tuned)": ("CNN", (3, 8), 7),
    "CNN, 0s among 2s and 7s": ("CNN", (2, 7), 0),
    "CNN, 1s among 4s and 9s": ("CNN", (4, 9), 1),
    "perceptron, 1s among 4s and 9s (tuned)": ("perceptron", (4, 9), 1),
    "perceptron, 0s among 2s, 6s and 7s (tuned)": ("perceptron", (2, 6, 7), 0),
    "perceptron, 8s among 0s and 1s": ("perceptron", (0, 1), 8),
    "text, email among scipy and matplotlib (tuned)": ("text", ("scipy", "matplotlib"), "email"),
    "booster, 2s among 4s and 9s": ("booster", (4, 9), 2),
    "perceptron, noise among 2s and 7s": ("perceptron", (2, 7), "noise"),
    "Banking77's embeddings, another intent among 20": ("embeddings", tuple(range(20)), 20),
}
FLIPS = {
    "booster, make_classification (tuned)": ("booster", ("table",), 0.05),
    "booster, 8 × 8 1s and 7s": ("booster", (1, 7), 0.05),
    "text, scipy and numpy": ("text", ("scipy", "numpy"), 0.05),
    "perceptron, ten digits": ("perceptron", tuple(range(10)), 0.02),
    "perceptron after 80 epochs, 3s and 5s": ("perceptron", (3, 5), 0.02, 80),
    "CNN, 2s and 7s": ("CNN", (2, 7), 0.02),
    "Banking77's embeddings, 77 intents": ("embeddings", tuple(range(77)), 0.05),
    "Banking77's words, 77 intents": ("words", tuple(range(77)), 0.05),
    "churn, logistic regression": ("linear", ("churn",), 0.05),
    "churn, booster": ("booster", ("churn",), 0.05),
}


def nearest_ten(features: object) -> np.ndarray:
    return NearestNeighbors(n_neighbors=10, metric="cosine").fit(features).kneighbors()[0].mean(axis=1)


def outlier_scores(run: Trained) -> dict[str, np.ndarray]:
    same_class = np.empty(len(run.labels))
    for label in np.unique(run.labels):
        same_class[run.labels == label] = nearest_ten(run.features[run.labels == label])
    return {
        "ours": run.view.outliers().scores,
        "10 nearest of the class": same_class,
        "10 nearest": nearest_ten(run.features),
        "cleanlab": -OutOfDistribution().fit_score(features=dense(run.features), verbose=False),
    }


def label_scores(run: Trained) -> dict[str, np.ndarray]:
    shares = KNeighborsClassifier(10, metric="cosine").fit(run.features, run.labels).predict_proba(None)
    scores = {
        "ours": run.view.label_issues().scores,
        "cleanlab, own probabilities": -get_label_quality_scores(run.labels, run.probabilities),
        # Given features alone, cleanlab's Datalab scores the class shares of each row's ten neighbours.
        "cleanlab, neighbours": -get_label_quality_scores(run.labels, shares, method="normalized_margin"),
    }
    if run.out_of_fold is None:
        head = LogisticRegression(C=10)
        chances = cross_val_predict(head, normalize(run.features), run.labels, cv=3, method="predict_proba")
        scores["a head, 3 folds"] = -get_label_quality_scores(run.labels, chances)
    else:
        scores["cleanlab, 3 folds"] = -get_label_quality_scores(run.labels, run.out_of_fold)
        scores["ours, 3 folds"] = run.view.label_issues(probabilities=run.out_of_fold).scores
    return scores


def find_strangers(report: Report, title: str, *case: object) -> None:
    ranks, precisions = defaultdict(list), defaultdict(list)
    for seed in SEEDS:
        run = with_strangers(*case, seed)
        for name, scores in outlier_scores(run).items():
            ranks[name] += [int((scores >= score).sum()) for score in scores[run.planted]]
            precisions[name].append(average_precision_score(run.planted, scores))
    medians = {name: float(np.median(found)) for name, found in ranks.items()}
    means = {name: round(float(np.mean(found)), 3) for name, found in precisions.items()}
    print(f"     {title}: average precision {means}")
    report.at_most(f"{title}: median rank, beside {medians}", medians["ours"], medians["10 nearest"])


def find_flips(report: Report, title: str, kind: str, classes: tuple, share: float, epochs: int = 10) -> None:
    precisions, doubted = defaultdict(list), []
    for seed in SEEDS[:3]:
        run = with_flips(kind, classes, share, seed, epochs)
        for name, scores in label_scores(run).items():
            precisions[name].append(average_precision_score(run.planted, scores))
        doubted += list(run.planted[run.view.label_issues(None).indices])
    means = {name: round(float(np.mean(found)), 3) for name, found in precisions.items()}
    best = max(mean for name, mean in means.items() if not name.startswith("ours"))
    report.at_least(f"{title}: average precision, beside {means}", means["ours"], round(best - 0.02, 3))
    if "ours, 3 folds" in means:
        report.at_least(f"{title}: given the 3 folds", means["ours, 3 folds"], means["cleanlab, 3 folds"])
    if doubted:
        name = f"{title}: flips among the {len(doubted) / 3:.0f} that look wrong, of {run.planted.sum()} planted"
        report.at_least(name, np.mean(doubted), 0.8)


def find_intents(report: Report) -> None:
    found = fv.explore_embeddings(public_data.banking_embeddings("test")).clusters()
    information = adjusted_mutual_info_score(public_data.banking("test").category, found.labels)
    report.at_least(f"Banking77's {len(found)} clusters: adjusted mutual information", information, 0.72)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with Report() as report:
        find_intents(report)
        for cases, find in ((STRANGERS, find_strangers), (FLIPS, find_flips)):
            for title, case in cases.items():
                if case[0] in (sys.argv[1:] or case):  # the kinds of model to run; by default, all
                    find(report, title, *case)
