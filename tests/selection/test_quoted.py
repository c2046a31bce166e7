"""The score that tune quotes is what new rows give, within its error, on awkward tables."""

from datetime import date, timedelta

import numpy as np
import pytest
from pytest import approx

from minisvm import SVC, SVR, read_data, tune

from ..kernels.plain import widen

pytestmark = pytest.mark.filterwarnings("ignore:the best model is no better")
SEEDS = 30


def untuned(model, X, y, cv=2, **options):
    """With no walk, for tests of the score alone."""
    fixed = {"C", "gamma", "epsilon"} & set(model.get_params())
    return tune(model, X, y, cv=cv, fixed=fixed, **options)


def repeated(random):
    """Noise, with each row twice."""
    X, y = random.normal(size=(660, 4)), random.integers(2, size=660)
    return SVC(C=10, gamma=2), np.tile(X[:60], (2, 1)), np.tile(y[:60], 2), X[60:], y[60:], {}


def tiny_class(random, sizes=(41, 40, 3), apart=1.5):
    centres = np.array([[0, 0], [8, 0], [0, apart]])
    y, fresh = np.repeat(range(3), sizes), np.repeat(range(3), 200)
    X, X_fresh = (centres[each] + random.normal(size=(len(each), 2)) for each in (y, fresh))
    return SVC(), X, y, X_fresh, fresh, {}


def heavy_tail(random, n=200):
    """A log-normal target, one in a hundred of which is 20 times larger."""
    X = random.normal(size=(n + 3000, 2))
    y = np.exp(X[:, 0] + 0.3 * random.normal(size=len(X)))
    y[random.random(len(y)) < 0.01] *= 20
    return SVR(), X[:n], y[:n], X[n:], y[n:], {}


def drifting(random):
    """A column that explains the target, but for a random walk."""
    day, x = np.arange(120), random.normal(size=120)
    X, y = np.column_stack([day, x]), 2 * x + 0.3 * random.normal(size=120).cumsum()
    return SVR(), X[:100], y[:100], X[100:], y[100:], {"time": day[:100], "cv": 4}


def fresh_score(title, y, predicted):
    if title == "MAE":
        return -np.abs(y - predicted).mean()
    if title == "R^2":
        return 1 - np.mean((y - predicted) ** 2) / y.var()
    return np.mean([np.mean(predicted[y == k] == k) for k in np.unique(y)])


@pytest.mark.filterwarnings("ignore:outliers were left out")
@pytest.mark.parametrize("kind", [repeated, tiny_class, heavy_tail, drifting])
def test_about_nine_in_ten_fresh_scores_lie_within_two_errors(kind):
    distances = []
    for seed in range(SEEDS):
        model, X, y, X_fresh, y_fresh, options = kind(np.random.default_rng(seed))
        result = untuned(model, X, y, **options)
        quoted = result.quoted
        fresh = fresh_score(quoted.title, y_fresh, result.best_model.predict(X_fresh))
        distances.append(abs(fresh - quoted.score) / quoted.error)
    assert np.mean(np.less_equal(distances, 2)) >= 0.83
    assert np.median(distances) > 0.2  # Nor is the error so wide as to say nothing.


def test_copies_of_noise_score_as_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 5)), random.integers(2, size=300)
    result = tune(SVC(), np.tile(X, (2, 1)), np.tile(y, 2))
    assert result.copies == 300 and result.quoted.score == approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (SVR(), lambda X: X[:, :1]),
        (SVC(), lambda X: X.round(1)),
        (SVC(), lambda X: widen(X * (X > -1))),
        (SVC(kernel="precomputed"), lambda X: (X[:, None] * X).sum(axis=2)),
    ],
    ids=["one column", "rounded", "sparse", "precomputed"],
)
def test_copies_are_found_in_every_form_of_rows(model, form):
    random, rows = np.random.default_rng(0), np.r_[0:100, 0:30, 0:10]
    X, y = random.normal(size=(100, 12)), random.integers(2, size=100)
    assert untuned(model, form(X[rows]), y[rows]).copies == 40


@pytest.mark.parametrize("columns", [1, 6], ids=["free", "each six times"])
def test_rows_of_few_categories_are_not_taken_for_copies(columns):
    random = np.random.default_rng(0)
    A = random.integers(0, 2, (2000, 3))
    y = (A[:, 0] != A[:, 1]) ^ (random.random(2000) < 0.1)
    result = tune(SVC(), np.tile(A, columns), y)
    assert result.copies == 0 and result.quoted.score == approx(0.9, abs=0.03)


@pytest.mark.parametrize(("size", "apart", "score"), [(3, 0, 2 / 3), (1, 0, 2 / 3), (2, 20, 1)])
@pytest.mark.parametrize("grouped", [False, True])
def test_every_class_counts_in_a_balanced_score(size, apart, score, grouped):
    model, X, y, *_ = tiny_class(np.random.default_rng(0), (101, 100, size), apart)
    quoted = tune(model, X, y, groups=np.arange(len(y)) % 50 if grouped else None).quoted
    assert quoted.score == approx(score, abs=0.1) and quoted.baseline == approx(1 / 3)
    assert quoted.error > 0.1 and quoted.details["class"] == 2


def test_with_a_heavy_tail_the_mean_absolute_error_is_quoted():
    model, X, y, *_ = heavy_tail(np.random.default_rng(0))
    result = untuned(model, X, y)
    assert result.quoted.title == "MAE" and -result.quoted.score == result.quoted.details["MAE"]
    assert result.held_out.title == "R^2" and np.isnan(result.held_out.error)
    plain = untuned(model, X, np.log(y).clip(max=2))
    assert plain.quoted == plain.held_out and plain.quoted.error > 0


def test_an_outlier_among_the_rows_set_aside_counts_in_the_score():
    x = np.arange(100.0)
    y = np.where(x == 90, 1e6, x % 7)
    with pytest.warns(UserWarning, match=r"left out of the fit: rows \[90\]"):
        result = tune(SVR(), x[:, None] % 7, y, time=x)
    assert result.quoted.rows == 20 and -result.quoted.score == approx(1e6 / 20, rel=0.01)


def dated_table(path, y, x):
    """Newest first, with a column of dates that says nothing before the one that gives the time."""
    days = [date(2020, 1, 1) + timedelta(i) for i in range(len(y))]
    lines = [f"{days[37 * i % len(y)]},{day},{x[i]},{y[i]}" for i, day in enumerate(days)]
    path.write_text("\n".join(["born,day,x,y", *lines[::-1]]))
    return read_data(path, encode=True)


def test_dates_lead_the_score_only_where_later_rows_are_far_worse(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    with pytest.warns(UserWarning, match="later rows score far worse"):
        walk = tune(SVR(), *dated_table(tmp_path / "t", noise.cumsum(), x))
    assert walk.quoted == walk.latest and walk.quoted.date == 1
    assert walk.quoted.score < 0 and walk.held_out.score > 0.6
    steady = tune(SVR(), *dated_table(tmp_path / "t", x + 0.3 * noise, x))
    assert steady.quoted == steady.held_out and steady.latest.score > 0.8


@pytest.mark.parametrize("unit", ["number", "datetime64", "text", "object"])
def test_with_time_every_fit_is_scored_on_later_rows(unit):
    day = np.random.default_rng(0).permutation(90) // 3
    dates, spans = np.datetime64("2020-01-01") + day, []
    time = {"number": day, "datetime64": dates, "text": dates.astype(str), "object": dates.tolist()}

    def record(model, X, y):
        spans.append((model.shape_fit_[0], X.min(), X.max(), len(X)))
        return 0

    untuned(SVR(), day[:, None], np.sin(day), cv=4, time=time[unit], scoring=record)
    assert spans[-1] == (72, 24, 29, 18) and len(spans) == 5
    for trained, first, last, tested in spans:
        assert trained == 3 * first and tested == 3 * (last - first + 1)


def test_time_may_name_a_column(tmp_path):
    X, y = dated_table(tmp_path / "t", *np.random.default_rng(0).normal(size=(2, 50)))
    named, given = (untuned(SVR(), X, y, time=time) for time in ("day", -np.arange(50)))
    assert named.quoted == given.quoted and named.latest is None


def test_time_needs_only_three_values_and_a_class_may_come_late():
    x = np.random.default_rng(0).normal(size=(120, 1))
    year = np.arange(120) // 40
    assert tune(SVR(), x, x[:, 0], time=year).quoted.score > 0.9
    late = (x[:, 0] > 0) & (np.arange(120) >= 25)
    assert tune(SVC(), x, late, time=np.arange(120)).quoted.score > 0.8


@pytest.mark.parametrize("scoring", [None, "roc_auc", lambda model, X, y: model.score(X, y)])
def test_shuffling_finds_the_column_that_gives_the_answer_away(scoring):
    X = np.random.default_rng(0).normal(size=(150, 4))
    lost = untuned(SVC(), X, X[:, 2] > 0, scoring=scoring).importances
    assert lost[2] > 0.35 and np.abs(lost[[0, 1, 3]]).max() < 0.1
