"""Cross-validation and grid search give what plain loops of cold fits would."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from minisvm import (
    SVC,
    SVR,
    ConvergenceWarning,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TwinSVC,
    cross_validate,
    grid_search,
)

from ..estimators.common import assert_same, blobs, sample, weights
from ..kernels.plain import patchy, plain_kernel, widen

X, y = blobs(k=3, n=45)
GRID = {"C": [0.01, 1, 30], "gamma": [0.1, 5]}


@pytest.mark.parametrize("model", [SVC(), NuSVC(), TwinSVC(), SVR(scale=True), NuSVR()], ids=repr)
def test_with_a_fold_a_row_each_prediction_is_from_a_fit_on_all_the_others(model):
    (rows, truth), weight, model = sample(type(model), n=14), weights(14), model.clone()
    result = cross_validate(model, rows, truth, cv=14, sample_weight=weight)
    assert not hasattr(model, "support_")
    for i in range(14):
        model.fit(rows, truth, weight * (np.arange(14) != i))
        assert result.predictions[i] == approx(model.predict(rows[[i]])[0])


@pytest.mark.parametrize("Model", [SVC, SVR])
def test_the_score_pools_the_weighted_predictions_of_all_folds(Model):
    (rows, truth), weight = sample(Model), weights(40)
    result = cross_validate(Model(), rows, truth, sample_weight=weight)
    error = np.average((result.predictions - truth) ** 2, weights=weight)
    spread = np.cov(truth, aweights=weight, bias=True) if Model is SVR else 1
    assert result.score == approx(1 - error / spread)


def test_folds_are_stratified():
    # This model always answers with the majority, so a fold's score is its share of that class.
    labels = np.repeat(["common", "rare"], [40, 5])
    for seed in range(3):
        result = cross_validate(SVC(C=1e-6), X, labels, random_state=seed)
        assert result.scores.tolist() == [8 / 9] * 5


def test_the_seed_alone_decides_the_folds():
    a, b, c = (cross_validate(SVR(), X, y, random_state=seed).predictions for seed in (1, 1, 2))
    assert_array_equal(a, b)
    assert np.abs(a - c).max() > 0.01


def test_rows_of_no_weight_are_as_if_absent():
    keep = np.arange(45) % 4 > 0
    weighted = cross_validate(SVR(), X, y, sample_weight=keep)
    assert_allclose(weighted.scores, cross_validate(SVR(), X[keep], y[keep]).scores)


def test_precomputed_and_sparse_rows_give_the_same_predictions():
    rows = patchy(0, 45)
    expected = cross_validate(SVR(gamma=0.3, tol=1e-9), rows, y).predictions
    for kernel, form in [
        ("precomputed", plain_kernel("rbf", rows, rows, 0.3)),
        ("rbf", widen(rows)),
    ]:
        model = SVR(kernel=kernel, gamma=0.3, tol=1e-9)
        assert_allclose(cross_validate(model, form, y).predictions, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("Model", "grid"),
    [
        (SVC, GRID),
        (SVR, {"kernel": ["rbf", "linear"], "C": [0.1, 1]}),
        (NuSVR, {"nu": [0.2, 0.6], "scale": [False, True]}),
        (TwinSVC, {"c1": [0.01, 10], "class_weight": [None, {0: 20}]}),
    ],
)
def test_each_grid_point_scores_as_its_own_cross_validation(Model, grid):
    weight = weights(45)
    search = grid_search(Model(tol=1e-9), X, y, grid, cv=3, sample_weight=weight)
    for index, score in np.ndenumerate(search.scores):
        point = {name: grid[name][i] for name, i in zip(grid, index)}
        alone = cross_validate(Model(tol=1e-9, **point), X, y, cv=3, sample_weight=weight)
        assert score == approx(alone.score, abs=1e-6)
        assert_allclose(search.fold_scores[index], alone.scores, atol=1e-6)
        if point == search.best_params:
            assert score == search.best_score == search.scores.max()
    assert_same(search.best_model, Model(tol=1e-9, **search.best_params).fit(X, y, weight), X)


def test_the_earliest_point_wins_a_tie():
    assert grid_search(SVC(), X, y, {"degree": [4, 2, 3]}, cv=2).best_params == {"degree": 4}


def test_a_sweep_over_C_computes_its_kernel_once():
    def entries(values):
        sizes = []
        model = SVC(kernel=lambda A, B: sizes.append(len(A) * len(B)) or A @ B.T)
        grid_search(model, *sample(n=100), {"C": values}, cv=10)
        return sum(sizes)

    assert entries([1, 2, 3, 4, 5, 6]) < 1.5 * entries([1, 2])


def test_a_sweep_starts_each_fit_from_the_one_before(capsys):
    grid_search(SVC(verbose=True), *sample(), {"C": [1, 1]}, cv=3)
    assert capsys.readouterr().out.count("iteration 0: optimal") == 3


@pytest.mark.parametrize(
    ("model", "names"),
    [(SVC(), ["C", "gamma"]), (NuSVC(), ["nu", "gamma"]), (TwinSVC(), ["ridge", "c1", "c2"])],
)
@pytest.mark.filterwarnings("ignore:.*score NaN")
def test_the_default_grid_suits_the_model_and_the_units_of_the_data(model, names):
    rows, labels = blobs(k=2, n=12)
    search = grid_search(model, 1000 * rows, labels, cv=2)
    assert list(search.grid) == names and search.best_score > 0.9


@pytest.fixture(scope="module")
def table():
    return grid_search(SVC(), X, y, GRID, cv=3).scores


@pytest.mark.parametrize("workers", [None, 1, 4, 100])
def test_an_executor_gives_the_same_table(table, workers):
    calls = []
    with ThreadPoolExecutor(2) as pool:
        options = {"executor": pool, "workers": workers, "callback": lambda *a: calls.append(a)}
        search = grid_search(SVC(), X, y, GRID, cv=3, **options)
    assert_array_equal(search.scores, table)
    assert len(calls) == min(workers or 2, 6) and calls[-1] == (18, 18)


def test_a_refused_point_scores_nan_and_the_search_goes_on():
    with pytest.warns(UserWarning, match="1 of 3 grid points score NaN: nu is infeasible"):
        search = grid_search(NuSVC(), X, y == 0, {"nu": [0.3, 0.9, 0.4]})
    assert np.isnan(search.scores).tolist() == [False, True, False]
    assert np.isnan(search.fold_scores).tolist() == [[False] * 5, [True] * 5, [False] * 5]


def test_fits_cut_short_are_counted_in_one_warning():
    with pytest.warns(ConvergenceWarning, match="5 of 5 fits") as caught:
        cross_validate(SVC(max_iter=1), X, y)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cv": 1}, "cv must .* got 1"),
        ({"cv": 46}, "cv must .* got 46"),
        ({"workers": 0}, "workers must .* got 0"),
        ({"random_state": -1}, "random_state must .* got -1"),
        ({"model": OneClassSVM()}, "model must be a minisvm classifier or regressor"),
        ({"y": y[1:]}, "each of 45 rows"),
        ({"grid": {"C": []}}, "list of values for C"),
        ({"grid": {"kernel": "rbf"}}, "list of values for kernel"),
        ({"grid": {"C": [1, -1]}}, "C must be positive, got -1"),
        ({"grid": {"cost": [1]}}, "Invalid parameter 'cost'"),
        ({"model": NuSVC(), "y": y == 0, "grid": {"nu": [0.9]}}, "nu is infeasible.*in fold"),
        ({"model": SVC(kernel="precomputed")}, "square matrix"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        grid_search(**{"model": SVC(), "X": X, "y": y, "grid": GRID, **change})


def scaled_product(A, B, scales):
    return (A * scales[600:602]) @ B.T


class AlikeKernel:
    """All of them print alike, and are equal."""

    def __init__(self, scales):
        self.scales = scales

    def __call__(self, A, B):
        return scaled_product(A, B, self.scales)

    def __eq__(self, other):
        return isinstance(other, AlikeKernel)

    def __repr__(self):
        return "AlikeKernel()"


@pytest.mark.parametrize("make", [lambda s: partial(scaled_product, scales=s), AlikeKernel])
def test_kernels_that_print_alike_each_score_as_they_do_alone(make):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    labels = rows[:, 0] > 0
    kernels = [make(1.0 * (np.arange(1200) != blind)) for blind in (600, 601)]
    search = grid_search(SVC(), rows, labels, {"kernel": kernels}, cv=3)
    alone = [cross_validate(SVC(kernel=kernel), rows, labels, cv=3).score for kernel in kernels]
    assert search.scores.tolist() == alone and alone[0] < 0.7 < 0.9 < alone[1]


def test_a_one_class_model_is_scored_on_labels_of_plus_and_minus_one():
    model, labels = OneClassSVM(nu=0.2), np.where(np.arange(45) < 5, -1, 1)
    halves = [(np.arange(45) % 2 != k, np.arange(45) % 2 == k) for k in (0, 1)]
    result = cross_validate(model, X, labels, halves)
    assert_array_equal(result.predictions[::2], model.fit(X[1::2]).predict(X[::2]))
    assert result.score == np.mean(result.predictions == labels)
    assert cross_validate(model, X, None, halves).score == np.mean(result.predictions == 1)


def test_a_nan_in_a_list_of_words_is_a_missing_label_as_it_is_for_fit():
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(ValueError, match="no missing label, got nan at row 2"):
        cross_validate(SVC(), X, ["a", "b", np.nan] * 10)
