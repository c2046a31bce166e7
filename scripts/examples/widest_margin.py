"""The widest margin: of all the lines between two classes, the one furthest from both."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from minisvm import SVC, plot

from .shared import Data, panels, save


def rows() -> Data:
    """A square of points with a band 1.4 wide cut out of it, turned by 45 degrees."""
    X = np.random.RandomState(12).uniform(-2, 2, (500, 2))
    X = X[np.abs(X[:, 1]) >= 0.7]
    turn = np.array([[1, 1], [-1, 1]]) / np.sqrt(2)
    return X @ turn, np.where(X[:, 1] > 0, 1, -1)


def hard_margin(X: np.ndarray, y: np.ndarray) -> SVC:
    return SVC(kernel="linear", C=np.inf, tol=1e-9).fit(X, y)


def main(pictures: Path, data: Path | None) -> None:
    X, y = rows()
    model = hard_margin(X, y)
    support, alpha = model.support_, model.dual_coef_[0]
    print(f"{len(X)} rows, {len(support)} support vectors, margin {model.margin_:.5f} on each side")
    print(f"w = {model.coef_[0].round(5)}, b = {model.intercept_[0]:.5f}")
    print(f"rows {support} have the signed multipliers {alpha.round(5)}")
    print(f"those rows alone give the margin {hard_margin(X[support], y[support]).margin_:.5f}")
    print(model.certificates_[0])

    figure, ax = panels(1, 1, 7.5, 5)
    plot.decision_boundary(model, X, y, ax).set_aspect("equal")
    # Each class's support vectors, averaged by their multipliers, are its nearest point.
    ends = [np.average(X[support], 0, np.abs(alpha) * (y[support] == label)) for label in (-1, 1)]
    ax.annotate("", *ends, arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0})
    ax.set_title(f"The arrow is twice the margin: 2 x {model.margin_:.5f}")
    save(figure, pictures / "widest_margin.png")
