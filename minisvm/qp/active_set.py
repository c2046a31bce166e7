"""The primal active-set method: guess which variables are free, and solve exactly for those.

With the others held on their bounds (a "face" of the box), the best step d of the free ones solves

    Q d + A'b = -grad,   A d = 0,      where A has a row of ones for each group.

Walk along d. If a bound comes first, hold that variable too and solve again. Otherwise this is the
minimum of the face: release the variables that violate the KKT conditions most. The objective
falls each round, so no face comes twice.
Reference: Nocedal and Wright, Numerical Optimization (2006), section 16.5.
"""

import numpy as np

from .certificate import kkt_violation, reduced_gradient
from .matrices import EPS, Dense
from .problem import Point, Steps, Unbounded
from .rays import is_ray
from .smo import move_loose, move_pair, select_working_pair

RIDGE = 400 * EPS  # Where Q is singular, d then runs far along the flat directions, to a bound.


def active_set(point: Point, tol: float) -> Steps:
    """One step releases the worst violators, and descends to the minimum of a face."""
    visited: dict[bytes, float] = {}  # The violation that was left on each face.
    while kkt_violation(point) > tol:
        release(point, tol)
        while not step_on_face(point):
            pass
        face = np.append(point.x == point.qp.lower, point.x == point.qp.upper).tobytes()
        violation = kkt_violation(point)
        if violation >= visited.get(face, np.inf):  # Only rounding error brings a face back.
            return
        visited[face] = violation
        yield point


def release(point: Point, tol: float) -> None:
    """Move the worst violators off their bounds: a pair in each group, and one loose variable."""
    for group in point.qp.groups:
        if pair := select_working_pair(point, group, tol, second_order=False):
            move_pair(point, *pair)
    move_loose(point, tol)


def step_on_face(point: Point) -> bool:
    """Go towards the minimum over the free variables. False if a bound came first.

    `Point.restrict` makes the face, and its `newton_step` d leads to that minimum. If d `is_ray`,
    raise `Unbounded`. Or else `Point.move` along d, as far as the bounds allow and no more than d.
    """
    free = np.flatnonzero(point.is_free())
    if not free.size:
        return True
    face = point.restrict(free, Dense(point.qp.Q.block(free)))
    d = newton_step(face)
    if is_ray(face, d):
        raise Unbounded
    goal = np.where(d > 0, face.qp.upper, face.qp.lower)
    with np.errstate(over="ignore"):  # A tiny d never gets there.
        reach = np.divide(goal - face.x, d, out=np.full(len(d), np.inf), where=d != 0)
    blocking = reach.argmin()
    x = (face.x + min(reach[blocking], 1) * d).clip(face.qp.lower, face.qp.upper)
    if reach[blocking] <= 1:
        x[blocking] = goal[blocking]  # Adding the step could miss the bound by rounding.
    point.move(free, x)
    return bool(reach[blocking] > 1)


def newton_step(face: Point) -> np.ndarray:
    """The d of the system above."""
    n, groups = len(face.x), face.qp.groups
    Q, diagonal = face.qp.Q.block(np.arange(n)), face.qp.Q.diagonal
    A = np.zeros((len(groups), n))
    for row, group in zip(A, groups):
        row[group] = 1
    ridge = RIDGE * np.where(diagonal > 0, diagonal, diagonal.max() or 1)
    system = np.block([[Q + np.diag(ridge), A.T], [A, np.zeros((len(A), len(A)))]])
    d = np.linalg.solve(system, np.append(-reduced_gradient(face), np.zeros(len(A))))[:n]
    for group in groups:
        d[group] -= d[group].mean()  # The sums hold only to the accuracy of the solve.
    return d
