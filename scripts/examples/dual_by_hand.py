"""The dual by hand: build Q, solve, recover w and b, and check the KKT conditions."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from minisvm import SVC, plot, solve_qp

from .shared import Data, find, one_legend, panels, read, save

SHARES = (2, 0.5, 0.1, 0.001)  # Values of C, as multiples of the hard margin's largest multiplier.


def load(data: Path | None, k: int) -> tuple[Data, Data]:
    """The k-th training set and its test set."""
    if paths := find(data, [f"training_{k}.txt", f"test_{k}.txt"], "two generated clouds"):
        return read(paths[0]), read(paths[1])
    y = np.resize([-1, 1], 400)
    X = np.random.RandomState(k).normal(100 + np.outer(y, [25, 15 / k]), 8)
    return (X[:300], y[:300]), (X[300:], y[300:])


def hard_margin(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """alpha, w and b, in the textbook's form: alpha >= 0, and the labels are in Q."""
    Q = np.outer(y, y) * (X @ X.T)
    alpha = solve_qp(Q, p=-np.ones(len(y)), lower=0, upper=np.inf, A_eq=[y], b_eq=[0]).x
    w = (alpha * y) @ X
    b = np.mean((y - X @ w)[alpha > 0])
    return alpha, w, b


def kkt_errors(
    X: np.ndarray, y: np.ndarray, alpha: np.ndarray, w: np.ndarray, b: float
) -> dict[str, float]:
    """By how much each condition fails."""
    room = y * (X @ w + b) - 1
    return {
        "w = sum(alpha y x)": np.abs(w - (alpha * y) @ X).max(),
        "sum(alpha y) = 0": abs(alpha @ y),
        "y f(x) >= 1": max(0, -room.min()),
        "alpha >= 0": max(0, -alpha.min()),
        "alpha (y f(x) - 1) = 0": np.abs(alpha * room).max(),
    }


def soften(X: np.ndarray, y: np.ndarray, largest: float) -> list[SVC]:
    return [SVC(kernel="linear", C=share * largest, tol=1e-8).fit(X, y) for share in SHARES]


def main(pictures: Path, data: Path | None) -> None:
    figure, axes = panels(2, len(SHARES), 3.2, 3.3)
    for k, row in enumerate(axes, 1):
        (X, y), (X_test, y_test) = load(data, k)
        alpha, w, b = hard_margin(X, y)
        right = np.sum(np.sign(X_test @ w + b) == y_test)
        print(f"Set {k}: multipliers {alpha[alpha > 0].round(6)}, w = {w.round(5)}, b = {b:.5f}")
        print(f"  {right} of {len(y_test)} test rows are right")
        for condition, error in kkt_errors(X, y, alpha, w, b).items():
            print(f"  {condition:24} holds to {error:.1e}")
        for ax, model in zip(row, soften(X, y, alpha.max())):
            title = f"C = {model.C:.3g}, margin {model.margin_:.3f}"
            bounded = np.isclose(np.abs(model.dual_coef_), model.C, atol=0).sum()
            print(f"  {title}: {len(model.support_)} support vectors, {bounded} of them at C")
            plot.decision_boundary(model, X, y, ax).set_title(f"Set {k}: {title}", size=10)
            ax.set(xlim=(75, 145), ylim=(75, 145), aspect="equal")  # The gap, close up.
            ax.label_outer()
    one_legend(figure)
    save(figure, pictures / "dual_by_hand.png", dpi=72)
