"""Bad input is refused before any long work, with the argument, the need and the value."""

import re

import numpy as np
import pytest

from minisvm import SVC, SVR, NotFittedError, NuSVC, NuSVR, OneClassSVM, TwinSVC

from ..kernels.plain import widen
from .common import every_classifier, every_model, every_regressor, sample

X, y = sample()
NAN, INF = np.nan, np.inf
BAD_PARAMETERS = {
    "C": [0, -1.0, NAN, "1", True],
    "nu": [0, 1.01, NAN],
    "epsilon": [-0.1, INF],
    "c1": [0, INF],
    "c2": [-1],
    "ridge": [-1, INF, (1, -1), (1, 2, 3)],
    "rule": ["nearest"],
    "loss": ["log"],
    "max_basis": [1, 2.5],
    "kernel": ["gaussian", None],
    "gamma": [-1, INF, "wide"],
    "degree": [-1, 2.5],
    "coef0": [NAN],
    "tol": [0, INF],
    "solver": ["libsvm"],
    "selection": ["third-order"],
    "cache_size": [0],
    "max_iter": [-2, 1.5],
    "shrinking": ["no"],
    "scale": [2],
    "warm_start": [None],
    "verbose": ["yes"],
    "probability": ["yes"],
    "break_ties": ["yes"],
    "class_weight": ["even", {0: -1}],
    "decision_function_shape": ["all"],
    "random_state": [-1, "seed"],
}


def never(A, B):
    pytest.fail("the kernel was called before the input was refused")


def spoiled(array, index, value):
    array = array.astype(float if isinstance(value, float) else object)
    array[index] = value
    return array


@every_model
def test_every_parameter_is_checked_and_named(Model):
    for name in Model().get_params():
        for value in BAD_PARAMETERS[name]:
            with pytest.raises(ValueError, match=f"^{name} must .*, got {re.escape(repr(value))}$"):
                Model(**{"kernel": never, name: value}).fit(X, y)


@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")  # NumPy before 1.24.
@pytest.mark.parametrize("Model", [SVC, SVR, OneClassSVM])
@pytest.mark.parametrize(
    ("rows", "weight", "message"),
    [
        (spoiled(X, (7, 2), NAN), None, "X must .* nan at row 7, column 2"),
        (spoiled(X, (7, 2), -INF), None, "X must .* -inf at row 7, column 2"),
        (widen(spoiled(X, (7, 1), NAN)), None, "X must .* nan at row 7, column 333333"),
        (spoiled(X, (7, 2), "seven"), None, "X must hold numbers.*seven"),
        (np.ma.masked_less(X, 0), None, "X must have no missing values"),
        ([[1, 2], [3]], None, "X must hold numbers, in rows of one length"),
        (X * 1j, None, "X must hold real numbers"),
        (X[:, 0], None, r"X must have 2 dimensions, got shape \(40,\)"),
        (X[:0], None, "X has 0 sample"),
        (X[:, :0], None, "X has 0 feature"),
        (X, spoiled(y, 2, -1.0), "sample_weight must .* -1.0 at row 2"),
        (X, spoiled(y, 2, NAN), "sample_weight must .* nan at row 2"),
        (X, spoiled(y, 2, INF), "sample_weight must .* inf at row 2"),
        (X, y[1:], r"sample_weight must have shape \(40,\), got \(39,\)"),
        (X, 0 * y, "sample_weight must .* only zeros"),
    ],
)
def test_bad_rows_and_weights_are_located(Model, rows, weight, message):
    with pytest.raises(ValueError, match=message):
        Model(kernel=never).fit(rows, y, weight)


@every_classifier
@pytest.mark.parametrize(
    ("labels", "weight", "message"),
    [
        (None, None, "y is None"),
        (y[1:], None, r"each of 40 rows, got shape \(39,\)"),
        (np.c_[y, y], None, r"got shape \(40, 2\)"),
        (spoiled(y, 3, NAN), None, "y must .* nan at row 3"),
        (spoiled(y, 3, None), None, "y must .* None at row 3"),
        (spoiled(y, 3, 0.2), None, "regression.* 0.2 at row 3"),
        (spoiled(y, 3, "cat"), None, "labels in y must be sortable"),
        (0 * y, None, r"at least 2 classes.* \[0\]"),
        (y, y, r"at least 2 classes.* \[1\]"),
    ],
)
def test_bad_labels_are_located(Model, labels, weight, message):
    with pytest.raises(ValueError, match=message):
        Model(kernel=never).fit(X, labels, weight)


@every_regressor
@pytest.mark.parametrize("value", [NAN, INF, 1e200, "cat"])
def test_bad_targets_are_named(Model, value):
    with pytest.raises(ValueError, match=f"y must .*{re.escape(str(value))}"):
        Model(kernel=never).fit(X, spoiled(y, 3, value))


@every_model
@pytest.mark.parametrize(
    ("kernel", "rows", "message"),
    [
        ("precomputed", X, r"square matrix, got shape \(40, 3\)"),
        (lambda A, B: A @ B[:1].T, X, "kernel must return a matrix of shape"),
        (lambda A, B: NAN * (A @ B.T), X, "kernel must return finite numbers"),
        ("linear", X * 1e160, "linear kernel overflows"),
        ("rbf", X * 1e160, "variance of X must be"),
    ],
)
def test_a_bad_kernel_is_named(Model, kernel, rows, message):
    with pytest.raises(ValueError, match=message):
        Model(kernel=kernel).fit(rows, y)


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (SVC(kernel="precomputed"), np.tri(40), "must be symmetric"),
        (SVC(kernel="precomputed", scale=True), np.eye(40), "scale must be False"),
        (NuSVC(class_weight={"1": 2}), X, r"class_weight must name classes among \[0, 1\]"),
        (NuSVR(C=INF), X, "C must be finite"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(model, rows, message):
    with pytest.raises(ValueError, match=message):
        model.fit(rows, y)


@pytest.mark.parametrize(
    ("model", "classes", "message"),
    [
        (TwinSVC(kernel="rbf", max_basis=None), 2, "max_basis=None needs .* GiB"),
        (SVC(solver="active-set"), 2, "at most .* variables, got 300000"),
        (SVC(), 300_000, "at most .* classes, got 300000"),
    ],
)
def test_a_problem_too_large_for_memory_is_refused_at_once(model, classes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.arange(300_000.0)[:, None], np.arange(300_000) % classes)


@every_model
def test_prediction_needs_a_fit_and_rows_like_the_training_rows(Model):
    with pytest.raises(NotFittedError, match="call fit first"):
        Model().predict(X)
    model = Model().fit(X, y)
    with pytest.raises(ValueError, match=f"X has 2 features, but {Model.__name__} is expecting 3"):
        model.predict(X[:, :2])
    with pytest.raises(ValueError, match="nan at row 7, column 2"):
        model.predict(spoiled(X, (7, 2), NAN))


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(ValueError, match="Invalid parameter 'c' for SVC"):
        SVC().set_params(c=2)


@every_classifier
@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", NAN, "a"],
        ("a", "b", np.float32(NAN), "a"),
        [b"a", b"b", NAN, b"a"],
        np.array(["2020", "2021", "NaT", "2020"], "datetime64[Y]"),
        np.ma.masked_equal([0, 1, 2, 0], 2),
    ],
    ids=["list", "tuple", "bytes", "dates", "masked"],
)
def test_a_missing_label_of_any_kind_is_located(Model, labels):
    with pytest.raises(ValueError, match=r"no missing.* at row 2"):
        Model().fit(np.eye(4), labels)


@pytest.mark.parametrize("kind", ["datetime64[s]", "timedelta64[s]", object])
def test_a_missing_time_is_located(kind):
    times = np.arange(8).reshape(4, 2).astype(kind)
    times[2, 1] = np.datetime64("NaT", "s") if kind is object else "NaT"
    with pytest.raises(ValueError, match=r"missing value.* at row 2, column 1"):
        SVC().fit(times, [0, 1, 0, 1])
    with pytest.raises(ValueError, match=r"y must .* at row 2"):
        SVR().fit(np.eye(4), times[:, 1])


def test_an_empty_column_does_not_change_the_nu_that_is_advised():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)) * 1e-3
    y = X[:, 0] + 1e-3 * rng.normal(size=60) > 0
    messages = []
    for rows in (X, np.column_stack([X, np.zeros(60)])):
        with pytest.raises(ValueError, match="no margin") as error:
            NuSVC(kernel="linear", nu=0.05).fit(rows, y)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


def test_more_classes_than_there_is_memory_for_are_refused(monkeypatch):
    monkeypatch.setattr("minisvm.estimators.checks.fits_in_memory", lambda size: size < 100_000)
    with pytest.raises(ValueError, match="dual_coef_ for 40 classes needs"):
        SVC().fit(np.arange(200.0)[:, None], np.arange(200) % 40)
