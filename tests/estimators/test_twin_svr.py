"""Twin SVR is solved through its dual. Here its two functions meet the primal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import minisvm
from minisvm import SVR, TwinSVR

from ..kernels.plain import plain_kernel, widen
from ..qp.kkt import SOLVERS
from .common import sample, weights
from .primal import minimise_with_hinge


def assert_primal(model, X, F, y, weight, ridges):
    J, functions = np.column_stack([F, np.ones(len(F))]), []
    for side, c, ridge in zip((1, -1), (model.c1, model.c2), ridges):
        M = (J.T * weight) @ J + np.diag(np.append(np.zeros(F.shape[1]) + ridge, 0))
        # The lower function pays for Ju - y - epsilon, and the upper for y - Ju - epsilon.
        u = minimise_with_hinge(
            M, (weight * y) @ J, side * J, -side * y - model.epsilon, c * weight
        )
        functions.append(J @ u)
    assert_allclose(model.plane_values(X), np.transpose(functions), atol=1e-6)
    assert_allclose(model.predict(X), np.mean(functions, axis=0), atol=1e-6)
    assert [certificate.optimal for certificate in model.certificates_] == [True, True]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("ridge", [None, 0, 5, (0.5, 8)])
def test_linear_functions_solve_the_primal(solver, ridge):
    (X, y), weight = sample(SVR), weights(40)
    model = TwinSVR(c1=0.3, c2=2, epsilon=0.2, ridge=ridge, solver=solver, tol=1e-9)
    default = np.cov(X.T, aweights=weight, ddof=0).diagonal() * 3**2 / 40 * weight.mean()
    ridges = ridge if isinstance(ridge, tuple) else [default if ridge is None else ridge] * 2
    assert_primal(model.fit(X, y, weight), X, X, y, weight, ridges)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
@pytest.mark.parametrize(("ridge", "max_basis"), [(None, None), (0.1, 9)])
def test_kernel_functions_solve_the_primal_on_their_basis(kernel, ridge, max_basis):
    (X, y), weight = sample(SVR), weights(40)
    model = TwinSVR(kernel=kernel, c1=0.3, c2=2, ridge=ridge, max_basis=max_basis, tol=1e-9)
    basis = model.fit(X, y, weight).support_
    assert len(basis) == (max_basis or 40)
    stands_for = weight[basis] * weight.sum() / weight[basis].sum()
    F = plain_kernel(kernel, X, X[basis], model.gamma_) * np.sqrt(stands_for)
    assert_primal(model, X, F, y, weight, [ridge or 1] * 2)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_only_rows_beyond_a_function_by_epsilon_have_a_multiplier(kernel):
    X, y = sample(SVR)
    model = TwinSVR(kernel=kernel, c1=0.3, c2=2, tol=1e-9).fit(X, y)
    beyond = (model.plane_values(X).T - y) * [[1], [-1]] - 0.1
    assert_allclose(model.multipliers_[beyond < -1e-6], 0)
    assert_allclose(model.multipliers_[0, beyond[0] > 1e-6], 0.3)
    assert_allclose(model.multipliers_[1, beyond[1] > 1e-6], 2)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("unit", "shift"), [(1e-6, 0), (1e5, 0), (1, 1e9)])
def test_the_units_of_the_targets_do_not_matter_at_the_default_tol(kernel, unit, shift):
    X, y = sample(SVR)
    model = TwinSVR(kernel=kernel, c1=unit, c2=unit, epsilon=0.1 * unit).fit(X, unit * y + shift)
    exact = TwinSVR(kernel=kernel, tol=1e-9).fit(X, y)
    assert_allclose((model.predict(X) - shift) / unit, exact.predict(X), atol=5e-3)


@pytest.mark.parametrize("store", [np.asarray, widen])
def test_with_more_columns_than_rows_it_fits_them(store):
    X, y = sample(SVR, n=20, d=2100)
    assert TwinSVR().fit(store(X), y).score(store(X), y) > 0.5


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_it_saves_and_cross_validates_like_any_model(kernel, tmp_path):
    X, y = sample(SVR, n=150)
    model = TwinSVR(kernel=kernel, ridge=(0.1, 0.2)).fit(X, y)
    minisvm.save(model, tmp_path / "model")
    loaded = minisvm.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert_allclose(loaded.predict(X), model.predict(X), rtol=0)
    assert_allclose(loaded.multipliers_, model.multipliers_, rtol=0)
    peer = minisvm.cross_validate(SVR(kernel=kernel, C=3), X, y).score
    assert minisvm.cross_validate(model, X, y).score == approx(peer, abs=0.05)
