"""LinearSVC and LinearSVR stand in for scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import LinearSVC, LinearSVR

from ..estimators.common import blobs, weights
from ..estimators.test_linear_models import every_kind
from ..text import documents

sklearn = pytest.importorskip("sklearn", "1.6")
sparse = pytest.importorskip("scipy.sparse")

from sklearn import calibration, feature_selection, pipeline, svm  # noqa: E402
from sklearn.feature_extraction.text import TfidfVectorizer  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402


@every_kind
@pytest.mark.filterwarnings("ignore:.*does not inherit from `sklearn.base.BaseEstimator`")
def test_check_estimator_passes(Model, params):
    results = check_estimator(Model(**params), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize("Model", [LinearSVC, LinearSVR])
def test_parameters_and_defaults_are_scikit_learns(Model):
    assert getattr(svm, Model.__name__)().get_params().items() <= Model().get_params().items()


@every_kind
@pytest.mark.parametrize("k", [2, 9])
@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("intercept", [{"intercept_scaling": 2}, {"fit_intercept": False}])
def test_the_attributes_are_scikit_learns(Model, params, k, text, intercept):
    X, y = documents(classes=k) if text else blobs(k)
    X = sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape) if text else X
    params = {**params, **intercept, "C": 0.3, "tol": 1e-7, "max_iter": 10**6, "dual": True}
    if Model is LinearSVC:
        params["class_weight"] = "balanced" if text else {0: 2.5}
    ours = Model(**params).fit(X, y, weights(len(y)))
    theirs = getattr(svm, Model.__name__)(**params, random_state=0).fit(X, y, weights(len(y)))
    for name in ("coef_", "intercept_"):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)
    output = "decision_function" if Model is LinearSVC else "predict"
    assert_allclose(getattr(ours, output)(X), getattr(theirs, output)(X), atol=1e-4)
    assert isinstance(ours.n_iter_, int)


def test_a_text_pipeline_needs_only_another_import():
    texts = ["good fine film", "bad dull film", "fine good cast", "dull bad plot"] * 5
    labels = ["up", "down"] * 10
    for last in (LinearSVC(), calibration.CalibratedClassifierCV(LinearSVC(), cv=2)):
        chosen = feature_selection.SelectFromModel(LinearSVC())
        model = pipeline.make_pipeline(TfidfVectorizer(), chosen, last).fit(texts, labels)
        assert_array_equal(model.predict(["so good", "so dull"]), ["up", "down"])
