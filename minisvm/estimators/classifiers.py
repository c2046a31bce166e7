"""The two classic classifiers: one machine a pair, with the margin's edges at f = +1 and f = -1."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..engine.batch.duals import c_svcs, nu_svcs
from ..engine.models.classic import least_nu, train_c_svc, train_nu_svc
from ..formulations.machine import Machine, NoMargin
from ..formulations.nu_svc import greatest_nu
from .all_pairs import ClassPairs, Formulation, Pair
from .fitted import Fitted
from .one_against_one import OneAgainstOne
from .solving import FitSolver
from .training import TrainingSet


@dataclass(eq=False, repr=False)
class SVC(OneAgainstOne):
    """The support vector classifier: the widest margin, less C for each unit of slack.

    C = inf asks for a hard margin. After `fit`, `margin_` is 1 / |w|, the distance from the
    boundary to the margin's edge, and `certificates_` holds the proof of optimality.
    """

    C: float = 1.0
    may_omit_planes = True

    def train_pair(self, data: TrainingSet, pair: Pair, solve: FitSolver) -> list[Machine]:
        return [data.train(lambda K: train_c_svc(K, pair.y, pair.weight, self.C, solve), pair.rows)]

    def in_arrays(self, data: TrainingSet) -> Formulation | None:
        return partial(c_svcs, self.C) if np.isfinite(self.C) else None


@dataclass(eq=False, repr=False)
class NuSVC(OneAgainstOne):
    """SVC with nu for C: at most nu of the weight has slack, and at least nu of it is support."""

    nu: float = 0.5
    may_omit_planes = True

    def train_pair(self, data: TrainingSet, pair: Pair, solve: FitSolver) -> list[Machine]:
        y, weight = pair.y, pair.weight
        return [data.train(lambda K: train_nu_svc(K, y, weight, self.nu, solve), pair.rows)]

    def in_arrays(self, data: TrainingSet) -> Formulation | None:
        return partial(nu_svcs, self.nu, data.gram().diagonal)

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        totals = np.bincount(data.y, data.weight)
        most = greatest_nu(totals)
        if self.nu > most * (1 + 1e-12):
            lightest_and_heaviest = np.sort(np.argsort(totals)[[0, -1]])
            first, second = np.asarray(data.classes)[lightest_and_heaviest].tolist()
            raise ValueError(
                f"nu is infeasible for the classes {first!r} and {second!r}: it must be at most "
                f"{most:.6g}, twice the smaller one's share of their weight, got {self.nu}"
            )
        try:
            return super().train(data, solve)
        except NoMargin:
            cause = "this kernel leaves the classes no margin beyond rounding error"
            remedy = self.remedy(data, solve.aside(solver="auto"), most)
            raise ValueError(f"{cause}: {remedy}; got nu={self.nu}") from None

    def remedy(self, data: TrainingSet, solve: FitSolver, most: float) -> str:
        pairs = ClassPairs(data)
        each = map(pairs.pair, range(len(pairs)))
        least = max(least_nu(data.gram(pair.rows), pair.y, pair.weight, solve) for pair in each)
        if least <= self.nu:
            return "raise nu, or scale the data"
        step = 10.0 ** (math.floor(math.log10(least)) - 1)
        least = math.ceil(least / step) * step  # Two digits, rounded up.
        if least > most:
            return f"nor would the greatest feasible nu, {most:.3g}, so try another kernel"
        return f"raise nu to at least {least:.2g}"
