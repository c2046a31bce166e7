"""A model drawn over its data: a classifier's regions and margins, or a regression's tube."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..estimators.base import Estimator
from ..estimators.checks import check_targets, one_per_row
from ..estimators.classifier import votes_of, winners
from ..estimators.pairs import pairs
from ..estimators.regressors import Regressor
from .view import COLOURS, STEPS, View, legend, mark, plain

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
        view.scatter(ax, codes == k, name, **mark(k))
    view.scatter(ax, codes < 0, "another class", color="grey", marker="D")
    view.curves(ax, lead, "boundary", "black", "-")
    if fitted.has_two_planes and len(names) == 2:
        for k, plane in enumerate(np.moveaxis(view.sweep(outputs), 2, 0)):
            view.curves(ax, [plane], f"plane of {names[k]}", COLOURS[k], "-", 2.2)
            view.curves(ax, [reach[1 - k] - 1], f"margin of {names[k]}'s plane", COLOURS[k], "--")
    else:
        view.curves(ax, reach - 1, "margin", "0.25", "--")
    if vars(model).get("loss") != "squared":  # Under that loss, every row is support.
        view.ring(ax, slack)
    return legend(ax)


def class_values(model: Estimator, X: Any) -> np.ndarray:
    """Shape (n, 2, classes): each class's lead, positive where it wins, and its least y f(x)."""
    fitted = model.fitted_
    k = len(fitted.n_support)
    earlier, later = pairs(k)

    def least(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        sides = (np.hstack([ours[:, earlier == c], -theirs[:, later == c]]) for c in range(k))
        return np.column_stack([side.min(axis=1) for side in sides])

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


def tube(model: Regressor, X: Any, y: Any, ax: Axes | None = None, columns: Any = None) -> Axes:
    """A regression along one column, with the tube inside which an error costs nothing."""
    if model.task != "regressor":
        raise ValueError(f"model must be a regressor, got {model!r}: use decision_boundary")
    view = View(model, X, columns, 1)
    x, y = view.ticks[0], check_targets(y, len(view.X))
    found = model.fitted_.epsilon
    epsilon = vars(model).get("epsilon", 0) if found is None else float(found)

    def edges(rows: Any) -> np.ndarray:
        """The tube's floor and ceiling. With two functions, each has one of them."""
        return model.evaluate(rows, lambda f: f[:, [0, -1]] + [-epsilon, epsilon])

    view.points = np.column_stack([view.points, y])
    ax = view.frame(ax)
    label = f"tube, epsilon = {epsilon:.3g}"
    ax.fill_between(x, *view.sweep(edges).T, color=COLOURS[1], alpha=0.3, label=label)
    ax.plot(x, view.sweep(model.predict), color="black", label="prediction")
    view.scatter(ax, np.full(len(y), True), "rows", **mark(0))
    floor, ceiling = edges(view.X).T
    view.ring(ax, np.maximum(floor - y, y - ceiling))
    return legend(ax)
