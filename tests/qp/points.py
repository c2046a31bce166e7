"""Problems in the solvers' own form, for the tests that call one step of a solver."""

import numpy as np

from minisvm.qp.matrices import Dense, Matrix
from minisvm.qp.problem import Point, Problem

from .strategies import svm_dual


def point_at(x, Q, p, lower=0, upper=1, ends=()):
    """The point x of a problem whose groups have the sums that x gives them."""
    x, p, lower, upper = (np.zeros(len(x)) + values for values in (x, p, lower, upper))
    qp = Problem(
        Q if isinstance(Q, Matrix) else Dense(np.array(Q, float), "known"), p, lower, upper, ends
    )
    qp.totals = qp.sums(x).tolist()
    return Point(qp, x, qp.gradient(x))


def sloping(x, grad, **constraints):
    """A point with this gradient, and no curvature."""
    return point_at(x, np.zeros((len(x), len(x))), grad, **constraints)


def bowl(n, ends=(), room=100, seed=0):
    """The middle of a box, in a well-conditioned problem."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n, 2 * n)) / np.sqrt(2 * n)
    x = rng.normal(size=n)
    return point_at(x, Z @ Z.T, rng.normal(size=n), x - room, x + room, ends)


def svm_start(n, **options):
    return point_at(np.zeros(n), *svm_dual(n, **options)[:4], ends=[n])


def assert_sound(point):
    """What every step must leave: a feasible x, and its gradient."""
    qp, x = point.qp, point.x
    assert np.all((qp.lower <= x) & (x <= qp.upper))
    np.testing.assert_allclose([x[group].sum() for group in qp.groups], qp.totals, atol=1e-10)
    np.testing.assert_allclose(
        point.grad, qp.Q.block(np.arange(len(point.x))) @ (x - qp.origin) + qp.p, atol=1e-10
    )


# A point in the unit box, the sum that it must have, and the point that has it.
SUMS = [
    ([0, 0.5, 0], 0.75, [0, 0.75, 0]),
    ([0, 0.5, 0], 1.25, [0.25, 1, 0]),
    ([1, 0.5, 1], 1.25, [0.25, 0, 1]),
    ([-3, 7, 0], 3, [1, 1, 1]),
    ([0, 0, 0], 4, [1, 1, 1]),
    ([0, 1, 0], 1 + 1e-15, [0, 1, 0]),
    ([0, 0, 0], 1 + 1e-15, [1, 0, 0]),
    ([0, 0, 0], 1 - 1e-15, [1, 0, 0]),
    ([0, 0, 0], 1 + 2**-40, [1, 2**-40, 0]),
]


def assert_meets_sum(mend, x, total, expected):
    for units in np.outer([1, -1], [2.0**-70, 1, 2.0**70]).flat:
        qp = sloping([0, 0, 0], 0, lower=min(units, 0), upper=max(units, 0), ends=[3]).qp
        qp.totals = [units * total]
        assert (mend(qp, units * np.array(x, float)) / units).tolist() == expected
