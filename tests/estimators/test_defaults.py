"""Ordinary data on which a default could give a wrong model in silence."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, NuSVC, OneClassSVM, TwinSVC, TwinSVR, load, save

from ..kernels.plain import widen
from .common import blobs, output
from .test_hard_cases import X, y

dense_and_sparse = pytest.mark.parametrize("store", [np.asarray, widen])


def test_the_linear_twin_svm_matches_an_svc_on_few_rows_of_digits():
    rows, labels = pytest.importorskip("sklearn.datasets").load_digits(return_X_y=True)
    twin, svc = (
        model.fit(rows[:450], labels[:450]).score(rows[450:], labels[450:])
        for model in (TwinSVC(), SVC(kernel="linear"))
    )
    assert twin > svc - 0.02 > 0.9


@pytest.mark.parametrize("d", [30, 100, 2500])
@pytest.mark.parametrize("weight", [1, 0.01])
def test_the_linear_twin_svm_does_not_memorise_few_rows(d, weight):
    g, labels = np.random.default_rng(0), np.arange(660) % 2
    rows = g.normal(size=(660, d)) + labels[:, None] * (3 / d**0.5 + 0.2)
    twin = TwinSVC().fit(rows[:60], labels[:60], np.full(60, weight))
    svc = SVC(kernel="linear").fit(rows[:60], labels[:60])
    assert twin.score(rows[60:], labels[60:]) > svc.score(rows[60:], labels[60:]) - 0.02


@pytest.mark.parametrize("Model", [SVC, NuSVC, TwinSVC, SVR, TwinSVR, OneClassSVM])
@dense_and_sparse
@pytest.mark.parametrize("unit", [1, 1e9])
def test_scale_does_not_magnify_rounding_error_in_a_constant_column(Model, store, unit):
    def trained_and_tested(column):
        model = Model(scale=True, tol=1e-6).fit(store(np.c_[X, unit * column]), y)
        return output(model, store(np.c_[X, np.full(100, 0.3 * unit + 1e-4)]))

    noisy, constant = np.tile([0.3, 0.1 + 0.2], 50), np.full(100, 0.3)
    assert_allclose(trained_and_tested(noisy), trained_and_tested(constant), atol=1e-4)


@dense_and_sparse
@pytest.mark.parametrize("constant", [0, 7])
def test_a_new_value_in_a_constant_column_is_an_outlier(store, constant, tmp_path):
    model = OneClassSVM(nu=0.05, scale=True).fit(store(np.c_[X, np.full(100, constant)]))
    save(model, tmp_path / "model")
    for each in (model, load(tmp_path / "model")):
        assert each.predict(store(np.array([[0, 0, 1000.0], [0, 0, constant]]))).tolist() == [-1, 1]


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, TwinSVC, TwinSVR])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("sparse", [False, True])
def test_coef_and_intercept_are_in_the_users_units(Model, scale, sparse):
    A = np.c_[X * [1, 50] + 700, np.ones(100)]
    rows = widen(A, 30_000) if sparse else A
    model = Model(kernel="linear", scale=scale).fit(rows, y)
    f = model.plane_values(rows) if Model in (TwinSVC, TwinSVR) else output(model, rows)[:, None]
    dense = rows.toarray() if sparse else A
    assert_allclose(dense @ model.coef_.T + model.intercept_, f, atol=1e-8)


@pytest.mark.parametrize("solver", ["auto", "active-set", "blocks"])
@pytest.mark.parametrize("kernel", ["linear", "poly"])
@pytest.mark.parametrize("unit", [1e-4, 1, 1e3])
def test_a_one_class_model_whose_w_is_zero_is_refused(solver, kernel, unit):
    with pytest.raises(ValueError, match=r"surround the origin.*w = 0"):
        OneClassSVM(kernel=kernel, solver=solver).fit(X * unit)


@pytest.mark.parametrize(
    ("kernel", "shift"), [("linear", 3), ("linear", 1e7), ("poly", 3), ("poly", 2020)]
)
def test_a_one_class_model_far_from_the_origin_flags_about_nu(kernel, shift):
    model = OneClassSVM(kernel=kernel, nu=0.105).fit(X + shift)
    assert model.certificates_[0].optimal and 9 <= (model.predict(X + shift) < 0).sum() <= 10


@pytest.mark.parametrize("unit", [1e-3, 1, 1e5])
def test_a_nu_that_leaves_no_margin_is_told_the_least_that_does(unit):
    with pytest.raises(ValueError, match=r"raise nu to at least 0\.26; got nu=0\.1"):
        NuSVC(kernel="linear", nu=0.1).fit(X * unit, y)
    assert NuSVC(kernel="linear", nu=0.26).fit(X * unit, y).score(X * unit, y) >= 0.88


def test_the_least_nu_suits_every_pair_of_classes():
    rows, labels = blobs(k=6, n=240)
    with pytest.raises(ValueError, match="raise nu to at least") as caught:
        NuSVC(kernel="linear", nu=0.02).fit(rows, labels)
    least = float(str(caught.value).split("least ")[1].split(";")[0])
    assert NuSVC(kernel="linear", nu=least).fit(rows, labels).fit_status_ == 0
    with pytest.raises(ValueError, match="no margin"):
        NuSVC(kernel="linear", nu=least - 0.02).fit(rows, labels)


def test_rows_that_are_all_equal_get_a_gamma_of_one():
    rows, new = np.ones((6, 2)), np.array([[1.0, 2.0]])
    by_default, by_hand = OneClassSVM().fit(rows), OneClassSVM(gamma=1).fit(rows)
    assert_allclose(output(by_default, new), output(by_hand, new))
