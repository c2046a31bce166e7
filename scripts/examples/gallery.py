"""The pictures of the README and of docs/plots.md, all from generated data."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from minisvm import SVC, SVR, OneClassSVM, TwinSVC, plot
from minisvm.engine.progress import Progress

from ..demo import moons
from .shared import Data, panels, save


def clouds(centres: list[tuple[float, float]], n: int, spread: float) -> Data:
    y = np.arange(n) % len(centres)
    return np.random.RandomState(4).normal(np.array(centres)[y], spread), y


def spirals(n: int, arms: int) -> Data:
    y, radius = np.arange(n) % arms, np.linspace(0.15, 1, n)
    z = radius * np.exp(1j * (7 * radius + 2 * np.pi * y / arms))
    return np.random.RandomState(0).normal(np.column_stack([z.real, z.imag]), 0.05), y


def main(pictures: Path, data: Path | None) -> None:
    X, y = moons(120, 0.17, seed=3)
    figure, axes = panels(1, 3, 3.8, 3.5)
    shown = [
        (
            "SVC, linear",
            SVC(kernel="linear"),
            clouds([(-4, -1.2), (0, 0.8), (4.3, -0.4)], 120, 0.8),
        ),
        ("SVC, RBF kernel", SVC(C=20, gamma=5), spirals(160, 2)),
        ("Twin SVM, RBF kernel", TwinSVC(kernel="rbf"), (X, y)),
    ]
    for ax, (title, model, rows) in zip(axes, shown):
        plot.decision_boundary(model.fit(*rows), *rows, ax)
        ax.set(title=title, xticks=[], yticks=[], xlabel="", ylabel="")
        ax.get_legend().remove()
    save(figure, pictures / "boundaries.png", dpi=110)

    x = np.linspace(0, 7, 70)[:, None]
    target = np.random.RandomState(0).normal(np.sin(x[:, 0]), 0.2)
    history: list[Progress] = []
    model = SVC(C=3, solver="smo").fit(X, y, callback=history.append)
    for name, draw in {
        "boundary": lambda ax: plot.decision_boundary(model, X, y, ax),
        "one_class": lambda ax: plot.decision_boundary(OneClassSVM(nu=0.1).fit(X), X, None, ax),
        "tube": lambda ax: plot.tube(SVR(epsilon=0.25).fit(x, target), x, target, ax),
        "multipliers": lambda ax: plot.multipliers(model, ax),
        "convergence": lambda ax: plot.convergence(history, ax),
    }.items():
        figure, ax = panels(1, 1, 7, 3.7)
        draw(ax)
        save(figure, pictures / f"plot_{name}.png")
