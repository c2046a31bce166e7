"""The active set's linear algebra is exact, so that it needs few rounds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import solve_qp
from minisvm.engine.matrices.cholesky import invert_lower
from minisvm.engine.solvers.active_set import (
    Complement,
    descend,
    ridged_inverse_root,
    tuned_active_set,
)
from minisvm.qp.certificate import kkt_violation, reduced_gradient

from ..qp.points import assert_sound, bowl, point_at
from ..qp.strategies import svm_dual

every_grouping = pytest.mark.parametrize("ends", [[], [20], [6, 14]])


@every_grouping
def test_a_descent_ends_at_the_minimum_of_the_face_that_it_reaches(ends):
    point, face = bowl(20, ends, room=1), np.arange(20)
    point.move(face, descend(point, face, reduced_gradient(point)))
    assert 3 < point.is_free().sum() < 17
    assert_allclose(reduced_gradient(point)[point.is_free()], 0, atol=1e-9)
    assert_sound(point)


@every_grouping
def test_the_active_set_stops_by_itself_within_tol(ends):
    point = bowl(20, ends, room=0.5)
    assert len(list(tuned_active_set(point, 1e-9))) <= 4 and kkt_violation(point) <= 1e-9


def test_releasing_many_variables_at_once_takes_few_rounds():
    assert solve_qp(*svm_dual(200), tol=1e-8).n_iter <= 15


def test_constraints_stay_orthonormal_though_their_directions_nearly_agree():
    constraints = Complement(6)
    for direction in 1 + 1e-7 * np.random.default_rng(0).normal(size=(6, 6)):
        constraints.exclude(direction)
    assert_allclose(constraints.basis @ constraints.basis.T, np.eye(6), atol=1e-13)


@pytest.mark.parametrize("n", [1, 48, 49, 131])
def test_a_triangular_matrix_is_inverted(n):
    L = np.linalg.cholesky(bowl(n).qp.Q.array)
    assert_allclose(invert_lower(L) @ L, np.eye(n), atol=1e-12)


@pytest.mark.parametrize("units", [1e-20, 1, 1e20])
@pytest.mark.parametrize(("dip", "most"), [(0, 1e-12), (1e-8, 1e-6)])
def test_the_ridge_is_about_the_least_that_makes_the_matrix_definite(units, dip, most):
    R = ridged_inverse_root(units * (np.ones((2, 2)) - dip * np.eye(2)), flat=1)
    assert 1 / most < units * np.linalg.norm(R, 2) ** 2 < 1e15


def test_a_zero_row_gets_the_ridge_that_is_asked_for():
    assert_allclose(ridged_inverse_root(np.diag([4.0, 0]), flat=0.01), np.diag([0.5, 10]))


def test_the_ridge_follows_each_row_s_own_size_down_to_a_floor():
    *true, tiny = ridged_inverse_root(np.diag([1, 1e-6, 1e-40]), flat=1).diagonal()
    assert_allclose(true, [1, 1e3], rtol=1e-10)
    assert tiny < 1e12


def test_the_step_along_a_zero_row_does_not_depend_on_the_size_of_x():
    def step(size):
        point = point_at([size, 0], np.diag([1.0, 0]), [-size, -1e-14], upper=1e9)
        return descend(point, np.arange(2), point.grad)[1]

    assert 0 < step(1) < 1
    assert_allclose(step(1e6), step(1))
