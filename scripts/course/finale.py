"""With every blank right, the student's own code trains three models, and one is drawn."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from ..demo import moons

COLUMNS, LINES = 72, 22
KEY = "o x: the rows. O X: support vectors. Dots: f > 0. Colons: f > 1, beyond the margin."


def trained(module: ModuleType, X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """The blanks at work together. SMO shrinks every 10 steps, or on so few rows it never would."""
    kernel = partial(module.rbf, gamma=1.0)
    smo = partial(module.shrinking, module.smo, 10)
    return {
        "SVM by SMO": module.svc(X, y, kernel, C=10, solver=smo),
        "SVM by the active set": module.svc(X, y, kernel, C=10, solver="active-set"),
        "Twin SVM, first plane": module.twin_svm(X, y, kernel, solver="active-set")[0],
    }


def rows() -> tuple[np.ndarray, np.ndarray]:
    return moons(60, 0.15, seed=0)


def picture(f: Any, X: np.ndarray, y: np.ndarray) -> str:
    """In text, so that it needs only NumPy."""
    least, size = X.min(axis=0) - 0.2, np.ptp(X, axis=0) + 0.4
    last = np.array([COLUMNS, LINES]) - 1
    cells = np.array([(column, line) for line in range(LINES) for column in range(COLUMNS)])
    shades = np.digitize(f(least + size * cells / last), [0, 1])
    canvas = np.array(list(" .:"))[shades].reshape(LINES, COLUMNS)
    places = np.rint((X - least) / size * last).astype(int)
    for k in np.argsort(np.abs(f.multipliers)):  # Support vectors last, so that none is hidden.
        column, line = places[k]
        mark = "x" if y[k] > 0 else "o"
        canvas[line, column] = mark.upper() if f.multipliers[k] else mark
    return "\n".join([*("".join(line) for line in canvas[::-1]), KEY])
