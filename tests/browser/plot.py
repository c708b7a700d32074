"""One view in a page: gestures with real input events, and its pixels."""

import io
from contextlib import contextmanager

import numpy as np
from matplotlib.path import Path
from PIL import Image
from playwright.sync_api import expect

expect.set_options(timeout=30_000)

IN_MENU = ("2D", "3D", "Along boundary", "Regions", "Fade", "Thumbnails", "Topics", "Save PNG")
EVERYTHING = [(0.004, 0.006), (0.996, 0.006), (0.996, 0.994), (0.004, 0.994)]


def blob(centre, radius, corners=17):
    """A concave outline, in shares of the plot area from its top left corner."""
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    reach = radius * (1 + 0.3 * np.sin(3 * angles))
    return np.column_stack([np.cos(angles), np.sin(angles)]) * reach[:, None] + centre


def to_shares(coords, limits):
    (x0, x1), (y0, y1) = limits
    coords = np.atleast_2d(np.array(coords, float))
    return np.column_stack([(coords[:, 0] - x0) / (x1 - x0), (y1 - coords[:, 1]) / (y1 - y0)])


def inside(outline, shares):
    """The rows inside an outline, by matplotlib's polygon test."""
    return np.flatnonzero(Path(outline).contains_points(shares)).tolist()


class Plot:
    def __init__(self, root, number=0):
        """In a comparison, `number` says which plot."""
        self.root, self.page = root, root.page
        self.area = root.locator(".featviz-plot").nth(number)

    def ready(self):
        self.area.wait_for()
        self.area.evaluate("area => area.scrollIntoView({block: 'center'})")
        # Messages that have reached the page are handled within a frame or two.
        self.page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame); }")
        expect(self.area).to_have_attribute("aria-busy", "false")
        return self

    def button(self, name):
        """Opens the toolbar's menu first, for one of those in it."""
        more = self.root.get_by_role("button", name="More", exact=True)
        if name in IN_MENU and more.get_attribute("aria-expanded") == "false":
            more.click()
        return self.root.get_by_role("button", name=name).first

    def open(self, name):
        """Show one of the panel's tabs, or an analysis that the overview leads to."""
        is_tab = name in ("Overview", "Rows", "Why")
        self.root.get_by_role("tab", name=name if is_tab else "Overview").click()
        if not is_tab:
            self.root.locator(".featviz-leads").get_by_text(name, exact=True).click()
        return self.root.get_by_role("tabpanel", name=name)

    def downloaded(self, button):
        if folder := getattr(self.page.context.browser, "downloads", None):
            before = set(folder.iterdir())
            self.button(button).click()
            for _ in range(300):
                if (
                    len(new := set(folder.iterdir()) - before) == 1
                    and (file := new.pop()).suffix != ".part"
                    and file.stat().st_size
                ):
                    return file
                self.page.wait_for_timeout(100)
            raise TimeoutError(f"{button} saved nothing.")
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path()

    def expect_selected(self, count):
        text = f"{count:,} selected" if count else "Nothing selected"
        expect(self.root.get_by_role("status").first.get_by_text(text, exact=True)).to_be_visible()

    def to_page(self, shares):
        box = self.area.bounding_box()
        return np.array(shares, float) * (box["width"], box["height"]) + (box["x"], box["y"])

    @contextmanager
    def holding(self, key):
        if key:
            self.page.keyboard.down(key)
        yield
        if key:
            self.page.keyboard.up(key)

    def drag(self, shares, key=None, settle=True):
        """Drag through places in the plot. Returns the path on whole pixels, as the page received it."""
        if settle:
            self.ready()
        origin, size = self.to_page((0, 0)), self.to_page((1, 1)) - self.to_page((0, 0))
        path = self.to_page(shares).round()
        with self.holding(key):
            self.page.mouse.move(*path[0])
            self.page.mouse.down()
            for point in path[1:]:
                self.page.mouse.move(*point)
            self.page.mouse.up()
        return (path - origin) / size

    def hover(self, share):
        self.page.mouse.move(*self.ready().to_page(share))
        return self.root.get_by_role("tooltip")

    def click(self, share, key=None):
        with self.holding(key):
            self.page.mouse.click(*self.ready().to_page(share))

    def pixels(self):
        """The plot area as it is on screen, (height, width, 3)."""
        self.page.mouse.move(0, 0)
        shot = self.page.screenshot(clip=self.ready().area.bounding_box())
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)

    def colours_at(self, shares):
        pixels = self.pixels()
        columns, rows = (np.atleast_2d(shares) * pixels.shape[1::-1]).astype(int).T
        return pixels[rows, columns]
