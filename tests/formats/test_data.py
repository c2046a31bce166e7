"""What holds for both formats: encodings, labels, `like` and damaged files."""

import bz2
import gzip
import json
import lzma
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minisvm.formats.data import read_data, read_dataset

LIBSVM = "+1 1:0.5 3:2\n-1 2:-1e3 # a remark\n\n+1 qid:3 1:4 2:5 3:6\n"
TABLE = 'a,b,"c",kind\n0.5,0,2,+1\n0,-1e3,0,-1\n\n4,5,6,+1\n'
both = pytest.mark.parametrize("text", [LIBSVM, TABLE], ids=["libsvm", "table"])
with_labels = pytest.mark.parametrize("row", ["{} 1:1\n", "1,{}\n"], ids=["libsvm", "table"])


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="rows"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return write


def refused(path, message, **options):
    with pytest.raises(ValueError, match=f"^{re.escape(str(path))}: .*{message}"):
        read_data(path, **options)


@both
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_line_ends_marks_and_packing_change_nothing(write, text, end, encoding, pack):
    X, y, layout, lines = read_dataset(write(pack(text[:-1].replace("\n", end).encode(encoding))))
    assert X.dtype == y.dtype == float
    assert X.tolist() == [[0.5, 0, 2], [0, -1000, 0], [4, 5, 6]]
    assert y.tolist() == [1, -1, 1]
    assert lines.tolist() == ([1, 2, 4] if text is LIBSVM else [2, 3, 5])
    assert layout["labels"] == ["-1", "+1"]
    assert json.loads(json.dumps(layout)) == layout


@both
@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_bad_bytes_and_bad_packing_are_named(write, text, packer):
    refused(write(text.encode().replace(b"e3", b"\xe9")), "line [23]: not UTF-8")
    refused(write(text.encode("utf-16")), "line 1: not UTF-8")
    packed = packer.compress(text.encode())
    for damaged in (packed[:-9], packed[:-8] + bytes(8), packed[:10] + b"\xff" * 20):
        refused(write(damaged), f"damaged {packer.__name__}")


@pytest.mark.parametrize("text", ["", "\n \n", "a,b\n", "# only this\n"])
def test_a_file_without_rows_is_refused(write, text):
    refused(write(text), "no rows")
    refused(write(text), "no rows", like=write(LIBSVM, "train"))


@with_labels
def test_lines_are_counted_across_blocks(write, row):
    rows = row.format(1) * 40_000
    assert read_dataset(write("\n" + rows)).lines.tolist() == list(range(2, 40_002))
    refused(write(rows + row.format(1).replace("1", "x")), "line 40001")


@with_labels
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("+1 1.000 -1", [1, 1, -1]),
        ("0.25 1e300", [0.25, 1e300]),
        ("007 7", ["007", "7"]),
        ("9007199254740993 9007199254740992", ["9007199254740993", "9007199254740992"]),
        ("1_2 2_1", ["1_2", "2_1"]),
        ("NA EU", ["NA", "EU"]),
        ("caf\xe9 cafe\u0301", ["caf\xe9", "caf\xe9"]),
    ],
)
def test_labels_are_numbers_unless_that_would_lose_something(write, row, labels, expected):
    assert read_data(write("".join(map(row.format, labels.split()))))[1].tolist() == expected


@with_labels
@pytest.mark.parametrize("labels", ["1 nan", "1 -inf", "1 NA", "cat ?", "cat Cat", "12 1_2"])
def test_doubtful_labels_are_refused_unless_taken_as_text(write, row, labels):
    path = write("".join(map(row.format, labels.split())))
    refused(path, "line 2.*text_labels")
    assert read_data(path, text_labels=True)[1].tolist() == labels.split()


@with_labels
def test_test_labels_have_the_type_of_the_training_labels(write, row):
    text, numbers = write(row.format("007"), "text"), write(row.format(7), "numbers")
    assert read_data(numbers, like=text)[1].tolist() == ["7"]
    assert read_data(text, like=numbers)[1].tolist() == [7]
    model = SimpleNamespace(n_features_in_=1, classes_=np.array(["7", "x"]))
    assert read_data(numbers, like=model)[1].tolist() == ["7"]
    assert read_data(write(row.format("?")), like=numbers)[1] is None
    refused(write(row.format("cat")), "line 1.*as the training labels", like=numbers)
    refused(write(row.format("X")), "nearly the same as 'x'", like=model)


def test_like_takes_a_path_a_layout_or_a_model(write):
    train, test = write("1 0:5 1:7", "train"), write("1 1:7")
    layout = read_dataset(train).layout
    for like in (train, str(train), layout, SimpleNamespace(layout_=layout, n_features_in_=2)):
        assert read_data(test, like=like)[0].tolist() == [[0, 7]]
    with pytest.raises(ValueError, match="like must be a fitted model"):
        read_data(test, like=object())


PIECES = [
    b"",
    b"\xff",
    b"nan",
    b"9" * 20,
    b"qid:",
    *(c.encode() for c in '\0\n\t\x1c :,;"#-._e07²'),
]


@both
@pytest.mark.parametrize("like", [False, True])
@given(st.lists(st.tuples(st.integers(0, 55), st.integers(0, 9), st.sampled_from(PIECES))))
def test_a_damaged_file_gives_finite_rows_or_a_one_line_error(write, text, like, edits):
    content = text.encode()
    for start, length, piece in edits:
        content = content[:start] + piece + content[start + length :]
    path = write(content)
    try:
        X, y, _, lines = read_dataset(path, like=write(text, "train") if like else None)
    except ValueError as error:
        assert re.fullmatch(
            f"{re.escape(str(path))}: (line |there |no |expected |. columns ).*", str(error)
        )
    else:
        assert len(X) == len(lines) > 0 and (y is None or len(y) == len(X))
        assert np.isfinite(X if isinstance(X, np.ndarray) else X.data).all()


@both
def test_typeset_minus_signs_and_spaces_are_read_as_plain_ones(write, text):
    X, y = read_data(write(text.replace("-", "\u2212").replace(" ", "\xa0")))
    assert (X[1].tolist(), y[1]) == ([0, -1000, 0], -1)


def test_a_python_that_cannot_unpack_a_file_says_so(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "lzma", None)
    refused(write(lzma.compress(LIBSVM.encode())), "no lzma module; unpack")
    assert len(read_data(write(LIBSVM))[0]) == 3


@with_labels
def test_labels_that_differ_by_a_sign_are_different_classes(write, row):
    labels = ["C", "C#", "C++", "F#", "NET", ".NET"]
    assert read_data(write("".join(map(row.format, labels))))[1].tolist() == labels


@with_labels
def test_numbers_in_single_quotes_are_numbers(write, row):
    assert read_data(write("".join(map(row.format, ["'1'", "'-1'", "1"]))))[1].tolist() == [
        1,
        -1,
        1,
    ]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("% Iris\n\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1,2,x\n3,4,y\n", "an ARFF file"),
        ('[{"a": 1, "b": 2},\n {"a": 3, "b": 4}]', "JSON"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "a Matrix Market"),
        ("<!DOCTYPE html>\n<p>404</p>", "HTML"),
        ("svm_type c_svc\nkernel_type linear\nSV\n1 1:1\n", "a LIBSVM model"),
        ("solver_type L2R_LR\nnr_class 2\nw\n0.5\n", "a LIBLINEAR model"),
    ],
)
def test_another_format_is_named(write, text, name):
    refused(write(text), f"this is {name}")
