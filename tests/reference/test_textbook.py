"""From rows to a prediction: the estimators' answers, no false certificate, and clear errors."""

import warnings
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import SVC, SVR, ConvergenceWarning, NuSVC, NuSVR, OneClassSVM, TwinSVC
from minisvm.kernels import linear, polynomial, rbf, sigmoid
from minisvm.qp.smo import smo
from minisvm.qp.solve import full_smo
from minisvm.textbook import nu_svc, nu_svr, one_against_one, one_class, svc, svr, twin_svm

from ..estimators.common import blobs, output, sample

X, TARGETS = sample(SVR, n=30)
X = X + 1  # The linear one-class model needs the origin outside the rows.
LABELS = 2.0 * sample(n=30)[1] - 1
LABELS[:3] *= -1  # So that no plane separates the classes.
NEW = sample(seed=1)[0] + 1
RBF = partial(rbf, gamma=0.5)
KERNELS = {"linear": linear, "rbf": RBF, "poly": partial(polynomial, gamma=0.5, degree=2, coef0=1)}
CLASSIC = [svc, nu_svc, svr, nu_svr, one_class]

every_classic = pytest.mark.parametrize("model", CLASSIC)
every_model = pytest.mark.parametrize("model", [*CLASSIC, twin_svm])
both_solvers = pytest.mark.parametrize("solver", ["smo", "active-set"])


def train(model, X=X, y=None, kernel=RBF, **options):
    """Any model's function; of the Twin SVM's two, the second."""
    if model is one_class:
        return model(X, kernel, **options)
    y = y if y is not None else TARGETS if model in (svr, nu_svr) else LABELS
    f = model(X, y, kernel, **options)
    return f[1] if model is twin_svm else f


def train_and_warnings(model, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        return train(model, *arguments, **options), caught


@pytest.mark.parametrize(
    ("kernel", "solver"), [("linear", "active-set"), ("poly", "active-set"), ("rbf", "smo")]
)
@pytest.mark.parametrize(
    ("model", "Model", "params"),
    [
        (svc, SVC, {"C": 3}),
        (nu_svc, NuSVC, {"nu": 0.63}),  # A whole nu n / 2 would leave b a range.
        (svr, SVR, {"C": 3, "epsilon": 0.2}),
        (nu_svr, NuSVR, {"C": 3, "nu": 0.43}),
        (one_class, OneClassSVM, {"nu": 0.35}),
    ],
)
def test_each_model_is_its_estimators(model, Model, params, kernel, solver):
    f = train(model, kernel=KERNELS[kernel], solver=solver, tol=1e-8, **params)
    estimator = Model(kernel=kernel, gamma=0.5, degree=2, coef0=1, tol=1e-8, **params)
    estimator.fit(X, TARGETS if model in (svr, nu_svr) else LABELS)
    assert f.certificate.optimal and f.certificate.convexity == "known"
    assert_allclose(f(NEW), output(estimator, NEW), atol=1e-5)
    assert f.certificate.objective == approx(estimator.certificates_[0].objective, rel=1e-6)
    assert_array_equal(f.rows, X[np.sort(estimator.support_)])


@pytest.mark.parametrize(
    ("model", "Model"),
    [(svc, SVC), (nu_svc, NuSVC), (svr, SVR), (nu_svr, NuSVR), (one_class, OneClassSVM)],
)
def test_the_defaults_are_the_estimators_too(model, Model):
    f = train(model)
    estimator = Model(gamma=0.5).fit(X, TARGETS if model in (svr, nu_svr) else LABELS)
    assert_allclose(f(NEW), output(estimator, NEW), atol=5e-3)
    assert f.certificate.kkt_violation + f.certificate.rounding_error <= f.certificate.tol <= 1e-3


@both_solvers
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_twin_planes_are_the_estimators(kernel, solver):
    planes = twin_svm(X, LABELS, KERNELS[kernel], c=2, ridge=0.3, solver=solver, tol=1e-9)
    model = TwinSVC(kernel=kernel, gamma=0.5, c1=2, c2=2, ridge=0.3, tol=1e-9).fit(X, LABELS)
    assert all(f.certificate.optimal for f in planes)
    assert_allclose(np.transpose([f(NEW) for f in planes]), model.plane_values(NEW), atol=1e-6)


@pytest.mark.parametrize("model", [svc, nu_svc])
def test_a_classifiers_width_is_one_over_the_length_of_w(model):
    f = train(model, kernel=linear)
    assert f.width == approx(1 / np.linalg.norm(f.alpha @ f.rows))


@pytest.mark.parametrize("Model", [SVC, NuSVC])
def test_the_vote_is_the_estimators_wherever_it_is_no_tie(Model):
    rows, codes = blobs()
    labels, grid = np.array(["d", "a", "c", "b"])[codes], 2 * blobs(n=200, seed=1)[0]
    pair = partial(svc if Model is SVC else nu_svc, kernel=RBF, tol=1e-6)
    model = Model(gamma=0.5, tol=1e-6).fit(rows, labels)
    votes = np.sort(model.decision_function(grid).round())
    clear = votes[:, -1] > votes[:, -2]
    assert clear.sum() > 150
    assert_array_equal(one_against_one(pair, rows, labels)(grid)[clear], model.predict(grid)[clear])


def test_a_tied_vote_goes_to_the_earlier_class():
    def in_a_circle(rows, y):  # 0 beats 1, 1 beats 2, and 2 beats 0.
        return lambda new: np.full(len(new), 0.5 if np.ptp(rows) == 1 else -0.5)

    assert one_against_one(in_a_circle, [[2], [1], [0]], [9, 8, 7])([[0]]).tolist() == [7]


def test_two_classes_with_any_labels_may_vote():
    predict = one_against_one(partial(svc, kernel=RBF), X, LABELS > 0)
    assert_array_equal(predict(X), train(svc)(X) > 0)


@every_classic
@both_solvers
@pytest.mark.parametrize(
    "kernel",
    [
        partial(sigmoid, gamma=0.3, coef0=-1),
        partial(polynomial, gamma=0.2, degree=2, coef0=-1),
        lambda A, B: RBF(A, B) - 0.5 * rbf(A, B, 50),
    ],
    ids=["sigmoid", "negative coef0", "a difference"],
)
def test_an_indefinite_kernel_is_never_optimal(model, solver, kernel):
    try:
        certificate = train(model, kernel=kernel, solver=solver).certificate
    except ValueError as error:
        assert model is nu_svc and "no margin" in str(error)
    else:
        assert certificate.status == "stationary" and certificate.duality_gap is None


@every_classic
@pytest.mark.parametrize(
    "kernel",
    [
        lambda A, B: A @ B.T,
        lambda A, B: (1 + A @ B.T / 9) ** 3,
        lambda A, B: rbf(A, B, 0.05),
        lambda A, B: np.exp(-np.abs(A[:, None] - B).sum(axis=2)),
    ],
    ids=["linear", "cubic", "rbf", "laplacian"],
)
def test_a_convex_kernel_of_ones_own_is_tested_and_optimal(model, kernel):
    certificate = train(model, kernel=kernel, solver="active-set").certificate
    assert certificate.optimal and certificate.convexity == "tested"


@pytest.mark.parametrize("shift", [0, 3, 10])
def test_so_is_an_rbf_kernel_that_is_written_with_the_usual_rounding_error(shift):
    def kernel(A, B):
        return np.exp(-((A * A).sum(axis=1)[:, None] - 2 * A @ B.T + (B * B).sum(axis=1)) / 2)

    rows, labels = sample(n=200, d=2)
    assert svc(rows + shift, 2 * labels - 1, kernel).certificate.optimal


def counting(kernel, most):
    """The kernel, which fails the test once it has been called so often."""
    calls = iter(range(most, -1, -1))

    def counted(A, B):
        assert next(calls), "the solver runs on and on"
        return kernel(A, B)

    return counted


@both_solvers
@pytest.mark.parametrize("case", ["overlap", "many rows", "far", "quadratic", "both labels"])
def test_a_hard_margin_that_does_not_exist_is_refused_soon(case, solver):
    rows, labels = blobs(k=2, n=600 if case == "many rows" else 40)
    rows, labels = rows + 1e3 * (case == "far"), 2 * labels - 1
    labels[:6] *= -1
    if case == "both labels":
        rows[1] = rows[0]
    kernel = {"quadratic": KERNELS["poly"], "both labels": RBF}.get(case, linear)
    steps = iter(range(10_000, -1, -1))

    def counted_smo(point, tol):
        for step in full_smo(point, tol):
            assert next(steps), "the solver runs on and on"
            yield step

    with pytest.raises(ValueError, match="no hard margin exists"):
        svc(
            rows, labels, counting(kernel, 5000), np.inf, counted_smo if solver == "smo" else solver
        )


@both_solvers
def test_a_hard_margin_that_exists_is_found(solver):
    f = svc([[0, 0], [2, 0], [5, 1], [-1, 3]], [-1, 1, 1, -1], linear, np.inf, solver, 1e-9)
    assert f.certificate.optimal and f.width == approx(1)
    assert f([[1, 7], [3, 0]]) == approx([0, 2], abs=1e-8)


@both_solvers
def test_a_tube_that_no_function_stays_in_is_refused(solver):
    with pytest.raises(ValueError, match="stays in the tube"):
        train(svr, kernel=linear, C=np.inf, solver=solver)


@both_solvers
def test_an_answer_of_no_plane_at_all_is_refused(solver):
    with pytest.raises(ValueError, match="no margin"):
        nu_svc(np.vstack([X, X]), np.repeat([1, -1], len(X)), RBF, solver=solver)
    with pytest.raises(ValueError, match="no margin"):
        nu_svc(X, np.resize([1, -1], len(X)), linear, nu=0.1, solver=solver)
    with pytest.raises(ValueError, match=r"surround the origin.*nu=0\.3$"):
        one_class(X - X.mean(axis=0), linear, 0.3, solver)


@every_model
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_rows_of_a_narrow_type_give_the_model_of_their_values(model, dtype):
    rows = (40 * X).clip(0, 255).astype(dtype)
    fit = partial(train, model, kernel=lambda A, B: A @ B.T / 1600, solver="active-set")
    assert_array_equal(fit(rows)(rows), fit(rows.astype(float))(rows.astype(float)))


@pytest.mark.parametrize(
    ("model", "name"), [(svc, "C"), (svr, "C"), (svr, "epsilon"), (nu_svr, "C"), (twin_svm, "c")]
)
def test_so_do_parameters_of_a_narrow_type(model, name):
    assert_array_equal(train(model, **{name: np.uint8(1)})(X), train(model, **{name: 1.0})(X))


@both_solvers
@pytest.mark.parametrize("model", [svr, nu_svr])
@pytest.mark.parametrize(("unit", "shift"), [(1e-4, 0), (1e-4, 1), (1e-12, 0), (1e3, 0), (1, 1e9)])
def test_the_units_of_the_targets_do_not_matter_at_the_default_tol(model, solver, unit, shift):
    sizes = {"C": unit, "epsilon": 0.1 * unit} if model is svr else {"C": unit}
    f = train(model, y=unit * TARGETS + shift, solver=solver, **sizes)
    exact = train(model, solver="active-set", tol=1e-9)
    assert f.certificate.optimal
    assert_allclose((f(X) - shift) / unit, exact(X), atol=5e-3)


@pytest.mark.parametrize("model", [svr, nu_svr])
def test_constant_targets_are_predicted(model):
    f = train(model, y=np.full(len(X), 7))
    assert f.certificate.optimal and f(NEW) == approx(7)


@pytest.mark.parametrize(
    ("model", "params"),
    [(svc, {"C": 1e-4}), (nu_svc, {"nu": 0.02}), (one_class, {"nu": 1e-4})],
)
def test_a_function_that_varies_little_is_accurate_beside_what_it_varies_by(model, params):
    f, exact = train(model, **params), train(model, solver="active-set", tol=1e-9, **params)
    assert f.certificate.tol <= 1e-3 * max(np.ptp(exact(X)), 1e-4) * 1.1
    assert np.ptp(f(X) - exact(X)) < 1e-2 * np.ptp(exact(X)) + 1e-7


@both_solvers
@pytest.mark.parametrize("nu", [0.05, 0.5, 1])
def test_at_most_a_share_nu_of_the_rows_are_outliers(nu, solver):
    f = one_class(X, RBF, nu, solver)
    assert np.mean(f(X) < 0) <= nu <= len(f.rows) / len(X)


def test_the_greatest_nu_makes_the_smaller_class_all_support_vectors():
    labels = np.where(np.arange(len(X)) < 6, 1, -1)
    f = nu_svc(X, labels, RBF, nu=0.4)
    assert f.certificate.optimal and np.ptp(f.multipliers[:6]) == 0 < f.multipliers[0]
    with pytest.raises(ValueError, match=r"nu must be above 0 and at most 0\.4, got 0\.41"):
        nu_svc(X, labels, RBF, nu=0.41)


@both_solvers
@pytest.mark.parametrize("case", ["plain", "constant column", "equal columns", "wide", "rbf"])
def test_a_twin_svm_needs_no_ridge(case, solver):
    more = {"constant column": np.ones(len(X)), "equal columns": X[:, 0], "wide": np.eye(len(X))}
    rows = np.column_stack([X, more.get(case, X[:, :0])])
    kernel = RBF if case == "rbf" else linear
    minus, plus = twin_svm(rows, LABELS, kernel, ridge=0, solver=solver)
    assert minus.certificate.optimal and plus.certificate.optimal
    assert np.mean(np.sign(np.abs(minus(rows)) - np.abs(plus(rows))) == LABELS) >= 0.75


@every_model
def test_an_rbf_model_does_not_depend_on_the_origin(model):
    near, far = (train(model, X + shift, solver="active-set", tol=1e-8) for shift in (0, 1e7))
    assert far.certificate.optimal
    assert_allclose(far(NEW + 1e7), near(NEW), atol=1e-6)


@both_solvers
@pytest.mark.parametrize("model", [svc, svr, nu_svr, nu_svc, twin_svm])
@pytest.mark.parametrize("shift", [1e3, 1e6, 1e9, 1e14])
def test_a_linear_model_far_from_the_origin_is_right_or_says_that_it_is_not(model, shift, solver):
    rows = (X + shift) - shift
    try:
        f, caught = train_and_warnings(model, rows + shift, kernel=linear, solver=solver)
    except ValueError as error:
        assert model is nu_svc and shift > 1e3 and "beyond rounding" in str(error)
        return
    if f.certificate.optimal:
        exact = train(model, rows, kernel=linear, solver="active-set", tol=1e-9)
        assert not caught
        assert_allclose(f(rows + shift), exact(rows), atol=0.02)
    else:
        assert shift > 1e3 and "stalled" in str(caught[-1].message)


@every_model
def test_a_solver_that_does_nothing_is_not_believed_and_the_caller_is_warned(model):
    def idle(point, tol):
        yield from ()

    try:
        f, caught = train_and_warnings(model, solver=idle)
    except ValueError as error:
        assert model in (nu_svc, one_class), error
    else:
        assert f.certificate.status == "stalled"
        assert caught[0].category is ConvergenceWarning and caught[0].filename == __file__


def test_a_solver_of_ones_own_sees_the_dual_of_the_rows_in_order():
    problems = []

    def spy(point, tol):
        problems.append(point.qp)
        return smo(point, tol)

    assert svc(X, LABELS, linear, 3, spy).certificate.optimal
    assert_allclose(problems[0].Q.block(np.arange(len(X))), X @ X.T)
    assert_array_equal(problems[0].lower + problems[0].upper, 3 * LABELS)


def with_one(array, value):
    changed = np.array(array)
    changed.flat[4] = value
    return changed


BAD_FOR_ALL = [
    ({"X": with_one(X, np.nan)}, "X must hold no NaN or inf, got nan at row 1, column 1"),
    ({"X": with_one(X, np.inf)}, "X must hold no NaN or inf, got inf"),
    ({"X": X[:, 0]}, r"X must have 2 dimensions.*\(30,\)"),
    ({"X": X[:0]}, "X must have 2 dimensions, neither empty"),
    ({"X": X * 1j}, "X must hold real numbers"),
    ({"X": [["a", "b"]]}, "X must hold numbers"),
    ({"X": np.ma.masked_greater(X, 3)}, "X must have no missing values"),
    ({"kernel": "rbf"}, "kernel must be a function of two matrices, got 'rbf'"),
    ({"kernel": lambda A, B: np.ones(len(A))}, "kernel must return a matrix of shape"),
    (
        {"kernel": lambda A, B: np.where(A @ B.T > 9, np.nan, 1)},
        "kernel must return finite numbers",
    ),
    ({"kernel": partial(rbf, gamma=-1)}, "gamma must be .* got -1"),
    ({"kernel": partial(polynomial, coef0="1")}, "coef0 must be .* got '1'"),
    ({"solver": "newton"}, "solver must be .* got 'newton'"),
    ({"solver": ["smo"]}, "solver must be"),
    *(({"tol": tol}, f"tol must be .* got {tol}") for tol in (0, np.nan, None)),
]
BAD_TARGETS = [
    ({"y": LABELS[1:]}, r"y must have shape \(30,\), got \(29,\)"),
    ({"y": with_one(LABELS, np.nan)}, r"y must not hold nan.*\[4\]"),
    ({"y": np.where(LABELS > 0, "a", "b")}, "y must hold numbers"),
]
BAD_LABELS = [
    *BAD_TARGETS,
    ({"y": LABELS > 0}, r"labels in y must be -1 and \+1, both, got \[0.0, 1.0\]"),
    ({"y": LABELS**2}, r"labels in y must be .* got \[1.0\]"),
    ({"y": with_one(LABELS, 0)}, "labels in y must be"),
]


def refused(name, *values):
    return [({name: value}, f"{name} must be .* got") for value in (*values, -1, np.nan, "1", None)]


BAD = {
    svc: [*BAD_LABELS, *refused("C", 0, [1, 2])],
    nu_svc: [*BAD_LABELS, *refused("nu", 0, 1.5)],
    svr: [*BAD_TARGETS, *refused("C", 0), *refused("epsilon", np.inf)],
    nu_svr: [*BAD_TARGETS, *refused("C", 0, np.inf), *refused("nu", 0, 1.5)],
    one_class: refused("nu", 0, 1.5),
    twin_svm: [*BAD_LABELS, *refused("c", 0, np.inf), *refused("ridge", np.inf)],
}


@every_model
def test_bad_input_is_named(model):
    for change, message in BAD_FOR_ALL + BAD[model]:
        with pytest.raises(ValueError, match=message):
            train(model, **change)


def test_the_least_values_that_are_allowed_are_taken():
    assert train(svr, epsilon=0).width == 0
    assert train(nu_svr, nu=1, C=0.5).certificate.optimal
    assert train(twin_svm, y=LABELS[:, None], c=0.5).certificate.optimal


def test_a_kernel_that_is_not_symmetric_is_refused():
    with pytest.raises(ValueError, match="must be symmetric"):
        train(svc, kernel=lambda A, B: RBF(A + 1, B))


@pytest.mark.parametrize(
    ("rows", "message"),
    [(X[:, :2], "columns of X must be 3, as in training, got 2"), (X * np.nan, "X must hold no")],
)
def test_bad_rows_to_predict_are_named(rows, message):
    with pytest.raises(ValueError, match=message):
        train(svc)(rows)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (LABELS[1:], r"shape of labels must be \(30,\)"),
        (with_one(LABELS, np.nan), "labels must be free of NaN"),
        (["a"] * 30, "labels must be of two classes or more"),
    ],
)
def test_bad_labels_for_a_vote_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        one_against_one(partial(svc, kernel=RBF), X, labels)


def test_a_vote_needs_a_function_that_trains():
    with pytest.raises(ValueError, match="train must be a function"):
        one_against_one(None, X, LABELS)


def test_a_nu_svcs_certificate_is_that_of_the_function_it_delivers():
    f = train(nu_svc, nu=0.63, tol=0.1)
    C, slack = np.abs(f.alpha).max(), LABELS * f(X) - 1
    assert f.certificate.objective == approx(f.alpha @ RBF(f.rows, f.rows) @ f.alpha / 2)
    gap = (LABELS * f.multipliers) @ slack + C * np.maximum(-slack, 0).sum()
    assert f.certificate.duality_gap == approx(gap) and gap > 1e-4
    grad = f(X) - LABELS
    rises, falls = f.multipliers < C * (LABELS > 0), f.multipliers > -C * (LABELS < 0)
    violation = max(
        grad[falls & its].max() - grad[rises & its].min() for its in (LABELS > 0, LABELS < 0)
    )
    assert f.certificate.kkt_violation == approx(violation)
