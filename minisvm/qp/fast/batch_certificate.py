"""The certificate of `judge`, for all the problems of a batch at once. Each gets its own."""

from __future__ import annotations

from itertools import repeat

import numpy as np

from ..certificate import Certificate, Status, greatest_gain
from ..matrices import EPS
from .batch import Batch, Product, dots, sums


def judge_batch(
    batch: Batch, product: Product, tol: np.ndarray, convexity: str, least_curvature: float
) -> list[Certificate | None]:
    """The proof for each problem that is optimal, and None for any other.

    The gradient must be `product.values + p`, and Q must not be known to be indefinite.
    """
    error = product.error + np.minimum(EPS * np.abs(batch.grad), product.error / EPS)
    objective = dots(batch.x, batch.grad + batch.p) / 2
    violation = batch.violation()
    worst_violation = batch.violation(error)
    gap = duality_gap(batch, error, least_curvature) + (2 * product.w_error) ** 2 / 2
    optimal = is_feasible(batch) & (worst_violation <= tol) & np.isfinite(objective + gap)
    if least_curvature < 0:  # As `is_nearly_convex`.
        room = (batch.upper - batch.lower).sum(axis=1)
        optimal &= gap <= duality_gap(batch, error, 0.0) + tol * room

    bound = gap if convexity in ("known", "tested") else np.full(len(batch), None)
    figures = (objective, violation, bound, tol, worst_violation - violation)
    fields = zip(repeat(Status.OPTIMAL), *(each.tolist() for each in figures), repeat(convexity))
    return [Certificate(*row) if proved else None for proved, row in zip(optimal.tolist(), fields)]


def is_feasible(batch: Batch) -> np.ndarray:
    """The bounds hold exactly, and the sums to eleven digits."""
    missing = np.abs(sums(batch.groups, batch.x) - batch.totals)
    sums_hold = missing <= 1e-11 * sums(batch.groups, np.abs(batch.x))
    in_box = (batch.lower <= batch.x) & (batch.x <= batch.upper)
    return sums_hold.all(axis=1) & in_box.all(axis=1)


def duality_gap(batch: Batch, error: np.ndarray, curvature: float) -> np.ndarray:
    """What each variable could gain by moving alone, up or down, summed for each problem."""
    b = batch.multipliers()
    reduced = batch.grad + batch.spread(b)
    up = greatest_gain(error - reduced, batch.upper - batch.x, curvature)
    down = greatest_gain(error + reduced, batch.x - batch.lower, curvature)
    missing = sums(batch.groups, batch.x) - batch.totals
    return np.maximum(up, down).sum(axis=1) + dots(np.abs(b), np.abs(missing))
