"""Two solvers reach the same certified SVM, and a Twin SVM is trained beside it."""

from __future__ import annotations

from functools import partial

import numpy as np

from minisvm import textbook
from minisvm.kernels import rbf


def moons(n: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two half circles that hook into each other, labelled -1 and +1."""
    random = np.random.RandomState(seed)
    y, angle = np.resize([-1, 1], n), random.uniform(0, np.pi, n)
    arc = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
    return y[:, None] * arc + random.normal(0, noise, (n, 2)), y


def main() -> None:
    (X, y), (X_test, y_test) = moons(300, 0.2, seed=0), moons(1000, 0.2, seed=1)
    kernel = partial(rbf, gamma=1.0)
    print(f"Two noisy half moons: {len(X)} rows to train on, and {len(X_test)} more to test.")
    outputs = []
    for solver in ("smo", "active-set"):
        f = textbook.svc(X, y, kernel, C=10, solver=solver, tol=1e-8)
        outputs.append(f(X_test))
        right = np.mean(np.sign(outputs[-1]) == y_test)
        print(f"\nSVM by {solver}: {len(f.alpha)} support vectors, {right:.1%} right in test")
        print(f"  {f.certificate}")
    print(f"\nOn the test rows, the two differ by at most {np.ptp(outputs, axis=0).max():.1g}.")

    minus, plus = textbook.twin_svm(X, y, kernel, solver="active-set", tol=1e-8)
    nearer = np.where(np.abs(plus(X_test)) < np.abs(minus(X_test)), 1, -1)
    print(f"\nTwin SVM, with a plane for each class: {np.mean(nearer == y_test):.1%} right in test")
    print(f"  {minus.certificate}\n  {plus.certificate}")
    print(
        "\nA certificate is checked apart from the solver: no feasible point has an objective"
        "\nlower by more than the duality gap."
    )


if __name__ == "__main__":
    main()
