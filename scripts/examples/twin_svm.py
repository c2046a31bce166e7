"""Twin SVM beside SVM: two planes, each near one class, against one plane between them."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs, make_classification, make_moons

from minisvm import SVC, TwinSVC, plot, solve_qp

from .shared import Data, one_legend, panels, save

NEW = [(-1.0, 0.5), (0.5, 1.2), (1.0, -0.8), (2.0, 0.7)]


def data_sets() -> dict[str, Data]:
    return {
        "overlapping": make_blobs(100, centers=[(0, 0), (1, 1)], cluster_std=0.8, random_state=42),
        "imbalanced": make_classification(
            500, 2, n_informative=2, n_redundant=0, weights=[0.7, 0.3], flip_y=0, random_state=1
        ),
        "moons": make_moons(300, noise=0.2, random_state=42),
    }


def textbook(kind: type[SVC | TwinSVC], kernel: str) -> SVC | TwinSVC:
    """The paper's linear Twin SVM has no ridge."""
    return TwinSVC(ridge=0) if (kind, kernel) == (TwinSVC, "linear") else kind(kernel=kernel)


def crossed_planes() -> Data:
    """Each class lies along a line, and the lines cross."""
    random, y = np.random.RandomState(0), np.arange(200) % 2
    t = random.uniform(-2, 3, 200)
    return np.column_stack([t, t * (1 - 2 * y)]) + 0.1 * random.randn(200, 2), y


def crossed_models() -> dict[str, SVC | TwinSVC]:
    return {"SVC": SVC(kernel="linear"), "TwinSVC": TwinSVC(c1=0.01, c2=0.01, rule="distance")}


def draw_crossed_planes(path: Path) -> None:
    X, y = crossed_planes()
    figure, axes = panels(1, 2, 4.2, 3.8)
    for ax, (name, model) in zip(axes, crossed_models().items()):
        title = f"{name}, crossed planes: {model.fit(X, y).score(X, y):.2%}"
        print(title)
        plot.decision_boundary(model, X, y, ax).set(title=title)
    one_legend(figure, 4)
    save(figure, path, dpi=74)


def plane(own: np.ndarray, other: np.ndarray, c: float) -> np.ndarray:
    """u = (w, b) that minimises |Hu|^2 / 2 + c sum(max(0, 1 + Gu)), from the multipliers."""
    H, G = (np.column_stack([X, np.ones(len(X))]) for X in (own, other))
    R = np.linalg.solve(H.T @ H, G.T)
    alpha = solve_qp(Q=G @ R, p=-np.ones(len(G)), lower=0, upper=c).x
    return -R @ alpha


def planes_by_hand(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([plane(X[y == 0], X[y == 1], c=1), -plane(X[y == 1], X[y == 0], c=1)])


def main(pictures: Path, data: Path | None) -> None:
    sets, new = data_sets(), np.array(NEW)
    print(f"New points: {NEW}")
    for kernel in ("linear", "rbf"):
        figure, axes = panels(2, 3, 3.7, 3.3)
        for column, (name, (X, y)) in zip(axes.T, sets.items()):
            for ax, kind in zip(column, (SVC, TwinSVC)):
                model = textbook(kind, kernel).fit(X, y)
                title = f"{kind.__name__}, {name}: {model.score(X, y):.2%}"
                print(f"{kernel:7}{title:30} new points: {model.predict(new)}")
                plot.decision_boundary(model, X, y, ax).set(title=title, xlabel="", ylabel="")
                colours = [plot.COLOURS[label] for label in model.predict(new)]
                ax.scatter(*new.T, 220, colours, marker="*", ec="k", zorder=4, label="new point")
        figure.supxlabel("column 0")
        figure.supylabel("column 1")
        one_legend(figure, 4)
        save(figure, pictures / f"twin_svm_{kernel}.png", dpi=74)

    draw_crossed_planes(pictures / "twin_svm_crossed.png")
    X, y = sets["overlapping"]
    twin = TwinSVC(ridge=0, tol=1e-9).fit(X, y)
    by_hand, fitted = planes_by_hand(X, y), np.column_stack([twin.coef_, twin.intercept_])
    print(f"The planes (w, b) on the overlapping set, by hand:\n{by_hand.round(5)}")
    print(f"TwinSVC's differ from them by {np.abs(by_hand - fitted).max():.1e}")
