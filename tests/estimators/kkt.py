"""Proof that a fitted classic model is optimal, from its public attributes and the data alone.

Each constraint of the primal has a slack and a multiplier alpha, between 0 and a bound. At the
optimum, alpha > 0 only where slack <= 0, and alpha < bound only where slack >= 0.
"""

import numpy as np
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

from ..kernels.plain import plain_kernel
from .common import output


def assert_optimal(model, X, y, weight=None):
    weight = np.ones(len(X)) if weight is None else weight
    coef = np.zeros(len(X))
    coef[model.support_] = model.dual_coef_[0]
    params = model.gamma_, model.degree, model.coef0
    g = plain_kernel(model.kernel, X, X[model.support_], *params) @ model.dual_coef_[0]
    f = g + model.intercept_[0]
    assert_allclose(output(model, X), f, rtol=0, atol=1e-8 * (1 + np.abs(g).max()))

    alpha, bound, slack, linear_term = CONDITIONS[type(model)](model, y, weight, coef, f)
    tol = model.tol + 1e-9 * np.abs(g).max()
    assert np.all((alpha >= 0) & (alpha <= bound * (1 + 1e-9)))
    assert np.all(slack[alpha > 0] <= tol)
    assert np.all(slack[alpha < bound * (1 - 1e-9)] >= -tol)

    (certificate,) = model.certificates_
    assert certificate.converged and certificate.kkt_violation <= model.tol
    assert certificate.objective == approx(coef @ g / 2 + linear_term, rel=1e-7, abs=1e-9)
    if certificate.optimal and type(model) in (SVC, NuSVC, SVR):
        primal_less_dual = alpha @ slack + bound[slack < 0] @ -slack[slack < 0]
        assert certificate.duality_gap == approx(primal_less_dual, abs=1e-9 * bound.sum())


def assert_sum(values, total):
    assert abs(values.sum() - total) <= 1e-10 * np.abs(values).sum()


def svc(model, y, weight, coef, f):
    sign = np.where(y == model.classes_[1], 1, -1)
    assert_sum(coef, 0)
    return sign * coef, model.C * weight, sign * f - 1, -np.abs(coef).sum()


def nu_svc(model, y, weight, coef, f):
    C = np.abs(coef).sum() / (model.nu * weight.sum())
    sign = np.where(y == model.classes_[1], 1, -1)
    assert_sum(coef, 0)
    return sign * coef, C * weight, sign * f - 1, 0


def one_class(model, y, weight, coef, f):
    assert_sum(coef, model.nu * weight.sum())
    return coef, weight, f, 0


def tube(model, y, weight, coef, f, epsilon):
    assert_sum(coef, 0)
    alpha = np.maximum(np.append(coef, -coef), 0)
    return alpha, np.tile(model.C * weight, 2), epsilon + np.append(f - y, y - f)


def svr(model, y, weight, coef, f):
    linear_term = model.epsilon * np.abs(coef).sum() - y @ coef
    return (*tube(model, y, weight, coef, f, model.epsilon), linear_term)


def nu_svr(model, y, weight, coef, f):
    error, total = np.abs(y - f), model.C * model.nu * weight.sum()
    not_full = np.abs(coef) < model.C * weight * (1 - 1e-9)
    epsilon = (error[coef != 0].min() + error[not_full].max(initial=0)) / 2
    assert np.abs(coef).sum() <= total * (1 + 1e-10)
    if epsilon > model.tol:  # In a tube of no width, a row's two multipliers can cancel.
        assert_sum(np.abs(coef), total)
    return (*tube(model, y, weight, coef, f, epsilon), -y @ coef)


CONDITIONS = {SVC: svc, NuSVC: nu_svc, OneClassSVM: one_class, SVR: svr, NuSVR: nu_svr}
