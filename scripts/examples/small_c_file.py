"""Ten handwritten digits in a C file of under 64 kB."""

from __future__ import annotations

import tempfile
from pathlib import Path

from minisvm import SVC, export

from .shared import Data, panels, save

BUDGET = 64_000  # Bytes of source.
BASES = (10, 15, 20, 30, 45, 60, 100, 200)


def load() -> tuple[Data, Data]:
    """8 x 8 images with pixels from 0 to 16: two thirds to train on, and the rest to test."""
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return (X[:1200], y[:1200]), (X[1200:], y[1200:])


def trial(max_basis: int | None, train: Data, test: Data) -> tuple[int, float]:
    """The size of the C file in bytes, and the accuracy on the test rows."""
    model = SVC(C=10, max_basis=max_basis).fit(*train)
    with tempfile.TemporaryDirectory() as folder:
        export(model, path := Path(folder, "digits.c"), float32=True)
        return path.stat().st_size, model.score(*test)


def main(pictures: Path, data: Path | None) -> None:
    train, test = load()
    results = {basis: trial(basis, train, test) for basis in (*BASES, None)}
    figure, ax = panels(1, 1, width=6.4, height=3.8)
    points = {basis: (size / 1000, 100 * score) for basis, (size, score) in results.items()}
    for basis, (size, score) in points.items():
        print(f"max_basis={basis}: {size:.1f} kB, {score:.1f}% right")
        left = -8 if BUDGET - 10_000 < 1000 * size < BUDGET else 4  # Clear of the dashed line.
        ax.annotate(str(basis or ""), (size, score), (left, -13), textcoords="offset points")
    ax.plot(*zip(*map(points.get, BASES)), "o-", color="#0072B2", label="with this max_basis")
    ax.plot(*points[None], "D", color="#D55E00", label="with every support vector")
    ax.axvline(BUDGET / 1000, color="grey", linestyle="--", label="64 kB")
    ax.set(xlabel="Size of the C file, kB", ylabel="Test digits right, %")
    ax.set_xlim(left=0)
    ax.margins(y=0.1)
    ax.legend(loc="lower right")
    save(figure, pictures / "small_c_file.png")
