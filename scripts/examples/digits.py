"""Handwritten 0 against 1, from pixels and from local binary patterns."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from minisvm import SVC, grid_search, plot
from minisvm.selection import GridSearch

from .shared import Data, find, panels, read, save

PENALTIES = [10.0**k for k in range(-3, 3)]
RING = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # Round a 3 x 3 window.


def load(data: Path | None) -> tuple[Data, Data]:
    """Square images with pixels from 0 to 1, and their digits: to train on, and to test."""
    names = ["train-01-images.svm.gz", "test-01-images.svm.gz"]
    if paths := find(data, names, "scikit-learn's 8 x 8 digits"):
        return as_images(*read(paths[0])), as_images(*read(paths[1], like=paths[0]))
    from sklearn.datasets import load_digits

    X, y = load_digits(n_class=2, return_X_y=True)
    images = X.reshape(-1, 8, 8) / 16
    return (images[:240], y[:240]), (images[240:], y[240:])


def as_images(X: np.ndarray, y: np.ndarray) -> Data:
    # The files count from 0 and leave out blanks. Pixel 0 is always blank, so X starts at pixel 1.
    whole = np.pad(X, [(0, 0), (1, 28 * 28 - 1 - X.shape[1])])
    return whole.reshape(-1, 28, 28) / 255, (y > 0).astype(int)


def pixels(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1)


def patterns(images: np.ndarray) -> np.ndarray:
    """For each image, how many of its pixels have each of the 59 kinds of neighbourhood."""
    centre = images[:, 1:-1, 1:-1]
    side, codes = centre.shape[1], np.zeros(centre.shape, np.uint8)
    for bit, (i, j) in enumerate(RING):
        codes |= (images[:, i : i + side, j : j + side] >= centre).astype(np.uint8) << bit
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    bins = np.where(uniform, uniform.cumsum() - 1, 58)
    return np.array([np.bincount(bins[code].ravel(), minlength=59) for code in codes])


def root_patterns(images: np.ndarray) -> np.ndarray:
    """The square root keeps the blank background's huge count from drowning the other 58."""
    return np.sqrt(patterns(images))


TRIALS = {
    "pixels_linear": (pixels, "linear"),
    "patterns_linear": (root_patterns, "linear"),
    "patterns_rbf": (root_patterns, "rbf"),
}


def trial(name: str, train: Data, test: Data) -> tuple[GridSearch, np.ndarray]:
    """Choose C on the training set alone; then find the test images that the model gets wrong."""
    features, kernel = TRIALS[name]
    # In each fold, every fit starts from the multipliers of the C before it.
    search = grid_search(SVC(kernel=kernel), features(train[0]), train[1], {"C": PENALTIES}, cv=5)
    return search, np.flatnonzero(search.best_model.predict(features(test[0])) != test[1])


def main(pictures: Path, data: Path | None) -> None:
    (_, y), (test_images, y_test) = train, test = load(data)
    print(f"{len(y)} images to train on, and {len(y_test)} to test", flush=True)
    curves, ax = panels(1, 1, 6.5, 3.8)
    for k, name in enumerate(TRIALS):
        search, wrong = trial(name, train, test)
        errors, model = np.rint((1 - search.scores) * len(y)).astype(int), search.best_model
        right = 1 - len(wrong) / len(y_test)
        print(f"{name}: held-out errors by C: {dict(zip(PENALTIES, errors.tolist()))}")
        print(f"  C = {model.C:g}: {len(wrong)} test images wrong, {right:.2%} right")
        print(f"  {model.certificates_[0]}", flush=True)
        ax.plot(PENALTIES, errors, label=name.replace("_", ", "), **{**plot.mark(k), "lw": 1.5})
        ax.scatter(model.C, errors.min(), 200, facecolors="none", edgecolors="k")
        if len(wrong):
            show(test_images[wrong], y_test[wrong], pictures / f"digits_{name}.png")
    ax.set(xscale="log", xlabel="C", ylabel=f"held-out errors in {len(y):,} images")
    ax.set_ylim(bottom=0)
    ax.legend(title="A ring marks the chosen C")
    save(curves, pictures / "digits.png")


def show(images: np.ndarray, y: np.ndarray, path: Path) -> None:
    figure, axes = panels(1, len(y), 1.1, 1.3)
    for ax, image, digit in zip(np.ravel(axes), images, y):
        ax.imshow(image, cmap="gray_r")
        ax.set(xticks=[], yticks=[], xlabel=f"{digit}, read as {1 - digit}")
    save(figure, path)
