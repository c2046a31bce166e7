"""A matrix that tells which of its rows a cache or a solver had to compute."""

import numpy as np

from minisvm.engine.matrices import FastMatrix


class Watched(FastMatrix):
    """An array, or its part at `index`. Each row asked for is added to `log`."""

    def __init__(self, array, log, index=None):
        self.index = np.arange(len(array)) if index is None else index
        self.array, self.log, self.diagonal = array, log, array.diagonal()[self.index]

    def take(self, index):
        return Watched(self.array, self.log, self.index[index])

    def rows(self, index):
        self.log += self.index[index].tolist()
        return self.array[np.ix_(self.index[index], self.index)]

    def __matmul__(self, x):
        return x[x != 0] @ self.rows(x != 0)
