"""Train an SVM and a Twin SVM on generated data, and show their accuracy and certificates."""

from __future__ import annotations

import numpy as np

from minisvm import SVC, TwinSVC


def moons(n: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two half circles that hook into each other, labelled -1 and +1."""
    random = np.random.RandomState(seed)
    y, angle = np.resize([-1, 1], n), random.uniform(0, np.pi, n)
    arc = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
    return y[:, None] * arc + random.normal(0, noise, (n, 2)), y


def main() -> None:
    (X, y), (X_test, y_test) = moons(1000, 0.2, seed=0), moons(1000, 0.2, seed=1)
    print(f"Two noisy half moons: {len(X)} rows to train on, and {len(X_test)} more to test.")
    for model in (SVC(kernel="rbf", C=10), TwinSVC(kernel="rbf")):
        model.fit(X, y)
        print(f"\n{model!r}")
        trained, tested = model.score(X, y), model.score(X_test, y_test)
        print(f"  right: {trained:.1%} in training, {tested:.1%} in test")
        for certificate in model.certificates_:
            print(f"  {certificate}")
    print(
        "\nA certificate is checked apart from the solver: no feasible point has an objective"
        "\nlower by more than the duality gap. A Twin SVM has two, one for each of its planes."
    )


if __name__ == "__main__":
    main()
