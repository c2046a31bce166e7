"""A quadratic program as a user gives it, checked:

minimise  x'Qx/2 + p'x   subject to  lower <= x <= upper,  Ax = b,  Gx <= h.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .arrays import as_floats, checked
from .convexity import asymmetry

NO_BOUND = 1e20  # As in other QP solvers, a bound this large means that there is none.


class Program(NamedTuple):
    Q: np.ndarray
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    A: np.ndarray
    b: np.ndarray
    G: np.ndarray
    h: np.ndarray


def checked_program(
    Q: Any, p: Any, lower: Any, upper: Any, A_eq: Any, b_eq: Any, A_ub: Any, b_ub: Any
) -> Program:
    n = as_floats("p", p).size
    if not n:
        raise ValueError("p must have at least one entry, got none")
    Q = checked("Q", Q, (n, n))
    if asymmetry("Q", Q):
        Q = (Q + Q.T) / 2
    return Program(
        Q,
        checked("p", p, (n,)),
        checked_bound("lower", lower, n, absent=-np.inf),
        checked_bound("upper", upper, n, absent=np.inf),
        *checked_constraints("eq", A_eq, b_eq, n, absent=0.0),
        *checked_constraints("ub", A_ub, b_ub, n, absent=np.inf),
    )


def checked_bound(name: str, value: Any, n: int, absent: float) -> np.ndarray:
    """An array, one number, or None for no bound."""
    value = as_floats(name, absent if value is None else value)
    value = checked(name, value if value.ndim else np.full(n, value), (n,), absent)
    return np.where(value * np.sign(absent) >= NO_BOUND, absent, value)


def checked_constraints(
    kind: str, A: Any, b: Any, n: int, absent: float
) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, or a single one, and their right-hand sides."""
    if (A is None) != (b is None):
        raise ValueError(f"A_{kind} and b_{kind} must be given together")
    if A is None:
        return np.zeros((0, n)), np.zeros(0)
    b = as_floats(f"b_{kind}", b).ravel()
    b = checked_bound(f"b_{kind}", b, len(b), absent)
    A = as_floats(f"A_{kind}", A)
    return checked(f"A_{kind}", np.atleast_2d(A) if A.size else np.zeros((0, n)), (len(b), n)), b
