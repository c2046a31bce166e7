"""Pairs trained as one array against pairs trained in turn, which a limit on the steps brings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, NuSVC
from minisvm.engine.rows.sparse import SparseRows
from minisvm.kernels import rbf

from ..kernels.plain import plain_kernel
from ..pairwise import pairwise
from .common import blobs, weights
from .extended import assert_optimal_if_it_says_so

both_models = pytest.mark.parametrize("Model", [SVC, NuSVC])
EXACT = {"tol": 1e-7, "decision_function_shape": "ovo"}


def classes(sizes, d=5, seed=0):
    """Overlapping classes of these sizes, in no order."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return 1.5 * rng.normal(size=(len(sizes), d))[y] + rng.normal(size=(len(y), d)), y


def fit_together(model, *data):
    """Fit, and check that it was as one array: only then does a pair report just once."""
    steps = []
    model.fit(*data, callback=steps.append)
    assert sorted(step.objective for step in steps) == sorted(
        certificate.objective for certificate in model.certificates_
    )
    return model


def in_turn(model, *data):
    return model.clone(max_iter=10**9).fit(*data)


def assert_same_model(model, other, X):
    assert_allclose(model.decision_function(X), other.decision_function(X), atol=1e-4)
    assert_allclose(model.margin_, other.margin_, rtol=1e-4)
    for ours, theirs in zip(model.certificates_, other.certificates_):
        assert (ours.status, ours.convexity) == (theirs.status, theirs.convexity)
        assert ours.objective == pytest.approx(theirs.objective, rel=1e-4)


@both_models
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_every_pair_is_optimal_and_as_it_would_be_alone(Model, kernel):
    X, y = classes([12, 20, 15, 25, 18, 14, 22], d=14)
    data = X, y, weights(len(y))
    model = fit_together(Model(kernel=kernel, coef0=1, **EXACT), *data)
    assert assert_optimal_if_it_says_so(model, *data)
    assert_same_model(model, in_turn(model, *data), X)


@pytest.mark.parametrize("model", [SVC(C=5, **EXACT), NuSVC(nu=0.05, **EXACT)])
def test_tiny_and_large_classes_may_meet_in_one_fit(model):
    X, y = classes([9, 12, 30, 150, 170, 300], d=8)  # The largest pairs have working sets.
    assert assert_optimal_if_it_says_so(fit_together(model, X, y), X, y)
    assert_same_model(model, in_turn(model, X, y), X)


def test_pairs_too_large_for_the_array_are_trained_alone_and_take_their_places():
    X, y = classes([1, 2, 700, 20, 30])
    model = SVC(**EXACT).fit(X, y)
    assert_same_model(model, in_turn(model, X, y), X)


@both_models
@pytest.mark.parametrize("form", ["precomputed", "function", "sparse", "far"])
def test_a_kernel_in_any_form_gives_the_same_model(Model, form):
    X, y = classes([10, 14, 12, 16, 11])
    model = Model(gamma=0.1, **EXACT)
    if form == "precomputed":
        X = rbf(X, X, 0.1)
        model.set_params(kernel=form)
    elif form == "function":
        model.set_params(kernel=lambda A, B: rbf(A, B, 0.1))
    elif form == "far":
        X[y < 2] += 1e7
    else:
        columns = np.arange(X.size).reshape(X.shape) % 400 * 1000
        X = SparseRows(X.ravel(), columns.ravel(), np.arange(0, X.size + 1, 5), (len(y), 10**6))
    assert_same_model(fit_together(model, X, y), in_turn(model, X, y), X)


@pairwise(case=["copies", "offset", "units"], C=[1e-6, 1, 1e4], kernel=["rbf", "linear"])
def test_hard_data_is_certified(case, C, kernel):
    X, y = blobs(k=7, n=140)
    X = {"copies": X.round(), "offset": X + 1e6, "units": X * [1e3, 1e-2]}[case]
    assert assert_optimal_if_it_says_so(SVC(C=C, kernel=kernel).fit(X, y), X, y)


def test_a_tiny_c_tightens_the_tolerance_as_it_does_alone():
    X, y = classes([10, 15, 20, 25, 30])
    model = fit_together(SVC(C=1e-3), X, y)
    tols = [[each.tol for each in fit.certificates_] for fit in (model, in_turn(model, X, y))]
    assert max(tols[0]) < 1e-4
    assert_allclose(*tols, rtol=0.05)


def test_a_pair_with_no_margin_is_refused_as_it_is_alone():
    X, y = classes([10] * 6)
    X[y == 4] = X[y == 1]
    with pytest.raises(ValueError, match="no margin"):
        NuSVC().fit(X, y)


@pytest.mark.parametrize("model", [SVC(class_weight="balanced"), NuSVC(nu=0.2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_platts_curves_are_those_of_pairs_trained_in_turn(model, weighted):
    X, y = classes([20, 25, 4, 22, 18])  # One class is too small for folds.
    X, y = np.vstack([X, X[:9]]), np.append(y, y[:9])
    data = X, y, weights(len(y)) if weighted else None
    model = fit_together(model.clone(probability=True, random_state=3, **EXACT), *data)
    other = in_turn(model, *data)
    assert_allclose([model.probA_, model.probB_], [other.probA_, other.probB_], atol=1e-3)
    assert_array_equal(model.predict(X), other.predict(X))


@both_models
def test_a_warm_start_begins_where_the_last_fit_ended(Model):
    X, y = classes([20, 25, 30, 22, 18])
    model = Model(warm_start=True, **EXACT).fit(X, y)
    assert model.n_iter_.min() > 10
    assert model.set_params(tol=1e-6).fit(X, y).n_iter_.max() == 1
    model.set_params(**{"C": 0.2} if Model is SVC else {"nu": 0.3}).fit(X[5:], y[5:])
    assert_same_model(model, in_turn(model, X[5:], y[5:]), X)


def test_watching_does_not_change_the_model(capsys):
    X, y = classes([10] * 6)
    assert_array_equal(SVC(verbose=True).fit(X, y).dual_coef_, SVC().fit(X, y).dual_coef_)
    assert capsys.readouterr().out.count("optimal") == 15


def test_a_subclass_with_its_own_pairs_keeps_them():
    class Softer(SVC):
        def train_pair(self, data, pair, solve):
            return super().train_pair(data, pair.with_weight(pair.weight / 10), solve)

    X, y = classes([10] * 6)
    assert_same_model(Softer(**EXACT).fit(X, y), SVC(C=0.1, **EXACT).fit(X, y), X)


@pytest.mark.parametrize(
    ("model", "offset"),
    [
        (SVC(kernel="poly"), 1000),
        (SVC(kernel="linear"), 1e7),
        (NuSVC(kernel="poly", degree=2), 1000),
    ],
)
def test_far_from_the_origin_alpha_is_as_refined_as_it_is_alone(model, offset):
    def error_of_the_sum(model):
        """Each pair's f, from its support vectors in extended precision, against its w."""
        A, B = X.astype(np.longdouble), model.support_vectors_.astype(np.longdouble)
        K = plain_kernel(model.kernel, A, B, model.gamma_, model.degree, model.coef0)
        own, coef = np.repeat(np.arange(8), model.n_support_), model.dual_coef_
        alpha = [
            coef[j - 1] * (own == i) + coef[i] * (own == j) for i, j in zip(*np.triu_indices(8, 1))
        ]
        return np.abs(K @ np.transpose(alpha) + model.intercept_ - model.decision_function(X)).max()

    X, y = blobs(k=8, n=180)
    X, model = X + offset, model.clone(decision_function_shape="ovo")
    together, alone = model.fit(X, y), in_turn(model, X, y)
    assert error_of_the_sum(together) <= 10 * error_of_the_sum(alone)


@pytest.mark.parametrize("model", [SVC(C=1e-3, **EXACT), NuSVC(nu=0.8, gamma=0.01, **EXACT)])
def test_where_no_multiplier_is_free_the_intercept_is_the_middle_as_it_is_alone(model):
    X, y = classes([10] * 8)
    assert_allclose(
        fit_together(model, X, y).intercept_, in_turn(model, X, y).intercept_, atol=1e-5
    )
