"""A view among many, hidden, narrowed, closed, and used without a mouse."""

from playwright.sync_api import expect

from .axe import serious_findings
from .cells import HOSTILE, cloud
from .plot import EVERYTHING, Plot, blob, inside, to_shares


def test_the_first_of_thirty_views_still_draws_and_selects(lab):
    first = lab.show(cloud(200, "height=150"))
    before = first.pixels()
    for count in (15, 14):  # JupyterLab shows 50 outputs of a cell, and a view with its still picture is two
        lab.run(f"for _ in range({count}):\n    display(fv.explore_features(features, [0, 1, 0], height=150))")
    expect(lab.page.locator(".featviz-plot[aria-busy=false]")).to_have_count(30)
    assert (first.pixels() == before).all()
    first.drag(EVERYTHING)
    assert lab.eval("len(view.selection)") == 200


def page_bytes(page):
    """What the page's objects and array buffers take, once garbage is collected."""
    session = page.context.new_cdp_session(page)
    session.send("HeapProfiler.collectGarbage")
    usage = session.send("Runtime.getHeapUsage")
    return usage["usedSize"] + usage["backingStorageSize"]


def test_a_cell_rerun_thirty_times_draws_and_close_frees_the_pages_memory(own_lab):
    lab = own_lab()
    lab.show(cloud(100))
    lab.do("views = []")
    before = page_bytes(lab.page)
    lab.show(cloud(100_000) + "views.append(view)\nview")
    for _ in range(29):
        lab.command("notebook:run-cell")
    plot = Plot(lab.page.locator(".featviz").last).ready()
    plot.drag(EVERYTHING)
    assert lab.eval("len(views), len(view.selection)") == [30, 100_000]
    held = page_bytes(lab.page) - before
    lab.do("for each in views: each.close()")
    expect(lab.page.locator(".featviz")).to_have_count(1)
    assert held > 30 * 100_000 * 12
    assert page_bytes(lab.page) - before < held / 3  # the browser keeps each view's copy of the code


def test_a_view_in_a_hidden_tab_fits_when_shown_and_shrinks_with_the_window(lab):
    lab.run(cloud(300) + "import ipywidgets as w\nw.Tab([w.Label('first'), view], titles=['Other', 'Plot'])")
    plot = Plot(lab.page.locator(".featviz"))
    expect(plot.root).to_be_attached()
    lab.page.get_by_role("tab", name="Plot").click()
    for width in (1280, 520):
        lab.page.set_viewport_size({"width": width, "height": 1000})
        lab.page.wait_for_function(
            "width => document.querySelector('.featviz').getBoundingClientRect().right < width", arg=width
        )
        assert plot.ready().area.bounding_box()["width"] > 0.4 * width
        assert plot.root.evaluate("root => root.scrollWidth <= root.clientWidth")
        expected = inside(plot.drag(blob((0.5, 0.5), 0.2)), to_shares(*lab.eval("view.coords, view.limits")))
        assert lab.eval("view.selection") == expected != []


def test_class_group_and_metric_names_stay_text(lab):
    plot = lab.show(f"""
        names = [{HOSTILE!r}, "b", "c", "d", "e"]
        features = np.random.default_rng(0).standard_normal((100, 5))
        view = fv.explore_features(features, np.eye(5), 0, np.arange(100) % 5, link="softmax", class_names=names)
        view.record(features, **{{names[0]: 1}})
        view.groups[names[0]] = [1]
        view.selection = [0]
        fv.dashboard(view)""")
    plot.open("Overview")
    for place in (".featviz-legend", ".featviz-groups", ".featviz-readout", ".featviz-matrix"):
        expect(plot.root.locator(place)).to_contain_text(HOSTILE[:30])
    expect(plot.hover(to_shares(*lab.eval("view.coords[0], view.limits"))[0])).to_contain_text(HOSTILE)
    plot.button("Two classes").click()
    expect(plot.root.get_by_label("against")).to_be_visible()
    expect(lab.page.locator("img[src=x]")).to_have_count(0)
    assert lab.page.evaluate("window.hacked") is None


def test_every_control_has_a_name_and_is_reached_with_tab(lab):
    plot = lab.show("""
        random = np.random.default_rng(0)
        features, images = random.standard_normal((60, 5)), random.random((60, 4, 4))
        view = fv.explore_features(features, np.eye(5), 0, np.arange(60) % 5, link="softmax", display=images, test=[1])
        view.record(features, loss=1)
        view.selection, view.groups, view.pair, view.dims = range(30), {"few": [1]}, (0, 1), 3
        view""")
    controls = plot.root.locator(":is(button, input, select, [tabindex]):visible:not(:disabled, [tabindex='-1'])")
    for tab in ("Overview", "Rows", "Why", "Labels", "Clusters"):
        plot.open(tab)
        expect(plot.root.locator(".featviz-waiting")).to_have_count(0)
        assert serious_findings(plot) == []
        lines = [line.strip() for line in plot.root.aria_snapshot().splitlines()]
        roles = ("button", "combobox", "slider", "textbox", "spinbutton", "checkbox", "application")
        assert [line for line in lines if line.split()[1].rstrip(":") in roles and '"' not in line] == []
        controls.first.focus()
        for _ in range(controls.count() + 1):
            lab.page.evaluate("() => { document.activeElement.reached = true; }")
            lab.page.keyboard.press("Tab")
        assert controls.evaluate_all("all => all.filter(each => !each.reached).map(each => each.outerHTML)") == []


def test_rows_are_selected_with_keys_alone_and_the_count_is_announced(lab):
    plot = lab.show(cloud(300))
    for key in ("+", "+", "+", "ArrowRight"):
        plot.area.press(key)
    plot.ready().area.press("Enter")
    expected = inside([(0, 0), (1, 0), (1, 1), (0, 1)], to_shares(*lab.eval("view.coords, view.limits")))
    assert lab.eval("view.selection") == expected
    assert 0 < len(expected) < 300
    plot.expect_selected(len(expected))
