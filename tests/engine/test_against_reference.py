"""Each piece of the engine gives the answer of the piece of the reference that it replaces.

The tiles are compared with the kernels in test_tiles.py, and batches with `judge` in test_batch.py.
"""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, textbook
from minisvm.engine.batch.duals import PaddedPairs, c_svcs, nu_svcs
from minisvm.engine.batch.solve import solve_batch
from minisvm.engine.batch.stacks import as_stack
from minisvm.engine.certificate import full_judge
from minisvm.engine.matrices import FastDense, FastFactor
from minisvm.engine.solvers.active_set import tuned_active_set
from minisvm.engine.solvers.blocks import blocks, pairs_and_faces
from minisvm.engine.solvers.newton import newton
from minisvm.engine.solvers.smo import OVERSHOOT, tuned_smo
from minisvm.formulations import c_svc, nu_svc, one_class, regression
from minisvm.kernels import rbf
from minisvm.qp.certificate import judge
from minisvm.qp.problem import Problem
from minisvm.qp.solve import solve

from ..estimators.common import output, sample, weights
from ..qp.strategies import fewer_examples, seeds

DUALS = {
    "one sum": lambda K, y, weight: c_svc.dual(K, y, weight),
    "two sums": lambda K, y, weight: nu_svc.dual(K, y, 0.4, weight),
    "a sum that is not 0": lambda K, y, weight: one_class.dual(K, 0.3, weight),
    "each row twice": lambda K, y, weight: regression.dual(K, y, weight, 0.1),
    "no sum": lambda K, y, weight: Problem(K, -y, -weight, weight),
}


@st.composite
def duals(draw):
    """A model's dual on a few rows, two of them equal. Q has a factor, narrow or of full rank."""
    seed, n = draw(seeds), 2 * draw(st.integers(3, 12))
    Z = np.random.default_rng(seed).normal(size=(n, draw(st.sampled_from([3, 2 * n]))))
    Z[1] = Z[0]
    make = DUALS[draw(st.sampled_from(list(DUALS)))]
    return make(FastFactor(Z / Z.shape[1] ** 0.5), np.resize([1.0, -1.0], n), weights(n, seed))


@pytest.mark.parametrize(
    "solver",
    [
        tuned_active_set,
        tuned_smo,
        lambda point, tol: tuned_smo(point, tol, OVERSHOOT),
        pairs_and_faces,
        blocks,
        newton,
    ],
    ids=["active set", "smo", "overshooting smo", "pairs and faces", "blocks", "newton"],
)
@fewer_examples
@given(duals())
def test_a_tuned_solver_run_by_the_reference_reaches_the_plain_active_sets_optimum(solver, qp):
    tuned, plain = solve(qp, solver, 1e-7, max_iter=20_000), solve(qp, "active-set", 1e-10)
    assert tuned.certificate.optimal and plain.certificate.optimal
    assert tuned.certificate.objective == approx(plain.certificate.objective, abs=1e-7)
    assert_allclose(tuned.point.grad, plain.point.grad, atol=1e-4)


@given(duals(), st.integers(0, 50), st.sampled_from([1e-6, 0.1]))
def test_the_full_certificate_is_the_references_where_it_has_nothing_to_add(qp, steps, tol):
    point = solve(qp, "smo", tol, max_iter=steps).point
    full, plain = full_judge(point, tol), judge(point, tol)
    assert full.status == plain.status and full[1:5] == approx(plain[1:5], abs=1e-12)


@pytest.mark.parametrize("model", ["c_svc", "nu_svc"])
@fewer_examples
@given(seeds, st.sampled_from([0.15, 0.4]))
def test_a_batch_of_pairs_gets_the_machines_of_the_formulations(model, seed, size):
    rng, X = np.random.default_rng(seed), sample(n=60, seed=seed)[0]
    K = FastDense(rbf(X, X), "known")
    rows = np.array([rng.permutation(60)[:16] for _ in range(3)])
    y = np.tile(np.repeat([1.0, -1.0], [6, 10]), (3, 1))
    weight = rng.uniform(0.5, 2, (3, 16)) * (np.arange(16) < [[16], [14], [11]])  # With padding.
    together = (
        partial(c_svcs, 10 * size) if model == "c_svc" else partial(nu_svcs, size, K.diagonal)
    )
    batch = together(
        PaddedPairs(rows, y, weight),
        lambda dual, scale: solve_batch(dual, as_stack(K, False), 1e-8, scale),
    )
    for k, real in enumerate(weight > 0):
        Q, labels, its = K.take(rows[k, real]), y[k, real], weight[k, real]
        if model == "c_svc":
            alone = c_svc.machine(
                solve(c_svc.dual(Q, labels, 10 * size * its), "active-set", 1e-10)
            )
        else:
            solution = solve(nu_svc.dual(Q, labels, size, its), "active-set", 1e-12)
            alone = nu_svc.machine(solution, labels)
        assert_allclose(batch.f[k, real], Q @ alone.alpha + alone.b, atol=1e-6)
        assert_allclose(batch.alpha[k, real], alone.alpha, rtol=1e-5, atol=1e-5)
        assert (batch.b[k], batch.width[k]) == approx((alone.b, alone.width), abs=1e-6)
        assert batch.certificates[k].objective == approx(alone.certificate.objective)


@pytest.mark.parametrize(
    ("Model", "plain"),
    [
        (SVC, textbook.svc),
        (NuSVC, textbook.nu_svc),
        (SVR, textbook.svr),
        (NuSVR, textbook.nu_svr),
        (OneClassSVM, lambda X, y, kernel, **options: textbook.one_class(X, kernel, **options)),
    ],
)
@fewer_examples
@given(seeds)
def test_merged_rows_give_the_model_of_the_rows_as_they_came(Model, plain, seed):
    X, y = sample(Model, n=16, seed=seed)
    rows = np.append(np.arange(16), np.random.default_rng(seed).integers(16, size=13))
    X, y = X[rows], (2 * y - 1)[rows]
    X[-1] = X[0]  # A copy that may have another target.
    model = Model(gamma=1, tol=1e-8).fit(X, y)
    f = plain(X, y, rbf, solver="active-set", tol=1e-8)
    assert len(model.prepare(X, y).y) <= 17
    assert_allclose(output(model, X) - model.intercept_, f(X) - f.b, atol=1e-6)
    assert model.certificates_[0].objective == approx(f.certificate.objective)
