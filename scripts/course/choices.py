"""Where a blank has several right answers: whether the student's is one of them.

Each function takes the case, what the reference gave, and what the student's code gave.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from minisvm.qp import certificate, shrinking

from .calls import agree, point_of, reference
from .cases import Case, State


def is_same(case: Case, expected: Any, got: Any) -> bool:
    return agree(expected, got)


def are_indices(values: Any) -> bool:
    is_sequence = isinstance(values, (list, tuple)) or np.ndim(values) == 1
    return is_sequence and all(isinstance(value, (int, np.integer)) for value in values)


def best(indices: np.ndarray, merit: np.ndarray) -> list[int]:
    """All that tie for the greatest merit."""
    return indices[np.isclose(merit, merit.max(initial=-np.inf))].tolist()


def best_partners(state: State, i: int, candidates: np.ndarray) -> list[int]:
    """A flat pair promises an endless decrease, so any such partner will do."""
    directions = np.eye(len(state.x))[candidates] - np.eye(len(state.x))[i]
    curvature = ((directions @ state.Q) * directions).sum(axis=1)
    with np.errstate(divide="ignore"):
        return best(candidates, (directions @ state.grad) ** 2 / np.abs(curvature))


def is_a_best_partner(case: Case, expected: Any, got: Any) -> bool:
    return are_indices([got]) and got in best_partners(case["point"], case["i"], case["candidates"])


def is_a_best_pair(case: Case, expected: Any, got: Any) -> bool:
    """A second-order partner may be sought among all that gain, or all that gain enough."""
    if expected is None or got is None:
        return got is expected
    if not (are_indices(got) and len(got) == 2):
        return False
    state, (i, j) = case["point"], got
    members = np.arange(len(state.x))[case["group"]]
    can_rise = members[(state.x < state.upper)[members]]
    can_fall = members[(state.x > state.lower)[members]]
    if i not in best(can_rise, -state.grad[can_rise]):
        return False
    gain = state.grad[can_fall] - state.grad[i]
    if not case["second_order"]:
        return j in best(can_fall, gain)
    enough = (0, case["tol"] / 2, case["tol"])
    return any(j in best_partners(state, i, can_fall[gain > least]) for least in enough)


def is_true_of_the_step(case: Case, expected: Any, got: Any) -> bool:
    """Where the minimum of the face lies on a bound, both came first."""
    if agree(expected, got):
        return True
    point = point_of(reference(), case["point"])
    free = point.is_free()
    reference().step_on_face(point)
    face = point.restrict(np.flatnonzero(free), point.qp.Q.take(np.flatnonzero(free)))
    on_a_bound = np.isclose(face.x, face.qp.lower) | np.isclose(face.x, face.qp.upper)
    face.qp.lower, face.qp.upper = face.qp.lower - 1, face.qp.upper + 1
    is_tie = on_a_bound.any() and certificate.kkt_violation(face) < 1e-9
    return bool(is_tie) and isinstance(got, (bool, np.bool_))


def is_a_safe_guess(case: Case, expected: Any, got: Any) -> bool:
    """How near counts as near is a matter of taste, up to twice the reference's distance."""
    if not are_indices(got):
        return False
    point = point_of(reference(), case["point"])
    reduced = certificate.reduced_gradient(point)
    violation = np.where(point.x == point.qp.lower, -reduced, reduced)
    violation[point.is_free()] = np.abs(reduced[point.is_free()])
    far = max(violation.max(), 0) + 2 * shrinking.SAFETY * case["tol"]
    must = set(np.flatnonzero(point.is_free() | (violation > 1e-9)))
    may = set(np.flatnonzero(violation >= -far))
    return must <= set(got) <= may and bool((np.diff(got) > 0).all())
