"""Recording an epoch, and the first call of explore, beside the model's own prediction on the paper's MNIST network."""

from functools import partial

import numpy as np
import torch

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns, best_time
from benchmarks.networks import example_cnn, mnist


def recording(report: Report) -> None:
    images, digits = mnist()
    rows = np.isin(digits, (4, 9))
    X, y = images[rows].reshape(-1, 28, 28, 1), digits[rows] == 9
    model = example_cnn(0)
    model.fit(X, y, batch_size=128, verbose=0)
    view = fv.explore(model, X, y)
    peer = best_time(lambda: model.predict(X, verbose=0), 15)
    ours = best_time(lambda: (view.record(loss=0), view.flush()), 15)
    report.at_most(f"record over model.predict ({ours:.3f} s, {peer:.3f} s)", ours / peer, 1.3)


def first_call(report: Report) -> None:
    images, digits = mnist()
    X, y = np.tile(images.reshape(-1, 28, 28, 1), (2, 1, 1, 1)), np.tile(digits == 9, 2)
    model = example_cnn(0)
    module, tensor = example_module(), torch.tensor(X).permute(0, 3, 1, 2).contiguous()
    for name, explore, predict in [
        ("Keras's predict", partial(fv.explore, model, X, y), lambda size: model.predict(X, size, verbose=0)),
        (
            "PyTorch's passes",
            partial(fv.explore, module, tensor, y),
            lambda size: list(map(module, tensor.split(size))),
        ),
    ]:
        with torch.no_grad():
            ours, *peers = best_in_turns([explore, *(partial(predict, size) for size in (32, 128, 512))])
        peer = min(peers)
        report.at_most(f"explore over {name}, 10,000 images ({ours:.2f} s, {peer:.2f} s)", ours / peer, 1.5)


def example_module() -> torch.nn.Module:
    """The same architecture in PyTorch."""
    nn = torch.nn
    convolutions = [nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(9216, 128), nn.ReLU(), nn.Linear(128, 1)).eval()


if __name__ == "__main__":
    with Report() as report:
        recording(report)
        first_call(report)
