"""The report, the threshold's curve, what if and counterfactuals in the page."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from .plot import to_shares

CHURN = f"""
import sys
sys.path.append({str(Path(__file__).parents[2])!r})
from tests.deciding import BOOSTER, TEST, X, Y
view = fv.explore(BOOSTER, X, Y, test=TEST); view"""


def test_a_group_or_a_bin_selects_its_rows_and_the_curve_moves_the_grip(lab):
    plot = lab.show(CHURN)
    report = plot.open("Report")
    report.get_by_label("By", exact=True).select_option(label="plan")
    report.get_by_label("Measure").select_option(label="recall")
    recall = lab.eval("np.mean(BOOSTER.predict(X[TEST & (X.plan == 'monthly') & (Y == 'yes')]) == 'yes')")
    monthly = report.get_by_role("button", name="monthly")
    expect(monthly).to_contain_text(f"{round(100 * recall, 1):g}%")
    monthly.click()
    assert lab.eval("np.array_equal(view.selection, np.flatnonzero(TEST & (X.plan == 'monthly')))")
    report.locator(".featviz-bin").first.click()
    assert lab.eval("np.array_equal(view.selection, np.flatnonzero(TEST & (BOOSTER.predict_proba(X)[:, 1] <= 0.1)))")

    grip, curve = plot.root.get_by_role("separator", name="Threshold"), report.get_by_role("slider")
    curve.press("PageUp")
    expect(grip).to_have_text("0.6")
    report.get_by_role("button", name="Choose").click()
    expect(report.get_by_role("status")).to_contain_text("by cross-validation")
    chosen, expected = lab.eval("view.threshold, view.choose_threshold(costs=(1, 5)).threshold")
    assert chosen == expected
    expect(curve).to_have_attribute("aria-valuenow", str(chosen))
    expect(grip).to_have_text(str(chosen))

    strongest = lab.eval("view.attribute(view.selection).to_frame().name[0]")
    plot.open("Why").get_by_role("button", name="What the model used").click()
    expect(plot.root.locator(".featviz-bars bdi").first).to_have_text(strongest)


def test_a_changed_cell_has_a_ghost_and_a_counterfactual_loads_into_the_cells(lab):
    plot = lab.show(CHURN)
    lab.do("row = int(np.flatnonzero((view.predictions == 'yes') & (X.plan == 'monthly'))[0]); view.selection = [row]")
    plot.button("What if").click()
    verdict, ghosts = plot.root.get_by_role("status", name="Prediction"), plot.root.locator(".featviz-ghost path")
    plot.root.get_by_label("plan", exact=True).select_option("two years")
    chance = lab.eval("BOOSTER.predict_proba(X.iloc[[row]].assign(plan='two years')).max()")
    expect(verdict).to_contain_text(f"{round(100 * chance, 1):g}%), was yes")
    box = ghosts.bounding_box()
    place = to_shares(*lab.eval("view.what_if(row, {'plan': 'two years'}).coords[None], view.limits"))
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert_allclose(centre, np.ravel(plot.to_page(place)), atol=1)

    months = plot.root.get_by_label("months", exact=True)
    months.fill("many")
    months.press("Enter")
    expect(plot.root.get_by_role("alert")).to_contain_text("takes a finite number")
    expect(ghosts).to_have_count(0)

    plot.button("What would change it?").click()
    ways = lab.eval("view.counterfactuals(row).to_frame().changes.tolist()")
    expect(ghosts).to_have_count(len(ways))
    plot.button(ways[0]).click()
    expect(verdict).to_contain_text("Now no")
    expect(ghosts).to_have_count(1)
    plot.button("Clear").click()
    expect(ghosts).to_have_count(0)
    lab.do("view.counterfactuals(row, k=2)")
    expect(ghosts).to_have_count(2)
    assert lab.eval("len(view.predictions) == len(X)")
