"""Under Lightning and the Trainer, each epoch has its own metrics, and the last is the model that is left."""

import lightning
import pytest
import torch
import transformers
from lightning.pytorch.callbacks import WeightAveraging
from torch import nn

import featviz_widget as fv
from tests.models.checks import assert_draws
from tests.models.test_hugging_face import TOKENIZER, bert, labelled, logits

pytestmark = pytest.mark.filterwarnings("ignore:.*(workers|LeafSpec|pin_memory)")

X = torch.randn(32, 3, generator=torch.Generator().manual_seed(0))
Y = (X[:, 0] > 0).long()
LOADER = torch.utils.data.DataLoader(list(zip(X, Y, strict=True)), 16)


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(3, 2)

    def training_step(self, batch, _):
        self.log("trained", self.current_epoch + 1.0, on_step=False, on_epoch=True)
        return nn.functional.cross_entropy(self.net(batch[0]), batch[1])

    def validation_step(self, batch, _):
        self.log("validated", self.current_epoch + 1.0)
        self.log("constant", 1.0)

    def on_train_epoch_end(self):
        self.log("ended", self.current_epoch + 1.0)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.5)


def fit(model, *callbacks, **options):
    quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False)
    trainer = lightning.Trainer(max_epochs=4, callbacks=list(callbacks), accelerator="cpu", **quiet, **options)
    trainer.fit(model, LOADER, LOADER)
    assert trainer.callbacks == list(callbacks)
    return trainer


@pytest.mark.parametrize(("unit", "steps"), [("epoch", 1), ("batch", 2)])
def test_lightning_gives_each_epoch_what_was_logged_in_it(unit, steps):
    model = Classifier()
    view = fv.explore(model.net, X, Y)
    trainer = fit(model, fv.LightningCallback(view, unit=unit), check_val_every_n_epoch=2)
    trainer.validate(model, LOADER, verbose=False)
    logged = {name: column.dropna().to_dict() for name, column in view.metrics.items()}
    assert logged["trained"] == logged["ended"] == {epoch * steps: epoch for epoch in (1, 2, 3, 4)}
    assert logged["validated"] == {2 * steps: 2, 4 * steps: 4}
    assert logged["constant"] == {2 * steps: 1, 4 * steps: 1}


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_lightning_ends_on_the_averaged_weights(order):
    model = Classifier()
    view = fv.explore(model.net, X, Y)
    fit(model, *[fv.LightningCallback(view, every=3), WeightAveraging()][::order])
    assert view.epochs == [0, 3, 4, 5]
    assert view.metrics["ended"].dropna().to_dict() == {3: 3, 4: 4}
    assert_draws(view, model.net(X).detach(), "logits")


def trainer_of(model, folder, *callbacks, **options):
    data = labelled().map(lambda row: TOKENIZER(row["text"]))
    options = {"eval_strategy": "epoch", "save_strategy": "no", "report_to": [], "disable_tqdm": True} | options
    arguments = transformers.TrainingArguments(folder, num_train_epochs=3, learning_rate=0.01, **options)
    return transformers.Trainer(model, arguments, None, data, data, TOKENIZER, callbacks=list(callbacks))


def view_of(model):
    return fv.explore(model, labelled(), transform=TOKENIZER)


def test_an_evaluation_outside_training_is_no_epochs(tmp_path):
    view = view_of(model := bert())
    trainer = trainer_of(model, tmp_path, fv.TrainerCallback(view))
    trainer.evaluate()
    trainer.train()
    own = [line["eval_loss"] for line in trainer.state.log_history if "eval_loss" in line][-3:]
    trainer.evaluate(trainer.eval_dataset.select(range(5)))
    assert view.metrics["eval_loss"].dropna().to_dict() == dict(zip((1, 2, 3), own, strict=True))


def test_the_trainer_ends_on_the_best_model(tmp_path):
    view = view_of(model := bert())
    best = {"load_best_model_at_end": True, "metric_for_best_model": "earliness", "save_strategy": "epoch"}
    trainer = trainer_of(model, tmp_path, fv.TrainerCallback(view, every=2), **best)
    trainer.compute_metrics = lambda _: {"earliness": -trainer.state.epoch}
    trainer.train()
    assert view.epochs == [0, 2, 3, 4]
    assert view.metrics["eval_earliness"].dropna().to_dict() == {2: -2, 3: -3}
    assert_draws(view, logits(model.eval()), "logits")


def test_the_trainer_ends_on_the_weights_that_a_later_callback_leaves(tmp_path):
    class Shrinking(transformers.TrainerCallback):
        def on_train_end(self, *_, model, **__):
            model.bert.pooler.dense.weight.data /= 2

    view = view_of(model := bert())
    trainer = trainer_of(model, tmp_path, fv.TrainerCallback(view), Shrinking())
    listed = list(trainer.callback_handler.callbacks)
    trainer.train()
    assert (view.epochs, trainer.callback_handler.callbacks) == ([0, 1, 2, 3, 4], listed)
    assert_draws(view, logits(model.eval()), "logits")
