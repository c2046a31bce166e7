"""Block pivots reach the answer of plain SMO, or leave the point as it was."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm.qp.certificate import kkt_violation
from minisvm.qp.pivots import pivot_step, solve_face
from minisvm.qp.smo import smo

from .points import assert_sound, bowl, point_at, sloping, step_to_minimum

every_grouping = pytest.mark.parametrize("ends", [[], [60], [20, 45]])


@every_grouping
def test_a_face_is_solved_from_any_x_even_one_with_the_wrong_sums(ends):
    point = bowl(60, ends)
    x, reduced = solve_face(point, point.x + np.sin(np.arange(60)), np.arange(60))
    assert_allclose(x - point.x, step_to_minimum(point), atol=2e-3)
    assert_allclose(reduced, 0, atol=1e-9)


@every_grouping
@pytest.mark.parametrize("steps", [0, 15])
def test_pivots_hold_and_free_the_right_variables(ends, steps):
    point, best = bowl(60, ends, room=0.7), bowl(60, ends, room=0.7)
    assert len(list(islice(smo(point, 1e-9), steps))) == steps and list(smo(best, 1e-9))
    assert pivot_step(point) and kkt_violation(point) < 1e-4
    assert_array_equal(point.is_free(), best.is_free())
    assert_allclose(point.x, best.x, atol=1e-4)
    assert_sound(point)


def test_pivots_free_variables_from_both_bounds_but_never_a_fixed_one():
    point = point_at([0.5, 0, 1, 0], np.eye(4), [-0.4, -0.3, -0.8, -5], upper=[1, 1, 1, 0])
    assert pivot_step(point)
    assert_allclose(point.x, [0.4, 0.3, 0.8, 0], atol=1e-5)


@pytest.mark.parametrize(
    "point",
    [
        sloping([0.5, 0.5], [1, -1]),  # A singular system.
        point_at([0, 1], np.eye(2), [-1, 1]),  # No free variable.
        point_at([0.5, 0.5, 0, 1], np.eye(4), [1, 0, 0, 0], ends=[2, 4]),  # None in one group.
        point_at([0.5] + [0] * 200, np.eye(201), -0.4),  # Too many to free.
    ],
)
def test_pivots_that_cannot_go_on_change_nothing(point):
    x = point.x.copy()
    assert not pivot_step(point)
    assert_array_equal(point.x, x)
    assert_sound(point)
