"""Rows keep their places, labels stay text, and LIBSVM's habits work."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from minisvm import OneClassSVM, load

from .conftest import SIGNS, TARGETS, X, libsvm_lines, write


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a,b", "0,0", ",", "6,6", ",", ","], "x\n\ny\n"),
        (["a;b", ";", "0;0", '"";""', " ; ", "6;6"], "\nx\n\n\ny\n"),
        (["0\t0", "\t", "6\t6"], "x\n\ny\n"),
        (["Title,", ",", "a,b", "0,0", "", "6,6"], "x\ny\n"),
    ],
)
def test_a_row_of_empty_cells_keeps_its_place(run, lines, expected):
    write("train.csv", ["a,b,kind", "0,0,x", ",,", "6,6,y"])
    write("new.csv", lines)
    run("train train.csv m")
    assert run("predict new.csv m").out == expected


def test_an_empty_cell_of_a_single_column_keeps_its_place_among_probabilities(run):
    run("train -b 1 --features a pets.csv m")
    write("new.csv", ["a", "0", "", '""', "6"])
    lines = run("predict -b 1 new.csv m").out.splitlines()
    assert list(map(bool, lines)) == [True, True, False, False, True]


@pytest.mark.parametrize(
    ("labels", "flags", "weights"),
    [
        (("1", "-1"), "-w1 2 -w+1 3", {1: 6}),
        (("'1'", "'-1'"), "-w1 5", {1: 5}),
        (("'yes'", "'no'"), "-wyes 5", {"'yes'": 5}),
        (("+1", "-1"), "--text-labels -w1 5", {"+1": 5}),
        (("01", "1"), "--text-labels -w1 5", {"1": 5}),
        (("C#", "C"), "-wC# 5", {"C#": 5}),
    ],
)
def test_a_weight_finds_its_label(run, labels, flags, weights):
    write("data", libsvm_lines(np.where(SIGNS > 0, *labels), X))
    assert not run(f"train {flags} data m").err
    assert load("m").class_weight == weights


def test_null_keeps_a_parameter_out_of_the_search(run):
    out = run("grid -v 2 -log2c 0,2,1 -log2g null signs m").out
    assert len(re.findall("%", out.split("Best")[0])) == 3 and load("m").gamma == "spread"
    run("grid -v 2 -log2c null -c 3 -log2g 0,1,1 signs m")
    assert load("m").C == 3


def test_one_class_cross_validation_compares_with_the_labels(run):
    held_out = [OneClassSVM().fit(np.delete(X, i, 0)).predict(X[[i]])[0] for i in range(45)]
    for flags, truth in (("", SIGNS), ("--no-label", 1)):
        percent = 100 * np.mean(np.array(held_out) == truth)
        out = run(f"train -s 2 -v 45 {flags} signs").out
        assert out == f"Cross Validation Accuracy = {percent:g}%\n"


def test_a_label_column_that_is_not_the_last_is_suggested(run):
    write("wine.csv", ["Class,a,b", *(f"{sign},{a},{b}" for sign, (a, b, _) in zip(SIGNS, X))])
    assert re.search("-s 3.*--label Class", run.fails("train wine.csv"))
    write(
        "votes.csv", ["Class,a,b", *(f"{sign},{a},{b > 0:d}" for sign, (a, b, _) in zip(SIGNS, X))]
    )
    assert re.search("warning: .*--label Class", run("train votes.csv").err)
    assert not run("train --label b votes.csv").err


def test_whole_number_prices_are_not_taken_for_classes_unasked(run):
    write("prices", libsvm_lines((1000 * TARGETS).round(), X))
    assert "use -s 3" in run.fails("train prices")
    assert not run("train -s 3 prices").err and "44 classes" in run("train -s 0 prices").out
    write("rounded", (f"{i // 2 * 500} 1:{i}" for i in range(44)))
    assert re.search("warning: .*use -s 3", run("train rounded").err)
    write("letters", (f"{i // 2} 1:{i}" for i in range(52)))
    assert not run("train letters").err


@pytest.fixture
def escapes(run):
    rows = (f"{a},{b},{'ok' if sign > 0 else chr(27) + '[2J'}" for sign, (a, b, _) in zip(SIGNS, X))
    write("data.csv", ["a\x07,b,kind\x9b", *rows])
    return run("train -w\x1b 2 data.csv m")


def test_control_characters_reach_a_file_but_not_the_terminal(run, escapes):
    shown = "".join([*escapes, *run("predict data.csv m"), *run("predict data.csv m -")])
    assert shown.replace("\n", "").isprintable() and r"\x1b[2J" in shown
    run("predict data.csv m out")
    assert set(Path("out").read_text().split()) == {"ok", "\x1b[2J"}


def test_control_characters_do_not_spoil_an_svg(run, escapes):
    pytest.importorskip("matplotlib")
    run("plot data.csv m out.svg")
    assert ElementTree.parse("out.svg").getroot().tag.endswith("svg")
