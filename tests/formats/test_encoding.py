"""Tables with words, dates and gaps: what they become, and what is refused."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

from minisvm import SVC, SVR, cross_validate, grid_search, load, read_data, save
from minisvm.engine.rows.sparse import as_dense
from minisvm.formats.data import read_dataset

from ..exporters.running import in_python
from ..memory import peak_megabytes

PEOPLE = (
    "age,town,joined,y\n30,Oslo,1970-01-11,a\n,bern ,1970-02-01,b\n50,OSLO.,,a\n41,,1970-01-01,b\n"
)
DAYS = [date(2019, 12, 3) + timedelta(17 * k) for k in range(30)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, name="t.csv", **options):
    Path(name).write_text(text, encoding="utf-8")
    return read_data(name, **{"encode": True, **options})


def column(cells, **options):
    text = "x;y\n" + "".join(f"{cell};{i % 2}\n" for i, cell in enumerate(cells))
    return read(text, **options)[0]


def test_words_become_indicators_dates_days_and_gaps_the_median():
    X, y = read(PEOPLE)
    assert X.tolist() == [
        [30, 0, 0, 0, 1, 10, 0],
        [41, 1, 0, 1, 0, 31, 0],
        [50, 0, 0, 0, 1, 10, 1],
        [41, 0, 1, 0, 0, 0, 0],
    ]
    assert y.tolist() == ["a", "b", "a", "b"]


def test_a_test_file_is_encoded_as_training_was_and_new_categories_are_counted():
    read(PEOPLE, "train.csv")
    with pytest.warns(UserWarning, match=r"'Town'.*never saw, such as 'rome'.*: 2$"):
        X, y = read("Joined,Town,Age\nNA,Rome,7\n2 Jan 1970,BERN,?\n,Riga,1\n", like="train.csv")
    assert X[:2].tolist() == [[7, 0, 0, 0, 0, 10, 1], [41, 1, 0, 1, 0, 1, 0]] and y is None


def test_one_row_is_encoded_as_its_table_is():
    X, y = read(PEOPLE)
    encode = in_python(SVC().fit(X, y))["encode"]
    assert list(map(encode, csv.DictReader(PEOPLE.splitlines()))) == X.tolist()


def test_a_model_fitted_on_some_of_the_rows_reads_new_tables_as_they_were_read():
    X, y = read(PEOPLE)
    assert_array_equal(read(PEOPLE, like=SVC().fit(X[1:], y[1:]), encode=False)[0], X)


def test_a_searchs_model_keeps_the_encoding_through_a_file():
    X, y = read("c,y\n" + "red,1\nblue,2\n,3\n" * 8)
    save(grid_search(SVR(), X, y, {"C": [10]}).best_model, "m")
    new, _ = read("c\nBlue\nred\n", like=load("m"), encode=False)
    assert load("m").predict(new) == approx([2, 1], abs=0.11)


def test_rows_with_no_label_are_left_out_and_counted():
    with pytest.warns(UserWarning, match="no label are left out: 2, the first on line 3"):
        X, y = read("x,c,y\n1,p,5\n100,q,\n,p,6\n7,p,NA\n3,p,7\n")
    assert X.tolist() == [[1, 0, 1], [2, 1, 1], [3, 0, 1]] and y.tolist() == [5, 6, 7]
    assert read("x,y\n1,NA\n2,EU\n", text_labels=True)[1].tolist() == ["NA", "EU"]


def test_the_encoding_is_learned_inside_each_fold():
    X, y = read("x,c,y\n1,p,0\n3,p,1\n,p,0\n100,q,1\n200,q,0\n,p,1\n")
    seen = []
    options = {"cv": [([0, 1, 2], [3, 4, 5])], "scoring": lambda _, X, y: seen.append(X) or 0}
    cross_validate(SVC(), X, y, **options)
    cross_validate(SVC(), X[np.arange(6)], y, **options)
    assert seen[0].tolist() == seen[1].tolist() == [[100, 0, 0], [200, 0, 0], [2, 1, 1]]
    X[:, 0] = -1  # The user's own changes are not undone.
    cross_validate(SVC(), X, y, **options)
    assert_array_equal(seen[2], X[3:])
    assert type(X + 1) is np.ndarray and isinstance(X.sum(), float)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%b-%Y",
        "%d%b%Y",
        "%B %d, %Y",
        "%A, %d %B %Y",
        "%Y-%m-%dT00:00:00Z",
        "%Y-%m-%d 01:30:00+01:30",
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_every_spelling_of_a_date_gives_the_same_days(spelling):
    days = [(day - date(1970, 1, 1)).days for day in DAYS]
    assert column([day.strftime(spelling) for day in DAYS])[:, 0].tolist() == days


def test_times_and_months_are_numbers_but_names_of_months_are_categories():
    assert column(["6:00", "6:00 pm", "00:00:43,2"])[:, 0] == approx([0.25, 0.75, 0.0005])
    assert column(["1970-02", "Mar 1970", "1/1970"])[:, 0].tolist() == [31, 59, 0]
    assert column(["May", "June", "may"]).tolist() == [[0, 1], [1, 0], [0, 1]]


def test_a_test_file_takes_the_order_of_day_and_month_from_training():
    read("x,y\n13/01/1970,0\n14/01/1970,1\n", "train.csv")
    assert column(["02/01/1970"], like="train.csv").tolist() == [[1]]
    with pytest.raises(ValueError, match=r"line 3, .*'01/13/1970' is no date with the day first"):
        column(["02/01/1970", "01/13/1970"], like="train.csv")
    read("x,y\n1970-01-13,0\n1970-01-14,1\n", "train.csv")
    with pytest.raises(ValueError, match=r"line 3, .*may have the day or the month first"):
        column(["13/01/1970", "02/01/1970"], like="train.csv")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "n.a.", "4"], r"line 4, column 1 \('x'\): 'n.a.' is not a finite number"),
        (["1", "", "2", "inf"], "line 5, .*'inf' is not a finite number"),
        (["none"] * 40 + [f"{i}.5" for i in range(20)], "line 2, .*'none' is not a finite"),
        (["$5", "$6", "$5"], "line 2, .*'.5' is not a finite number.*categories"),
        (["a", "b", "Total"], "line 4: 'Total' starts a row of totals"),
        (["1.5", "2,5"], "has a comma, but .* a dot"),
        (["2020-01-02", "2020-01-03", "soon"], "line 4, .*'soon' is not a date"),
        (["2020-01-02", "2020-02-30"], "line 3, .*'2020-02-30' is no date"),
        (["01/01/2020", "03/04/2020"], "line 3, .*may have the day or the month first"),
        (["13/01/2020", "01/13/2020"], "line 3, .*is no date with the day first"),
        (["13/01/20"], "line 2, .*year of two digits"),
        ([f"name {i}" for i in range(30)], r"column 1 \('x'\): 30 of its 30 .*set ignore"),
    ],
)
def test_a_doubtful_column_is_refused_with_its_place_and_cause(cells, message):
    with pytest.raises(ValueError, match=message):
        column(cells)


def test_prices_with_a_unit_are_not_taken_for_classes():
    with pytest.raises(ValueError, match=r"line 2, .*'.0' is not a plain number"):
        read("x,price\n" + "".join(f"1,${i}\n" for i in range(12)))


def test_a_column_can_be_declared_categories():
    assert column(["1", "2", "3+", "1"], categories="x").shape == (4, 3)


@pytest.mark.parametrize("cell", ["", "red"])
def test_without_encode_the_error_names_it(cell):
    with pytest.raises(ValueError, match=r"line 3, .*set encode"):
        column(["1", cell], encode=False)


@pytest.mark.parametrize("ids", [range(1000, 1300, 10), np.random.default_rng(0).permutation(30)])
def test_a_row_number_gets_a_warning_unless_it_is_ignored(ids):
    text = "price,y,id\n" + "".join(f"{i * 7919 % 1009},{i % 2},{i}\n" for i in ids)
    with pytest.warns(UserWarning, match=r"column 3 \('id'\) looks like a row number") as caught:
        read(text, label="y")
    X, y = read(text, ignore=["ID"])
    assert len(caught) == 1 and X.shape == (30, 1) and set(y) <= {0, 1}


def test_a_first_row_with_no_number_is_not_taken_for_the_header():
    assert read("age,sex,y\n,f,a\n3,m,b\n")[1].tolist() == ["a", "b"]
    assert read("age,sex,y\nNA,f,a\n3,m,b\n")[1].tolist() == ["a", "b"]


def test_a_table_of_words_alone_must_say_whether_it_has_a_header():
    text = "red,big,a\nblue,big,b\nred,small,a\n"
    with pytest.raises(ValueError, match=r"line 1: 'red' also occurs below.*set header"):
        read(text)
    X, _ = read(text, "train.csv", header=False)
    assert_array_equal(
        read("red,big\n", like=read_dataset("train.csv", header=False, encode=True).layout)[0],
        X[:1],
    )
    assert_array_equal(read("colour,size,y\n" + text)[0], X)


@pytest.mark.parametrize("separator", ",;\t")
def test_numbers_among_words_do_not_mislead_about_the_separator(separator):
    rows = [["road", "y"], ["Route 66", "a"], ["Highway 61", "b"], ["Route 66", "a"]]
    X, _ = read("".join(separator.join(row) + "\n" for row in rows))
    assert X.tolist() == [[0, 1], [1, 0], [0, 1]]


def test_memory_stays_in_proportion_with_thousands_of_categories():
    n, k = 20_000, 5000
    Path("t.csv").write_text("shop,y\n" + "".join(f"s{i % k},{i % 2}\n" for i in range(n)))
    assert peak_megabytes(lambda: read_data("t.csv", encode=True)) < 20  # An array would take 760.
    X, _ = read_data("t.csv", encode=True)
    assert X.shape == (n, k) and as_dense(X[:2]).sum(axis=1).tolist() == [1, 1]


@pytest.mark.parametrize("encoding", [None, [{"kind": "number"}], [], [{"kind": "category"}]])
def test_a_damaged_encoding_is_refused(encoding):
    with pytest.raises(ValueError, match="encoding of its columns is damaged"):
        read("x\n1\n", like={"width": 1, "encoding": encoding})
