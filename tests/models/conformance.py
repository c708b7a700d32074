"""What each library's user would do with a model: build it, call it, and train it further."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit, softmax

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.standard_normal((48, 4)).astype(np.float32)
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c", "d"])
Y = (ROWS[:, 0] + 0.5 * RANDOM.standard_normal(48) > 0).astype(int)
WORDS = ["good", "bad", "film", "long", "dull", "fine", "a", "very"]
TEXTS = [" ".join(RANDOM.choice(WORDS, RANDOM.integers(1, 14))) for _ in range(48)]
PICTURES = [Image.fromarray(RANDOM.integers(0, 256, (20 + row, 30, 3), np.uint8)) for row in range(8)]


@dataclass
class Case:
    model: Any
    X: Any
    probabilities: np.ndarray  # (rows, classes), from the model's own entry point
    scores: np.ndarray | None = None  # what an attribution adds up to, for each class; None for its probability
    labels: np.ndarray | None = None  # where they are not the likeliest class's number
    train: Callable[[], Any] | None = None  # trains it further, and returns what came of that
    options: dict = field(default_factory=dict)


def of_logits(model, X, logits, **more):
    logits = np.asarray(logits, float).reshape(len(logits), -1)
    if logits.shape[1] > 2:
        return Case(model, X, softmax(logits, axis=1), logits, **more)
    lead = logits if logits.shape[1] == 1 else np.diff(logits)
    return Case(model, X, expit(np.hstack([-lead, lead])), np.hstack([lead, lead]), **more)


def of_probabilities(model, X, chances, **more):
    """A black box's attribution adds up to the logit of its probabilities."""
    return of_logits(model, X, np.log(chances), **more)


def estimator(model, X=ROWS, has_logits=True):
    chances = model.fit(X, Y).predict_proba(X)
    lead = np.log(chances[:, [1]] / chances[:, [0]]) if has_logits else None

    def train():
        return (model.partial_fit if hasattr(model, "partial_fit") else model.fit)(X, Y).predict_proba(X)

    return Case(model, X, chances, None if lead is None else np.hstack([lead, lead]), model.predict(X).ravel(), train)


def function(X=ROWS):
    def predict(rows):
        return expit(np.asarray(rows)[:, 0] ** 3)

    return of_probabilities(
        predict, X, np.column_stack([1 - predict(X), predict(X)]), options={"task": "classification"}
    )


def native_booster(library):
    module = __import__(library)
    if library == "xgboost":
        model = module.train({"objective": "binary:logistic", "nthread": 1}, module.DMatrix(FRAME, Y), 5)
        return of_logits(model, FRAME, model.predict(module.DMatrix(FRAME), output_margin=True))
    model = module.train({"objective": "binary", "verbose": -1, "min_data": 5}, module.Dataset(FRAME, Y), 5)
    return of_logits(model, FRAME, model.predict(FRAME, raw_score=True))


def module(held=lambda rows: rows, export=None):
    """With dropout, batch normalisation and a shuffling loader, so that any trace of ours shows in its training."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout(), nn.Linear(8, 2))
    rows = torch.tensor(ROWS)
    with torch.no_grad():
        logits = model.eval()(rows)
    if export:
        return of_probabilities(
            export(nn.Sequential(model, nn.Softmax(1)).eval(), rows),
            ROWS,
            softmax(logits, axis=1),
            options={"task": "classification"},
        )
    model.train()
    X = held(rows)

    def train():
        optimiser = torch.optim.SGD(model.parameters(), 0.1)
        own = list(zip(rows, torch.tensor(Y), strict=True))
        is_loader = isinstance(X, torch.utils.data.DataLoader)
        for batch, labels in X if is_loader else torch.utils.data.DataLoader(own, 16, shuffle=True):
            nn.functional.cross_entropy(model(batch), labels).backward()
            optimiser.step()
        return torch.cat([each.ravel().float() for each in model.state_dict().values()])

    return of_logits(model, X, logits, train=train)


def torch_data(rows, batch=None):
    import torch

    data = torch.utils.data.TensorDataset(rows, torch.tensor(Y))
    return torch.utils.data.DataLoader(data, batch) if batch else data


def onnx_session(rows):
    import onnx
    import onnxruntime
    from onnx import helper

    weights = onnx.numpy_helper.from_array(np.eye(4, 2, dtype=np.float32), "w")
    ends = [helper.make_tensor_value_info(name, 1, ["rows", size]) for name, size in (("x", 4), ("p", 2))]
    nodes = [helper.make_node("MatMul", ["x", "w"], ["z"]), helper.make_node("Softmax", ["z"], ["p"])]
    graph = helper.make_graph(nodes, "model", ends[:1], ends[1:], [weights])
    saved = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    session = onnxruntime.InferenceSession(saved.SerializeToString())
    return of_probabilities(session, rows, session.run(None, {"x": rows})[0])


def keras_model(held=lambda rows: rows):
    import keras

    keras.utils.set_random_seed(0)
    layers = [keras.layers.Dense(8, "tanh"), keras.layers.BatchNormalization(), keras.layers.Dropout(0.5)]
    model = keras.Sequential([keras.Input((4,)), *layers, keras.layers.Dense(1)])
    model.compile("sgd", keras.losses.BinaryCrossentropy(from_logits=True))

    def train():
        model.fit(ROWS, Y, batch_size=16, verbose=0)
        return np.concatenate([each.ravel() for each in model.get_weights()])

    return of_logits(model, X := held(ROWS), model.predict(X, verbose=0), train=train)


def tf_data(rows):
    import tensorflow as tf

    return tf.data.Dataset.from_tensor_slices((rows, Y)).batch(10)


def tiny_transformer(kind, task="SequenceClassification", **tokenizer_options):
    import torch
    import transformers

    torch.manual_seed(0)
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    tokenizer = transformers.BertTokenizer(vocabulary, model_max_length=32, **tokenizer_options)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(kind, vocab_size=13, initializer_range=0.5, pad_token_id=0, **sizes)
    return getattr(transformers, f"AutoModelFor{task}").from_config(config).eval(), tokenizer


def pretrained(name, task=None):
    import transformers

    kind = getattr(transformers, f"AutoModelFor{task}" if task else "AutoModel")
    return kind.from_pretrained(name).eval(), transformers.AutoTokenizer.from_pretrained(name)


def next_logits(model, tokenizer, prompts, **options):
    """Of every token, by one step of the model's own `generate`."""
    import torch

    step = {"max_new_tokens": 1, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}
    inputs = (tokenizer(each, return_tensors="pt", return_token_type_ids=False, **options) for each in prompts)
    return torch.cat([model.generate(**each, **step, pad_token_id=0).logits[0] for each in inputs])


def answering(model, tokenizer):
    answers, prompts = WORDS[:3], TEXTS[:6]
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    logits = next_logits(model, tokenizer, prompts)[
        :, [tokenizer.encode(each, add_special_tokens=False)[0] for each in answers]
    ]
    labels = np.array(answers)[logits.argmax(1)]
    return of_logits(model, prompts, logits, labels=labels, options={"transform": tokenizer, "answers": answers})


def word_logits(model, tokenizer, sentences):
    import torch

    found = []
    for words in sentences:
        tokens = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            found.append(model(**tokens).logits[0, [tokens.word_ids().index(word) for word in range(len(words))]])
    return torch.cat(found).numpy()


def tagging(model, tokenizer):
    sentences = [text.split() for text in ("Wolfgang Amadeus flew to Ouagadougou .", "we like paris", "IBM , again")]
    logits = word_logits(model, tokenizer, sentences)
    labels = np.array([model.config.id2label[code] for code in logits.argmax(1)])
    return replace(of_logits(model, sentences, logits, labels=labels, options={"transform": tokenizer}), scores=None)


def with_tokenizer(model, tokenizer, held=list):
    import torch

    with torch.no_grad():
        logits = torch.cat([model(**tokenizer(text, return_tensors="pt")).logits for text in TEXTS])

    def train():
        model.train()(**tokenizer(TEXTS[0], return_tensors="pt"), labels=torch.tensor([1])).loss.backward()
        return torch.cat([each.grad.ravel() for each in model.parameters() if each.grad is not None])

    return of_logits(model, held(TEXTS), logits, train=train, options={"transform": tokenizer})


def pipeline(task, X, model, **parts):
    import transformers

    own = transformers.pipeline(task, model, device="cpu", **parts)
    logits = np.concatenate([own.forward(own.preprocess(row))["logits"] for row in X])
    labels = np.array([each["label"] for each in np.ravel(own(X, top_k=1))])
    return of_logits(own, X, logits, labels=labels)


def timm_model(name, folder):
    import torch

    timm = pytest.importorskip("timm")  # its torchvision has no build for the CPU-only PyTorch that is pinned
    model = timm.create_model(name, pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    for number, picture in enumerate(PICTURES):
        picture.save(folder / f"{number}.png")
    with torch.no_grad():
        return of_logits(model, folder, model(torch.stack([transform(picture) for picture in PICTURES])))
