"""Added rows reach the model as they would in `explore`."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from torch import nn

import featviz_widget as fv
from tests import state_of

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


def data_set(classes, numbers):
    rows = torch.utils.data.TensorDataset(torch.rand(len(numbers), 4), torch.tensor(numbers))
    rows.classes = classes
    return rows


@pytest.mark.parametrize(
    ("class_names", "added", "expected"),
    [
        (None, ["cat", "dog", "owl"], ["cat", "dog"]),
        (None, ["dog", "owl"], ["dog", "owl"]),
        (None, ["cat", "fox", "owl"], ["cat", "fox"]),
        (["owl", "dog", "cat"], ["cat", "dog", "owl"], ["cat", "dog"]),
        (["A", "B", "C"], ["dog", "owl"], ["B", "C"]),
    ],
    ids=["the same", "fewer", "a new one", "in another order than the model's", "matched by order"],
)
def test_an_added_data_set_is_labelled_by_the_names_of_its_classes(class_names, added, expected):
    torch.manual_seed(0)
    view = fv.explore(nn.Linear(4, 3), data_set(["cat", "dog", "owl"], [0, 1, 2] * 5), class_names=class_names)
    view.add(data_set(added, [0, 1]))
    labels = state_of(view).dataset.labels
    assert [labels.names[code] for code in labels.cells[-2:]] == expected


def test_added_subfolders_are_matched_as_the_first_were(tmp_path):
    for number, name in enumerate(["cat", "dog"] * 3):
        (tmp_path / name).mkdir(exist_ok=True)
        Image.fromarray(PIXELS[number, 0]).convert("RGB").save(tmp_path / name / f"{number}.png")
    torch.manual_seed(0)
    view = fv.explore(nn.Sequential(nn.Flatten(), nn.Linear(192, 2)), tmp_path, class_names=["LABEL_0", "LABEL_1"])
    view.add(tmp_path)
    assert view.to_frame()["label"].tolist() == (["LABEL_0"] * 3 + ["LABEL_1"] * 3) * 2
