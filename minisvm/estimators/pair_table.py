"""The pairs of classes in a training set, and the table that gathers their machines."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..engine.batch.duals import PaddedPairs
from ..formulations.machine import Machine
from .checks import check_memory
from .fitted import Fitted
from .pairs import pairs
from .training import TrainingSet

NONE = np.empty(0)  # In place of an alpha that the table holds.


class Pair(NamedTuple):
    """The rows of two classes, in the training set's order."""

    rows: np.ndarray
    earlier: np.ndarray  # Which of them are of the earlier class.
    y: np.ndarray  # As in scikit-learn, +1 is the later class if there are two, else the earlier.
    weight: np.ndarray

    def with_weight(self, weight: np.ndarray) -> Pair:
        kept = weight > 0
        return Pair(self.rows[kept], self.earlier[kept], self.y[kept], weight[kept])


class ClassPairs:
    """Numbered in the order of `pairs`. Their machines may come in any order."""

    def __init__(self, data: TrainingSet) -> None:
        self.data = data
        self.class_sizes = np.bincount(data.y)
        self.k = len(self.class_sizes)
        self.starts = np.cumsum(self.class_sizes) - self.class_sizes
        self.by_class = np.argsort(data.y, kind="stable")
        self.earlier, self.later = pairs(self.k)
        self.sizes = self.class_sizes[self.earlier] + self.class_sizes[self.later]
        check_memory(4 * (self.k - 1) * data.shape[0], f"dual_coef_ for {self.k} classes")
        self.machines: dict[int, list[Machine]] = {}
        self.each = 1  # Machines for a pair.
        self.tables: dict[str, np.ndarray] = {}  # alpha, C and multipliers, laid out by `places`.

    def __len__(self) -> int:
        return len(self.sizes)

    def members(self, code: int) -> np.ndarray:
        return self.by_class[self.starts[code] :][: self.class_sizes[code]]

    def pair(self, number: int) -> Pair:
        i, j = self.earlier[number], self.later[number]
        rows = np.sort(np.append(self.members(i), self.members(j)), kind="stable")
        earlier = self.data.y[rows] == i
        positive = ~earlier if self.k == 2 else earlier
        return Pair(rows, earlier, np.where(positive, 1.0, -1.0), self.data.weight[rows])

    def padded(self, numbers: np.ndarray) -> PaddedPairs:
        """The earlier class, the later, and then copies of the last row with no weight."""
        i, j = self.earlier[numbers, None], self.later[numbers, None]
        sizes = self.sizes[numbers, None]
        column = np.arange(sizes.max())
        earlier = column < self.class_sizes[i]
        start = np.where(earlier, self.starts[i], self.starts[j] - self.class_sizes[i])
        rows = self.by_class[start + np.minimum(column, sizes - 1)]
        weight = self.data.weight[rows] * (column < sizes)
        return PaddedPairs(rows, np.where(earlier, 1.0, -1.0), weight)

    def add(self, number: int, pair: Pair, machines: list[Machine]) -> None:
        self.each = self.each if self.machines else len(machines)
        if len(machines) != self.each or self.each not in (1, 2):
            need = "every pair of classes one machine, or every pair two"
            raise ValueError(f"train_pair must give {need}, got {len(machines)}")
        for slot, machine in enumerate(machines):
            fields = {name: getattr(machine, name) for name in ("alpha", "C", "multipliers")}
            self.write(number, pair.rows, pair.earlier, slot, **fields)
        self.machines[number] = [each._replace(alpha=NONE, multipliers=None) for each in machines]

    def write(self, numbers: Any, rows: Any, earlier: np.ndarray, slot: int, **fields: Any) -> None:
        """Each row's entry of each field, for the pair of its number."""
        place = np.where(earlier, self.later[numbers] - 1, self.earlier[numbers])
        shape = ((self.k - 1) * self.each, len(self.data.y))
        for name, values in fields.items():
            if values is not None:
                if name not in self.tables:
                    self.tables[name] = np.ones(shape) if name == "C" else np.zeros(shape)
                self.tables[name][place * self.each + slot, rows] = values

    def record(self, **more: Any) -> Fitted:
        machines = [each for number in range(len(self)) for each in self.machines[number]]
        margin = np.array([machine.width for machine in machines]).squeeze()
        kept = self.data.keep(machines, **self.tables)
        return self.data.record(machines, kept, margin=margin, **more)
