"""The view and the notebook share one keyboard."""

import json

import pytest
from playwright.sync_api import expect

import featviz_widget as fv

from .cells import cloud
from .plot import Plot, blob, inside, to_shares

TABLE = cloud(300, "display=features")


def lassoed(lab):
    """A view with a lasso on it, and below it the cell being edited, which prints the selection."""
    plot = lab.show(TABLE)
    lab.add("print('Python has', view.selection.tolist())")
    lab.command("notebook:enter-edit-mode")
    expected = inside(plot.drag(blob((0.5, 0.5), 0.2)), to_shares(*lab.eval("view.coords, view.limits")))
    plot.expect_selected(len(expected))
    return plot, expected


@pytest.mark.parametrize("key", ["Shift+Enter", "Control+Enter", "Alt+Enter"])
def test_after_a_lasso_the_run_keys_run_the_next_cell_with_the_selection_intact(lab, key):
    plot, expected = lassoed(lab)
    lab.page.keyboard.press(key)
    expect(lab.page.get_by_text(f"Python has {expected}")).to_be_visible()
    plot.expect_selected(len(expected))


@pytest.mark.parametrize("command", ["notebook:run-cell", "notebook:run-all-cells"])
def test_a_run_key_runs_the_cell_below_whichever_way_the_view_was_run(lab, command):
    number = lab.add(TABLE)
    lab.add("print('Python has', view.selection.tolist())")
    lab.add("print('the end')")
    if command == "notebook:run-cell":
        lab.page.locator(".jp-Notebook .jp-Cell").nth(number).focus()
    lab.command(command)
    plot = Plot(lab.page.locator(".featviz").first).ready()
    for radius in (0.2, 0.3)[: 1 + (command == "notebook:run-all-cells")]:
        expected = inside(plot.drag(blob((0.5, 0.5), radius)), to_shares(*lab.eval("view.coords, view.limits")))
        lab.page.keyboard.press("Shift+Enter")
        expect(lab.page.get_by_text(f"Python has {expected}")).to_be_visible()
        plot.expect_selected(len(expected))


def test_with_no_cell_below_a_run_key_makes_one_and_keeps_the_lasso(lab):
    plot, cells = lab.show(TABLE), lab.sources()
    plot.drag(blob((0.5, 0.5), 0.2))
    selected = lab.eval("view.selection")
    lab.page.keyboard.press("Shift+Enter")
    expect(lab.page.locator(".jp-Notebook .jp-Cell")).to_have_count(len(cells) + 1)
    assert lab.eval("view.selection") == selected != []


def test_a_run_key_presses_no_button_where_the_host_clicks_on_every_enter(lab):
    plot, expected = lassoed(lab)
    clear = plot.button("Clear")
    clear.evaluate("button => button.addEventListener('keydown', ({key}) => key === 'Enter' && button.click())")
    clear.press("Shift+Enter")
    expect(lab.page.get_by_text(f"Python has {expected}")).to_be_visible()
    plot.expect_selected(len(expected))


def test_run_and_save_reach_the_notebook_from_any_control(lab):
    plot, expected = lassoed(lab)
    path = lab.server.folder / lab.page.evaluate("jupyterapp.shell.currentWidget.context.path")
    name = plot.root.get_by_label("Group name")
    name.fill("half typed")
    controls = [plot.area, plot.button("Clear"), name, plot.root.get_by_label("Colour by")]
    for number, control in enumerate(controls):
        lab.add(source := f"print({number}, 'ran')")
        with lab.page.expect_response(lambda response: response.request.method == "PUT" and path.name in response.url):
            control.press("Control+s")
        expect(control).to_be_focused()
        assert json.loads(path.read_text())["cells"][-1]["source"] == [source]
        control.press("Control+Enter" if control is name else "Shift+Enter")
        expect(lab.page.get_by_text(f"{number} ran")).to_be_visible()
    assert lab.eval("view.selection, list(view.groups)") == [expected, []]


@pytest.mark.parametrize(
    "place", [".featviz-cells td:nth-child(2)", ".featviz-cells button", ".featviz-hint", "text=Clear"]
)
def test_after_a_click_anywhere_in_the_view_its_keys_stay_its_own(lab, place):
    plot, _ = lassoed(lab)
    fitted, cells = lab.eval("view.limits"), lab.sources()
    plot.area.press("+")
    assert lab.eval("view.limits") != fitted
    plot.root.locator(place).first.click()
    plot.ready()
    for key in ["Control", *"00axddm", "Escape"]:
        lab.page.keyboard.press(key)
    assert lab.eval("view.limits, view.selection") == [fitted, []]
    assert lab.sources() == cells
    expect(lab.page.locator(".jp-Dialog")).to_have_count(0)


def test_a_second_escape_gives_the_keyboard_back(lab):
    lassoed(lab)
    cells = lab.sources()
    for key in ("Escape", "Escape", "b"):
        lab.page.keyboard.press(key)
    expect(lab.page.locator(".jp-Notebook .jp-Cell")).to_have_count(len(cells) + 1)


def test_space_adds_and_subtracts_the_points_in_view(lab):
    plot = lab.show(cloud(300))
    lab.do("view.limits = ((0, 99), (-99, 99))")
    right = lab.eval("np.flatnonzero(view.coords[:, 0] >= 0)")
    left = sorted(set(range(300)) - set(right))
    lab.do(f"view.selection = {left}")
    plot.ready().area.press("Shift+Space")
    assert lab.eval("view.selection") == list(range(300))
    plot.area.press("Alt+Space")
    assert lab.eval("view.selection") == left


def test_on_a_mac_cmd_is_named_pans_and_passes_run_and_save_on(open_page, random):
    open_page.page.add_init_script("""
        Object.defineProperty(navigator, 'platform', {value: 'MacIntel'});
        window.heard = [];
        addEventListener('keydown', e => e.key !== 'Meta' && heard.push([e.key, e.defaultPrevented]));
        addEventListener('contextmenu', e => heard.push(['menu', e.defaultPrevented]));""")
    plot = open_page(fv.explore_features(random.standard_normal((50, 2)), [1, 0]))
    assert "Cmd-drag" in plot.button("Pan").get_attribute("title")
    before = plot.pixels()
    plot.drag([(0.2, 0.2), (0.8, 0.2), (0.8, 0.8)], "Meta")
    plot.expect_selected(0)
    assert (plot.pixels() != before).any()
    with plot.holding("Control"):  # which there is also a right click
        plot.page.mouse.move(*plot.to_page((0.5, 0.5)))
        plot.page.mouse.down()
        plot.area.dispatch_event("contextmenu")
        plot.page.mouse.up()
    for key in ("Meta+Enter", "Meta+s", "a"):
        plot.area.press(key)
    assert [each for each in plot.page.evaluate("heard") if each[0] != "Control"] == [["Enter", False], ["s", False]]
    # Safari knows the property only by its prefixed name.
    styles = plot.page.locator("style").text_content()
    assert styles.count("-webkit-user-select:none") * 2 == styles.count("user-select:none") > 0
