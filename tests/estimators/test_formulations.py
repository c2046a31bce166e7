"""What each formulation hands to the solver, and what it makes of an answer that it is given."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm.formulations.c_svc import c_svc, inverse_norm
from minisvm.formulations.machine import Machine
from minisvm.formulations.nu_svc import nu_svc
from minisvm.formulations.one_class import one_class
from minisvm.formulations.regression import epsilon_svr, nu_svr
from minisvm.formulations.repeated import twice
from minisvm.formulations.twin import hinge, squared, twin_plane
from minisvm.qp.certificate import Status
from minisvm.qp.matrices import Dense, Factor
from minisvm.qp.plans import Options
from minisvm.qp.solve import solve

Z = np.array([[0.03], [0.01], [-0.02], [-0.05]])
K, Y, WEIGHT = Dense(Z @ Z.T), np.array([1.0, 1, -1, -1]), np.array([1.0, 2, 3, 2])


def solver(tol=1e-9, status=None, **answer):
    """The real solver, with parts of its answer replaced."""

    def replaced(qp, scale):
        result = solve(qp, Options(tol=tol), scale=scale)
        certificate = result.certificate._replace(status=status or result.certificate.status)
        return result._replace(certificate=certificate, **answer)

    return replaced


@pytest.mark.parametrize(("C", "spread"), [(1, 0.08 * 0.14), (1e-9, 1e-4)])
def test_a_c_svc_tightens_tol_to_the_spread_of_f_down_to_a_floor(C, spread):
    weight = np.array([1.0, 2, 2, 1])  # Every multiplier ends full, so w = 0.14 C.
    machine = c_svc(K, Y, weight, C, solver(1e-3))
    assert machine.certificate.tol / 1e-3 == approx(spread)


def test_one_class_tightens_tol_to_the_spread_of_f():
    machine = one_class(Dense(1e-2 * np.eye(4) + Z @ Z.T), WEIGHT, 0.9, solver(1e-3))
    spread = np.ptp(1e-2 * machine.coef + Z @ Z.T @ machine.coef)
    assert machine.certificate.tol == approx(1e-3 * spread)


def test_regression_tightens_tol_to_the_weighted_deviation_of_the_targets():
    y = np.array([5.5, 5.25, 5, 4.5])
    deviation = np.sqrt(np.cov(y, aweights=WEIGHT, ddof=0))
    assert epsilon_svr(K, y, WEIGHT, 1, 0, solver(1e-3)).certificate.tol == approx(1e-3 * deviation)
    assert epsilon_svr(K, 0 * y, WEIGHT, 1, 0, solver(1e-3)).certificate.tol == 1e-3


@pytest.mark.parametrize(("square", "width"), [(0.25, 2), (0, np.inf), (-1e-20, np.inf)])
def test_the_margin_is_endless_where_w_is_zero(square, width):
    assert inverse_norm(square) == width


def test_a_nu_svc_reports_the_bound_and_the_w_of_its_c_svc():
    machine = nu_svc(Factor(Z), Y, WEIGHT, 0.6, solver())
    assert np.max(np.abs(machine.coef) / WEIGHT) == approx(machine.C)
    again = nu_svc(Factor(Z), Y, WEIGHT, 0.6, solver(w=machine.coef @ Z / machine.C))
    assert_allclose(again.w, machine.coef @ Z)


@pytest.mark.parametrize(("r", "refused"), [(1e-3, True), (1, False)])
def test_a_stalled_nu_svc_needs_a_margin_well_beyond_its_violation(r, refused):
    x = np.array([0.5, 0.5, -0.5, -0.5])
    stalled = solver(status=Status.STALLED, x=x, grad=Z[:, 0], multipliers=np.array([-r, r]))
    if refused:
        with pytest.raises(ValueError, match="no margin"):
            nu_svc(K, Y, WEIGHT, 0.25, stalled)
    else:
        assert_allclose(nu_svc(K, Y, WEIGHT, 0.25, stalled).coef, x / r)


def test_a_nu_svc_stopped_with_no_margin_keeps_its_multipliers_unscaled():
    machine = nu_svc(K, Y, WEIGHT, 0.5, solver(status=Status.MAX_ITER, multipliers=np.zeros(2)))
    assert machine.C == 1 and machine.coef @ Y == approx(0.5 * WEIGHT.sum())


def test_the_one_class_boundary_lies_just_under_every_row_that_is_not_full():
    answer = {"x": np.array([1.0, 1, 1, 0]), "grad": np.array([1.0, 3, 4, 5])}
    machine = one_class(K, WEIGHT, 0.5, solver(multipliers=np.array([-3.5]), **answer))
    assert -3 < machine.b < -3 + 1e-9 and machine.C == 1


def test_the_tube_of_a_nu_svr_passes_through_its_free_rows():
    y = np.array([0.4, 0.3, -0.1, 0])
    machine = nu_svr(K, y, WEIGHT, 10, 0.2, solver())
    free = (machine.coef != 0) & (np.abs(machine.coef) < 10 * WEIGHT)
    assert free.sum() >= 2
    assert_allclose(np.abs(y - K @ machine.coef - machine.b)[free], machine.width)
    assert epsilon_svr(K, y, WEIGHT, 10, 0.125, solver()).width == 0.125


def test_negating_a_machine_negates_each_term_of_f():
    machine = Machine(np.array([2]), 3, None, 4, np.array([5]), 6)
    assert machine.negated() == (-2, -3, None, 4, -5, 6)


@pytest.mark.parametrize("matrix", [K, Factor(Z), Factor(np.tile(Z, 9) / 3)])
@pytest.mark.parametrize("index", [[0, 3, 5], [1, 2, 5, 6]])
def test_the_matrix_of_a_regression_is_k_four_times(matrix, index):
    Q, whole, x = twice(matrix), np.tile(Z @ Z.T, (2, 2)), np.arange(8.0)
    assert_allclose(Q.rough().dense(), whole)
    assert_allclose(Q @ x, whole @ x)
    assert_allclose(Q.rows(np.array(index)), whole[index])
    assert_allclose(Q.block(np.array(index)), whole[np.ix_(index, index)])


@pytest.mark.parametrize(("columns", "kept"), [(4, True), (5, False)])
def test_a_factor_is_doubled_only_if_it_is_no_larger_than_k(columns, kept):
    assert (twice(Factor(np.tile(Z, columns))).factor is not None) == kept


@pytest.mark.parametrize("loss", [hinge, squared])
def test_the_multipliers_of_a_twin_plane_give_the_plane(loss):
    M, G = np.array([[2.0, 1], [1, 3]]), np.column_stack([100 * Z, np.ones(4)])
    u, alpha, _ = loss(M, G, WEIGHT, solver())
    assert_allclose(M @ u, -alpha @ G)


@pytest.mark.parametrize(("loss", "bound"), [("hinge", 3), ("squared", np.inf)])
def test_only_the_hinge_bounds_the_multipliers_of_a_twin_plane(loss, bound):
    assert bound == twin_plane(Z, slice(0, 2), slice(2, 4), WEIGHT, 3, 1e-6, loss, solver()).C


def test_with_no_ridge_the_units_of_one_column_do_not_change_a_twin_plane():
    X = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([[0], [2]], 20, axis=0)

    def w(units):
        plane = twin_plane(
            X * units, slice(20), slice(20, 40), np.ones(40), 1, 0, "hinge", solver()
        )
        return plane.w * units

    assert_allclose(w(np.array([1e9, 1])), w(np.ones(2)), rtol=1e-6)
