"""A batch must give each problem the answer and the verdict that the reference gives it alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from minisvm.engine.batch import Batch, judge_batch
from minisvm.engine.batch.solve import WHOLE, solve_batch
from minisvm.engine.batch.stacks import as_stack
from minisvm.engine.certificate import full_judge, primal_point_at
from minisvm.engine.kernels import Kernel
from minisvm.engine.kernels.gram import gram
from minisvm.engine.matrices import FastDense
from minisvm.engine.plans import Options
from minisvm.engine.solve import tuned_solve
from minisvm.qp.certificate import group_multipliers, judge
from minisvm.qp.problem import Problem

from ..pairwise import pairwise
from ..qp.strategies import fewer_examples, seeds

KERNELS = {"rbf": Kernel("rbf", 0.3), "poly": Kernel("poly", 0.2, 2, 1), "linear": Kernel("linear")}
every_matrix = pytest.mark.parametrize("kind", [*KERNELS, "table"])
one_or_two_groups = pytest.mark.parametrize("groups", [1, 2])


def problems(kind, groups, count=12, n=30, seed=0):
    """Duals of a C-SVC or a nu-SVC on random rows of one matrix, with uneven bounds and padding."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(4 * n, 4)) + np.repeat([1, -1], 2 * n)[:, None] * 0.6
    K = gram(KERNELS.get(kind, KERNELS["rbf"]), X)
    K = FastDense(K.dense(), "known") if kind == "table" else K
    y = np.where(np.arange(n) < rng.integers(n // 3, n // 2, (count, 1)), 1.0, -1.0)
    index = rng.integers(2 * n, size=(count, n)) + 2 * n * (y < 0)
    real = np.arange(n) < rng.integers(3 * n // 4, n + 1, (count, 1))
    bound = y * rng.uniform(0.5, 2, (count, n)) * real
    members = np.stack([y > 0, y < 0] if groups == 2 else [y != 0], axis=1)
    totals = np.tile([n / 5, -n / 5] if groups == 2 else [0.0], (count, 1))
    p = -y * (groups == 1)
    return K, Batch(index, p, bound.clip(max=0), bound.clip(min=0), members, totals, 0 * y, p + 0)


def alone(K, batch, k):
    ends = batch.groups[k].sum(axis=1).cumsum().tolist()
    bounds = batch.lower[k], batch.upper[k]
    return Problem(K.take(batch.index[k]), batch.p[k], *bounds, ends, batch.totals[k])


def solved(K, batch, tol):
    return solve_batch(batch, as_stack(K, False), tol, lambda part: np.ones(len(part)))


def verdicts(K, batch, tol, convexity="known", curvature=0.0):
    product = as_stack(K, False).product(batch.index, batch.x)
    batch.grad = product.values + batch.p
    return judge_batch(batch, product, np.full(len(batch), tol), convexity, curvature)


@pairwise(kind=[*KERNELS, "table"], groups=[1, 2], n=[30, WHOLE + 60])
def test_each_problem_reaches_the_optimum_that_the_active_set_finds(kind, groups, n):
    K, batch = problems(kind, groups, n=n)
    solutions = solved(K, batch, 1e-7)
    for k, certificate in enumerate(solutions.certificates):
        qp = alone(K, batch, k)
        assert certificate.optimal and judge(qp.point_at(batch.x[k]), 1e-7).optimal
        if k < 3:
            best = tuned_solve(qp, Options("active-set", 1e-9)).certificate.objective
            assert -1e-9 <= certificate.objective - best <= certificate.duality_gap + 1e-9


@every_matrix
@fewer_examples
@given(st.sampled_from([1, 2]), st.sampled_from([1e-6, 0.3, None]), seeds)
def test_the_certificate_is_the_references_at_any_point(kind, groups, tol, seed):
    K, batch = problems(kind, groups, count=4, seed=seed)
    solved(K, batch, tol) if tol else batch.make_feasible()
    for k, ours in enumerate(verdicts(K, batch, 1e9)):
        point = primal_point_at(alone(K, batch, k), batch.x[k])
        plain = full_judge(point, 1e9)
        assert_allclose(ours[1:5], plain[1:5], rtol=1e-9, atol=1e-10)
        assert_allclose(ours[1:5], judge(point, 1e9)[1:5], rtol=1e-9, atol=1e-10)
        assert ours.rounding_error >= 0.8 * plain.rounding_error  # Each is a rounded difference.
        assert_allclose(batch.multipliers()[k], group_multipliers(point), atol=1e-10)


@every_matrix
def test_rounding_error_counts_against_tol(kind):
    K, batch = problems(kind, 1)
    solved(K, batch, 1e-3)
    proof = verdicts(K, batch, 1e-3)[0]
    assert proof.rounding_error > 0
    assert verdicts(K, batch, proof.kkt_violation + proof.rounding_error / 2)[0] is None
    assert verdicts(K, batch, proof.kkt_violation + proof.rounding_error * 2)[0].optimal


@one_or_two_groups
@pytest.mark.parametrize("fault", ["sum", "bound", "worse", "nan"])
def test_a_fault_in_one_problem_costs_only_that_one_its_certificate(groups, fault):
    K, batch = problems("rbf", groups)
    solved(K, batch, 1e-6)
    i, j = np.flatnonzero(batch.is_free()[5] & batch.groups[5, 0])[:2]
    if fault == "bound":
        batch.upper[5, i] = np.nextafter(batch.x[5, i], -np.inf)
    else:
        batch.x[5, [i, j]] += {"sum": [1e-8, 0], "worse": [5e-3, -5e-3], "nan": [np.nan, 0]}[fault]
    tol = 1e-5 if fault == "worse" else 1e9
    assert [k for k, proof in enumerate(verdicts(K, batch, tol)) if proof is None] == [5]


def test_what_is_known_of_convexity_reaches_the_certificate():
    K, batch = problems("table", 1)
    solved(K, batch, 1e-6)
    gap = verdicts(K, batch, 1e-6)[0].duality_gap
    assumed = verdicts(K, batch, 1e-6, "assumed")[0]
    assert assumed.duality_gap is None and assumed.convexity == "assumed"
    assert verdicts(K, batch, 1e-6, "tested", -1e-8)[0].duality_gap > gap
    assert not any(verdicts(K, batch, 1e-6, "tested", -1e-2))


@one_or_two_groups
def test_any_start_is_made_feasible_as_it_would_be_alone(groups):
    K, batch = problems("rbf", groups)
    start = np.random.default_rng(1).normal(size=batch.x.shape)
    batch.x = start.copy()
    batch.make_feasible()
    for k in range(len(batch)):
        assert_allclose(batch.x[k], alone(K, batch, k).make_feasible(start[k]), atol=1e-12)


def test_a_problem_that_cannot_be_solved_is_left_without_a_certificate():
    K, batch = problems("rbf", 2)
    batch.totals[3] *= 100
    assert [k for k, proof in enumerate(solved(K, batch, 1e-3).certificates) if not proof] == [3]
    assert not any(solved(*problems("rbf", 1), 1e-17).certificates)
