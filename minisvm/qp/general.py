"""Any convex QP, as a series of box QPs: the proximal method of multipliers.

Give each inequality a slack s >= 0, so that the rows are r = Bx + s - c = 0, with multipliers y.
Each round the box solver finds the step d that minimises

    objective(x + d) + y'r + rho |r|^2 / 2 + epsilon |d|^2 / 2,   and then  y += rho r.

The rounds converge for any rho and epsilon: faster as rho grows and epsilon shrinks, until rounding
spoils the box QP. If no x is feasible, y grows along a ray; if there is no minimum, x does.
Reference: Rockafellar, Mathematics of Operations Research 1 (1976), 97-116.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .arrays import require
from .certificate import Status, kkt_violation
from .evidence import answer_at, greatest_residual, proves_infeasible, proves_unbounded
from .matrices import EPS, Dense
from .problem import Point, Problem
from .program import Answer, BoxMethod, Program

MOST_VARIABLES = 5000  # With inequalities, or rows that overlap. Each step is cubic in them.
MOST_ROUNDS = 100
IDLE_ROUNDS = 8  # So many without halving the residuals end the search for the last digits.
EXACT = 1e-10  # Residuals of an optimum that need no more digits.
NEARLY_ZERO = 1e-9  # Of the largest that x or y has been.
PACE = 30  # By which epsilon shrinks each round, and rho grows if the residual falls less.
MOST_RHO = 1e7
ACCURACY = 3e-3  # Of its KKT violation: what a round's box QP may leave. The next round goes on.
SPARE_ROWS = 50  # Inequalities that may join a box QP at one time, beyond one for each variable.


def solve_general(program: Program, method: BoxMethod, x: np.ndarray) -> Answer:
    """The best of the rounds: near the end, rounding error makes some better than others."""
    box = examined_box(program, method)
    judged = partial(answer_at, program, box, method)
    x = x.clip(program.lower, program.upper)
    best = judged(x, np.zeros(len(program.c)))
    if (program.lower > program.upper).any():
        return best.ending(Status.INFEASIBLE)
    if box.convexity == "indefinite":
        return best.ending(Status.NON_CONVEX)
    scaled, x_unit, y_unit = equilibrated(program)
    last_x, last_y = x / x_unit, best.y
    idle = 0
    for x, y in islice(rounds(scaled, last_x, method), MOST_ROUNDS):
        answer = judged(x * x_unit, y * y_unit)
        is_done, was_done = answer.certificate.converged, best.certificate.converged
        residual, least = greatest_residual(program, answer), greatest_residual(program, best)
        idle = idle + 1 if was_done and residual > least / 2 else 0
        if (is_done, -residual) > (was_done, -least):
            best = answer
        is_spent = method.n_iter == method.max_iter
        enough = method.tol or min(EXACT, answer.certificate.tol)
        if (is_done and residual <= enough) or idle == IDLE_ROUNDS or is_spent:
            break
        breaks_a_row = answer.certificate.status == Status.INFEASIBLE
        if not was_done and breaks_a_row and proves_infeasible(scaled, y - last_y):
            return answer.ending(Status.INFEASIBLE)
        if not was_done and proves_unbounded(scaled, x - last_x):  # If any point is feasible.
            flat = program._replace(Q=0 * program.Q, p=0 * program.p)
            status = solve_general(flat, replace(method, tol=None), 0 * x).certificate.status
            return answer.ending(Status.UNBOUNDED if status == Status.OPTIMAL else status)
        last_x, last_y = x, y
    short = Status.MAX_ITER if is_spent else Status.STALLED
    return best if best.certificate.converged else best.ending(short)


def certify_general(program: Program, method: BoxMethod, x: np.ndarray) -> Answer:
    """The multipliers of one optimum suit every other, so find one, and refit them to x."""
    judged = partial(answer_at, program, examined_box(program, method), method, x)
    answer = judged(solve_general(program, replace(method, tol=None), x).y)
    if answer.certificate.status != Status.NOT_OPTIMAL:
        return answer
    refitted = judged(fitted_multipliers(program, answer))
    return refitted if refitted.certificate.converged else answer


def fitted_multipliers(program: Program, answer: Answer) -> np.ndarray:
    """The y near the answer's that leaves the least gradient where no bound takes it up."""
    (Q, p, _, _, B, _, is_inequality), x_unit, y_unit = equilibrated(program)
    x, y = answer.x / x_unit, answer.y / y_unit
    active = ~is_inequality | (y > 0)
    free = answer.on_bounds == 0
    grad = Q @ x + p + y @ B
    y[active] -= np.linalg.lstsq(B[active].T[free], grad[free], rcond=None)[0]
    return np.maximum(y * y_unit, program.least_y)


def examined_box(program: Program, method: BoxMethod) -> Problem:
    n = len(program.p)
    need = f"at most {MOST_VARIABLES} with A_ub, or with rows of A_eq that overlap"
    require(n <= MOST_VARIABLES, "the number of variables", need, n)
    box = Problem(Dense(program.Q), program.p, program.lower, program.upper)
    method.examine(box)
    return box


def rounds(program: Program, x: np.ndarray, method: BoxMethod) -> Iterator[tuple[np.ndarray, ...]]:
    """x and y after each round. The program's numbers should be of about one size."""
    y = np.zeros(len(program.c))
    rho, epsilon = 10.0, 1e-3
    reach = last_residual = np.inf
    largest_x = largest_y = 0.0
    while True:
        d = Round(program, x, y, rho, epsilon + 4 * EPS * rho).step(reach, method)
        r = program.B @ x - program.c + program.B @ d  # Kept apart from x, d keeps its digits.
        before, y = y, np.maximum(y + rho * r, program.least_y)
        x = moved(x, d, program.lower, program.upper)
        yield x, y
        # An answer of 0 has no size to measure its error by, so offer it exactly as well.
        largest_x, largest_y = max(largest_x, np.abs(x).max()), max(largest_y, np.abs(y).max())
        keeps_x = np.abs(x).max() >= NEARLY_ZERO * largest_x
        keeps_y = np.abs(y).max() >= NEARLY_ZERO * largest_y
        if not (keeps_x and keeps_y):
            yield (keeps_x * x).clip(program.lower, program.upper), keeps_y * y
        residual = np.abs(y - before).max() / rho
        if residual < 4 * EPS * np.abs(x).max():  # The rows hold, so a large rho only costs digits.
            rho = max(rho / PACE, min(rho, 1000))
        elif residual > last_residual / 20:
            rho = min(rho * PACE, MOST_RHO)
        epsilon /= PACE
        reach, last_residual = 4 * np.abs(d).max(), residual


class Round(NamedTuple):
    program: Program
    x: np.ndarray
    y: np.ndarray
    rho: float
    epsilon: float

    def step(self, reach: float, method: BoxMethod) -> np.ndarray:
        """The d above. An inequality takes part only if it is within reach, or d breaks it."""
        program, x, y, rho, _ = self
        n = len(x)
        excess = program.B @ x - program.c + y / rho
        in_play = ~program.is_inequality | (y > 0)
        in_play[worst(excess, ~in_play & (excess > -reach), n + SPARE_ROWS)] = True
        d = np.zeros(n)
        while True:
            qp = self.box_problem(np.flatnonzero(in_play), excess)
            violation = kkt_violation(Point(qp, np.zeros(len(qp.p)), qp.p))
            if violation > 0:
                start = np.append(d, np.zeros(len(qp.p) - n))
                d = method.solve(qp, start, ACCURACY * violation).point.x[:n]
            after = excess + program.B @ d
            broken = worst(after, ~in_play & (after > 0), n + SPARE_ROWS)
            if not broken.size:
                return d
            in_play[broken] = True

    def box_problem(self, rows: np.ndarray, excess: np.ndarray) -> Problem:
        """In the steps of x and of these rows' slacks. `excess` is Bx - c + y / rho."""
        program, x, _, rho, epsilon = self
        B = program.B[rows]
        has_slack = program.is_inequality[rows]
        G = B[has_slack]
        slack = np.maximum(-excess[rows], 0) * has_slack  # The best at d = 0.
        pull = rho * (excess[rows] + slack)  # y + rho r.
        curvature = program.Q + rho * (B.T @ B) + epsilon * np.eye(len(x))
        hessian = np.block([[curvature, rho * G.T], [rho * G, rho * np.eye(len(G))]])
        return Problem(
            Dense(hessian, "known"),
            p=np.append(program.Q @ x + program.p + pull @ B, pull[has_slack]),
            lower=np.append(program.lower - x, -slack[has_slack]),
            upper=np.append(program.upper - x, np.full(len(G), np.inf)),
        )


def worst(excess: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    rows = np.flatnonzero(among)
    return rows[np.argsort(-excess[rows])[:count]]


def moved(x: np.ndarray, d: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """x + d, which could miss a bound by rounding."""
    inside = (x + d).clip(lower, upper)
    return np.where(d <= lower - x, lower, np.where(d >= upper - x, upper, inside))


def equilibrated(program: Program) -> tuple[Program, np.ndarray, np.ndarray]:
    """The program in units that make its entries about 1, and the units of x and of y.

    Each pass divides every row and column by the root of its largest entry (Ruiz, 2001). The units
    are powers of two, so they cost no digit.
    """
    Q, p, lower, upper, B, c, is_inequality = program
    size_Q, size_B = np.abs(Q), np.abs(B)
    size_Q /= size_Q.max() / size_B.max() if size_Q.any() and size_B.any() else 1
    column, row = np.ones(len(p)), np.ones(len(c))
    for _ in range(6):
        in_Q, in_B = (size_Q * column).max(axis=1), (size_B.T * row).max(axis=1)
        in_column, in_row = np.maximum(in_Q, in_B) * column, (size_B * column).max(axis=1) * row
        column /= np.sqrt(np.where(in_column > 0, in_column, 1))
        row /= np.sqrt(np.where(in_row > 0, in_row, 1))
    column, row = power_of_two(column), power_of_two(row)
    Q, p, B = Q * column * column[:, None], p * column, B * column * row[:, None]
    cost = power_of_two(max(np.abs(Q).max(axis=0).mean(), np.abs(p).max()) or 1)
    scaled = Program(Q / cost, p / cost, lower / column, upper / column, B, c * row, is_inequality)
    return scaled, column, row * cost


def power_of_two(size: Any) -> np.ndarray:
    return 2.0 ** np.round(np.log2(size))
