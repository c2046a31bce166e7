"""The models work inside scikit-learn's tools, and take pandas and SciPy input."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR

from ..estimators.common import (
    assert_same,
    blobs,
    every_classifier,
    every_model,
    linear_and_rbf,
    sample,
    weights,
)
from ..kernels.plain import patchy, plain_kernel, widen

sklearn = pytest.importorskip("sklearn", "1.6")
pandas = pytest.importorskip("pandas")
sparse = pytest.importorskip("scipy.sparse")

from sklearn import calibration, exceptions, model_selection, pipeline, preprocessing, svm  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402

X, y = blobs(k=3)
INFEASIBLE = "its class weights make the default nu infeasible, which is refused"
CANNOT_HOLD = {
    "NuSVC()": {
        "check_sample_weight_equivalence_on_dense_data": INFEASIBLE,
        "check_sample_weight_equivalence_on_sparse_data": INFEASIBLE,
        "check_class_weight_classifiers": INFEASIBLE,
    },
}


@pytest.mark.filterwarnings("ignore:.*does not inherit from `sklearn.base.BaseEstimator`")
@pytest.mark.parametrize(
    "model",
    [
        *(Model() for Model in (SVC, NuSVC, SVR, NuSVR, OneClassSVM, TwinSVC, TwinSVR)),
        SVC(kernel="precomputed"),
        SVC(probability=True),
        TwinSVC(kernel="rbf"),
        TwinSVR(kernel="rbf"),
    ],
    ids=repr,
)
def test_check_estimator_fails_only_the_checks_that_cannot_hold(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    assert failed.keys() == CANNOT_HOLD.get(repr(model), {}).keys(), failed


@every_model
def test_a_clone_has_the_parameters_and_not_the_fit(Model):
    model = Model(kernel="poly", degree=2, tol=1e-4).fit(X, y)
    assert vars(sklearn.clone(model)) == model.get_params()


@pytest.mark.parametrize("Model", [SVC, SVR])
def test_a_grid_search_over_a_pipeline_scores_as_with_sklearns_own_model(Model):
    def scores(model):
        steps = pipeline.Pipeline([("scale", preprocessing.StandardScaler()), ("svm", model)])
        search = model_selection.GridSearchCV(steps, {"svm__C": [0.1, 1, 10]}, cv=3)
        return search.fit(*sample(Model)).cv_results_["mean_test_score"]

    assert_allclose(scores(Model(tol=1e-8)), scores(getattr(svm, Model.__name__)(tol=1e-8)), 1e-5)


@every_classifier
def test_cross_validation_cuts_a_precomputed_kernel_both_ways(Model):
    K = plain_kernel("rbf", X, X, 0.3)
    assert_array_equal(
        model_selection.cross_val_predict(Model(kernel="precomputed"), K, y),
        model_selection.cross_val_predict(Model(kernel="rbf", gamma=0.3), X, y),
    )


@every_classifier
def test_a_model_can_be_calibrated(Model):
    calibrated = calibration.CalibratedClassifierCV(Model(), ensemble=False).fit(X, y)
    assert np.mean(calibrated.predict_proba(X).argmax(axis=1) == y) > 0.9


def test_metadata_routing_brings_the_weights_to_fit_and_score():
    weight, (rows, targets) = weights(40), sample(SVR)
    with sklearn.config_context(enable_metadata_routing=True):
        assert pipeline.make_pipeline(SVR()).fit(rows, targets).score(rows, targets) > 0.5
        asking = SVR().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        steps = sklearn.clone(pipeline.make_pipeline(asking)).fit(
            rows, targets, sample_weight=weight
        )
        score = steps.score(rows, targets, sample_weight=weight)
    assert score == SVR().fit(rows, targets, weight).score(rows, targets, weight)


def test_sklearns_own_classes_catch_the_errors_and_warnings():
    with pytest.raises(exceptions.NotFittedError) as caught:
        SVC().predict(X)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.warns(exceptions.ConvergenceWarning):
        SVC(max_iter=1).fit(X, y)


@every_model
def test_a_data_frame_gives_the_arrays_model_and_its_columns_are_checked(Model):
    frame = pandas.DataFrame(X, columns=["a", "b"], index=np.arange(60)[::-1]).convert_dtypes()
    model = Model().fit(frame, pandas.Series(y), pandas.Series(weights(60)))
    assert_same(pickle.loads(pickle.dumps(model)), Model().fit(X, y, weights(60)), frame, X, 0)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame[["b", "a"]])
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_pandas_labels_work_and_a_missing_one_is_located(dtype):
    labels = pandas.Series(np.take(["b", "a", "c"], y), dtype=dtype)
    assert SVC().fit(X, labels).score(X, labels) == SVC().fit(X, y).score(X, y)
    labels[7] = None
    with pytest.raises(ValueError, match=r"missing label.*row 7"):
        SVC().fit(X, labels)


def as_scipy(rows, width):
    wide = widen(rows, width)
    return sparse.csr_matrix((wide.data, wide.indices, wide.indptr), wide.shape)


@linear_and_rbf
@pytest.mark.parametrize("width", [40, 10**6])
@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
def test_a_scipy_matrix_gives_the_arrays_model(form, width, kernel):
    rows = patchy(0, 60)
    matrix = getattr(sparse, form)(as_scipy(rows, width))
    model, dense = (SVC(kernel=kernel, tol=1e-9).fit(data, y) for data in (matrix, rows))
    assert_same(model, dense, matrix, rows)


def test_repeated_and_unsorted_entries_are_summed_in_a_copy():
    matrix = sparse.csr_matrix(([1.0, 2, 3, 4], [10**6, 5, 10**6, 5], [0, 3, 4]), (2, 2 * 10**6))
    coef = SVC(kernel="linear").fit(matrix, [1, 0]).coef_[0]
    assert_allclose(coef[[5, 10**6]], [-0.2, 0.4], rtol=1e-3)
    assert matrix.indices.tolist() == [10**6, 5, 10**6, 5]


def test_a_callable_kernel_can_use_scipys_operators_on_wide_rows():
    matrix = as_scipy(patchy(0, 60), 10**6)
    ours, linear = (
        SVC(kernel=k, tol=1e-9).fit(matrix, y) for k in (lambda A, B: A @ B.T, "linear")
    )
    assert_same(ours, linear, matrix)


def test_fitting_imports_no_peer():
    code = (
        "import sys, minisvm; minisvm.SVC().fit([[0], [1]], [0, 1]).predict([[2]]);"
        "sys.exit(any(name in sys.modules for name in ('sklearn', 'scipy', 'pandas')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_the_one_class_model_is_tagged_as_needing_no_targets():
    tags = pytest.importorskip("sklearn.utils").get_tags
    required = [tags(Model()).target_tags.required for Model in (SVC, SVR, OneClassSVM)]
    assert required == [True, True, False]
