"""A folder of images gives the right rows, or a message that names the file."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import featviz_widget as fv


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    for name, darkest in (("dark", 20), ("light", 180)):
        Path("images", name).mkdir(parents=True)
        for number in range(5):
            pixels = random.integers(darkest, darkest + 60, (8, 8, 3), np.uint8)
            Image.fromarray(pixels).save(f"images/{name}/{number}.png")
    return Path("images")


def brightness(pictures):
    light = pictures.mean(axis=(1, 2, 3)) / 255
    return np.c_[1 - light, light]


def explore(X):
    return fv.explore(brightness, X, transform=np.asarray)


def saved_previews(view, path):
    view.save(path)
    loaded = fv.load(path)
    loaded.selection = np.arange(len(loaded.kept))
    return loaded.selected.display


def test_a_view_outlives_a_change_of_the_working_folder(folder, tmp_path, monkeypatch):
    view = explore(folder)
    monkeypatch.chdir(folder / "light")
    view.add(["3.png"])
    view.record()
    assert view.predictions.tolist() == ["dark"] * 5 + ["light"] * 6
    with Image.open("3.png") as picture:
        assert_array_equal(saved_previews(view, tmp_path / "run.fv")[[8, 10]], [picture, picture])


def test_a_folder_that_has_moved_is_named_and_its_previews_are_kept(folder, tmp_path):
    view = explore(folder)
    before = saved_previews(view, tmp_path / "run.fv")
    folder.rename("elsewhere")
    with pytest.warns(UserWarning, match=r"0\.png.*can no longer be read"):
        assert_array_equal(saved_previews(view, tmp_path / "run.fv"), before)
    with pytest.raises(ValueError, match=r"None of the pictures.*0\.png"):
        view.record()
    Path("elsewhere").rename(folder)
    view.record()
    assert np.isfinite(view.coords).all()


def test_a_deleted_file_is_named_and_left_out_of_the_next_epoch(folder):
    view = explore(folder)
    (folder / "light" / "2.png").unlink()
    with pytest.warns(UserWarning, match=r"2\.png.*can no longer be read"):
        view.record()
    assert np.flatnonzero(np.isnan(view.coords[:, 0])).tolist() == [7]


def test_a_broken_file_among_the_first_is_named(folder):
    (folder / "dark" / "0.png").write_bytes(b"")
    with pytest.warns(UserWarning, match=r"1 picture could not be read.*0\.png"):
        view = explore(folder)
    assert view.predictions[1:].tolist() == ["dark"] * 4 + ["light"] * 5


def test_links_are_followed_but_not_back_up(folder):
    (folder / "dark" / "up").symlink_to("..")
    (folder / "dark" / "out").symlink_to("../..")
    (folder / "light").rename("kept apart")
    (folder / "light").symlink_to("../kept apart")
    assert explore(folder).labels.tolist() == ["dark"] * 5 + ["light"] * 5


def test_an_unreadable_subfolder_is_named(folder, monkeypatch):
    def scandir(path, real=os.scandir):  # since permissions do not stop an administrator
        if str(path).endswith("light"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(ValueError, match=r"light' cannot be read \(Permission denied\)"):
        explore(folder)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_names_that_are_not_utf_8(folder, tmp_path):
    name = os.fsdecode(b"l\xe9ger")
    path = (folder / "light").rename(folder / name) / f"{name}.png"
    (folder / name / "4.png").rename(path)
    view = explore(folder)
    view.selection = [9]
    assert [str(path)] == view.selected.X
    assert view.labels[9] == r"l\xe9ger"
    assert view.to_frame().path[9] == str(path)
    assert view.search("ger").tolist() == [5, 6, 7, 8, 9]
    view.save_html(tmp_path / "page.html")
    with Image.open(path) as picture:
        assert_array_equal(saved_previews(view, tmp_path / "run.fv")[9], picture)
    assert fv.load(tmp_path / "run.fv").search("ger").tolist() == [5, 6, 7, 8, 9]
