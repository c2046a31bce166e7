"""Pictures of fitted models. Each function draws on an Axes, or on a new one, and returns it.

matplotlib (the `plot` extra) is imported only when a new figure is needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..engine.progress import Progress
from ..estimators.base import Estimator
from ..estimators.checks import check_targets, one_per_row
from ..estimators.classifier import votes_of, winners
from ..estimators.pairs import least_value
from ..selection import GridSearch
from .view import COLOURS, STEPS, View, axes, legend, mark, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def decision_boundary(
    model: Estimator, X: Any, y: Any = None, ax: Axes | None = None, columns: Any = None
) -> Axes:
    """Each class's region and margin. If X is the training set, its support vectors are ringed."""
    if model.task == "regressor":
        raise ValueError(f"model must be a classifier, got {model!r}: draw it with tube")
    view, fitted = View(model, X, columns, 2), model.fitted_

    def outputs(rows: Any) -> np.ndarray:
        return model.evaluate(rows, lambda f: f)

    if fitted.classes is None:
        slack = -outputs(view.X)[:, 0]
        codes, names = (slack > 0).astype(int), ["inlier", "outlier"]
        lead = view.sweep(outputs)[None, :, :, 0] * [[[1]], [[-1]]]
        reach = np.empty((0, STEPS, STEPS))
    else:
        place = {label: k for k, label in enumerate(fitted.classes.tolist())}
        codes = np.array([place.get(label, -1) for label in one_per_row(y, len(view.X)).tolist()])
        names = [f"class {plain(label)}" for label in place]
        slack = 1 - class_values(model, view.X)[np.arange(len(codes)), 1, codes]
        lead, reach = view.sweep(lambda rows: class_values(model, rows)).transpose(2, 3, 0, 1)
    ax = view.frame(ax)
    for k, name in enumerate(names):
        if lead[k].max() > 0:
            ax.contourf(*view.ticks, lead[k], [0, np.inf], colors=[mark(k)["color"]], alpha=0.13)
        view.scatter(codes == k, name, **mark(k))
    view.scatter(codes < 0, "another class", color="grey", marker="D")
    view.curves(lead, "boundary", "black", "-")
    if fitted.has_two_planes and len(names) == 2:
        for k, plane in enumerate(np.moveaxis(view.sweep(outputs), 2, 0)):
            view.curves([plane], f"plane of {names[k]}", COLOURS[k], "-", 2.2)
            view.curves([reach[1 - k] - 1], f"margin of {names[k]}'s plane", COLOURS[k], "--")
    else:
        view.curves(reach - 1, "margin", "0.25", "--")
    if getattr(model, "loss", None) != "squared":  # Under that loss, every row is support.
        view.ring(slack)
    return legend(ax)


def class_values(model: Estimator, X: Any) -> np.ndarray:
    """Shape (n, 2, classes): each class's lead, positive where it wins, and its least y f(x)."""
    fitted = model.fitted_
    k = len(fitted.n_support)

    def least(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return np.column_stack([least_value(ours, theirs, code, k) for code in range(k)])

    def against_rest(f: np.ndarray) -> np.ndarray:
        f = f if k > 2 else np.hstack([-f, f])
        rivals = np.column_stack([np.delete(f, c, axis=1).max(axis=1) for c in range(k)])
        return np.stack([f - rivals, f], axis=1)

    def finish(f: np.ndarray) -> np.ndarray:
        values = votes_of(fitted, f)
        worst = least(values, values)
        # Ties and probabilities can overrule the pairs, so the sign comes from the prediction.
        lead = np.abs(worst) * np.where(winners(fitted, f)[:, None] == np.arange(k), 1, -1)
        # A Twin SVM holds each class at a distance from the other class's plane.
        reach = least(f[:, 1::2], f[:, ::2]) if fitted.has_two_planes else worst
        return np.stack([lead, reach], axis=1)

    return model.evaluate(X, against_rest if fitted.is_one_against_rest else finish)


def tube(model: Any, X: Any, y: Any, ax: Axes | None = None, columns: Any = None) -> Axes:
    """A regression along one column, with the tube inside which an error costs nothing."""
    if model.task != "regressor":
        raise ValueError(f"model must be a regressor, got {model!r}: use decision_boundary")
    view = View(model, X, columns, 1)
    x, y = view.ticks[0], check_targets(y, len(view.X))
    found = model.fitted_.epsilon
    epsilon = getattr(model, "epsilon", 0) if found is None else float(found)

    def edges(rows: Any) -> np.ndarray:
        """The tube's floor and ceiling. With two functions, each has one of them."""
        return model.evaluate(rows, lambda f: f[:, [0, -1]] + [-epsilon, epsilon])

    view.points = np.column_stack([view.points, y])
    ax = view.frame(ax)
    label = f"tube, epsilon = {epsilon:.3g}"
    ax.fill_between(x, *view.sweep(edges).T, color=COLOURS[1], alpha=0.3, label=label)
    ax.plot(x, view.sweep(model.predict), color="black", label="prediction")
    view.scatter(np.full(len(y), True), "rows", **mark(0))
    floor, ceiling = edges(view.X).T
    view.ring(np.maximum(floor - y, y - ceiling))
    return legend(ax)


def multipliers(model: Estimator, ax: Axes | None = None) -> Axes:
    """The size of each multiplier that is not zero, above its row of the training set."""
    fitted = model.fitted_
    if fitted.is_reduced:
        raise ValueError("a model with max_basis keeps its basis, but not the rows' multipliers")
    if fitted.has_basis and fitted.multipliers is None:
        raise ValueError("this model's file kept its basis, but not its multipliers")
    if not hasattr(model, "dual_coef_"):
        raise ValueError(f"{type(model).__name__} keeps only w, and none of its multipliers")
    ax = axes(ax)
    if fitted.multipliers is None:
        alpha, support = np.abs(fitted.dual_coef), fitted.support
        owner = np.repeat(np.arange(len(fitted.n_support)), fitted.n_support)
        classes = () if fitted.classes is None else fitted.classes
    else:  # The record does not say which class each of these rows is of.
        alpha, support = np.abs(fitted.multipliers), np.arange(fitted.shape[0])
        owner, classes = np.zeros(len(support), int), ()
    for k, name in enumerate([f"class {plain(label)}" for label in classes] or ["support vectors"]):
        machine, vector = np.nonzero(alpha * (owner == k))
        rows, sizes = support[vector], alpha[machine, vector]
        ax.vlines(rows, 0, sizes, color=mark(k)["color"], linewidth=0.8)
        ax.scatter(rows, sizes, 24, label=name, clip_on=False, zorder=3, **mark(k))
    if (C := getattr(model, "C", np.inf)) <= 3 * alpha.max(initial=0):
        ax.axhline(C, color="black", linestyle="--", linewidth=1, label=f"C = {C:.3g}")
    ax.set(xlabel="training row", xlim=(-1, fitted.shape[0]))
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
    if isinstance(search.grid, list):
        raise ValueError(f"a heat map shows one grid, got a search of {len(search.grid)} grids")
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
