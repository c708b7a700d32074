"""Added rows reach the model as they would in `explore`."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

import featviz_widget as fv

PIXELS = np.random.default_rng(0).integers(0, 256, (50, 1, 8, 8), np.uint8)


def own_confidence(model, batches):
    with torch.no_grad():
        return torch.cat([model(batch) for batch in batches]).softmax(1).max(1).values.numpy()


@pytest.mark.parametrize("make_view", [fv.explore, fv.decision_boundary])
def test_unscaled_pixels_are_refused_by_a_view_of_floats(make_view):
    torch.manual_seed(0)
    view = make_view(nn.Sequential(nn.Flatten(), nn.Linear(64, 3)), PIXELS[:40] / np.float32(255))
    with pytest.raises(ValueError, match="what scale"):
        view.add(PIXELS[40:])
    view.add(PIXELS[40:] / 255)
    assert len(view.predictions) == 50


def test_added_counts_are_taken_and_leave_the_type_of_the_rows():
    torch.manual_seed(0)
    model, counts = nn.Linear(4, 3), np.random.default_rng(0).integers(0, 5, (50, 4))
    view = fv.explore(model, counts[:40].astype(np.float32))
    view.add(counts[40:])
    assert_allclose(view.to_frame()["confidence"], own_confidence(model, [torch.tensor(counts).float()]), atol=1e-5)
    view.selection = [0, 45]
    assert view.selected.X.dtype == np.float32
    assert_array_equal(view.selected.X, counts[[0, 45]])


class MeanOfTokens(nn.Module):
    """Padding changes its output, since it has no mask."""

    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(30, 8), nn.Linear(8, 3)

    def forward(self, tokens):
        return self.head(self.embedding(tokens).mean(1))


@pytest.mark.parametrize("sample", [None, 30])
def test_rows_keep_their_loaders_padding_through_a_sample_an_addition_and_an_epoch(sample):
    torch.manual_seed(0)
    model, rows = MeanOfTokens(), [torch.randint(1, 30, (int(length),)) for length in torch.randint(2, 12, (80,))]
    first, later = (
        torch.utils.data.DataLoader(part, 4, collate_fn=lambda batch: nn.utils.rnn.pad_sequence(batch, True))
        for part in (rows[:62], rows[62:])
    )
    own = own_confidence(model, [*first, *later])
    view = fv.explore(model, first, sample=sample)
    view.add(later)
    added = view.to_frame()
    view.record()
    for frame in (added, view.to_frame()):
        assert len(frame) == (sample or 62) + 18
        assert_allclose(frame["confidence"], own[frame.index], atol=1e-5)
