"""Embeddings in one column of a table give the same view as the array does."""

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import featviz_widget as fv

X = np.random.default_rng(0).standard_normal((60, 5))
Y = (X[:, 0] > 0).astype(int)
COLUMNS = {
    "pandas, of arrays": lambda rows: pd.Series(list(rows)),
    "pandas, of lists": lambda rows: pd.DataFrame({"embedding": rows.tolist()}),
    "pandas, of Arrow lists": lambda rows: pd.Series(rows.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
    "objects": lambda rows: pd.Series(list(rows)).to_numpy(),
    "polars, of lists": lambda rows: pl.Series(rows.tolist()),
    "polars, of arrays": lambda rows: pl.DataFrame({"embedding": rows}),
    "Arrow column": lambda rows: pa.chunked_array([rows.tolist()], pa.list_(pa.float64(), 5)),
    "Arrow table": lambda rows: pa.table({"embedding": rows.tolist()}),
    "Dataset": lambda rows: datasets.Dataset.from_dict({"embedding": rows}),
    "a Dataset's column": lambda rows: datasets.Dataset.from_dict({"embedding": rows})["embedding"],
}
LINEAR, LAYER = LogisticRegression().fit(X, Y), torch.nn.Linear(5, 2)
FOREST, NEIGHBOURS = RandomForestClassifier(5, random_state=0).fit(X, Y), KNeighborsClassifier().fit(X, Y)
VIEWS = {
    "linear": lambda rows: fv.explore(LINEAR, rows, Y),
    "forest": lambda rows: fv.explore(FOREST, rows, Y),
    "no head": lambda rows: fv.explore(NEIGHBOURS, rows, Y),
    "network": lambda rows: fv.explore(LAYER, rows, Y),
    "features": lambda rows: fv.explore_features(rows, LINEAR.coef_, LINEAR.intercept_, Y),
    "embeddings": lambda rows: fv.explore_embeddings(rows, Y),
}


@pytest.mark.parametrize("entry", VIEWS)
@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_of_vectors_is_read_as_an_array(name, entry, tmp_path):
    view, plain = VIEWS[entry](COLUMNS[name](X)), VIEWS[entry](X)
    view.selection = [3, 17]
    assert len(view.selected.X) == 2
    view.add(COLUMNS[name](X[:4] + 1))
    plain.add(X[:4] + 1)
    assert_allclose(view.coords, plain.coords, atol=1e-4)
    view.save(tmp_path / "run.fv")
    assert_allclose(fv.load(tmp_path / "run.fv").coords, plain.coords, atol=1e-4)


def test_a_row_with_no_vector_keeps_its_place():
    with pytest.warns(UserWarning, match="1 row"):
        view = fv.explore_embeddings(pl.Series([None, *X.tolist()]))
    assert_array_equal(np.isnan(view.coords[:, 0]), np.arange(61) == 0)


def test_other_columns_beside_the_vectors_are_refused():
    with pytest.raises(ValueError, match=r"embeddings\['vector'\]"):
        fv.explore_embeddings(pd.DataFrame({"vector": list(X), "label": Y}))


def test_a_model_that_reads_the_column_itself_still_gets_it():
    frame = pd.DataFrame({"embedding": list(X)})
    model = make_pipeline(FunctionTransformer(lambda rows: np.stack(rows.embedding)), LogisticRegression())
    assert_array_equal(fv.explore(model.fit(frame, Y), frame).predictions, model.predict(frame))
