"""A classifier that trains each pair of classes alone. With two classes there is one pair."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..formulations.machine import Machine
from ..kernels.sparse import Rows
from .checks import check_memory
from .classifier import Classifier
from .fitted import Fitted
from .kernel_model import KernelModel
from .pairs import pair_values
from .planes import planes_are_too_large
from .probability import calibrate
from .shortcuts import fast
from .solving import Solving
from .training import TrainingSet


class Pair(NamedTuple):
    """The rows of two classes, in the training set's order."""

    rows: np.ndarray
    earlier: np.ndarray  # Which of them are of the earlier class.
    y: np.ndarray  # As in scikit-learn, +1 is the later class if there are two, else the earlier.
    weight: np.ndarray

    def with_weight(self, weight: np.ndarray) -> Pair:
        kept = weight > 0
        return Pair(self.rows[kept], self.earlier[kept], self.y[kept], weight[kept])


def class_pairs(data: TrainingSet) -> Iterator[Pair]:
    k = int(data.y.max()) + 1
    members = [np.flatnonzero(data.y == code) for code in range(k)]
    for i, j in combinations(range(k), 2):
        rows = np.sort(np.append(members[i], members[j]), kind="stable")
        earlier = data.y[rows] == i
        positive = ~earlier if k == 2 else earlier
        yield Pair(rows, earlier, np.where(positive, 1.0, -1.0), data.weight[rows])


@dataclass(eq=False, repr=False)
class OneAgainstOne(Classifier, KernelModel):
    class_weight: dict[Any, float] | str | None = None
    probability: bool = False
    random_state: Any = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False  # Accepted for scikit-learn's sake: margins always break ties.

    @abstractmethod
    def train_pair(self, data: TrainingSet, pair: Pair, solve: Solving) -> list[Machine]:
        """The machines for two classes."""

    def voting(self) -> str:
        return "sign"

    def omits_planes(self, X: Rows, classes: np.ndarray | None) -> bool:
        one_machine_a_pair = self.voting() == "sign"
        return one_machine_a_pair and classes is not None and planes_are_too_large(X, len(classes))

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        may_batch = fast is not None and not data.plain
        if may_batch and (fitted := fast.pairs_together(self, data, solve)):
            return fitted
        trained = ((pair, self.train_pair(data, pair, solve)) for pair in class_pairs(data))
        return self.gather(data, trained, solve)

    def gather(
        self, data: TrainingSet, trained: Iterable[tuple[Pair, list[Machine]]], solve: Solving
    ) -> Fitted:
        """The record of all the pairs, which come in order."""
        table = PairTable(data)
        curves = []
        for pair, machines in trained:
            table.add(pair, machines)
            if self.wants_probabilities():
                curves.append(self.platt_curve(data, pair, solve.aside()))
        prob_a, prob_b = np.reshape(curves, (-1, 2)).T
        margins = np.array([machine.width for machine in table.machines])
        return replace(
            table.record(),
            voting=self.voting(),
            margin=margins.reshape(()) if len(margins) == 1 else margins,
            prob_a=prob_a,
            prob_b=prob_b,
            costs=data.class_weight if curves else None,
        )

    def platt_curve(self, data: TrainingSet, pair: Pair, solve: Solving) -> tuple[float, float]:
        def values(share: np.ndarray) -> np.ndarray:
            """The pair's value on all its rows, after training on this share of each."""
            part = pair.with_weight(share * pair.weight)
            machines = self.train_pair(data, part, solve)
            f = np.column_stack([data.outputs(each, part.rows, pair.rows) for each in machines])
            margins = np.array([machine.width for machine in machines])
            return pair_values(f, self.voting(), int(data.y.max()) + 1, margins)[:, 0]

        weight, copies = data.sample_weight[pair.rows], data.copies[pair.rows]
        return calibrate(values, pair.earlier, weight, copies, self.random_state)


class PairTable:
    """Gathers the pairs' machines, with their multipliers where `pairs.places` looks for them."""

    def __init__(self, data: TrainingSet) -> None:
        self.data = data
        self.k = int(data.y.max()) + 1
        check_memory(4 * (self.k - 1) * data.shape[0], f"dual_coef_ for {self.k} classes")
        self.classes = combinations(range(self.k), 2)
        self.machines: list[Machine] = []

    def add(self, pair: Pair, machines: list[Machine]) -> None:
        if not self.machines:
            self.alpha = np.zeros((self.k - 1, len(machines), len(self.data.y)))
            self.C = np.ones(self.alpha.shape)
        i, j = next(self.classes)
        row = np.where(pair.earlier, j - 1, i)
        for slot, machine in enumerate(machines):
            self.alpha[row, slot, pair.rows] = machine.alpha
            self.C[row, slot, pair.rows] = machine.C
            self.machines.append(machine._replace(alpha=np.empty(0)))

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """alpha and C, with a column for each row of the training set."""
        n = len(self.data.y)
        return self.alpha.reshape(-1, n), self.C.reshape(-1, n)

    def record(self) -> Fitted:
        return self.data.record(self.machines, *self.arrays())
