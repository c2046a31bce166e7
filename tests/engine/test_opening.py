"""The opening only saves time: it must finish easy problems on few rows, and hand on the others."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, solve_qp
from minisvm.engine.solvers.blocks import opening
from minisvm.kernels import rbf
from minisvm.qp.certificate import kkt_violation
from minisvm.qp.smo import smo

from ..qp.points import assert_sound, bowl, point_at
from ..qp.strategies import svm_dual
from ..qp.watched import Watched


def two_clouds(n, d, distance):
    y = np.repeat([1.0, -1.0], n // 2)
    return np.random.default_rng(0).normal(size=(n, d)) + distance / 2 / d**0.5 * y[:, None], y


def start(distance):
    X, y = two_clouds(1000, 5, distance)
    return point_at(0 * y, rbf(X, X, 0.1), -y, np.minimum(10 * y, 0), np.maximum(10 * y, 0), [1000])


def never(point, tol):
    raise AssertionError("the opening should have been enough")


def test_it_finds_what_plain_smo_finds_in_one_step_on_few_rows():
    point, plain = start(8), start(8)
    counted = Watched(point.qp.Q.array, [])
    trial = replace(point, qp=replace(point.qp, Q=counted))
    assert len(list(opening(never, 256, trial, 1e-8))) == 1 < len(list(smo(plain, 1e-8)))
    assert kkt_violation(point) <= 1e-8 and len(counted.log) < 150
    assert_allclose(point.x, plain.x, atol=1e-5)
    assert_sound(point)


@pytest.mark.parametrize("few", [20, 100])
def test_where_many_variables_move_the_next_solver_gets_a_sound_and_better_point(few):
    point = start(1)
    next(smo(point, 1e-3))

    def then(handed, tol):
        assert_sound(handed)
        assert handed.objective() < 0 and few / 2 < np.count_nonzero(handed.x) <= few + 3
        yield "next"

    assert list(opening(then, few, point, 1e-3))[1:] == ["next"]


def test_a_start_that_has_many_variables_in_use_goes_straight_to_the_next_solver():
    assert list(opening(lambda point, tol: iter(["next"]), 30, bowl(30), 1e-3)) == ["next"]


def test_classes_that_lie_well_apart_on_many_columns_are_fitted_in_one_step():
    X, y = two_clouds(1000, 100, 16)
    model, plain = (SVC(kernel="linear", solver=s, tol=1e-4).fit(X, y) for s in ("auto", "smo"))
    assert model.n_iter_.tolist() == [1] and model.certificates_[0].optimal
    assert_allclose(model.decision_function(X), plain.decision_function(X), atol=5e-3)


def test_a_start_from_smo_spares_the_active_set_most_of_its_steps():
    """With a tol of the user's, the active set works alone."""
    started, alone = solve_qp(*svm_dual(600)), solve_qp(*svm_dual(600), tol=1e-10)
    assert started.certificate.optimal and 3 * started.n_iter < alone.n_iter
    assert_allclose(started.certificate.objective, alone.certificate.objective, rtol=1e-12)
