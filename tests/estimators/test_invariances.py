"""Changes to the data that should not change the model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC

from ..kernels.plain import patchy, plain_kernel, widen
from ..pairwise import pairwise
from .common import (
    MODELS,
    assert_same,
    every_classic,
    every_classifier,
    every_model,
    every_regressor,
    linear_and_rbf,
    output,
    sample,
    weights,
)

NEW = sample(seed=1)[0]  # Rows that no model has seen.


@every_model
@linear_and_rbf
def test_the_order_of_the_rows_does_not_matter(Model, kernel):
    X, y = sample(Model)
    model, other = (Model(kernel=kernel).fit(X[::step], y[::step]) for step in (1, -1))
    assert_same(model, other, NEW, atol=1e-12)
    assert sorted(model.support_) == sorted(len(y) - 1 - other.support_)


@every_classifier
@linear_and_rbf
def test_swapping_labels_negates_the_decision(Model, kernel):
    X, y = sample()
    model, swapped = (Model(kernel=kernel, tol=1e-9).fit(X, labels) for labels in (y, 1 - y))
    assert_allclose(output(swapped, NEW), -output(model, NEW), atol=1e-6)


@every_model
@linear_and_rbf
def test_rotating_the_data_does_not_matter(Model, kernel):
    (X, y), R = sample(Model), np.linalg.qr(NEW[:3])[0]
    params = {"ridge": 1} if Model is TwinSVC else {}  # The default follows each column.
    model, rotated = (Model(kernel=kernel, tol=1e-9, **params).fit(rows, y) for rows in (X, X @ R))
    assert_same(model, rotated, NEW, NEW @ R)


@pytest.mark.parametrize("shift", [[0, 1000, 0], [1e7, -1e7, 1e7]])
@pytest.mark.parametrize(
    ("Model", "kernel"),
    [(Model, k) for Model in (SVC, NuSVC, SVR, NuSVR, TwinSVC) for k in ("linear", "rbf")]
    + [(OneClassSVM, "rbf")],  # A linear one-class model measures from the origin.
)
def test_shifting_the_data_does_not_matter(Model, kernel, shift):
    X, y = sample(Model)
    model, shifted = (Model(kernel=kernel, tol=1e-9).fit(rows, y) for rows in (X, X + shift))
    assert_same(model, shifted, NEW, NEW + shift)


@every_model
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_default_gamma_makes_the_unit_of_length_irrelevant(Model, unit):
    X, y = sample(Model)
    model, other = (Model(kernel="rbf", tol=1e-9).fit(rows, y) for rows in (X, X * unit))
    assert_same(model, other, NEW, NEW * unit)


@every_regressor
@linear_and_rbf
@pytest.mark.parametrize(("unit", "shift"), [(1e-4, 0), (1e-12, 0), (1e6, 0), (1, 1e9), (-1, 0)])
def test_the_units_of_the_targets_do_not_matter_at_the_default_tol(Model, kernel, unit, shift):
    X, y = sample(Model)
    exact = Model(kernel=kernel, tol=1e-9).fit(X, y)
    sizes = {k: abs(unit) * v for k, v in exact.get_params().items() if k in ("C", "epsilon")}
    model = Model(kernel=kernel, **sizes).fit(X, unit * y + shift)
    assert_allclose((model.predict(X) - shift) / unit, exact.predict(X), atol=5e-3)


@every_model
@linear_and_rbf
def test_weight_k_equals_k_copies_and_weight_0_equals_absence(Model, kernel):
    (X, y), k = sample(Model), np.arange(40) % 4
    weighted = Model(kernel=kernel).fit(X, y, k)
    assert_same(weighted, Model(kernel=kernel).fit(X.repeat(k, 0), y.repeat(k)), NEW, atol=1e-12)
    assert k[weighted.support_].all()


@every_model
@linear_and_rbf
def test_weight_k_equals_k_near_copies_which_cannot_be_merged(Model, kernel):
    (X, y), k = sample(Model), np.arange(40) % 4
    copies = X.repeat(k, 0) + 1e-11 * sample(n=k.sum())[0]
    weighted = Model(kernel=kernel, tol=1e-9).fit(X, y, k)
    assert_same(weighted, Model(kernel=kernel, tol=1e-9).fit(copies, y.repeat(k)), NEW)


@every_classifier
@pytest.mark.parametrize("class_weight", [{1: 1.5}, "balanced"])
def test_class_weights_multiply_sample_weights(Model, class_weight):
    (X, y), weight = sample(), weights(40)
    factor = weight.sum() / 2 / np.bincount(y, weight) if class_weight == "balanced" else [1, 1.5]
    model = Model(class_weight=class_weight, tol=1e-9).fit(X, y, weight)
    assert_allclose(model.class_weight_, factor)
    assert_same(model, Model(tol=1e-9).fit(X, y, weight * np.take(factor, y)), NEW)


@pairwise(Model=MODELS, kernel=["linear", "rbf"], dtype=[np.uint8, np.int64, np.float32, object])
def test_whole_numbers_of_any_type_give_the_same_model(Model, kernel, dtype):
    X, y = sample(Model)
    X, y, k = (30 * X + 100).round(), (y + 5).round(), 100.0 + np.arange(40)
    model = Model(kernel=kernel).fit(X.astype(dtype), y.astype(dtype), k.astype(dtype))
    assert_same(model, Model(kernel=kernel).fit(X, y, k), X.astype(dtype), X, atol=1e-12)


@every_model
@pytest.mark.parametrize("form", ["precomputed", "callable"])
def test_a_kernel_can_be_given_as_a_matrix_or_a_function(Model, form):
    def rbf(A, B):
        return plain_kernel("rbf", A, B, gamma=0.3)

    (X, y), weight = sample(Model), np.arange(40) % 3
    kernel, train, test = (rbf, X, NEW) if form == "callable" else (form, rbf(X, X), rbf(NEW, X))
    model = Model(kernel=kernel, tol=1e-9).fit(train, y, weight)
    assert_same(model, Model(kernel="rbf", gamma=0.3, tol=1e-9).fit(X, y, weight), test, NEW)
    assert model.certificates_[0].optimal


@every_model
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_wide_sparse_rows_give_the_model_of_their_used_columns(Model, kernel):
    X, new = patchy(0, 60), patchy(1, 30)
    y = X[:, 0] + X[:, 1] > 0
    params = {"kernel": kernel, "coef0": 1, "tol": 1e-9} | (
        {"ridge": 1} if Model is TwinSVC else {}
    )
    sparse, dense = (Model(**params).fit(rows, y) for rows in (widen(X), X))
    assert_same(sparse, dense, widen(new), new)
    if kernel == "linear":
        assert_allclose(sparse.coef_[:, :: sparse.n_features_in_ // 40], dense.coef_, atol=1e-6)


@pytest.mark.parametrize("Model", [SVC, SVR])
@linear_and_rbf
def test_large_sparse_problems_give_the_dense_model(Model, kernel):
    X = patchy(0, 700, d=2400 if kernel == "linear" else 40) * (np.arange(700) % 9 > 0)[:, None]
    X[:, 3:] *= np.random.default_rng(0).random(X[:, 3:].shape) < 0.3
    y = X[:, 0] + X[:, 1] > 0
    sparse, dense = (Model(kernel=kernel, tol=1e-6).fit(rows, y) for rows in (widen(X), X))
    assert_same(sparse, dense, widen(X), X, atol=1e-4)


@pytest.mark.parametrize("store", [np.asarray, lambda X: widen(X, 30_000)], ids=["dense", "sparse"])
@pytest.mark.parametrize("gamma", ["spread", "scale", "auto"])
def test_the_named_gammas_follow_their_formulas(gamma, store):
    (X, y), k = sample(), 1 + np.arange(40) % 3
    X = store(X * (X > 0))
    copies = (X if isinstance(X, np.ndarray) else X.toarray()).repeat(k, 0)
    d = copies.shape[1]
    inverse = {"spread": copies.var(axis=0).sum(), "scale": d * copies.var(), "auto": d}[gamma]
    assert SVC(gamma=gamma).fit(X, y, k).gamma_ == approx(1 / inverse)


@pytest.mark.parametrize(
    ("Model", "kernel"),
    [(Model, k) for Model in (SVC, NuSVC, SVR, NuSVR, TwinSVC) for k in ("linear", "rbf")]
    + [(OneClassSVM, "rbf")],  # Scaled rows surround the origin, so no linear one exists.
)
def test_scale_maps_each_training_column_onto_minus_1_to_1(Model, kernel):
    def stretched(rows):  # With a constant column, which should be ignored.
        return np.column_stack([rows * [1e-6, 1, 1e6] + [0, 500, 0], np.full(len(rows), 7)])

    def by_hand(rows):
        return 2 * (rows - X.min(axis=0)) / np.ptp(X, axis=0) - 1

    X, y = sample(Model)
    model = Model(kernel=kernel, scale=True, tol=1e-9).fit(stretched(X), y)
    expected = Model(kernel=kernel, tol=1e-9).fit(by_hand(X), y)
    assert_same(model, expected, stretched(NEW), by_hand(NEW))


def test_scale_gives_sparse_rows_the_same_distances_as_dense():
    X, y = patchy(0, 60) * np.logspace(-3, 3, 40), np.arange(60) % 2
    sparse, dense = (SVC(scale=True, tol=1e-9).fit(rows, y) for rows in (widen(X), X))
    assert_same(sparse, dense, widen(X), X)


@every_classic
def test_the_support_vectors_are_the_rows_that_support_names(Model):
    X, y = sample(Model)
    X, y = np.vstack([X, X[:9]]), np.append(y, y[:9])
    model = Model().fit(X, y, np.arange(49) % 5)
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert model.dual_coef_.all() and model.n_support_.sum() == len(set(model.support_))
