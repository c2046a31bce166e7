"""Inputs on which well-known SVM tools go wrong, at default settings where a case allows."""

import _thread
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC

from ..qp.kkt import SOLVERS
from .common import (
    assert_same,
    every_classic,
    every_classifier,
    every_model,
    every_regressor,
    output,
    sample,
)
from .extended import assert_optimal_if_it_says_so

r = np.random.RandomState(0)
X = r.randn(100, 2)
y = (X[:, 0] + 0.5 * r.randn(100) > 0) * 1
W, B = np.array([2.037468, -0.264319]), -0.354831  # The linear SVC of X, y, by another QP solver.
x, t = np.arange(6.0)[:, None], [0, 0, 0, 1, 1, 1]
every_solver = pytest.mark.parametrize("solver", ["auto", *SOLVERS])
both_tols = pytest.mark.parametrize(("tol", "rtol"), [(1e-3, 5e-3), (1e-8, 1e-5)])


@both_tols
def test_an_unscaled_column_gets_a_small_coefficient(tol, rtol):
    model = SVC(kernel="linear", tol=tol).fit(X * [1, 1e5], y)
    assert_allclose(model.coef_[0], W / [1, 1e5], rtol)
    assert model.intercept_[0] == approx(B, rel=rtol)
    assert model.score(X * [1, 1e5], y) == 0.89


@pytest.mark.parametrize("unit", [1e5, 1e7])
def test_on_unscaled_data_the_gap_is_that_of_the_plane_that_is_returned(unit):
    rows = X * [1, unit]
    model = SVC(kernel="linear").fit(rows, y)
    w, (proof,) = model.coef_[0], model.certificates_
    primal = w @ w / 2 + np.maximum(0, 1 - (2 * y - 1) * model.decision_function(rows)).sum()
    # Rounding blurs both figures here, so ask for the relative gap that certifies in its place.
    assert proof.duality_gap == approx(primal + proof.objective, abs=1e-6 * primal)


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR, TwinSVC])
@pytest.mark.parametrize("unit", [1e5, 1e7])
def test_every_linear_model_takes_an_unscaled_column(Model, unit):
    # From a unit of 1000 on, the column's coefficient is as good as free of its penalty.
    expected = Model(kernel="linear", tol=1e-6).fit(X * [1, 1e3], y)
    model = Model(kernel="linear").fit(X * [1, unit], y)
    assert_same(model, expected, X * [1, unit], X * [1, 1e3], atol=1e-2)


@pytest.mark.parametrize("unit", [1e5, 1e7, 1e8])
def test_a_nu_svc_on_an_unscaled_column_does_not_depend_on_luck_in_rounding(unit):
    for seed in range(20, 32):
        rng = np.random.RandomState(seed)
        rows = rng.randn(100, 2)
        labels = rows[:, 0] + 0.5 * rng.randn(100) > 0
        expected = NuSVC(kernel="linear", tol=1e-6).fit(rows * [1, 1e3], labels)
        model = NuSVC(kernel="linear").fit(rows * [1, unit], labels)
        assert_same(model, expected, rows * [1, unit], rows * [1, 1e3], atol=1e-2)


@both_tols
@every_solver
@pytest.mark.parametrize("shift", [1e3, 1e4])
def test_a_shift_moves_only_the_intercept(shift, solver, tol, rtol):
    model = SVC(kernel="linear", solver=solver, tol=tol).fit(X + shift, y)
    assert_allclose(model.coef_[0], W, rtol)
    assert model.score(X + shift, y) == 0.89


@every_solver
def test_the_intercept_is_not_penalised(solver):
    model = SVC(kernel="linear", solver=solver).fit([[100], [101], [103], [104]], [0, 0, 1, 1])
    assert (model.coef_[0, 0], model.intercept_[0]) == approx((1, -102), rel=1e-3)


def test_the_default_gamma_ignores_a_shift():
    model = SVC().fit(X + np.array([0, 1000]), y)
    assert model.gamma_ == approx(0.4816, abs=1e-4)
    assert model.score(X + np.array([0, 1000]), y) == 0.9


@pytest.mark.parametrize(
    ("Model", "unit", "degree"),
    [(Model, 100, 3) for Model in (SVC, NuSVC, SVR, NuSVR, TwinSVC)]
    + [(Model, 1000, 10) for Model in (SVC, SVR, TwinSVC)],
)
def test_a_huge_polynomial_kernel_is_solved(Model, unit, degree):
    model = Model(kernel="poly", gamma=1, degree=degree).fit(X * unit, y)
    assert all(certificate.optimal for certificate in model.certificates_)
    if Model is not TwinSVC:
        assert_optimal_if_it_says_so(model, X * unit, y)


@every_model
def test_a_kernel_that_overflows_is_named(Model):
    with pytest.raises(ValueError, match="poly kernel overflows"):
        Model(kernel="poly", gamma=1, degree=60).fit(X * 1000, y)
    with pytest.raises(ValueError, match="poly kernel overflows on row 1"):
        output(Model(kernel="poly", coef0=1).fit(X, y), [[0, 0], [1e200, 1]])


@pytest.mark.parametrize("solver", SOLVERS)
def test_ctrl_c_stops_a_long_fit_within_a_second_and_leaves_no_model(solver, request):
    # A shell that runs the tests in the background has told them to ignore Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    rows, labels = sample(n=700, d=8)
    model, began = SVC(C=1e4, gamma=0.01, solver=solver, tol=1e-9), []
    ctrl_c = threading.Thread(target=_thread.interrupt_main)

    def press_once(progress):
        if not began:
            began.append(time.monotonic())
            ctrl_c.start()

    with pytest.raises(KeyboardInterrupt):
        model.fit(rows, labels, callback=press_once)
    assert time.monotonic() - began[0] < 1
    assert vars(model) == model.get_params()


@every_model
@pytest.mark.parametrize("verbose", [False, True])
def test_verbose_prints_progress_that_python_can_capture(Model, verbose, capsys):
    Model(kernel="linear", verbose=verbose).fit(np.add(X, [3, 0]) * [1, 1e5], y)
    printed = capsys.readouterr().out
    assert ("iteration 1: objective" in printed and "KKT violation" in printed) == verbose
    assert bool(printed) == verbose


@pytest.mark.parametrize(
    "model", [SVC(), SVC(probability=True), TwinSVC(kernel="rbf", max_basis=9), SVR()], ids=repr
)
def test_the_global_random_generator_is_left_alone(model):
    np.random.seed(0)
    model.fit(X, y)
    assert np.random.rand() == approx(0.548814, abs=1e-6)


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 2, 2], [2, 2, 1, 1, 0, 0], [1, 1, 0, 0, 2, 2]])
def test_a_tied_vote_goes_by_the_margins_not_the_names(labels):
    rows = [[0, 0], [0, 3], [4, 0], [5, 2], [1, 5], [4, 4]]
    model = SVC(kernel="linear", C=100).fit(rows, labels)
    assert model.decision_function([[2.3, 2.4]]).round().tolist() == [[1, 1, 1]]
    assert model.predict([[2.3, 2.4]]) == labels[0]


def test_zero_weights_do_not_shift_support():
    model = SVC(kernel="linear", C=10).fit(x, t, [0, 0, 1, 1, 1, 1])
    assert model.support_.tolist() == [2, 3]
    assert_array_equal(model.support_vectors_, x[[2, 3]])
    assert (model.coef_[0, 0], model.intercept_[0]) == approx((2, -5), rel=1e-3)


@pytest.mark.parametrize("model", [SVC(kernel="linear", C=10), NuSVC(kernel="linear"), TwinSVC()])
def test_a_class_with_no_weight_is_absent(model):
    model.fit(x, [0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1])
    assert model.predict(x).tolist() == [1, 1, 1, 1, 2, 2]


@every_classifier
@pytest.mark.parametrize("params", [{}, {"gamma": "scale"}, {"class_weight": "balanced"}])
def test_weights_equal_copies_through_every_default(Model, params):
    k, params = 1 + np.arange(100) % 3, {"kernel": "rbf", "tol": 1e-10, **params}
    copied = Model(**params).fit(X.repeat(k, 0), y.repeat(k))
    assert_same(Model(**params).fit(X, y, k), copied, X, atol=1e-7)


def test_nu_svc_obeys_class_weights():
    model = NuSVC(nu=0.3, class_weight={0: 1, 1: 2}).fit(X, y)
    assert_same(model, NuSVC(nu=0.3).fit(X, y, 1 + y), X)
    assert np.abs(output(model, X) - output(NuSVC(nu=0.3).fit(X, y), X)).max() > 0.5


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.arange(100) < 10, r"False and True.* at most 0\.2,"),
        (np.repeat(list("abcd"), [25, 10, 40, 25]), r"'b' and 'c'.* at most 0\.4,"),
    ],
)
def test_an_infeasible_nu_is_refused_before_any_kernel_call(labels, message):
    with pytest.raises(ValueError, match=message):
        NuSVC(kernel=lambda A, B: pytest.fail("the kernel was called")).fit(X, labels)


@every_solver
def test_nu_of_1_gives_the_limit(solver):
    model = NuSVC(kernel="linear", nu=1, solver=solver).fit(x, t)
    assert (model.coef_[0, 0], model.intercept_[0]) == approx((0.4, -1))
    assert OneClassSVM(nu=1, gamma=0.5, solver=solver).fit(X).offset_[0] == approx(47.25622)
    assert_same(NuSVR(nu=1, solver=solver).fit(X, y), SVR(epsilon=0).fit(X, y), X, atol=5e-3)


@pytest.mark.parametrize(
    ("nu", "solver"),
    [(0.01, name) for name in SOLVERS] + [(0.01, "auto"), (0.25, "auto"), (0.2537, "auto")],
)
def test_a_nu_that_leaves_no_margin_is_refused(nu, solver):
    with pytest.raises(ValueError, match="raise nu"):
        NuSVC(kernel="linear", nu=nu, solver=solver).fit(X, y)


def test_a_nu_that_leaves_a_thin_margin_is_solved_at_the_default_tol():
    model, exact = (NuSVC(kernel="linear", nu=0.254, tol=tol).fit(X, y) for tol in (1e-3, 1e-8))
    assert_same(model, exact, X, atol=1e-2)
    assert model.score(X, y) >= 0.88


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("nu", [0.001, 0.01, 0.1])
def test_one_class_flags_at_most_nu_of_its_training_rows(nu, solver):
    assert (OneClassSVM(nu=nu, solver=solver).fit_predict(X) == -1).sum() <= nu * 100


@every_classic
def test_a_callable_kernel_predicts_from_the_support_vectors_alone(Model):
    seen = []
    model = Model(kernel=lambda A, B: seen.append(B) or (A + 3) @ (B + 3).T).fit(X, y)
    seen.clear()
    output(model, X[:1])
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert_array_equal(np.vstack(seen), model.support_vectors_)


@pytest.mark.parametrize("cache_size", [1e-9, 4096, 1e30, np.inf])
@pytest.mark.parametrize("data", [(X, y), sample(n=520)], ids=["small", "cached"])
def test_any_cache_size_gives_the_same_model(data, cache_size):
    model, usual = (SVC(solver="smo", cache_size=size).fit(*data) for size in (cache_size, 200))
    assert_same(model, usual, data[0], atol=5e-3)


@every_solver
def test_a_hard_margin_is_found_or_said_not_to_exist(solver):
    model = SVC(kernel="linear", C=np.inf, solver=solver).fit(x, t)
    assert (model.coef_[0, 0], model.intercept_[0]) == approx((2, -5), rel=1e-3)
    with pytest.raises(ValueError, match="no hard margin exists"):
        model.fit(x[:3], [0, 1, 0])


@pytest.mark.parametrize(
    ("model", "rows", "labels"),
    [
        (SVC(kernel="linear"), X, y),
        (SVC(kernel="linear"), *sample(n=900)),
        (SVC(kernel="poly", degree=2, coef0=1), X, y),
        (SVC(), x[[0, 1, 1]], [0, 0, 1]),
        (SVR(kernel="linear"), X, y),
        (SVR(), x[[0, 1, 1]], [0, 0, 1]),
    ],
)
def test_an_infinite_C_is_refused_whenever_no_exact_fit_exists(model, rows, labels):
    with pytest.raises(ValueError, match="C must be finite"):
        model.set_params(C=np.inf).fit(rows, labels)


@pytest.mark.parametrize("names", [(0, 1), (-1, 1), ("no", "yes")])
def test_the_twin_svm_takes_any_labels(names):
    labels = np.take(names, t)
    assert_array_equal(TwinSVC().fit(x, labels).predict(x), labels)
    model = TwinSVC(ridge=0).fit(x, labels)
    assert_allclose(-model.intercept_ / model.coef_[:, 0], [2 / 3, 13 / 3], rtol=1e-3)


@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize("extra", [x, np.c_[x, np.ones(6)], np.c_[0 * x, 0.1 + 0 * x]])
def test_repeated_and_constant_columns_do_not_change_the_twin_planes(extra, loss):
    model, rows = TwinSVC(loss=loss), np.c_[x, extra]
    assert model.fit(rows, t).predict(rows).tolist() == t
    assert model.set_params(ridge=0).fit(rows, t).predict(rows).tolist() == t
    assert_same(model, TwinSVC(loss=loss, ridge=0).fit(x, t), rows, x, atol=1e-3)


@every_regressor
def test_tiny_targets_are_fitted_under_the_default_C(Model):
    rows, targets = sample(Model)
    model = SVR(epsilon=1e-5) if Model is SVR else NuSVR()
    assert model.fit(rows, 1e-4 * targets).score(rows, 1e-4 * targets) > 0.99


@every_classic
def test_tiny_features_are_fitted_as_well_as_any(Model):
    rows, truth = sample(Model, n=100)
    model, exact = (Model(kernel="linear", tol=tol).fit(1e-4 * rows, truth) for tol in (1e-3, 1e-9))
    assert_allclose(model.coef_, exact.coef_, atol=0.02 * np.abs(exact.coef_).max())


@pytest.mark.parametrize("Model", [SVC, SVR, NuSVR, OneClassSVM, TwinSVC])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_rows_that_are_all_the_same_give_the_majoritys_answer(Model, kernel):
    rows = np.full((5, 2), 0.1)
    assert_allclose(Model(kernel=kernel).fit(rows, [1, 1, 1, 1, 0]).predict(rows), 1, atol=0.11)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("solver", ["auto", "smo"])
def test_tanh_does_not_hide_a_product_that_overflows(solver):
    X = np.random.default_rng(0).normal(size=(600, 3))
    model = SVC(kernel="sigmoid", gamma=1, solver=solver)
    model.fit(X * 1e30, X[:, 0] > 0)  # Its products are beyond float32.
    alpha, rows = model.dual_coef_[0], X[model.support_]
    objective = alpha @ np.sign(rows @ rows.T) @ alpha / 2 - np.abs(alpha).sum()
    assert model.certificates_[0].objective == pytest.approx(objective)
    with pytest.raises(ValueError, match="sigmoid kernel overflows"):
        model.fit(X * 1e160, X[:, 0] > 0)


@pytest.mark.parametrize("nudge", range(12))
def test_a_huge_polynomial_kernel_does_not_depend_on_luck_in_rounding(nudge):
    model = SVR(kernel="poly", gamma=1, degree=10).fit(X * 1000 * (1 + nudge * 1e-9), y)
    assert model.certificates_[0].optimal
