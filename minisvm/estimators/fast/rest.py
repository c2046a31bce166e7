"""Starts for one class against the rest on sparse rows, found for many classes at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...kernels.fast.packed import Packed
from ...kernels.fast.stacked import Stacked
from ...qp.arrays import cut
from ...qp.fast.gradient import suits
from ...qp.fast.threads import share
from ...qp.fast.together import starts_together
from ...qp.matrices import Matrix
from ...qp.problem import Problem

MOST_TOGETHER = 32  # Classes. More gain nothing, and fewer leave work for a second core.
FEWEST_TOGETHER = 8  # Fewer are as quick one by one.
MOST_VARIABLES = 2**22  # In one stack, which takes about 150 bytes for each.


def rest_starts(
    K: Matrix, problem: Callable[[int], Problem], k: int, tol: float
) -> list[np.ndarray]:
    """An x for each of the k classes' problems; or none, if this would not pay."""
    most = min(MOST_TOGETHER, MOST_VARIABLES // len(K.diagonal))
    if min(k, most) < FEWEST_TOGETHER or not suits(problem(0)):
        return []
    packed = K.rough()
    if not isinstance(packed, Packed):
        return []
    times_K = Stacked(packed)

    def start(classes: slice) -> list[np.ndarray]:
        return starts_together([problem(code) for code in range(k)[classes]], times_K, tol)

    return [x for starts in share(start, cut(k, most)) for x in starts]
