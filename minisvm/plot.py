"""Pictures of fitted models. Each function draws on an Axes, or on a new one, and returns it.

matplotlib (the `plot` extra) is imported only when a new figure is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from .estimators import OneClassSVM, TwinSVC
from .estimators.checks import check_columns, check_targets, column_names, one_per_row
from .estimators.pairs import pairs
from .kernels.rows import as_rows
from .kernels.sparse import SparseRows, as_dense, take_columns
from .qp import Progress
from .selection import GridSearch

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for colour-blind readers. With 9 shapes they make 63 different marks.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
SHAPES = "o^svP<X>*"
STEPS = 200  # Grid points along each axis.


def decision_boundary(
    model: Any, X: Any, y: Any = None, ax: Axes | None = None, columns: Any = None
) -> Axes:
    """Each class's region and margin. If X is the training set, its support vectors are ringed."""
    if is_regressor(model):
        raise ValueError(f"model must be a classifier, got {model!r}: draw it with tube")
    view, twin = View(model, X, columns, 2), isinstance(model, TwinSVC)
    if isinstance(model, OneClassSVM):
        codes, names = (model.predict(view.X) < 0).astype(int), ["inlier", "outlier"]
        slack = -model.decision_function(view.X)
        lead = view.sweep(model.decision_function)[None] * [[[1]], [[-1]]]
        reach = np.empty((0, STEPS, STEPS))
    else:
        place = {label: k for k, label in enumerate(model.classes_.tolist())}
        codes = np.array([place.get(label, -1) for label in one_per_row(y, len(view.X)).tolist()])
        names = [f"class {plain(label)}" for label in place]
        slack = 1 - class_values(model, view.X)[np.arange(len(codes)), 1, codes]
        lead, reach = view.sweep(lambda rows: class_values(model, rows)).transpose(2, 3, 0, 1)
    ax = view.frame(ax)
    for k, name in enumerate(names):
        if lead[k].max() > 0:
            ax.contourf(*view.ticks, lead[k], [0, np.inf], colors=[mark(k)["color"]], alpha=0.13)
        view.scatter(ax, codes == k, name, **mark(k))
    view.scatter(ax, codes < 0, "another class", color="grey", marker="D")
    view.curves(ax, lead, "boundary", "black", "-")
    if twin and len(names) == 2:
        for k, plane in enumerate(np.moveaxis(view.sweep(model.plane_values), 2, 0)):
            view.curves(ax, [plane], f"plane of {names[k]}", COLOURS[k], "-", 2.2)
            view.curves(ax, [reach[1 - k] - 1], f"margin of {names[k]}'s plane", COLOURS[k], "--")
    else:
        view.curves(ax, reach - 1, "margin", "0.25", "--")
    if getattr(model, "loss", "hinge") == "hinge":  # Under the squared loss, every row is support.
        view.ring(ax, slack)
    return legend(ax)


def class_values(model: Any, X: Any) -> np.ndarray:
    """Shape (n, 2, classes): each class's lead, positive where it wins, and its least y f(x)."""
    k = len(model.classes_)
    earlier, later = pairs(k)

    def least(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        sides = (np.hstack([ours[:, earlier == c], -theirs[:, later == c]]) for c in range(k))
        return np.column_stack([side.min(axis=1) for side in sides])

    def finish(f: np.ndarray) -> np.ndarray:
        values = model._pair_values(f)
        worst = least(values, values)
        # Ties and probabilities can overrule the pairs, so the sign comes from the prediction.
        lead = np.abs(worst) * np.where(model._winners(f)[:, None] == np.arange(k), 1, -1)
        # A Twin SVM holds each class at a distance from the other class's plane.
        reach = least(f[:, 1::2], f[:, ::2]) if isinstance(model, TwinSVC) else worst
        return np.stack([lead, reach], axis=1)

    return model._evaluate(X, finish)


def tube(model: Any, X: Any, y: Any, ax: Axes | None = None, columns: Any = None) -> Axes:
    """A regression along one column, with the tube inside which an error costs nothing."""
    if not is_regressor(model):
        raise ValueError(f"model must be a regressor, got {model!r}: use decision_boundary")
    view = View(model, X, columns, 1)
    x, y, f = view.ticks[0], check_targets(y, len(view.X)), view.sweep(model.predict)
    epsilon = model.epsilon if hasattr(model, "epsilon") else model.epsilon_
    view.points = np.column_stack([view.points, y])
    ax = view.frame(ax)
    label = f"tube, epsilon = {epsilon:.3g}"
    ax.fill_between(x, f - epsilon, f + epsilon, color=COLOURS[1], alpha=0.3, label=label)
    ax.plot(x, f, color="black", label="prediction")
    view.scatter(ax, np.full(len(y), True), "rows", **mark(0))
    view.ring(ax, np.abs(y - model.predict(view.X)) - epsilon)
    return legend(ax)


def multipliers(model: Any, ax: Axes | None = None) -> Axes:
    """The size of each multiplier that is not zero, above its row of the training set."""
    model._require_fit()
    if isinstance(model, TwinSVC) and model.kernel != "linear":
        raise ValueError("a TwinSVC with a kernel keeps its basis, but not its multipliers")
    ax, alpha = axes(ax), np.abs(model.dual_coef_)
    names = [f"class {plain(label)}" for label in getattr(model, "classes_", [])]
    owner = np.repeat(np.arange(len(model.n_support_)), model.n_support_)
    for k, name in enumerate(names or ["support vectors"]):
        machine, vector = np.nonzero(alpha * (owner == k))
        rows, sizes = model.support_[vector], alpha[machine, vector]
        ax.vlines(rows, 0, sizes, color=mark(k)["color"], linewidth=0.8)
        ax.scatter(rows, sizes, 24, label=name, clip_on=False, zorder=3, **mark(k))
    if (C := getattr(model, "C", np.inf)) <= 3 * alpha.max(initial=0):
        ax.axhline(C, color="black", linestyle="--", linewidth=1, label=f"C = {C:.3g}")
    ax.set(xlabel="training row", xlim=(-1, model.shape_fit_[0]))
    ax.set(ylabel="multiplier, |alpha|", ylim=(0, None))
    return legend(ax)


def convergence(history: Sequence[Progress], ax: Axes | None = None) -> Axes:
    """The steps that `callback=history.append` gathered. Several solves follow one another."""
    if not len(history):
        raise ValueError("history must have a step, got none: pass callback=history.append to fit")
    table = np.column_stack([np.arange(len(history)) + 1, history])
    table = np.insert(table, np.flatnonzero(np.diff(table[:, 1]) <= 0) + 1, np.nan, axis=0)
    step, _, objective, violation, tol = table.T
    ax, dot = axes(ax), "." if len(history) < 100 else ""
    right: Any = ax.twinx()
    right.plot(step, objective, color=COLOURS[5], marker=dot, linestyle="-.")
    right.set_ylabel("objective", color=COLOURS[5])
    right.margins(y=0.25)  # Otherwise it would settle on the line of the tolerance.
    right.tick_params(axis="y", colors=COLOURS[5])
    floor = tol / 1000  # An exact answer has no place on a log scale.
    ax.plot(step, np.maximum(violation, floor), color=COLOURS[0], marker=dot, label="KKT violation")
    ax.plot(step, tol, color="black", linestyle=":", label="tolerance")
    ax.plot([], color=COLOURS[5], linestyle="-.", label="objective (right)")
    ax.set(xlabel="step", ylabel="KKT violation", yscale="log")
    ax.locator_params(axis="x", integer=True)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncol=3, frameon=False)
    return ax


def heat_map(search: GridSearch, ax: Axes | None = None, params: Any = None) -> Axes:
    """Scores over two parameters, by default the last two. A cell shows the best of the others."""
    names = list(search.grid)
    shown = names[-2:] if params is None else np.ravel(params).tolist()
    if not (0 < len(shown) <= 2 and len(set(shown) & set(names)) == len(shown)):
        raise ValueError(f"params must be one or two of {names}, got {params!r}")
    scores = np.moveaxis(search.scores, [names.index(name) for name in shown], range(len(shown)))
    scores = scores.reshape(*scores.shape[: len(shown)], -1)
    table = np.atleast_2d(np.fmax.reduce(scores, axis=-1))
    ax = axes(ax)
    image = ax.imshow(table, cmap="cividis", origin="lower", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="cross-validated score")
    for (row, column), score in np.ndenumerate(table if max(table.shape) <= 12 else []):
        ink = "white" if score < 0.4 * np.nanmin(table) + 0.6 * np.nanmax(table) else "black"
        ax.text(column, row, f"{score:.3f}", color=ink, ha="center", va="center", size="x-small")
    ax.set_yticks([])
    best = [0, 0]
    for k, (axis, name) in enumerate(zip((ax.xaxis, ax.yaxis), shown[::-1])):
        values = search.grid[name]
        labels = [f"{v:.4g}" if isinstance(v, float) else plain(v) for v in values]
        axis.set_ticks(range(len(values)), labels)
        axis.set_label_text(name)
        best[k] = values.index(search.best_params[name])
    corners = np.add(best, [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    ax.fill(*corners.T, fill=False, color=COLOURS[5], linewidth=2.5, clip_on=False, label="best")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)
    return ax


class View:
    """The rows seen along one or two columns, and a slice of the model through the typical row."""

    def __init__(self, model: Any, X: Any, columns: Any, count: int) -> None:
        model._require_fit()
        if model.kernel == "precomputed":
            raise ValueError("a precomputed kernel has no columns to draw: give the kernel itself")
        self.model, self.X = model, as_rows(X)
        check_columns(model, names := column_names(X), self.X.shape[1])
        self.columns = pick(columns, count, self.X.shape[1])
        known = getattr(model, "feature_names_in_", None) if names is None else names
        self.labels = [f"column {j}" if known is None else plain(known[j]) for j in self.columns]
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
        ax = axes(ax)
        ax.set(**dict(zip(("xlabel", "ylabel"), [*self.labels, "target"])))
        ax.set(**dict(zip(("xlim", "ylim"), self.ticks[:, [0, -1]])))
        if self.X.shape[1] > len(self.columns):
            held = "0" if isinstance(self.X, SparseRows) else "their medians"
            ax.set_title(f"A slice of the model, with the other columns at {held}", size="medium")
        return ax

    def scatter(
        self, ax: Axes, rows: np.ndarray, label: str, grow: float = 1, **style: Any
    ) -> None:
        if rows.any():
            size = grow * np.clip(300 / np.sqrt(len(rows)), 3, 30)
            across, up = self.points[rows].T
            ax.scatter(across, up, size, label=label, zorder=3, **style)

    def curves(
        self, ax: Axes, fields: Any, label: str, colour: str, dash: str, width: float = 1.2
    ) -> None:
        """Where each field crosses zero, under one entry of the legend."""
        crossing = [field for field in fields if field.min() < 0 < field.max()]
        for field in crossing:
            ax.contour(*self.ticks, field, [0], colors=colour, linestyles=dash, linewidths=width)
        if crossing:
            ax.plot([], color=colour, linestyle=dash, linewidth=width, label=label)

    def ring(self, ax: Axes, slack: np.ndarray) -> None:
        """By the KKT conditions, a support vector with slack is bounded. The rest have none."""
        model = self.model
        if self.X.shape != tuple(model.shape_fit_) or not len(model.support_):
            return
        ours = self.X[model.support_]
        ours = ours if model._scaling is None else model._scaling.apply(ours)
        if not np.array_equal(self.project(ours), self.project(model.support_vectors_)):
            return
        tol = max(c.kkt_violation + c.tol / 100 for c in model.certificates_)
        support = np.isin(np.arange(len(slack)), model.support_)
        if isinstance(model, TwinSVC) and model.kernel != "linear":  # `support_` is its basis.
            support = slack >= -tol
        for kind, rows, grow, width, ink in (
            ("bounded", support & (slack > tol), 3, 0.8, "0.35"),
            ("free", support & (slack <= tol), 6, 1.4, "black"),
        ):
            room = np.clip(20 / max(rows.sum(), 1), 0.6, 1)  # Many rings would hide the boundary.
            style = {"facecolors": "none", "edgecolors": ink, "lw": width * room}
            self.scatter(ax, rows, f"{kind} support vector", max(grow * room, 3), **style)


def pick(columns: Any, count: int, width: int) -> np.ndarray:
    need, example = ("one column", "0") if count == 1 else ("two different columns", "(0, 1)")
    if width < count:
        raise ValueError(f"this picture needs {need}, but X has only {width}")
    if columns is None and width > count:
        raise ValueError(
            f"X has {width} columns, but this picture shows {count}: "
            f"choose with columns={example}, counting from 0"
        )
    chosen = np.arange(count) if columns is None else np.ravel(columns)
    valid = {j for j in chosen.tolist() if isinstance(j, Integral) and 0 <= int(j) < width}
    if not len(chosen) == len(valid) == count:
        raise ValueError(f"columns must be {need}, from 0 to {width - 1}, got {columns!r}")
    return chosen.astype(int)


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


def is_regressor(model: Any) -> bool:
    return model._estimator_type == "regressor"


def mark(k: int) -> dict[str, Any]:
    return {"color": COLOURS[k % len(COLOURS)], "marker": SHAPES[k % len(SHAPES)], "lw": 0}


def plain(text: object) -> str:
    """Between two dollar signs, matplotlib would read a formula."""
    return str(text).replace("$", r"\$")
