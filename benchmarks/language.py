"""Language models: the time of `explore` and `probe`, over that of the model's own pass in batches of 32."""

import torch
import transformers

import featviz_widget as fv

from .measure import Report, best_in_turns
from .public_data import banking, entities

ROWS = 500


def loaded(name: str, task: str = "") -> tuple[object, object]:
    model = getattr(transformers, f"AutoModel{task}").from_pretrained(name).eval()
    return model, transformers.AutoTokenizer.from_pretrained(name)


def own_pass(model: object, tokenizer: object, rows: list, **options: object) -> None:
    padder = transformers.AutoTokenizer.from_pretrained(tokenizer.name_or_path)
    padder.pad_token = padder.pad_token or padder.eos_token
    with torch.no_grad():
        for start in range(0, len(rows), 32):
            batch = padder(rows[start : start + 32], padding=True, return_tensors="pt", **options)
            if model.config.is_encoder_decoder:
                batch["decoder_input_ids"] = torch.zeros_like(batch["input_ids"][:, :1])
            model(**batch)


def answers(report: Report, name: str, task: str, texts: list[str]) -> None:
    model, tokenizer = loaded(name, task)
    prompts = [f"Message: {text}\nThis message is about a" for text in texts]
    ours, own = best_in_turns(
        [
            lambda: fv.explore(model, prompts, transform=tokenizer, answers=[" card", " transfer"]),
            lambda: own_pass(model, tokenizer, prompts),
        ],
        1,
    )
    report.at_most(f"{name}, explore over its own pass", ours / own, 1.2)


def words(report: Report) -> None:
    model, tokenizer = loaded("dslim/bert-base-NER", "ForTokenClassification")
    sentences, tags = (each[:ROWS] for each in entities())
    ours, own = best_in_turns(
        [
            lambda: fv.explore(model, sentences, tags, transform=tokenizer),
            lambda: own_pass(model, tokenizer, sentences, is_split_into_words=True),
        ],
        1,
    )
    report.at_most("a tagger, explore over its own pass", ours / own, 1.2)


def probes(report: Report, texts: list[str], labels: list[str]) -> None:
    (model, tokenizer), views = loaded("distilbert/distilbert-base-uncased"), []
    runs = [
        lambda: views.append(fv.explore(model, texts, labels, transform=tokenizer)),
        lambda: views[-1].probe(),
        lambda: own_pass(model, tokenizer, texts),
    ]
    ours, probing, own = best_in_turns(runs, 1)
    report.at_most("a bare encoder, explore over its own pass", ours / own, 1.2)
    report.at_most("probe over that pass", probing / own, 2)


if __name__ == "__main__":
    messages = banking("test").sample(ROWS, random_state=0)
    with Report() as report:
        answers(report, "distilbert/distilgpt2", "ForCausalLM", messages.text.tolist())
        answers(report, "google/flan-t5-small", "ForSeq2SeqLM", messages.text.tolist())
        words(report)
        probes(report, messages.text.tolist(), messages.category.tolist())
