"""The last bits of alpha, for a model that predicts with w on rows far from the origin.

The certificate has shown that w = sum(alpha phi(x)) to rounding error. But a user may compute
sum(alpha K(x, row)) + b, and huge kernel values magnify that error. One step of iterative
refinement, on the free multipliers, leaves only what their own rounding does.
"""

from __future__ import annotations

import math

import numpy as np

from ...formulations.machine import Machine

LARGEST_CHANGE = 1e-12  # Of the sum of |alpha|. More would not be a matter of last bits.


def refine(machine: Machine, weight: np.ndarray, Z: np.ndarray) -> None:
    """Z has the centred features of the rows whose alpha is not 0, in extended precision."""
    make_sum_zero(machine, weight)
    alpha = machine.alpha
    support = np.flatnonzero(alpha)
    largest_change = LARGEST_CHANGE * np.abs(alpha).sum()
    free = room(machine, weight)[support] > 2 * largest_change
    if free.sum() > 1:
        residual = (machine.w - alpha[support] @ Z).astype(float)
        A = Z[free].astype(float)
        A -= A.mean(axis=0)  # So that the change sums to 0.
        change = np.linalg.lstsq(A.T, residual, rcond=1e-5)[0]  # Only large columns need it.
        if np.abs(change).max() <= largest_change:
            alpha[support[free]] += change
            make_sum_zero(machine, weight)


def make_sum_zero(machine: Machine, weight: np.ndarray) -> None:
    alpha = machine.alpha
    excess = math.fsum(alpha[alpha != 0].tolist())
    free = np.flatnonzero(room(machine, weight) > 1000 * abs(excess))
    if free.size:  # The smallest has the finest last bit.
        alpha[free[np.abs(alpha[free]).argmin()]] -= excess


def room(machine: Machine, weight: np.ndarray) -> np.ndarray:
    """How far each multiplier is from 0 and from its bound."""
    size = np.abs(machine.alpha)
    return np.minimum(size, machine.C * weight - size)
