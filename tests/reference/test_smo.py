"""The steps of SMO, one at a time. `solve` would repair many a wrong one, and so hide it."""

import numpy as np
import pytest

from minisvm.qp.certificate import kkt_violation
from minisvm.qp.problem import Unbounded
from minisvm.qp.smo import best_step, move_pair, smo

from ..qp.points import assert_sound, bowl, point_at, sloping


@pytest.mark.parametrize(
    ("curvature", "room", "t"),
    [(4, 9, 0.5), (0.5, np.inf, 4), (4, 0.1, 0.1), (0, 9, 9), (-1, 9, 9)],
)
def test_the_best_step_is_the_vertex_or_the_bound(curvature, room, t):
    assert best_step(2, curvature, room) == t


def test_a_slope_with_no_curvature_and_no_bound_is_unbounded():
    with pytest.raises(Unbounded):
        best_step(2, 0, np.inf)


def test_a_pair_lands_exactly_on_its_bounds():
    assert 0.2 + (0.9 - 0.2) != 0.9
    point = sloping([0.2, -0.2], [0, 1], lower=-0.9, upper=0.9, ends=[2])
    assert move_pair(point, 0, 1) and point.x.tolist() == [0.9, -0.9]


@pytest.mark.parametrize(("x", "moved"), [([1e20, 1e20], False), ([1e20, 0], True)])
def test_a_pair_has_moved_unless_rounding_swallows_both_steps(x, moved):
    point = point_at(x, np.eye(2), np.array([0, 1e6]) - x, -np.inf, np.inf)
    point.grad[:] = 0, 1
    assert move_pair(point, 0, 1) == moved


@pytest.mark.parametrize("second_order", [False, True])
def test_every_step_takes_the_pair_that_its_rule_names(second_order):
    point = bowl(12, ends=[12], room=0.7)
    qp, Q, steps = point.qp, point.qp.Q.array, smo(point, 1e-9, second_order)
    for _ in range(15):
        x, grad = point.x.copy(), point.grad.copy()
        rising = np.flatnonzero(x < qp.upper)
        next(steps)
        i, j = (point.x - x).argmax(), (point.x - x).argmin()
        assert np.count_nonzero(point.x - x) == 2 and grad[i] == grad[rising].min()
        worth = {
            k: (grad[k] - grad[i]) ** 2 / (Q[i, i] + Q[k, k] - 2 * Q[i, k]) ** second_order
            for k in np.flatnonzero((x > qp.lower) & (grad > grad[i]))
        }
        assert worth[j] == pytest.approx(max(worth.values()))


def test_a_loose_variable_lands_exactly_on_its_bound():
    assert 0.3 + (0.9 - 0.3) != 0.9
    point = sloping([0.3], [-1], upper=0.9)
    next(smo(point, 1e-3))
    assert point.x.tolist() == [0.9]


def test_a_loose_variable_goes_to_its_own_minimum_the_steepest_first():
    point = point_at([0, 0, 0, 0], 2 * np.eye(4), [-1, 3, -8, 9], [-2, -2, -2, 0], 2)
    path = [point.x.tolist() for point in smo(point, 0)]
    assert path == [[0, 0, 2, 0], [0, -1.5, 2, 0], [0.5, -1.5, 2, 0]]


@pytest.mark.parametrize("ends", [[], [20], [6, 14]])
def test_smo_descends_at_every_step_and_stops_by_itself_within_tol(ends):
    point = bowl(20, ends, room=0.7)
    values = [point.objective()] + [step.objective() for step in smo(point, 1e-4)]
    assert np.diff(values).max() < 0 and 1e-6 < kkt_violation(point) <= 1e-4
    assert_sound(point)


@pytest.mark.parametrize(("grad", "ends"), [([0, 0.25], [2]), ([0, 0.25], [])])
def test_a_gain_of_exactly_tol_is_left_alone(grad, ends):
    assert not list(smo(sloping([0.5, 0.5], grad, ends=ends), 0.25))
