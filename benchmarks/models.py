"""What opening a booster, a text pipeline and a folder of images costs, beside each model's own prediction."""

import tempfile
import tracemalloc
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import torch
import transformers
import xgboost
from PIL import Image
from sklearn.datasets import make_classification

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns


def boosters(report: Report) -> None:
    X, y = make_classification(100_000, 30, n_informative=12, random_state=0)
    for model in (
        xgboost.XGBClassifier(n_estimators=300),
        lightgbm.LGBMClassifier(n_estimators=300, verbose=-1),
        catboost.CatBoostClassifier(iterations=300, verbose=0, allow_writing_files=False),
    ):
        model.fit(X[:20_000], y[:20_000])
        ours, own = best_in_turns([lambda m=model: fv.explore(m, X, y).close(), lambda m=model: m.predict(X)], 3)
        report.at_most(f"{type(model).__name__}, over predict ({ours:.2f} s, {own:.2f} s)", ours / own, 5)


def text(report: Report) -> None:
    pipeline = transformers.pipeline(model="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    random, words = np.random.default_rng(0), "the film is a very dull but moving story and never clever".split()  # noqa: SIM905
    texts = [" ".join(random.choice(words, random.integers(5, 30))) for _ in range(512)]
    runs = [lambda: fv.explore(pipeline, texts).close(), lambda: pipeline(texts, batch_size=32)]
    ours, own = best_in_turns(runs, 2)
    report.at_most(f"a text pipeline, over its batched call ({ours:.1f} s, {own:.1f} s)", ours / own, 1.2)


def files(report: Report, count: int = 20_000, side: int = 128) -> None:
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 64, 16, 16), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(64, 2)
    )
    with tempfile.TemporaryDirectory() as folder:
        for number, colour in enumerate(np.random.default_rng(0).integers(0, 256, (count, 3)).tolist()):
            Image.new("RGB", (side, side), tuple(colour)).save(Path(folder, f"{number}.jpg"))
        tracemalloc.start()
        fv.explore(model, folder)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    name = f"{count:,} image files, the most memory in NumPy and Python ({peak >> 20} MiB) over their pixels"
    report.at_most(name, peak / (count * side * side * 3), 0.25)


if __name__ == "__main__":
    with Report() as report:
        for part in (boosters, text, files):
            part(report)
