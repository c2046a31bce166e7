"""A solver or a model of one's own gets the problem that it expects, and no false certificate."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, SVR, TwinSVC
from minisvm.engine.matrices import FastDense
from minisvm.estimators.kernel_model import KernelModel
from minisvm.estimators.one_against_one import OneAgainstOne
from minisvm.estimators.regressors import Regressor
from minisvm.formulations.machine import Machine
from minisvm.qp.matrices import Dense
from minisvm.qp.problem import Problem
from minisvm.qp.smo import smo

from .common import assert_same, blobs, sample, weights


def with_copies(X, y):
    return np.vstack([X, X[:3]]), np.append(y, y[:3])


def test_a_solver_of_ones_own_sees_the_users_rows_in_order_with_the_labels_own_signs():
    X, y = with_copies(*sample())
    y, problems = 2 * y - 1, []

    def spy(point, tol):
        problems.append(point.qp)
        return smo(point, tol)

    SVC(kernel="linear", C=3, solver=spy).fit(X, y)
    assert_allclose(problems[0].Q.block(np.arange(len(X))), X @ X.T)
    assert_allclose(problems[0].p, -y)
    assert_allclose(problems[0].lower + problems[0].upper, 3 * y)


@pytest.mark.parametrize("solver", ["smo", "active-set", "auto"])
def test_so_do_the_textbooks_solvers_in_a_small_fit(solver):
    X, y = with_copies(*sample())
    rows = SVC(solver=solver).prepare(X, y).user_rows
    assert np.array_equal(rows, np.arange(len(X))) == (solver != "auto")


@dataclass(eq=False, repr=False)
class Quantile(Regressor, KernelModel):
    tau: float = 0.5

    def problem(self, K, data):
        lower, upper = (self.tau - 1) * data.weight, self.tau * data.weight
        return Problem(K, -data.y, lower, upper, ends=[len(lower)], totals=[0])

    def train(self, data, solve):
        def formulation(K):
            point, b, certificate, _ = solve(self.problem(K, data), None)
            return Machine(point.x, b[0], certificate, w=point.w)

        return data.record([data.train(formulation)])


def with_matrix(matrix, **known):
    class Changed(Quantile):
        def problem(self, K, data):
            qp = super().problem(K, data)
            return Problem(matrix(K.dense()), qp.p, qp.lower, qp.upper, qp.ends, qp.totals, **known)

    return Changed


@pytest.mark.parametrize("solver", ["auto", "smo", "active-set", "newton"])
@pytest.mark.parametrize("known", [{}, {"convexity": "indefinite"}])
@pytest.mark.parametrize(
    "matrix",
    [lambda K: Dense(K - np.eye(len(K))), lambda K: FastDense(K - 0.01 * np.eye(len(K)))],
)
def test_the_kernel_does_not_vouch_for_a_matrix_of_ones_own(matrix, known, solver):
    (certificate,) = with_matrix(matrix, **known)(solver=solver).fit(*sample(SVR)).certificates_
    assert certificate.status == "stationary" and certificate.duality_gap is None


def test_a_convex_matrix_of_ones_own_is_tested_and_optimal():
    model = with_matrix(lambda K: Dense(K + np.eye(len(K))))().fit(*sample(SVR))
    assert model.certificates_[0].optimal and model.certificates_[0].convexity == "tested"


@pytest.mark.parametrize(("kernel", "n"), [("rbf", 30), ("linear", 30), ("rbf", 120)])
def test_bounds_of_ones_own_hold_for_each_copy_of_a_row(kernel, n):
    X, y = sample(SVR, n=n)
    model = Quantile(tau=0.9, kernel=kernel).fit(X.repeat(5, axis=0), y.repeat(5))
    assert_allclose([model.dual_coef_.min(), model.dual_coef_.max()], [-0.1, 0.9])
    weighted = Quantile(tau=0.9, kernel=kernel).fit(X, y, np.full(n, 5))
    assert_allclose(np.ptp(model.predict(X) - weighted.predict(X)), 0, atol=0.02)


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("Model", [SVC, TwinSVC])
def test_weights_of_ones_own_reach_the_rows_that_they_are_for(Model, k):
    X, y = with_copies(*blobs(k))
    mine, given = weights(len(y)) ** 3, np.arange(len(y)) % 7 > 0

    class Weighted(Model):
        def train_pair(self, data, pair, solve):
            weight = pair.weight * mine[data.user_rows[pair.rows]]
            return super().train_pair(data, pair.with_weight(weight), solve)

    params = {"tol": 1e-8, **({"gamma": 0.5} if Model is SVC else {"ridge": 1})}
    assert_same(Weighted(**params).fit(X, y, given), Model(**params).fit(X, y, given * mine), X)


@dataclass(eq=False, repr=False)
class TwoPlanes(OneAgainstOne):
    """Each f is 0 on its own class's edge of a margin, so the nearer one agrees with the SVC."""

    planes: int = 2

    def train_pair(self, data, pair, solve):
        (machine,) = SVC().train_pair(data, pair, solve)
        earlier = pair.y[pair.earlier][0]
        shifts = [earlier, -earlier, 0][: self.planes]
        return [machine._replace(b=machine.b - shift) for shift in shifts]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("k", [2, 3, 5])
def test_a_model_with_two_planes_a_pair_votes_by_the_nearer(k, kernel):
    X, y = blobs(k)
    model, plain = (Model(kernel=kernel, tol=1e-8).fit(X, y) for Model in (TwoPlanes, SVC))
    assert_array_equal(model.predict(X), plain.predict(X))


@pytest.mark.parametrize("planes", [0, 3])
def test_any_other_number_of_machines_is_refused(planes):
    with pytest.raises(ValueError, match=f"train_pair must .* got {planes}"):
        TwoPlanes(planes=planes).fit(*blobs())


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_twin_svm_that_overrides_its_pairs_has_them_trained_its_own_way(kernel):
    class Swapped(TwinSVC):
        def train_pair(self, data, pair, solve):
            return super().train_pair(data, pair, solve)[::-1]

    X, y = blobs(2)
    model, plain = (Model(kernel=kernel, tol=1e-8).fit(X, y) for Model in (Swapped, TwinSVC))
    assert_array_equal(model.predict(X), 1 - plain.predict(X))


class NoIntercept(Quantile):
    def train(self, data, solve):
        def formulation(K):
            point, _, certificate, _ = solve(Problem(K, -data.y, -data.weight, data.weight), None)
            return Machine(point.x, 0.0, certificate, w=point.w)

        return data.record([data.train(formulation)])


@pytest.mark.parametrize("n", [300, 6000])
def test_a_model_with_bounds_alone_trains_on_a_basis(n):
    X, y = sample(SVR, n=n)
    model = NoIntercept(max_basis=20).fit(X, y)
    assert model.certificates_[0].optimal and len(model.support_) == 20
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize("n", [300, 6000])
@pytest.mark.parametrize("error", [ValueError("enough"), ZeroDivisionError("enough")])
def test_a_callbacks_error_is_its_own_on_a_basis(n, error):
    def callback(progress):
        raise error

    with pytest.raises(type(error), match=r"^enough$"):
        SVC(max_basis=20).fit(*sample(n=n), callback=callback)
