"""Makes the manual's pictures, those of the widget in a real JupyterLab: `make pictures`."""

import io
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv
from tests.browser.cells import MOONS
from tests.browser.lab import Lab, chromium, start_lab
from tests.browser.plot import to_shares

IMAGES = Path(__file__).parent / "images"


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


def digit_map(lab: Lab) -> None:
    plot = lab.show(f"""{code_of("map")[0]}
view = fv.explore(model, X, y, mode="map", height=480)
view""")
    plot.ready().root.screenshot(path=IMAGES / "map.png")


def compare(lab: Lab) -> None:
    sources = code_of("boundaries")
    plot = lab.show(f"{sources[0]}\n{next(source for source in sources if 'rolls =' in source)}")
    box = plot.root.bounding_box()
    lab.page.screenshot(
        path=IMAGES / "compare.png",
        clip={"x": box["x"], "y": box["y"] - 32, "width": 3 * box["width"] + 14, "height": 535},
        scale="css",
    )


def figure() -> None:
    digits = load_digits()
    rows = np.isin(digits.target, [4, 9])
    X, y = digits.data[rows] / 16, digits.target[rows]
    model = MLPClassifier((32,), max_iter=1000, random_state=0).fit(X, y)
    view = fv.explore(model, X, y, display=digits.images[rows], class_names=["four", "nine"])
    view.figure(thumbnails=True, dims=(2, 3)).savefig(IMAGES / "figure.png")


if __name__ == "__main__":
    figure()
    with chromium() as browser, start_lab(browser) as lab:
        lab.open(pixel_ratio=1.5).do("import numpy as np, featviz_widget as fv")
        for picture in (moons, training, digit_map, compare):
            picture(lab)
