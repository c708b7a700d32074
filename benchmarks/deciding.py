"""Counterfactuals beside DiCE, sampled attributions beside SHAP, and what_if beside the model, on the churn table."""

import time
import warnings
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns
from benchmarks.public_data import telco

CUSTOMERS = 20
NUMBERS = ["tenure", "MonthlyCharges", "TotalCharges"]


def churn() -> tuple[pd.DataFrame, np.ndarray, np.ndarray, Pipeline]:
    """With no gaps and with every level as text, which DiCE needs."""
    table = telco().dropna().reset_index(drop=True)
    X, y = table.drop(columns=["customerID", "Churn"]), (table.Churn == "Yes").to_numpy(int)
    levels = [name for name in X if name not in NUMBERS]
    X[levels] = X[levels].astype(str).astype(object)
    test = np.random.default_rng(0).random(len(X)) < 0.25
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), levels), remainder="passthrough")
    return X, y, test, make_pipeline(encoder, lightgbm.LGBMClassifier(verbose=-1)).fit(X[~test], y[~test])


def from_real_rows(rows: pd.DataFrame, real: pd.DataFrame) -> np.ndarray:
    """Gower's distance from each row to the nearest real one, in columns."""
    levels, ranges = real.columns.difference(NUMBERS), np.ptp(real[NUMBERS].to_numpy(), axis=0)
    real_levels, real_numbers = real[levels].to_numpy(), real[NUMBERS].to_numpy()
    pairs = zip(rows[levels].to_numpy(), rows[NUMBERS].to_numpy(float), strict=True)
    return np.array(
        [((real_levels != own).sum(1) + (abs(real_numbers - numbers) / ranges).sum(1)).min() for own, numbers in pairs]
    )


def contradictions(rows: pd.DataFrame) -> int:
    """How many rows have a service without the line that it needs, or a total that is far from their tenure's."""
    offline = (rows.loc[:, "OnlineSecurity":"StreamingMovies"] == "No internet service").ne(
        rows.InternetService == "No", axis=0
    )
    no_phone = (rows.MultipleLines == "No phone service") != (rows.PhoneService == "No")
    months = rows.TotalCharges.astype(float) / rows.MonthlyCharges.astype(float)
    return int(
        (offline.any(axis=1) | no_phone | ((months - rows.tenure.astype(float)).abs() > 12 + 0.2 * months)).sum()
    )


def counterfactuals(report: Report, count: int) -> None:
    import dice_ml

    X, y, test, model = churn()
    rows, view = np.flatnonzero(test & (model.predict(X) == 1))[:CUSTOMERS].tolist(), fv.explore(model, X, y, test=test)
    data = dice_ml.Data(dataframe=X[~test].assign(y=y[~test]), continuous_features=NUMBERS, outcome_name="y")
    dice = dice_ml.Dice(data, dice_ml.Model(model, backend="sklearn"), method="random")

    def by_dice(row: int) -> pd.DataFrame:
        found = dice.generate_counterfactuals(X.iloc[[row]], count, desired_class=0, random_seed=0)
        return found.cf_examples_list[0].final_cfs_df_sparse[X.columns].astype(X.dtypes)

    searches = {"ours": lambda row: view.counterfactuals(row, k=count).X, "DiCE": by_dice}
    answers, seconds, figures = {name: [] for name in searches}, dict.fromkeys(searches, 0.0), {}
    for row, name in product(rows, searches):  # in turns, so that a slow spell of the machine falls on both
        start = time.process_time()
        answers[name].append(searches[name](row))
        seconds[name] += (time.process_time() - start) / len(rows)
    for name, found in answers.items():
        changed = pd.concat(found, ignore_index=True)
        own = X.iloc[np.repeat(rows, list(map(len, found)))].reset_index(drop=True)
        figures[name] = {
            "found": len(changed),
            "valid": np.mean(model.predict(changed) == 0),
            "columns": (changed != own).sum(axis=1).mean(),
            "distance": from_real_rows(changed, X[~test]).mean(),
            "contradictions": contradictions(changed),
            "seconds": seconds[name],
        }
    print(pd.DataFrame(figures).T, f"\nheld-out rows: distance {from_real_rows(X[test][:300], X[~test]).mean():.3g}")
    ours, theirs, name = figures["ours"], figures["DiCE"], f"{count} counterfactuals"
    report.at_least(f"{name}, share valid", ours["valid"], 1)
    report.at_least(f"{name}, found / DiCE's", ours["found"] / theirs["found"], 1)
    report.at_most(f"{name}, columns changed / DiCE's", ours["columns"] / theirs["columns"], 1)
    report.at_most(f"{name}, distance from real rows / DiCE's", ours["distance"] / theirs["distance"], 1)
    report.at_least(f"{name}, times as fast as DiCE", theirs["seconds"] / ours["seconds"], 5)


def attributions(report: Report) -> None:
    """The exact values are TreeSHAP's against all the training rows, which needs a forest that reads codes."""
    import shap

    X, y, test, _ = churn()
    X = X.apply(lambda cells: cells if cells.name in NUMBERS else pd.factorize(cells)[0]).to_numpy(np.float32)
    forest = RandomForestClassifier(50, max_depth=8, random_state=0).fit(X[~test], y[~test])
    rows, view = np.flatnonzero(test)[:10], fv.explore(forest, X, y, test=test)
    every = shap.maskers.Independent(X[~test], max_samples=len(X))
    exact = shap.TreeExplainer(forest, every).shap_values(X[rows], check_additivity=False)[..., 1]
    permutation = shap.PermutationExplainer(lambda rows: forest.predict_proba(rows)[:, 1], X[~test], seed=0)
    runs = [
        lambda: np.array([view.attribute(int(row)).values for row in rows]),
        lambda: permutation(X[rows], silent=True).values,
    ]
    errors = [np.sqrt(np.mean((run() - exact) ** 2)) for run in runs]
    seconds = np.array(best_in_turns(runs, 2)) / len(rows)
    print(f"error {errors[0]:.2g}, SHAP's {errors[1]:.2g}; {seconds[0]:.3f} s a row, SHAP's {seconds[1]:.3f} s")
    report.at_most("sampled attributions, error / SHAP's", errors[0] / errors[1], 1)
    report.at_most("sampled attributions, time / SHAP's", seconds[0] / seconds[1], 1)


def what_if(report: Report, count: int) -> None:
    X, y, _, model = churn()
    rows = np.resize(np.arange(len(X)), count)
    view, row = fv.explore(model, X.iloc[rows].reset_index(drop=True), y[rows]), X[:1].assign(Contract="Two year")
    ours, own = best_in_turns([lambda: view.what_if(0, {"Contract": "Two year"}), lambda: model.predict(row)], 9)
    print(f"{count:,} rows: what_if {1000 * ours:.0f} ms, predict {1000 * own:.0f} ms")
    report.at_most(f"what_if at {count:,} rows, time / allowed", ours / max(5 * own, own + 0.05), 1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with Report() as report:
        for count in (1, 3):
            counterfactuals(report, count)
        attributions(report)
        for count in (7000, 1_000_000):
            what_if(report, count)
