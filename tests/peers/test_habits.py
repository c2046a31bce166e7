"""What people do with scikit-learn's estimators, and with the tables that hold their data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, cross_validate, grid_search
from minisvm.kernels import rbf

from ..estimators.test_hard_cases import X, y

svm = pytest.importorskip("sklearn.svm")
sparse = pytest.importorskip("scipy.sparse")
every_model = pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR, OneClassSVM, TwinSVC])


@every_model
def test_an_arrow_table_with_its_columns_reversed_is_refused(Model):
    table = pytest.importorskip("pyarrow").table({"a": X[:, 0], "b": X[:, 1]})
    model = Model().fit(table, y)
    assert_array_equal(model.predict(table), model.predict(X))
    with pytest.raises(ValueError, match=r"must have the columns \['a', 'b'\]"):
        model.predict(table.select(["b", "a"]))


@pytest.mark.parametrize("names", [["a", 1], [("a", 1), ("a", 2)], [2020, 2021]])
def test_a_frame_with_its_columns_reversed_is_refused_whatever_their_names(names):
    frame = pytest.importorskip("pandas").DataFrame(X, columns=names)
    model = SVC().fit(frame, y)
    assert_array_equal(model.predict(frame), model.predict(X))
    with pytest.raises(ValueError, match="must have the columns"):
        model.predict(frame[names[::-1]])


def test_a_missing_date_in_a_frame_is_located():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"day": pandas.to_datetime(["2020-01-01", None, "2020-01-03"])})
    with pytest.raises(ValueError, match="at row 1, column 0"):
        SVC().fit(frame, [0, 1, 0])


@every_model
def test_a_callable_kernel_gets_sparse_rows_if_the_user_gave_them(Model):
    rows = sparse.random(2 if Model is not OneClassSVM else 20, 50, 0.5, "csr", random_state=0)
    labels = np.arange(rows.shape[0]) % 2
    model = Model(kernel=lambda A, B: (A @ B.T).toarray()).fit(rows, labels)
    dense = Model(kernel=lambda A, B: A @ B.T).fit(rows.toarray(), labels)
    assert_allclose(model.predict(rows), dense.predict(rows.toarray()), atol=1e-2)


def test_a_callable_kernel_gets_sparse_rows_in_a_search_too():
    model = SVC(kernel=lambda A, B: (A @ B.T).toarray())
    assert cross_validate(model, sparse.csr_matrix(X), y).score > 0.8
    assert grid_search(model, sparse.csr_matrix(X), y, {"C": [1, 2]}).best_score > 0.8


def test_a_noisy_kernel_trains_as_it_does_precomputed():
    g = np.random.default_rng(0)
    rows = g.normal(size=(1500, 2))
    labels = rows[:, 0] > 0

    def noisy(A, B):
        noise = g.normal(0, 0.01, (len(A), len(B)))
        return rbf(A, B) + ((noise + noise.T) / 2 if A is B else noise)

    assert SVC(kernel=noisy).fit(rows, labels).score(rows, labels) > 0.97


@pytest.mark.parametrize(
    "model", [SVC(), SVC(probability=True), SVR(), TwinSVC(probability=True)], ids=repr
)
@pytest.mark.parametrize("k", [2, 3])
def test_where_the_matrix_fits_the_cache_no_value_is_asked_for_twice(model, k):
    rows, asked = np.random.default_rng(0).normal(size=(600, 2)), []

    def counted(A, B):
        asked.append(len(A) * len(B))
        return rbf(A, B)

    model.set_params(kernel=counted).fit(rows, np.digitize(rows[:, 0], [0, 1][: k - 1]))
    assert sum(asked) <= 600**2


@pytest.mark.parametrize("probability", [False, True])
def test_a_subclass_may_have_parameters_of_its_own(probability):
    class Noted(SVC):
        def __init__(self, C=1.0, note=""):
            super().__init__(C=C, probability=probability)
            self.note = note

    model = pytest.importorskip("sklearn.base").clone(Noted(note="mine"))
    assert model.get_params() == {"C": 1.0, "note": "mine"}
    assert model.fit(X, y).score(X, y) > 0.85
    assert grid_search(model, X, y).best_model.note == "mine"


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_scikit_learns_own_defaults_are_taken(Model):
    peer = getattr(svm, Model.__name__)()
    model = Model(**peer.get_params()).fit(X, y)
    assert not hasattr(model, "predict_proba")
    assert np.mean(np.abs(model.predict(X) - peer.fit(X, y).predict(X)) < 0.01) > 0.95


def test_a_grid_reaches_the_parameters_of_a_kernel():
    kernel = pytest.importorskip("sklearn.gaussian_process.kernels").RBF(1e-3)
    GridSearchCV = pytest.importorskip("sklearn.model_selection").GridSearchCV
    grid = {"kernel__length_scale": [1e-3, 2.0]}
    best = {"kernel__length_scale": 2.0}
    assert GridSearchCV(SVC(kernel=kernel), grid).fit(X, y).best_params_ == best
    assert grid_search(SVC(kernel=kernel), X, y, grid).best_params == best
    assert kernel.length_scale == 1e-3
