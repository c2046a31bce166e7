"""Problems with any rows, whose answer was chosen first, and a checker of their own."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from . import kkt
from .strategies import seeds

TRAITS = ["singular", "linear", "degenerate", "redundant", "units", "at zero", "no bounds"]


class General(NamedTuple):
    """The fields have the names of `solve_qp`'s arguments."""

    Q: np.ndarray
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    A_eq: np.ndarray
    b_eq: np.ndarray
    A_ub: np.ndarray
    b_ub: np.ndarray

    objective = kkt.objective

    def primal_residual(self, x):
        rows = np.abs(self.A_eq @ x - self.b_eq), self.A_ub @ x - self.b_ub
        return np.concatenate([*rows, self.lower - x, x - self.upper]).max(initial=0)


class Planted(NamedTuple):
    qp: General
    x: np.ndarray
    unit: np.ndarray  # Of each variable. In these, all is near 1,
    cost: float  # once the objective is divided by this.


def plant(seed, n, equalities, inequalities, traits=()):
    """About half of the inequalities are active, and a third of the bounds."""
    rng = np.random.default_rng(seed)
    rank = 0 if "linear" in traits else rng.integers(n) if "singular" in traits else 2 * n
    Z = rng.normal(size=(n, rank)) / np.sqrt(rank or 1)
    x = rng.normal(size=n) * ("at zero" not in traits)
    A, G = rng.normal(size=(min(equalities, n - 1), n)), rng.normal(size=(inequalities, n))
    slack = rng.uniform(0.1, 2, len(G)) * (rng.random(len(G)) < 0.5)
    if "redundant" in traits:  # A sum of equalities, a copy of an inequality, and an empty one.
        A = np.vstack([A, A.sum(axis=0)])
        G, slack = np.vstack([G, 2 * G[0], 0 * G[0]]), np.append(slack, [2 * slack[0], 0])
    side = rng.choice([-1, 0, 0, 0, 0, 1], n) * ("no bounds" not in traits)  # -1: lower bound.
    room = np.where(rng.random((2, n)) < 0.3, np.inf, rng.uniform(0.1, 2, (2, n)))
    below, above = room + (np.inf if "no bounds" in traits else 0)
    lower, upper = np.where(side == -1, x, x - below), np.where(side == 1, x, x + above)
    y, z = rng.normal(size=len(A)), rng.uniform(0.1, 2, len(G)) * (slack == 0)
    on_bounds = -side * rng.uniform(0.1, 2, n)
    if "degenerate" in traits:  # Constraints that touch the optimum and do not hold it.
        slack[0], z[::2], on_bounds[::2] = 0, 0, 0
    Q = Z @ Z.T
    p = on_bounds - y @ A - z @ G - Q @ x
    b, h = A @ x, G @ x + slack

    def units(count, decades):
        return 10 ** (rng.uniform(-decades, decades, count) * ("units" in traits))

    u, a, g, (cost,) = units(n, 2) * units(1, 4), units(len(A), 4), units(len(G), 4), units(1, 8)
    Q, p, A, G = (
        cost * Q / np.outer(u, u),
        cost * p / u,
        A * np.outer(a, 1 / u),
        G * np.outer(g, 1 / u),
    )
    return Planted(General(Q, p, lower * u, upper * u, A, a * b, G, g * h), x * u, u, cost)


def planted(*traits):
    """Small problems with these traits; with none given, with any few of them."""
    some = st.just(traits) if traits else st.lists(st.sampled_from(TRAITS), unique=True, max_size=3)
    return st.builds(plant, seeds, st.integers(2, 8), st.integers(0, 4), st.integers(1, 12), some)


def residuals(qp, result):
    """The primal and the dual residual, and the objective less Wolfe's dual."""
    x, y, z, on = (
        result.x,
        result.multipliers,
        result.inequality_multipliers,
        result.bound_multipliers,
    )
    assert np.all(z >= 0)
    dual = qp.Q @ x + qp.p + y @ qp.A_eq + z @ qp.A_ub - on
    bounds = np.where(on > 0, qp.lower, np.where(on < 0, qp.upper, 0))
    gap = x @ qp.Q @ x + qp.p @ x + qp.b_eq @ y + np.where(z > 0, qp.b_ub, 0) @ z - bounds @ on
    return qp.primal_residual(x), dual, gap


def assert_solved(case, result, tol=1e-8):
    """The KKT conditions, in the units in which the problem was planted."""
    qp, best, unit, cost = case
    x, certificate = result.x, result.certificate
    primal, dual, gap = residuals(qp, result)
    assert certificate.status == "optimal"
    assert np.all((qp.lower <= x) & (x <= qp.upper))
    assert np.all(np.abs(qp.A_eq @ x - qp.b_eq) <= tol * np.abs(qp.A_eq) @ unit)
    assert np.all(qp.A_ub @ x - qp.b_ub <= tol * np.abs(qp.A_ub) @ unit)
    assert np.abs(dual * unit).max() <= tol * cost and abs(gap) <= tol * cost
    assert abs(qp.objective(x) - qp.objective(best)) <= tol * cost
    assert abs(certificate.objective - qp.objective(x)) <= 1e-12 * cost
    assert qp.objective(x) - qp.objective(best) <= (certificate.duality_gap or 0) + 1e-12 * cost
    rows = np.abs(np.vstack([qp.A_eq, qp.A_ub]))
    assert abs(certificate.primal_residual - primal) <= 1e-14 * (rows @ np.abs(x)).max()
    assert abs(certificate.dual_residual - np.abs(dual).max()) <= 1e-12 * cost / unit.min()
