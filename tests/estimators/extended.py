"""A check of any model that says "optimal", in extended precision, from its public attributes.

It uses the kernels' formulas and the data, and none of the package's code. Each constraint of the
primal has a slack and a multiplier alpha, between 0 and a bound. At the optimum, alpha > 0 only
where slack <= 0, and alpha < bound only where slack >= 0.
"""

from itertools import combinations

import numpy as np

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR

from ..kernels.plain import plain_kernel

LONG = np.longdouble
EPS = float(np.finfo(float).eps)


def assert_optimal_if_it_says_so(model, X, y, weight=None):
    """Returns whether it says so."""
    if not all(certificate.converged for certificate in model.certificates_):
        return False
    X, y = np.asarray(X, float), np.asarray(y)
    weight = np.ones(len(X)) if weight is None else np.asarray(weight, float)
    for certificate in model.certificates_:
        assert (
            certificate.kkt_violation + certificate.rounding_error <= certificate.tol <= model.tol
        )
    twin = isinstance(model, (TwinSVC, TwinSVR))
    (check_twin if twin else check_classic)(model, X, y, weight)
    return True


def assert_conditions(model, alpha, bound, slack):
    assert np.all(alpha >= 0) and np.all(alpha <= bound * (1 + 4 * EPS))
    assert np.all(slack[alpha > 0] <= model.tol)
    assert np.all(slack[alpha < bound * (1 - 1e-12)] >= -model.tol)


def machines(model, X, y):
    """For each machine: its rows, their signs, their coefficients, and its own outputs on them."""
    table = np.zeros((len(model.dual_coef_), len(X)))
    table[:, model.support_] = model.dual_coef_
    if not hasattr(model, "classes_"):
        f = model.decision_function(X) if isinstance(model, OneClassSVM) else model.predict(X)
        yield np.arange(len(X)), None, table[0], f
        return
    k = len(model.classes_)
    f = model.set_params(decision_function_shape="ovo").decision_function(X).reshape(len(X), -1)
    for column, (i, j) in enumerate(combinations(range(k), 2)):
        rows = np.flatnonzero(np.isin(y, model.classes_[[i, j]]))
        earlier = y[rows] == model.classes_[i]
        coef = np.where(earlier, table[j - 1, rows], table[i, rows])
        yield rows, np.where(earlier == (k > 2), 1, -1), coef, f[rows, column]


def check_classic(model, X, y, weight):
    for (rows, sign, coef, f), b in zip(machines(model, X, y), model.intercept_):
        A, w = X[rows].astype(LONG), weight[rows]
        K = plain_kernel(model.kernel, A, A, LONG(model.gamma_), model.degree, LONG(model.coef0))
        literal = K @ coef.astype(LONG) + b
        # A float64 coefficient has only so many digits. Where its last ones show in the sum, the
        # model predicts from w, and the sum must agree with that as far as they allow.
        blur = 100 * EPS * (np.abs(K) @ np.abs(coef)).max()
        assert np.abs(literal - f).max() <= blur + 4 * EPS * abs(b) + model.tol / 1000
        for values in [f] + [literal] * bool(blur < model.tol / 100):
            assert_conditions(
                model, *CONDITIONS[type(model)](model, y[rows], sign, w, coef, values)
            )


def assert_sum(values, total):
    assert abs(values.astype(LONG).sum() - total) <= 1e-11 * np.abs(values).sum()


def svc(model, y, sign, weight, coef, f):
    assert_sum(coef, 0)
    return sign * coef, model.C * weight, sign * f - 1


def nu_svc(model, y, sign, weight, coef, f):
    assert_sum(coef, 0)
    C = np.abs(coef).sum() / (model.nu * weight.sum())
    alpha, bound = sign * coef, C * weight  # C is only known to rounding error here.
    return np.where(np.abs(alpha - bound) <= 1e-10 * bound, bound, alpha), bound, sign * f - 1


def one_class(model, y, sign, weight, coef, f):
    assert_sum(coef, model.nu * weight.sum())
    return coef, weight, f


def tube(model, y, sign, weight, coef, f):
    assert_sum(coef, 0)
    epsilon = model.epsilon if isinstance(model, SVR) else model.epsilon_
    if isinstance(model, NuSVR):
        total = model.C * model.nu * weight.sum()
        assert np.abs(coef).sum() <= total * (1 + 1e-10)
        if epsilon > model.tol:  # In a tube of no width, a row's two multipliers can cancel.
            assert_sum(np.abs(coef), total)
    alpha = np.maximum(np.append(coef, -coef), 0)
    return alpha, np.tile(model.C * weight, 2), epsilon + np.append(f - y, y - f)


CONDITIONS = {SVC: svc, NuSVC: nu_svc, OneClassSVM: one_class, SVR: tube, NuSVR: tube}


def check_twin(model, X, y, weight):
    """Two classes or regression. Also stationarity in b, which has no ridge."""
    f = model.plane_values(X)
    if model.kernel == "linear":
        J, coef = X.astype(LONG), model.coef_
    else:
        A, B = X.astype(LONG), X[model.support_].astype(LONG)
        J = plain_kernel(model.kernel, A, B, LONG(model.gamma_), model.degree, LONG(model.coef0))
        coef = model.dual_coef_
    literal = J @ coef.T.astype(LONG) + model.intercept_
    assert np.abs(literal - f).max() <= model.tol / 2
    for k, (c, side) in enumerate([(model.c1, 1), (model.c2, -1)]):
        alpha, g = model.multipliers_[k], side * f[:, k]
        if isinstance(model, TwinSVR):
            rows, residual = np.full(len(y), True), g - side * y
            slack, pull = model.epsilon - residual, weight * residual
        else:
            rows = y != model.classes_[k]
            slack, pull = -1 - g, weight * g * ~rows
        assert not alpha[~rows].any()
        assert_conditions(model, alpha[rows], c * weight[rows], slack[rows])
        assert abs(pull.sum() + alpha.sum()) <= model.tol * (weight.sum() + alpha.sum())
