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
