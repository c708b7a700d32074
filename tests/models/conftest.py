import pytest


@pytest.fixture(params=["one batch", "many batches"])
def batches(request, monkeypatch):
    """Many batches take another path: a trace in Keras, and another order in memory in PyTorch."""
    if request.param == "many batches":
        monkeypatch.setattr("featviz_widget._models.network_adapter.batch_rows", lambda *_: 3)
