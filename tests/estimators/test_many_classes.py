"""One against one: each pair is the two-class model of its own rows."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC

from ..kernels.plain import plain_kernel
from .common import blobs, every_classifier, linear_and_rbf, weights

X, y = blobs()
NEW = blobs(n=200, seed=1)[0]
PAIRS = list(combinations(range(4), 2))


@every_classifier
@linear_and_rbf
def test_each_pair_is_the_two_class_model_of_its_rows(Model, kernel):
    params, weight = {"kernel": kernel, "gamma": 0.3, "tol": 1e-9}, weights(60)
    model = Model(decision_function_shape="ovo", **params).fit(X, y, weight)
    for f, pair in zip(model.decision_function(NEW).T, PAIRS):
        alone = Model(**params).fit(X, y, weight * np.isin(y, pair))
        assert_allclose(f, -alone.decision_function(NEW), atol=1e-6)
    assert len(model.certificates_) == len(model.intercept_) == 6 * len(alone.certificates_)


@every_classifier
def test_a_classs_score_is_its_votes_and_a_fraction_for_its_margins(Model):
    f = Model(decision_function_shape="ovo").fit(X, y).decision_function(NEW)
    sides = np.array([np.eye(4)[i] - np.eye(4)[j] for i, j in PAIRS])
    votes, margins = (f[:, :, None] * sides > 0).sum(axis=1), f @ sides
    model, scores = Model().fit(X, y), votes + margins / (3 * (np.abs(margins) + 1))
    assert_allclose(model.decision_function(NEW), scores)
    assert_array_equal(model.predict(NEW), scores.argmax(axis=1))


def test_the_coefficients_lie_in_libsvms_layout():
    model = SVC(gamma=0.3, decision_function_shape="ovo").fit(X, y)
    K, of = plain_kernel("rbf", NEW, model.support_vectors_, 0.3), y[model.support_]
    assert_array_equal(of, np.repeat(range(4), model.n_support_))
    coef = [model.dual_coef_[j - 1] * (of == i) + model.dual_coef_[i] * (of == j) for i, j in PAIRS]
    assert_allclose(model.decision_function(NEW), K @ np.transpose(coef) + model.intercept_)


@cache
def predicted_codes(Model):
    return Model(tol=1e-9).fit(X, y).predict(NEW)


@every_classifier
@pytest.mark.parametrize(
    "names",
    [
        np.array([30, -1, 7, 2**62]),
        np.array([3.0, 2.0, 1.0, 0.0]),
        np.array(["pear", "fig", "", "żurawina"]),
        np.array(["d", "b", "a", "c"], dtype=object),
        np.array(["2004", "2001", "2003", "2002"], dtype="datetime64[Y]"),
    ],
    ids=lambda names: names.dtype.name,
)
def test_the_names_of_the_classes_do_not_matter(Model, names):
    model = Model(tol=1e-9).fit(X, names[y])
    assert_array_equal(model.classes_, np.sort(names))
    assert_array_equal(model.predict(NEW), names[predicted_codes(Model)])
    assert model.score(X, names[y]) > 0.8


def test_the_margin_of_each_pair_is_one_over_the_length_of_its_w():
    model = SVC(kernel="linear", tol=1e-9).fit(X, y)
    assert_allclose(model.margin_, 1 / np.linalg.norm(model.coef_, axis=1), rtol=1e-6)


@every_classifier
def test_one_row_a_class_is_enough(Model):
    assert Model().fit(np.eye(3), ["a", "b", "c"]).predict(np.eye(3)).tolist() == ["a", "b", "c"]
