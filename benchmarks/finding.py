"""The cost and the reliability of weak spots, duplicates and drift, on made-up and on public data.

Copies and rules were tuned on the churn table. Nothing here was tuned on Banking77 or on the web sentences.
"""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

import featviz_widget as fv
from benchmarks import public_data
from benchmarks.measure import Report, best_time, relu_features

ROWS = 100_000


def failing(seed: int, rows: int, is_planted: bool) -> tuple["fv.FeatureView", pd.DataFrame, np.ndarray, np.ndarray]:
    """Of 20 numbers and 10 categories. The model is wrong on 10% of the rows, and on 40% under the planted rule."""
    random = np.random.default_rng(seed)
    columns = {f"n{number}": random.standard_normal(rows) for number in range(19)} | {
        "age": random.uniform(20, 70, rows)
    }
    columns |= {f"c{number}": random.choice(list("abcde"), rows) for number in range(9)}
    table = pd.DataFrame(columns | {"region": random.choice(list("NESW"), rows)})
    weak = ((table.region == "W") & (table.age > 60)).to_numpy() & is_planted
    logits, wrong = random.standard_normal((rows, 1)), random.random(rows) < np.where(weak, 0.4, 0.1)
    return fv.explore_features(logits, [1], 0, (logits[:, 0] > 0) ^ wrong, display=table), table, weak, wrong


def is_first(view: "fv.FeatureView", weak: np.ndarray) -> bool:
    """Whether the first rule's rows and the planted ones share 80% of their union."""
    rows = found.rows(0) if len(found := view.weak_spots()) else []
    return weak[rows].sum() >= 0.8 * len(np.union1d(rows, np.flatnonzero(weak)))


def weak_spots(report: Report) -> None:
    from sliceline import Slicefinder

    view, table, _, wrong = failing(0, ROWS, True)
    ours = best_time(view.weak_spots, 1)  # a second call would get the cached result
    # sliceline takes levels alone. It is given fifths, in which the planted rule is one slice, and time to compile.
    # It searches two conditions to our three, at which it asks for 149 GiB.
    codes = table.apply(lambda cells: pd.qcut(cells, 5, False) if cells.dtype.kind == "f" else pd.factorize(cells)[0])
    finder = Slicefinder(alpha=0.95, k=10, max_l=2, min_sup=ROWS // 100, verbose=False)
    Slicefinder(alpha=0.95, k=10, max_l=2, verbose=False).fit(codes.to_numpy()[:500, -4:], wrong[:500].astype(float))
    peer = best_time(lambda: finder.fit(codes.to_numpy(), wrong.astype(float)), 1)
    report.at_least(f"weak_spots: times as fast as sliceline ({ours:.2f} s, {peer:.1f} s)", peer / ours, 5)
    for rows in (ROWS, 5000):
        first = sum(is_first(*failing(seed, rows, True)[::2]) for seed in range(10))
        report.at_least(f"weak_spots, {rows:,} rows: seeds of 10 with the planted rule first", first, 9)
        quiet = sum(not len(failing(seed, rows, False)[0].weak_spots()) for seed in range(20))
        report.at_least(f"weak_spots, {rows:,} rows: seeds of 20 with no rule where none is planted", quiet, 19)


def duplicates(report: Report) -> None:
    """A thousand copies, with noise from none to a fifth of each column's standard deviation."""
    (features, weights), random = relu_features(ROWS, 128), np.random.default_rng(1)
    noise = np.linspace(0, 0.2, 1000)[:, None] * features.std(axis=0) * random.standard_normal((1000, 128))
    features[-1000:] = features[:1000] + noise
    view = fv.explore_features(features, weights)
    ours, pairs = best_time(view.duplicates, 1), view.duplicates().pairs  # the second call is cached
    start = time.perf_counter()
    NearestNeighbors(n_neighbors=1, algorithm="brute").fit(features).kneighbors()
    peer, found = time.perf_counter() - start, int((pairs[:, 1] - pairs[:, 0] == ROWS - 1000).sum())
    report.at_least(f"duplicates: times as fast as brute force ({ours:.2f} s, {peer:.1f} s)", peer / ours, 10)
    report.at_least("duplicates: found of 1,000 planted pairs", found, 990)
    report.at_most("duplicates: other pairs", len(pairs) - found, 10)


def churn(report: Report) -> None:
    """Boosted trees on IBM's customers."""
    table = public_data.telco().sample(frac=1, random_state=0, ignore_index=True)
    X, y = table.drop(columns=["customerID", "Churn"]), table.Churn
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    model = HistGradientBoostingClassifier(max_iter=50, max_depth=4).fit(X[:4000], y[:4000])
    told = 0
    for seed in range(10):
        test = np.random.default_rng(seed).random(len(X)) < 0.3
        view = fv.explore(clone(model).fit(X[~test], y[~test]), X, y, test=test)
        told += 'label == "Yes" and Contract != "Month-to-month"' in view.weak_spots().rules
    report.at_least("churn: splits of 10 with a rule for the leavers on long contracts", told, 8)
    report.at_most("churn: near copies among distinct customers", int((~view.duplicates().exact).sum()), 0)

    twice = table[:100].assign(customerID=table.customerID[:100] + "b")
    pairs = blind(pd.concat([table, twice]).drop(columns="Churn")).duplicates().pairs
    planted = int((pairs[:, 1] - pairs[:, 0] == len(table)).sum())
    report.at_least("churn: found of 100 customers entered again under a new id", planted, 70)
    report.at_most("churn: other pairs", len(pairs) - planted, 2)

    alarms = named = 0
    for seed in range(40):
        rows = np.random.default_rng(seed).permutation(np.arange(4000, len(X)))
        old = np.append(np.arange(2000), rows[:1000])
        view = fv.explore(model, X.iloc[old], y[old], test=range(2000, 3000))
        alarms += view.drift(view.add(X.iloc[rows[1000:1300]])).p_value < 0.05
        new = X.iloc[rows[1300:1600]].copy()
        new.iloc[:15, seed % X.shape[1]] = np.nan if X.dtypes.iloc[seed % X.shape[1]] != np.int64 else -1
        named += view.drift(view.add(new)).columns[:1] == [X.columns[seed % X.shape[1]]]
        view.close()
    report.at_most("churn: false alarms of drift in 40 seeds", alarms, 4)
    report.at_least("churn: seeds of 40 that name a column with 5% of its cells lost", named, 38)


def blind(X: object) -> "fv.FeatureView":
    return fv.explore(lambda rows: np.full((len(rows), 2), 0.5), X)


def messages(report: Report) -> None:
    """Each seed hides one intent of Banking77, and adds 400 messages without it, and 360 with 40 of it."""
    table, vectors = public_data.banking(), public_data.banking_embeddings()
    intents = table.category.value_counts().loc[lambda counts: counts >= 40].index
    alarms, found, precision, recall = 0, 0, [], []
    for seed in range(20):
        random = np.random.default_rng(seed)
        is_hidden = (table.category == random.choice(intents)).to_numpy()
        known, hidden = random.permutation(np.flatnonzero(~is_hidden)), np.flatnonzero(is_hidden)[:40]
        X, y, texts = vectors[known], table.category.to_numpy()[known], table.text.to_numpy()
        model = LogisticRegression(C=10, tol=1e-2).fit(X[:2000], y[:2000])
        view = fv.explore(model, X[:3000], y[:3000], test=range(2000, 3000), display=texts[known[:3000]].tolist())
        usual, mixed = known[3000:3400], np.append(hidden, known[3400:3760])
        alarms += view.drift(view.add(vectors[usual], display=texts[usual].tolist())).p_value < 0.05
        drift = view.drift(added := view.add(vectors[mixed], display=texts[mixed].tolist()))
        found += drift.p_value < 0.05
        if drift.groups:
            grouped = np.unique(np.concatenate(list(drift.groups.values())))
            precision.append(np.isin(grouped, added[:40]).mean())
        recall.append(np.isin(added[:40], grouped).mean() if drift.groups else 0)
        view.close()
    report.at_most("messages: false alarms of drift in 20 seeds", alarms, 2)
    report.at_least("messages: an unseen intent found in 20 seeds", found, 18)
    report.at_least("messages: share of the groups' rows that are of it", np.mean(precision), 0.7)
    report.at_least("messages: share of its rows that are in a group", np.mean(recall), 0.7)


def sentences(report: Report) -> None:
    """One long sentence from the web comes 200 times more, each with another last word."""
    texts = list(dict.fromkeys(" ".join(words) for words in public_data.entities()[0]))
    long = next(text for text in texts if len(text.split()) > 25)
    labels = blind([*texts, *(f"{long} {number}" for number in range(200))]).duplicates().labels
    listed = int((labels[len(texts) :] == labels[texts.index(long)]).sum()) if labels[texts.index(long)] >= 0 else 0
    report.at_least("sentences: listed of 200 near copies of one", listed, 200)


if __name__ == "__main__":
    with Report() as report:
        for part in (duplicates, weak_spots, churn, messages, sentences):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(report)
