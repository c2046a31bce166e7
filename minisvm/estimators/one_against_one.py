"""A classifier that trains each pair of classes alone. With two classes there is one pair."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.machine import Machine
from .all_pairs import Batches, ClassPairs, Formulation, Pair
from .classifier import Classifier
from .fitted import Fitted
from .kernel_model import KernelModel
from .pairs import pair_values
from .probability import calibrate
from .solving import FitSolver
from .training import TrainingSet


@dataclass(eq=False, repr=False)
class OneAgainstOne(Classifier, KernelModel):
    class_weight: dict[Any, float] | str | None = None
    probability: bool = False
    random_state: Any = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False  # Accepted for scikit-learn's sake: margins always break ties.

    rule = "value"  # How two machines for a pair vote: see `pair_values`.

    @abstractmethod
    def train_pair(self, data: TrainingSet, pair: Pair, solve: FitSolver) -> list[Machine]:
        """One machine, whose f has the sign of y. Or two, each near 0 on a class, earlier first."""

    def in_arrays(self, data: TrainingSet) -> Formulation | None:
        """`train_pair` for many pairs at once, if the model has that."""
        return None

    def voting(self, machines_a_pair: int) -> str:
        return "sign" if machines_a_pair == 1 else self.rule

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        pairs = ClassPairs(data)
        batches = None
        if self.is_built_in() and self.max_basis is None:
            batches = Batches.of(pairs, self.in_arrays(data), solve.options)
        if batches:
            for numbers in batches.numbers():
                batches.train(numbers, solve, self.warm_start)
        for number in range(len(pairs)):
            if number not in pairs.machines:
                solve.number = number if batches else solve.number
                pair = pairs.pair(number)
                pairs.add(number, pair, self.train_pair(data, pair, solve))

        curves = np.zeros((len(pairs) if self.wants_probabilities() else 0, 2))
        if batches and len(curves):
            curves = batches.platt_curves(self.random_state)
        for number in np.flatnonzero(curves[:, 0] >= 0).tolist():
            curves[number] = self.platt_curve(data, pairs.pair(number), solve.aside())
        costs = data.class_weight if len(curves) else None
        A, B = curves.T
        return pairs.record(voting=self.voting(pairs.each), prob_a=A, prob_b=B, costs=costs)

    def platt_curve(self, data: TrainingSet, pair: Pair, solve: FitSolver) -> tuple[float, float]:
        def values(share: np.ndarray) -> np.ndarray:
            """The pair's value on all its rows, after training on this share of each."""
            part = pair.with_weight(share * pair.weight)
            machines = self.train_pair(data, part, solve)
            f = np.column_stack([data.outputs(each, part.rows, pair.rows) for each in machines])
            margins = np.array([machine.width for machine in machines])
            return pair_values(f, self.voting(len(machines)), int(data.y.max()) + 1, margins)[:, 0]

        weight, copies = data.sample_weight[pair.rows], data.copies[pair.rows]
        return calibrate(values, pair.earlier, weight, copies, self.random_state)
