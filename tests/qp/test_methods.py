"""How the reference code goes about a problem, where the answer alone would not show it."""

import numpy as np
import pytest

from minisvm import ConvergenceWarning, solve_qp
from minisvm.engine.plans import Options
from minisvm.qp.certificate import judge
from minisvm.qp.matrices import Factor
from minisvm.qp.solve import solve

from .points import point_at, svm_start
from .watched import Watched


def problem(n, convexity="known"):
    qp = point_at(np.zeros(n), Factor(np.ones((n, 1))), -1).qp
    qp.convexity = convexity
    return qp


@pytest.mark.parametrize(
    ("n", "asked", "convexity", "solver"),
    [
        (500, "auto", "known", "active-set"),
        (501, "auto", "known", "smo"),
        (5, "smo", "known", "smo"),
        (501, "active-set", "tested", "active-set"),
        (5, "auto", "indefinite", "smo"),
        (5, "active-set", "indefinite", "smo"),
    ],
)
def test_the_core_alone_takes_the_active_set_for_small_convex_problems(n, asked, convexity, solver):
    assert Method(problem(n, convexity), Options(asked)).solver == solver


@pytest.mark.parametrize(
    ("solver", "max_iter", "limit"),
    [("smo", None, 2_001_000), ("smo", 7, 7), ("active-set", None, None)],
)
def test_only_smo_has_a_limit_of_its_own(solver, max_iter, limit):
    assert Method(problem(10), Options(solver, max_iter=max_iter)).limit == limit


def test_the_active_set_takes_20000_variables_and_no_more():
    assert Method(problem(20_000), Options("active-set")).solver == "active-set"
    with pytest.raises(ValueError, match="at most 20000 variables, got 20001"):
        Method(problem(20_001), Options("active-set"))


@pytest.mark.parametrize(
    ("shrinking", "setbacks", "shrinks"), [(True, 1, True), (True, 2, False), (False, 0, False)]
)
def test_smo_shrinks_unless_told_not_to_or_twice_wrong(shrinking, setbacks, shrinks):
    point = svm_start(600, C=10)
    method = Method(point.qp, Options("smo", shrinking=shrinking))
    for setback in [False] + [True] * setbacks:
        plan = method.plan(point, judge(point, 1e-3), setback)
    sizes = {len(part.x) for part in plan.solver(plan.start(point), 1e-3)}
    assert (min(sizes) < 600) == shrinks


def test_smo_computes_each_row_of_a_large_matrix_once_while_the_cache_holds_it():
    qp = svm_start(600).qp
    qp.Q = Watched(qp.Q.dense(), log := [])
    result = solve(qp, Options("smo", 1e-2, shrinking=False))
    assert result.certificate.optimal and np.bincount(log)[1:].max() == 2  # Once, and to certify.


def test_an_endless_slope_is_seen_among_many_variables():
    n = 600
    Q, p = np.eye(n), np.zeros(n)
    Q[:2, :2], p[:2] = 1, [1, -1]
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        assert solve_qp(Q, p, None, None, solver="smo", shrinking=False).n_iter <= 4000


def test_a_solve_that_rounding_hides_gives_up_at_once():
    Z = 1e9 + np.arange(12.0)[:, None]
    y = np.tile([1.0, -1.0], 6)
    with pytest.warns(ConvergenceWarning, match="stalled.*rounding error"):
        result = solve_qp(
            Z @ Z.T, -y, y.clip(max=0), y.clip(min=0), np.ones(12), 0, "smo", tol=1e-3
        )
    assert result.n_iter < 20_000
