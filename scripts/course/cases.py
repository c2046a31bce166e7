"""The inputs that the blanks are tried on, smallest first.

Their numbers are halves, so a student can follow them on paper, and ties and flat pairs are common.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

Case = dict[str, Any]  # A function's arguments, by name.
Cases = Iterator[Case]
EACH_SIZE = 30  # Points to draw for each number of variables.
TOLS = (0.001, 1.25)


class State(NamedTuple):
    """A `Point` and its `Problem` as plain arrays, from which each module builds its own."""

    Q: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    ends: list[int]
    x: np.ndarray
    grad: np.ndarray

    def groups(self) -> list[slice]:
        return [slice(start, stop) for start, stop in zip([0, *self.ends], self.ends)]


def whole(random: np.random.RandomState, *shape: int) -> np.ndarray:
    return random.randint(-2, 3, shape).astype(float)


def states(ridge: float = 0.0) -> Iterator[State]:
    """One group, as in an SVC, and from three variables on also two groups and loose variables."""
    random = np.random.RandomState(0)
    for n in range(2, 7):
        layouts = [[n]] if n == 2 else [[n], [n], [n // 2, n], [n - 1], []]
        for ends in layouts:
            for _ in range(EACH_SIZE // len(layouts)):
                Z = whole(random, n, 1 + n // 4)
                width = random.choice([1.0, 2.0], n)
                lower = 0.0 - width * random.randint(2, size=n)
                x = lower + width * random.choice([0, 0.5, 1], n)
                Q = Z @ Z.T + ridge * np.eye(n)
                yield State(Q, lower, lower + width, ends, x, whole(random, n))


def flat_pair(room: float) -> State:
    """Two equal rows with opposite labels, so the objective falls in a straight line."""
    lower, upper = np.array([0, -room]), np.array([room, 0])
    x = np.array([0.5, -0.5])
    return State(np.ones((2, 2)), lower, upper, [2], x, grad=np.array([-1.0, 1.0]))


def row_pairs() -> Cases:
    random = np.random.RandomState(0)
    for d, m, n, gamma in product((1, 2, 3), (1, 2, 3), (1, 2, 3), (1.0, 0.5)):
        yield {"A": whole(random, m, d) / 2, "B": whole(random, n, d) / 2, "gamma": gamma}


def labelled_kernels() -> Cases:
    random = np.random.RandomState(0)
    for n in (2, 3, 4):
        Z = whole(random, n, 2)
        y = random.permutation(np.resize([1.0, -1.0], n))
        for C in (1.0, 2.0, np.arange(1.0, n + 1), np.inf):
            yield {"K": Z @ Z.T + np.eye(n), "y": y, "C": C}


def points() -> Cases:
    return ({"point": state} for state in states())


def points_with_error() -> Cases:
    """The error is 0 until all the plain cases have passed."""
    for size in (0, 0.25):
        for state in states():
            yield {"point": state, "error": size * (1.0 + np.arange(len(state.x)) % 2)}


def points_with_optional_error() -> Cases:
    yield from points()
    yield from (case for case in points_with_error() if case["error"].any())


def parabolas() -> Cases:
    for curvature, room, gain in product(
        (2.0, 0.5, 0.0, -1.0), (4.0, 0.5, 0.0, np.inf), (1.0, 3.0)
    ):
        yield {"gain": gain, "curvature": curvature, "room": room}


def downhill_pairs() -> Cases:
    for state in states():
        inside = (range(group.start, group.stop) for group in state.groups())
        pairs = [pair for indices in inside for pair in permutations(indices, 2)]
        downhill = [(i, j) for i, j in pairs if state.grad[i] < state.grad[j]]
        for i, j in downhill[:3]:
            yield {"point": state, "i": i, "j": j}
    yield {"point": flat_pair(np.inf), "i": 0, "j": 1}


def groups_to_choose_in() -> Cases:
    for state in states():
        for group, tol, second_order in product(state.groups(), TOLS, (False, True)):
            yield {"point": state, "group": group, "tol": tol, "second_order": second_order}


def partners_to_choose_from() -> Cases:
    for state in states():
        for i in np.argsort(state.grad, kind="stable")[:2].tolist():
            candidates = np.flatnonzero(state.grad > state.grad[i])
            if candidates.size:
                yield {"point": state, "i": i, "candidates": candidates}


def faces() -> Cases:
    """With a ridge each face has one minimum, so every right answer is the same."""
    yield from ({"point": state} for state in states(ridge=1))
    yield from ({"point": flat_pair(room)} for room in (2.0, np.inf))


def points_to_shrink() -> Cases:
    return ({"point": state, "tol": TOLS[0]} for state in states())


def twin_planes() -> Cases:
    random = np.random.RandomState(0)
    for n in (1, 2, 3):
        G = np.column_stack([whole(random, n, 1), np.ones(n)])
        R = np.array([[1.0, 0.0], [0.5, 2.0]])
        each = np.arange(2.0, n + 2)
        for c, margin in (1.0, 1.0), (2.0, 1.0), (each, 0.5), (2.0, each):
            yield {"G": G, "R": R, "c": c, "margin": margin}
