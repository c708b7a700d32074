"""Hugging Face's models, pipelines and data sets, and the trainers, against their own predictions."""

import datasets
import lightning
import numpy as np
import peft
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import nn

import featviz_widget as fv
from tests import state_of
from tests.models.checks import assert_draws

WORDS = ["good", "bad", "film", "long", "dull", "fine", "a", "very"]
RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(WORDS, RANDOM.integers(1, 12))) for _ in range(40)]
Y = [int("good" in text) for text in TEXTS]
NAMES = {"id2label": {0: "NEGATIVE", 1: "POSITIVE"}, "initializer_range": 1.0}
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
VOCABULARY = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
TOKENIZER = transformers.BertTokenizer(VOCABULARY, model_max_length=32)


def bert():
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(VOCABULARY), max_position_embeddings=32, **SMALL, **NAMES)
    return transformers.BertForSequenceClassification(config).eval()


def logits(model, texts=TEXTS):
    with torch.no_grad():
        return model(**TOKENIZER(texts, padding=True, truncation=True, return_tensors="pt")).logits


def labelled(names=("NEGATIVE", "POSITIVE")):
    data = datasets.Dataset.from_dict({"text": TEXTS, "label": Y, "idx": range(100, 140)})
    return data.cast_column("label", datasets.ClassLabel(names=list(names)))


def test_a_text_pipeline_on_raw_strings():
    pipeline, texts = transformers.pipeline("text-classification", bert(), tokenizer=TOKENIZER), [*TEXTS, "long " * 99]
    view, own = fv.explore(pipeline, texts), pipeline(texts, truncation=True)
    assert view.predictions.tolist() == [each["label"] for each in own]
    view.selection = range(41)
    assert_allclose(view.selected.to_frame().probability, [each["score"] for each in own], atol=1e-4)
    assert texts == view.selected.X
    with pytest.warns(UserWarning, match="1 row"):
        assert fv.explore(pipeline, [None, *TEXTS]).predictions.tolist() == [None, *view.predictions[:40]]
    with pytest.raises(ValueError, match="reads text, but X is an array of float64"):
        fv.explore(pipeline, np.eye(3))


def test_a_model_with_its_tokenizer_or_any_function():
    model = bert()
    for transform in (TOKENIZER, lambda text: TOKENIZER(text, return_tensors="pt")):
        view = fv.explore(model, TEXTS, Y, transform=transform)
        assert_draws(view, logits(model), "logits")
    view.embedding = "bert.embeddings"
    assert np.isfinite(view.coords).all()
    with pytest.raises(ValueError, match=r"failed on X, which is 40 rows of the type str.*transform=tokenizer"):
        fv.explore(model, TEXTS, Y)


def test_an_image_pipeline_and_a_processor(tmp_path):
    torch.manual_seed(0)
    config = transformers.ViTConfig(
        image_size=16, patch_size=8, id2label=dict(enumerate("abcde")), initializer_range=1.0, **SMALL
    )
    model, processor = transformers.ViTForImageClassification(config).eval(), transformers.AutoImageProcessor
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "ViTImageProcessor", "size": 16}')
    processor = processor.from_pretrained(tmp_path)
    pictures = [
        Image.fromarray(RANDOM.integers(0, 255, (9 + n, 20, 3), np.uint8)).convert("L" if n % 3 else "RGB")
        for n in range(12)
    ]
    pipeline = transformers.pipeline("image-classification", model, image_processor=processor)
    own = [each[0]["label"] for each in pipeline(pictures)]
    assert fv.explore(pipeline, pictures).predictions.tolist() == own
    data = datasets.Dataset.from_dict({"image": pictures, "label": own})
    view = fv.explore(model, data, "label", transform=processor)
    assert view.predictions.tolist() == own
    assert state_of(view).dataset.previews.kind == "image"


def test_a_sentence_transformer_opens_as_embeddings(tmp_path):
    bert().bert.save_pretrained(tmp_path)
    TOKENIZER.save_pretrained(tmp_path)
    model = SentenceTransformer(str(tmp_path), device="cpu")
    view = fv.explore(model, TEXTS, Y)
    view.selection = range(40)
    assert view.mode == "map"
    assert_allclose(view.selected.features, model.encode(TEXTS), atol=1e-5)
    assert view.selected.X == TEXTS
    assert view.selected.to_frame().label.tolist() == Y
    assert fv.explore(model, TEXTS).mode == "map"


def test_a_data_set_gives_its_labels_their_names_and_its_other_columns(tmp_path):
    data = labelled(["bad", "good"]).shuffle(0)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(TEXTS, Y)
    for y in ("label", data["label"], None):
        view = fv.explore(model, data, y)
        assert_array_equal(view.predictions, model.predict(list(data["text"])))
        assert state_of(view).dataset.labels.names == ("bad", "good")
    view.selection, view.color_by = [2, 5], "idx"
    assert view.selected.X.to_dict() == data[[2, 5]]
    assert view.selected.display.idx.tolist() == data[[2, 5]]["idx"]
    view.save(tmp_path / "run.fv")
    assert fv.load(tmp_path / "run.fv").color_by == "idx"
    sampled = fv.explore(model, data, sample=10)
    sampled.selection = np.isfinite(sampled.coords[:, 0])
    assert sampled.selected.X.to_dict() == data[sampled.selection]
    with pytest.raises(ValueError, match="names the column 'labl', but the data set has 'text'"):
        fv.explore(model, data, "labl")
    with pytest.raises(ValueError, match=r"one of its splits, such as X\['train'\]"):
        fv.explore(model, datasets.DatasetDict(train=data))


def test_a_tokenized_data_set_of_any_lengths():
    model, data = bert(), labelled().map(lambda row: TOKENIZER(row["text"]))
    for each in (
        data,
        data.with_format("torch"),
        labelled().with_transform(lambda rows: dict(TOKENIZER(rows["text"]))),
    ):
        view = fv.explore(model, each)
        assert_draws(view, logits(model), "logits")


def test_classes_are_matched_by_name_when_the_data_set_orders_them_otherwise():
    view = fv.explore(bert(), labelled(["positive", "negative"]), transform=TOKENIZER)
    view.selection = range(40)
    assert view.selected.to_frame().label.tolist() == [["POSITIVE", "NEGATIVE"][label] for label in Y]


def test_parallel_wrappers_keep_the_names_and_the_head(tmp_path):
    model = bert()
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.FileStore(str(tmp_path / "store"), 1), rank=0, world_size=1
    )
    try:
        for wrapper in (nn.DataParallel, nn.parallel.DistributedDataParallel):
            view = fv.explore(wrapper(model), TEXTS, Y, transform=TOKENIZER)
            assert_draws(view, logits(model), "logits")
            assert state_of(view).dataset.labels.names == ("NEGATIVE", "POSITIVE")
            assert state_of(view).model_output.head
    finally:
        torch.distributed.destroy_process_group()


def test_lora_on_the_head_is_followed_through_training():
    model = peft.get_peft_model(bert(), peft.LoraConfig(r=4, target_modules=["classifier", "query"])).eval()
    view, optimiser = fv.explore(model, TEXTS, Y, transform=TOKENIZER), torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(2):
        model(**TOKENIZER(TEXTS, padding=True, return_tensors="pt"), labels=torch.tensor(Y)).loss.backward()
        optimiser.step()
        view.record()
        assert_draws(view, logits(model), "logits")
    assert view.selected.features.shape[1] == 16


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_the_trainer_callback_records_epochs_with_their_metrics(tmp_path):
    model, data = bert(), labelled().map(lambda row: TOKENIZER(row["text"]))
    view = fv.explore(model, data)
    options = {"eval_strategy": "epoch", "logging_strategy": "epoch", "save_strategy": "no", "report_to": []}
    arguments = transformers.TrainingArguments(tmp_path, num_train_epochs=2, disable_tqdm=True, **options)
    callback = fv.TrainerCallback(view)
    trainer = transformers.Trainer(model, arguments, None, data, data, TOKENIZER, callbacks=[callback])
    trainer.train()
    assert view.epochs == [0, 1, 2]
    for name in ("loss", "eval_loss"):
        assert view.metrics[name][1:].tolist() == [line[name] for line in trainer.state.log_history if name in line]
    assert_draws(view, logits(model.eval()), "logits")
    callback.on_train_begin(arguments, transformers.TrainerState(is_world_process_zero=False), None, model=model)
    callback.on_epoch_end()
    assert view.epochs == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:.*(workers|LeafSpec)")
def test_the_lightning_callback_records_epochs_with_their_metrics():
    class Classifier(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))

        def training_step(self, batch, _, name="loss"):
            self.log(
                name, loss := nn.functional.cross_entropy(self.net(batch[0]), batch[1]), on_step=False, on_epoch=True
            )
            return loss

        def validation_step(self, batch, number):
            self.training_step(batch, number, "val_loss")

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.5)

    model, X, y = Classifier(), torch.randn(40, 4), torch.tensor(Y)
    view, loader = fv.explore(model.net, X, y), torch.utils.data.DataLoader(list(zip(X, y, strict=True)), 20)
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    trainer = lightning.Trainer(max_epochs=3, callbacks=[fv.LightningCallback(view)], **quiet)
    trainer.fit(model, loader, loader)
    assert view.epochs == [0, 1, 2, 3]
    assert view.metrics.loc[3].iloc[:2].to_dict() == {
        name: value.item() for name, value in trainer.callback_metrics.items()
    }
    assert_draws(view, model.net(X).detach(), "logits")
