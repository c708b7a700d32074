"""Edits come back from a frame or a file as they were made, or not at all."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import featviz_widget as fv

NAMES = ["+ve", "None", "NA", "007", "été, chaud"]
ROWS = np.arange(40)
X = pd.DataFrame(np.cos(np.outer(ROWS, range(1, 6))), index=pd.Index([f"c{row}" for row in ROWS], name="id"))


def new_view(rows=X, **options):
    y = pd.Categorical.from_codes(ROWS % 5, NAMES)
    return fv.explore_features(rows, np.eye(5), 0, y, link="softmax", class_names=NAMES, **options)


def edited():
    view = new_view()
    view.relabel([*NAMES[1:], NAMES[0]], [0, 1, 2, 3, 4])
    view.drop([4, 8])
    return view


def written(tmp_path, text, encoding="utf-8"):
    (tmp_path / "edits.csv").write_bytes(text.encode(encoding))
    return tmp_path / "edits.csv"


def test_a_frame_of_edits_carries_the_index_and_comes_back_as_one_step():
    theirs, view = edited(), new_view()
    theirs.relabel(None, [9])
    assert X.join(theirs.edits, how="inner").index.tolist() == ["c0", "c1", "c2", "c3", "c4", "c8", "c9"]
    view.apply_edits(theirs.edits)
    view.apply_edits(theirs.edits)
    assert_frame_equal(view.edits, theirs.edits)
    view.undo()
    assert view.edits.empty


@pytest.mark.parametrize(
    "resave",
    [
        lambda table: table.to_csv(),
        lambda table: "\ufeff" + table.to_csv(sep=";", lineterminator="\r\n"),
        lambda table: "sep=;\n" + table.to_csv(sep=";", lineterminator="\r"),
        lambda table: "Edits\n\n" + table.to_csv(sep="\t").replace("\n", "\n\t\t\n\n"),
        lambda table: table[::-1].iloc[:, ::-1].rename(columns=str.title).to_csv(index=False),
        lambda table: table.to_csv().replace("True", "TRUE").replace("False", "").replace("007", "7"),
        lambda table: table.astype({"row": float, "dropped": int}).to_csv().replace("+ve", "'+ve"),
        lambda table: pd.concat([table, table]).assign(remark="sure").to_csv(),
    ],
)
def test_a_file_that_was_saved_again_gives_the_same_edits(resave, tmp_path):
    view, edits = new_view(), edited().edits
    view.apply_edits(written(tmp_path, resave(edits)))
    assert_frame_equal(view.edits, edits)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("row,now\n0,NA\n\n1,cat", "Line 4 of edits.csv: under \"now\", 'cat' is none of the classes"),
        ("row,now\n0,NA\n40,NA", "Line 3 .* 40 is not a position among 40 rows"),
        ("row,now\n0,NA\n1.5,NA", "Line 3 .* 1.5 is not a position"),
        ("row,now\n0,NA\n,NA", "Line 3 .* an empty cell is not a position"),
        ("row,dropped\n0,WAHR", "Line 2 .* 'WAHR' is neither True nor False"),
        ("row,now\n0,NA\n0,None", "Line 3 .* line 2 decides the same row differently"),
        ("row,was,now\n0,NA,None", "Line 2 .* row 0 was 'NA', but here that row was given '\\+ve'"),
        ("row,now,dropped\n0,NA,True\n1", "Line 3 .* has 1 cells, and the header has 3"),
        ("row,now\n0,NA\n1,été, chaud", "Line 3 .* has 3 cells"),
        ("row,now,now\n0,NA,NA", "Line 1 .* more than one column named 'now'"),
        ("row,now\n0,", "Line 2 .* may have been the class 'None'"),
        ("row,now,data\n0,NA,rows-0123", "Line 2 .* other data"),
        ("position\n3", "not a file of edits"),
        ("", "not a file of edits"),
    ],
)
def test_a_bad_line_is_named_and_changes_nothing(text, message, tmp_path):
    view = new_view()
    with pytest.raises(ValueError, match=message):
        view.apply_edits(written(tmp_path, text))
    assert view.edits.empty


def test_another_encoding_and_names_that_pandas_lost_are_refused(tmp_path):
    view, text = new_view(), edited().edits.to_csv()
    with pytest.raises(ValueError, match=r"Line 5 of edits\.csv is not UTF-8"):
        view.apply_edits(written(tmp_path, text, "cp1252"))
    with pytest.raises(ValueError, match="which pandas reads as a gap"):
        view.apply_edits(pd.read_csv(written(tmp_path, text)))
    view.apply_edits(pl.read_csv(written(tmp_path, text)))
    assert_frame_equal(view.edits, edited().edits)


def test_edits_of_other_data_are_refused(tmp_path):
    with pytest.raises(ValueError, match="other data"):
        new_view(X.iloc[np.roll(ROWS, 5)]).apply_edits(edited().edits)
    with pytest.raises(ValueError, match="is not in the view's sample"):
        new_view(sample=5).apply_edits(written(tmp_path, edited().edits.to_csv()))


def test_a_value_is_not_taken_for_a_name_and_a_new_class_must_be_asked_for(tmp_path):
    def numbered():
        return fv.explore_features(np.eye(3), np.eye(3), 0, [0, 1, 2], link="softmax", class_names=["1", "2", "3"])

    theirs, view = numbered(), numbered()
    theirs.relabel([1, 9], [0, 1], new=True)
    path = written(tmp_path, theirs.edits.to_csv())
    with pytest.raises(ValueError, match="new=True"):
        view.apply_edits(path)
    view.apply_edits(path, new=True)
    assert np.asarray(view.labels).tolist() == [1, 9, 2]


def test_targets_take_decimal_commas_and_are_not_rounded_by_a_drop(tmp_path):
    y = np.array([1 / 3, 2.0, 3.0])
    view = fv.explore_features(np.eye(3), [1, 2, 3], y=y, link="identity")
    view.apply_edits(written(tmp_path, "row;was;now;dropped\n0;0,33333334;0,33333334;TRUE\n1;2;2,5;FALSE\n2;3;;"))
    np.testing.assert_array_equal(view.labels, [1 / 3, 2.5, np.nan])
    assert view.kept.tolist() == [False, True, True]


def test_edits_reach_the_output_that_they_were_made_in():
    theirs, view = (fv.explore_features(np.eye(3), np.eye(3), 0, np.eye(3, dtype=int)) for _ in range(2))
    theirs.output = 2
    theirs.relabel(1, [0])
    view.apply_edits(theirs.edits)
    assert view.labels.tolist() == [[1, 0, 1], [0, 1, 0], [0, 0, 1]]
