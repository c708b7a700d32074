"""Makes the manual's pictures, those of the widget in a real JupyterLab: `make pictures`."""

import io
import sys
from pathlib import Path

import nbformat
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv
from docs.examples import DATA, blocks
from tests.browser.cells import MOONS
from tests.browser.lab import Lab, chromium, start_lab
from tests.browser.plot import Plot, to_shares

IMAGES = Path(__file__).parent / "images"
EXAMPLES = [
    ("map", "see", "view = "),
    ("tutorial", "tutorial", "view = "),
    ("topics", "teach", "view = "),
    ("images", "images", "thumbnails"),
    ("change", "change", "fv.diff"),
    ("added", "change", "view.add"),
]
SPOILT = """
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier
digits, random = load_digits(), np.random.default_rng(0)
X, y = digits.data / 16, digits.target.copy()
y[random.choice(np.flatnonzero(y == 7), 45, replace=False)] = 1
y[random.choice(len(y), 12, replace=False)] = 4
model = MLPClassifier(64, alpha=0.1, early_stopping=True, learning_rate_init=0.01, random_state=0).fit(X, y)
view = fv.explore(model, X, y, display=digits.images, mode="map", height=400)
view"""


def moons(lab: Lab) -> None:
    plot = lab.show(f"""{MOONS}
X, y = make_moons(500, noise=0.17, random_state=1)
model.fit(X[:440], y[:440], epochs=25, verbose=0)
view = fv.explore(model, X, y, test=range(440, 500), class_names=["upper moon", "lower moon"], height=400)
view""")
    plot.hover(to_shares(*lab.eval("view.coords[np.argmax(view.coords[:, 0] * (y == 0))], view.limits"))[0])
    plot.root.screenshot(path=IMAGES / "moons.png")


def training(lab: Lab) -> None:
    plot = lab.show(f"""{MOONS}
view = fv.explore(model, X, y, class_names=["upper moon", "lower moon"], height=300)
model.fit(X, y, epochs=30, verbose=0, callbacks=[fv.KerasCallback(view)])
view""")
    frames = []
    for epoch in range(31):
        plot.root.get_by_role("slider").fill(str(epoch))
        plot.root.get_by_role("slider").blur()
        shot = plot.ready().root.locator(".featviz-main").screenshot(scale="css")
        frames.append(Image.open(io.BytesIO(shot)).convert("RGB").quantize(128))
    frames[0].save(IMAGES / "training.gif", append_images=frames[1:], duration=[220] * 30 + [1500], loop=0)


def code_of(notebook: str) -> list[str]:
    cells = nbformat.read(IMAGES.parent.parent / "notebooks" / f"{notebook}.ipynb", 4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


def compare(lab: Lab) -> None:
    sources = code_of("boundaries")
    plot = lab.show(f"{sources[0]}\n{next(source for source in sources if 'rolls =' in source)}")
    plot.root.screenshot(path=IMAGES / "compare.png", scale="css")


def example(lab: Lab, page: str, upto: str) -> Plot:
    """The view that a page of the manual has made, by the first block that holds some text."""
    code = blocks(f"{page}.md")
    last = next(number for number, block in enumerate(code) if upto in block)
    plot = lab.show("\n".join([*code[: last + 1], "view"]))
    lab.do("pass")  # the page's own first questions have then been answered
    return plot.ready()


def examples(lab: Lab) -> None:
    for name, page, upto in EXAMPLES:
        example(lab, page, upto).root.screenshot(path=IMAGES / f"{name}.png", scale="css")


def booster(lab: Lab) -> None:
    plot = example(lab, "booster", "view = ")
    lab.do("view.selection = [5023]")
    plot.button("What if").click()
    plot.button("What would change it?").click()
    plot.root.locator(".featviz-ghost").first.wait_for()
    plot.ready().root.screenshot(path=IMAGES / "booster.png", scale="css")


def text(lab: Lab) -> None:
    plot = example(lab, "text", "view = ")
    plot.open("Weak spots").locator(".featviz-rule").first.wait_for()
    plot.ready().root.screenshot(path=IMAGES / "text.png", scale="css")


def teach(lab: Lab) -> None:
    plot = example(lab, "teach", "view.teach()")
    plot.open("Overview").get_by_text("Teach", exact=True).click()
    plot.root.get_by_text("Is this").wait_for()
    plot.ready().root.screenshot(path=IMAGES / "teach.png", scale="css")


def loop(lab: Lab) -> None:
    """Circle some points that lie among another class, look at them, relabel them, and review the rest."""
    plot, frames, durations = lab.show(SPOILT), [], []

    def keep(milliseconds: int) -> None:
        shot = lab.page.screenshot(clip=plot.root.bounding_box(), scale="css")
        frames.append(Image.open(io.BytesIO(shot)).convert("RGB"))
        durations.append(milliseconds)

    keep(1200)
    odd = to_shares(*lab.eval("view.coords[(y == 1) & (view.predictions == 7)], view.limits"))
    centre, angles = np.median(odd, axis=0), np.linspace(0, 2 * np.pi, 13)
    outline = plot.to_page(centre + np.column_stack([np.cos(angles), 1.3 * np.sin(angles)]) * 0.11)
    lab.page.mouse.move(*outline[0])
    lab.page.mouse.down()
    for point in outline[1:]:
        lab.page.mouse.move(*point)
        keep(70)
    lab.page.mouse.up()
    lab.do("pass")
    plot.ready()
    keep(1800)
    plot.root.get_by_label("Relabel as").press_sequentially("7\n")
    plot.button("Clear").click()
    plot.ready()
    keep(1400)
    plot.open("Labels").get_by_role("button", name="Review").click()
    for _ in range(4):
        lab.do("pass")
        plot.ready()
        keep(900)
        lab.page.keyboard.press("a")
    palette = Image.fromarray(np.vstack([frames[0], frames[13], frames[-1]])).quantize(
        255, Image.Quantize.MAXCOVERAGE, kmeans=3
    )
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / "loop.gif", append_images=rest, duration=durations, loop=0)


def modes() -> None:
    digits = load_digits()
    X, y = digits.data / 16, digits.target
    view = fv.explore(MLPClassifier((32,), learning_rate_init=0.01, random_state=0).fit(X[:600], y[:600]), X, y)
    figure = Figure((12, 4), dpi=100, layout="constrained")
    FigureCanvasAgg(figure)
    titles = {"lanes": "By class", "pair": "Two classes", "rest": "Two and the rest"}
    for ax, (mode, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        view.mode = mode
        view.figure(ax=ax, title=title, legend=False)
    figure.savefig(IMAGES / "modes.png")


def figure() -> None:
    digits = load_digits()
    rows = np.isin(digits.target, [4, 9])
    X, y = digits.data[rows] / 16, digits.target[rows]
    model = MLPClassifier((32,), max_iter=1000, random_state=0).fit(X, y)
    view = fv.explore(model, X, y, display=digits.images[rows], class_names=["four", "nine"])
    view.figure(thumbnails=True, dims=(2, 3)).savefig(IMAGES / "figure.png")


if __name__ == "__main__":
    figure()
    modes()
    with chromium() as browser, start_lab(browser) as lab:
        lab.open(pixel_ratio=1.5).do("import numpy as np, featviz_widget as fv")
        if DATA:
            (lab.server.folder / "data").symlink_to(DATA)
        for picture in (moons, training, compare, examples, booster, text, teach, loop):
            if picture.__name__ in (sys.argv[1:] or [picture.__name__]):
                picture(lab)
