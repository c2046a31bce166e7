"""SMO in Platt's notation, as course notes give it: multipliers a between 0 and C, and errors E."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

LEAST_CHANGE = 1e-5  # Of a multiplier. The simplified SMO counts a smaller one as none.


def error(K: np.ndarray, y: np.ndarray, a: np.ndarray, b: float, i: int) -> float:
    """E_i = f(x_i) - y_i."""
    return K[i] @ (a * y) + b - y[i]


def take_step(
    K: np.ndarray, y: np.ndarray, C: float, a: np.ndarray, b: float, i: int, j: int
) -> tuple[np.ndarray, float]:
    """The a and b that follow one step on the rows i and j."""
    E_i, E_j = error(K, y, a, b, i), error(K, y, a, b, j)
    if y[i] == y[j]:
        L, H = max(0, a[i] + a[j] - C), min(C, a[i] + a[j])
    else:
        L, H = max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
    eta = K[i, i] + K[j, j] - 2 * K[i, j]
    if L == H or eta <= 0:
        return a, b
    new = a.copy()
    new[j] = np.clip(a[j] + y[j] * (E_i - E_j) / eta, L, H)
    if abs(new[j] - a[j]) < LEAST_CHANGE:
        return a, b
    new[i] = a[i] + y[i] * y[j] * (a[j] - new[j])
    for bound in (0, C):  # A multiplier that rounding leaves beside its bound would pass for free.
        new[np.abs(new - bound) < 1e-12 * C] = bound
    change = y * (new - a)
    b1 = b - E_i - change[i] * K[i, i] - change[j] * K[i, j]
    b2 = b - E_j - change[i] * K[i, j] - change[j] * K[j, j]
    if 0 < new[i] < C:
        return new, b1
    return new, b2 if 0 < new[j] < C else (b1 + b2) / 2


def simplified_smo(
    K: np.ndarray, y: np.ndarray, C: float, tol: float, max_passes: int = 10
) -> Iterator[np.ndarray]:
    """Pair each row that breaks its KKT condition with one at random, and yield a after each try.

    It stops when `max_passes` passes in a row have changed nothing, which proves nothing.
    """
    random, n = np.random.RandomState(0), len(y)
    a, b = np.zeros(n), 0.0
    passes = 0
    while passes < max_passes:
        before = a
        for i in range(n):
            room = y[i] * error(K, y, a, b, i)
            if (room < -tol and a[i] < C) or (room > tol and a[i] > 0):
                j = (i + random.randint(1, n)) % n
                a, b = take_step(K, y, C, a, b, i, j)
                yield a
        passes = passes + 1 if np.array_equal(a, before) else 0
