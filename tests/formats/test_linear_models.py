"""LinearSVC and LinearSVR go through files and folds as the other models do."""

import pytest
from numpy.testing import assert_array_equal

from minisvm import LinearSVC, LinearSVR, cross_validate, load, save

from ..estimators.common import blobs
from ..estimators.test_linear_models import table
from ..text import documents


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (LinearSVC(), lambda: blobs(2)),
        (LinearSVC(loss="hinge", scale=True), lambda: blobs(3)),
        (LinearSVC(fit_intercept=False), lambda: documents(100, 4, d=20_000)),
        (LinearSVR(epsilon=0.1), lambda: (blobs(3)[0] + 1000, blobs(3)[1])),
    ],
)
def test_a_saved_model_is_the_same_model(model, rows, tmp_path):
    X, y = rows()
    save(model.fit(X, y), tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert loaded.certificates_ == model.certificates_
    assert_array_equal(loaded.coef_, model.coef_)
    assert_array_equal(loaded.predict(X), model.predict(X))
    with pytest.raises(ValueError, match=type(model).__name__):
        save(model, tmp_path / "model", libsvm=True)


def test_both_cross_validate():
    assert cross_validate(LinearSVC(), *blobs(3)).score > 0.85
    assert cross_validate(LinearSVR(), *table(LinearSVR, 200), scoring="r2").score > 0.7
