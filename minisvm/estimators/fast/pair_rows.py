"""Which pairs of classes go into which batch, and the rows of each as one padded array."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...qp.arrays import cut
from ..one_against_one import Pair
from ..pairs import pairs
from ..training import TrainingSet
from .pair_duals import Pairs

FEWEST = 6  # Pairs that are worth a batch.
# The fewer the pairs, the smaller they must be for a batch to gain: so many rows for each pair.
ROWS_EACH = 60
ROWS_EACH_WITH_W = 12  # Alone, such a pair has Newton's method, which needs few steps at any size.
LARGEST = 1600  # Rows in a pair. Beyond that its time goes to arithmetic anyway.
BATCH = 2**17  # Variables in a batch, so that its arrays stay in the processor's cache.
ALIKE = 0.7  # A pair with under this share of a batch's rows would be mostly padding,
WORTH_A_BATCH = 64  # and starts another if this many came before it.


class Classes:
    """Which rows each pair has. Pairs are numbered in the order of `pairs`."""

    def __init__(self, data: TrainingSet) -> None:
        self.data = data
        self.sizes = np.bincount(data.y)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.by_class = np.argsort(data.y, kind="stable")
        self.earlier, self.later = pairs(len(self.sizes))
        self.pair_sizes = self.sizes[self.earlier] + self.sizes[self.later]
        rows_each = ROWS_EACH if data.Z is None else ROWS_EACH_WITH_W
        self.is_small = self.pair_sizes <= min(rows_each * len(self.pair_sizes), LARGEST)

    def suit_batches(self) -> bool:
        return bool(np.count_nonzero(self.is_small) >= FEWEST)

    def members(self, code: int) -> np.ndarray:
        return self.by_class[self.starts[code] :][: self.sizes[code]]

    def batches(self, copies: int = 1) -> Iterator[np.ndarray]:
        """The small pairs, in sets of about one size. Each will be in its batch `copies` times."""
        left = np.argsort(-self.pair_sizes, kind="stable")
        left = left[self.is_small[left]]
        while left.size:
            size = self.pair_sizes[left[0]]
            alike = np.count_nonzero(self.pair_sizes[left] > ALIKE * size)
            now, left = np.split(left, [max(int(alike), WORTH_A_BATCH)])
            for some in cut(len(now), BATCH // (size * copies) + 1):
                yield now[some]

    def padded(self, numbers: np.ndarray) -> Pairs:
        """The earlier class, the later, and then copies of the last row with no weight."""
        i, j = self.earlier[numbers, None], self.later[numbers, None]
        sizes = self.pair_sizes[numbers, None]
        column = np.arange(sizes.max())
        earlier = column < self.sizes[i]
        start = np.where(earlier, self.starts[i], self.starts[j] - self.sizes[i])
        rows = self.by_class[start + np.minimum(column, sizes - 1)]
        return Pairs(rows, np.where(earlier, 1.0, -1.0), self.data.weight[rows] * (column < sizes))

    def alone(self, number: int) -> Pair:
        i, j = self.earlier[number], self.later[number]
        rows = np.sort(np.append(self.members(i), self.members(j)))
        earlier = self.data.y[rows] == i
        return Pair(rows, earlier, np.where(earlier, 1.0, -1.0), self.data.weight[rows])
