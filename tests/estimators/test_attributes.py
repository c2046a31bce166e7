"""What a model shows of itself, and the edges of what it accepts."""

import math
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR
from minisvm.kernels import rbf

from ..kernels.plain import plain_kernel, widen
from .common import blobs, output, sample, weights

X, y = sample()
MODELS = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, TwinSVC, TwinSVR]


def test_repr_names_only_what_differs_from_the_defaults():
    assert repr(SVC()) == "SVC()"
    assert repr(NuSVR(nu=0.25, kernel="linear")) == "NuSVR(kernel='linear', nu=0.25)"


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_only_a_linear_model_has_coef(kernel):
    with pytest.raises(AttributeError, match="only available when using a linear kernel"):
        _ = SVC(kernel=kernel).fit(X, y).coef_


def test_an_attribute_that_a_model_lacks_is_absent():
    model = SVR().fit(X, y)
    assert not any(hasattr(model, name) for name in ("classes_", "feature_names_in_", "layout_"))
    twin = TwinSVC(kernel="rbf").fit(X, y)
    twin.fitted_ = replace(twin.fitted_, multipliers=None)  # As a file of format 1 leaves it.
    assert twin.fitted_.has_basis and not hasattr(twin, "multipliers_")


@pytest.mark.parametrize("Model", MODELS)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_only_a_twin_model_with_a_kernel_has_a_basis(Model, kernel):
    has_basis = Model in (TwinSVC, TwinSVR) and kernel == "rbf"
    assert Model(kernel=kernel).fit(X, y).fitted_.has_basis == has_basis


def test_the_record_cannot_be_changed_and_pickles_without_what_prediction_prepared():
    model = SVC().fit(X, y)
    before = pickle.dumps(model)
    model.predict(X)
    assert pickle.dumps(model) == before
    with pytest.raises(FrozenInstanceError):
        model.fitted_.intercept = np.zeros(1)
    with pytest.raises(ValueError, match="read-only"):
        model.dual_coef_[:] = 0


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_balanced_class_weights_ignore_the_unit_of_the_sample_weights(unit):
    weight = weights(40)
    model = SVC(class_weight="balanced").fit(X, y, unit * weight)
    assert_allclose(model.class_weight_, weight.sum() / 2 / np.bincount(y, weight))


@pytest.mark.parametrize(("megabytes", "whole"), [(8 * 40**2 / 2**20, True), (0.012, False)])
def test_a_callable_kernel_is_held_whole_only_if_the_cache_allows(megabytes, whole):
    calls = []
    SVC(kernel=lambda A, B: calls.append(1) or rbf(A, B), cache_size=megabytes).fit(X, y)
    assert (len(calls) == 1) == whole


def test_a_large_callable_kernel_is_tested_on_rows_from_all_over():
    def indefinite_at_the_end(A, B):
        return rbf(A, B, 0.1) * np.where(np.outer(A[:, 0] > 2000, B[:, 0] > 2000), -1, 1)

    rows = np.c_[np.arange(2100.0), np.zeros(2100)]
    with pytest.warns(match="max_iter"):
        model = SVC(kernel=indefinite_at_the_end, cache_size=1, solver="smo", max_iter=0)
        model.fit(rows, np.arange(2100) % 2)
    assert model.certificates_[0].convexity == "indefinite"


@pytest.mark.parametrize("store", [np.asarray, lambda rows: widen(rows, rows.shape[1])])
@pytest.mark.parametrize("extra", [[0.7, 0], [0.5, -0.5], [1e200, 0]])
def test_rows_wider_than_a_model_of_any_width_are_further_from_every_vector(store, extra):
    model = SVC(gamma=0.5).fit(X, y)
    padded = SVC(gamma=0.5).fit(np.c_[X, np.zeros((40, 2))], y)
    model.fitted_ = replace(model.fitted_, any_width=True)
    wider = np.c_[X, np.tile(extra, (40, 1))]
    expected = output(padded, wider) if extra[0] < 1 else np.full(40, model.intercept_[0])
    assert_allclose(output(model, store(wider)), expected, atol=5e-3)


@pytest.mark.parametrize("solver", ["auto", "smo", "active-set"])
def test_one_column_far_from_the_origin_is_enough_to_have_the_rows_centred(solver):
    shifted = X + np.array([0, 1e9, 0])
    model, plain = (SVC(kernel="linear", solver=solver, tol=1e-6).fit(A, y) for A in (shifted, X))
    assert_allclose(output(model, shifted), output(plain, X), atol=1e-4)


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR])
def test_far_from_the_origin_the_sum_over_support_vectors_still_gives_f(Model):
    A = np.c_[1013 + 5 * X[:, 0], 290 + 5 * X[:, 1]]
    model = Model(kernel="poly").fit(A, y)
    assert abs(math.fsum(model.dual_coef_[0])) <= np.spacing(np.abs(model.dual_coef_).min())
    if np.finfo(np.longdouble).eps < 1e-18:
        rows, vectors = (each.astype(np.longdouble) for each in (A, model.support_vectors_))
        literal = plain_kernel("poly", rows, vectors, model.gamma_) @ model.dual_coef_[0]
        assert_allclose(literal + model.intercept_[0], output(model, A), atol=1e-3)


@pytest.mark.parametrize(("d", "planes"), [(10, True), (11, False)])
def test_near_the_origin_only_few_monomials_are_written_out(d, planes):
    rows, labels = sample(d=d)
    assert (SVC(kernel="poly").fit(rows - 1, labels).fitted_.planes is not None) == planes
    assert SVC(kernel="poly").fit(rows + 2, labels).fitted_.planes is not None
    assert SVC(kernel="poly", coef0=-1).fit(rows + 2, labels).fitted_.planes is None


@pytest.mark.parametrize(("degree", "coef0"), [(0, 1), (1, 0), (2, 2.5), (4, 0), (5, 0.5)])
def test_monomials_give_the_model_of_their_kernel(degree, coef0):
    params = {"kernel": "poly", "degree": degree, "coef0": coef0, "gamma": 0.2, "tol": 1e-8}
    written_out, by_kernel = (SVR(solver=s, **params).fit(X, y) for s in ("auto", "active-set"))
    new = sample(seed=1)[0]
    assert_allclose(written_out.predict(new), by_kernel.predict(new), atol=1e-5)


def test_a_nu_svr_that_needs_no_tube_is_the_svr_with_none():
    rows, targets = X[:4] + 300, np.array([0.3, -0.2, 1.0, 0.5])
    model = NuSVR(kernel="linear", C=2**15).fit(rows, targets)
    assert model.epsilon_ == 0 and model.certificates_[0].optimal
    assert_allclose(
        model.dual_coef_[0] @ (model.support_vectors_ - 300), model.coef_[0], atol=1e-14
    )
    assert_allclose(model.predict(rows), targets, atol=1e-3)


def test_2000_classes_are_the_most():
    rows = np.arange(2001.0)[:, None]
    assert len(SVC().prepare(rows[1:], np.arange(2000)).classes) == 2000
    with pytest.raises(ValueError, match="at most 2000 classes, got 2001"):
        SVC().fit(rows, np.arange(2001))


def test_the_margin_is_endless_where_w_is_zero():
    assert SVC(kernel="linear").fit([[1], [1]], [0, 1]).margin_ == np.inf


@pytest.mark.parametrize("k", [2, 3])
def test_n_iter_has_an_entry_for_each_solve_of_a_classifier_and_is_a_number_otherwise(k):
    rows, labels = blobs(k)
    assert TwinSVC().fit(rows, labels).n_iter_.shape == (k * (k - 1),)
    steps = []
    model = TwinSVR(solver="smo").fit(rows, labels, callback=steps.append)
    assert model.n_iter_ == max(step.n_iter for step in steps)


def test_robust_scaling_takes_the_mean_and_deviation_without_the_extremes():
    g = np.random.default_rng(0)
    numbers, rare = g.normal(5, 3, 400), 4.0 * (np.arange(400) % 20 == 0)
    numbers[:6] = [1e9, 1e8, 1e7, -1e9, -1e8, -1e7]  # Half a percent at each end, and one more.
    three_values = np.arange(400) % 3 * 1.0
    rows = np.c_[numbers, rare, three_values]
    scaled = SVC(scale="robust").fit(rows, np.arange(400) % 2).fitted_.scaling.apply(rows)
    kept = scaled[:, 0].clip(scaled[6:, 0].min(), scaled[6:, 0].max())
    assert (kept.mean(), kept.std()) == approx((0, 1), abs=1e-9)
    assert np.ptp(scaled[:, 1]) == approx(1) and scaled[:, 2].std() == approx(1)


def test_a_nested_parameter_needs_a_kernel_that_has_some():
    with pytest.raises(ValueError, match="Invalid parameter 'kernel__width'"):
        SVC().set_params(kernel__width=2)


def test_a_row_error_can_cross_to_another_process():
    with pytest.raises(ValueError) as caught:
        SVC().fit([[0, 1], [2, np.nan]], [0, 1])
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.row, str(error)) == (1, str(caught.value))


def test_a_rows_copies_are_never_all_held_out_together():
    rows, labels = np.array([[0.0], [1], [2], [3]]), np.array([0, 1, 0, 1])
    model = SVC(gamma=5, C=10, probability=True).fit(rows, labels, [3, 3, 2, 2])
    assert_array_equal(model.predict(rows), labels)
    assert_allclose(model.predict_proba(rows)[range(4), labels], 6 / 7, atol=0.01)


def test_a_large_matrix_that_was_rounded_is_not_taken_for_indefinite():
    rows = np.repeat(np.arange(667.0), 3)[:, None]  # Copies have |K_ij| at its very limit.
    K = rbf(rows, rows)
    K[1, 2] = K[2, 1] = 1 + 1e-6
    with pytest.warns(match="max_iter"):
        model = SVC(kernel="precomputed", max_iter=0).fit(K, np.arange(2001) % 2)
    assert model.certificates_[0].convexity == "assumed"
