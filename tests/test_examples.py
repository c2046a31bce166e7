"""The demo and the worked examples give the figures that their pages state."""

import numpy as np
import pytest

from minisvm import SVC, TwinSVC
from minisvm.kernels import linear, rbf
from minisvm.qp.smo import move_pair
from scripts import demo
from scripts.examples import __main__ as runner
from scripts.examples import (
    digits,
    dual_by_hand,
    gamma,
    inside_smo,
    paper_table,
    platt,
    small_c_file,
    twin_family,
    widest_margin,
)


def needs_sklearn():
    pytest.importorskip("sklearn", reason="the data comes from scikit-learn")


@pytest.fixture
def twin_svm():
    needs_sklearn()
    from scripts.examples import twin_svm

    return twin_svm


def test_the_demo_shows_three_good_models_and_two_solvers_that_agree(capsys):
    demo.main()
    words = capsys.readouterr().out.split()
    scores = [float(word[:-1]) for word in words if word.endswith("%")]
    assert len(scores) == 3 and min(scores) > 95
    assert words.count("optimal:") == 4
    assert float(words[words.index("most") + 1].rstrip(".")) < 1e-6


def test_three_rows_hold_the_widest_margin():
    X, y = widest_margin.rows()
    model = widest_margin.hard_margin(X, y)
    assert (len(X), len(model.support_), round(model.margin_, 5)) == (325, 3, 0.70723)
    alone = widest_margin.hard_margin(X[model.support_], y[model.support_])
    assert alone.coef_ == pytest.approx(model.coef_)


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("overlapping", [83.00, 82.00, 82.00, 82.00]),
        ("imbalanced", [95.00, 95.40, 96.20, 96.60]),
        ("moons", [86.33, 86.67, 96.00, 96.67]),
    ],
)
def test_twin_svm_and_svm_reach_their_accuracies(twin_svm, name, scores):
    X, y = twin_svm.data_sets()[name]
    models = [twin_svm.textbook(kind, k) for k in ("linear", "rbf") for kind in (SVC, TwinSVC)]
    assert [round(100 * model.fit(X, y).score(X, y), 2) for model in models] == scores


def test_twin_planes_win_on_crossed_planes(twin_svm):
    X, y = twin_svm.crossed_planes()
    svc, twin = (model.fit(X, y).score(X, y) for model in twin_svm.crossed_models().values())
    assert (svc, twin) == (0.74, 0.975)


def test_the_twin_dual_by_hand_gives_the_estimators_planes(twin_svm):
    X, y = twin_svm.data_sets()["overlapping"]
    planes, twin = twin_svm.planes_by_hand(X, y), TwinSVC(ridge=0, tol=1e-9).fit(X, y)
    assert planes[0, :2].round(5).tolist() == [-0.34994, -0.37171]
    assert planes == pytest.approx(np.column_stack([twin.coef_, twin.intercept_]), abs=1e-8)


@pytest.mark.parametrize(
    ("k", "largest", "margins"),
    [(1, "0.015822", [5.621, 5.846, 6.650, 15.899]), (2, "1.4361", [0.590, 0.663, 1.136, 3.476])],
)
def test_the_dual_by_hand_meets_the_kkt_conditions_and_then_softens(data, k, largest, margins):
    (X, y), (X_test, y_test) = dual_by_hand.load(data, k)
    alpha, w, b = dual_by_hand.hard_margin(X, y)
    assert (np.count_nonzero(alpha), f"{alpha.max():.5g}") == (3, largest)
    assert np.sum(np.sign(X_test @ w + b) == y_test) == 500
    assert max(dual_by_hand.kkt_errors(X, y, alpha, w, b).values()) < 1e-9
    assert [round(m.margin_, 3) for m in dual_by_hand.soften(X, y, alpha.max())] == margins


def test_each_kkt_check_by_hand_can_fail():
    (X, y), _ = dual_by_hand.load(None, 1)
    alpha, w, b = dual_by_hand.hard_margin(X, y)
    assert max(dual_by_hand.kkt_errors(X, y, alpha, w, b).values()) < 1e-9
    assert min(dual_by_hand.kkt_errors(X, y, alpha - 0.01 * y, w / 2, b).values()) > 1e-3


def test_the_256_neighbourhoods_fall_into_58_uniform_bins_and_one_more():
    windows = np.full((256, 3, 3), 0.5)
    for bit, (i, j) in enumerate(digits.RING):
        windows[:, i, j] = np.arange(256) >> bit & 1
    counts = digits.patterns(windows)
    assert counts.sum(axis=0).tolist() == [1] * 58 + [198]
    assert counts[0b10000011, 58] == 0 and counts[0b00000101, 58] == 1


def test_pixels_and_patterns_both_beat_the_lab_report(data):
    train, test = digits.load(data)
    assert (len(train[1]), len(test[1])) == (12665, 2115)
    for images, _ in (train, test):  # MNIST centres its ink on pixel (14, 14).
        assert np.average(np.arange(28), weights=images.sum(axis=(0, 1))).round() == 14
    search, wrong = digits.trial("patterns_linear", train, test)
    assert (search.best_params["C"], len(wrong)) == (0.1, 5)
    # The other two sweeps are too slow for every run, so these start from the C that they choose.
    for name, C in (("pixels_linear", 0.1), ("patterns_rbf", 10)):
        features, kernel = digits.TRIALS[name]
        model = SVC(kernel, C=C).fit(features(train[0]), train[1])
        assert np.sum(model.predict(features(test[0])) == test[1]) == 2113


def test_a_larger_gamma_fits_more_rows_but_predicts_fewer(data):
    X, y = gamma.load(data)
    _, trained, held_out = zip(*(gamma.trial(X, y, g, 1) for g in gamma.GAMMAS))
    assert (len(y), trained, held_out) == (211, (194, 197, 199, 211), (187, 197, 197, 184))
    hard = [SVC(gamma=g, C=C).fit(X, y) for g, C in zip(gamma.GAMMAS, gamma.HARD)]
    assert [np.sum(model.predict(X) == y) for model in hard] == [200, 207, 211, 211]


def test_smo_takes_the_six_steps_that_the_page_describes():
    X, y = inside_smo.dozen()
    steps = inside_smo.smo(inside_smo.start(linear(X, X), y), inside_smo.TOL)
    point = next(steps)
    assert np.flatnonzero(point.x).tolist() == [0, 10]
    assert (point.x[0], point.objective()) == pytest.approx((0.05, -0.05))
    assert len(list(steps)) == 5 and point.x @ X == pytest.approx([0.5, 1])


def test_every_rule_reaches_the_same_optimum_and_better_rules_sooner():
    X, y = demo.moons(30, 0.25, seed=0)
    objectives, certificates = zip(*inside_smo.race(rbf(X, X, gamma=2), y).values())
    assert [certificate.optimal for certificate in certificates] == [True] * 4
    assert [steps[-1] for steps in objectives] == pytest.approx([objectives[3][-1]] * 4, rel=1e-5)
    assert len(objectives[0]) > len(objectives[1]) > len(objectives[2])


def test_platts_step_is_move_pair_for_any_labels_and_at_any_bound():
    X, y = demo.moons(10, 0.5, seed=0)
    K, C = rbf(X, X, gamma=0.2), inside_smo.C
    point, random, kinds = inside_smo.start(K, y), np.random.RandomState(0), set()
    for _ in range(100):
        i, j = sorted(random.choice(10, 2, replace=False), key=point.grad.__getitem__)
        before = y * point.x
        a, b = platt.take_step(K, y, C, before, random.normal(), i, j)
        move_pair(point, i, j)
        assert y * a == pytest.approx(point.x, abs=platt.LEAST_CHANGE)
        if a is not before:
            kinds.add((y[i] == y[j], point.is_free()[[i, j]].all()))
            assert all(b == pytest.approx(-point.grad[k]) for k in (i, j) if point.is_free()[k])
    assert len(kinds) == 4


def test_the_twin_family_are_three_models_that_each_meet_their_primal(capsys):
    twin_family.main(None, None)
    lines = capsys.readouterr().out.splitlines()
    assert len({line.split("=")[1].split("]")[0] for line in lines[::2]}) == 3
    assert max(float(line.split()[-1]) for line in lines[::2]) < 1e-8


def test_the_papers_table_tunes_without_the_rows_that_it_tests_on():
    X, y = demo.moons(40, 0.1, seed=0)
    splits = paper_table.stratified(y, 2)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(40))
    assert [y[test].sum() for _, test in splits] == [0, 0]
    scores = paper_table.row(X, y, folds=2)
    assert np.shape(list(scores.values())) == (4, 2) and np.min(list(scores.values())) >= 0.7
    model, grid = paper_table.contenders(2)["SVM"]
    y[splits[0][1]] *= -1  # Only a search that saw these rows could follow that.
    assert next(paper_table.nested(model, grid, X, y, splits)) == pytest.approx(
        1 - scores["SVM"][0]
    )
    assert paper_table.cell(np.array([0.8, 0.9, 1.0])) == "90.0 ± 10.0"


@pytest.mark.parametrize("name", sorted(set(runner.NAMES) - {"twin_family", "paper_table"}))
def test_each_example_runs_without_data_and_says_so(name, tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib", reason="pictures need matplotlib")
    if name in ("twin_svm", "digits", "small_c_file"):
        needs_sklearn()
    monkeypatch.delenv("MINISVM_DATA", raising=False)
    runner.main([str(tmp_path / "new"), "--only", name])
    assert ("Stand-in" in capsys.readouterr().out) == (name in ("dual_by_hand", "digits", "gamma"))
    assert {path.read_bytes()[:4] for path in (tmp_path / "new").iterdir()} == {b"\x89PNG"}


def test_a_mistyped_data_folder_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        runner.main([str(tmp_path), "--data", str(tmp_path / "typo")])
    assert "must exist" in capsys.readouterr().err


def test_digits_fit_in_a_c_file_of_under_64_kb():
    needs_sklearn()
    size, score = small_c_file.trial(60, *small_c_file.load())
    assert size < small_c_file.BUDGET and score > 0.94
