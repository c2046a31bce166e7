"""What the pictures share: their style, and how rows and a model are laid on a flat picture."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ..engine.rows import as_rows
from ..engine.rows.sparse import SparseRows, as_dense, take_columns
from ..estimators.base import Estimator
from ..estimators.checks import check_columns, column_names
from ..visible import visible

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for colour-blind readers. With 9 shapes they make 63 different marks.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
SHAPES = "o^svP<X>*"
STEPS = 200  # Grid points along each axis.


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("pictures need matplotlib: pip install 'minisvm[plot]'") from error
    return plt.subplots(figsize=(7.5, 4.8), layout="constrained")[1]


def legend(ax: Axes) -> Axes:
    """Beside the axes, where it hides no row."""
    columns = len(ax.get_legend_handles_labels()[0]) // 20 + 1
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncol=columns, frameon=False, fontsize=9)
    return ax


def mark(k: int) -> dict[str, Any]:
    return {"color": COLOURS[k % len(COLOURS)], "marker": SHAPES[k % len(SHAPES)], "lw": 0}


def plain(text: object) -> str:
    """Between two dollar signs, matplotlib would read a formula."""
    return visible(str(text)).replace("$", r"\$")


class View:
    """The rows seen along one or two columns, and a slice of the model through the typical row."""

    def __init__(self, model: Estimator, X: Any, columns: Any, count: int) -> None:
        self.fitted = fitted = model.fitted_
        if fitted.kernel.kind == "precomputed":
            raise ValueError("a precomputed kernel has no columns to draw: give the kernel itself")
        self.X = as_rows(X)
        names = column_names(X)
        check_columns(type(model).__name__, fitted, names, self.X.shape[1])
        self.columns = pick(columns, count, self.X.shape[1])
        known = names or fitted.feature_names
        self.labels = [plain(known[j]) if known else f"column {j}" for j in self.columns]
        self.points = self.project(self.X)
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        pad = np.where(low < high, high - low, np.maximum(np.abs(low), 1)) * 0.06
        self.ticks = np.linspace(low - pad, high + pad, STEPS if count == 2 else 5 * STEPS).T

    def project(self, X: Any) -> np.ndarray:
        return np.hstack([as_dense(take_columns(X, np.array([j]))) for j in self.columns])

    def sweep(self, function: Callable[[Any], np.ndarray]) -> np.ndarray:
        """`function` on the grid. Other columns stay at their medians, or at 0 if X is sparse."""
        mesh = np.stack(np.meshgrid(*self.ticks), axis=-1)
        grid, (order, width) = mesh.reshape(-1, mesh.shape[-1]), (self.columns, self.X.shape[1])
        if isinstance(self.X, SparseRows):
            data, index = grid[:, order.argsort()].ravel(), np.tile(np.sort(order), len(grid))
            starts = np.arange(len(grid) + 1) * len(order)
            parts = [function(SparseRows(data, index, starts, (len(grid), width)))]
        else:
            typical, parts = np.median(self.X, axis=0), []
            for part in np.array_split(grid, min(len(grid) * width // 2**21 + 1, len(grid))):
                rows = np.tile(typical, (len(part), 1))
                rows[:, order] = part
                parts.append(function(rows))
        return np.concatenate(parts).reshape(mesh.shape[:-1] + parts[0].shape[1:])

    def frame(self, ax: Axes | None) -> Axes:
        self.ax = ax = axes(ax)
        ax.set(**dict(zip(("xlabel", "ylabel"), [*self.labels, "target"])))
        ax.set(**dict(zip(("xlim", "ylim"), self.ticks[:, [0, -1]])))
        if self.X.shape[1] > len(self.columns):
            held = "0" if isinstance(self.X, SparseRows) else "their medians"
            ax.set_title(f"A slice of the model, with the other columns at {held}", size="medium")
        return ax

    def scatter(self, rows: np.ndarray, label: str, grow: float = 1, **style: Any) -> None:
        if rows.any():
            size = grow * np.clip(300 / np.sqrt(len(rows)), 3, 30)
            across, up = self.points[rows].T
            self.ax.scatter(across, up, size, label=label, zorder=3, **style)

    def curves(self, fields: Any, label: str, colour: str, dash: str, width: float = 1.2) -> None:
        """Where each field crosses zero, under one entry of the legend."""
        ax, crossing = self.ax, [field for field in fields if field.min() < 0 < field.max()]
        for field in crossing:
            ax.contour(*self.ticks, field, [0], colors=colour, linestyles=dash, linewidths=width)
        if crossing:
            ax.plot([], color=colour, linestyle=dash, linewidth=width, label=label)

    def ring(self, slack: np.ndarray) -> None:
        """By the KKT conditions, a support vector with slack is bounded. The rest have none."""
        fitted = self.fitted
        if self.X.shape != fitted.shape or not len(fitted.support):
            return
        ours = self.X[fitted.support]
        ours = ours if fitted.scaling is None else fitted.scaling.apply(ours)
        if not np.array_equal(self.project(ours), self.project(fitted.support_vectors)):
            return
        tol = max(c.kkt_violation + c.tol / 100 for c in fitted.certificates)
        support = np.isin(np.arange(len(slack)), fitted.support)
        if fitted.has_basis:
            support = slack >= -tol
        for kind, rows, grow, width, ink in (
            ("bounded", support & (slack > tol), 3, 0.8, "0.35"),
            ("free", support & (slack <= tol), 6, 1.4, "black"),
        ):
            room = np.clip(20 / max(rows.sum(), 1), 0.6, 1)  # Many rings would hide the boundary.
            style = {"facecolors": "none", "edgecolors": ink, "lw": width * room}
            self.scatter(rows, f"{kind} support vector", max(grow * room, 3), **style)


def pick(columns: Any, count: int, width: int) -> np.ndarray:
    need, example = ("one column", "0") if count == 1 else ("two different columns", "(0, 1)")
    if width < count:
        raise ValueError(f"this picture needs {need}, but X has only {width}")
    if columns is None and width > count:
        advice = f"choose with columns={example}, counting from 0"
        raise ValueError(f"X has {width} columns, but this picture shows {count}: {advice}")
    chosen = np.arange(count) if columns is None else np.ravel(columns)
    valid = {j for j in chosen.tolist() if isinstance(j, Integral) and 0 <= int(j) < width}
    if not len(chosen) == len(valid) == count:
        raise ValueError(f"columns must be {need}, from 0 to {width - 1}, got {columns!r}")
    return chosen.astype(int)
