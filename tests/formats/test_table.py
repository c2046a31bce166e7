# ruff: noqa: F811 (the imported fixture)
import csv
import io
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minisvm.formats.data import read_data

from .test_data import refused, write  # noqa: F401

finite = st.floats(allow_nan=False, allow_infinity=False)
classes = st.sampled_from(["cat", "big dog", 'a "b"', "x,y", "p;q", "class 1", "#3", "猫"])


@given(
    rows=st.lists(st.tuples(finite, finite, classes), min_size=1),
    separator=st.sampled_from(",;\t "),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    header=st.booleans(),
    comma=st.booleans(),
)
def test_written_tables_read_back_equal(write, rows, separator, quoting, header, comma):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([["a", "b c", "kind"]] * header)
    mark = "," if comma and separator == ";" else "."
    writer.writerows([*(repr(v).replace(".", mark) for v in row[:2]), row[2]] for row in rows)
    may_be_names = not header and [row[2] for row in rows].count(rows[0][2]) == 1
    X, y = read_data(write(text.getvalue()), header=False if may_be_names else None)
    assert [(*x, label) for x, label in zip(X, y)] == rows


@pytest.mark.parametrize(
    "text",
    [
        "1.5   2 0\n 3\t4.5  1 \n",
        "1.5\t2 0\n3\t4.5 1\n",
        "1,5 2 0\n3 4,5 1\n",
        "1,5;2;0,0\n3;4,5;1,0\n",
        '"1,5",2,0\n3,"4,5",1\n',
        '1.5, "2" , 0\n3, 4.5, "1" \n',
        "a,b,y,\n1.5,2,0,\n,,,\n3,4.5,1,\n,,,\n",
        "Results of 2024,,\n,,\nRows,2,\na,b,y\n1.5,2,0\n3,4.5,1\n",
        "Results, so far\n\na,b,y\n1.5,2,0\n3,4.5,1\n",
        "sep=;\na;b;y\n1.5;2;0\n3;4.5;1\n",
        "My results\n1.5 2 0\n3 4.5 1\n",
        "Sizes,,Class\na,b,y\n1.5,2,0\n3,4.5,1\n",
        '"a\n(cm)",b,y\n1.5,2,0\n3,4.5,1\n',
        "# a b y\n1.5 2 0\n3 4.5 1\n",
        ",a,b,y\n0,1.5,2,0\n1,3,4.5,1\n",
        '"a" "b" "y"\n"1" 1.5 2 0\n"2" 3 4.5 1\n',
    ],
)
def test_ordinary_ways_of_saving_give_the_clean_result(write, text):
    X, y = read_data(write(text))
    assert (X.tolist(), y.tolist()) == ([[1.5, 2], [3, 4.5]], [0, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y\n1,2,0\n1,,0", r"line 3, column 2 \('b'\): the cell is empty"),
        ("1\t\t0\n1\t2\t0", "line 1, column 2: the cell is empty"),
        ("1,x,0\n1,2,0", "line 1, column 2: 'x' is not a finite number"),
        ("?,?,a\n1,2,b", "line 1, column 1"),
        ("1,2,0\n1,inf,0", "line 2, column 2"),
        ("1,2,0\n1,1_2,0", "line 2, column 2"),
        ("a,b,y\ncm,cm,\n1,2,0", "line 2, column 1"),
        ("1,2,\n1,2,0\n1,2,0", "line 1, column 3: the label is empty"),
        ("1,2\n1,2,0\n1,2,0", "line 1: expected 3 cells, got 2"),
        ("1,2,0\n1,2,0\n1,2,0,5", "line 3: expected 3 cells, got 4"),
        ('1,2,a\n1,2,"b\n1,2,c', "line 2: a quote"),
        ('1,2,a\n1,2,"b\nc"', "line 2, column 3: .* one line"),
        ("1.234;0\n2,5;1", "line 2, column 1: '2,5' has a comma, but line 1"),
        ('"1,234",0\n25,1', "line 1, column 1: '1,234' may be a fraction or thousands"),
        ("0,1,2\n0.5,1.5,1", "line 1: .*set header"),
        ("1\n2", "no column of features"),
        ("a,b\n1,2,0", "line 1: the header has 2 cells, the rows 3"),
    ],
)
def test_a_mistake_is_named_with_its_place(write, text, message):
    refused(write(text), message)


@pytest.mark.parametrize(
    ("options", "row", "label"),
    [
        ({"label": " ID "}, [2, 3, 4], 1),
        ({"label": -2, "features": ["sepal width", "1"]}, [2, 1], 3),
        ({"label": "2019", "features": 2}, [2], 3),
        ({"features": range(1, 3), "header": True}, [1, 2], 4),
        ({"label": False, "header": True}, [1, 2, 3, 4], None),
    ],
)
def test_columns_are_chosen_by_name_or_number(write, options, row, label):
    X, y = read_data(write("id,Sepal_Width,2019,y\n1,2,3,4"), **{"header": True, **options})
    assert X.tolist() == [row] and (y if y is None else y.item()) == label


def test_a_name_that_is_asked_for_marks_the_header(write):
    assert read_data(write("kind,2019,2020\ncat,1,2"), label="kind")[0].tolist() == [[1, 2]]


def test_a_column_number_wins_over_a_name(write):
    path = write("0,1,2\n7,8.5,9")
    for label in (1, "1", "0"):
        assert read_data(path, label=label, header=True)[1].tolist() == [7]
    assert read_data(path, header=False)[1].tolist() == [2, 9]
    assert read_data(path, like=path, header=True)[1].tolist() == [9]


def test_impossible_choices_are_refused(write):
    path = write("a,a,y\n1,2,3")
    refused(path, "no columns are named 'z'.*'a', 'a', 'y'", label="z")
    refused(path, "1 to 3", label=4)
    refused(path, "2 columns are named 'a'", label="a")
    refused(path, "chosen twice", label=1, features=[1, 2])
    refused(path, "set label", features=["y"])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("B,note,Y,A\n2,x,5,1", 5),
        ("b,a\n2,1", None),
        ("y,a,b\n,1,2", None),
        ("5,1,2", 5),
        ("1,2", None),
        ("5 1:1 2:2", 5),
    ],
)
def test_test_columns_are_matched_by_name_or_else_by_place(write, text, label):
    X, y = read_data(write(text), like=write("y,a,b\n0,0,0", "train"), label="y")
    assert X.tolist() == [[1, 2]] and (y if y is None else y.item()) == label


def test_test_columns_that_do_not_match_are_refused(write):
    train = write("id,a,b,y\n0,0,0,0", "train")
    refused(write("a,c,y\n1,2,3"), "no columns are named 'b'", like=train, features=["a", "b"])
    refused(write("1,2,3"), "expected the 4 columns", like=train, features=["a", "b"])


def test_a_model_without_a_layout_gives_its_width_and_names(write):
    model = SimpleNamespace(n_features_in_=2)
    assert read_data(write("1,2"), like=model)[1] is None
    for text, options in [("1,2,5", {}), ("5,1,2", {"label": 1}), (",a,b,y\n0,1,2,5", {})]:
        X, y = read_data(write(text), like=model, **options)
        assert (X.tolist(), y.tolist()) == ([[1, 2]], [5])
    model.feature_names_in_ = ["a", "b"]
    X, y = read_data(write("b,a,y\n2,1,5"), like=model)
    assert (X.tolist(), y.tolist()) == ([[1, 2]], [5])
