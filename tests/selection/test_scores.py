"""Scores by name and by function, groups, explicit splits, and the comparison with a constant."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import SVC, SVR, TwinSVC, cross_validate, grid_search

from ..estimators.common import blobs, weights

X, y = blobs(k=2, n=60)
rows = np.arange(60)


def friedman(n=200):
    random = np.random.default_rng(0)
    F = random.uniform(size=(n, 5))
    f = 10 * np.sin(np.pi * F[:, 0] * F[:, 1]) + 20 * (F[:, 2] - 0.5) ** 2 + F[:, 3:] @ [10, 5]
    return F, f + random.normal(size=n)


def test_a_model_that_always_says_no_has_a_balanced_accuracy_of_a_half():
    labels = np.repeat(["no", "yes"], [55, 5])
    scores = {
        name: cross_validate(SVC(C=1e-6), X, labels, scoring=name).score
        for name in ("accuracy", "balanced_accuracy", "f1")
    }
    assert scores == approx({"accuracy": 55 / 60, "balanced_accuracy": 0.5, "f1": 0})


@pytest.mark.parametrize(
    ("names", "positive"), [([1, 2], 1), ([-1, 1], 1), ([2, 3], 3), (["a", "b"], "b")]
)
def test_f1_is_for_the_label_1_or_else_for_the_later_class(names, positive):
    labels = np.array(names)[(X[:, 0] + np.sin(rows) > 1).astype(int)]
    result = cross_validate(SVC(), X, labels, cv=2, scoring="f1")
    actual, given = labels == positive, result.predictions == positive
    assert 0 < result.score < 1 and actual.sum() != 30
    assert result.score == approx(2 * np.sum(actual & given) / (actual.sum() + given.sum()))


def test_a_function_gets_the_labels_or_the_model_and_the_weights():
    labels, weight = np.array(["b", "a"])[y], weights(60)

    def share_of_a(truth, predicted, sample_weight=None):
        return np.average((truth == "a") & (predicted == "a"), weights=sample_weight)

    def by_model(model, rows, truth, sample_weight=None):
        return share_of_a(truth, model.predict(rows), sample_weight)

    first, second = (
        cross_validate(SVC(), X, labels, scoring=f, sample_weight=weight)
        for f in (share_of_a, by_model)
    )
    assert first.score == approx(share_of_a(labels, first.predictions, weight))
    assert_allclose(first.scores, second.scores)
    assert second.score == approx(first.scores.mean())


def test_the_search_maximises_the_score_that_it_is_given():
    def fewest(model, rows, truth):
        return -len(model.support_)

    assert grid_search(SVC(), X, y, {"C": [0.1, 100]}, scoring=fewest).best_params == {"C": 100}


def test_groups_stop_copies_from_flattering_the_score():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 5)
    visits = random.normal(size=(60, 4))[person] + 0.01 * random.normal(size=(300, 4))
    labels, model = random.integers(2, size=60)[person], SVC(gamma=10)
    assert cross_validate(model, visits, labels).score > 0.95
    assert cross_validate(model, visits, labels, groups=person.astype(str)).score < 0.65


def test_folds_of_groups_are_whole_even_and_stratified():
    groups, seen = rows // 3, []

    def record(model, test, truth):
        seen.append((test[:, 0].astype(int), truth.sum()))
        return 0

    cross_validate(SVC(), rows[:, None], groups < 5, groups=groups, scoring=record)
    assert sorted(np.concatenate([test for test, _ in seen])) == list(rows)
    for test, rare in seen:
        assert len(test) == 12 and len(set(groups[test])) == 4 and rare == 3


def test_explicit_splits_are_used_as_given():
    splits = [(rows[:20], rows[20:30]), (rows < 40, rows >= 40)]
    result = cross_validate(SVR(), X, y, cv=iter(splits))
    expected = [SVR().fit(X[a], y[a]).score(X[b], y[b]) for a, b in splits]
    assert_allclose(result.scores, expected)
    assert result.predictions is None
    halves = [(rows[::2], rows[1::2]), (rows[1::2], rows[::2])]
    predictions = cross_validate(SVR(), X, y, cv=halves).predictions
    assert_allclose(predictions[1::2], SVR().fit(X[::2], y[::2]).predict(X[1::2]))


@pytest.mark.parametrize("scoring", ["accuracy", "f1", "roc_auc", "neg_log_loss"])
def test_a_search_on_noise_says_that_it_is_no_better_than_a_constant(scoring):
    random = np.random.default_rng(1)
    noise, labels = random.normal(size=(200, 3)), random.random(200) < 0.2
    with pytest.warns(UserWarning, match="no better than a constant"):
        grid_search(SVC(), noise, labels, {"C": [0.1, 1, 10, 30]}, cv=3, scoring=scoring)


def test_a_list_of_grids_is_searched_as_each_would_be_alone():
    grids = [{"C": [0.01, 1]}, {"gamma": [1e-3, 1], "C": [1, 5, 9]}, {"epsilon": [0.3, 0.4]}]
    search = grid_search(SVR(tol=1e-9), X, y, grids)
    alone = [grid_search(SVR(tol=1e-9), X, y, grid) for grid in grids]
    assert search.grid == grids
    for table, single in zip(search.scores, alone):
        assert_allclose(table, single.scores, atol=1e-6)
    assert [table.shape for table in search.fold_scores] == [(2, 5), (2, 3, 5), (2, 5)]
    assert search.best_params == max(alone, key=lambda s: s.best_score).best_params


def test_the_default_grid_follows_the_spread_of_the_targets():
    (F, f), split = friedman(120), (np.arange(40, 120), np.arange(40))
    searches = [grid_search(SVR(), F, f * s, cv=[split]) for s in (1, 1e5, 1e-4)]
    scores = [search.best_score for search in searches]
    assert min(scores) > 0.85 and np.ptp(scores) < 0.01
    assert searches[1].best_model.score(F, f * 1e5) > 0.9


def test_the_default_grid_varies_a_twin_svms_ridge():
    random = np.random.default_rng(0)
    labels = rows % 2
    wide = 100 * (random.normal(size=(60, 40)) + 0.6 * labels[:, None])
    search = grid_search(TwinSVC(ridge=0), wide, labels, cv=3)
    assert len(search.grid["ridge"]) > 2
    assert search.best_params["ridge"] != 0 and search.best_score > 0.95
    assert cross_validate(TwinSVC(ridge=0), wide, labels, cv=3).score < 0.95


def test_the_names_of_the_groups_do_not_matter():
    a, b = (cross_validate(SVR(), X, y, groups=g).predictions for g in (rows // 2, -(rows // 2)))
    assert_array_equal(a, b)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scoring": "r2"}, "for a classifier, one of accuracy, .*got 'r2'"),
        ({"scoring": "f1", "y": rows % 3}, "f1 is for 2 classes, got 3; use f1_macro"),
        ({"groups": rows[1:]}, "groups must have one value for each of 60 rows"),
        ({"groups": np.where(rows == 7, np.nan, rows)}, "no missing value, got nan"),
        ({"groups": rows % 3}, "number of groups, got 5 for 3 groups"),
        ({"cv": []}, "at least one"),
        ({"cv": "5"}, "cv must be a whole number"),
        ({"cv": [(rows[:40], rows[39:])]}, "split 1 of cv has row 39 on both sides"),
        ({"cv": [(rows[:31], rows[31:])], "groups": rows // 2}, "group of row 31 on both"),
        ({"cv": [(rows[:40], [60])]}, "split 1 is not one"),
        ({"cv": [(rows, rows < 0)]}, "rows of positive weight on both sides"),
        ({"cv": [1, 2]}, "split 1 is not one"),
        ({"grid": []}, "grid must be a dict"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        grid_search(**{"model": SVC(), "X": X, "y": y, "grid": {"C": [1]}, **change})
