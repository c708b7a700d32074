"""Work that outlives the kernel, and edits that come back from an offline page."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import featviz_widget as fv

from .plot import EVERYTHING
from .test_review import DECIDED, FLIPPED, press, reviewing


def test_a_new_view_offers_the_last_ones_review_and_says_when_there_is_no_backup(lab, tmp_path):
    def keep_journals_in(folder):
        lab.do(f"__import__('os').environ['FEATVIZ_JOURNAL'] = {str(folder)!r}")

    try:
        keep_journals_in(tmp_path)
        plot, _, rows = reviewing(lab)
        press(plot, "a", "k", "d")
        before = lab.eval(DECIDED)
        lab.clear()
        plot = lab.show(FLIPPED)
        offer = plot.root.get_by_role("button", name="Restore 3 edits from")
        expect(offer).to_be_visible()
        assert lab.eval(DECIDED) == [[], [], []]
        offer.click()
        expect(plot.root.get_by_role("region", name="Review")).to_contain_text(f"4 of {len(rows)}")
        expect(offer).to_be_hidden()
        assert lab.eval(DECIDED) == before
        path = plot.downloaded("Save edits")
        lab.do(f"view.undo(); view.apply_edits({str(path)!r})")
        assert lab.eval(DECIDED) == before
        assert list(pd.read_csv(path)) == ["row", "was", "now", "dropped", "confirmed", "index", "data"]

        (tmp_path / "file").touch()
        keep_journals_in(tmp_path / "file" / "journal")
        lab.clear()
        plot = lab.show(FLIPPED)
        lab.do("view.drop([0])")
        expect(plot.root.get_by_role("alert")).to_contain_text("Edits are not backed up")
    finally:
        keep_journals_in("off")


def test_python_ends_as_the_offline_page_was_and_the_page_asks_before_losing_edits(open_page, random, tmp_path):
    names = ["7", "007", "+ve", "NA"]
    X = pd.DataFrame(random.standard_normal((60, 4)), pd.Index([f"c{row}" for row in range(60)], name="id"))
    view = fv.explore_features(X, np.eye(4), 0, np.arange(60) % 4, link="softmax", class_names=names)
    view.relabel("NA", [1, 5, 9])  # which were "007"
    view.drop([59])
    plot = open_page(view)
    plot.drag(EVERYTHING)
    plot.root.get_by_label("Relabel as").press_sequentially("007\n")

    plot.page.wait_for_function("() => !window.dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    saved = pd.read_csv(plot.downloaded("Save edits"), keep_default_na=False)
    plot.page.wait_for_function("() => window.dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    assert saved.id.tolist() == [f"c{row}" for row in saved.row[:-1]] + [""]
    saved.iloc[:, ::-1].to_csv(tmp_path / "again.csv", sep=";", encoding="utf-8-sig", index=False)
    view.apply_edits(tmp_path / "again.csv")
    assert view.labels.tolist() == [1] * 59 + [3]
    assert np.flatnonzero(~view.kept).tolist() == [59]
