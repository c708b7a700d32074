"""A decision boundary, beside scikit-learn's DecisionBoundaryDisplay on the same window and a grid of 1,000."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import featviz_widget as fv
from benchmarks.measure import Report, best_time


def compare(report: Report, model: object) -> None:
    X, y = make_moons(500, noise=0.25, random_state=0)
    name = type(model.fit(X, y)).__name__
    view = fv.decision_boundary(model, X, y)
    corners = np.transpose(view.limits)

    def display() -> DecisionBoundaryDisplay:
        plt.close("all")
        return DecisionBoundaryDisplay.from_estimator(
            model, corners, grid_resolution=1000, eps=0, response_method="predict"
        )

    ours, peer = best_time(lambda: fv.decision_boundary(model, X, y), 5), best_time(display, 2)
    report.at_least(f"{name}: times as fast ({ours:.3f} s, {peer:.3f} s)", peer / ours, 8)
    dense = display()
    # From the mesh that the page draws. predict_at would ask the model itself.
    drawn = view._session.state.frame.background.at(np.column_stack([dense.xx0.ravel(), dense.xx1.ravel()]))
    report.at_least(f"{name}: share of equal pixels", np.mean(drawn == dense.response.ravel()), 0.999)


if __name__ == "__main__":
    plt.switch_backend("agg")
    with Report() as report:
        for model in (KNeighborsClassifier(), SVC(gamma=2), RandomForestClassifier(random_state=0)):
            compare(report, model)
