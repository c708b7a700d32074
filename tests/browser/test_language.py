"""A generative model, a tagger and probes in the page."""

from pathlib import Path

from playwright.sync_api import expect

from .plot import EVERYTHING, Plot

MODELS = f"""
import sys, transformers
sys.path.append({str(Path(__file__).parents[2])!r})
from tests.models.conformance import TEXTS, WORDS, tiny_transformer
"""


def test_a_card_shows_what_would_be_said_and_a_probe_opens_on_its_own_plane(lab):
    plot = lab.show(f"""{MODELS}
model, tokenizer = tiny_transformer("gpt2", "CausalLM")
y = [int(WORDS[0] in text) for text in TEXTS]
view = fv.explore(model, TEXTS, y, transform=tokenizer, answers=WORDS[:2])
view.selection = [1]
view""")
    expect(plot.root).to_contain_text("of the model's probability")
    for token in lab.eval("view.top_tokens(1).token.tolist()"):
        expect(plot.root.locator(".featviz-whole")).to_contain_text(f'"{token}"')

    layer, accuracy = lab.eval("view.probe().to_frame().iloc[0].tolist()[:2]")
    plot.open("Probes").get_by_role("button", name=layer).click()
    probe = plot.root.get_by_role("region", name=f"Probe of {layer}")
    expect(probe).to_contain_text(f"held-out accuracy {round(100 * accuracy, 1):g}%")
    Plot(probe).ready()
    assert plot.downloaded("Save PNG").stat().st_size
    Plot(probe).drag(EVERYTHING)
    assert lab.eval("len(view.selection) == len(TEXTS)")
    plot.button("Back").click()
    expect(probe).to_have_count(0)
    plot.open("Probes").get_by_role("button", name=layer).click()
    expect(probe).to_be_visible()
    plot.button("Map").click()
    expect(probe).to_have_count(0)


def test_a_word_is_marked_in_its_sentence_and_the_entity_score_follows_edits(lab):
    plot = lab.show(f"""{MODELS}
from tests.models.test_language import TAGS, tagged
model, tokenizer = tiny_transformer("bert")
model.config.id2label = dict(enumerate(TAGS))
model = transformers.AutoModelForTokenClassification.from_config(model.config)
sentences, tags = tagged()
view = fv.explore(model, sentences, tags, transform=tokenizer, test=range(10, 40))
view.selection = [2]
view""")
    expect(plot.root.locator(".featviz-prose mark")).to_have_text(lab.eval("sentences[0][2]"))
    expect(plot.root.locator(".featviz-prose")).to_have_text(lab.eval("' '.join(sentences[0])"))
    for edit in (
        "pass",
        "view.relabel(view.predictions[-60:], np.arange(-60, 0) + len(view.kept))",
        "view.add(*tagged(9, 1))",
    ):
        lab.do(edit)
        score = lab.eval("view.report().entities.f1['all']")
        expect(plot.root).to_contain_text(f"held-out entity F1 {round(100 * score, 1):g}%")
