"""`c_svc` and `nu_svc` for many pairs of classes at once, with one row of each array a pair."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...formulations.c_svc import LEAST_SPREAD
from ...formulations.nu_svc import CLEAR, divided
from ...qp.certificate import Certificate
from ..models.classic import THINNEST
from . import Batch, dots
from .solve import BatchScale, Solutions

BatchSolve = Callable[[Batch, BatchScale], Solutions]


class PaddedPairs(NamedTuple):
    """A row of weight 0 takes no part in training, but gets its f."""

    rows: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    def dual(self, p: np.ndarray, C: float, groups: np.ndarray, totals: np.ndarray) -> Batch:
        """The problems with alpha between 0 and y C weight, at alpha = 0."""
        bound = self.y * C * self.weight
        lower, upper = np.minimum(bound, 0), np.maximum(bound, 0)
        return Batch(self.rows, p, lower, upper, groups, totals, np.zeros(p.shape), p.copy())


class Machines(NamedTuple):
    """As `Machine`. A pair with None for its certificate must be trained alone."""

    alpha: np.ndarray
    b: np.ndarray
    certificates: list[Certificate | None]
    C: np.ndarray
    w: np.ndarray | None
    width: np.ndarray
    f: np.ndarray  # On the pair's rows.


def c_svcs(C: float, pairs: PaddedPairs, solve: BatchSolve) -> Machines:
    count, n = pairs.y.shape
    dual = pairs.dual(-pairs.y, C, np.ones((count, 1, n), bool), np.zeros((count, 1)))
    certificates, _, w = solve(dual, lambda at: np.ptp(at.grad - at.p, axis=1).clip(LEAST_SPREAD))
    b = dual.multipliers()
    pull = dual.grad + pairs.y  # K alpha.
    width = inverse_norms(dots(dual.x, pull))
    return Machines(dual.x, b[:, 0], certificates, np.full(count, C), w, width, pull + b)


def nu_svcs(nu: float, diagonal: np.ndarray, pairs: PaddedPairs, solve: BatchSolve) -> Machines:
    total = nu * pairs.weight.sum(axis=1) / 2
    groups = np.stack([pairs.y > 0, pairs.y < 0], axis=1)
    dual = pairs.dual(np.zeros(pairs.y.shape), 1.0, groups, np.column_stack([total, -total]))
    certificates, _, w = solve(dual, lambda at: margins(at.multipliers()).clip(0))

    b = dual.multipliers()
    r = margins(b)
    # Any margin that `train_nu_svc` might take for none is left for it to judge.
    thinnest = THINNEST * total * diagonal[pairs.rows].max(axis=1)
    noise = [CLEAR * proof.rounding_error if proof else np.inf for proof in certificates]
    has_margin = r > np.maximum(thinnest, noise)
    each = zip(certificates, r.tolist(), has_margin.tolist())
    certificates = [divided(proof, by) if proof and kept else None for proof, by, kept in each]
    r = np.where(has_margin, r, 1.0)
    w = None if w is None else w / r[:, None]
    width = r * inverse_norms(dots(dual.x, dual.grad))
    intercept = b.mean(axis=1) / r
    f = dual.grad / r[:, None] + intercept[:, None]
    return Machines(dual.x / r[:, None], intercept, certificates, 1 / r, w, width, f)


def margins(b: np.ndarray) -> np.ndarray:
    return (b[:, 1] - b[:, 0]) / 2


def inverse_norms(squares: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(squares, 0) ** -0.5
