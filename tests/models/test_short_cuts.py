"""However the rows are batched for speed, a network's view shows what its own entry point gives."""

import copy

import datasets
import keras
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sentence_transformers import CrossEncoder
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import featviz_widget as fv
from tests import state_of

from .checks import assert_draws
from .test_hugging_face import SMALL, TEXTS, TOKENIZER, VOCABULARY, bert

SHARED = {"vocab_size": len(VOCABULARY), "max_position_embeddings": 32, "initializer_range": 0.5, "num_labels": 3}
OTHERS = TEXTS[::-1]
X = np.random.default_rng(0).standard_normal((800, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def _seed():
    keras.utils.set_random_seed(0)
    torch.manual_seed(0)


def encoder(**options):
    return transformers.BertForSequenceClassification(transformers.BertConfig(**SMALL | SHARED | options)).eval()


def decoder(pad_id):
    config = transformers.GPT2Config(**SMALL | SHARED, bos_token_id=2, eos_token_id=3, pad_token_id=pad_id)
    return transformers.GPT2ForSequenceClassification(config).eval()


def fourier():
    """It mixes all positions, and reads no mask."""
    config = transformers.FNetConfig(hidden_size=16, num_hidden_layers=1, intermediate_size=16, **SHARED)
    return transformers.FNetForSequenceClassification(config).eval()


def headless():
    model = fourier()
    model.classifier = nn.Sequential(model.classifier, nn.Softsign())
    return model


def pipeline_of(model, tokenizer=TOKENIZER, **options):
    return transformers.pipeline("text-classification", model, tokenizer=tokenizer, device="cpu", **options)


def alone(model, *columns):
    with torch.no_grad():
        inputs = (TOKENIZER(*row, truncation=True, return_tensors="pt") for row in zip(*columns, strict=True))
        return torch.cat([model(**each).logits for each in inputs])


def assert_reports(view, pipeline, own):
    names = pipeline.model.config.id2label
    assert [names.get(each, each) for each in view.predictions.tolist()] == [each["label"] for each in own]
    assert_allclose(view.to_frame().confidence, [each["score"] for each in own], atol=1e-4)


TEXT_MODELS = {
    "an encoder": encoder,
    "a decoder": lambda: decoder(0),
    "a decoder with another pad id than its tokenizer": lambda: decoder(1),
    "a decoder with no pad id": lambda: decoder(None),
    "no mask": fourier,
    "no mask and no head": headless,
}


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("name", TEXT_MODELS)
def test_padding_never_changes_a_texts_prediction(name, side):
    model, tokenizer = TEXT_MODELS[name](), copy.deepcopy(TOKENIZER)
    tokenizer.padding_side, config = side, model.config.to_dict()
    pipeline = pipeline_of(model, tokenizer)
    for view in (fv.explore(pipeline, TEXTS), fv.explore(model, TEXTS, transform=tokenizer)):
        assert_reports(view, pipeline, pipeline(TEXTS))
        view.add(OTHERS)
        assert_reports(view, pipeline, pipeline(TEXTS + OTHERS))
        view.record()
        assert_reports(view, pipeline, pipeline(TEXTS + OTHERS))
    assert model.config.to_dict() == config


def test_a_pipelines_own_batches_are_kept():
    pipeline = pipeline_of(fourier(), batch_size=2)
    assert_reports(fv.explore(pipeline, TEXTS + OTHERS), pipeline, pipeline(TEXTS + OTHERS))


def test_padding_never_changes_a_layer_or_an_attribution():
    model = fourier()
    view = fv.explore(pipeline_of(model), TEXTS)
    attribution = view.attribute(3)
    assert_allclose(attribution.base + attribution.values.sum(), alone(model, TEXTS[3:4]).max(), atol=1e-3)
    view.embedding = "fnet.encoder"
    with torch.no_grad():
        own = [model.fnet(TOKENIZER(text, return_tensors="pt").input_ids)[0][0].mean(0) for text in TEXTS]
    assert_allclose(state_of(view).embedded.features, torch.stack(own), atol=1e-4)


def test_texts_are_not_run_one_by_one_where_batches_give_the_same():
    model, sizes = encoder(), []
    model.classifier.register_forward_hook(lambda _, __, logits: sizes.append(len(logits)))
    fv.explore(pipeline_of(model), TEXTS * 10)
    assert len(sizes) < 30


@pytest.mark.parametrize("build", [fourier, lambda: decoder(1), encoder])
@pytest.mark.parametrize("size", [2, 16])
def test_a_loaders_batches_reach_the_model_with_their_own_padding(build, size):
    model = build()
    loader = DataLoader(TEXTS, size, collate_fn=lambda texts: TOKENIZER(texts, padding=True, return_tensors="pt"))
    with torch.no_grad():
        own = torch.cat([model(**batch).logits for batch in loader])
    view = fv.explore(model, loader)
    assert_draws(view, own, "logits")
    view.add(loader)
    view.record()
    assert_draws(view, torch.cat([own, own]), "logits")


def test_a_model_that_reads_its_whole_batch_gets_the_loaders_batches():
    model = nn.Sequential(nn.BatchNorm1d(4, track_running_stats=False), nn.Linear(4, 3)).eval()
    loader = DataLoader(TensorDataset(torch.tensor(X)), 8)
    with torch.no_grad():
        assert_draws(fv.explore(model, loader), torch.cat([model(rows) for (rows,) in loader]), "logits")


@pytest.mark.parametrize("labels", [2, 3])
def test_a_pipelines_own_function_gives_the_probabilities(labels):
    pipeline = pipeline_of(encoder(num_labels=labels), function_to_apply="sigmoid")
    view = fv.explore(pipeline, TEXTS)
    view.add(OTHERS[:3])
    assert_reports(view, pipeline, pipeline(TEXTS + OTHERS[:3]))


def test_sigmoids_that_round_to_one_give_the_pipelines_own_label():
    pipeline = pipeline_of(encoder(), function_to_apply="sigmoid")
    pipeline.model.classifier.bias.data += 40
    assert_reports(fv.explore(pipeline, TEXTS), pipeline, pipeline(TEXTS))


def test_a_pipelines_own_steps_are_followed():
    class Custom(transformers.TextClassificationPipeline):
        def __call__(self, texts, **options):
            return super().__call__([text.replace("good", "bad") for text in texts], **options)

        def preprocess(self, text, **options):
            return super().preprocess(f"very {text}", **options)

        def postprocess(self, outputs, **options):
            return super().postprocess({"logits": outputs["logits"] / 3}, **options)

    pipeline = Custom(model=encoder(), tokenizer=TOKENIZER)
    assert_reports(fv.explore(pipeline, TEXTS), pipeline, pipeline(TEXTS))


def test_a_pipeline_with_a_rule_of_its_own_is_refused():
    class Cautious(transformers.TextClassificationPipeline):
        def postprocess(self, outputs, **options):
            return {"label": "unsure", "score": 0.5}

    with pytest.raises(fv.UnsupportedModelError, match="This Cautious"):
        fv.explore(Cautious(model=encoder(), tokenizer=TOKENIZER), TEXTS)


def test_a_text_is_cut_only_where_the_pipeline_could_not_read_it():
    texts = [*TEXTS, "good film " * 10, "very dull " * 99]
    for limit in (8, 10**30):
        pipeline = pipeline_of(encoder(), transformers.BertTokenizer(VOCABULARY, model_max_length=limit))
        assert_reports(fv.explore(pipeline, texts), pipeline, pipeline(texts, truncation=True, max_length=32))


PAIRS = list(zip(TEXTS, OTHERS, strict=True))
NAMED_PAIRS = [{"text": text, "text_pair": other} for text, other in PAIRS]


@pytest.mark.parametrize("kind", [list, pd.DataFrame, datasets.Dataset.from_list, lambda _: PAIRS])
def test_both_texts_of_a_pair_are_read(kind):
    model = encoder()
    for view in (
        fv.explore(model, kind(NAMED_PAIRS), transform=TOKENIZER),
        fv.explore(pipeline_of(model), kind(NAMED_PAIRS)),
    ):
        assert_draws(view, alone(model, TEXTS, OTHERS), "logits")


@pytest.mark.parametrize("kind", [pd.DataFrame, datasets.Dataset.from_dict])
def test_several_columns_of_text_are_refused_with_a_line_that_works(kind):
    model, data = encoder(), kind({"question": TEXTS, "sentence": OTHERS})
    with pytest.raises(ValueError, match=r"list\(zip\(X\['question'\], X\['sentence'\]\)\)"):
        fv.explore(model, data, transform=TOKENIZER)
    pairs = list(zip(data["question"], data["sentence"], strict=True))
    assert_draws(fv.explore(model, pairs, transform=TOKENIZER), alone(model, TEXTS, OTHERS), "logits")
    assert_draws(fv.explore(pipeline_of(model), data["sentence"]), alone(model, OTHERS), "logits")


def test_a_data_sets_pixel_values_are_read_beside_its_pictures():
    model = transformers.ViTForImageClassification(transformers.ViTConfig(image_size=8, patch_size=4, **SMALL)).eval()
    pixels = torch.randn(12, 3, 8, 8)
    data = datasets.Dataset.from_dict({"image": [Image.new("RGB", (8, 8))] * 12, "pixel_values": pixels})
    assert_draws(fv.explore(model, data), model(pixels).logits.detach(), "logits")


def test_a_cross_encoder_is_asked_by_predict_and_stays_in_training_mode(tmp_path):
    bert().save_pretrained(tmp_path)
    TOKENIZER.save_pretrained(tmp_path)
    model = CrossEncoder(str(tmp_path), device="cpu").train()
    view = fv.explore(model, PAIRS)
    assert all(module.training for module in model.modules())
    assert_array_equal(view.predictions, model.predict(PAIRS).argmax(axis=1))


def test_a_model_that_was_made_in_inference_mode():
    with torch.inference_mode():
        model = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 3)).eval()
        own = model(torch.tensor(X))
    assert_draws(fv.explore(model, X), own, "logits")


def test_pixels_are_never_cast_for_a_model_that_takes_floats():
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 3))
    pixels = np.random.default_rng(0).integers(0, 256, (20, 8, 8), np.uint8)
    for rows in (pixels, torch.tensor(pixels), pixels.reshape(20, 64), pixels.reshape(20, 64).astype(int)):
        with pytest.raises(ValueError, match=r"takes floats.*transform=lambda row: row / 255"):
            fv.explore(model, rows)
    view = fv.explore(model, pixels, transform=lambda row: row / 255)
    assert_draws(view, model(torch.tensor(pixels) / 255).detach(), "logits")


def test_whole_numbers_reach_a_model_in_their_own_type():
    class Scaling(nn.Linear):
        def forward(self, sound):
            return super().forward(sound / torch.iinfo(sound.dtype).max)

    class KerasScaling(keras.Model):
        def __init__(self):
            super().__init__()
            self.head = keras.layers.Dense(3, "softmax")

        def call(self, pixels):
            return self.head(keras.ops.cast(pixels, "float32") / (255 if "uint8" in str(pixels.dtype) else 1))

    model, sound = Scaling(4, 3), torch.tensor(X * 5000).short()
    assert_draws(fv.explore(model, sound), model(sound).detach(), "logits")
    model, pixels = KerasScaling(), np.abs(X * 50).astype(np.uint8)
    assert_draws(fv.explore(model, pixels), model.predict(pixels, verbose=0), "probabilities")


class Mirrored(keras.Sequential):
    def predict_step(self, data):
        return super().predict_step(-data)


class Averaged(keras.Sequential):
    def predict_step(self, data):
        return (super().predict_step(data) + super().predict_step(-data / 2)) / 2


class Centred(keras.Sequential):
    """It depends on the size of `predict`'s batches."""

    def predict_step(self, data):
        return super().predict_step(data - keras.ops.mean(data, axis=0))


class OwnPredict(keras.Sequential):
    def predict(self, rows, verbose=0):
        return super().predict(rows + 1, verbose=verbose)


@pytest.mark.parametrize("kind", [Mirrored, Averaged, Centred, OwnPredict])
def test_a_keras_models_own_way_to_predict_is_followed(kind, batches):
    model = kind([keras.Input((4,)), keras.layers.Dense(6, "relu"), keras.layers.Dense(3, "softmax")])
    assert_draws(fv.explore(model, X), model.predict(X, verbose=0), "probabilities")
