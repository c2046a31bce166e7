"""Feasible points, parts of a problem, and rays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm.qp.matrices import Dense
from minisvm.qp.problem import Problem
from minisvm.qp.rays import is_ray

from ..qp.points import SUMS, assert_meets_sum, assert_sound, bowl, point_at, sloping


@pytest.mark.parametrize("units", [1e-20, 1, -1e20])
@pytest.mark.parametrize(("error", "feasible"), [(1e-13, True), (1e-9, False), (-1e-9, False)])
def test_a_sum_must_hold_to_rounding_error_in_any_units(units, error, feasible):
    qp = sloping([units, -units], 0, lower=-np.inf, upper=np.inf, ends=[2]).qp
    assert qp.is_feasible(units * np.array([1 + error, -1])) == feasible


def test_a_move_lands_on_its_values_and_says_whether_it_was_one():
    point, first = point_at([0.2, 0.5], [[2, 1], [1, 2]], 1), np.array([0])
    assert point.move(first, np.array([0.9])) and point.x.tolist() == [0.9, 0.5]
    assert not point.move(first, np.array([0.9]))
    assert_sound(point)


def test_a_part_has_the_objective_and_gradient_of_the_whole_and_leaves_it_alone():
    point, index = bowl(10, [2, 5, 7, 8]), np.array([2, 4, 7, 9])
    part = point.restrict(index, point.qp.Q.take(index))
    assert part.qp.groups == [slice(0, 2), slice(2, 3)]
    part.move(np.arange(4), part.x + np.array([1, -1, 0, 2]))
    assert_sound(part)
    assert point.move(index, part.x)
    assert_allclose(part.grad, point.grad[index])
    assert_allclose(part.qp.gradient(part.x), point.grad[index])
    assert part.objective() == pytest.approx(point.objective())


def test_the_rounding_error_of_a_gradient_follows_its_largest_terms():
    point = point_at([1, -1], np.full((2, 2), 1e6), [0, -2e6], -1, 1)
    assert 1 < point.noise() / np.spacing(4e6) < 10


@pytest.mark.parametrize("length", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("d", "ray"),
    [
        ([-1, 0, 0, 0], True),
        ([-1, 1e-12, 0, 0], True),
        ([-1, 1e-6, 0, 0], False),
        ([-1, -1e-6, 0, 0], False),
        ([1, 0, 0, 0], False),
        ([-1, 0, 1, 0], False),
        ([0, 0, 0, -1], False),
        ([0, 0, 0, 0], False),
    ],
)
def test_a_ray_is_open_flat_and_steeper_than_rounding_error(d, ray, length):
    room = np.array([np.inf, 1, np.inf, np.inf])
    point = point_at([0] * 4, np.diag([0, 0, 1, 0]), [1e-3, -1e3, 0, 1e-9], -room, room)
    assert is_ray(point, length * np.array(d, float)) == ray


@pytest.mark.parametrize(("x", "total", "expected"), SUMS)
def test_a_sum_is_met_by_free_variables_first_and_leaves_no_crumbs(x, total, expected):
    assert_meets_sum(Problem.make_feasible, x, total, expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_gradient_far_below_the_largest_entry_of_p_is_noise(sign):
    assert 1 < sloping([0, 0], [sign * 1e6, 1]).noise() / np.spacing(1e6) < 20


@pytest.mark.parametrize(("curvature", "flat"), [(0, True), (1e-16, True), (1e-13, False)])
@pytest.mark.parametrize("units", [1e-9, 1e9])
def test_a_direction_is_flat_up_to_rounding_in_any_units(curvature, flat, units):
    Q = Dense(units * (np.ones((2, 2)) + curvature * np.eye(2)))
    assert Q.is_flat(units * np.array([1, -1])) == flat
