"""Inside SMO: its first steps, and a race between ways to choose the pair."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from minisvm import plot
from minisvm.formulations import c_svc
from minisvm.kernels import linear, rbf
from minisvm.qp.active_set import active_set
from minisvm.qp.certificate import Certificate, group_multipliers, judge
from minisvm.qp.matrices import Dense
from minisvm.qp.problem import Point
from minisvm.qp.smo import smo

from ..demo import moons
from .platt import simplified_smo
from .shared import Data, one_legend, panels, save

C, TOL = 10, 1e-3


def start(K: np.ndarray, y: np.ndarray) -> Point:
    """The SVC dual, at alpha = 0."""
    return c_svc.dual(Dense(K, "known"), 1.0 * y, C).point_at(np.zeros(len(y)))


def race(K: np.ndarray, y: np.ndarray) -> dict[str, tuple[list[float], Certificate]]:
    """For each method, the objective after every step, and the certificate of its answer."""
    qp = start(K, y).qp  # Platt's tol is for one row, so two may differ by twice that.
    methods = {
        "simplified SMO": (qp.point_at(y * a) for a in simplified_smo(K, y, C, TOL / 2)),
        "first order": smo(start(K, y), TOL, second_order=False),
        "second order": smo(start(K, y), TOL),
        "active set": active_set(start(K, y), TOL),
    }
    results = {}
    for name, steps in methods.items():
        objectives = []
        for point in steps:
            objectives.append(point.objective())
        results[name] = objectives, judge(qp.point_at(qp.make_feasible(point.x)), TOL)
    return results


def dozen() -> Data:
    above = [(7, 8), (2, 7), (4, 5), (5, 8), (5, 4), (8, 5)]
    below = [(1, 1), (1, 4), (3, 3), (4, 0), (5, 2), (7, 1)]
    return np.array(above + below, float), np.repeat([1, -1], 6)


def draw_steps(path: Path) -> None:
    X, y = dozen()
    point = start(linear(X, X), y)
    states = [(point.x.copy(), 0.0, 0.0)]
    states += [(p.x.copy(), group_multipliers(p)[0], p.objective()) for p in smo(point, TOL)]
    figure, axes = panels(2, 3, 3.3, 3.4)
    plane = np.meshgrid(*np.linspace(X.min(axis=0) - 1, X.max(axis=0) + 1, 2).T)
    for ax, step in zip(axes.flat, range(1, len(states))):
        alpha, b, objective = states[step]
        pair, w = np.flatnonzero(alpha != states[step - 1][0]), alpha @ X
        title = f"Step {step}: rows {pair[0]} and {pair[1]}, objective {objective:.3f}"
        print(title)
        f = w[0] * plane[0] + w[1] * plane[1] + b
        ax.contour(*plane, f, [-1, 0, 1], colors="k", linestyles=["--", "-", "--"], linewidths=1)
        ax.plot(*X[pair].T, color=plot.COLOURS[2], lw=5, alpha=0.5, label="the pair that moved")
        for k, label in enumerate((-1, 1)):
            ax.scatter(*X[y == label].T, label=f"class {label}", zorder=3, **plot.mark(k))
        ax.scatter(*X[alpha != 0].T, 170, facecolors="none", edgecolors="k", label="alpha is not 0")
        for row, place in enumerate(X):
            ax.annotate(str(row), place, (7, 4), textcoords="offset points", size=8)
        ax.plot([], "k-", lw=1, label="boundary")
        ax.plot([], "k--", lw=1, label="margin")
        ax.set_title(title, size=10)
        ax.set(aspect="equal", xlabel="column 0", ylabel="column 1")
        ax.label_outer()
        ax.legend()
    one_legend(figure)
    save(figure, path)


def main(pictures: Path, data: Path | None) -> None:
    draw_steps(pictures / "inside_smo_steps.png")
    X, y = moons(60, 0.25, seed=0)
    results = race(rbf(X, X, gamma=2), y)
    optimum = results["active set"][1].objective
    figure, ax = panels(1, 1, 7, 4.2)
    for k, (name, (objectives, certificate)) in enumerate(results.items()):
        print(f"{name:15}{len(objectives):6} steps, {certificate}")
        excess = np.maximum(np.array(objectives) - optimum, 1e-10)
        style = {**plot.mark(k), "lw": 1.5, "markevery": [-1]}
        ax.loglog(np.arange(len(excess)) + 1, excess, label=name, **style)
    ax.set(xlabel="step", ylabel="objective - optimum (cut off at 1e-10)")
    ax.legend()
    save(figure, pictures / "inside_smo_race.png")
