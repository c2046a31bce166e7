"""What the report of `tune` leads with, and what it says beside that."""

import re
from datetime import date, timedelta

import numpy as np
import pytest

from minisvm import load

from .conftest import write

QUICK = "tune -c 8 -g 0.25 -v 2"
x, noise = np.random.default_rng(0).normal(size=(2, 200)).round(5)
DAYS = [date(2020, 1, 1) + timedelta(i) for i in range(200)]


def save(**columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values()))
    write("t.csv", [",".join(columns), *rows])


def numbers(pattern, out):
    return [float(word) for word in re.search(pattern, out).groups()]


def test_a_leak_is_named_first_and_errors_are_in_the_targets_units(run):
    save(x=x, invoice=noise, price=1000 * noise + 300 * x + 50 * np.sin(1e3 * x))
    out = run("tune -v 2 t.csv m").out
    assert re.search(r"shuffled\): invoice [12](\.\d)?, x 0\.", out)
    mae, rmse = numbers(r"target's units: MAE (\S+), RMSE (\S+)", out)
    assert 10 < mae < rmse < 1000


def test_the_gap_is_a_share_of_the_objective(run):
    save(x=x, y=1e9 * (x + noise))
    (share,) = numbers(r"duality gap (\S+) of the objective", run("tune -v 2 t.csv m").out)
    (proof,) = load("m").certificates_
    assert share == pytest.approx(proof.duality_gap / -proof.objective, rel=0.05)
    assert share < 0.01 < proof.duality_gap


def test_the_cut_off_is_where_the_prediction_turns(run):
    save(x=x, y=np.where(x + noise / 2 > 1.3, "fraud", "honest"))
    out = run(f"{QUICK} -b 1 t.csv m").out
    recall, precision = numbers(r"Rarest class, fraud: recall (\S+)%, precision (\S+)%", out)
    (cut_off,) = numbers(r"probability of (\S+), the class weights' cut-off", out)
    assert recall > precision > 0 and cut_off == pytest.approx(np.mean(x + noise / 2 > 1.3))
    model = load("m")
    fraud = model.predict_proba(x[:, None])[:, 0] > cut_off
    assert np.array_equal(fraud, model.predict(x[:, None]) == "fraud")


def test_the_cut_off_for_rare_defaults_is_given(run, data):
    out = run(f"{QUICK} -b 1 --label default --ignore id '{data}/csv/default.csv' m").out
    assert re.search(
        r"Yes: recall [89]\d\.\d%, precision [12]\d\.\d%\n.* of 0.0333, .*cut-off", out
    )


def test_copies_outliers_a_heavy_tail_and_dates_fit_on_one_screen(run):
    y = np.where(np.arange(200) == 50, 1e4, x + noise / 3)
    rows, gaps = np.r_[0:200, 0:20], np.where(x > 2, "", x.astype(str))
    columns = {"day": DAYS, "x": gaps, "kind": np.where(noise > 0, "a", "b"), "no": x, "y": y}
    save(**{name: np.array(cells)[rows] for name, cells in columns.items()})
    out, err = run(f"{QUICK} --ignore no t.csv m")
    assert not err and len(out.splitlines()) <= 24 and max(map(len, out.splitlines())) <= 110
    assert "every split: 20\n" in out and "left out of the fit: line 52\n" in out
    assert re.search(r"Held-out MAE: .*\n.*\nR\^2 is .* no standard error of it can be trust", out)
    assert re.search(r"On the latest 4\d rows by day: R\^2", out)


def test_a_random_walk_leads_with_its_latest_rows(run):
    save(day=DAYS, y=noise.cumsum())
    out, err = run("tune t.csv m")
    assert not err and re.search(r"Held-out R\^2: -.* on the latest 40 rows by day", out)
    assert re.search(r"On random rows, which flatter it: R\^2 0\.[89].*use --time", out)


@pytest.mark.parametrize("flags", ["--time day", "--time 1 --ignore day", "--time t --features x"])
def test_the_column_of_time_need_not_be_a_feature(run, flags):
    save(day=DAYS[::-1], t=-np.arange(200) / 8, x=x, y=np.where(np.arange(200) < 40, -x, x))
    out = run(f"{QUICK} {flags} t.csv m").out
    assert re.search(r"Held-out .* on the latest 40 rows", out) and "random" not in out
    assert re.search(r"R\^2(:| is) -", out)  # Only the latest rows have the other sign.


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("--time kind t.csv", "dates or numbers, got 'kind'"),
        ("--time when t.csv", "no columns are named 'when'"),
        ("--time y t.csv", "--time cannot be the label"),
        ("--time day t.csv", "line 5: time must have no missing value"),
        ("--time x --groups kind t.csv", "time and groups"),
        ("--time 1 signs", "--time needs a table"),
    ],
)
def test_a_bad_column_of_time_is_named(run, command, message):
    save(day=[*DAYS[:3], "", *DAYS[4:]], kind=np.where(x > 0, "a", "b"), x=x, y=noise)
    assert message in run.fails(f"tune {command} m")


def test_times_of_day_do_not_put_the_rows_in_order(run):
    save(clock=[f"{i // 10:02}:{i % 10 * 6:02}" for i in range(200)], y=np.sin(np.arange(200) / 20))
    out = run(f"{QUICK} t.csv m").out
    assert "Dates, as days, scaled: clock" in out and "latest" not in out
