"""The page and `view.figure()` say the same."""

import pytest

SETUP = """
import pandas as pd

random = np.random.default_rng(0)
X = random.standard_normal((90, 5))
y = (X[:, 0] + random.standard_normal(90) > 0).astype(int)

def words(text):
    return " ".join(text.get_text().split())

def written(figure):
    figure.draw_without_rendering()
    ax, *bars = figure.axes
    axes = {"bottom": ax.xaxis, "left": ax.yaxis} | {"top": top.xaxis for top in ax.child_axes}
    texts = {
        side: [*axis.get_ticklabels(), axis.get_offset_text(), axis.label] for side, axis in axes.items()
    } | {"legend": [bar.yaxis.label for bar in bars] + [text for each in figure.legends for text in each.get_texts()]}
    return {side: [words(text) for text in each if words(text)] for side, each in texts.items()}
"""
VIEWS = {
    "two classes": """
held_out = np.arange(90) < 30
view = fv.explore_features(X, [3, 1, 0, 0, 0], 0, [None, *y[1:]], test=held_out, class_names=["cat", "dog"])""",
    "lanes": """
view = fv.explore_features(X, np.eye(5), np.zeros(5), np.arange(90) % 5, link="softmax", class_names=list("vwxyz"))
view.mode = 'lanes'""",
    "regression": """
targets = pd.Series([np.nan, *X[1:, 0] * 2e6], name="price")
view = fv.explore_features(X * 1e-7, [1e13, 0, 0, 0, 0], 0, targets, link="identity")""",
    "categories": """
table = pd.DataFrame({"pet": ["cat", "dog", "eel"] * 30, "age": 1e3 + X[:, 0] / 100})
view = fv.decision_boundary(lambda rows: (rows.pet == "dog").to_numpy(int), table, y, resolution=64)""",
    "integers": """
table = pd.DataFrame({"rooms": np.arange(90) % 3 + 1, "year": [np.nan, *np.arange(89) % 4 + 2020]})
view = fv.decision_boundary(lambda rows: (rows.rooms > 1.5).to_numpy(int), table, y, resolution=64)""",
    "a column": """
view = fv.explore_features(X, [1, 0, 0, 0, 0], 0, y, class_names=["cat", "dog"])
view.color_by = pd.Series(["north", "south", None] * 30, name="site")""",
}
READ = """root => {
  const all = selector => [...root.querySelectorAll(selector)].map(each => each.textContent.split(/\\s+/).join(" "));
  const sides = ["bottom", "left", "top"].map(side => [side, all(`.featviz-${side} > span`)]);
  const legend = all(".featviz-legend :is(h4:has(+ .featviz-ramp), .featviz-key > span, .featviz-swatch)");
  if (root.querySelector(".featviz-split")) legend.push("training", "held out");
  return {...Object.fromEntries(sides.filter(([, texts]) => texts.length)), legend};
}"""


@pytest.mark.parametrize("name", VIEWS)
def test_the_page_and_the_figure_have_the_same_ticks_titles_and_legend(lab, name):
    page = lab.show(f"{SETUP}{VIEWS[name]}\nview").root.evaluate(READ)
    figure = lab.eval("written(view.figure())")
    # What the page says in a hint or under a heading, the figure says in the entry.
    entries = [entry.removesuffix(" (ring: prediction)") for entry in figure.pop("legend")]
    if name == "a column":
        entries = [entry.removeprefix("site ").removeprefix("predicted ") for entry in entries]
    assert sorted(entries) == sorted(page.pop("legend")) != []
    assert figure == page
    assert all(len(texts) > 2 for texts in page.values())
    if name == "integers":
        assert page == {"bottom": ["1", "2", "3", "rooms"], "left": ["2020", "2021", "2022", "2023", "year"]}
    if name == "regression":
        assert "1e6" in page["bottom"]
        assert "−1e−7" in page["left"]
