"""What the commands compute, write and print."""

import csv
import gzip
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from minisvm import (
    SVC,
    SVR,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TwinSVC,
    cross_validate,
    grid_search,
    load,
    save,
)
from minisvm.cli import flags, terminal

from ..formats.test_model_file import FIXTURES
from .conftest import NAMES, SIGNS, TARGETS, X, libsvm_lines, write


@pytest.mark.parametrize(
    ("short", "long", "model"),
    [
        ("", "--type c_svc --kernel RBF", SVC()),
        ("-g 0 -c inf", "--gamma auto --cost inf", SVC(gamma="auto", C=np.inf)),
        (
            "-t 1 -d 2 -g 1e-3 -r -1e-2 -e 0.01",
            "--kernel poly --degree 2 --gamma .001 --coef0=-.01 --tol .01",
            SVC(kernel="poly", degree=2, gamma=0.001, coef0=-0.01, tol=0.01),
        ),
        (
            "-h 0 -m 5 -b 1 --solver smo",
            "--shrinking 0 --cache-size 5 --probability 1 --solver smo",
            SVC(shrinking=False, cache_size=5, probability=True, solver="smo"),
        ),
        ("-w-1 5 -w1 2", "--weight -1 5 --weight +1 2", SVC(class_weight={-1: 5, 1: 2})),
        ("-s 1 -n 0.3 --scale", "--type nu-svc --nu 0.3 --scale", NuSVC(nu=0.3, scale=True)),
        ("-s 2 -n 0.2", "--type one_class --nu 0.2", OneClassSVM(nu=0.2)),
        (
            "-s 3 -p 0.5 -t 0",
            "--type svr --epsilon .5 --kernel linear",
            SVR(kernel="linear", epsilon=0.5),
        ),
        ("-s 4 -c 2", "--type nu_svr --cost 2", NuSVR(C=2)),
        ("--twin -c 2 --c2 3", "--twin --c1 2 --c2 3", TwinSVC(c1=2, c2=3)),
    ],
)
def test_flags_give_the_model_that_python_does(run, short, long, model):
    data, y = ("targets", TARGETS) if "SVR" in repr(model) else ("signs", SIGNS)
    assert run(f"train -q {short} {data} short") == ("", "")
    run(f"train {data} {long} long")
    assert Path("short").read_bytes() == Path("long").read_bytes()
    assert load("short").get_params() == model.get_params()
    run(f"predict {data} short out")
    assert np.loadtxt("out").tolist() == model.fit(X, y).predict(X).tolist()


def test_the_summary_gives_the_support_vectors_the_objective_and_the_certificate(run):
    Path("in").mkdir()
    Path("in/signs.gz").write_bytes(gzip.compress(Path("signs").read_bytes()))
    out, err = run("train in/signs.gz")
    model = load("signs.gz.model")
    assert f"Support vectors: {len(model.support_)}\n" in out and not err
    assert f"Objective: {model.certificates_[0].objective:.9g}\n" in out
    assert re.search(r"Certificate: optimal, KKT violation \S+ \(tol 0.001\), duality gap \d", out)
    out, err = run("train --max-iter 1 --solver smo pets.csv")
    assert "max_iter in 3 of 3 problems" in out and "labels in column 4 (kind)" in out
    assert re.fullmatch("minisvm: warning: .*Raise --max-iter.\n", err)


def test_predictions_are_spelled_as_in_the_training_file(run):
    run("train signs")
    expected = SVC().fit(X, SIGNS).predict(X)
    out, err = run("predict signs signs.model")
    assert out.split() == [f"{sign:+}" for sign in expected]
    right = (expected == SIGNS).sum()
    assert err.startswith(f"Accuracy = {100 * right / 45:g}% ({right}/45) (classification)\n")
    assert run("predict signs signs.model out") == (err, "") and Path("out").read_text() == out


def test_columns_are_matched_by_name_and_labels_are_optional(run):
    run("train --scale --features 1-2,c '-whoney bee' 2 pets.csv m")
    model = SVC(scale=True, class_weight={"honey bee": 2}).fit(X, NAMES)
    write("new.csv", ["c;id;a;b", *(f"{c};x;{a};{b}" for a, b, c in X)])
    assert run("predict new.csv m") == ("".join(f"{name}\n" for name in model.predict(X)), "")
    assert load("m").feature_names_in_.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(("head", "row"), [(["b,c,a"], "{b},{c},{a}"), ([], "?,9,{a},{b},{c}")])
def test_a_model_file_of_version_1_still_finds_its_columns(run, head, row):
    """It was trained on `kind,id,a,b,c` with --features c,a,b and the labels +1 and -1."""
    rows, path = X / [1, 1, 64] + 1, FIXTURES / "v1-SVC-table.model"
    write("new.csv", [*head, *(row.format(a=a, b=b, c=c) for c, a, b in rows)])
    expected = [f"{label:+g}" for label in load(path).predict(rows)]
    assert run(f"predict new.csv '{path}'").out.split() == expected
    assert len(set(expected)) == 2


def test_probabilities_come_under_a_header_of_labels(run):
    run("train -b 1 --scale pets.csv m")
    header, *rows = csv.reader(run("predict -b 1 pets.csv m").out.splitlines(), delimiter=" ")
    assert header == ["labels", "ant", "honey bee", "猫"]
    assert [row[0] for row in rows] == load("m").predict(X).tolist()
    np.testing.assert_allclose(
        np.array(rows)[:, 1:].astype(float), load("m").predict_proba(X), 1e-5
    )


def test_regression_reports_libsvms_two_measures(run):
    run("train -s 3 targets m")
    f = load("m").predict(X)
    assert run("predict targets m out").out.splitlines()[:2] == [
        f"Mean squared error = {np.mean((f - TARGETS) ** 2):g} (regression)",
        f"Squared correlation coefficient = {np.corrcoef(f, TARGETS)[0, 1] ** 2:g} (regression)",
    ]


def test_a_one_class_model_does_not_drop_a_feature_for_a_label(run):
    write("bare", (" ".join(map(str, row)) for row in X))
    assert "--no-label" in run.fails("train -s 2 bare")
    run("train -s 2 --no-label bare m")
    outliers = (OneClassSVM().fit_predict(X) < 0).sum()
    assert re.fullmatch(rf"Outliers = .*% \({outliers}/45\)\n", run("predict bare m out").out)


@pytest.mark.parametrize("labels", [SIGNS, SIGNS > 0, SIGNS.astype(str).astype(object)])
def test_a_model_saved_from_python_predicts_and_is_scored(run, labels):
    save(model := SVC(scale=True).fit(X, labels), "m")
    write("test", libsvm_lines(labels, X))
    out, err = run("predict test m" + " --text-labels" * (labels.dtype == bool))
    assert out.split() == list(map(str, model.predict(X)))
    assert f"({(model.predict(X) == labels).sum()}/45)" in err


@pytest.mark.parametrize("options", ["", "--scale", "--libsvm", "-t 0", "-t 1"])
def test_features_unseen_in_training_count_as_columns_of_zeros(run, options):
    write("narrow", libsvm_lines(TARGETS, X[:, :2]))
    write("padded", libsvm_lines(TARGETS, X * [1, 1, 0]))
    write("test", [f"0 1:{a} 2:{b} 2000000000:{c / 64}" for a, b, c in X])
    for name in ("narrow", "padded"):
        run(f"train -s 3 -g 0.5 -e 1e-9 {options} {name}")
    run("predict test narrow.model out")
    np.testing.assert_allclose(
        np.loadtxt("out"), load("padded.model").predict(X / [1, 1, 64]), atol=1e-6
    )


@pytest.mark.parametrize("options", ["", "--libsvm"])
def test_an_index_means_the_same_feature_whatever_the_first_index_of_a_file(run, options):
    write("train", ["1 0:5 1:7", "-1 0:7"])
    write("test", ["1 1:7"])  # Read as index 0, this would be the second training row.
    run(f"train -g auto {options} train m")
    assert load("m").gamma_ == 1  # 1 / the largest index, as in LIBSVM.
    run(f"train -t 0 {options} train m")
    assert run("predict test m").out == "1\n"


@pytest.mark.parametrize("options", ["", "--libsvm"])
def test_rows_that_differ_in_the_ninth_digit_stay_apart(run, options):
    write("close", ["1 1:100000001", "-1 1:100000003"])
    run(f"train -g 1 {options} close m")
    assert run("predict close m").out == "1\n-1\n"


def test_a_libsvm_model_says_that_it_forgets_a_tables_columns(run):
    write("first.csv", (f"{sign},{a},{b}" for sign, (a, b, _) in zip(SIGNS, X)))
    assert "give predict the same flags" in run("train --libsvm --label 1 first.csv m").err
    run("train --label 1 first.csv native")
    assert run("predict --label 1 first.csv m") == run("predict first.csv native")


def test_flags_that_do_not_apply_warn_and_change_nothing(run):
    run("train signs plain")
    err = run("train -n 0.2 -w7 3 signs m").err
    assert "warning: -n does not apply to SVC" in err and "no row has the label 7" in err
    assert np.array_equal(load("m").dual_coef_, load("plain").dual_coef_)


def test_cross_validation_prints_its_score_and_saves_nothing(run):
    score = cross_validate(SVC(scale=True), X, NAMES, 3).score
    assert (
        run("train -q -v 3 --scale pets.csv").out
        == f"Cross Validation Accuracy = {100 * score:g}%\n"
    )
    error = np.mean((cross_validate(SVR(), X, TARGETS, 4).predictions - TARGETS) ** 2)
    assert (
        f"Cross Validation Mean squared error = {error:g}\n" in run("train -s 3 -v 4 targets").out
    )
    assert not list(Path().glob("*.model"))


def test_grid_prints_every_score_and_saves_the_best_model(run):
    grid = {"C": [0.125, 1, 8], "gamma": [4, 0.25]}
    search = grid_search(SVC(scale=True), X, NAMES, grid, 3)
    command = "grid --scale -v 3 -log2c -3,3,3 --log2g 2,-2,-4 pets.csv"
    out = run(command).out
    assert re.findall(r"\S+%", out) == [
        f"{s:.2%}" for s in (*search.scores.flat, search.best_score)
    ]
    model = load("pets.csv.model")
    assert model.get_params() == search.best_model.get_params() and model.layout_["label"] == 4
    assert run(command + " --jobs 2") == (out, "")


@pytest.mark.parametrize(
    ("options", "corner", "cells"),
    [
        ("-g auto signs", "C \\ gamma", 8),
        ("-s 3 -t 0 -c 1 targets", "C", 1),
        ("--twin --c1 2 signs", "ridge c1 \\ c2", 16),
    ],
)
def test_grid_holds_what_flags_fix_and_searches_the_rest(run, options, corner, cells):
    _, head, *rows = run(f"grid -v 2 {options}").out.split("\nBest")[0].splitlines()
    assert head.strip().startswith(corner + " ")
    assert len(re.findall(r"\d\.\d\d%|\d\.\d{4}\b", " ".join(rows))) == cells


@pytest.mark.parametrize("command", ["train pets.csv", "train -v 2 signs", "predict signs m out"])
def test_a_progress_bar_shows_on_a_terminal_only(run, monkeypatch, command):
    run("train signs m")
    monkeypatch.setattr(terminal, "PATIENCE", 0)
    assert not run(command).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert re.fullmatch(r"(\r[a-z-]+ \[[#.]{30}\] +\d+%)+\r +\r", run(command).err)
    assert not run(command + " -q").err


@pytest.mark.parametrize(
    "command", ["", "--help", "train -h", "grid --help", "predict -h", "plot -h"]
)
def test_help_shows_examples_that_parse(run, command):
    examples = re.findall(r"(?m)^  minisvm ([^|\n]*)", run(command).out)
    assert len(examples) >= 2
    for example in examples:
        assert flags.parse(shlex.split(example)).command == example.split()[0]


def test_plot_draws_the_columns_picked_by_name_or_number(run):
    matplotlib = pytest.importorskip("matplotlib")
    run("train --features c,a,b --scale pets.csv m")
    assert "--columns c,a" in run.fails("plot pets.csv m out.png")
    assert "different features" in run.fails("plot --columns a,kind pets.csv m out.png")
    assert "no columns are named 'z'" in run.fails("plot --columns a,z pets.csv m out.png")
    assert "not a picture format" in run.fails("plot --columns a,b pets.csv m out.csv")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        run("plot --columns C,2 pets.csv m out.svg")
    texts = re.findall(r">([^<>]+)</text>", Path("out.svg").read_text(encoding="utf-8"))
    assert texts.index("100") < texts.index("c") < texts.index("b") and "class ant" in texts
    run("train -s 4 targets m")
    run("plot --columns 1 targets m out.png")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    run("train -s 4 --libsvm targets m")
    assert "width of its tube" in run.fails("plot --columns 1 targets m out.png")


def test_plot_says_when_matplotlib_is_missing(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "pip install matplotlib" in run.fails("plot signs m out.png")
