"""Cells that several tests run."""

HOSTILE = "<img src=x onerror=window.hacked=1></script>"

BUSY = """
import pathlib, time
while not pathlib.Path("go on").exists():
    time.sleep(0.02)
pathlib.Path("go on").unlink()
"""

MOONS = """
import keras
from sklearn.datasets import make_moons
keras.utils.set_random_seed(0)
X, y = make_moons(500, noise=0.1, random_state=0)
hidden = [keras.layers.Dense(10, "relu"), keras.layers.Dense(10, "relu")]
model = keras.Sequential([*hidden, keras.layers.Dense(1, "sigmoid")])
model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy", metrics=["accuracy"])
"""


def cloud(count, options=""):
    """A view of a Gaussian cloud, split down the middle, with a few wrong labels."""
    return f"""
random = np.random.default_rng(0)
features = random.standard_normal(({count}, 3)).astype("float32") * np.float32([2, 1, 0.5])
y = (features[:, 0] + 0.05 * random.standard_normal({count}) > 0).astype(int)
view = fv.explore_features(features, [1, 0, 0], 0, y, class_names=["cat", "dog"], {options})
view
"""
