"""`certify` says optimal only of optimal points, and its figures are the true ones."""

import numpy as np
import pytest
from hypothesis import given
from pytest import approx

import minisvm

from .kkt import gap, gradient_size, objective, violation
from .strategies import plant, planted
from .ways import both_ways, every_solver


def judge(api, qp, x, tol=None):
    return api.certify(*qp[:4], x, qp.A, qp.b, tol)


def another_feasible_point(qp):
    return minisvm.solve_qp(np.eye(len(qp.p)), np.cos(np.arange(len(qp.p))), *qp[2:]).x


@both_ways
@given(planted())
def test_the_planted_optimum_is_certified(api, case):
    certificate = judge(api, case.qp, case.x)
    assert certificate.optimal and certificate.converged


@both_ways
@given(planted())
def test_the_figures_at_any_feasible_point_match_the_checker(api, case):
    qp, x = case.qp, another_feasible_point(case.qp)
    certificate, noise = judge(api, qp, x), 1e-12 * gradient_size(qp, x)
    assert certificate.objective == approx(objective(qp, x), abs=noise)
    assert certificate.kkt_violation == approx(violation(qp, x), abs=noise)
    if violation(qp, x) > 100 * noise:
        assert certificate.status == "not optimal"
    if np.isfinite(qp.upper - qp.lower).all():
        assert certificate.duality_gap >= objective(qp, x) - objective(qp, case.x) - 100 * noise


@pytest.mark.parametrize("traits", [[], ["singular", "fixed"]])
@pytest.mark.parametrize("groups", [0, 1, 3])
@both_ways
def test_the_gap_is_the_distance_to_the_dual(api, groups, traits):
    qp = plant(5, 30, groups, traits).qp
    with pytest.warns(match="max_iter"):
        result = api.solve_qp(*qp, "smo", max_iter=3)
    expected = gap(qp, result.x, result.multipliers)
    assert expected > 0.1
    assert result.certificate.duality_gap == approx(expected)
    assert judge(api, qp, result.x).duality_gap == approx(expected)


@pytest.mark.parametrize("units", [1e-12, 1, 1e12])
@pytest.mark.parametrize("groups", [0, 2])
@both_ways
def test_an_error_in_the_ninth_digit_is_noticed_in_any_units(api, groups, units):
    qp, x, *_ = plant(1, 30, groups)
    wrong = qp._replace(Q=units * qp.Q, p=units * (qp.p + 1e-9 * np.cos(np.arange(30))))
    assert judge(api, wrong, x).status == "not optimal"


@pytest.mark.parametrize(("tol", "optimal"), [(0.25, True), (0.2499, False)])
@pytest.mark.parametrize(
    ("p", "A"),
    [([0.25, 0], []), ([0, -0.25], []), ([7, 7.25], [1, 1]), ([14, -29], [2, -4])],
)
@both_ways
def test_tol_is_the_exact_limit_of_the_violation(api, p, A, tol, optimal):
    rows = np.reshape(A, (-1, 2))
    certificate = api.certify(np.zeros((2, 2)), p, -1, 1, [0, 0], rows, np.zeros(len(rows)), tol)
    assert (certificate.kkt_violation, certificate.optimal) == (0.25, optimal)


@pytest.mark.parametrize("tol", [None, 0.1])
@pytest.mark.parametrize("x", [[-1e-5, 1 + 1e-5], [0, 1 + 1e-5], [0, 1 - 1e-5], [2.5, -1.5]])
@both_ways
def test_a_point_off_the_constraints_is_infeasible_whatever_the_tol(api, x, tol):
    certificate = api.certify(np.zeros((2, 2)), [0, 0], [0, -9], 2, x, [1, 1], 1, tol)
    assert certificate.status == "infeasible" and not certificate.converged


@pytest.mark.parametrize("hair", [-1e-10, 1e-10])
@both_ways
def test_an_answer_a_hair_from_its_constraints_passes_at_a_looser_tol(api, hair):
    qp, x, *_ = plant(1, 12, groups=2)
    assert judge(api, qp, x + hair, tol=1e-8).optimal
    assert not judge(api, qp, x + hair).optimal


@pytest.mark.parametrize("groups", [0, 1, 3])
@both_ways
def test_short_of_the_optimum_with_infinite_bounds_there_is_no_gap_to_give(api, groups):
    with pytest.warns(match="max_iter"):
        result = api.solve_qp(*plant(5, 30, groups, ["infinite"]).qp, "smo", max_iter=3)
    assert result.certificate.duality_gap is None


@both_ways
def test_a_slope_towards_an_infinite_bound_is_a_violation_and_allows_no_gap(api):
    certificate = api.certify(np.diag([1, 0]), [-1000, -1e-3], 0, None, [1000, 0])
    assert (certificate.duality_gap, certificate.kkt_violation) == (None, approx(1e-3))
    assert not certificate.optimal


@both_ways
def test_a_kkt_point_of_an_indefinite_problem_is_only_stationary(api):
    certificate = api.certify(np.diag([1, -1]), [0, 0], -1, 1, [0, 0])
    assert certificate.status == "stationary" and certificate.duality_gap is None
    assert certificate.converged and not certificate.optimal


@pytest.mark.parametrize(("tol", "optimal"), [(1e-3, False), (1e3, True)])
@both_ways
def test_it_is_not_optimal_where_rounding_could_hide_a_violation(api, tol, optimal):
    certificate = api.certify(np.full((2, 2), 1e16), [0, 0], -2, 2, [1, -1], tol=tol)
    assert certificate.kkt_violation == 0 and 1 < certificate.rounding_error < 1e3
    assert certificate.optimal == optimal
    assert ("rounding error up to" in str(certificate)) != optimal


@pytest.mark.parametrize(("error", "optimal"), [(0, True), (1e-8, False)])
@both_ways
def test_a_huge_entry_excuses_no_violation_in_another_variable(api, error, optimal):
    Q, x = np.diag([1e30, 1]), [0, 1 + error]
    assert api.certify(Q, [1e9, -1], 0, 2, x, tol=1e-12).optimal == optimal


@pytest.mark.parametrize("bound", [1e20, 1e30, 1e308])
@every_solver
def test_a_bound_of_1e20_or_more_is_no_bound(bound, solve):
    result = solve([[2, 1], [1, 3]], [-1, -4.1], -bound, bound)
    assert result.x == approx([-0.22, 1.44])
    assert result.certificate.optimal and 0 <= result.certificate.duality_gap < 1e-12


@both_ways
def test_a_certificate_reads_as_one_line(api):
    assert str(api.certify([[2]], [-6], 0, 5, [1], tol=0.5)) == (
        "not optimal: objective -5, KKT violation 4 (tol 0.5), duality gap 16"
    )


@both_ways
@pytest.mark.parametrize(
    ("Q", "p", "x", "loss"),
    [
        (np.diag([1e-4, 1]), [-1, 1e6], [1e4, 9e-4], 900),
        (np.diag([1e-8, 1]), [-1, 1e3], [1e8, 5], 5012.5),
        (np.diag([1, 0]), [-1, 1e12], [1, 5e-8], 5e4),
    ],
)
@pytest.mark.parametrize("rows", [{}, {"A_ub": [0, 1], "b_ub": 10}], ids=["box", "general"])
def test_the_gap_is_that_of_the_point_as_given_however_near_a_bound(api, Q, p, x, loss, rows):
    certificate = api.certify(Q, p, 0, None, x, tol=1e-3, **rows)
    assert not certificate.optimal
    assert certificate.duality_gap is None or certificate.duality_gap >= loss * (1 - 1e-9)
    assert certificate.objective == approx(x @ Q @ x / 2 + np.dot(p, x), rel=1e-12)


@both_ways
@pytest.mark.parametrize("tol", [None, 1e-3])
@pytest.mark.parametrize("x", [[1e8, -9], [1e15, -1e-3]])
@pytest.mark.parametrize(
    "limit",
    [{"lower": 0}, {"A_ub": [0, -1], "b_ub": 0}, {"A_eq": [0, 1], "b_eq": 0}],
    ids=["bound", "inequality", "equality"],
)
def test_a_huge_entry_excuses_no_broken_constraint_on_another(api, limit, x, tol):
    constraints = {"lower": None, "upper": None, **limit}
    certificate = api.certify(np.diag([1 / x[0], 1]), [-1, 1], x=x, tol=tol, **constraints)
    assert certificate.status == "infeasible" and certificate.primal_residual == -x[1]


@both_ways
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("bound", "hair", "status"),
    [
        (1e6, 1e-3, "optimal"),
        (1e6, -1e-3, "optimal"),
        (1e6, 0.1, "not optimal"),
        (1e6, -0.1, "infeasible"),
        (-1e6, 1e-3, "optimal"),
        (0, 1e-9, "optimal"),
        (0, 1e-7, "not optimal"),
    ],
)
def test_a_hair_from_a_bound_is_a_share_of_its_size_and_adds_to_the_gap(
    api, sign, bound, hair, status
):
    lower, upper = np.sort(sign * np.array([[bound, 3], [bound + 1e3, 3]]), axis=0)
    x = sign * np.array([bound + hair, 3])
    certificate = api.certify(np.zeros((2, 2)), [2 * sign, 0], lower, upper, x, tol=1e-8)
    assert certificate.status == status
    assert certificate.primal_residual == approx(max(-hair, 0), rel=1e-6)
    assert hair < -0.01 or certificate.duality_gap == approx(2 * max(hair, 0), rel=1e-6, abs=1e-15)


@both_ways
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("slope", "optimal"), [(0.9e8, True), (1.1e8, False)])
def test_a_hair_may_cost_tol_for_each_unit_of_the_length_of_x(api, sign, slope, optimal):
    lower, upper = np.sort(sign * np.array([[0, 0], [1, 999]]), axis=0)
    x = sign * np.array([1e-9, 99])
    certificate = api.certify(np.zeros((2, 2)), [sign * slope, 0], lower, upper, x, tol=1e-3)
    assert certificate.optimal == optimal


@both_ways
@pytest.mark.parametrize(("slope", "optimal"), [(0.9, True), (1.1, False)])
@pytest.mark.parametrize("far", [1, -1])
def test_or_as_much_as_a_hair_in_every_other_variable_would(api, far, slope, optimal):
    """Each of the two terms of the far variable's gradient is 1e3, so its hair is worth 2e-7."""
    Q, p = np.diag([0, 1e3]), [slope * 1e3 * 4.004, -far * 1e3]
    certificate = api.certify(Q, p, [0, -9], 9, [5e-11, far], tol=1e-10)
    assert certificate.optimal == optimal


@both_ways
def test_a_narrow_box_is_not_all_within_a_hair_of_its_bounds(api):
    Q, p = np.diag([1e18, 0]), [-5e8, 0]
    assert api.certify(Q, p, [1e-10, 1], [9e-10, 1], [5e-10, 1], tol=1e-3).optimal


@both_ways
def test_an_infeasible_point_is_judged_as_it_is(api):
    certificate = api.certify(np.eye(2), [1, 1], 0, 9, [2, 1], [1, 1], 1)
    assert (certificate.objective, certificate.primal_residual) == (5.5, 2)
    assert "infeasible" in str(certificate) and "primal residual 2," in str(certificate)


@both_ways
def test_a_hair_adds_to_the_gap_what_it_adds_to_the_objective(api):
    certificate = api.certify([[2]], [0], 3, 9, [3 + 1e-8], tol=1e-7)
    assert certificate.optimal and certificate.duality_gap == approx(6e-8, rel=1e-5)
