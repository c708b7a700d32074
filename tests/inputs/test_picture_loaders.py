"""Image files reach a model as its framework's loader hands them over. Previews are made apart."""

import datasets
import keras
import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from torch import nn

import featviz_widget as fv
from tests import state_of
from tests.inputs.test_pictures import convolutional, in_rgb, logits, tensor
from tests.models.checks import assert_draws

RANDOM = np.random.default_rng(0)


def saved(folder, pictures, suffix="png", orientation=1):
    exif, paths = Image.Exif(), [folder / f"{number:02}.{suffix}" for number in range(len(pictures))]
    exif[0x0112] = orientation
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path, exif=exif)
    return paths


def noise(shape=(12, 20, 3), dtype=np.uint8, count=8):
    return [Image.fromarray(RANDOM.integers(0, np.iinfo(dtype).max, shape, dtype)) for _ in range(count)]


def as_stored(path):
    with Image.open(path) as picture:
        return picture.copy()


def flat(size):
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Linear(size, 3))


@pytest.mark.parametrize(("suffix", "color_mode"), [("jpg", "rgb"), ("jpg", "grayscale"), ("png", "rgba")])
def test_keras_gets_what_image_dataset_from_directory_gives(tmp_path, suffix, color_mode):
    saved(tmp_path, noise((40, 50, 3)), suffix, orientation=6)
    options = {"color_mode": color_mode, "image_size": (8, 6), "shuffle": False, "verbose": False}
    (pixels,) = keras.utils.image_dataset_from_directory(tmp_path, None, **options)
    layers = [keras.layers.Rescaling(1 / 255), keras.layers.Flatten(), keras.layers.Dense(3, "softmax")]
    model = keras.Sequential([keras.Input(pixels.shape[1:]), *layers])
    assert_draws(fv.explore(model, tmp_path), model(pixels), "probabilities")


def test_sixteen_bits_reach_a_transform_whole_and_are_refused_without_one(tmp_path):
    def scaled(picture):
        return torch.tensor(np.asarray(picture, np.float32) / 65535)

    paths, model = saved(tmp_path, noise((8, 8), np.uint16)), flat(64)
    own = logits(model, [scaled(as_stored(path)) for path in paths])
    assert_draws(fv.explore(model, paths, transform=scaled), own, "logits")
    with pytest.raises(ValueError, match=r"more than 8 bits.*transform=lambda"):
        fv.explore(model, paths)


def test_a_photo_is_turned_for_its_preview_and_its_heat_map_alone(tmp_path):
    def turned(picture):
        return tensor(ImageOps.exif_transpose(picture))

    paths, model = saved(tmp_path, noise(), orientation=6), flat(720)
    view = fv.explore(model, paths)
    assert_draws(view, logits(model, [tensor(in_rgb(path)) for path in paths]), "logits")
    upright = np.rot90(in_rgb(paths[0]), -1)
    assert_array_equal(state_of(view).dataset.previews.thumbnails(np.arange(1))[0], upright)
    for transform, turns in ((tensor, -1), (turned, 0)):
        pixels = transform(in_rgb(paths[0]))
        weights = model[1].weight[model(pixels[None]).argmax()].detach().reshape(pixels.shape)
        found = fv.explore(model, paths, transform=transform).attribute(0)
        assert_allclose(found.values, np.rot90((weights * pixels).sum(0).numpy(), turns), atol=1e-5)


def test_a_transform_that_sees_to_transparency_gets_it_and_a_preview_is_over_white(tmp_path):
    def over_black(picture):
        return tensor(Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture.convert("RGBA")))[:3]

    paths, model = saved(tmp_path, [*noise((8, 8, 4)), Image.new("RGBA", (8, 8))]), flat(192)
    view = fv.explore(model, paths, transform=over_black)
    assert_draws(view, logits(model, [over_black(as_stored(path)) for path in paths]), "logits")
    assert (state_of(view).dataset.previews.thumbnails(np.array([8])) == 255).all()


def test_a_data_set_gives_its_pictures_as_it_decodes_them(tmp_path):
    paths, model = saved(tmp_path, noise(), orientation=6), flat(240)
    data = datasets.Dataset.from_dict({"image": list(map(str, paths))}).cast_column("image", datasets.Image("L"))
    own = logits(model, [tensor(row["image"]) for row in data])
    assert_draws(fv.explore(model, data, transform=tensor), own, "logits")


def test_a_hugging_face_model_gets_its_own_processor_or_asks_for_it(tmp_path):
    paths, folder = saved(tmp_path, noise(), orientation=6), tmp_path / "model"
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.ViTConfig(image_size=8, patch_size=4, num_labels=3, initializer_range=0.5, **sizes)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    model = transformers.AutoModelForImageClassification.from_pretrained(folder)
    with pytest.raises(ValueError, match=r"transform=transformers\.AutoImageProcessor"):
        fv.explore(model, paths)
    transformers.ViTImageProcessor(size={"height": 8, "width": 8}, image_std=0.2).save_pretrained(folder)
    pipeline = transformers.pipeline("image-classification", str(folder), device="cpu")
    own = torch.cat([model(**pipeline.preprocess(str(path))).logits for path in paths]).detach()
    assert_draws(fv.explore(model, paths), own, "logits")


def test_a_timm_model_gets_its_own_transform_and_one_inside_another_asks_for_it(tmp_path):
    timm = pytest.importorskip("timm")
    paths, model = saved(tmp_path, noise(count=4)), timm.create_model("test_resnet", num_classes=3).eval()
    transform = timm.data.create_transform(**timm.data.resolve_data_config(model.pretrained_cfg))
    assert_draws(fv.explore(model, paths), logits(model, [transform(in_rgb(path)) for path in paths]), "logits")
    with pytest.raises(ValueError, match=r"transform=timm\.data\.create_transform"):
        fv.explore(nn.Sequential(model, nn.Linear(3, 2)), paths)


def test_grey_files_reach_a_grey_model_but_colour_is_not_made_grey_for_it(tmp_path):
    model = convolutional(channels=1)
    paths = saved(tmp_path, noise((8, 8)))
    assert_draws(fv.explore(model, paths), logits(model, [tensor(as_stored(path)) for path in paths]), "logits")
    with pytest.raises(ValueError, match="transform=f"):
        fv.explore(model, saved(tmp_path, noise()))
