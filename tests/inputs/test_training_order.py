"""A loader or a data set that a view has read gives training the order that it would have had."""

import random

import keras
import numpy as np
import pytest
import tensorflow as tf
import torch
from torch.utils import data

import featviz_widget as fv

X = np.arange(24, dtype=np.float32).reshape(12, 2)
Y = np.arange(12) % 2
TENSORS = data.TensorDataset(torch.tensor(X), torch.tensor(Y))


class Counting(data.Sampler):
    def __init__(self):
        self.epoch, self.order = 0, list(range(12))

    def __len__(self):
        return 12

    def __iter__(self):
        self.epoch += 1
        random.Random(self.epoch).shuffle(self.order)
        return iter(self.order)


class Noisy(data.Dataset):
    def __init__(self):
        generator = np.random.default_rng(0)
        self.transforms = [lambda row: row + generator.random(2, np.float32)]

    def __len__(self):
        return 12

    def __getitem__(self, row):
        return self.transforms[0](X[row]), Y[row]


class Drawn(keras.utils.PyDataset):
    def __init__(self):
        super().__init__()
        self.generator = np.random.RandomState(0)

    def __len__(self):
        return 3

    def __getitem__(self, number):
        rows = self.generator.permutation(12)[:4]
        return X[rows], Y[rows]


def seeded_batches():
    sampler = data.RandomSampler(TENSORS, generator=torch.Generator().manual_seed(0))
    return data.DataLoader(TENSORS, batch_sampler=data.BatchSampler(sampler, 4, False))


def pairs():
    return tf.data.Dataset.from_tensor_slices((X, Y))


def augmented():
    noise = keras.layers.GaussianNoise(1.0, seed=0)
    return pairs().batch(4).map(lambda rows, labels: (noise(rows, training=True), labels))


SOURCES = {
    "shuffled": lambda: data.DataLoader(TENSORS, 4, shuffle=True),
    "a batch sampler": seeded_batches,
    "a sampler that counts": lambda: data.DataLoader(TENSORS, 4, sampler=Counting()),
    "persistent workers": lambda: data.DataLoader(TENSORS, 4, shuffle=True, num_workers=1, persistent_workers=True),
    "a seeded transform": lambda: data.DataLoader(data.Subset(Noisy(), range(8)), 4),
    "PyDataset": Drawn,
    "tf.data": lambda: pairs().shuffle(12, seed=0).batch(4).prefetch(1),
    "tf.data under the global seed": lambda: pairs().shuffle(12).batch(4),
    "tf.data with a random layer": augmented,
}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", SOURCES)
def test_training_gets_the_same_rows_as_without_a_view(name):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, "softmax")])

    def two_epochs(is_watched):
        keras.utils.set_random_seed(0)
        torch.manual_seed(0)
        source, seen = SOURCES[name](), []
        for _ in range(2):
            if is_watched:
                fv.explore(model, source)
            seen += [np.asarray(rows).tolist() for rows, _ in source]
        return seen

    assert two_epochs(True) == two_epochs(False)


def test_a_data_set_that_shuffles_once_lines_up_with_a_separate_y():
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, "softmax")])
    source = tf.data.Dataset.from_tensor_slices(X).shuffle(12, reshuffle_each_iteration=False).batch(4)
    view = fv.explore(model, source, Y)
    view.selection = range(12)
    assert np.array_equal(view.selected.X, np.concatenate(list(source)))
