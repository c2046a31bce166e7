"""A certificate speaks for the model that the user gets, and ordinary data gets one."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import SVC, SVR, ConvergenceWarning, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR
from minisvm.kernels import rbf

from ..pairwise import pairwise
from ..qp.kkt import SOLVERS
from ..qp.strategies import seeds
from .extended import assert_optimal_if_it_says_so

G = np.random.default_rng
MODELS = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, TwinSVC, TwinSVR]
REFUSALS = ("no margin", "nu is infeasible", "surround the origin")


def awkward(seed, n, d, whole, offset, regression):
    """Rows of which some come again, with the same label or another, and their weights."""
    g = G(seed)
    X = g.integers(0, 4, (n, d)).astype(float) if whole else g.normal(size=(n, d))
    y = X[:, 0] - X[:, 0].mean() + 0.5 * g.normal(size=n)
    y = y.round(1) if regression else (y > np.median(y)).astype(int)
    again = g.integers(n, size=n // 2)
    X = np.vstack([X, X[again]]) + offset * (g.random(d) < 0.7)
    y = np.append(y, np.where(g.random(len(again)) < 0.7, y[again], y[again[::-1]]))
    y[:2] = y[:2] if regression else (0, 1)
    return X, y, g.choice([0.1, 1, 1, 3], len(y)) if g.random() < 0.5 else None


@pytest.mark.parametrize("Model", MODELS)
@given(
    seed=seeds,
    n=st.sampled_from([4, 12, 40]),
    d=st.integers(1, 3),
    whole=st.booleans(),
    offset=st.sampled_from([0, 10, 300, 1e4]),
    kernel=st.sampled_from(["linear", "poly", "rbf", "sigmoid"]),
    gamma=st.sampled_from(["spread", 0.05, 1, 8]),
    coef0=st.sampled_from([0, 1]),
    solver=st.sampled_from(["auto", *SOLVERS]),
    C=st.sampled_from([2.0**-5, 1, 8, 2.0**8, 2.0**15]),
    nu=st.sampled_from([0.1, 0.4, 0.7]),
)
def test_whenever_a_model_says_optimal_extended_precision_agrees(
    Model, seed, n, d, whole, offset, C, nu, **params
):
    model = Model(max_iter=3000, **params)
    penalties = {"C": C, "c1": C, "c2": C / 2, "nu": nu}
    model.set_params(**{k: v for k, v in penalties.items() if k in model.get_params()})
    X, y, weight = awkward(seed, n, d, whole, offset, model.task == "regressor")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            model.fit(X, y, weight)
        except ValueError as error:
            assert any(cause in str(error) for cause in REFUSALS)
            return
    assert assert_optimal_if_it_says_so(model, X, y, weight) == (not caught)


def assert_proved(model, X, y, weight=None):
    assert assert_optimal_if_it_says_so(model.fit(X, y, weight), X, y, weight)
    return model


@pytest.mark.parametrize("solver", ["auto", "blocks"])
def test_sharing_a_multiplier_between_copies_drops_none_of_it(solver):
    X, y = [[0], [10], [10], [10], [20]], [0, 0, 1, 1, 1]
    model = assert_proved(SVC(kernel="poly", gamma=8, C=8, solver=solver), X, y)
    assert_allclose(model.decision_function(X), [-1, 1, 1, 1, 15], atol=2e-2)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_polynomial_kernel_solves_on_air_pressure_and_temperature(seed):
    g = G(seed)
    A = np.c_[g.normal(1013, 5, 1000), g.normal(290, 5, 1000)]
    y = A[:, 0] + g.normal(size=1000) > 1013
    model = assert_proved(SVC(kernel="poly"), A, y)
    assert model.score(A, y) >= 0.93
    if np.finfo(np.longdouble).eps < 1e-18:  # Then even the sum over values of 1e13 agrees.
        exact = np.vectorize(Fraction, [object])
        K = (Fraction(model.gamma_) * exact(A[:9]) @ exact(model.support_vectors_).T) ** 3
        literal = (K @ exact(model.dual_coef_[0])).astype(float) + model.intercept_
        assert_allclose(literal, model.decision_function(A[:9]), rtol=0, atol=1e-4)


def years(n=1000, extra=0):
    g = G(1)
    A = np.c_[2020 + g.integers(0, 5, n), g.integers(1, 6, n)]
    y = g.random(n) < np.where(A[:, 1] > 3, 0.9, 0.1)
    return np.c_[A, g.normal(size=(n, extra))], y * 1


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR, TwinSVC, TwinSVR])
@pytest.mark.parametrize(("extra", "coef0"), [(0, 0), (0, 1), (6, 0), (22, 0)])
def test_a_polynomial_kernel_solves_on_a_column_of_years(Model, extra, coef0):
    A, y = years({0: 1000, 6: 300, 22: 100}[extra], extra)
    model = assert_proved(Model(kernel="poly", coef0=coef0), A, y)
    assert model.score(A, y) > (0.85 if model.task == "classifier" else 0.4)


@pytest.mark.parametrize("Model", [SVC, SVR])
@pytest.mark.parametrize("C", [1, 2**15])
def test_tiny_multipliers_survive_beside_the_full_ones_of_contradictory_rows(Model, C):
    for seed in range(8):
        X = G(seed).integers(0, 4, (8, 4)) + np.array([2020, 0, 300, 1e4])
        X[1], y = X[0], np.append([0, 1], X[2:, 1] > 1)
        assert_proved(Model(kernel="poly", C=C), X, y)


@pytest.mark.parametrize("solver", ["smo", "blocks", "active-set"])
@pytest.mark.parametrize("Model", [SVC, SVR, NuSVR])
def test_a_solve_that_stalls_is_never_far_worse_than_a_constant(Model, solver):
    A, y = years()
    with pytest.warns(ConvergenceWarning, match="stalled"):
        model = Model(kernel="poly", solver=solver).fit(A[:200], y[:200])
    assert np.abs(model.predict(A) - y).mean() <= 1.1 * np.abs(np.median(y) - y).mean()


@pairwise(
    Model=[SVC, NuSVC, SVR, NuSVR, TwinSVC, TwinSVR],
    kernel=["linear", "poly", "rbf"],
    unit=[1, 1e3, 1e9],
)
def test_timestamps_are_a_column_like_any_other(Model, kernel, unit):
    g = G(0)
    days, other = g.uniform(0, 365, 300), g.normal(size=300)
    X = np.c_[(1.7e9 + 86400 * days).round() * unit, other]
    y = ((days - 180) / 50 + other + g.normal(size=300) > 0) * 1
    model = assert_proved(Model(kernel=kernel), X, y)
    assert model.score(X, y) > (0.75 if model.task == "classifier" else 0.3)


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR])
def test_a_timestamp_among_more_columns_than_rows(Model):
    X = G(0).normal(size=(40, 2100))
    y = (X[:, 0] + X[:, 1] > 0) * 1
    X[:, 0] = 1.7e9 + 1e7 * X[:, 0]
    assert assert_proved(Model(kernel="linear"), X, y).score(X, y) > 0.9


@pairwise(Model=MODELS, kernel=["linear", "rbf"], n=[100, 700])
def test_weights_may_span_sixteen_orders(Model, kernel, n):
    g = G(0)
    X = g.normal(size=(n, 2)) + 4
    y = (X[:, 0] + 0.5 * g.normal(size=n) > 4) * 1
    model = Model(kernel=kernel, **{"nu": 0.3} if Model is NuSVC else {})
    assert_proved(model, X, y, 10 ** g.uniform(-8, 8, n))


@pytest.mark.parametrize("Model", [SVC, SVR, NuSVR])
@pytest.mark.parametrize("n", [100, 700])
def test_the_sigmoid_reaches_a_stationary_point_at_a_large_C(Model, n):
    g = G(0)
    X = g.normal(size=(n, 3))
    assert_proved(Model(kernel="sigmoid", C=2**15), X, (X[:, 0] + g.normal(size=n) > 0) * 1)


def test_a_rounded_kernel_matrix_gets_a_true_gap_or_none():
    g = G(0)
    A = g.normal(size=(600, 2))
    y = A[:, 0] + g.normal(size=600) > 0
    K = rbf(A, A, 0.05).round(5)
    for order in (np.arange(600), g.permutation(600)):
        model = SVC(kernel="precomputed", C=2**15).fit(K[np.ix_(order, order)], y[order])
        (proof,) = model.certificates_
        assert (proof.status, proof.duality_gap) == ("stationary", None)


def test_a_float32_kernel_matrix_is_optimal_within_a_gap_that_allows_for_it():
    X, y = G(0).normal(size=(300, 2)), np.arange(300) % 2
    K = rbf(X, X, 0.1)
    exact, rounded = (
        SVC(kernel="precomputed").fit(matrix, y).certificates_[0] for matrix in (K, K.astype("f"))
    )
    assert exact.optimal and rounded.optimal and exact.convexity == rounded.convexity == "tested"
    assert rounded.objective == approx(exact.objective, abs=rounded.duality_gap)


def test_a_large_kernel_matrix_is_checked_in_full_where_that_is_cheap():
    X = G(0).normal(size=(2001, 2))
    y, K = X[:, 0] > 0, rbf(X, X)
    (proof,) = SVC(kernel="precomputed").fit(K, y).certificates_
    assert proof.optimal and proof.duality_gap is None and "convexity assumed" in str(proof)
    spoiled = K.copy()
    spoiled[2] *= 3
    with pytest.raises(ValueError, match=r"must be symmetric.* at \[(2, \d+|\d+, 2)\]"):
        SVC(kernel="precomputed").fit(spoiled, y)
    K[2, 3] = K[3, 2] = 5
    (proof,) = SVC(kernel="precomputed").fit(K, y).certificates_
    assert (proof.status, proof.convexity) == ("stationary", "indefinite")


def test_a_slightly_asymmetric_matrix_is_certified_as_prediction_reads_it():
    g = G(0)
    X, y = g.normal(size=(60, 2)), np.arange(60) % 2
    K = rbf(X, X, 0.5) + np.triu(g.uniform(0, 5e-6, (60, 60)), 1) + 0.01 * np.eye(60)
    model = SVC(kernel="precomputed", C=1e4).fit(K, y)
    on_margin = model.support_[np.abs(model.dual_coef_[0]) < 1e4]
    assert_allclose(np.abs(model.decision_function(K)[on_margin]), 1, atol=1e-3)
    assert model.certificates_[0].duality_gap is None


@pytest.mark.parametrize(
    ("kernel", "convexity"),
    [("rbf", "known"), ("poly", "known"), (rbf, "tested"), ("sigmoid", "indefinite")],
)
def test_a_certificate_says_how_convexity_is_known(kernel, convexity):
    X, y = G(0).normal(size=(30, 2)), np.arange(30) % 2
    assert SVC(kernel=kernel).fit(X, y).certificates_[0].convexity == convexity


@pytest.mark.parametrize("tol", [0.5, 1e-2])
def test_the_gap_of_a_hard_margin_is_a_true_bound(tol):
    X = G(0).normal(size=(80, 5))
    y = X[:, 0] > 0
    loose, exact = (
        SVC(C=np.inf, solver="smo", tol=each).fit(X, y).certificates_[0] for each in (tol, 1e-10)
    )
    assert 0 < loose.objective - exact.objective <= loose.duality_gap < -4 * tol * exact.objective


@pytest.mark.parametrize("shift", [1e15, -1e15])
def test_targets_with_too_few_digits_left_are_not_called_optimal(shift):
    X, y = G(0).normal(size=(30, 2)), shift + np.arange(30)
    with pytest.warns(ConvergenceWarning, match="stalled.*rounding error"):
        SVR().fit(X, y)
    assert SVR(tol=10).fit(X, y).certificates_[0].optimal
