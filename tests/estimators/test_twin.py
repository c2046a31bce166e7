"""The Twin SVM is solved through its dual. Here its planes meet the primal, solved another way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import SVC, TwinSVC

from ..kernels.plain import plain_kernel, widen
from ..pairwise import pairwise
from ..qp.kkt import SOLVERS
from .common import sample, weights
from .primal import minimise_with_hinge

LOSSES = ["hinge", "squared"]
every_loss = pytest.mark.parametrize("loss", LOSSES)


def primal_plane(F, own, weight, c, ridge, loss):
    """The u = (w, b) that minimises |Hu|^2 / 2 + c sum(loss(1 + Gu)) + ridge |w|^2 / 2."""
    rows = np.column_stack([F, np.ones(len(F))])
    H, G, cost = rows[own], rows[~own], c * weight[~own]
    M = (H.T * weight[own]) @ H + np.diag(np.append(np.zeros(F.shape[1]) + ridge, 0))
    if loss == "squared":
        return -np.linalg.solve(M + (G.T * cost) @ G, cost @ G)
    return minimise_with_hinge(M, np.zeros(len(M)), G, np.ones(len(G)), cost)


def assert_primal(model, X, F, y, weight, ridge):
    """The model's planes at X are the best ones on the features F."""
    ridges = ridge if isinstance(ridge, tuple) else (ridge, ridge)
    first = primal_plane(F, y == 0, weight, model.c1, ridges[0], model.loss)
    second = -primal_plane(F, y == 1, weight, model.c2, ridges[1], model.loss)
    f = np.column_stack([F @ u[:-1] + u[-1] for u in (first, second)])
    assert_allclose(model.plane_values(X), f, atol=1e-6)
    assert_allclose(model.decision_function(X), np.abs(f[:, 0]) - np.abs(f[:, 1]), atol=1e-6)
    assert [certificate.optimal for certificate in model.certificates_] == [True, True]


@pairwise(loss=LOSSES, solver=SOLVERS, ridge=[None, 0, 5, (0.5, 8)])
def test_linear_planes_solve_the_primal(loss, solver, ridge):
    (X, y), weight = sample(), weights(40)
    model = TwinSVC(c1=0.3, c2=2, ridge=ridge, loss=loss, solver=solver, tol=1e-9).fit(X, y, weight)
    default = np.cov(X.T, aweights=weight, ddof=0).diagonal() * 3**2 / 20 * weight.mean()
    assert_primal(model, X, X, y, weight, default if ridge is None else ridge)
    assert_allclose(X @ model.coef_.T + model.intercept_, model.plane_values(X))


@every_loss
@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
@pytest.mark.parametrize(("ridge", "max_basis"), [(None, None), (0.1, 1000), (None, 9)])
def test_kernel_planes_solve_the_primal_on_their_basis(loss, kernel, ridge, max_basis):
    (X, y), weight = sample(), weights(40)
    model = TwinSVC(kernel=kernel, c1=0.3, c2=2, ridge=ridge, loss=loss, max_basis=max_basis)
    basis = model.set_params(tol=1e-9).fit(X, y, weight).support_
    assert len(basis) == min(max_basis or 40, 40)
    # The basis rows of a class stand for all of its weight.
    share = np.bincount(y, weight) / np.bincount(y[basis], weight[basis])
    F = plain_kernel(kernel, X, X[basis], model.gamma_) * np.sqrt(weight * share[y])[basis]
    assert_primal(model, X, F, y, weight, ridge or 1)


@every_loss
@pytest.mark.parametrize("store", [np.asarray, widen])
def test_with_more_columns_than_rows_the_planes_solve_the_primal_in_the_rows_span(loss, store):
    X, y = sample(n=20, d=2100)
    model = TwinSVC(ridge=300, loss=loss, tol=1e-9).fit(store(X), y)
    assert_primal(model, store(X), np.linalg.qr(X.T, mode="r").T, y, np.ones(20), ridge=300)


@pytest.mark.parametrize("d", [100, 2100])
def test_with_more_columns_than_rows_and_no_ridge_each_plane_holds_its_class(d):
    X, y = sample(n=20, d=d)
    f = TwinSVC(ridge=0).fit(X, y).plane_values(X)
    assert_allclose(f[np.arange(20), y], 0, atol=1e-3)
    assert f[y == 1, 0].max() <= -0.999 and f[y == 0, 1].min() >= 0.999


def test_many_rows_solve_the_primal_too():
    X, y = sample(n=1200)
    model = TwinSVC(solver="blocks", ridge=0, tol=1e-9).fit(X, y)
    assert_primal(model, X, X, y, np.ones(1200), ridge=0)


@pytest.mark.parametrize("k", [0, 1])
def test_the_multipliers_are_feasible_and_close_the_gap(k):
    (X, y), weight, c = sample(), weights(40), [0.3, 2]
    model = TwinSVC(c1=c[0], c2=c[1], ridge=0, tol=1e-9).fit(X, y, weight)
    alpha = model.multipliers_[k]
    assert_allclose(alpha[model.support_], np.abs(model.dual_coef_[k]))
    assert np.all(alpha >= 0) and np.all(alpha <= c[k] * weight * (y != k))
    f = model.plane_values(X)[:, k] * (1 - 2 * k)
    pull = weight * f * (y == k) + alpha
    assert_allclose(pull @ np.column_stack([X, np.ones(40)]), 0, atol=1e-6)
    primal = weight @ np.where(y == k, f**2 / 2, c[k] * np.maximum(0, 1 + f))
    assert -model.certificates_[k].objective == approx(primal)


@every_loss
def test_the_units_of_a_column_do_not_change_the_linear_planes(loss):
    (X, y), units = sample(), [1e-8, 1, 1e8]
    model, other = (TwinSVC(loss=loss, tol=1e-9).fit(rows, y) for rows in (X, X * units))
    assert_allclose(other.plane_values(X * units), model.plane_values(X), atol=1e-6)


def test_a_small_basis_still_holds_a_rare_class():
    X, _ = sample(n=200)
    y = (X[:, 0] > np.sort(X[:, 0])[-4]).astype(int)
    assert TwinSVC(kernel="rbf", max_basis=10).fit(X, y).n_support_.tolist() == [7, 3]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_distance_rule_divides_each_plane_by_the_length_of_its_w(kernel):
    X, y = sample()
    model = TwinSVC(kernel=kernel, c2=20, rule="distance").fit(X, y)
    if kernel == "linear":
        lengths = np.linalg.norm(model.coef_, axis=1)
    else:
        K = plain_kernel(kernel, X[model.support_], X[model.support_], model.gamma_)
        lengths = np.sqrt(np.diag(model.dual_coef_ @ K @ model.dual_coef_.T))
    distances = np.abs(model.plane_values(X)) / lengths
    assert_allclose(model.decision_function(X), distances[:, 0] - distances[:, 1])
    assert_allclose(model.predict(X), distances.argmin(axis=1))
    by_value = TwinSVC(kernel=kernel, c2=20).fit(X, y)
    assert_allclose(by_value.plane_values(X), model.plane_values(X))
    assert np.abs(by_value.decision_function(X) - model.decision_function(X)).max() > 0.1


@pytest.mark.parametrize("k", [0, 1])
def test_the_multipliers_of_a_kernel_model_give_its_planes(k):
    X, y = sample()
    X, y = np.vstack([X, X[:5], X[:1]]), np.append(y, [*y[:5], y[0]])
    weight = np.append(np.ones(45), 0)  # Five copies, and a row that is absent.
    model = TwinSVC(kernel="rbf", c1=0.3, c2=0.3, ridge=2, tol=1e-9).fit(X, y, weight)
    alpha, f = model.multipliers_[k], model.plane_values(X)[:, k] * (1 - 2 * k)
    assert np.all((alpha >= 0) & (alpha <= 0.3 * weight * (y != k)))
    K = plain_kernel("rbf", X[:45], X[:45], model.gamma_)
    copies = (X[:45, None] == X[model.support_]).all(axis=2)  # They share one coefficient.
    u = copies / copies.sum(axis=0) @ model.dual_coef_[k] * (1 - 2 * k)
    assert_allclose((f * (y == k) + alpha)[:45] @ K + 2 * u, 0, atol=1e-6)


def test_twin_planes_follow_two_crossed_lines_which_no_single_plane_can_part():
    g, y = np.random.default_rng(0), np.arange(200) % 2
    t = g.uniform(-2, 3, 200)
    X = np.c_[t, t * (1 - 2 * y)] + 0.05 * g.normal(size=(200, 2))
    assert TwinSVC(c1=0.01, c2=0.01, ridge=0, rule="distance").fit(X, y).score(X, y) > 0.95
    assert SVC(kernel="linear").fit(X, y).score(X, y) < 0.8
