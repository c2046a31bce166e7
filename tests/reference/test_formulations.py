"""What the formulations take beyond `textbook`: weights, margins, and an unfinished solve."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm.formulations import c_svc, nu_svc, one_class, regression, twin
from minisvm.formulations.machine import Machine, NoMargin
from minisvm.qp.certificate import Certificate, Status
from minisvm.qp.matrices import Dense, Factor
from minisvm.qp.solve import solve

from ..estimators.common import sample
from ..qp.points import point_at

X, LABELS = sample(n=20)
X, LABELS, COPIES = X + 2, 2.0 * LABELS - 1, 1 + np.arange(20) % 3


def exactly(qp):
    return solve(qp, "active-set", 1e-10)


@pytest.mark.parametrize(
    "train",
    [
        lambda K, y, weight: c_svc.machine(exactly(c_svc.dual(K, y, weight))),
        lambda K, y, weight: nu_svc.machine(exactly(nu_svc.dual(K, y, 0.63, weight)), y),
        lambda K, y, weight: one_class.machine(exactly(one_class.dual(K, 0.3, weight))),
        lambda K, y, weight: regression.machine(exactly(regression.dual(K, y, weight, 0.1)), 0.1),
        lambda K, y, weight: regression.machine(exactly(regression.nu_dual(K, y, weight, 0.43))),
    ],
    ids=["c_svc", "nu_svc", "one_class", "svr", "nu_svr"],
)
def test_weight_k_is_k_copies_and_w_and_c_are_those_of_alpha(train):
    weighted = train(Factor(X), LABELS, COPIES * 1.0)
    copied = train(Factor(X.repeat(COPIES, axis=0)), LABELS.repeat(COPIES), np.ones(COPIES.sum()))
    assert_allclose([*weighted.w, weighted.b], [*copied.w, copied.b], atol=1e-7)
    assert_allclose(weighted.w, weighted.alpha @ X, atol=1e-10)
    assert weighted.C in (np.inf, approx(np.abs(weighted.alpha / COPIES).max()))


@pytest.mark.parametrize(
    ("y", "weight", "scale"),
    [([0, 0.5], None, 0.25), ([0, 1], [9, 1], 0.3), ([0, 50], None, 1), ([7, 7], None, 1)],
)
def test_the_scale_of_targets_is_their_standard_deviation_up_to_1(y, weight, scale):
    assert regression.target_scale(np.array(y), weight) == approx(scale)


def test_a_twin_plane_keeps_each_of_the_other_rows_at_its_own_margin():
    H, G = (twin.with_ones(X[side], X[0]) for side in (LABELS < 0, LABELS > 0))
    R, margin = twin.inverse_root(H, G, 1.0), np.linspace(0.5, 3, len(G))
    plane = twin.machine(exactly(twin.dual(G, R, 1e3, margin)), G, R)
    assert (G @ np.append(plane.w, plane.b) + margin).max() == approx(0, abs=1e-8)


def test_a_solve_that_was_cut_short_is_not_blamed_on_nu():
    K, y, ones = Factor(X - X.mean(axis=0)), np.resize([1.0, -1.0], 20), np.ones(20)
    solution = solve(nu_svc.dual(K, y, 0.1, ones), max_iter=0)
    machine = nu_svc.machine(solution, y)
    assert machine.certificate == solution.certificate and machine.certificate.status == "max_iter"
    machine = one_class.machine(solve(one_class.dual(K, 0.3, ones), max_iter=0))
    assert machine.certificate.status == "max_iter"


def test_a_margin_under_the_least_that_is_asked_for_is_none():
    solution = exactly(nu_svc.dual(Factor(X), LABELS, 0.63, np.ones(20)))
    margin = 1 / nu_svc.machine(solution, LABELS).C
    assert nu_svc.machine(solution, LABELS, least_margin=0.99 * margin).certificate.optimal
    with pytest.raises(NoMargin):
        nu_svc.machine(solution, LABELS, least_margin=1.01 * margin)


def test_an_error_in_f_counts_twice_against_tol():
    machine = c_svc.machine(exactly(c_svc.dual(Factor(X), LABELS, 1.0)))
    near, far = (machine.allowing(error).certificate.as_delivered(1e-3) for error in (4e-4, 6e-4))
    assert near.optimal and near.tol == approx(8e-4)
    assert far.status == "stalled" and far.tol == 1e-3


@pytest.mark.parametrize(("x", "scale"), [([0.1, -0.2], 0.3), ([5, -5], 1), ([0, 0], 1e-4)])
def test_the_scale_of_a_classifier_is_the_spread_of_f_within_limits(x, scale):
    assert c_svc.scale(point_at(x, np.eye(2), [-1, 1])) == approx(scale)


@pytest.mark.parametrize(
    ("x", "diagonal", "scale"),
    [
        ([0.2, 0.3], [1, 1], 0.1),
        ([0.5, 0], [0.1, 1], 0.05),
        ([0.1, 0.4], [4, 0.1], 0.112),
        ([0.1, 0.4], [-4, -0.1], 0.112),
        ([0.25, 0.25], [-2, -2], 1e-6),
        ([1, 9], [1, 1], 1),
    ],
)
def test_the_scale_of_one_class_is_the_spread_or_the_level_within_limits(x, diagonal, scale):
    assert one_class.scale(point_at(x, np.diag(diagonal), 0, ends=[2])) == approx(scale)


@pytest.mark.parametrize(("x", "scale"), [([3, -1], 2), ([-3, 1], 0)])
def test_the_scale_of_a_nu_svc_is_its_margin_if_it_has_one(x, scale):
    assert nu_svc.scale(point_at(x, np.eye(2), 0, -9, 9, ends=[1, 2])) == scale


def test_dividing_a_certificate_divides_gradients_once_and_objectives_twice():
    certificate = Certificate(Status.OPTIMAL, 9, 6, 18, 12, 3)
    assert nu_svc.divided(certificate, 3)[1:6] == (1, 2, 2, 4, 1)


@pytest.mark.parametrize(
    ("ending", "error", "violation", "has_margin"),
    [
        ("optimal", 1e-4, 0.5, True),
        ("optimal", 1e-3, 0, False),
        ("stalled", 0, 0.05, True),
        ("stalled", 0, 0.2, False),
    ],
)
def test_a_margin_must_be_clear_of_rounding_and_of_a_stall(ending, error, violation, has_margin):
    y = np.array([1.0, -1])
    solution = exactly(nu_svc.dual(Dense(np.diag([2.0, 2])), y, 0.5, np.ones(2)))  # r = 1.
    doubts = {"status": Status(ending), "rounding_error": error, "kkt_violation": violation}
    solution = solution._replace(certificate=solution.certificate._replace(**doubts))
    with nullcontext() if has_margin else pytest.raises(NoMargin):
        assert nu_svc.machine(solution, y).alpha.tolist() == [0.5, -0.5]


@pytest.mark.parametrize(
    ("error", "violation", "has_plane"), [(0.1, 0.1, True), (0.2, 0.2, False), (0, 0.4, False)]
)
def test_one_class_has_a_plane_only_if_the_objective_is_surely_above_0(error, violation, has_plane):
    solution = exactly(one_class.dual(Dense(np.eye(4) * 4 / 3), 0.5, np.ones(4)))  # It is 2 / 3.
    doubts = {"rounding_error": error, "kkt_violation": violation}
    solution = solution._replace(certificate=solution.certificate._replace(**doubts))
    with nullcontext() if has_plane else pytest.raises(NoMargin):
        machine = one_class.machine(solution)
        clearance = machine.b + 2 / 3
        assert 0 < clearance < 1e-13
        assert machine.certificate.rounding_error - error == approx(clearance, rel=0.05, abs=0)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_twin_planes_certificate_covers_the_rounding_in_its_terms(sign):
    exact = Certificate(Status.OPTIMAL, 0, 0, 0, 1)
    plane = Machine(np.ones(1), 0.0, exact, w=sign * np.array([1.0, -1]))
    rows = sign * np.array([[1e9, 1e9], [0, 0]])
    assert 1e-6 < twin.uncentred(plane, rows, rows[0]).certificate.rounding_error < 1e-5
    far = twin.uncentred(plane._replace(b=sign * 1e9), 0 * rows, np.zeros(2))
    assert 1e-7 < far.certificate.rounding_error < 1e-6


def test_a_twin_planes_certificate_covers_a_w_that_the_gradient_does_not_show():
    G, R = np.array([[1.0, 1], [3, 1]]), np.eye(2)
    solution = exactly(twin.dual(G, R, 1.0))
    for shift in (1e-3, -1e-3):
        point = replace(solution.point, w=solution.point.w + np.array([shift, 0]))
        plane = twin.machine(solution._replace(point=point), G, R)
        assert plane.certificate.rounding_error == approx(6e-3)


def test_a_twin_ridge_has_a_floor_and_spares_the_intercept():
    M = twin.with_ridge(np.zeros((4, 4)), 2.0, np.array([1, 1e12, 0]))
    assert_allclose(M, np.diag([2, 100, 3, 0]))
    R = twin.inverse_root(np.array([[0.0, 1]]), np.array([[3e5, 1], [-4e5, 1]]), 0)
    assert_allclose(R.T @ R, np.diag([1 / 25, 1]))
