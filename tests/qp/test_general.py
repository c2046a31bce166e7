"""With any rows, `solve_qp` finds the optimum or proves that there is none."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import ConvergenceWarning, textbook
from minisvm.kernels import linear

from .general import TRAITS, assert_solved, plant, planted, residuals
from .strategies import half_the_examples, seeds
from .ways import both_ways

FEW_STEPS = 500  # A problem with no optimum must end long before the rounds run out.


def ends_as(api, status, **problem):
    with pytest.warns(ConvergenceWarning, match=f"ended as {status}"):
        result = api.solve_qp(**problem)
    assert result.certificate.status == status
    return result


def judged(api, qp, x, tol=None):
    return api.certify(**qp._asdict(), x=x, tol=tol)


@both_ways
@pytest.mark.parametrize("trait", ["plain", *TRAITS])
def test_each_kind_of_planted_optimum_is_found(api, trait):
    for seed in range(4):
        case = plant(seed, 3 + 2 * seed, seed, 2 + 3 * seed, [trait])
        assert_solved(case, api.solve_qp(**case.qp._asdict()))


@both_ways
@half_the_examples
@given(planted())
def test_mixtures_of_those_kinds_are_solved(api, case):
    assert_solved(case, api.solve_qp(**case.qp._asdict()))


@both_ways
@half_the_examples
@given(planted())
def test_the_planted_optimum_is_certified(api, case):
    assert judged(api, case.qp, case.x).optimal


@both_ways
@half_the_examples
@given(planted(), seeds, st.sampled_from([1e-6, 1e-2]))
def test_a_worse_or_infeasible_point_is_never_optimal(api, case, seed, distance):
    """The point moves at random, or else towards another feasible one."""
    qp, best, unit, cost = case
    step = unit * np.random.default_rng(seed).normal(size=len(best))
    if seed % 2:
        nearest = qp._replace(Q=np.diag(unit**-2), p=-(best + step) / unit**2)
        step = api.solve_qp(**nearest._asdict()).x - best
    x = best + distance * step
    certificate, loss = judged(api, qp, x), qp.objective(x) - qp.objective(best)
    assert certificate.objective == approx(qp.objective(x), abs=1e-12 * cost)
    broken = np.append(qp.A_ub @ x - qp.b_ub, np.abs(qp.A_eq @ x - qp.b_eq))
    sizes = np.abs(np.vstack([qp.A_ub, qp.A_eq])) @ unit
    if np.any(broken > 1e-9 * sizes) or np.any(np.abs(x - x.clip(*qp[2:4])) > 1e-9 * unit):
        assert certificate.status == "infeasible"
        assert certificate.primal_residual == approx(qp.primal_residual(x), rel=1e-4, abs=0)
    elif loss > 1e-9 * cost:
        assert certificate.status == "not optimal"
        assert certificate.duality_gap is None or certificate.duality_gap >= loss - 1e-12 * cost


@both_ways
def test_slack_in_a_row_that_holds_the_optimum_is_not_optimal_and_is_the_gap(api):
    certificate = api.certify([[0]], [-2], -9, 9, [0.75], A_ub=[1], b_ub=1)
    assert certificate.status == "not optimal" and certificate.duality_gap == approx(0.5)


@both_ways
@pytest.mark.parametrize("hair", [-1e-10, 1e-10])
def test_an_answer_a_hair_from_its_rows_passes_at_a_looser_tol(api, hair):
    qp, x, *_ = plant(1, 8, 2, 6)
    assert judged(api, qp, x + hair, tol=1e-7).optimal
    assert not judged(api, qp, x + hair).optimal


@both_ways
@half_the_examples
@given(planted(), seeds, st.sampled_from([1, 1e-3]))
def test_planted_infeasibility_is_named(api, case, seed, depth):
    """Some multiples of the rows add up to  row x <= total,  and one more row says otherwise."""
    qp, _, unit, _ = case
    rng = np.random.default_rng(seed)
    y = rng.normal(size=len(qp.b_eq)) / (np.abs(qp.A_eq) @ unit + ~qp.A_eq.any(axis=1))
    z = rng.random(len(qp.b_ub)) / (np.abs(qp.A_ub) @ unit + ~qp.A_ub.any(axis=1))
    row, total = y @ qp.A_eq + z @ qp.A_ub, y @ qp.b_eq + z @ qp.b_ub
    qp = qp._replace(A_ub=np.vstack([qp.A_ub, -row]), b_ub=np.append(qp.b_ub, -total - depth))
    result = ends_as(api, "infeasible", **qp._asdict(), max_iter=FEW_STEPS)
    assert result.certificate.primal_residual == approx(qp.primal_residual(result.x))


def with_a_ray(case, seed):
    """The problem, changed so that a random direction is flat, open and downhill."""
    qp, x, unit, cost = case
    rng = np.random.default_rng(seed)
    d = rng.normal(size=len(x)) * np.append(1, rng.random(len(x) - 1) < 0.7)
    across = (np.eye(len(x)) - np.outer(d, d) / (d @ d)) * np.outer(unit, 1 / unit)
    A, G = qp.A_eq @ across, qp.A_ub * np.where(qp.A_ub @ (d * unit) > 0, -1, 1)[:, None]
    A = np.where(np.abs(A) > 1e-12 * np.abs(qp.A_eq), A, 0)
    Q = across.T @ qp.Q @ across
    return qp._replace(
        Q=(Q + Q.T) / 2,
        p=qp.p @ across - cost * d / unit,
        lower=np.where(d < 0, -np.inf, qp.lower),
        upper=np.where(d > 0, np.inf, qp.upper),
        A_eq=A,
        b_eq=A @ x,
        A_ub=G,
        b_ub=G @ x + np.abs(qp.b_ub - qp.A_ub @ x),
    )


@both_ways
@half_the_examples
@given(planted(), seeds)
def test_planted_unboundedness_is_named(api, case, seed):
    ends_as(api, "unbounded", **with_a_ray(case, seed)._asdict(), max_iter=FEW_STEPS)


@both_ways
@pytest.mark.parametrize(
    ("status", "problem"),
    [
        ("infeasible", {"A_ub": [[0, 1], [0, -1]], "b_ub": [0, -1]}),  # There is a ray too.
        ("infeasible", {"A_ub": [0, 0], "b_ub": -1}),
        ("infeasible", {"A_ub": [1, 1], "b_ub": 9, "lower": [0, 2], "upper": 1}),
        ("infeasible", {"A_ub": [1, -1], "b_ub": -1.001, "lower": 0, "upper": 1}),
        ("infeasible", {"A_eq": [[1, 1], [2, 2]], "b_eq": [1, 2 + 1e-6], "Q": np.eye(2)}),
        ("unbounded", {"A_ub": [[-1, 1], [0, -1]], "b_ub": [0, 0]}),
        ("non-convex", {"A_ub": [1, 1], "b_ub": 1, "Q": np.diag([1, -1])}),
    ],
)
def test_endings_that_can_be_seen_at_a_glance(api, status, problem):
    ends_as(api, status, **{"Q": np.zeros((2, 2)), "p": [-1, 0], **problem})


@both_ways
@pytest.mark.parametrize(
    ("problem", "x"),
    [
        ({"Q": np.diag([1e-7, 1]), "A_ub": [0, 1], "b_ub": -1}, [1e7, -1]),
        ({"A_ub": [[1e-6, -1], [0, 1]], "b_ub": [0, 1]}, [1e6, 1]),
        ({"A_ub": [[1, 1], [-1, -1], [0, -1]], "b_ub": [1, -1, 0]}, [1, 0]),
        ({"A_ub": [1, -1], "b_ub": -1, "lower": 0, "upper": 1}, [0, 1]),
    ],
    ids=["slight curvature", "a narrow wedge", "no interior", "one point"],
)
def test_a_problem_that_only_just_has_an_optimum_is_solved(api, problem, x):
    result = api.solve_qp(**{"Q": np.zeros((2, 2)), "p": [-1, 0], **problem})
    assert result.certificate.optimal and result.x == approx(x, rel=1e-9, abs=1e-9)


@both_ways
def test_a_hard_margins_primal_on_thousands_of_rows_meets_its_dual_in_few_steps(api):
    X = np.random.default_rng(0).normal(size=(5000, 5))
    X = X[np.abs(X.sum(axis=1) - 1) > 0.2]
    y = np.sign(X.sum(axis=1) - 1)
    rows = -y[:, None] * np.column_stack([X, np.ones(len(X))])
    result = api.solve_qp(np.diag([1] * 5 + [0]), np.zeros(6), A_ub=rows, b_ub=-np.ones(len(X)))
    f = textbook.svc(X, y, linear, np.inf, "active-set", 1e-9)
    assert result.certificate.optimal and result.n_iter < len(X) / 4
    assert_allclose(result.x, [*f.alpha @ f.rows, f.b], atol=1e-7)
    assert_allclose(result.inequality_multipliers, y * f.multipliers, atol=1e-5)


@both_ways
def test_vectors_may_be_columns(api):
    qp, x, *_ = plant(0, 5, 2, 4)
    columns = {name: np.reshape(value, (len(value), -1)) for name, value in qp._asdict().items()}
    assert_array_equal(api.solve_qp(**columns).x, api.solve_qp(**qp._asdict()).x)
    assert api.certify(**columns, x=x[:, None]).optimal


@both_ways
@pytest.mark.parametrize("far", [np.inf, 1e20])
@pytest.mark.parametrize("others", [0, 4])
def test_a_row_with_no_limit_is_no_row(api, far, others):
    qp = plant(0, 5, 1, others).qp
    more = qp._replace(A_ub=np.vstack([np.ones(5), qp.A_ub]), b_ub=np.append(far, qp.b_ub))
    result, plain = api.solve_qp(**more._asdict()), api.solve_qp(**qp._asdict())
    assert_array_equal(result.x, plain.x)
    assert_array_equal(result.inequality_multipliers, [0, *plain.inequality_multipliers])
    assert judged(api, more, result.x).optimal


@both_ways
@pytest.mark.parametrize("max_iter", [0, 1, 3])
def test_max_iter_counts_the_steps_of_all_rounds_and_the_figures_stay_true(api, max_iter):
    qp = plant(0, 20, 3, 30).qp
    result = ends_as(api, "max_iter", **qp._asdict(), max_iter=max_iter)
    primal, dual, _ = residuals(qp, result)
    assert result.n_iter == max_iter
    assert result.certificate.primal_residual == approx(primal)
    assert result.certificate.dual_residual == approx(np.abs(dual).max())


@both_ways
def test_a_looser_tol_is_met_in_fewer_steps_and_one_beyond_reach_stalls(api):
    qp = plant(0, 12, 3, 10).qp
    rough, exact = api.solve_qp(**qp._asdict(), tol=1e-3), api.solve_qp(**qp._asdict())
    primal, dual, gap = residuals(qp, rough)
    assert rough.certificate.optimal and rough.certificate.tol == 1e-3
    assert max(primal, *np.abs(dual), abs(gap)) <= 1e-3 and rough.n_iter < exact.n_iter
    assert_allclose(ends_as(api, "stalled", **qp._asdict(), tol=1e-300).x, exact.x, atol=1e-9)


@both_ways
def test_any_start_will_do_and_the_inputs_are_left_unchanged(api):
    case, start = plant(0, 8, 2, 6), np.full(8, 1e3)
    for array in (*case.qp, start):
        array.flags.writeable = False
    assert_solved(case, api.solve_qp(**case.qp._asdict(), x0=start))


@both_ways
def test_past_the_limit_of_size_a_problem_is_refused(api, monkeypatch):
    monkeypatch.setattr("minisvm.qp.general.MOST_VARIABLES", 5)
    assert api.solve_qp(**plant(0, 5, 1, 1).qp._asdict()).certificate.optimal
    with pytest.raises(ValueError, match=r"variables must be at most 5 with A_ub.*got 6"):
        api.solve_qp(**plant(0, 6, 1, 1).qp._asdict())


SHOWS = {
    "singular": lambda qp, x: np.linalg.matrix_rank(qp.Q) < len(x),
    "linear": lambda qp, x: not qp.Q.any(),
    "redundant": lambda qp, x: np.linalg.matrix_rank(qp.A_eq) < len(qp.A_eq),
    "units": lambda qp, x: qp.Q.diagonal().max() > 100 * qp.Q.diagonal().min(),
    "at zero": lambda qp, x: not x.any(),
    "no bounds": lambda qp, x: np.isinf([qp.lower, qp.upper]).all(),
}


@pytest.mark.parametrize("trait", SHOWS)
def test_a_trait_is_there_just_when_it_is_asked_for(trait):
    for seed in range(5):
        assert SHOWS[trait](*plant(seed, 8, 3, 5, [trait])[:2])
        assert not SHOWS[trait](*plant(seed, 8, 3, 5)[:2])


@both_ways
@pytest.mark.parametrize(
    "field", ["x", "multipliers", "bound_multipliers", "inequality_multipliers"]
)
def test_the_checker_rejects_a_result_with_one_wrong_part(api, field):
    case = plant(1, 8, 2, 6)
    result = api.solve_qp(**case.qp._asdict())
    with pytest.raises(AssertionError):
        assert_solved(case, result._replace(**{field: getattr(result, field) + 1e-6}))


@both_ways
@pytest.mark.parametrize("seed", range(4))
def test_variables_and_rows_whose_units_are_twelve_orders_apart_are_solved(api, seed):
    qp, x, *_ = plant(seed, 7, 2, 7, [["plain"], ["linear"]][seed % 2])
    u, g = np.logspace(-6, 6, 7), np.logspace(6, -6, 7)
    Q, p, lower, upper, A, b, G, h = qp
    scaled = Q / np.outer(u, u), p / u, lower * u, upper * u, A / u, b
    result = api.solve_qp(*scaled, A_ub=G * np.outer(g, 1 / u), b_ub=g * h)
    assert result.certificate.optimal and qp.objective(result.x / u) == approx(qp.objective(x))


@both_ways
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", [13, 41, 217])
def test_an_optimum_at_the_origin_is_met_from_any_side(api, seed, sign):
    qp = plant(seed, 8, 1, 4, ["at zero", "no bounds"]).qp
    qp = qp._replace(p=sign * qp.p, A_ub=sign * qp.A_ub)
    result = api.solve_qp(**qp._asdict())
    assert result.certificate.optimal and np.abs(result.x).max() < 1e-9


@both_ways
@pytest.mark.parametrize(
    "recipe",
    [
        (22, 3, 3, 1, ["redundant", "linear", "no bounds"]),
        (267, 4, 4, 1, ["no bounds", "redundant"]),
    ],
)
def test_rows_that_are_redundant_but_for_rounding_do_not_hide_a_ray(api, recipe):
    ends_as(api, "unbounded", **with_a_ray(plant(*recipe), recipe[0])._asdict())


@both_ways
@pytest.mark.parametrize("recipe", [(0, 8, 2, 7), (92, 8, 0, 6, ["units"]), (112, 2, 3, 11)])
def test_an_optimum_is_certified_though_the_solvers_own_differs_in_the_last_digits(api, recipe):
    assert judged(api, *plant(*recipe)[:2]).optimal


@both_ways
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("tol", "miss", "meets"), [(None, 1e-6, True), (None, 1e-3, False), (1e-7, 1e-6, False)]
)
def test_a_row_must_hold_to_eleven_digits_of_its_terms_and_to_tol(api, sign, tol, miss, meets):
    x = sign * np.array([1e6 + miss, -1e6])
    for row, limit in [([sign, sign], 0), ([sign, 0], 1e6), ([-sign, 0], -1e6)]:
        rows = {"A_eq": [row, row], "b_eq": [limit, limit]}
        assert (
            api.certify(np.zeros((2, 2)), [0, 0], None, None, x, tol=tol, **rows).optimal == meets
        )


@both_ways
@pytest.mark.parametrize("sign", [1, -1])
def test_large_multipliers_that_cancel_count_as_rounding_error(api, sign):
    A = sign * np.array([[1, 1], [-1, -1 - 1e-3]])
    result = api.solve_qp(np.zeros((2, 2)), [0, 1], -9, 9, A, A @ [1, 1])
    certificate = result.certificate
    assert certificate.optimal and np.abs(result.multipliers) == approx(1e3)
    assert 1e-12 < certificate.rounding_error < 1e-11 and 1e-12 < certificate.duality_gap < 1e-9


@both_ways
def test_a_real_part_of_the_gradient_never_passes_for_rounding_error(api):
    """The optimum has x[0] - x[1] = 1. So far out, rounding could hide much of the gradient."""
    Q, p, x = [[1, -1], [-1, 1]], [-1, 1], [1e13 + 0.75, 1e13]
    assert not api.certify(Q, p, None, None, x, A_ub=[[1, 1]], b_ub=[1e14]).converged
