"""axe-core's audit of a view."""

from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def serious_findings(plot):
    if not plot.page.evaluate("() => !!window.axe"):
        plot.page.evaluate(SCRIPT.read_text("utf-8"))
    return plot.root.evaluate("""async root => (await axe.run(root, {resultTypes: ["violations"]})).violations
        .filter(each => ["serious", "critical"].includes(each.impact))
        .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html} ${node.failureSummary}`))""")
