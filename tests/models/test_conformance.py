"""Every family of models, and every form of input, against the model's own entry point.

A new family joins with a line in `CASES`, which is given a folder and returns a `Case`.
"""

import catboost
import datasets
import lightgbm
import pandas as pd
import polars as pl
import pytest
import torch
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featviz_widget as fv

from . import conformance as own
from .conformance import FRAME, PICTURES, ROWS, TEXTS

CAT = {"iterations": 5, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

CASES = {
    "linear, array": lambda _: own.estimator(SGDClassifier("log_loss", alpha=1, random_state=0)),
    "linear, sparse": lambda _: own.estimator(LogisticRegression(), sparse.csr_matrix(ROWS)),
    "pipeline, pandas": lambda _: own.estimator(make_pipeline(StandardScaler(), LogisticRegression()), FRAME),
    "pipeline, polars": lambda _: own.estimator(
        make_pipeline(StandardScaler(), LogisticRegression()), pl.from_pandas(FRAME)
    ),
    "pipeline, texts": lambda _: own.estimator(make_pipeline(TfidfVectorizer(), LogisticRegression()), TEXTS),
    "perceptron": lambda _: own.estimator(MLPClassifier(8, "tanh", max_iter=20, random_state=0)),
    "forest": lambda _: own.estimator(RandomForestClassifier(5, random_state=0), has_logits=False),
    "boosting": lambda _: own.estimator(GradientBoostingClassifier(n_estimators=5, random_state=0)),
    "neighbours, lists": lambda _: own.estimator(KNeighborsClassifier(), ROWS.tolist(), has_logits=False),
    "function": lambda _: own.function(),
    "xgboost": lambda _: own.estimator(xgboost.XGBClassifier(n_estimators=5, n_jobs=1), FRAME),
    "xgboost, native": lambda _: own.native_booster("xgboost"),
    "lightgbm": lambda _: own.estimator(
        lightgbm.LGBMClassifier(n_estimators=5, min_child_samples=5, verbose=-1), FRAME
    ),
    "lightgbm, native": lambda _: own.native_booster("lightgbm"),
    "catboost": lambda _: own.estimator(catboost.CatBoostClassifier(**CAT), FRAME),
    "torch, tensor": lambda _: own.module(),
    "torch, array": lambda _: own.module(lambda rows: rows.numpy()),
    "torch, data set": lambda _: own.module(own.torch_data),
    "torch, loader": lambda _: own.module(lambda rows: own.torch_data(rows, 10)),
    "torch, exported": lambda _: own.module(export=lambda model, rows: torch.export.export(model, (rows,))),
    "onnx": lambda _: own.onnx_session(ROWS),
    "keras, array": lambda _: own.keras_model(),
    "keras, tf.data": lambda _: own.keras_model(own.tf_data),
    "bert, strings": lambda _: own.with_tokenizer(*own.tiny_transformer("bert")),
    "bert, series": lambda _: own.with_tokenizer(*own.tiny_transformer("bert"), pd.Series),
    "bert, data set": lambda _: own.with_tokenizer(
        *own.tiny_transformer("bert"), lambda texts: datasets.Dataset.from_dict({"text": texts})
    ),
    "gpt-2, padded on the left": lambda _: own.with_tokenizer(*own.tiny_transformer("gpt2", padding_side="left")),
    "pretrained text pipeline": lambda _: own.pipeline("text-classification", TEXTS[:12], SENTIMENT),
    "pretrained image pipeline": lambda _: own.pipeline("image-classification", PICTURES[:3], "microsoft/resnet-50"),
    "gpt-2, answers": lambda _: own.answering(*own.tiny_transformer("gpt2", "CausalLM", padding_side="left")),
    "pretrained causal model": lambda _: own.answering(*own.pretrained("distilbert/distilgpt2", "CausalLM")),
    "pretrained encoder-decoder": lambda _: own.answering(*own.pretrained("google/flan-t5-small", "Seq2SeqLM")),
    "pretrained tagger": lambda _: own.tagging(*own.pretrained("dslim/bert-base-NER", "TokenClassification")),
    "pretrained timm, folder": lambda folder: own.timm_model("resnet18.a1_in1k", folder),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_view_shows_what_the_model_says_and_leaves_its_training_alone(name, tmp_path):
    case = CASES[name](tmp_path)
    untouched = case.train and case.train()
    case = CASES[name](tmp_path) if case.train else case

    view, codes = fv.explore(case.model, case.X, **case.options), case.probabilities.argmax(axis=1)
    assert_array_equal(view.predictions, codes if case.labels is None else case.labels)
    assert_allclose(view.to_frame().confidence, case.probabilities.max(axis=1), atol=1e-4)

    if "tagger" in name:
        with pytest.raises(ValueError, match="one word"):
            view.attribute(1)
    else:
        shares, scores = view.attribute(1), case.scores
        expected = case.probabilities[1, -1] if scores is None else scores[1, codes[1]]
        assert shares.base + shares.values.sum() == pytest.approx(expected, rel=0.02, abs=0.02)

    if case.train:
        view.record()
        assert_array_equal(case.train(), untouched)
