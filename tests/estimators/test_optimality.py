"""Every classic formulation reaches its optimum with every solver, and has its known properties."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import SVC, SVR, ConvergenceWarning, NuSVC, NuSVR, OneClassSVM, solve_qp

from ..kernels.plain import plain_kernel
from ..pairwise import pairwise
from ..qp.kkt import SOLVERS
from ..qp.strategies import half_the_examples, seeds
from .common import (
    MODELS,
    assert_same,
    every_classic,
    every_model,
    linear_and_rbf,
    output,
    sample,
    weights,
)
from .kkt import assert_optimal

PENALTIES = {"C": [0.01, 1, 5], "nu": [0.2, 0.5, 0.6], "epsilon": [0, 0.3]}


@every_classic
@half_the_examples
@given(
    seed=seeds,
    kernel=st.sampled_from(["linear", "rbf", "poly"]),
    solver=st.sampled_from(SOLVERS),
    tol=st.sampled_from([1e-7, 1e-2]),
    data=st.data(),
)
def test_the_kkt_conditions_hold(Model, seed, kernel, solver, tol, data):
    model = Model(kernel=kernel, degree=2, coef0=1, solver=solver, tol=tol)
    for name in sorted(PENALTIES.keys() & model.get_params().keys()):
        model.set_params(**{name: data.draw(st.sampled_from(PENALTIES[name]))})
    X, y = sample(Model, n=30, seed=seed)
    # Two rows come again: one as a duplicate, and one to contradict its label.
    X, y = np.vstack([X, X[:2]]), np.append(y, [y[0], 1 - y[1]])
    weight = weights(32, seed)
    try:
        model.fit(X, y, weight)
    except ValueError as error:  # It must be so.
        assert "w = 0" in str(error) or "no margin" in str(error) or "infeasible" in str(error)
        assert_no_solution(model, X, y, weight)
    else:
        assert_optimal(model, X, y, weight)


def assert_no_solution(model, X, y, weight):
    """nu is infeasible, or the least |w|^2 that the dual allows is 0."""
    sign = 2 * y - 1 if isinstance(model, NuSVC) else np.ones(len(y))
    groups = np.array([sign == side for side in np.unique(sign)], float)
    totals = np.full(len(groups), model.nu * weight.sum() / len(groups))
    if (groups @ weight < totals).any():
        return
    Q = plain_kernel(model.kernel, X, X, 1, 2, 1) * np.outer(sign, sign)
    alpha = solve_qp(Q, 0 * y, 0, weight, groups, totals).x
    assert alpha @ Q @ alpha < 1e-8


@every_classic
@pytest.mark.parametrize("wrong", ["intercept", "weights", "early stop"])
def test_the_checker_rejects_a_wrong_model(Model, wrong):
    X, y = sample(Model)
    model = Model(tol=0.3 if wrong == "early stop" else 1e-7, solver="smo").fit(X, y)
    model.set_params(tol=1e-7)
    shifted = model.fitted_.intercept + 1e-5 * (wrong == "intercept")
    model.fitted_ = replace(model.fitted_, intercept=shifted)
    with pytest.raises(AssertionError):
        assert_optimal(model, X, y, weights(40) if wrong == "weights" else None)


@pairwise(
    Model=MODELS,
    kernel=["linear", "rbf"],
    options=[{"solver": name} for name in SOLVERS[1:]]
    + [{"solver": "smo", "selection": "first-order"}],
)
def test_all_solvers_agree(Model, kernel, options):
    X, y = sample(Model)
    exact = Model(kernel=kernel, tol=1e-9, solver="active-set").fit(X, y)
    assert_same(Model(kernel=kernel, tol=1e-9, **options).fit(X, y), exact, X)


# Working sets, shrinking, the cache and float32 tiles only begin above about 500 variables.
@every_classic
@pytest.mark.parametrize(("kernel", "n"), [("rbf", 1200), ("poly", 600), ("linear", 2500)])
def test_the_kkt_conditions_hold_on_large_problems(Model, kernel, n):
    (X, y), weight = sample(Model, n), weights(n)
    assert_optimal(Model(kernel=kernel, coef0=1, tol=1e-6).fit(X, y, weight), X, y, weight)


@pairwise(
    Model=[SVC, NuSVR],
    solver=["smo", "blocks"],
    speed=[(True, 200), (True, 0.3), (True, 1e-9), (False, 0.3)],
)
def test_shrinking_and_the_cache_do_not_change_the_optimum(Model, solver, speed):
    n, (shrinking, cache_size) = 700 if Model is SVC else 350, speed
    X, y = sample(Model, n)
    X = np.hstack([X, 0.01 * sample(n=n, d=110, seed=1)[0]])  # Rows dear enough to be cached.
    model = Model(solver=solver, shrinking=shrinking, cache_size=cache_size, tol=1e-4)
    assert_optimal(model.fit(X, y), X, y)


@every_classic
@pytest.mark.parametrize("solver", ["auto", *SOLVERS])
def test_an_indefinite_kernel_ends_stationary_with_no_gap_and_no_warning(Model, solver):
    X, y = sample(Model)
    model = Model(kernel="sigmoid", gamma=0.1, coef0=-1, solver=solver).fit(X, y)
    assert_optimal(model, X, y)
    assert model.certificates_[0].status == "stationary"
    assert model.certificates_[0].duality_gap is None


@every_model
def test_a_fit_cut_short_says_so_and_still_predicts(Model):
    X, y = sample(Model)
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        model = Model(max_iter=2, solver="smo").fit(X, y)
    assert caught[0].filename == __file__
    assert model.fit_status_ == 1 and np.all(model.n_iter_ == 2)
    assert model.certificates_[0].status == "max_iter"
    assert np.isfinite(output(model, X)).all()


def test_a_nu_svc_stopped_before_it_has_a_margin_warns_and_does_not_blame_nu():
    X, _ = sample()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = NuSVC(kernel="linear", nu=0.1, max_iter=0).fit(X, np.arange(40) % 2)
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("nu", [0.15, 0.4, 0.7])
@pytest.mark.parametrize("Model", [NuSVC, NuSVR, OneClassSVM])
def test_nu_lies_between_the_shares_of_errors_and_of_support_vectors(Model, nu):
    (X, y), weight = sample(Model, 80), weights(80)
    model = Model(nu=nu, tol=1e-8).fit(X, y, weight)
    f = output(model, X)
    excess = {
        NuSVC: 1 - (2 * y - 1) * f,
        NuSVR: np.abs(y - f) - np.abs(y - f)[model.support_].min(),
        OneClassSVM: -f,
    }[Model]
    assert weight[excess > 1e-6].sum() <= nu * weight.sum() <= weight[model.support_].sum()


@linear_and_rbf
def test_a_nu_svc_is_a_c_svc(kernel):
    X, y = sample()
    by_C = SVC(kernel=kernel, C=3, tol=1e-9).fit(X, y)
    nu = np.abs(by_C.dual_coef_).sum() / (3 * len(y))
    by_nu = NuSVC(kernel=kernel, nu=nu, tol=1e-9).fit(X, y)
    assert_same(by_nu, by_C, X)
    assert by_nu.margin_ == approx(by_C.margin_)


@linear_and_rbf
def test_a_nu_svr_is_an_epsilon_svr(kernel):
    X, y = sample(SVR)
    by_epsilon = SVR(kernel=kernel, C=3, epsilon=0.3, tol=1e-9).fit(X, y)
    nu = np.abs(by_epsilon.dual_coef_).sum() / (3 * len(y))
    assert_same(NuSVR(kernel=kernel, C=3, nu=nu, tol=1e-9).fit(X, y), by_epsilon, X)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_hard_margin_is_half_the_distance_between_the_classes(solver):
    X, y = [[0, 0], [-4, 3], [4, -3], [6, 8], [9, 9]], [0, 0, 0, 1, 1]
    model = SVC(kernel="linear", C=np.inf, solver=solver, tol=1e-9).fit(X, y)
    assert model.margin_ == approx(5)
    assert_allclose(model.coef_, [[0.12, 0.16]])


def test_with_no_free_support_vector_the_intercept_is_the_middle_of_what_all_rows_allow():
    model = SVC(kernel="linear", C=0.01).fit([[1], [-2], [-5]], [1, -1, -1])
    assert model.intercept_[0] == approx(-0.895)


@linear_and_rbf
def test_a_tube_wider_than_the_targets_has_no_support_vectors(kernel):
    X, y = sample(SVR)
    model = SVR(kernel=kernel, epsilon=100).fit(X, y)
    assert model.support_.size == 0
    assert_allclose(model.predict(X), (y.min() + y.max()) / 2)


@pytest.mark.parametrize("seed", [39, 69, 83, 100, 106, 127])
def test_rounding_in_the_sum_of_the_multipliers_does_not_pick_the_intercept(seed):
    rng = np.random.default_rng(seed)
    n = 2 * rng.integers(5, 60)
    y = np.arange(n) % 2
    X = rng.normal(size=(n, rng.integers(1, 5))) + 2 * (seed % 2) + 1.5 * y[:, None]
    X = X if seed % 3 else X.round(1)
    for Model, options, target in [
        (NuSVC, {"nu": 0.6}, y),
        (OneClassSVM, {"nu": 0.5}, None),
        (SVC, {"C": 0.01}, y),
        (SVR, {"C": 0.01}, X[:, 0] + np.sin(np.arange(n))),
    ]:
        newton, exact = (
            Model(kernel="linear", tol=1e-9, solver=solver, **options).fit(X, target)
            for solver in ("newton", "active-set")
        )
        assert_same(newton, exact, X)


def test_a_fit_that_takes_no_step_still_bounds_its_distance_from_the_optimum():
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2
    best = SVC(tol=1e-9).fit(X, y).certificates_[0]
    with pytest.warns(ConvergenceWarning):
        start = SVC(max_iter=0).fit(X, y).certificates_[0]
    assert 0 < start.objective - best.objective <= start.duality_gap
