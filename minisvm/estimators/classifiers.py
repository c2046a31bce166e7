"""The two classic classifiers: one machine a pair, with the margin's edges at f = +1 and f = -1."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..formulations.c_svc import c_svc
from ..formulations.machine import Machine
from ..formulations.nu_svc import NoMargin, least_nu, nu_svc
from .fitted import Fitted
from .one_against_one import OneAgainstOne, Pair, class_pairs
from .solving import Solving
from .training import TrainingSet


@dataclass(eq=False, repr=False)
class SVC(OneAgainstOne):
    """The support vector classifier: the widest margin, less C for each unit of slack.

    C = inf asks for a hard margin. After `fit`, `margin_` is 1 / |w|, the distance from the
    boundary to the margin's edge, and `certificates_` holds the proof of optimality.
    """

    C: float = 1.0

    def train_pair(self, data: TrainingSet, pair: Pair, solve: Solving) -> list[Machine]:
        return [data.train(lambda K: c_svc(K, pair.y, pair.weight, self.C, solve), pair.rows)]


@dataclass(eq=False, repr=False)
class NuSVC(OneAgainstOne):
    """SVC with nu for C: at most nu of the weight has slack, and at least nu of it is support."""

    nu: float = 0.5

    def train_pair(self, data: TrainingSet, pair: Pair, solve: Solving) -> list[Machine]:
        return [data.train(lambda K: nu_svc(K, pair.y, pair.weight, self.nu, solve), pair.rows)]

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        totals = np.bincount(data.y, data.weight)
        most = 2 * totals.min() / (totals.min() + totals.max())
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
            raise ValueError(
                "this kernel leaves the classes no margin beyond rounding error: "
                f"{self.remedy(data, solve.aside(solver='auto'), most)}; got nu={self.nu}"
            ) from None

    def remedy(self, data: TrainingSet, solve: Solving, most: float) -> str:
        least = max(
            least_nu(data.gram(pair.rows), pair.y, pair.weight, solve) for pair in class_pairs(data)
        )
        if least <= self.nu:
            return "raise nu, or scale the data"
        step = 10.0 ** (math.floor(math.log10(least)) - 1)
        least = math.ceil(least / step) * step  # Two digits, rounded up.
        if least > most:
            return f"nor would the greatest feasible nu, {most:.3g}, so try another kernel"
        return f"raise nu to at least {least:.2g}"
