"""LinearSVC and LinearSVR, judged by their primal objective, from `coef_` and `intercept_`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import ConvergenceWarning, LinearSVC, LinearSVR, solve_qp
from minisvm.engine.rows.sparse import SparseRows, as_dense

from ..pairwise import pairwise
from ..text import documents
from .common import blobs, weights

KINDS = [
    (LinearSVC, {"loss": "hinge"}),
    (LinearSVC, {"loss": "squared_hinge"}),
    (LinearSVR, {}),
    (LinearSVR, {"epsilon": 0.3}),
    (LinearSVR, {"loss": "squared_epsilon_insensitive"}),
    (LinearSVR, {"loss": "squared_epsilon_insensitive", "epsilon": 0.3}),
]
every_kind = pytest.mark.parametrize(("Model", "params"), KINDS)


def table(Model, n=60, d=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    f = X[:, 0] - X[:, 1] + 0.5 + 0.7 * rng.normal(size=n)
    return X, f if Model is LinearSVR else np.sign(f)


def plane(model):
    """w, and the coefficient of the intercept's column."""
    return np.append(model.coef_, np.ravel(model.intercept_) / model.intercept_scaling)


def with_column(model, X):
    X = as_dense(X)
    return np.column_stack([X, np.full(len(X), model.intercept_scaling * model.fit_intercept)])


def primal(model, A, y, weight, u):
    f = A.astype(np.longdouble) @ u
    slack = np.abs(y - f) - model.epsilon if model.task == "regressor" else 1 - y * f
    power = 2 if "squared" in model.loss else 1
    return u @ u / 2 + model.C * weight @ slack.clip(min=0) ** power


def textbook_plane(model, A, y, weight):
    """From the dual as LIBLINEAR's papers have it, with no sum, by the active set."""
    cost, p = model.C * weight, -np.ones(len(y))
    if model.task == "regressor":
        A, cost, p = np.vstack([A, -A]), np.tile(cost, 2), model.epsilon + np.append(-y, y)
    else:
        A = y[:, None] * A
    squared = "squared" in model.loss
    Q = A @ A.T + squared * np.diag(1 / (2 * cost))
    return solve_qp(Q, p, 0, np.inf if squared else cost, solver="active-set").x @ A


def assert_certified(model, X, y, weight=None):
    """The delivered plane's objective is within the stated gap of the dual's, and that is small."""
    weight = np.ones(len(y)) if weight is None else weight
    (certificate,) = model.certificates_
    value = primal(model, with_column(model, X), y, weight, plane(model))
    assert certificate.optimal
    assert -1e-9 * value <= value + certificate.objective <= certificate.duality_gap + 1e-9 * value
    assert certificate.duality_gap <= 1e-4 * value


@pairwise(
    kind=KINDS,
    solver=["auto", "smo", "active-set"],
    intercept=[{}, {"intercept_scaling": 0.2}, {"fit_intercept": False}],
)
def test_the_plane_is_that_of_the_textbook_dual(kind, solver, intercept):
    Model, params = kind
    (X, y), weight = table(Model), weights(60)
    model = Model(C=0.7, tol=1e-9, solver=solver, **params, **intercept).fit(X, y, weight)
    assert_allclose(
        plane(model), textbook_plane(model, with_column(model, X), y, weight), atol=1e-6
    )
    assert_certified(model, X, y, weight)


def test_the_gap_covers_an_intercept_that_is_penalised_heavily():
    X, y = documents()
    y = y + np.sin(np.arange(len(y)))
    model = LinearSVR(C=1e-4, intercept_scaling=0.01, tol=1e-2).fit(X, y)
    (certificate,) = model.certificates_
    value = primal(model, with_column(model, X), y, np.ones(len(y)), plane(model))
    assert value + certificate.objective <= certificate.duality_gap


@every_kind
def test_sparse_rows_give_the_plane_of_the_same_rows_dense(Model, params):
    X, y = documents()
    y = 2.0 * y - 1
    model = Model(**params).fit(X, y)
    assert_certified(model, X, y)
    assert_allclose(plane(model), plane(Model(**params).fit(X.toarray(), y)), atol=2e-3)


@pairwise(
    kind=KINDS,
    fit_intercept=[True, False],
    columns=[  # Units, a year and a pressure, and timestamps.
        ([1e-3, 1, 1e5], 0),
        ([3, 5, 1], [2020, 1013, 0]),
        ([1e7, 1, 1e5], [1.7e9, 0, 1.6e9]),
    ],
)
def test_unscaled_columns_reach_the_optimum(kind, fit_intercept, columns):
    (Model, params), (unit, offset) = kind, columns
    X, y = table(Model, 800)
    X = X * unit + offset
    model = Model(fit_intercept=fit_intercept, **params).fit(X, y)
    assert_certified(model, X, y)
    # No step along a principal axis of the rows, long or short, gains more than the stated gap.
    A, u, weight = with_column(model, X), plane(model), np.ones(len(y))
    _, sizes, axes = np.linalg.svd(np.vstack([A, np.eye(4)]), full_matrices=False)
    steps = np.multiply.outer([-1, -1e-2, 1e-2, 1], axes / sizes[:, None]).reshape(-1, 4)
    best = min(primal(model, A, y, weight, u + step) for step in steps)
    assert primal(model, A, y, weight, u) <= best + model.certificates_[0].duality_gap + 1e-9


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("rows", [lambda: blobs(4), lambda: documents(classes=9)])
def test_each_class_has_the_plane_of_its_own_fit_against_the_rest(loss, rows):
    X, y = rows()
    model = LinearSVC(loss=loss, class_weight={1: 3.0}, tol=1e-6).fit(X, y)
    f = model.decision_function(X)
    assert len(model.certificates_) == f.shape[1] == len(model.classes_)
    assert_array_equal(model.predict(X), f.argmax(axis=1))
    assert_allclose(f, as_dense(X) @ model.coef_.T + model.intercept_, atol=1e-12)
    for k in range(3):  # A class's weight does not count where it is among the rest.
        alone = LinearSVC(loss=loss, class_weight={True: 3.0 if k == 1 else 1.0}, tol=1e-6)
        assert_allclose(f[:, k], alone.fit(X, y == k).decision_function(X), atol=1e-4)


@pytest.mark.parametrize(("classes", "words"), [(2, 12), (3, 12), (20, 60)])
def test_new_sparse_rows_get_the_values_of_their_known_columns(classes, words):
    def spread_out(rows, stretch=10**5):
        shape = (len(rows), rows.shape[1] * stretch)
        return SparseRows(rows.data, rows.indices * stretch, rows.indptr, shape)

    (X, y), (new, _) = (documents(100, classes, 15_000, words, seed) for seed in (0, 1))
    model = LinearSVC(tol=1e-9).fit(X, y)
    expected = new.toarray() @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(new), expected.squeeze(), atol=1e-7)
    f = model.fit(spread_out(X), y).decision_function(spread_out(new))
    assert_allclose(f, expected.squeeze(), atol=1e-7)


def test_a_row_on_the_boundary_goes_to_the_first_class():
    model = LinearSVC(fit_intercept=False).fit([[-1], [1]], ["no", "yes"])
    assert model.predict([[0], [0.1]]).tolist() == ["no", "yes"]
    assert model.intercept_ == 0.0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVC(penalty="l1"), "penalty must be 'l2', since minisvm does not support 'l1'"),
        (LinearSVC(multi_class="crammer_singer"), "does not support 'crammer_singer'"),
        (LinearSVC(loss="log"), "loss must be 'hinge' or 'squared_hinge'"),
        (LinearSVC(C=np.inf), "C must be positive and finite"),
        (LinearSVR(loss="hinge"), "loss must be one of"),
        (LinearSVR(intercept_scaling=0), "intercept_scaling must be positive"),
        (LinearSVR(dual="yes"), "dual must be"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*table(LinearSVC))


@every_kind
def test_only_w_is_kept(Model, params):
    small, large = (Model(**params).fit(*table(Model, n)) for n in (20, 400))
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100
    with pytest.raises(AttributeError, match="keeps only w"):
        _ = large.support_vectors_


@pytest.mark.parametrize("solver", ["auto", "smo"])
def test_a_fit_cut_short_says_so(solver):
    model = LinearSVC(loss="hinge", C=100, max_iter=1, solver=solver)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.fit(*table(LinearSVC, 600))
    assert model.certificates_[0].status == "max_iter"


@every_kind
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_timestamp_among_thousands_of_columns_reaches_the_optimum(Model, params, fit_intercept):
    X, y = table(Model, 40, d=2100)
    X[:, 2] = 1.7e9 + 1e7 * X[:, 2]
    model = Model(C=0.01, tol=1e-7, fit_intercept=fit_intercept, **params).fit(X, y)
    assert_certified(model, X, y)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_intercept_can_carry_the_pull_of_a_class_that_outnumbers_the_other(sign):
    X, _ = table(LinearSVC)
    y = np.where(np.arange(len(X)) < 2, -sign, sign)
    model = LinearSVC(loss="hinge", C=0.001, tol=1e-9).fit(X, y)
    assert model.intercept_[0] == pytest.approx(0.001 * y.sum())  # Every multiplier is full.


@pytest.mark.parametrize("level", [1e15, -1e15])
def test_targets_too_large_to_show_tol_are_not_called_optimal(level):
    X = np.arange(1.0, 9)[:, None] ** 8 * level / 1e7
    with pytest.warns(ConvergenceWarning):
        model = LinearSVR(fit_intercept=False).fit(np.vstack([X, [[0]]]), np.append(X, 0))
    assert model.certificates_[0].rounding_error >= np.finfo(float).eps * np.abs(X).max()
