"""Probabilities from decision values.

For a pair, P(earlier class) = 1 / (1 + exp(A f + B)), with A and B fitted by maximum likelihood on
values of f from cross-validation (Platt, 1999). The pairs' probabilities r are then coupled into
the p that best meets r_ji p_i = r_ij p_j (Wu, Lin and Weng, JMLR 5 (2004), their second method).
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from .folds import assign_folds, take
from .pairs import pairs
from .training import TrainingSet

FOLDS = 5


def calibrate(
    model: Any, data: TrainingSet, rows: np.ndarray, y: np.ndarray
) -> tuple[float, float]:
    """A and B for one pair of classes. A < 0, so the probability always rises with f."""
    kernel, weight = data.kernel, data.weight[rows]
    judge = model._clone(
        gamma=kernel.gamma, class_weight=None, scale=False, probability=False, warm_start=False
    )

    def values(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        judge.fit(take(data.X, rows[train], rows[train], kernel.kind), y[train], weight[train])
        return np.asarray(
            judge.decision_function(take(data.X, rows[test], rows[train], kernel.kind))
        )

    if min((y > 0).sum(), (y < 0).sum()) >= FOLDS:
        fold, f = np.empty(len(y), int), np.empty(len(y))
        for side in (y > 0, y < 0):  # Class by class, so that swapping their names changes nothing.
            fold[side] = assign_folds(y[side], FOLDS, model.random_state)
        with suppress(ValueError):  # A nu that suits all the rows may not suit a fold.
            for k in range(FOLDS):
                f[fold == k] = values(fold != k, fold == k)
            A, B = fit_sigmoid(f, y, weight)
            # Folds that find no signal give a flat curve; the least slope keeps the ranking.
            return (A, B) if A < 0 else (-1e-6, fit_sigmoid(0 * f, y, weight)[1])
    # Leaving a row out of a tiny class moves the boundary past it, and would turn the curve over.
    everything = np.arange(len(y))
    A, B = fit_sigmoid(values(everything, everything), y, weight)
    return min(A, -1e-6), B


def fit_sigmoid(f: np.ndarray, y: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Newton's method on the cross-entropy. Targets just inside 0 and 1 keep the slope finite."""
    plus, minus = weight[y > 0].sum(), weight[y < 0].sum()
    target = np.where(y > 0, (plus + 1) / (plus + 2), 1 / (minus + 2))
    middle, size = f.mean(), f.std() or 1.0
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
