"""What the formulations take beyond `textbook`: weights, margins, and an unfinished solve."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm.formulations import c_svc, nu_svc, one_class, regression, twin
from minisvm.formulations.machine import NoMargin
from minisvm.qp.matrices import Factor
from minisvm.qp.solve import solve

from ..estimators.common import sample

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
