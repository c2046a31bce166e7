"""The two classic classifiers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.c_svc import c_svc
from ..formulations.machine import Machine
from ..formulations.nu_svc import nu_svc
from .training import Solver, TrainingSet
from .voting import Classifier


class MarginClassifier(Classifier):
    """One machine a pair, with the margin's edges at f = +1 and f = -1."""

    def _machine(self, K: Any, y: np.ndarray, weight: np.ndarray, solve: Solver) -> Machine:
        raise NotImplementedError

    def _train_pair(
        self, data: TrainingSet, rows: np.ndarray, y: np.ndarray, solve: Solver
    ) -> list[Machine]:
        machine = data.train(lambda K: self._machine(K, y, data.weight[rows], solve), rows)
        return [machine.negated() if len(self.classes_) == 2 else machine]

    def _pair_values(self, f: np.ndarray) -> np.ndarray:
        # scikit-learn's signs: positive means the later class if there are two, else the earlier.
        return -f if len(self.classes_) == 2 else f

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        machines = super()._train(data, solve)
        margins = np.array([m.width for m in machines])
        self.margin_: Any = float(margins[0]) if len(margins) == 1 else margins
        return machines


@dataclass(eq=False, repr=False)
class SVC(MarginClassifier):
    """The support vector classifier: the widest margin, less C for each unit of trespass on it.

    C = inf asks for a hard margin. After `fit`, `margin_` is 1 / |w|, the distance from the
    boundary to the margin's edge, and `certificates_` holds the proof of optimality.
    """

    C: float = 1.0

    def _machine(self, K: Any, y: np.ndarray, weight: np.ndarray, solve: Solver) -> Machine:
        return c_svc(K, y, weight, self.C, solve)


@dataclass(eq=False, repr=False)
class NuSVC(MarginClassifier):
    """SVC with nu for C: at most nu of the weight trespasses, and at least nu of it is support."""

    nu: float = 0.5

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        totals = np.bincount(data.y, data.weight)
        pair = np.sort(np.argsort(totals)[[0, -1]])
        most = 2 * totals[pair].min() / totals[pair].sum()
        if self.nu > most * (1 + 1e-12):
            first, second = self.classes_[pair].tolist()
            raise ValueError(
                f"nu is infeasible for the classes {first!r} and {second!r}: it must be at most "
                f"{most:.6g}, twice the smaller one's share of their weight, got {self.nu}"
            )
        return super()._train(data, solve)

    def _machine(self, K: Any, y: np.ndarray, weight: np.ndarray, solve: Solver) -> Machine:
        return nu_svc(K, y, weight, self.nu, solve)
