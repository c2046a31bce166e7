"""Problems whose answer is known, because it was chosen first.

Draw Q, a feasible x, a multiplier for each row of A, and one for each bound that x touches. The
KKT conditions then say what p must be:  p = on_bounds - A' multipliers - Qx.
"""

from typing import NamedTuple

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from .kkt import QP

TRAITS = ["singular", "duplicate", "contradictory", "scales", "infinite", "fixed", "degenerate"]


class Planted(NamedTuple):
    qp: QP
    x: np.ndarray
    multipliers: np.ndarray
    on_bounds: np.ndarray


def plant(seed, n, groups=1, traits=(), loose=0.3, free=0.4):
    """`loose` and `free` are the shares of variables in no row of A, and on no bound."""
    rng = np.random.default_rng(seed)
    rank = rng.integers(min(n, 20)) if "singular" in traits else 2 * n
    Z = rng.normal(size=(n, rank)) / np.sqrt(rank or 1)
    group = np.where(rng.random(n) < loose, -1, rng.integers(groups or 1, size=n))
    a = rng.choice([-1, 1], n) * rng.uniform(0.5, 2, n)
    side = rng.choice([-1, 0, 1], n, p=[(1 - free) / 2, free, (1 - free) / 2])  # -1: lower bound.
    x, below, above, push = rng.normal(size=n), *rng.uniform(0.1, 2, (3, n))
    some = np.append(rng.random(n - 1) < 0.4, True)
    if "infinite" in traits:
        below[some], above[some] = np.inf, np.inf
    if "fixed" in traits:
        below[-1 - n // 4 :], above[-1 - n // 4 :] = 0, 0
    if "degenerate" in traits:
        side[-1], push[some] = 1, 0
    if "scales" in traits:
        scale = rng.permutation(np.logspace(-2, 2, n)) * 10.0 ** rng.integers(-6, 7)
        Z, push = Z * scale[:, None], push * scale**2
    if "duplicate" in traits:
        for values in (Z, group, a, side, x, below, above, push):
            values[1::2] = values[:-1:2]
    if "contradictory" in traits:  # As with one row under both labels: a flat, sloping direction.
        Z[1], group[1], a[1], side[:2], push[:2] = Z[0], group[0], a[0], (-1, 1), push.max() or 1
    Q, A = Z @ Z.T, a * (group == np.arange(groups)[:, None])
    lower, upper = np.where(side == -1, x, x - below), np.where(side == 1, x, x + above)
    multipliers, on_bounds = rng.normal(size=groups) * np.median(push), -side * push
    p = on_bounds - A.T @ multipliers - Q @ x
    return Planted(QP(Q, p, lower, upper, A, A @ x), x, multipliers, on_bounds)


seeds = st.integers(0, 2**32 - 1)
mixtures = st.lists(st.sampled_from(TRAITS), unique=True, max_size=3)


def planted(*traits):
    """Small problems with these traits; with none given, with any few of them."""
    return st.builds(
        plant,
        seeds,
        n=st.integers(2, 12),
        groups=st.integers(0, 4),
        traits=st.just(traits) if traits else mixtures,
        loose=st.sampled_from([0.3, 0.0]),
    )


def svm_dual(n, C=1.0, gamma=0.5):
    """The dual of an RBF SVM on overlapping classes: most variables end on a bound."""
    rng = np.random.default_rng(n)
    y = rng.choice([-1.0, 1.0], n)
    X = rng.normal(size=(n, 3)) + 0.6 * y[:, None]
    K = np.exp(-gamma * sum(np.subtract.outer(column, column) ** 2 for column in X.T))
    return QP(K, -y, np.minimum(C * y, 0), np.maximum(C * y, 0), np.ones((1, n)), np.zeros(1))


# For a property that trains a model or runs many solves for each example.
half_the_examples = settings(max_examples=settings().max_examples // 2)
fewer_examples = settings(max_examples=settings().max_examples // 4)
