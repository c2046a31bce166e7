"""Probabilities are calibrated, repeatable, and never at odds with `predict`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, NuSVC, TwinSVC
from minisvm.estimators.probability import fit_sigmoid, probabilities

from ..pairwise import pairwise
from .common import assert_same, blobs, every_classifier, sample, weights
from .test_hard_cases import X, x, y


@every_classifier
@pytest.mark.parametrize("k", [2, 4])
def test_predict_is_the_most_probable_class(Model, k):
    (rows, labels), new = blobs(k), blobs(n=200, seed=1)[0]
    model = Model(probability=True).fit(rows, 10 - labels)
    P = model.predict_proba(new)
    assert P.shape == (200, k) and P.min() > 0
    assert_allclose(P.sum(axis=1), 1)
    assert_allclose(model.predict_log_proba(new), np.log(P))
    assert_array_equal(model.predict(new), model.classes_[P.argmax(axis=1)])
    assert model.score(rows, 10 - labels) > 0.8
    assert_same(model, Model().fit(rows, 10 - labels), new, atol=0)


def test_predict_follows_the_probabilities_where_the_raw_margin_would_not():
    model = SVC(C=0.01, probability=True, random_state=0).fit(X, y)
    assert_array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))
    assert (model.predict(X) != (model.decision_function(X) > 0)).any()


@every_classifier
@pytest.mark.parametrize("seed", range(3))
def test_tiny_classes_do_not_invert_the_probabilities(Model, seed):
    model = Model(probability=True, random_state=seed).fit(x[:4], [0, 0, 1, 1])
    P = model.predict_proba(x[:4])[:, 1]
    assert P[:2].max() < 0.5 < P[2:].min()


@pytest.mark.parametrize("seed", range(4))
def test_the_probability_rises_with_f_even_on_noise(seed):
    rows = sample(n=20, seed=seed)[0]
    model = SVC(probability=True).fit(rows, np.arange(20) % 2)
    P = model.predict_proba(rows)[np.argsort(model.decision_function(rows)), 1]
    assert np.diff(P).min() >= 0


def test_the_probabilities_are_near_the_true_ones():
    rng, grid = np.random.default_rng(0), np.linspace(-2, 2, 9)[:, None]
    rows = rng.normal(size=(2000, 1))
    labels = rng.random(2000) < 1 / (1 + np.exp(1 - 2 * rows[:, 0]))
    P = SVC(kernel="linear", probability=True).fit(rows, labels).predict_proba(grid)
    assert_allclose(P[:, 1:], 1 / (1 + np.exp(1 - 2 * grid)), atol=0.04)


def test_a_model_that_only_memorises_is_not_confident():
    rows = sample(n=60)[0]
    P = SVC(gamma=1e4, probability=True).fit(rows, np.arange(60) % 2).predict_proba(rows)
    assert P.max() < 0.7


@every_classifier
def test_the_seed_alone_decides_the_probabilities(Model):
    a, b, c = (Model(probability=True, random_state=seed).fit(X, y) for seed in (1, 1, 2))
    assert_array_equal(a.predict_proba(X), b.predict_proba(X))
    assert np.abs(a.predict_proba(X) - c.predict_proba(X)).max() > 1e-4


def test_the_probabilities_ignore_class_names_and_take_weights_for_copies():
    k, model = np.arange(100) % 3, SVC(probability=True, tol=1e-9)
    P = model.fit(X, y, k).predict_proba(X)
    assert_allclose(model.fit(X.repeat(k, 0), 1 - y.repeat(k)).predict_proba(X), P[:, ::-1], 1e-6)


def test_without_probability_the_methods_are_absent():
    assert not hasattr(SVC().fit(X, y), "predict_proba")
    assert not hasattr(SVC().fit(X, y).set_params(probability=True), "predict_log_proba")


def test_the_sigmoid_maximises_platts_likelihood():
    f, weight = 50 * X[:, 0] + 20, weights(100)
    A, B = fit_sigmoid(f, 2 * y - 1, weight)
    minus, plus = np.bincount(y, weight)
    error = 1 / (1 + np.exp(A * f + B)) - np.where(y, (plus + 1) / (plus + 2), 1 / (minus + 2))
    assert_allclose([weight @ error, weight @ (error * f)], 0, atol=1e-5)


def test_coupling_recovers_the_probabilities_that_all_pairs_agree_on():
    P, (i, j) = np.array([[0.1, 0.2, 0.3, 0.4]]), np.triu_indices(4, 1)
    assert_allclose(probabilities(np.log(P[:, i] / P[:, j]), -np.ones(6), np.zeros(6), 4), P)


@every_classifier
@pytest.mark.parametrize("solver", ["auto", "smo"])
def test_on_categorical_data_probabilities_are_the_frequencies(Model, solver):
    n, g = 2000 if solver == "auto" else 400, np.random.default_rng(0)
    A = g.integers(0, 2, (n, 3))
    rule = A[:, 0] != A[:, 1]
    labels = rule ^ (g.random(n) < 0.1)
    model = Model(kernel="rbf", probability=True, solver=solver).fit(A, labels)
    assert_array_equal(model.predict(A), rule)
    assert_allclose(model.predict_proba(A)[:, 1], np.where(rule, 0.9, 0.1), atol=0.05)


def test_class_weights_move_the_prediction_but_not_the_probabilities():
    g = np.random.default_rng(0)
    A = g.normal(size=(4000, 2))
    labels = g.random(4000) < 1 / (1 + np.exp(4.5 - 2 * A[:, 0]))
    model = SVC(class_weight="balanced", probability=True).fit(A, labels)
    P, predicted = model.predict_proba(A), model.predict(A)
    assert P[:, 1].mean() == pytest.approx(0.046, abs=0.004)
    assert_array_equal(predicted, (P * model.class_weight_).argmax(axis=1))
    assert predicted[labels].mean() == pytest.approx(0.83, abs=0.05)


def test_with_many_classes_predict_takes_the_greatest_weight_times_probability():
    (rows, labels), new = blobs(n=200), blobs(n=400, seed=1)[0]
    model = SVC(class_weight={2: 10}, probability=True).fit(rows, labels)
    P = model.predict_proba(new)
    assert_array_equal(model.predict(new), (P * [1, 1, 10, 1]).argmax(axis=1))
    assert (model.predict(new) != P.argmax(axis=1)).any()
    assert_allclose(P.mean(axis=0), 0.25, atol=0.03)


@pytest.mark.parametrize("weight", [0.01, 1e-6, 2.5])
def test_the_unit_of_fractional_weights_does_not_move_the_probabilities(weight):
    weighted = SVC(C=1 / weight, probability=True).fit(X, y, np.full(100, weight))
    assert_allclose(
        weighted.predict_proba(X), SVC(probability=True).fit(X, y).predict_proba(X), atol=2e-3
    )


@pairwise(
    seed=range(3),
    Model=[SVC, NuSVC, TwinSVC],
    repeats=[False, True],
    class_weight=[None, "balanced", {1: 1.5}],
    unit=[1, 0.01],
)
def test_probabilities_are_calibrated(seed, Model, repeats, class_weight, unit):
    g = np.random.default_rng(seed)
    rows = g.integers(-3, 4, (1500, 1)) / 1.5 if repeats else g.uniform(-2, 2, (1500, 1))
    truth = 1 / (1 + np.exp(0.5 - 2 * rows[:, 0]))
    model = Model(kernel="linear", probability=True, class_weight=class_weight)
    model.fit(rows, (g.random(1500) < truth) * 1, np.full(1500, unit))
    P = model.predict_proba(rows)[:, 1]
    assert abs(P.mean() - truth.mean()) < 0.04 and np.abs(P - truth).mean() < 0.06


def test_predict_proba_can_be_pickled():
    model = SVC(probability=True).fit(X, y)
    for method in (model.predict_proba, model.predict_log_proba):
        assert_array_equal(pickle.loads(pickle.dumps(method))(X), method(X))


@pytest.mark.parametrize("seed", range(20))
def test_the_sigmoid_is_found_where_full_newton_steps_overshoot(seed):
    rng = np.random.default_rng(seed)
    f = rng.standard_cauchy(12)
    sign = np.where(f + rng.normal(size=12) > 0, 1, -1)
    weight = 10 ** rng.uniform(0, 6, 12)
    A, B = fit_sigmoid(f, sign, weight)
    plus, minus = weight[sign > 0].sum(), weight[sign < 0].sum()
    target = np.where(sign > 0, (plus + 1) / (plus + 2), 1 / (minus + 2))
    excess = np.exp(-np.logaddexp(0, A * f + B)) - target
    assert_allclose(np.average([excess, excess * f], axis=1, weights=weight), 0, atol=1e-6)
