"""Recording an epoch, and the first call of explore, beside the model's own prediction on the paper's MNIST network."""

import numpy as np

import featviz_widget as fv
from benchmarks.measure import Report, best_time
from benchmarks.networks import example_cnn, mnist


def recording(report: Report) -> None:
    images, digits = mnist()
    rows = np.isin(digits, (4, 9))
    X, y = images[rows].reshape(-1, 28, 28, 1), digits[rows] == 9
    model = example_cnn(0)
    model.fit(X, y, batch_size=128, verbose=0)
    view = fv.explore(model, X, y)
    peer = best_time(lambda: model.predict(X, verbose=0), 15)
    ours = best_time(lambda: (view.record(loss=0), view._stream.settle()), 15)
    report.at_most(f"record over model.predict ({ours:.3f} s, {peer:.3f} s)", ours / peer, 1.3)


if __name__ == "__main__":
    with Report() as report:
        recording(report)
