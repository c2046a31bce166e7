"""Models that travel: `write FOLDER` on one platform, then `check FOLDER` on another."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import minisvm
from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC


def write_data(folder: Path) -> None:
    """A table with text labels, and LIBSVM rows with indices up to the largest allowed."""
    y = np.arange(60) % 3
    X = (np.random.RandomState(0).randn(60, 3) + 2 * np.eye(3)[y]).round(3)
    files = {
        "table": [f"{a},{b},{c},{'犬猫鳥'[k]}" for (a, b, c), k in zip(X, y)],
        "narrow": [f"{k} 1:{a} 2:{b} 3:{c}" for (a, b, c), k in zip(X, y)],
        "wide": [f"{k} 1:{a} 70000:{b} {2**31 - 1}:{c}" for (a, b, c), k in zip(X, y)],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines), encoding="utf-8")


def models() -> Iterator[tuple[str, Any, bool]]:
    """Each with its data file, and whether it is saved in LIBSVM's format."""
    for kernel in ("linear", "rbf", "poly"):
        yield "table", SVC(kernel=kernel, probability=True, scale=True), False
        yield "table", TwinSVC(kernel=kernel), False
        for kind in (SVC, NuSVC, SVR, NuSVR, OneClassSVM):
            for data in ("narrow", "wide"):
                yield data, kind(kernel=kernel, gamma=0.3), False
                yield data, kind(kernel=kernel, gamma=0.3), True


def outputs(model: Any, X: Any) -> dict[str, np.ndarray]:
    methods = ("predict", "decision_function", "predict_proba")
    found = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    if isinstance(model, OneClassSVM):
        del found["predict"]  # For a row on the boundary, rounding picks the side.
    return found


def write(folder: Path) -> None:
    write_data(folder)
    for i, (data, model, libsvm) in enumerate(models()):
        X, y = minisvm.read_data(folder / data)
        minisvm.save(model.fit(X, y), folder / f"{i}.model", libsvm=libsvm)
        np.savez(folder / f"{i}.npz", **outputs(model, X))


def check(folder: Path) -> None:
    for i, (data, model, _) in enumerate(models()):
        X, _ = minisvm.read_data(folder / data)
        found = outputs(minisvm.load(folder / f"{i}.model"), X)
        with np.load(folder / f"{i}.npz") as expected:
            for name, values in expected.items():
                if values.dtype.kind == "U":
                    np.testing.assert_array_equal(found[name], values, repr(model))
                else:
                    np.testing.assert_allclose(found[name], values, atol=1e-9, err_msg=repr(model))
    print(f"{i + 1} models from {folder.name} give the same outputs")


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
