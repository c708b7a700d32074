"""Takes the manual's pictures from a real JupyterLab: `make pictures`."""

from pathlib import Path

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


if __name__ == "__main__":
    with chromium() as browser, start_lab(browser) as lab:
        lab.open(pixel_ratio=1.5).do("import numpy as np, featviz_widget as fv")
        for picture in (moons,):
            picture(lab)
