"""A linear model of many classes and many sparse columns keeps no planes, and loses nothing."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, NuSVC, load, save
from minisvm.estimators.pairs import pairs

from ..text import documents, times

K = 20
X, y = documents(160, K, d=8000)
NEW = documents(160, K, d=8000, seed=1)[0]


@pytest.fixture(autouse=True)
def any_planes_are_large(monkeypatch):
    monkeypatch.setattr("minisvm.estimators.pairs.SMALL_PLANES", 0)


@pytest.mark.parametrize("model", [SVC(), SVC(scale=True), NuSVC()], ids=repr)
def test_it_is_the_model_with_planes_at_a_fraction_of_the_size(model, monkeypatch):
    model = model.clone(kernel="linear", tol=1e-7, decision_function_shape="ovo")
    small = model.clone().fit(X, y)
    monkeypatch.setattr("minisvm.estimators.pairs.SMALL_PLANES", np.inf)
    large = model.fit(X, y)
    assert 5 * len(pickle.dumps(small)) < len(pickle.dumps(large))
    assert_allclose(small.decision_function(NEW), large.decision_function(NEW), atol=1e-5)
    f = NEW.toarray() @ small.coef_.T + small.intercept_
    assert_allclose(small.decision_function(NEW), f, atol=1e-12)


def test_each_certificate_holds_for_the_delivered_values():
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(X, y)
    alpha = np.zeros((K - 1, len(y)))
    alpha[:, model.support_] = np.abs(model.dual_coef_)
    for f, proof, i, j in zip(model.decision_function(X).T, model.certificates_, *pairs(K)):
        margin = np.append(f[y == i], -f[y == j])
        size = np.append(alpha[j - 1, y == i], alpha[i, y == j])
        violation = np.append(1 - margin[size < 1], margin[size > 0] - 1).max()
        assert proof.optimal
        assert violation <= proof.kkt_violation + proof.rounding_error + 1e-15 <= 1e-3


@pytest.mark.parametrize("libsvm", [False, True])
def test_it_stays_small_through_a_file(tmp_path, libsvm):
    model = SVC(kernel="linear").fit(X, y)
    save(model, tmp_path / "model", libsvm=libsvm)
    loaded = load(tmp_path / "model")
    assert loaded.fitted_.planes is None
    assert_allclose(loaded.decision_function(X), model.decision_function(X), atol=1e-12)
    assert_array_equal(loaded.predict(X), model.predict(X))


def test_large_values_keep_their_planes_since_a_sum_over_vectors_would_lose_digits():
    model = SVC(kernel="linear", C=1e-8).fit(times(X, 1e4), y)
    assert model.fitted_.planes is not None
    assert not model.fit_status_
