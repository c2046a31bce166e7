"""The pairs of classes in a training set, and the table that gathers their machines."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..engine.batch.duals import PaddedPairs
from ..formulations.machine import Machine
from .checks import check_memory
from .fitted import Fitted
from .pairs import pairs
from .training import Coefficients, TrainingSet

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
    """Numbered in the order of `pairs`."""

    def __init__(self, data: TrainingSet) -> None:
        self.data = data
        self.class_sizes = np.bincount(data.y)
        self.k = len(self.class_sizes)
        self.starts = np.cumsum(self.class_sizes) - self.class_sizes
        self.by_class = np.argsort(data.y, kind="stable")
        self.earlier, self.later = pairs(self.k)
        self.sizes = self.class_sizes[self.earlier] + self.class_sizes[self.later]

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


class PairTable:
    """Gathers the pairs' machines in any order, with alpha where `pairs.places` looks for it."""

    def __init__(self, class_pairs: ClassPairs) -> None:
        self.pairs = class_pairs
        k, n = class_pairs.k, class_pairs.data.shape[0]
        check_memory(4 * (k - 1) * n, f"dual_coef_ for {k} classes")
        self.machines: dict[int, list[Machine]] = {}
        self.each = 0  # Machines for a pair.
        self.tables: dict[str, np.ndarray] = {}  # For the fields of `Coefficients`.

    def add(self, number: int, pair: Pair, machines: list[Machine]) -> None:
        self.each = self.each or len(machines)
        if len(machines) != self.each or self.each not in (1, 2):
            raise ValueError(
                "train_pair must give every pair of classes one machine, or every pair two, "
                f"got {len(machines)}"
            )
        for slot, machine in enumerate(machines):
            fields = {name: getattr(machine, name) for name in Coefficients._fields}
            self.write(number, pair.rows, pair.earlier, slot, **fields)
        self.machines[number] = [each._replace(alpha=NONE, multipliers=None) for each in machines]

    def write(
        self, numbers: Any, rows: np.ndarray, earlier: np.ndarray, slot: int, **fields: Any
    ) -> None:
        """Each row's entry of each field, for the pair of its number."""
        place = np.where(earlier, self.pairs.later[numbers] - 1, self.pairs.earlier[numbers])
        shape = ((self.pairs.k - 1) * self.each, len(self.pairs.data.y))
        for name, values in fields.items():
            if values is not None:
                if name not in self.tables:
                    self.tables[name] = np.ones(shape) if name == "C" else np.zeros(shape)
                self.tables[name][place * self.each + slot, rows] = values

    def record(self, **more: Any) -> Fitted:
        data = self.pairs.data
        machines = [each for number in range(len(self.pairs)) for each in self.machines[number]]
        coefficients = Coefficients(*map(self.tables.get, Coefficients._fields))  # type: ignore[arg-type]
        margin = np.array([machine.width for machine in machines]).squeeze()
        return data.record(machines, data.keep(machines, coefficients), margin=margin, **more)
