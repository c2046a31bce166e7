"""What gamma does: a narrower kernel fits more of the training rows, and then fewer new ones."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from minisvm import SVC, cross_validate, grid_search, plot

from ..demo import moons
from .shared import Data, find, one_legend, panels, read, save

GAMMAS = (1, 10, 100, 1000)
# A wide kernel would need enormous multipliers to part the classes, so there C stops at 1e6.
HARD = (1e6, 1e6, np.inf, np.inf)


def load(data: Path | None) -> Data:
    if paths := find(data, ["training_3.text"], "two generated half moons"):
        return read(paths[0])
    X, y = moons(200, 0.3, seed=0)
    return X / 3, y


def trial(X: np.ndarray, y: np.ndarray, gamma: float, C: float) -> tuple[SVC, int, int]:
    """The model, and the rows that it gets right: in training, and when they are held out."""
    model = SVC(kernel="rbf", gamma=gamma, C=C).fit(X, y)
    held_out = cross_validate(model, X, y, cv=5).predictions
    return model, np.sum(model.predict(X) == y), np.sum(held_out == y)


def main(pictures: Path, data: Path | None) -> None:
    X, y = load(data)
    print(f"Rows right, out of {len(y)}:")
    for name, penalties in (("soft", (1, 1, 1, 1)), ("hard", HARD)):
        figure, axes = panels(2, 2, 4.6, 4)
        for ax, gamma, C in zip(axes.flat, GAMMAS, penalties):
            model, trained, held_out = trial(X, y, gamma, C)
            setting, scores = (
                f"gamma = {gamma}, C = {C:g}",
                f"{trained} in training, {held_out} held out",
            )
            print(f"  {setting:24} {scores}, with {len(model.support_)} support vectors")
            plot.decision_boundary(model, X, y, ax).set_title(
                f"{setting}\nright: {scores}", size=11
            )
            ax.label_outer()
        one_legend(figure, 3)
        save(figure, pictures / f"gamma_{name}.png", dpi=72)

    search = grid_search(SVC(), X, y, {"C": [0.5, 1, 10, 100, 1000], "gamma": GAMMAS})
    print(f"A grid search picks {search.best_params}, with {search.best_score:.1%} held out")
    figure, ax = panels(1, 1, 5.5, 3.8)
    plot.heat_map(search, ax)
    save(figure, pictures / "gamma_grid.png")
