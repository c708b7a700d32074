"""Image files and PIL images, data sets with extras, and rows of several sizes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.utils.data import DataLoader, Dataset

import featviz_widget as fv
from tests import state_of
from tests.models.checks import assert_draws

RANDOM = np.random.default_rng(0)


@pytest.fixture
def paths(tmp_path):
    found = []
    for number, mode in enumerate(["RGB", "L", "RGBA", "P", "1", "RGB"] * 2):
        picture = Image.fromarray(RANDOM.integers(0, 255, (10 + number, 14, 3), np.uint8)).convert(mode)
        found.append(tmp_path / "pictures" / ("china" if number < 6 else "flower") / f"{number:02}.png")
        found[-1].parent.mkdir(parents=True, exist_ok=True)
        exif = Image.Exif()
        exif[0x0112] = 6 if number == 0 else 1
        picture.save(found[-1], exif=exif)
    return found


def in_rgb(path):
    with Image.open(path) as picture:
        return picture.convert("RGB")


def tensor(picture):
    return torch.tensor(np.atleast_3d(picture) / 255, dtype=torch.float32).permute(2, 0, 1)


def convolutional(classes=2, channels=3):
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(channels, 6, (3, 1)), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(6, classes)
    )


def logits(model, rows):
    return torch.cat([model(row[None]) for row in rows]).detach()


def test_a_folder_paths_and_pil_images_give_the_same_view(paths):
    model = convolutional()
    own = (
        logits(model, [tensor(in_rgb(path)) for path in paths])[:, 1]
        - logits(model, [tensor(in_rgb(path)) for path in paths])[:, 0]
    )
    for X in (paths[0].parents[1], paths, pd.Series(map(str, paths)), [in_rgb(path) for path in paths]):
        for transform in (tensor, None):
            view = fv.explore(model, X, transform=transform)
            assert_allclose(view.coords[:, 0], own, atol=1e-5)
            assert state_of(view).dataset.previews.kind == "image"
    view = fv.explore(model, paths[0].parents[1], transform=tensor)
    view.selection = [0, 7]
    assert [str(paths[0]), str(paths[7])] == view.selected.X
    assert view.selected.y.tolist() == ["china", "flower"]


def test_an_unreadable_picture_is_named_and_the_others_keep_their_places(paths):
    model = convolutional()
    whole = fv.explore(model, paths, transform=tensor)
    paths[0].write_text("not a picture")
    paths[4].write_bytes(paths[4].read_bytes()[:70])
    paths[7].unlink()
    with pytest.warns(UserWarning, match=r"^3 pictures could not be read.*00\.png.*04\.png.*07\.png"):
        view = fv.explore(model, paths, transform=tensor)
    assert_allclose(view.coords[:, 0], np.where(np.isin(range(12), [0, 4, 7]), np.nan, whole.coords[:, 0]), atol=1e-6)


def test_paths_as_the_display_show_pictures_that_a_run_file_keeps(paths, tmp_path):
    view = fv.explore_features(RANDOM.random((12, 2)), [1, -1], display=paths)
    view.selection, shown = [3], state_of(view).dataset.previews.thumbnails(np.arange(12))
    assert view.selected.display == [paths[3]]
    view.save(tmp_path / "run.fv")
    paths[3].unlink()
    assert_array_equal(state_of(fv.load(tmp_path / "run.fv")).dataset.previews.thumbnails(np.arange(12)), shown)


class Rows(Dataset):
    def __init__(self, rows, **attributes):
        vars(self).update(attributes, rows=rows)

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, number):
        return self.rows[number]


def test_classes_that_cannot_be_the_models_are_not_scored(paths):
    data = Rows([(in_rgb(path), number // 6) for number, path in enumerate(paths)], classes=["china", "flower"])
    for X in (data, paths[0].parents[1]):
        with pytest.warns(UserWarning, match=r"2 classes \('china', 'flower'\) are not the model's 1,000"):
            view = fv.explore(convolutional(1000), X, transform=tensor)
        assert state_of(view).frame.scores == {}
        view.color_by = "class"
    assert state_of(fv.explore(convolutional(), data, transform=tensor)).dataset.labels.names == ("china", "flower")


def test_what_follows_the_label_becomes_a_column(paths):
    model, images = convolutional(), torch.rand(12, 3, 8, 8)
    tuples = [(image, number % 2, str(paths[number])) for number, image in enumerate(images)]
    dicts = [{"image": image, "label": label, "id": 100 + number} for number, (image, label, _) in enumerate(tuples)]
    for rows, name, value in ((tuples, "path", str(paths[3])), (dicts, "id", 103)):
        view = fv.explore(model, DataLoader(rows, 5))
        assert_draws(view, logits(model, images), "logits")
        view.selection = [3]
        assert view.selected.display[name].tolist() == [value]
        assert state_of(view).dataset.previews.kind == "image"


class Bag(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(20, 5, padding_idx=0), nn.Linear(5, 3)

    def forward(self, tokens):
        return self.head(self.words(tokens).sum(1))


def test_rows_of_several_lengths(tmp_path):
    model, rows = Bag(), [torch.randint(1, 20, (int(size),)) for size in RANDOM.integers(1, 9, 30)]
    data = Rows([(row, number % 3) for number, row in enumerate(rows)])

    def padded(items):
        return nn.utils.rnn.pad_sequence([row for row, _ in items], True), torch.tensor([label for _, label in items])

    named = Rows([{"tokens": row.tolist(), "id": f"row {number}"} for number, row in enumerate(rows)])
    for X in (named, rows, DataLoader(data, 4, collate_fn=padded), DataLoader(data, 1), data):
        view = fv.explore(model, X)
        assert_draws(view, logits(model, rows), "logits")
    view.selection = [5]
    assert_array_equal(view.selected.X[0], rows[5])
    view.save(tmp_path / "run.fv")
    assert_array_equal(fv.load(tmp_path / "run.fv").predictions, view.predictions)


def test_an_exported_program_with_batches_of_one_size():
    model, images = convolutional(3), torch.rand(10, 3, 8, 8)
    assert_array_equal(
        fv.explore(torch.export.export(model, (images[:4],)), images).predictions, model(images).argmax(1)
    )


def test_an_arrow_table_and_a_sparse_frame_come_back_as_they_were_given():
    frame = pd.DataFrame(RANDOM.poisson(0.5, (40, 3)) * 1.0, columns=list("abc"))
    y = (frame.a > 0).to_numpy()
    model = LogisticRegression().fit(frame, y)
    for X in (pa.Table.from_pandas(frame), frame.astype(pd.SparseDtype(float, 0))):
        view = fv.explore(model, X, pa.array(y))
        assert_allclose(view.coords[:, 0], model.decision_function(frame), atol=1e-6)
        view.selection, view.color_by = [1, 4], "b"
        assert view.selected.X.equals(X.take([1, 4]))
    assert_array_equal(fv.explore(model, frame.assign(target=y), "target").coords, view.coords)
