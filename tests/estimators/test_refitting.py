"""What one `fit` leaves for the next: a warm start if asked for, and never a half-made model."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from minisvm import SVC, SVR, ConvergenceWarning, NuSVC, NuSVR, OneClassSVM, TwinSVC

from ..qp.kkt import SOLVERS
from .common import assert_same, blobs, every_model, linear_and_rbf, output, sample

NUDGES = {
    SVC: {"C": 1.1},
    NuSVC: {"nu": 0.48},
    SVR: {"C": 1.1},
    NuSVR: {"C": 1.1},
    OneClassSVM: {"nu": 0.48},
    TwinSVC: {"c1": 1.1},
}


@every_model
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_warm_fit_reaches_the_cold_one_and_has_nothing_to_do_twice(Model, solver):
    X, y = sample(Model)
    warm = Model(warm_start=True, solver=solver, tol=1e-8).fit(X, y)
    warm.set_params(**NUDGES[Model]).fit(X, y)
    assert_same(warm, Model(tol=1e-8, **NUDGES[Model]).fit(X, y), X)
    steps = []
    warm.fit(X, y, callback=steps.append)
    assert not steps


@pytest.mark.parametrize("Model", [SVC, SVR])
def test_a_warm_start_saves_steps_when_C_changes_a_little(Model):
    X, y = sample(Model, n=150) if Model is SVR else blobs(n=200)
    warm = Model(warm_start=True, solver="smo").fit(X, y).set_params(C=1.01).fit(X, y)
    assert np.sum(warm.n_iter_) < 0.7 * np.sum(Model(C=1.01, solver="smo").fit(X, y).n_iter_)


@every_model
@pytest.mark.parametrize("n", [40, 55])
def test_a_warm_start_from_other_data_and_another_kernel_does_no_harm(Model, n):
    warm = Model(kernel="poly", warm_start=True, tol=1e-8).fit(*sample(Model, n, d=2, seed=1))
    X, y = sample(Model)
    assert_same(warm.set_params(kernel="rbf").fit(X, y), Model(kernel="rbf", tol=1e-8).fit(X, y), X)


@pytest.mark.parametrize(("before", "after"), [(np.inf, 1), (1, np.inf), (1e-6, 100)])
def test_a_warm_start_survives_any_change_of_C(before, after):
    X, y = sample()
    warm = SVC(C=before, warm_start=True, tol=1e-8).fit(X, y).set_params(C=after).fit(X, y)
    assert_same(warm, SVC(C=after, tol=1e-8).fit(X, y), X)


@every_model
def test_without_warm_start_a_refit_forgets_the_fit_before(Model):
    X, y = sample(Model)
    model = Model().fit(*sample(Model, seed=1)).fit(X, y)
    assert_same(model, Model().fit(X, y), X, atol=0)


def interrupt(progress):
    raise KeyboardInterrupt


@every_model
@pytest.mark.parametrize(
    ("params", "callback", "error"),
    [
        ({}, interrupt, KeyboardInterrupt),
        ({"kernel": "poly", "gamma": 1e200}, None, ValueError),
        ({"max_iter": 1, "solver": "smo"}, None, ConvergenceWarning),  # Warnings are errors here.
    ],
    ids=["interrupted", "refused", "warned"],
)
def test_a_fit_that_fails_leaves_the_old_model_whole(Model, params, callback, error):
    model = Model(warm_start=True).fit(*sample(Model)).set_params(**params)
    before = pickle.dumps(model)
    with pytest.raises(error):
        model.fit(*blobs(), callback=callback)
    assert pickle.dumps(model) == before


@every_model
@linear_and_rbf
def test_a_model_neither_changes_its_inputs_nor_depends_on_them_later(Model, kernel):
    (X, y), new = sample(Model), sample(seed=1)[0]
    model = Model(kernel=kernel).fit(X, y)
    assert_array_equal(np.c_[X, y], np.c_[sample(Model)])
    expected = output(model, new)
    X[:], y[:] = 0, 0
    assert_array_equal(output(model, new), expected)
    assert_array_equal(output(pickle.loads(pickle.dumps(model)), new), expected)


def test_warm_start_may_be_switched_on_after_the_first_fit():
    (X, y), steps = sample(), []
    SVC().fit(X, y).set_params(warm_start=True).fit(X, y, callback=steps.append)
    assert not steps
