"""WebKitGTK over WebDriver, since Playwright drives only its own build. These run with --webkit, and need a display."""

import base64
import io
import json
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from .cells import cloud
from .lab import KERNEL
from .plot import blob, inside, to_shares
from .server import Server

pytestmark = [
    pytest.mark.skipif("not config.getoption('--webkit')"),
    pytest.mark.filterwarnings("ignore:setting remote_server_addr"),  # selenium itself does
]

# The browser would ask where to save, so this takes what the link holds.
CATCH_DOWNLOAD = """
window.saved = null;
const make = URL.createObjectURL, blobs = {};
URL.createObjectURL = blob => { const url = make(blob); blobs[url] = blob; return url; };
document.addEventListener("click", event => {
  if (!event.target.download) return;
  event.preventDefault();
  const reader = Object.assign(new FileReader(), {onload: () => { window.saved = reader.result; }});
  reader.readAsDataURL(blobs[event.target.href]);
});"""


@pytest.fixture
def driver():
    service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
    with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
        driver.set_window_size(1280, 1000)
        yield driver


def until(driver, expression):
    return WebDriverWait(driver, 60, 0.1).until(lambda _: driver.execute_script(f"return {expression}"))


def in_kernel(driver, expression):
    return json.loads(
        driver.execute_async_script(
            f"""const [value, done] = arguments;
            {KERNEL}.requestExecute({{code: "", silent: true, user_expressions: {{value}}}}).done.then(
                ({{content}}) => done(content.user_expressions.value.data["text/plain"].slice(1, -1)))""",
            f"__import__('json').dumps(({expression}), default=lambda array: array.tolist())",
        )
    )


def lasso(driver):
    """Returns the path in shares of the plot, as the page received it."""
    area = until(driver, "document.querySelector('.featviz-plot[aria-busy=false]')")
    box = driver.execute_script(
        "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect().toJSON()", area
    )
    origin, size = np.array([box["x"], box["y"]]), (box["width"], box["height"])
    path = (blob((0.5, 0.5), 0.2) * size + origin).round().astype(int)
    chain = webdriver.ActionChains(driver, duration=0)
    pointer = chain.w3c_actions.pointer_action.move_to_location(*path[0].tolist()).pointer_down()
    for point in path[1:].tolist():
        pointer.move_to_location(*point)
    pointer.pointer_up()
    chain.perform()
    return (path - origin) / size


def downloaded(driver, *buttons):
    driver.execute_script(CATCH_DOWNLOAD)
    for name in buttons:
        driver.find_element("xpath", f"//button[.='{name}' or @aria-label='{name}']").click()
    return io.BytesIO(base64.b64decode(until(driver, "window.saved").split(",")[1]))


def test_a_lasso_a_zoom_and_the_exports(driver, tmp_path):
    cell = nbformat.v4.new_code_cell("import numpy as np, featviz_widget as fv" + cloud(3000))
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": {"name": "python3", "display_name": ""}})
    nbformat.write(notebook, tmp_path / "view.ipynb")
    with (server := Server(tmp_path)).running():
        driver.get(server.url("lab/tree/view.ipynb"))
        until(driver, f"{KERNEL}?.connectionStatus === 'connected' && !document.querySelector('#jupyterlab-splash')")
        driver.execute_script("jupyterapp.shell.collapseLeft(); jupyterapp.commands.execute('notebook:run-all-cells')")
        outline = lasso(driver)
        coords, limits, selection = in_kernel(driver, "view.coords, view.limits, view.selection")
        assert selection == inside(outline, to_shares(coords, limits))

        driver.find_element("css selector", ".featviz-plot").send_keys("+")
        WebDriverWait(driver, 60).until(lambda _: in_kernel(driver, "view.limits") != limits)
        outline = lasso(driver)
        limits, closer = in_kernel(driver, "view.limits, view.selection")
        assert closer == inside(outline, to_shares(coords, limits))
        assert 0 < len(closer) < len(selection)
        in_kernel(driver, "view.save_html('view.html')")

    driver.get((tmp_path / "view.html").as_uri())
    expected = inside(lasso(driver), to_shares(coords, limits))
    assert pd.read_csv(downloaded(driver, "Download"))["position"].tolist() == expected
    saved = np.asarray(Image.open(downloaded(driver, "More", "Save PNG")).convert("RGB")).astype(int)
    assert (np.ptp(saved, axis=2) > 100).mean() > 0.005  # the points' strong colours
