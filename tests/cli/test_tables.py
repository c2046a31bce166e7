"""From a table with words, dates and gaps to a tuned model and a table of predictions."""

import csv
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from minisvm import load
from minisvm.cli.models import decide_task

from .conftest import write

HEADER = ["id", "size", "colour", "seen", "price", "sold"]


def shop(n=120):
    random = np.random.default_rng(0)
    for i in range(n):
        size, colour = round(random.normal(), 3), ["Red", "Green", "Deep blue"][i % 3]
        seen = date(2020, 1, 1) + timedelta(int(random.integers(300)))
        price = round(1e5 + 2e4 * size + 3e4 * (colour == "Red") + 1e3 * random.normal())
        yield [
            f"r{i}",
            "" if i % 20 == 7 else size,
            colour,
            seen,
            price,
            "yes" if price > 1.2e5 else "no",
        ]


def save_table(name, rows, separator=",", spell=str):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([map(spell, row) for row in rows])


def table(name):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture(autouse=True)
def files(run):
    save_table("shop.csv", [HEADER, *shop()])


def test_tune_reports_on_one_screen_what_it_did_and_the_same_with_jobs(run):
    out, err = run("tune --ignore id,price shop.csv m")
    assert not err and len(out.splitlines()) <= 20
    assert max(map(len, out.splitlines())) <= 110
    for line in [
        "Task: classification",
        "Numbers, scaled: size\n",
        "Dates, as days, scaled: seen\n",
        r"indicators: colour \(3\)",
        r"median and marked: size \(6\)",
        "Not used: id, price",
        f"Chosen: -c {load('m').C} -g {load('m').gamma}",
        r"Held-out balanced accuracy: (0\.[89]|1\.0)\d+ \+- 0\.\d+ .* on 24 rows",
        "A constant prediction: 0.5000",
        "Certificate: optimal",
    ]:
        assert re.search(line, out), line
    assert run("tune --ignore id,price shop.csv m --jobs 2") == (out, err)


def test_regression_is_recognised_and_predicts_in_the_users_units(run):
    assert "Task: regression" in run("tune -v 2 --label price --ignore id,sold shop.csv m").out
    out = run("predict --csv --keep id,price shop.csv m out.csv").out
    header, *rows = table("out.csv")
    assert header == ["id", "price", "prediction"] and rows[5][0] == "r5"
    errors = np.array([float(row[1]) - float(row[2]) for row in rows])
    assert np.median(np.abs(errors)) < 2000
    assert f"RMSE = {np.sqrt(np.mean(errors**2)):g}, MAE = {np.abs(errors).mean():g}" in out


@pytest.mark.parametrize(
    ("y", "regression"),
    [
        (np.arange(500) % 10, False),
        (np.arange(520) % 26 + 1, False),
        (np.random.default_rng(0).poisson(10, 4000), True),
        (np.arange(8) * 1000, True),
        (np.arange(40) % 4 / 2, True),
    ],
    ids=["digits", "letters", "counts", "a few prices", "fractions"],
)
def test_the_task_follows_from_the_labels(y, regression):
    assert decide_task(y.astype(float))[0] == regression


def test_flags_override_the_task_and_fix_parameters(run):
    out = run("tune -v 2 -s 4 -c 3 --score mae signs m").out
    model = load("m")
    assert "Task: regression" in out and re.search(r"Held-out MAE: 0\.\d", out)
    assert type(model).__name__ == "NuSVR" and model.C == 3


def test_twin_models_are_trained_and_tuned_for_either_task(run):
    assert "TwinSVR" in run("train --twin -s 3 targets m").out
    assert (
        "Task: regression" in run("tune -v 2 --twin targets m").out
        and load("m").task == "regressor"
    )
    assert "--ridge" in run("tune -v 2 --twin --rule distance signs m").out
    assert load("m").rule == "distance" and "-s 3" in run.fails("train --twin -s 1 signs")


def test_linear_models_are_tuned_for_either_task(run):
    assert "Model: LinearSVC" in run("tune -v 2 --linear --ignore id,price shop.csv m").out
    assert "Model: LinearSVR" in run("tune -v 2 --linear --label price --ignore id shop.csv m").out
    assert float(run("predict shop.csv m out").out.split("R^2 = ")[1]) > 0.9


def european(cell):
    if isinstance(cell, date):
        return cell.strftime("%d.%m.%Y")
    return str(cell).replace(".", ",") if isinstance(cell, float) else str(cell)


def shouted(cell):
    return cell.strftime("%b %d, %Y").upper() if isinstance(cell, date) else str(cell).upper()


@pytest.mark.parametrize(("separator", "spell"), [(";", european), ("\t", shouted), (",", shouted)])
def test_a_table_saved_another_way_gives_the_same_model(run, separator, spell):
    save_table("other.csv", [HEADER, *shop()], separator, spell)
    for name in ("shop", "other"):
        run(f"train -s 3 -c 1e5 --encode --scale --label price --ignore id {name}.csv {name}")
    assert_array_equal(load("shop").dual_coef_, load("other").dual_coef_)
    mark = "," if spell is european else "."
    theirs, ours = run(f"predict --decimal {mark} other.csv shop"), run("predict shop.csv shop")
    assert theirs.out == ours.out == run("predict --decimal . shop.csv other").out


@pytest.mark.parametrize(
    ("flags", "data", "names"),
    [
        ("", "signs", ["decision"]),
        ("-s 2", "signs", ["decision"]),
        ("", "pets.csv", ["decision_ant", "decision_honey bee", "decision_猫"]),
        ("-b 1", "signs", ["probability_-1", "probability_+1"]),
    ],
)
def test_csv_has_the_prediction_and_then_its_scores(run, flags, data, names):
    run(f"train {flags} {data} m")
    run(f"predict --csv {data} m out.csv")
    header, *rows = table("out.csv")
    assert header == ["prediction", *names]
    assert [row[0] for row in rows] == run(f"predict {data} m").out.splitlines()
    for answer, *values in rows:
        values = np.array(values, float)
        if len(names) == 1:
            assert (values[0] >= 0) == (float(answer) > 0)
        else:
            assert names[values.argmax()].endswith("_" + answer)


def test_csv_keeps_rows_in_place_and_text_as_text(run):
    write("t.csv", ["x,y", "0,=yes", "1,no"])
    run("train t.csv m")
    notes = ["=1+1", "@A1", "-2+3", "-5", 'a "b", c', "007", "two\nlines"]
    save_table("new.csv", [["+note", "x"], ["", ""], *([note, 0] for note in notes)])
    run("predict --keep +note new.csv m out.csv")
    header, gap, *rows = table("out.csv")
    assert header[0] == "'+note" and gap == ["", "", ""] and rows[0][1] == "'=yes"
    assert [row[0] for row in rows] == ["'=1+1", "'@A1", "'-2+3", *notes[3:]]


def test_predict_answers_every_row_and_scores_those_with_labels(run):
    write("t.csv", ["c,y", *["p,a", "q,b"] * 3])
    run("train --encode t.csv m")
    write("new.csv", ["c,y", "p,a", "p,b", "q,b", "q,b", "q,", "z,"])
    out, err = run("predict new.csv m out")
    assert Path("out").read_text().split()[:5] == ["a", "a", "b", "b", "b"]
    assert [line.split() for line in out.splitlines()[2:4]] == [
        ["a", "1", "0", "100.0%", "50.0%"],
        ["b", "1", "2", "66.7%", "100.0%"],
    ]
    assert out.startswith("Accuracy = 75% (3/4) (classification)\n")
    assert "not scored: 2" in err and "such as 'z', count as none of the known ones: 1" in err


def test_a_rare_class_is_not_hidden_by_accuracy(run):
    random = np.random.default_rng(0)
    write("t.csv", [f"{random.normal() + 1.3 * (i < 18):.4f},{int(i < 18)}" for i in range(300)])
    assert "no better than a constant" in run("grid --log2c -3,1,2 -g 0.1 t.csv m").err
    plain, balanced = (
        float(run(f"train -v 3 -g 0.1 --score balanced_accuracy {flag} t.csv").out.split("=")[1])
        for flag in ("", "--balanced")
    )
    assert plain == 0.5 and balanced > 0.65


def test_groups_keep_related_rows_together_and_are_no_feature(run):
    random = np.random.default_rng(0)
    people = [(f"p{i}", random.normal(), random.integers(2)) for i in range(50)]
    write("t.csv", ["who,x,y", *(",".join(map(str, person)) for person in people * 4)])
    leaky, honest = (
        float(re.search(r"= ([\d.]+)%", run(f"train -v 5 -g 1e5 {flag} who t.csv").out)[1])
        for flag in ("--ignore", "--groups")
    )
    assert leaky > 90 and honest < 70


def test_grid_follows_the_targets_units_and_shows_an_error_as_it_is(run):
    out = run(
        "grid -s 3 -v 2 --encode --scale --label price --ignore id --score rmse shop.csv m"
    ).out
    best = float(re.search(r"Best: .* -p \d+.* with RMSE (\S+)", out)[1])
    assert 1000 < best < 8000 and 1000 < load("m").epsilon < 4000


def test_a_row_number_gets_a_warning_without_encode_too(run):
    write("t.csv", ["n,x,y", *(f"{i},{i % 7},{i // 15}" for i in range(30))])
    assert "('n') looks like a row number or an id" in run("train t.csv m").err
    assert not run("train --ignore n t.csv m").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --ignore id,seen,colour shop.csv", "line 9, .*empty; use --encode"),
        ("train --features colour shop.csv", "line 2, .*'Red'.*use --encode"),
        ("tune shop.csv", r"column 1 \('id'\).*use --ignore"),
        ("tune --ignore id,nope shop.csv", "no columns are named 'nope'"),
        ("tune --ignore id,sold --label sold shop.csv", "label's column cannot also be ignored"),
        ("tune --ignore id --groups size shop.csv", "line 9, .*group is missing"),
        ("tune --ignore id --libsvm shop.csv", "cannot keep an encoding"),
        ("tune --ignore id --no-label shop.csv", "no labels"),
        ("tune -s 2 signs", "one-class model has no score"),
        ("tune --score best signs", "--score: must be one of accuracy"),
        ("tune --score f1 pets.csv", "use f1_macro"),
        ("tune --ignore 1 signs", "this is a LIBSVM file"),
        ("train --score f1 signs", "add -v"),
        ("train --balanced -w1 2 signs", "drop one"),
    ],
)
def test_a_mistake_is_named(run, command, message):
    assert re.search(message, run.fails(command))
