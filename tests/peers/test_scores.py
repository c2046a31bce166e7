"""Each named score, and each kind of function and splitter, gives what scikit-learn's does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, cross_validate
from minisvm.selection.scoring import SCORES

pytest.importorskip("sklearn")
from sklearn import metrics, model_selection

random = np.random.default_rng(0)
X = random.normal(size=(120, 2)).round(1)  # Rounding makes ties among the decision values.
f = X[:, 0] + random.normal(size=120)
SPLITS = list(model_selection.KFold(3).split(X))
CASES = [(name, 2) for name in SCORES]
CASES += [(name, 3) for name in ("balanced_accuracy", "f1_macro", "roc_auc_ovr", "neg_log_loss")]


@pytest.mark.parametrize("weight", [np.ones(120), random.uniform(0.2, 3, 120)], ids=["1", "w"])
@pytest.mark.parametrize(("name", "k"), CASES)
def test_a_named_score_is_scikit_learns(name, k, weight):
    model, y = SVR(), f
    if SCORES[name].task == "classifier":
        model = SVC(probability=SCORES[name].needs == "probabilities")
        y = np.digitize(f, [0.5, -0.5][: k - 1][::-1])
    ours = cross_validate(model, X, y, SPLITS, scoring=name, sample_weight=weight).scores
    scorer = metrics.get_scorer(name)
    theirs = [
        scorer(model.fit(X[a], y[a], weight[a]), X[b], y[b], sample_weight=weight[b])
        for a, b in SPLITS
    ]
    assert_allclose(ours, theirs, rtol=1e-9)


def test_scikit_learns_scorers_metrics_and_splitters_work():
    y, groups = f > 0, np.arange(120) // 4
    options = {"cv": model_selection.GroupKFold(3), "groups": groups}
    theirs = model_selection.cross_val_score(SVC(), X, y, scoring="matthews_corrcoef", **options)
    for scoring in (metrics.matthews_corrcoef, metrics.get_scorer("matthews_corrcoef")):
        assert_allclose(cross_validate(SVC(), X, y, scoring=scoring, **options).scores, theirs)


@pytest.mark.parametrize(
    "scoring", ["f1", metrics.check_scoring(SVC()), lambda estimator, X, y=None: len(X)]
)
def test_the_labels_1_and_2_are_scored_as_by_scikit_learn(scoring):
    y = 1 + (f > 0.5)
    theirs = model_selection.cross_val_score(SVC(), X, y, cv=SPLITS, scoring=scoring)
    assert_allclose(cross_validate(SVC(), X, y, SPLITS, scoring=scoring).scores, theirs)
