"""Generative models, taggers and backbones. The conformance test has their predictions beside plain loops."""

import datasets
import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from seqeval.metrics import classification_report

import featviz_widget as fv

from .conformance import TEXTS, WORDS, next_logits, pretrained, tiny_transformer, word_logits

ANSWERS = WORDS[:2]
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


@pytest.fixture
def generator():
    model, tokenizer = tiny_transformer("gpt2", "CausalLM")
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    return model, tokenizer


def answered(model, tokenizer, prompts=TEXTS, y=None, answers=ANSWERS):
    return fv.explore(model, prompts, y, transform=tokenizer, answers=answers)


def test_a_view_says_what_the_answers_hold_and_what_else_would_be_said(generator, tmp_path):
    model, tokenizer = generator
    prompts = sorted(set(TEXTS))
    chances = next_logits(model, tokenizer, prompts).softmax(1).numpy()
    view, ids = answered(model, tokenizer, prompts), tokenizer.convert_tokens_to_ids(ANSWERS)
    assert view.answer_share == pytest.approx(chances[:, ids].sum(1).mean(), rel=1e-4)
    best = np.argsort(-chances[3])[:5]
    assert view.top_tokens(3).token.tolist() == tokenizer.convert_ids_to_tokens(best)
    assert_allclose(view.top_tokens(3).probability, chances[3, best], rtol=1e-4)
    assert "lm_head" not in view.layers

    view.threshold = 0.2
    share = chances[:, ids[1]] / chances[:, ids].sum(1)
    assert view.predictions.tolist() == np.array(ANSWERS)[1 * (share >= 0.2)].tolist()
    view.save(tmp_path / "run.fv")
    again = fv.load(tmp_path / "run.fv", model=model, transform=tokenizer)
    again.add(prompts[:2])
    assert again.answer_share == view.answer_share
    assert again.predictions[-2:].tolist() == view.predictions[:2].tolist()


def test_labels_are_the_answers_or_their_numbers_and_two_models_make_a_diff(generator):
    model, tokenizer = generator
    numbers = np.arange(len(TEXTS)) % 2
    by_number = answered(model, tokenizer, y=numbers)
    by_name = answered(model, tokenizer, y=np.array(ANSWERS)[numbers], answers=[f" {each}" for each in ANSWERS])
    assert by_name.predictions.tolist() == np.array(ANSWERS)[by_number.predictions].tolist()
    other = transformers.AutoModelForCausalLM.from_config(model.config).eval()
    changes = fv.diff(model, other, TEXTS, numbers, transform=tokenizer, answers=ANSWERS)
    after = answered(other, tokenizer, y=numbers).predictions
    assert (
        changes.groups["fixed"].tolist()
        == np.flatnonzero((by_number.predictions != numbers) & (after == numbers)).tolist()
    )


def test_true_is_never_taken_to_mean_no(generator):
    model, tokenizer = generator
    tokenizer.add_tokens(["yes", "no"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    with pytest.raises(ValueError, match=r"Pass answers=\['no', 'yes'\]"):
        answered(model, tokenizer, y=np.arange(len(TEXTS)) % 2 == 0, answers=["yes", "no"])


def test_chat_messages_go_through_the_template(generator):
    model, tokenizer = generator
    chats = [[{"role": "user", "content": text}] for text in TEXTS]
    with pytest.raises(ValueError, match="no chat template"):
        answered(model, tokenizer, chats)
    tokenizer.chat_template = "{{ messages[0].content }}{% if add_generation_prompt %} [MASK]{% endif %}"
    logits = next_logits(model, tokenizer, [f"{text} [MASK]" for text in TEXTS], add_special_tokens=False)
    view = answered(model, tokenizer, chats)
    assert_allclose(view.coords[:, 0], np.diff(logits[:, tokenizer.convert_tokens_to_ids(ANSWERS)])[:, 0], atol=1e-4)
    view.selection = [2]
    assert list(view.selected.X) == [chats[2]]


def test_capped_logits_are_still_the_models_own():
    _, tokenizer = tiny_transformer("gpt2")
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "head_dim": 4, "vocab_size": 13}
    config = transformers.Gemma2Config(**sizes, final_logit_softcapping=1.0, initializer_range=0.5)
    model = transformers.Gemma2ForCausalLM(config).eval()
    own = next_logits(model, tokenizer, TEXTS)[:, tokenizer.convert_tokens_to_ids(ANSWERS)].softmax(1)
    assert_allclose(answered(model, tokenizer).to_frame().confidence, own.max(1).values, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"answers": [WORDS[0], f"{WORDS[0]} {WORDS[1]}"]}, f"'{WORDS[0]}', '{WORDS[0]} {WORDS[1]}' all begin"),
        ({"answers": [WORDS[0], "zebra"]}, "no token for the start of 'zebra'"),
        ({"answers": None}, "answers="),
        ({"prompts": [" ".join(WORDS * 200)]}, "Shorten it"),
        ({"y": ["this", "that"] * (len(TEXTS) // 2)}, "Give each row's label as its answer"),
    ],
)
def test_answers_that_cannot_be_read_are_refused_by_name(generator, options, message):
    with pytest.raises(ValueError, match=message):
        answered(*generator, **options)


@pytest.fixture
def tagger():
    model, tokenizer = tiny_transformer("bert")
    model.config.id2label = dict(enumerate(TAGS))
    return transformers.AutoModelForTokenClassification.from_config(model.config).eval(), tokenizer


def tagged(count=40, seed=0):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 9, count)
    return [random.choice(WORDS, n).tolist() for n in lengths], [random.choice(TAGS, n).tolist() for n in lengths]


def test_words_are_rows_and_entities_score_as_in_seqeval(tagger, tmp_path):
    (model, tokenizer), (sentences, tags) = tagger, tagged(120)
    view = fv.explore(model, sentences, tags, transform=tokenizer, test=range(30, 120))
    table = view.to_frame()
    assert table.groupby("sentence").word.agg(list).tolist() == sentences
    assert (table.test == (table.sentence >= 30)).all()
    assert table.prediction.tolist() == np.array(TAGS)[word_logits(model, tokenizer, sentences).argmax(1)].tolist()
    found = table.groupby("sentence").prediction.agg(list).tolist()
    expected = classification_report(tags[30:], found[30:], output_dict=True, zero_division=0)
    for name, line in view.report().entities.iterrows():
        assert line.tolist() == pytest.approx(list(expected["micro avg" if name == "all" else name].values()))

    view.relabel("B-LOC", [len(sentences[0])])
    more, more_tags = tagged(3, seed=1)
    view.add(more, more_tags)
    tags[1][0] = "B-LOC"
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv"), fv.load(tmp_path / "run.fv", model=model, transform=tokenizer)):
        assert each.labels == tags + more_tags
        assert each.to_frame().sentence.iloc[-1] == 122


def test_tags_may_be_a_data_sets_numbers_and_a_pipeline_brings_its_tokenizer(tagger):
    (model, tokenizer), (sentences, tags) = tagger, tagged()
    names = TAGS[::-1]
    numbers = [[names.index(tag) for tag in each] for each in tags]
    data = datasets.Dataset.from_dict({"tokens": sentences, "ner": numbers})
    data = data.cast_column("ner", datasets.List(datasets.ClassLabel(names=names)))
    pipeline = transformers.pipeline("token-classification", model, tokenizer=tokenizer, device="cpu")
    expected = fv.explore(model, sentences, tags, transform=tokenizer).report().accuracy
    for view in (fv.explore(pipeline, data["tokens"], data["ner"]), fv.explore(pipeline, data, "ner")):
        assert view.report().accuracy == expected
        assert view.labels == numbers


def test_a_long_sentence_loses_no_word_and_tags_of_another_length_name_their_sentence(tagger):
    (model, tokenizer), (sentences, tags) = tagger, tagged(5)
    words = np.resize(WORDS, 50).tolist()
    view = fv.explore(model, [words, [], WORDS], transform=tokenizer)
    halves = word_logits(model, tokenizer, [words[:25], words[25:], WORDS])
    assert view.predictions.tolist() == np.array(TAGS)[halves.argmax(1)].tolist()
    assert list(map(len, view.labels)) == [50, 0, len(WORDS)]
    tags[3].append("O")
    with pytest.raises(ValueError, match="Sentence 3"):
        fv.explore(model, sentences, tags, transform=tokenizer)


def test_a_bare_encoder_opens_as_embeddings_and_its_blocks_are_probed_in_one_pass():
    model, tokenizer = pretrained("distilbert/distilbert-base-uncased")
    kinds = {"animal": "cat dog horse cow sheep goat pig fox", "city": "paris rome oslo lima cairo tokyo berlin madrid"}
    texts = [
        form.format(word) for words in kinds.values() for word in words.split() for form in ("{}", "a {}", "my big {}")
    ]
    view = fv.explore(model, texts, np.repeat(list(kinds), 24), transform=tokenizer)
    view.selection = [2]
    with torch.no_grad():
        own = model(**tokenizer(texts[2], return_tensors="pt")).last_hidden_state.mean(1)
    assert_allclose(view.selected.features, own, atol=1e-4)
    assert view.similar("my big cat", k=1).indices.tolist() == [2]

    seen = []
    model.embeddings.register_forward_hook(lambda _, __, output: seen.append(len(output)))
    table = view.probe().to_frame()
    assert table.layer.tolist() == ["embeddings", *(f"transformer.layer.{block}" for block in range(6))]
    assert sum(seen) < 1.5 * len(texts)
    assert table.accuracy.iloc[1:].min() > 0.9 > table.control.max()


def test_a_probe_is_scored_on_rows_that_it_never_saw_and_opens_as_a_model(random, tmp_path):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3))
    X, test = random.normal(size=(600, 2)).astype(np.float32), np.arange(600) >= 400
    ring = np.where(np.hypot(*X.T) > 1.2, "out", "in")
    view = fv.explore(model, X, test=test)
    probes = view.probe(ring)
    assert probes.layers == view.layers
    assert probes.accuracy[0] < 0.7 < 0.9 < probes.accuracy[2]
    assert probes.control.max() < 0.7
    opened = probes.view("2")
    assert opened.mode == "plane"
    assert opened.predict_at(opened.coords).tolist() == opened.predictions.tolist()
    assert opened.report().accuracy == probes.accuracy[2] == np.mean(opened.predictions[test] == ring[test])
    spoilt = np.where(test, random.permutation(ring), ring)
    assert view.probe(spoilt).view(2).predictions.tolist() == opened.predictions.tolist()
    view.save(tmp_path / "run.fv")
    with pytest.raises(ValueError, match="no layers"):
        fv.load(tmp_path / "run.fv").probe(ring)


def test_a_head_that_was_taught_on_a_backbone_goes_on_from_its_file(random, tmp_path):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    model, pictures = transformers.ResNetModel(config).eval(), random.random((16, 3, 32, 32), np.float32)
    view = fv.explore(model, pictures[:12])
    view.relabel(["b", "a", "c"], [0, 1, 2])
    classifier = view.teach()
    view.save(tmp_path / "run.fv")
    again = fv.load(tmp_path / "run.fv", model=model)
    again.add(pictures[12:])
    features = model(torch.tensor(pictures)).pooler_output.detach()[..., 0, 0]
    assert again.predictions.tolist() == classifier.predict(features).tolist()
    assert_allclose(again.teach().coef_, classifier.coef_, rtol=1e-3)
    with pytest.raises(ValueError, match="other features"):
        fv.load(tmp_path / "run.fv", model=transformers.ResNetModel(config).eval())


def test_a_picture_backbone_opens_as_embeddings(random):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    model, pictures = transformers.ResNetModel(config).eval(), random.random((12, 3, 32, 32), np.float32)
    view = fv.explore(model, pictures)
    view.selection = np.arange(12)
    assert_allclose(view.selected.features, model(torch.tensor(pictures)).pooler_output.detach()[..., 0, 0], atol=1e-5)
