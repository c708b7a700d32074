"""PyTorch modules of every style, each against its own forward pass."""

import copy

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn
from torch.nn import functional

import featviz_widget as fv
from tests import sent

from .checks import assert_draws

RANDOM = np.random.default_rng(0)
X = torch.tensor(RANDOM.standard_normal((70, 4)), dtype=torch.float32)
IMAGES = torch.tensor(RANDOM.random((70, 1, 8, 8)), dtype=torch.float32)
TOKENS = torch.tensor(RANDOM.integers(1, 20, (70, 6)))
TOKENS[::3, 4:] = 0
BATCH = {"input_ids": TOKENS, "attention_mask": (TOKENS > 0).long()}
SMALL = {"vocab_size": 20, "pad_token_id": 0, "num_labels": 3, "initializer_range": 0.5}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


class Module(nn.Module):
    """Named parts, and a function of them for the forward pass."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = nn.Linear(3, 5), nn.Linear(6, 2)

    def forward(self, a, b):
        return self.head(torch.cat([self.body(a).relu(), b], dim=1))


def network(*tail):
    return nn.Sequential(nn.Linear(4, 6), nn.ReLU(), *tail)


def parameter(*shape):
    return nn.Parameter(torch.randn(shape))


def convolutional(*tail):
    return nn.Sequential(nn.Conv2d(1, 3, 3), nn.BatchNorm2d(3), nn.ReLU(), *tail)


def half_frozen():
    model = network(nn.BatchNorm1d(6), nn.Dropout(0.5), nn.Linear(6, 3))
    model(X).sum().backward()
    model[2].eval()
    return model


def encoder():
    body = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    return Module(
        lambda m, x: m.head(m.body(m.table(x))[:, 0]), table=nn.Embedding(20, 8), body=body, head=nn.Linear(8, 2)
    )


def bert():
    config = transformers.BertConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, **SMALL)
    return transformers.BertForSequenceClassification(config)


def gpt():
    config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=2, bos_token_id=1, eos_token_id=1, **SMALL)
    return transformers.GPT2ForSequenceClassification(config)


MODELS = {
    "logits": (lambda: network(nn.Linear(6, 3)), X, "logits"),
    "one linear layer": (lambda: nn.Linear(4, 2), X, "logits"),
    "no bias": (lambda: network(nn.Linear(6, 12, bias=False)), X, "logits"),
    "softmax": (lambda: network(nn.Linear(6, 3), nn.Softmax(1)), X, "probabilities"),
    "log softmax": (lambda: network(nn.Linear(6, 4), nn.LogSoftmax(1)), X, "log probabilities"),
    "squeezed sigmoid": (lambda: network(nn.Linear(6, 1), nn.Sigmoid(), nn.Flatten(0)), X, "probabilities"),
    "regression": (lambda: network(nn.Linear(6, 1)), X, "values"),
    "temperature": (
        lambda: Module(lambda m, x: m.net(x) / m.t.exp(), net=network(nn.Linear(6, 3)), t=parameter()),
        X,
        "logits",
    ),
    "saturating temperature": (
        lambda: Module(lambda m, x: (m.net(x) * 60).sigmoid(), net=network(nn.Linear(6, 1))),
        X,
        "probabilities",
    ),
    "functional linear": (
        lambda: Module(lambda m, x: functional.linear(x.tanh(), m.w, m.b), w=parameter(3, 4), b=parameter(3)),
        X,
        "logits",
    ),
    "matrix product": (
        lambda: Module(lambda m, x: x.relu() @ m.w + m.b, w=parameter(4, 3), b=parameter(3)),
        X,
        "logits",
    ),
    "cosine head": (
        lambda: Module(
            lambda m, x: 9 * functional.linear(functional.normalize(x), functional.normalize(m.w)), w=parameter(3, 4)
        ),
        X,
        "logits",
    ),
    "weight norm": (lambda: network(nn.utils.parametrizations.weight_norm(nn.Linear(6, 2))), X, "logits"),
    "shared layer": (lambda: Module(lambda m, x: m.f(m.f(x).tanh()), f=nn.Linear(4, 4)), X, "logits"),
    "head made first": (
        lambda: Module(lambda m, x: m.head(m.body(x)), head=nn.Linear(6, 2), body=network(), unused=nn.Linear(2, 2)),
        X,
        "logits",
    ),
    "half frozen, with gradients": (half_frozen, X, "logits"),
    "float64": (lambda: network(nn.Linear(6, 2)).double(), X.double(), "logits"),
    "float16": (lambda: network(nn.Linear(6, 2)).half(), X.half(), "logits"),
    "bfloat16": (lambda: network(nn.Linear(6, 3)).bfloat16(), X.bfloat16(), "logits"),
    "convolution, flattened": (lambda: convolutional(nn.Flatten(), nn.Linear(108, 2)), IMAGES, "logits"),
    "convolution and average pooling": (
        lambda: convolutional(nn.Conv2d(3, 4, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        IMAGES,
        "logits",
    ),
    "recurrent": (
        lambda: Module(
            lambda m, x: m.head(m.body(m.table(x))[0])[:, -1],
            table=nn.Embedding(20, 4),
            body=nn.LSTM(4, 5, batch_first=True),
            head=nn.Linear(5, 3),
        ),
        TOKENS,
        "logits",
    ),
    "transformer": (encoder, TOKENS, "logits"),
    "two inputs": (TwoInputs, (X[:, :3], X[:, 3:]), "logits"),
    "named inputs": (TwoInputs, {"b": X[:, 3:], "a": X[:, :3]}, "logits"),
    "BERT": (bert, BATCH, "logits"),
    "GPT-2": (gpt, BATCH, "logits"),
}


def own_output(model, inputs):
    model = copy.deepcopy(model).eval()
    with torch.no_grad():
        output = model(**inputs) if isinstance(inputs, dict) else model(*inputs if type(inputs) is tuple else [inputs])
    return getattr(output, "logits", output).double().numpy()


def state(model):
    tensors = [*model.state_dict().values(), *(each.grad for each in model.parameters()), torch.get_rng_state()]
    flags = [module.training for module in model.modules()] + [each.requires_grad for each in model.parameters()]
    return [None if each is None else each.tolist() for each in tensors], flags, torch.is_grad_enabled()


@pytest.mark.parametrize("name", MODELS)
def test_the_plot_is_the_modules_own_prediction(name, batches):
    build, inputs, meaning = MODELS[name]
    model = build()
    own, before = own_output(model, inputs), state(model)
    view = fv.explore(model, inputs, task="regression" if meaning == "values" else None)
    assert_draws(view, own, meaning, 2e-2 if "16" in name else 1e-4)
    assert state(model) == before


def test_a_module_that_flattens_with_view_gets_images_in_the_usual_order(batches):
    model = Module(lambda m, x: m.head(m.body(x).view(len(x), -1)), body=convolutional(), head=nn.Linear(108, 3))
    assert_draws(fv.explore(model, IMAGES), own_output(model, IMAGES), "logits")


def test_a_data_set_of_dicts_feeds_a_model_that_takes_one_tensor():
    model = network(nn.Linear(6, 3))
    loader = torch.utils.data.DataLoader([{"image": row, "label": 1} for row in X], 16)
    assert_draws(fv.explore(model, loader), own_output(model, X), "logits")


HEADLESS = {
    "ends in ReLU": (lambda: network(nn.Linear(6, 2), nn.ReLU()), X),
    "a maximum": (lambda: convolutional(nn.Conv2d(3, 2, 1), nn.AdaptiveMaxPool2d(1), nn.Flatten()).eval(), IMAGES),
    "prototypes": (lambda: Module(lambda m, x: -torch.cdist(x, m.centres), centres=parameter(5, 4)), X),
    "quantised": (lambda: torch.ao.quantization.quantize_dynamic(network(nn.Linear(6, 3)), {nn.Linear}), X),
    "script": (lambda: torch.jit.script(network(nn.Linear(6, 3))), X),
    "exported": (lambda: torch.export.export(network(nn.Linear(6, 3)), (X,), dynamic_shapes=[{0: ANY}]).module(), X),
}
ANY = torch.export.Dim.DYNAMIC


@pytest.mark.filterwarnings("ignore:.*(deprecated|quantiz)")
@pytest.mark.parametrize("case", HEADLESS)
def test_a_module_without_a_linear_head_is_drawn_from_its_own_scores(case):
    build, inputs = HEADLESS[case]
    model = build()
    assert_draws(fv.explore(model, inputs), model(inputs).detach(), "logits")


def test_a_module_that_gives_labels_is_drawn_from_them():
    model = Module(lambda m, x: (x[:, :3] + m.shift).argmax(1), shift=parameter(3))
    view = fv.explore(model, X)
    assert_array_equal(view.predict_at(view.coords), model(X))


REFUSED = {
    "different outputs": lambda: Module(lambda m, x: m.f(functional.dropout(x)), f=nn.Linear(4, 2)),
    "look like an embedding": lambda: network(nn.Linear(6, 128), nn.ReLU()),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_module_without_usable_scores_is_refused_with_the_cause(cause):
    model = REFUSED[cause]()
    before = state(model)
    with pytest.raises(fv.UnsupportedModelError, match=f"{cause}.*explore_embeddings"):
        fv.explore(model, X)
    assert state(model) == before


def test_several_outputs_are_classes_unless_the_labels_or_the_task_say_otherwise():
    model = network(nn.Linear(6, 2))
    own = own_output(model, X)
    assert_draws(fv.explore(model, X, X[:, 0] > 0), own, "logits")
    assert_draws(fv.explore(model, X, X[:, :2], output=1), own[:, 1], "values")
    assert_draws(fv.explore(model, X, task="regression"), own[:, 0], "values")
    assert_draws(fv.explore(model, X, (X[:, :2] > 0).float(), output=1), own[:, 1], "logits")


def test_layer_picks_one_of_two_heads():
    model = Module(lambda m, x: (m.a(x.tanh()), m.b(x.relu())), a=nn.Linear(4, 2), b=nn.Linear(4, 2))
    assert_draws(fv.explore(model, X, layer="b"), model(X)[1].detach(), "logits")
    assert_draws(fv.explore(model, X, layer=model.a), model(X)[0].detach(), "logits")


def test_recording_in_a_training_loop_follows_the_model_and_does_not_change_training():
    y = (X[:, 0] > 0).long()

    def train(watched):
        torch.manual_seed(1)
        model = network(nn.BatchNorm1d(6), nn.Dropout(0.3), nn.Linear(6, 2))
        loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(X, y), 16, shuffle=True)
        optimiser = torch.optim.SGD(model.parameters(), 0.1)
        view = fv.explore(model, loader) if watched else None
        for _ in range(3):
            for inputs, labels in loader:
                optimiser.zero_grad()
                (loss := functional.cross_entropy(model(inputs), labels)).backward()
                optimiser.step()
            if view:
                view.record(loss=loss)
        return model, view

    (plain, _), (model, view) = train(False), train(True)
    assert state(model)[0][:-1] == state(plain)[0][:-1]
    assert view.epochs == [0, 1, 2, 3]
    view.selection = np.arange(70)
    assert_draws(view, own_output(model, view.selected.X), "logits")


def test_a_pretrained_sentiment_model_is_drawn_with_its_sentences_and_class_names():
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    sentences = [
        "A joy from start to finish.",
        "Dull, and far too long.",
        "I loved it.",
        "Not worth the ticket at all.",
    ]
    batch = transformers.AutoTokenizer.from_pretrained(name)(sentences, padding=True, return_tensors="pt")
    view = fv.explore(model, batch, ["POSITIVE", "NEGATIVE"] * 2, display=sentences)
    assert_allclose(view.coords[:, 0], np.diff(own_output(model, dict(batch)))[:, 0], atol=1e-3)
    assert_array_equal(view.predictions, ["POSITIVE", "NEGATIVE"] * 2)
    assert sent(view, "rows")["json"]["previews"]["texts"] == sentences
    view.selection = [1]
    assert torch.equal(view.selected.X["input_ids"], batch["input_ids"][1:2])
