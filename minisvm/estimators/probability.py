"""Probabilities from decision values.

For a pair, P(earlier class) = 1 / (1 + exp(A f + B)), with A and B fitted by maximum likelihood on
values of f from cross-validation (Platt, 1999). The pairs' probabilities r are then coupled into
the p that best meets r_ji p_i = r_ij p_j (Wu, Lin and Weng, JMLR 5 (2004), their second method).
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from .pairs import pairs

FOLDS = 5
TINY_CLASS = 10  # Rows. Platt's floor times a balanced weight is 1 / rows, which matters below it.
NOISE = 1e-7  # Of f. No solver settles less, so a curve that rises within it would be chance.
LEAST_SLOPE = -1e-6  # A flat curve would lose the ranking.


def calibrate(
    values: Callable, earlier: np.ndarray, weight: np.ndarray, copies: np.ndarray, random_state: Any
) -> tuple[float, float]:
    """A and B for one pair of classes. A < 0, so the probability always rises with f.

    `values(share)` trains on that share of each row, and gives f on all of them. Probabilities are
    frequencies, so `weight` holds no class weight, and its total is made the number of copies.
    """
    weight = weight * (copies.sum() / weight.sum())
    y = np.where(earlier, 1, -1)
    if min(copies[earlier].sum(), copies[~earlier].sum()) >= FOLDS:
        held_out = np.empty((FOLDS, len(y)))
        for side in (earlier, ~earlier):  # Class by class, so that their names change nothing.
            held_out[:, side] = deal(copies[side], random_state)
        with suppress(ValueError):  # A nu that suits all the rows may not suit a fold.
            f = np.array([values(1 - share) for share in held_out])
            fold, row = np.nonzero(held_out)
            f, y, weight = f[fold, row], y[row], weight[row] * held_out[fold, row]
            A, B = fit_sigmoid(f, y, weight)
            return (A, B) if A < 0 else (LEAST_SLOPE, fit_sigmoid(0 * f, y, weight)[1])
    # Leaving a row out of a tiny class moves the boundary past it, and would turn the curve over.
    A, B = fit_sigmoid(values(np.ones(len(y))), y, weight)
    return min(A, LEAST_SLOPE), B


def deal(copies: np.ndarray, random_state: Any) -> np.ndarray:
    """Each fold's share of each row, when its copies are dealt out like cards.

    On categorical data a new row is a copy of old ones, so a held-out row should be too.
    """
    order = shuffled(len(copies), random_state)
    rounds, extra = np.divmod(copies, FOLDS)
    first_fold = np.empty(len(copies))
    first_fold[order] = np.cumsum(extra[order]) - extra[order]
    gets_extra = (np.arange(FOLDS)[:, None] - first_fold) % FOLDS < extra
    return (rounds + gets_extra) / copies


def fit_sigmoid(f: np.ndarray, y: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Newton's method on the cross-entropy. Targets just inside 0 and 1 keep the slope finite.

    Platt's targets leave each class the chance of one row among the other's. For a tiny class that
    is its whole share, and a class weight would make it win everywhere, so it gets less.
    """
    plus = weight[y > 0].sum()
    minus = weight[y < 0].sum()
    plus_floor, minus_floor = 1 / (minus + 2), 1 / (plus + 2)
    if min(plus, minus) < TINY_CLASS:
        plus_floor *= min(plus / minus, 1)
        minus_floor *= min(minus / plus, 1)
    target = np.where(y > 0, 1 - minus_floor, plus_floor)
    middle = f.mean()
    size = f.std() if f.std() > NOISE * abs(middle) else np.inf
    columns = np.column_stack([(f - middle) / size, np.ones(len(f))])

    def loss(theta: np.ndarray) -> float:
        z = columns @ theta
        return float(weight @ (np.logaddexp(0, z) - (1 - target) * z))

    theta = np.zeros(2)
    for _ in range(100):
        p = sigmoid(columns @ theta)
        hessian = (columns.T * (weight * p * (1 - p))) @ columns + 1e-12 * weight.sum() * np.eye(2)
        step = np.linalg.solve(hessian, (weight * (p - target)) @ columns)
        while np.abs(step).max() > 1e-9 and loss(theta + step) > loss(theta):
            step /= 2
        theta += step
        if np.abs(step).max() <= 1e-9:
            break
    return theta[0] / size, theta[1] - theta[0] * middle / size


def sigmoid(z: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(z)), never quite 0."""
    return 1 / (1 + np.exp(z.clip(-700, 700)))


def probabilities(f: np.ndarray, A: np.ndarray, B: np.ndarray, k: int) -> np.ndarray:
    """Shape (n, k), from one decision value a pair."""
    z = A * f + B
    if k == 2:
        return sigmoid(np.hstack([z, -z]))
    i, j = pairs(k)
    r = np.zeros((len(f), k, k))
    r[:, i, j] = sigmoid(z).clip(1e-7, 1 - 1e-7)
    r[:, j, i] = 1 - r[:, i, j]
    # Minimise p'Qp with sum(p) = 1. Adding 1 to all of Q keeps the minimiser, and makes Q definite.
    Q = 1 - r * r.transpose(0, 2, 1)
    Q[:, range(k), range(k)] += np.square(r).sum(axis=1)
    p = np.linalg.solve(Q, np.ones((len(f), k, 1)))[:, :, 0].clip(min=1e-300)
    return p / p.sum(axis=1, keepdims=True)


def shuffled(n: int, random_state: Any) -> np.ndarray:
    """A permutation from a generator or a seed. None is 0, so that results always repeat."""
    if hasattr(random_state, "permutation"):
        return np.asarray(random_state.permutation(n))
    return np.random.default_rng(random_state or 0).permutation(n)
