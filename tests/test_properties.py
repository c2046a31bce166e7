"""What is true of every SVM's answer, tested on random problems. `make test` runs these first.

Every model's primal is a convex function of f, plus a cost for each constraint that f breaks. So
each constraint has a slack, which is negative if it is broken, and a multiplier between 0 and that
cost. This file works those out from the data and the trained f, and trusts nothing else.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from minisvm.kernels import linear, polynomial, rbf

from .qp.strategies import fewer_examples

TOL = 1e-6
KERNELS = [linear, partial(rbf, gamma=0.5), partial(polynomial, degree=2, gamma=0.05, coef0=1)]


class Data(NamedTuple):
    X: np.ndarray
    labels: np.ndarray  # +1 or -1.
    targets: np.ndarray
    kernel: object
    C: float
    solver: str


@st.composite
def data(draw):
    """Two classes that overlap a little. Some rows are repeated, and one has both labels."""
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n = 2 * draw(st.integers(5, 12))
    labels = np.resize([1.0, -1.0], n)
    X = random.normal(size=(n, 2)) + np.column_stack([np.full(n, 4), 1.5 * labels])
    if draw(st.booleans()):
        X[1], X[2] = X[0], X[0]
    targets = np.sin(X[:, 0]) + 0.3 * random.normal(size=n)
    kernel, C = draw(st.sampled_from(KERNELS)), draw(st.sampled_from([1.0, 0.01, 10.0]))
    return Data(X, labels, targets, kernel, C, draw(st.sampled_from(["smo", "active-set"])))


class Answer(NamedTuple):
    f: object
    slack: np.ndarray
    multiplier: np.ndarray
    cost: float
    sums: list  # Pairs of a sum of multipliers, and what the dual says that it must be.


def svc(textbook, X, y, _, kernel, C, solver):
    f = textbook.svc(X, y, kernel, C, solver, TOL)
    return Answer(f, y * f(X) - 1, y * f.multipliers, C, [(f.alpha.sum(), 0)])


def nu_svc(textbook, X, y, _, kernel, C, solver):
    """It is the C-SVC for which sum(|alpha|) = nu n C."""
    f = textbook.nu_svc(X, y, kernel, 0.8, solver, TOL)
    C = np.abs(f.alpha).sum() / (0.8 * len(X))
    return Answer(f, y * f(X) - 1, y * f.multipliers, C, [(f.alpha.sum(), 0)])


def tube(f, X, y, C, sums):
    """Each row has two constraints: f - y <= epsilon, and y - f <= epsilon."""
    slack = f.width + np.append(f(X) - y, y - f(X))
    multiplier = np.append(f.multipliers, -f.multipliers).clip(min=0)
    return Answer(f, slack, multiplier, C, [(f.alpha.sum(), 0), *sums])


def svr(textbook, X, _, y, kernel, C, solver):
    return tube(textbook.svr(X, y, kernel, C, 0.1, solver, TOL), X, y, C, [])


def nu_svr(textbook, X, _, y, kernel, C, solver):
    f = textbook.nu_svr(X, y, kernel, C, 0.3, solver, TOL)
    return tube(f, X, y, C, [(np.abs(f.alpha).sum(), 0.3 * len(X) * C)] if f.width > TOL else [])


def one_class(textbook, X, _, __, kernel, C, solver):
    f = textbook.one_class(X, kernel, 0.7, solver, TOL)
    return Answer(f, f(X), f.multipliers, 1, [(f.alpha.sum(), 0.7 * len(X))])


def twin_svm(textbook, X, y, _, kernel, C, solver):
    """The plane of the class -1. With a ridge of 1, the primal's gradient in w and b must be 0."""
    f, _ = textbook.twin_svm(X, y, kernel, C, 1.0, solver, TOL)
    own, other = X[y < 0], X[y > 0]
    in_w = f(own) @ kernel(own, f.rows) + f.multipliers @ kernel(other, f.rows) + f.alpha
    in_b = f(own).sum() + f.multipliers.sum()
    return Answer(f, -1 - f(other), f.multipliers, C, [(in_w, 0), (in_b, 0)])


every_model = pytest.mark.parametrize("model", [svc, nu_svc, svr, nu_svr, one_class, twin_svm])


@every_model
@fewer_examples
@given(data())
def test_dual_feasibility(reference, model, data):
    """Each multiplier lies between 0 and its cost, and they add up as the dual demands."""
    _, _, multiplier, cost, sums = model(reference, *data)
    assert multiplier.min() >= 0 and multiplier.max() <= cost * (1 + 1e-12)
    for total, demanded in sums:
        assert total == approx(demanded, abs=1e-7 * cost)


@every_model
@fewer_examples
@given(data())
def test_kkt_conditions(reference, model, data):
    """A constraint with room to spare has no multiplier, and one that is broken has a full one."""
    f, slack, multiplier, cost, _ = model(reference, *data)
    assert f.certificate.optimal
    assert np.all(multiplier[slack > TOL] == 0)
    assert multiplier[slack < -TOL] == approx(cost, rel=1e-12)


@every_model
@fewer_examples
@given(data())
def test_duality_gap(reference, model, data):
    """The primal objective is above the dual's by next to nothing, as the certificate says."""
    f, slack, multiplier, cost, _ = model(reference, *data)
    primal_less_dual = multiplier @ slack + cost * np.maximum(-slack, 0).sum()
    most = TOL * cost * len(slack)
    assert -1e-9 * cost <= primal_less_dual <= most
    assert 0 <= f.certificate.duality_gap <= most


@every_model
@fewer_examples
@given(data())
def test_agreement_between_solvers(reference, model, data):
    """The optimum is one number, so each solver is within its own gap of the other's."""
    solvers = ["smo", "active-set"]
    smo, exact = (model(reference, *data._replace(solver=name)).f for name in solvers)
    if model is not nu_svc:  # Its objective is divided by the margin that each solver found.
        excess = smo.certificate.objective - exact.certificate.objective
        assert -exact.certificate.duality_gap - 1e-9 <= excess <= smo.certificate.duality_gap + 1e-9
    assert smo(data.X) - smo.b == approx(exact(data.X) - exact.b, abs=1e-3)  # b may not be unique.
