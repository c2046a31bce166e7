"""A table is read as it was meant, or is refused with the flag that settles the matter."""

import csv
import re
from pathlib import Path

import pytest

from minisvm import load, read_data

from ..exporters.running import in_python
from .conftest import write

PEOPLE = [f"{['male', 'female'][i % 2]},{20 + i},{'old' if i > 11 else 'young'}" for i in range(24)]


def labelled(cells, separator=",", name="x"):
    rows = (f"{cell}{separator}{'ab'[i % 2]}" for i, cell in enumerate(cells))
    write("t.csv", [f"{name}{separator}y", *rows])


def first_column(name="m"):
    return load(name).layout_["encoding"][0]


def cells_of(name):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("flag", ["--no-header", ""])
@pytest.mark.parametrize("first", ["male,", "male,NA", ",31"])
@pytest.mark.parametrize("header", [["sex,age,y"], []])
def test_a_first_row_with_a_gap_is_a_row(run, flag, first, header):
    write("t.csv", [*header, f"{first},old", *PEOPLE])
    assert "25 rows" in run(f"train --encode {flag * (not header)} t.csv m").out
    write("new.csv", [first, "female,31", "male,40"])
    assert len(run(f"predict {flag} new.csv m").out.split()) == 3
    write("new.csv", [first])
    assert len(run(f"predict {flag} new.csv m").out.split()) == 1


def test_no_header_leaves_out_no_line(run):
    write("t.csv", ["My results", "1,2,a", "3,4,b"])
    assert "2 rows" in run("train t.csv m").out
    assert "line 1: expected 3 cells" in run.fails("train --no-header t.csv m")
    write("new.csv", [",", "1,2"])
    assert run("predict --no-header new.csv m").out == "\na\n"


@pytest.mark.parametrize("header", [["colour,size,y"], []])
def test_words_that_a_model_has_never_seen_may_be_names_or_data(run, header):
    write("t.csv", [*header, *["red,big,a", "blue,small,b"] * 3])
    run(f"train --encode {'--no-header' * (not header)} t.csv m")
    write("new.csv", ["pink,huge", "red,big"])
    assert "--header or --no-header" in run.fails("predict new.csv m")
    assert len(run("predict --no-header new.csv m").out.split()) == 2


def test_a_first_row_of_words_like_all_the_others_is_not_dropped_silently(run):
    write("t.csv", ["red,big,ant", "blue,small,bee", "green,wide,cat", "pink,thin,dog"])
    out, err = run("train --encode t.csv m")
    assert "3 rows" in out and re.search("line 1 is taken for names.*--header or --no-header", err)
    for flag, rows in (("--header", "3 rows"), ("--no-header", "4 rows")):
        out, err = run(f"train --encode {flag} t.csv m")
        assert rows in out and "line 1" not in err
    write("t.csv", ["colour,y", *["red,a", "blue,b"] * 2])
    assert not run("train --encode t.csv m").err


@pytest.mark.parametrize("separator", " ,\t")
@pytest.mark.parametrize("name", ["{}", "day{}", '"{}"'])
def test_a_header_without_a_cell_for_row_names_belongs_to_the_last_columns(run, separator, name):
    rows = [[str(i / 4), str(i % 3 + 0.5), str(i % 2)] for i in range(8)]
    header = ["rain", "sun", "wind"]
    write("plain", map(separator.join, [header, *rows]))
    named = ([name.format(i), *row] for i, row in enumerate(rows, 1))
    write("named", map(separator.join, [header, *named]))
    for label in ("rain", None):
        found, expected = read_data("named", label=label), read_data("plain", label=label)
        assert [part.tolist() for part in found] == [part.tolist() for part in expected]
    run("train -s 3 --label rain plain m")
    assert run("predict named m") == run("predict plain m")


def test_a_short_header_over_no_row_names_is_refused(run):
    write("t.csv", ["rain sun wind", "0.5 1 2 0", "0.5 2 3 1"])
    assert "line 1: the header has 3 cells, the rows 4" in run.fails("train --label rain t.csv")


@pytest.mark.parametrize("flag", ["", "--header"])
@pytest.mark.parametrize("header", ["sex,answer,answer,age,y", "sex,,,age,y"])
def test_a_header_may_repeat_a_name_or_lack_some(run, flag, header):
    rows = ["male,yes,no,,old", *["female,no,yes,31,young", "male,no,no,60,old"] * 3]
    write("t.csv", [header, *rows])
    assert "7 rows" in run(f"train --encode {flag} t.csv m").out
    assert load("m").layout_["names"] == header.split(",")


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        (["900,902,904,oil", *(f"0.{i},1.{i},2,{'xz'[i % 2]}" for i in range(24))], ""),
        (["900,902,904,oil", *(f"0.{i},1.{i},2,{i}.5" for i in range(24))], "-s 3"),
        (["900,902,904,906", *(f"0.{i},1.{i},2,{i % 2}" for i in range(24))], ""),
        (["land,1999,2000", *(f"c{i},{i % 5},{i % 2}" for i in range(24))], "--ignore 1"),
        (["sex,2020,y", *PEOPLE], "--encode"),
    ],
)
def test_a_first_row_that_counts_up_or_has_a_word_that_never_recurs_may_be_names(run, lines, flags):
    write("t.csv", lines)
    assert re.search("line 1.*--header or --no-header", run.fails(f"train {flags} t.csv"))
    assert "24 rows" in run(f"train {flags} --header t.csv m").out
    assert len(run("predict t.csv m").out.split()) == 24


@pytest.mark.parametrize("roles", ["\t\tclass", "meta\t\tclass", "\t\t"])
@pytest.mark.parametrize("types", ["d\tc\td", "discrete\tcontinuous\tdiscrete"])
def test_an_orange_table_is_refused_by_name(run, types, roles):
    write("t.tab", ["sex\tage\ty", types, roles, *(row.replace(",", "\t") for row in PEOPLE)])
    assert "Orange" in run.fails("train --encode t.tab")


@pytest.mark.parametrize("flags", ["", "--encode"])
def test_exported_python_reads_numbers_as_predict_does(run, flags):
    labelled([900.5, 1300, 950, 1400], name="income")
    run(f"train {flags} t.csv m")
    encode = in_python(load("m"))["encode"]
    write("new.csv", ["income", '"1,200"'])
    assert "--decimal" in run.fails("predict new.csv m")
    for cell in ("1,200", "1_200", "inf"):
        with pytest.raises(ValueError, match=f"column 'income': '{cell}'"):
            encode({"income": cell})
    assert [encode({"income": cell}) for cell in ("1.200", "1,2", 1.2)] == [[1.2]] * 3
    assert read_data("new.csv", like=load("m"), decimal=".")[0].tolist() == [[1200]]

    labelled(["900,5", "1.300", "950", "1.400"], ";", "income")
    run(f"train {flags} t.csv m")
    encode = in_python(load("m"))["encode"]
    assert [encode({"income": cell}) for cell in ("1,234", "1.234", 1.234)] == [
        [1.234],
        [1234],
        [1.234],
    ]


def test_a_single_column_of_decimal_commas_is_not_split(run):
    labelled(["1,5", "7,5"], ";")
    run("train t.csv m")
    write("new.csv", ["1,5", "7,25"])
    assert read_data("new.csv", like=load("m"))[0].tolist() == [[1.5], [7.25]]


@pytest.mark.parametrize("header", [["x"], []])
def test_a_single_column_of_words_is_not_split(run, header):
    labelled(["route 66", "route 1"] * 3)
    run("train --encode t.csv m")
    write("new.csv", [*header, "route 66", "route 1"])
    assert run("predict new.csv m").out == "a\nb\n"


@pytest.mark.parametrize(("old", "new"), [("{}.0", "{}"), ("{}", "{}.0")])
def test_a_code_is_one_category_with_or_without_a_zero_fraction(run, old, new):
    labelled([old.format(code) for code in (10115, 80331)] * 4)
    run("train --categories x t.csv m")
    labelled([new.format(code) for code in (10115, 80331)] * 4)
    assert run("predict t.csv m out").out.startswith("Accuracy = 100%")
    labelled(["007", "7", "1.1", "1.10", "1", "1.000"])
    run("train --categories x t.csv m")
    assert len(first_column()["categories"]) == 6


@pytest.mark.parametrize("spellings", [["AA", "Aa", "aa"], ["", "NA", "eu"]])
def test_common_spellings_stay_different_categories(run, spellings):
    write("t.csv", ["x,y", *[f"{cell},c{i}" for i, cell in enumerate(spellings)] * 8])
    assert "kept as different categories" in run("train --encode t.csv m").err
    assert sorted(first_column()["categories"]) == spellings
    assert run("predict t.csv m out").out.startswith("Accuracy = 100%")


def test_a_spelling_is_folded_only_where_one_category_fits(run):
    labelled(["male"] * 20 + ["Male", " male", "male.", *["AA", "Aa"] * 9])
    run("train --encode t.csv m")
    assert first_column()["categories"] == ["AA", "Aa", "male"]
    cells = ["MALE", "Aa.", "aa"]
    write("new.csv", ["x", *cells])
    with pytest.warns(UserWarning, match="never saw, such as 'aa'.*: 1$"):
        X, _ = read_data("new.csv", like=load("m"))
    encode = in_python(load("m"))["encode"]
    assert X.tolist() == [encode({"x": c}) for c in cells] == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize("flags", ["", "--encode"])
@pytest.mark.parametrize("separator", ";\t")
def test_a_dot_that_may_mark_thousands_needs_the_flag(run, flags, separator):
    labelled(["950", "1.250", "12.000"], separator)
    assert re.search("line 3.*'1.250'.*--decimal", run.fails(f"train {flags} t.csv"))
    for mark, values in ((",", [950, 1250, 12000]), (".", [950, 1.25, 12])):
        run(f"train {flags} --decimal {mark} t.csv m")
        assert read_data("t.csv", like=load("m"))[0][:, 0].tolist() == values


@pytest.mark.parametrize(
    ("rows", "X"),
    [
        (["950;2,5", "1.250;3"], [[950, 2.5], [1250, 3]]),
        (["950;2.5", "1.250;3"], [[950, 2.5], [1.25, 3]]),
        (["950;2.5", "1,250;3"], [[950, 2.5], [1250, 3]]),
        (["1.250,5;2", "1.250.000;3"], [[1250.5, 2], [1250000, 3]]),
        (["2.125;2", "1.250;3"], [[2.125, 2], [1.25, 3]]),
        (["2,125;2", "1,250;3"], [[2.125, 2], [1.25, 3]]),
    ],
)
def test_a_file_may_show_which_mark_is_decimal(run, rows, X):
    write("t.csv", ["a;b", *rows])
    assert read_data("t.csv", label=False)[0].tolist() == X
    assert read_data("t.csv", label="a")[1].tolist() == [row[0] for row in X]


def test_whole_numbers_in_training_settle_no_mark_where_semicolons_separate(run):
    labelled([950, 800], ";")
    run("train t.csv m")
    labelled(["1.250"], ";")
    assert "--decimal" in run.fails("predict t.csv m")


MONTHS = [f"{month}-{year}" for month in ("Mar", "May", "Sep", "Dec") for year in range(10, 17)]
LONG_MONTHS = [f"{month}-{year}" for month in ("Marzo", "Mayo") for year in range(10, 24)]
DRESSES = ["₹{}", "R${}", "USD {}", "{} kg", "{}kg", "12{} days", "{} €", "{},5 m²", "Rs. {}"]


@pytest.mark.parametrize(
    "cells", [MONTHS, LONG_MONTHS, *([dress.format(i) for i in range(60, 88)] for dress in DRESSES)]
)
def test_many_amounts_or_months_are_neither_categories_nor_classes_unless_declared(run, cells):
    labelled(cells * 2, ";")
    for flags in ("", "--label x"):
        assert re.search("line 2.*--categories", run.fails(f"train --encode {flags} t.csv"))
        assert " 28 " in run(f"train --categories x {flags} t.csv m").out


@pytest.mark.parametrize(
    "cells",
    [
        [f"S{i:02}" for i in range(30)],
        [f"z{95838 + i}" for i in range(30)],
        [f"{i}{seat}" for i in range(1, 15) for seat in "ABCDEF"],
        [f"{i}-{i + 4} years" for i in range(0, 90, 5)],
        ["0", "1", "2", "3+"],
        ["2", "3", "4", "5more"],
        ["<1", *map(str, range(1, 12)), ">11"],
        [f"{year}-{(year + 1) % 100:02}" for year in range(1998, 2014)],
        [f"{year}/{(year + 1) % 100:02}" for year in range(2001, 2009)],
    ],
    ids=lambda cells: cells[-1],
)
def test_codes_brackets_and_seasons_are_categories(run, cells):
    labelled(cells * 2)
    run("train --encode t.csv m")
    assert len(first_column()["categories"]) == len(cells)


@pytest.mark.parametrize(
    ("gap", "flags"),
    [
        ("\\N", "--encode"),
        (".", "--encode"),
        ("-999", "--missing -999"),
        ("-999.000", "--missing none --missing -999"),
        ("Unknown", "--missing unknown"),
    ],
)
def test_a_gap_is_no_number_and_no_class_now_or_later(run, gap, flags):
    label = gap.removesuffix(".000")
    write("t.csv", ["x,y", "1,a", f"{gap},a", "5,b", "6,b", f"7,{label}"])
    out, err = run(f"train {flags} t.csv m")
    assert "4 rows" in out and "2 classes" in out and "no label are left out: 1" in err
    write("new.csv", ["x", gap])
    assert read_data("new.csv", like=load("m"))[0].tolist() == [[5, 1]]
    assert in_python(load("m"))["encode"]({"x": gap}) == [5, 1]


def test_predict_takes_a_further_text_for_a_gap(run):
    labelled([1, "", 5, 6])
    run("train --encode t.csv m")
    write("new.csv", ["x", "none"])
    assert "--missing" in run.fails("predict new.csv m")
    assert read_data("new.csv", like=load("m"), missing="none")[0].tolist() == [[5, 1]]


@pytest.mark.parametrize("separator", ",;\t")
def test_kept_cells_and_labels_come_back_as_they_were(run, separator):
    write("t.csv", ["x,y", "0,+", "1,-"])
    run("train t.csv m")
    kept = ["  k0", "k1  ", 'say "hi" , ok', 'a "b" ; c', "a\xa0b", "\u22125", "-", "-5%", "a\tb"]
    with open("new.csv", "w", newline="", encoding="utf-8") as file:
        rows = [["id", "x"], *([cell, i % 2] for i, cell in enumerate(kept))]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert not run("predict --keep id new.csv m out.csv").err
    expected = [[cell, "+-"[i % 2]] for i, cell in enumerate(kept)]
    assert [row[:2] for row in cells_of("out.csv")[1:]] == expected


@pytest.mark.parametrize("separator", ", ")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_kept_cell_keeps_its_line_ends_whatever_those_of_the_file(run, separator, end):
    write("t.csv", ["x,y", "0,a", "1,b"])
    run("train t.csv m")
    kept = ["one\r\ntwo", "one\ntwo", "one"]
    lines = [f"x{separator}id", *(f'0{separator} "{cell}" ' for cell in kept), ""]
    Path("new.csv").write_bytes(end.join(lines).encode())
    run("predict --keep id new.csv m out.csv")
    assert [row[:2] for row in cells_of("out.csv")[1:]] == [[cell, "a"] for cell in kept]


def test_escaped_formulas_are_counted_and_a_flag_turns_that_off(run):
    write("t.csv", ["id,x,y", "=A1,0,a", "+cmd,1,b", "ok,1,b"])
    run("train --ignore id t.csv m")
    assert re.search("'=A1'.*--no-escape: 2", run("predict --keep id t.csv m out").err)
    assert [row[0] for row in cells_of("out")] == ["id", "'=A1", "'+cmd", "ok"]
    assert not run("predict --keep id --no-escape t.csv m out").err
    assert [row[0] for row in cells_of("out")] == ["id", "=A1", "+cmd", "ok"]


@pytest.mark.parametrize("flags", ["", "--encode"])
def test_rows_far_outside_the_training_range_are_counted(run, flags):
    labelled([i * 37 % 100 * 26.5 for i in range(100)], name="balance")
    run(f"train {flags} t.csv m")
    write("new.csv", ["balance", "2900", "6000", "-100", "-4000"])
    out, err = run("predict new.csv m")
    assert len(out.split()) == 4
    assert re.search(r"line 3, column 1 \('balance'\).*training range.*'6000'.*: 2\n", err)
    with pytest.warns(UserWarning, match="far outside"):
        read_data("new.csv", like=load("m"))


@pytest.mark.parametrize("copies", [0, 10])
def test_free_text_is_refused_as_work_for_another_tool(run, copies):
    texts = [f"order {i} came late and was cold" for i in range(30)]
    labelled(texts + texts[:copies])
    assert re.search("--ignore.*Free text needs another tool", run.fails("tune t.csv"))


def test_a_decimal_mark_must_be_one(run):
    assert "--decimal" in run.fails("train --decimal : pets.csv")
    with pytest.raises(ValueError, match="decimal must be"):
        read_data(Path("pets.csv"), decimal=":")
