"""The strategies make what they are named for, and the checker can tell right from wrong."""

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

from minisvm import solve_qp

from .kkt import assert_solved, gap, is_feasible, is_optimal, objective, violation
from .strategies import TRAITS, plant, planted


def copies(qp):
    return np.allclose(qp.Q[0], qp.Q[1], 1e-12, 0) and np.array_equal(qp.A[:, 0], qp.A[:, 1])


SHOWS = {
    "singular": lambda qp, *_: np.linalg.matrix_rank(qp.Q) < len(qp.p),
    "duplicate": lambda qp, *_: copies(qp) and np.isclose(qp.p[0], qp.p[1]),
    "contradictory": lambda qp, *_: copies(qp) and qp.p[0] - qp.p[1] > 0.1,
    "scales": lambda qp, *_: qp.Q.diagonal().max() > 1e6 * qp.Q.diagonal().min(),
    "infinite": lambda qp, *_: np.isinf(qp.upper - qp.lower).any(),
    "fixed": lambda qp, *_: (qp.lower == qp.upper).any(),
    "degenerate": lambda qp, x, _, on_bounds: ((x == qp.upper) & (on_bounds == 0)).any(),
}


@pytest.mark.parametrize("trait", TRAITS)
def test_a_trait_is_there_just_when_it_is_asked_for(trait):
    for seed in range(30):
        assert SHOWS[trait](*plant(seed, 2 + seed % 11, seed % 5, [trait]))
        assert not SHOWS[trait](*plant(seed, 2 + seed % 11, seed % 5))


@pytest.mark.parametrize(
    "wanted",
    [
        lambda A: len(A) == 0,
        lambda A: A.any(axis=1).sum() >= 3,
        lambda A: A.any() and not A.any(axis=0).all(),
        lambda A: (A < -1).any() and ((A > 0) & (A < 1)).any(),
    ],
    ids=["no group", "many groups", "loose beside grouped", "any coefficients"],
)
def test_the_strategy_reaches_every_shape_of_equalities(wanted):
    case = find(planted(), lambda c: wanted(c.qp.A), settings=settings(phases=[Phase.generate]))
    assert np.count_nonzero(case.qp.A, axis=0).max() <= 1


@given(planted())
def test_the_checker_accepts_the_planted_optimum(case):
    assert is_optimal(case.qp, case.x, rtol=1e-14)


@pytest.mark.parametrize("groups", [0, 1, 3])
def test_the_checker_rejects_a_feasible_point_that_is_slightly_worse(groups):
    qp, best, multipliers, _ = plant(1, 20, groups)
    other = solve_qp(*qp._replace(p=-qp.p)).x
    x = (best + 1e-6 * (other - best)).clip(qp.lower, qp.upper)
    assert is_feasible(qp, x) and not is_optimal(qp, x)
    assert gap(qp, x, multipliers) >= objective(qp, x) - objective(qp, best) > 1e-7


@pytest.mark.parametrize("change", [{"b": 1e-6}, {"lower": 1e-12}, {"upper": -1e-12}])
def test_the_checker_rejects_a_point_that_is_slightly_infeasible(change):
    qp, x, *_ = plant(1, 20)
    assert not is_optimal(qp._replace(**{k: getattr(qp, k) + v for k, v in change.items()}), x)


def test_the_checker_measures_the_violation_in_units_of_the_row():
    qp, *_ = plant(0, 2)
    qp = qp._replace(Q=np.zeros((2, 2)), p=np.array([6.0, 4]), A=np.array([[2.0, -4]]))
    assert violation(qp, (qp.lower + qp.upper) / 2) == 6 / 2 + 4 / 4


@pytest.mark.parametrize("field", ["x", "multipliers", "bound_multipliers"])
def test_the_checker_rejects_a_result_with_one_wrong_part(field):
    qp = plant(1, 20).qp
    result = solve_qp(*qp)
    assert_solved(qp, result)
    with pytest.raises(AssertionError):
        assert_solved(qp, result._replace(**{field: getattr(result, field) + 1e-6}))
