"""tune finds a good setting wherever it lies, and its held-out score can be trusted."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

import minisvm
from minisvm import SVC, SVR, NuSVC, OneClassSVM, tune
from minisvm.kernels import rbf
from minisvm.selection import sizes

from ..kernels.plain import widen
from .test_scores import friedman

MODELS = [getattr(minisvm, name) for name in minisvm.__all__ if name.endswith(("SVC", "SVR"))]


def disc(n, seed=0, share=0.5):
    """Inside a disc or not, with the columns in very different units."""
    X = np.random.default_rng(seed).normal(size=(n, 2))
    inside = (X**2).sum(axis=1) < -2 * np.log(1 - share)
    return X * [1e-3, 1e4] + [0, 1e6], np.where(inside, "in", "out")


@pytest.mark.parametrize("Model", MODELS)
def test_every_model_is_tuned_in_the_users_units(Model):
    X = np.random.default_rng(0).normal(size=(400, 3))
    f = X @ [1, -2, 0.5]
    y = f > 0.5 if Model.__name__.endswith("C") else 1e5 * f + 3e10
    X, model = X * [1e-3, 1, 1e4] + [0, 50, 0], Model()
    result = tune(model, X[:150], y[:150], cv=2)
    assert result.best_model.score(X[150:], y[150:]) > 0.93
    assert model.get_params() == Model().get_params()
    again = Model(**result.best_params).fit(X[:150], y[:150])
    assert_array_equal(again.predict(X), result.best_model.predict(X))


@pytest.mark.parametrize("Model", [Model for Model in MODELS if "ridge" in Model().get_params()])
def test_a_twin_svms_ridge_is_searched(Model):
    X, y = disc(120)
    y = y if Model.__name__.endswith("C") else X[:, 0] ** 2
    result = tune(Model(kernel="rbf"), X, y, cv=2)
    assert len({params["ridge"] for params in result.tried}) > 2 and result.held_out.score > 0.8


def test_the_walk_crosses_a_plateau_to_a_gamma_far_from_the_default():
    x = np.random.default_rng(0).uniform(size=(600, 1))
    result = tune(SVR(), x, np.sin(150 * x[:, 0]), fixed=["epsilon"])
    assert result.best_params["gamma"] > 100 and result.held_out.score > 0.95


def test_a_rare_class_is_found_by_default():
    random = np.random.default_rng(0)
    y = np.arange(3000) % 16 == 0
    X = random.normal(size=(3000, 2)) + 1.2 * y[:, None]
    result = tune(SVC(), X[:500], y[:500])
    assert result.best_model.predict(X[500:][y[500:]]).mean() > 0.6
    assert result.held_out.baseline == 0.5
    assert result.fold_scores.shape == (4,)
    assert result.fold_scores.mean() == approx(result.best_score, abs=0.01)


@pytest.mark.parametrize("tiny", [1, 2, 6])
def test_with_probabilities_tiny_classes_do_not_take_the_rows_of_others(tiny):
    random = np.random.default_rng(2)
    centres, y = 4 * random.normal(size=(8, 4)), np.repeat(range(8), [40] * 4 + [tiny] * 4)
    X, *fresh = centres[y] + random.normal(size=(11, len(y), 4))
    plain, with_probabilities = (
        tune(SVC(probability=wanted), X, y).best_model.score(np.vstack(fresh), np.tile(y, 10))
        for wanted in (False, True)
    )
    assert with_probabilities > plain - 0.03 > 0.9


def test_the_rows_set_aside_play_no_part_in_the_choice():
    tested = []

    def record(model, X, y):
        tested.append((set(X[:, 0]), model.shape_fit_[0]))
        return model.score(X, y)

    rows = np.arange(100.0)
    tune(SVR(), rows[:, None], rows, scoring=record)
    *search, (aside, trained) = tested
    searched = set().union(*(test for test, _ in search))
    assert len(aside) == 20 and trained == 80 and searched == set(rows) - aside
    assert {trained for _, trained in search} == {60}


def test_the_error_of_an_accuracy_is_the_binomial_one():
    X, y = disc(500)
    flipped = np.where(np.arange(500) % 6 == 0, y == "out", y == "in")
    held = tune(SVC(), X, flipped, cv=2, scoring="accuracy").held_out
    assert held.rows == 100
    assert held.error == approx(np.sqrt(held.score * (1 - held.score) / 100), rel=0.2)


@pytest.mark.parametrize("Model", [SVC, SVR])
def test_noise_is_said_to_be_no_better_than_a_constant(Model):
    random = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="no better than a constant"):
        tune(Model(), random.normal(size=(150, 3)), random.integers(2, size=150))


def test_groups_are_kept_together_in_the_rows_set_aside():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(40), 5)
    X, y = random.normal(size=(40, 4))[person], random.integers(2, size=40)[person]
    X += 0.001 * random.normal(size=X.shape)  # Exact copies would be found without groups.
    assert tune(SVC(), X, y).held_out.score > 0.9
    with pytest.warns(UserWarning, match="no better than a constant"):
        tune(SVC(), X, y, groups=person)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_one_outlier_does_not_spoil_the_model(kernel):
    F, f = friedman(600)
    clean = tune(SVR(kernel=kernel), F[:200], f[:200], cv=2).best_model.score(F[200:], f[200:])
    for where in ("feature", "target"):
        F, f = friedman(600)
        (F[:, 3] if where == "feature" else f)[7] = -1e9
        strays = [] if (kernel, where) == ("rbf", "feature") else [7]
        with pytest.warns(UserWarning, match=r"left out.*rows \[7\]") if strays else nullcontext():
            result = tune(SVR(kernel=kernel), F[:200], f[:200], cv=2)
        assert result.best_model.score(F[200:], f[200:]) > clean - 0.02
        assert result.strays.tolist() == strays


def test_a_rare_class_that_lies_far_out_is_not_taken_for_outliers():
    X = np.random.default_rng(0).normal(size=(6000, 2))
    y = np.arange(6000) < 4
    X[y, 0] += 1000
    result = tune(SVC(kernel="linear"), X, y, cv=2)
    assert len(result.strays) == 0 and result.best_model.predict(X[y]).all()


@pytest.mark.parametrize("wide", [False, True])
def test_robust_scaling_standardises_but_for_outliers_and_keeps_indicators(wide, tmp_path):
    random, rows = np.random.default_rng(0), np.arange(1000)
    X = np.column_stack([50 * random.normal(size=1000), rows % 20 == 0, rows == 3, rows * 0 + 7])
    X[5, 0] = 1e12
    model = SVR(scale="robust").fit(widen(X) if wide else X, rows)
    minisvm.save(model, tmp_path / "m")
    assert minisvm.load(tmp_path / "m").fitted_.scaling.factor == approx([1 / 50, 1, 1], rel=0.05)


def test_fixed_parameters_stay():
    F, f = friedman(100)
    result = tune(SVR(C=3, epsilon=0.7), F, f, cv=2, fixed=["C", "epsilon", "scale"])
    model = result.best_model
    assert (model.C, model.epsilon, model.scale) == (3, 0.7, False)
    assert all(list(params) == ["gamma"] for params in result.tried)


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "f1"])
def test_other_scores_beat_their_constants(scoring):
    held = tune(SVC(), *disc(100), cv=2, scoring=scoring).held_out
    assert held.score > held.baseline + 0.2


def test_nu_is_walked_down_to_a_feasible_value():
    X, y = disc(300, share=0.05)
    assert tune(NuSVC(), X, y, scoring="roc_auc", fixed=["class_weight"]).held_out.score > 0.9


def test_a_precomputed_kernel_gives_the_model_of_its_rows():
    F, f = friedman(100)
    K = rbf(F, F, gamma=1)
    by_rows = tune(SVR(gamma=1, tol=1e-8), F, f, cv=2, fixed=["gamma", "scale"])
    by_kernel = tune(SVR(kernel="precomputed", tol=1e-8), K, f, cv=2)
    assert_allclose(by_kernel.best_model.predict(K), by_rows.best_model.predict(F), atol=1e-4)


def test_an_executor_gives_the_same_result_and_progress_is_told():
    X, y = disc(100)
    stages = []
    with ThreadPoolExecutor(2) as pool:
        shared = tune(SVC(), X, y, executor=pool, callback=lambda *told: stages.append(told))
    assert shared[1:5] == tune(SVC(), X, y)[1:5]
    assert stages[0][0].startswith("searching") and stages[-1] == ("fitting", 1, 1)


def test_a_large_table_is_searched_on_a_sample_that_keeps_the_rare_class(monkeypatch):
    monkeypatch.setattr(sizes, "SEARCH_ROWS", 200)
    X, y = disc(4000, share=0.01)
    result = tune(SVC(), X, y)
    assert result.search_rows < 250 and result.best_model.shape_fit_[0] == 4000
    assert result.held_out.score > 0.9


@pytest.mark.parametrize(
    ("model", "limit", "basis"),
    [
        (SVC(), "MOST_WORK", 20),
        (SVC(kernel="sigmoid"), "MOST_WORK", None),
        (SVC(max_basis=30), "MOST_WORK", 30),
        (SVC(), "MOST_HELD", None),
        (minisvm.TwinSVC(kernel="rbf"), "MOST_HELD", 100),
    ],
)
@pytest.mark.filterwarnings("ignore:the best model is no better")
def test_a_fit_that_would_be_slow_gets_a_basis_if_it_can_have_one(monkeypatch, model, limit, basis):
    monkeypatch.setattr(sizes, limit, 1000)
    monkeypatch.setattr(sizes, "BASIS_RANGE", (20, 20))
    monkeypatch.setattr(sizes, "SCORING_ROWS", 70)
    assert tune(model, *disc(200), cv=2).best_model.max_basis == basis


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": OneClassSVM()}, "classifier or regressor"),
        ({"fixed": ["cost"]}, "fixed must name parameters of SVC.*'cost'"),
        ({"scoring": "r2"}, "scoring must be"),
        ({"y": np.arange(40) < 2}, "2 classes of at least 3 rows each, got 1"),
        ({"groups": np.arange(40) % 4}, "10 rows in 5 groups, got 40 rows in 4 groups"),
        ({"sample_weight": np.arange(40) < 9}, "at least 10 rows, got 9"),
        ({"cv": [(range(20), range(20, 40))]}, "cv must be a whole number"),
        ({"time": np.arange(39)}, "a value for each of 40 rows"),
        ({"time": "day"}, "time must name a column"),
        ({"time": ["3/1/2020"] * 40}, "numbers, or dates such as"),
        ({"time": ["2020-01-01"] * 39 + ["NaT"]}, "no missing value.*39"),
        ({"time": np.zeros(40)}, "too few rows are earlier"),
        ({"time": np.arange(40), "groups": np.arange(40)}, "time and groups"),
    ],
)
def test_bad_input_is_named(change, message):
    X, y = disc(40)
    with pytest.raises(ValueError, match=message):
        tune(**{"model": SVC(), "X": X, "y": y, **change})


def test_a_subclass_is_tuned_on_the_parameters_that_it_offers():
    class Both(SVC):
        def __init__(self, C=1.0, gamma="scale"):
            super().__init__(C=C, gamma=gamma)

    class OnlyC(SVC):
        def __init__(self, C=1.0):
            super().__init__(C=C)

    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.hypot(*X.T) > 1.1
    for search in (tune, minisvm.grid_search):
        both, only_c = (search(kind(), X, y).best_model for kind in (Both, OnlyC))
        assert both.gamma != "scale" and only_c.gamma == SVC().gamma
        assert min(both.score(X, y), only_c.score(X, y)) > 0.95
