"""Given scikit-learn's gamma, the five classic models have its outputs and fitted attributes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, NuSVC, OneClassSVM

from ..estimators.common import CLASSIC, blobs, every_classic, output, sample, weights
from ..kernels.plain import plain_kernel

svm = pytest.importorskip("sklearn.svm")
every_kernel = pytest.mark.parametrize(
    "kernel", ["linear", "poly", "rbf", "sigmoid", "precomputed"]
)


def assert_like_sklearn(Model, X, y, new, weight=None, **params):
    params = {"gamma": "scale", "tol": 1e-9, **params}
    if params.get("kernel") == "sigmoid":  # Gentle enough to have one stationary point.
        params.update(gamma=0.03, coef0=-0.5)
    if params.get("kernel") == "precomputed":
        X, new = plain_kernel("rbf", X, X), plain_kernel("rbf", new, X)
    ours, theirs = (M(**params).fit(X, y, weight) for M in (Model, getattr(svm, Model.__name__)))
    # scikit-learn keeps kernel values in float32.
    expected = output(ours, new), getattr(theirs, "decision_function", theirs.predict)(new)
    assert_allclose(*expected, rtol=1e-4, atol=1e-4)
    for name in ("dual_coef_", "intercept_", "coef_", "offset_", "class_weight_"):
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if hasattr(theirs, name):
            value = getattr(theirs, name)
            assert getattr(ours, name).shape == value.shape, name
            assert_allclose(
                getattr(ours, name), value, atol=1e-3 * np.abs(value).max(), err_msg=name
            )
    for name in ("support_", "support_vectors_", "n_support_", "shape_fit_", "fit_status_"):
        mine, value = np.asarray(getattr(ours, name)), np.asarray(getattr(theirs, name))
        assert_array_equal(mine, value, err_msg=name)
        assert mine.dtype == value.dtype, name
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    return ours, theirs


@every_classic
@every_kernel
def test_two_classes_regression_and_one_class(Model, kernel):
    # With an even count, a nu model's sums can be met on the bounds, and then b is not unique.
    assert_like_sklearn(Model, *sample(Model, n=81), sample(seed=1)[0], kernel=kernel)


@pytest.mark.parametrize("Model", [SVC, NuSVC])
@every_kernel
@pytest.mark.parametrize("shape", ["ovo", "ovr"])
def test_many_classes(Model, kernel, shape):
    (X, y), new = blobs(), blobs(seed=1)[0]
    params = {"kernel": kernel, "decision_function_shape": shape, "break_ties": shape == "ovr"}
    ours, theirs = assert_like_sklearn(Model, X, np.take(list("dbac"), y), new, **params)
    assert_array_equal(ours.classes_, theirs.classes_)
    if shape == "ovr" and kernel != "precomputed":
        assert_array_equal(ours.predict(new), theirs.predict(new))


@every_classic
def test_sample_weights(Model):
    assert_like_sklearn(Model, *sample(Model), sample(seed=1)[0], weights(40), gamma=0.3)


@pytest.mark.parametrize("class_weight", ["balanced", {1: 3}])
def test_class_weights(class_weight):
    assert_like_sklearn(SVC, *sample(), sample(seed=1)[0], class_weight=class_weight)


def test_one_class_scores_and_predictions():
    new = sample(seed=1)[0]
    ours, theirs = assert_like_sklearn(OneClassSVM, *sample(), new, nu=0.2)
    assert_allclose(ours.score_samples(new), theirs.score_samples(new), atol=1e-5)
    assert_array_equal(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("Model", CLASSIC[:4])
def test_the_weighted_score(Model):
    X, y = sample(Model, seed=1)
    ours, theirs = assert_like_sklearn(Model, *sample(Model), X)
    assert_allclose(ours.score(X, y, weights(40)), theirs.score(X, y, weights(40)), atol=1e-5)


@every_classic
def test_every_parameter_is_taken_with_its_default_but_for_two(Model):
    ours, theirs = Model().get_params(), getattr(svm, Model.__name__)().get_params()
    assert {name for name in theirs if ours[name] != theirs[name]} <= {"gamma", "probability"}
