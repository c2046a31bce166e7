"""What the examples have in common: finding their data, and laying out and saving pictures."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np

from minisvm import read_data

Data = tuple[np.ndarray, np.ndarray]


def find(data: Path | None, names: list[str], stand_in: str, folder: str = "sdu") -> list[Path]:
    """The files of a public set; or none, with a word on what is used instead."""
    paths = [Path(data or "", folder, name) for name in names]
    if data and all(path.is_file() for path in paths):
        return paths
    why = f"{data} lacks" if data else "Without MINISVM_DATA or --data there is no"
    print(f"{why} {' or '.join(f'{folder}/{name}' for name in names)}. Stand-in: {stand_in}.")
    return []


def read(path: Path, like: Path | None = None) -> Data:
    X, y = read_data(path, like=like)
    return np.asarray(X), np.asarray(y, int)


def panels(rows: int, columns: int, width: float = 3.4, height: float = 3.1) -> tuple[Any, Any]:
    """A figure and its Axes. It needs no screen."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns)


def one_legend(figure: Any, columns: int = 6) -> None:
    """Merge the legends of all the panels into one, under them."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if ax.get_legend():
            ax.get_legend().remove()
            handles, labels = ax.get_legend_handles_labels()
            entries.update(zip(labels, handles))
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
    figure.legend(entries.values(), entries, ncol=columns, frameon=False, **place)


def save(figure: Any, path: Path, dpi: int = 90) -> None:
    """As a PNG with a palette, which is a third of the size. Pillow comes with matplotlib."""
    from PIL import Image

    full = io.BytesIO()
    figure.savefig(full, format="png", dpi=dpi, bbox_inches="tight")
    image = Image.open(full).convert("RGB")
    image.quantize(256).save(path, optimize=True)
    print(f"Saved {path}")
