"""A model with max_basis is the optimum among those on its rows, as the other solvers find it."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, SVR, NuSVC, OneClassSVM, kernels
from minisvm.engine.rows.sparse import SparseRows, take_columns
from minisvm.qp import ConvergenceWarning

from ..memory import peak_megabytes
from ..pairwise import pairwise
from .common import CLASSIC, assert_same, blobs, every_classic, output, sample, weights

STREAMED = 9000  # Rows: too many for a small basis to hold them all.


def values(model, A, B):
    if model.kernel == "poly":
        return kernels.polynomial(A, B, model.degree, model.gamma_, model.coef0)
    return kernels.rbf(A, B, model.gamma_)


def features(model, X, B=None):
    """Coordinates in the span of the model's rows, by eigenvectors."""
    B = model.support_vectors_ if B is None else B
    squares, axes = np.linalg.eigh(values(model, B, B))
    return values(model, X, B) @ axes / np.sqrt(squares)


def on_features(model, **changes):
    return model.clone(max_basis=None, kernel="linear", **changes)


@pairwise(
    Model=CLASSIC, kernel=["rbf", "poly"], solver=["auto", "smo", "active-set", "blocks", "newton"]
)
def test_it_is_the_exact_optimum_on_the_features_of_its_rows(Model, kernel, solver):
    X, y = sample(Model, n=90)
    weight = weights(90)
    model = Model(kernel=kernel, coef0=1, max_basis=8, tol=1e-7, solver=solver).fit(X, y, weight)
    Z = features(model, X)
    reference = on_features(model, solver="active-set").fit(Z, y, weight)
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert_same(model, reference, X, Z, atol=1e-5)
    [certificate] = model.certificates_
    assert certificate.optimal and certificate.basis == len(model.support_) == 8
    assert str(certificate).startswith("optimal among models on these 8 rows: ")
    assert certificate.objective == pytest.approx(reference.certificates_[0].objective)


@every_classic
def test_streamed_rows_give_the_optimum_of_the_whole_factor(Model):
    X, y = sample(Model, n=STREAMED)
    weight = weights(STREAMED) ** 4
    model = Model(max_basis=15, tol=1e-6).fit(X, y, weight)
    Z = features(model, X)
    assert model.certificates_[0].optimal
    assert_same(model, on_features(model).fit(Z, y, weight), X, Z, atol=1e-4)


def test_streamed_rows_give_the_optimum_of_plain_smo():
    X, y = sample(n=4500)
    model = SVC(max_basis=6, C=0.1, tol=1e-5).fit(X, y)
    Z = features(model, X)
    assert_same(model, on_features(model, solver="smo").fit(Z, y), X, Z, atol=1e-3)


@pytest.mark.parametrize("n", [300, STREAMED])
@pytest.mark.parametrize(("C", "gamma"), [(1, 1), (1e-4, 1), (1000, 0.01), (100, 30)])
def test_the_gap_holds_for_the_coefficients_as_delivered(n, C, gamma):
    X, y = sample(n=n, d=2)
    model = SVC(C=C, gamma=gamma, max_basis=40).fit(X, y)
    coef, B = model.dual_coef_[0].astype(np.longdouble), model.support_vectors_
    squares = np.square(B[:, None] - B.astype(np.longdouble)).sum(axis=2)
    slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
    primal = coef @ np.exp(-gamma * squares) @ coef / 2 + C * slack.sum()
    [certificate] = model.certificates_
    assert certificate.optimal and certificate.duality_gap < 1e-3 * primal
    assert (
        -1e-9 * primal <= primal + certificate.objective <= certificate.duality_gap + 1e-9 * primal
    )


@pytest.mark.parametrize(
    ("Model", "k", "n", "size"),
    [
        (SVC, 3, 150, 9),
        (NuSVC, 3, 150, 9),
        (SVC, 12, 600, 7),
        (SVC, 3, 7500, 6),
        (NuSVC, 3, 7500, 6),
    ],
)
def test_all_the_pairs_share_one_basis(Model, k, n, size):
    X, y = blobs(k, n)
    settings = {"nu": 0.8751} if Model is NuSVC else {}  # A whole nu n / 2 has many optima.
    model = Model(max_basis=size, tol=1e-7, decision_function_shape="ovo", **settings).fit(X, y)
    assert model.dual_coef_.shape == (k * (k - 1) // 2, size)
    assert_array_equal(model.n_support_, np.bincount(y[model.support_], minlength=k))
    f = model.decision_function(X)
    by_hand = values(model, X, X[model.support_]) @ model.dual_coef_.T + model.intercept_
    assert_allclose(f, by_hand, atol=1e-9)
    Z = features(model, X)
    for column, (i, j) in enumerate(combinations(range(k), 2)):
        pair = (y == i) | (y == j)
        reference = on_features(model).fit(Z[pair], y[pair] == i)
        assert_allclose(f[:, column], reference.decision_function(Z), atol=1e-4)
        assert model.certificates_[column].basis == size


@every_classic
def test_with_room_for_every_support_vector_it_is_the_exact_model(Model):
    X, y = sample(Model, n=80, d=6)
    exact = Model(tol=1e-8).fit(X, y)
    for size in (len(exact.support_), 10**9):
        model = Model(tol=1e-8, max_basis=size).fit(X, y)
        assert_array_equal(model.support_, exact.support_)
        assert_same(model, exact, X)


@pytest.mark.parametrize("Model", [SVC, SVR])
def test_its_rows_are_better_than_any_of_five_random_choices(Model):
    X, y = sample(Model, n=4000, d=6)
    model = Model(max_basis=12).fit(X, y)
    for seed in range(5):
        B = np.random.default_rng(seed).permutation(X)[:12]
        L = np.linalg.cholesky(values(model, B, B))
        other = on_features(model).fit(np.linalg.solve(L, values(model, B, X)).T, y)
        assert -model.certificates_[0].objective < -other.certificates_[0].objective


def test_a_rare_class_gets_rows_of_its_own():
    X, y = sample(n=20_000)
    X[:5], y[:5] = X[:5] / 10 + 6, 2
    model = SVC(max_basis=30, class_weight="balanced").fit(X, y)
    assert (model.predict(X[:5] + 0.05) == 2).all() and model.score(X, y) > 0.85


def test_at_most_nu_of_the_rows_are_outliers():
    X, _ = sample(n=STREAMED)
    outside = OneClassSVM(nu=0.05, max_basis=30).fit_predict(X) < 0
    assert 0.04 < outside.mean() <= 0.05


@pytest.mark.parametrize("Model", CLASSIC)
def test_weights_are_copies_and_order_does_not_matter(Model):
    X, y = sample(Model, n=120)
    copies = np.arange(120) % 4
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(120), copies))
    model = Model(max_basis=10).fit(X, y, copies)
    assert copies[model.support_].all()
    assert_same(model, Model(max_basis=10).fit(X[rows], y[rows]), X)


@pytest.mark.parametrize(("k", "n"), [(2, 400), (3, 400), (2, STREAMED)])
def test_probabilities_are_close_to_the_true_ones(k, n):
    X, y = blobs(k, n)
    centres = np.array([X[y == code].mean(axis=0) for code in range(k)])
    odds = np.exp(-np.square(X[:, None] - centres).sum(axis=2) / 2)
    model = SVC(max_basis=10, probability=True, random_state=0).fit(X, y)
    assert np.abs(model.predict_proba(X) - odds / odds.sum(axis=1, keepdims=True)).mean() < 0.03


@pytest.mark.parametrize("n", [300, 4500])
def test_sparse_rows_give_the_optimum_on_their_basis(n):
    random = np.random.default_rng(0)
    columns = np.arange(0, 3000, 500) + (500 ** random.random((n, 6))).astype(int) - 1
    X = SparseRows(np.ones(6 * n), columns.ravel(), np.arange(n + 1) * 6, (n, 10**6))
    y = (columns % 2).sum(axis=1) > 2
    model = SVC(max_basis=12, tol=1e-6).fit(X, y)
    assert isinstance(model.support_vectors_, SparseRows)
    used = X.columns_in_use()
    A, B = (take_columns(rows, used).toarray() for rows in (X, model.support_vectors_))
    Z = features(model, A, B)
    assert_same(model, on_features(model).fit(Z, y), X, Z, atol=1e-4)


@pytest.mark.parametrize("settings", [{"gamma": 0}, {"kernel": "poly", "gamma": 0}])
@pytest.mark.parametrize("n", [50, STREAMED])
def test_a_kernel_that_sees_nothing_gives_a_constant(settings, n):
    X, y = sample(n=n)
    model = SVC(max_basis=5, **settings).fit(X, y)
    assert model.certificates_[0].optimal and len(model.support_) <= 1
    assert_allclose(output(model, X), 1, atol=1e-3)


def test_the_whole_factor_is_never_held():
    X, y = sample(n=100_000, d=5)
    model = SVC(max_basis=200)
    peak = peak_megabytes(lambda: model.fit(X, y))
    assert len(model.support_) == 200 and peak < 8 * 100_000 * 200 / 2**20 / 2


@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_targets_beyond_the_range_of_float32_give_the_same_function(unit):
    X, y = sample(SVR, n=STREAMED)
    model = SVR(C=unit, epsilon=0.1 * unit, tol=1e-6 * max(unit, 1), max_basis=10).fit(X, unit * y)
    Z = features(model, X)
    reference = SVR(kernel="linear", tol=1e-6).fit(Z, y)
    assert_allclose(model.predict(X) / unit, reference.predict(Z), atol=1e-4)


def test_a_large_c_on_a_smooth_kernel_takes_few_rounds():
    X, y = sample(n=40_000, d=2)
    model = SVC(C=1000, max_basis=100).fit(X, y)
    assert model.certificates_[0].optimal and model.n_iter_ < 20


def test_a_fit_that_is_cut_short_says_so():
    X, y = sample(n=STREAMED)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = SVC(max_basis=10, max_iter=1).fit(X, y)
    assert not model.certificates_[0].optimal


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kernel": "linear"}, "kernel='linear'"),
        ({"kernel": "sigmoid"}, "got 'sigmoid'"),
        ({"kernel": "poly", "coef0": -1}, "coef0=-1"),
        ({"kernel": kernels.rbf}, "got a function"),
        ({"kernel": "precomputed"}, "got 'precomputed'"),
        ({"C": np.inf}, "finite C"),
        ({"solver": "smo", "cache_size": 1e-4}, "solver='smo' holds"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(settings, cause):
    X, y = sample(n=20, d=20)
    with pytest.raises(ValueError, match=f"max_basis.*{cause}"):
        SVC(max_basis=5, **settings).fit(X, y)


def test_too_large_a_basis_is_refused():
    with pytest.raises(ValueError, match="max_basis must be at most 5000, got 6000"):
        SVC(max_basis=6000).fit(*sample(n=STREAMED))


@pytest.mark.parametrize("Model", [NuSVC, OneClassSVM])
def test_a_basis_too_small_for_a_margin_is_named_as_the_cause(Model):
    X, y = sample(n=300)
    assert Model(nu=0.05, gamma=30).fit(X, y).certificates_[0].optimal
    with pytest.raises(ValueError, match="raise max_basis, got 2"):
        Model(nu=0.05, gamma=30, max_basis=2).fit(X, y)
