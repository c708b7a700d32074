"""Made-up customers, with columns that depend on each other, and models of whether they leave."""

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def customers(count, seed=0):
    random = np.random.default_rng(seed)
    internet, months = random.choice(["fibre", "dsl", "none"], count), random.integers(1, 73, count)
    X = pd.DataFrame(
        {
            "plan": random.choice(["monthly", "one year", "two years"], count, p=[0.5, 0.3, 0.2]),
            "internet": internet,
            "support": np.where(internet == "none", "no internet", random.choice(["yes", "no"], count)),
            "senior": (random.random(count) < 0.2).astype(int),
            "months": months,
            "paid": (months * random.uniform(45, 55, count)).round(2),
            "calls": np.where(random.random(count) < 0.05, np.nan, random.gamma(2, 2, count).round(1)),
        }
    )
    risk = 1.5 * (X.plan == "monthly") - 2 * (X.support == "yes") - X.months / 20 + X.senior + X.calls.fillna(4) / 4
    return X.set_axis(X.index + 100_000), np.where(risk + random.logistic(0, 0.7, count) > 0, "yes", "no")


def pipeline(last):
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["plan", "internet", "support"]
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), ["senior", "months", "paid", "calls"]
    return make_pipeline(make_column_transformer(levels, numbers), last)


X, Y = customers(1600)
TEST = np.arange(len(X)) >= 1000
BOOSTER = pipeline(lightgbm.LGBMClassifier(n_estimators=30, verbose=-1)).fit(X[~TEST], Y[~TEST])
