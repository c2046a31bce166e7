# ruff: noqa: F811 (the imported fixture)
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minisvm.engine.rows.sparse import SparseRows, as_sparse
from minisvm.formats.data import read_data, read_dataset
from minisvm.formats.libsvm_data import parse_rows

from .test_data import refused, write  # noqa: F401

finite = st.floats(allow_nan=False, allow_infinity=False)
pairs = st.dictionaries(st.integers(1, 9) | st.integers(1, 2**31 - 1), finite, max_size=5)


@given(st.lists(st.tuples(finite, pairs)), st.sampled_from([" ", "\t", "  "]))
def test_written_rows_read_back_equal(write, rows, gap):
    rows = [*rows, (1.0, {1: 1.0})]
    text = "".join(
        gap.join([repr(label), *(f"{i}:{row[i]!r}" for i in sorted(row)), "\n"])
        for label, row in rows
    )
    X, y = read_data(write(text))
    X = as_sparse(X)
    assert y.tolist() == [label for label, _ in rows]
    assert X.shape == (len(rows), max(max(row, default=0) for _, row in rows))
    expected = [
        (r, i - 1, row[i]) for r, (_, row) in enumerate(rows) for i in sorted(row) if row[i]
    ]
    assert list(zip(X.row_of_entry, X.indices, X.data)) == expected


def is_row(line, leading):
    """The grammar, a word at a time."""
    words = line.encode().split()
    pairs = [re.fullmatch(rb"(\d+):(-?(\d+\.?\d*|\.\d+))", word) for word in words[leading:]]
    if not all(pairs) or b":" in b"".join(words[:leading]) or 0 < len(words) < leading:
        return False
    indices = [int(pair[1]) for pair in pairs]
    return indices == sorted(set(indices)) and max(indices, default=0) < 2**31


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"123 \n:.-_\x1c²", " 1:1", " 2:1", "\n1"])), st.integers(0, 2))
def test_a_text_is_refused_exactly_if_a_line_is_wrong_and_one_is_named(pieces, leading):
    text = "".join(pieces) + "\n"
    wrong = [i for i, line in enumerate(text.split("\n"), 1) if not is_row(line, leading)]
    if wrong:
        with pytest.raises(ValueError, match=rf"^line ({'|'.join(map(str, wrong))})\b"):
            parse_rows([(1, text)], leading)
    else:
        assert len(parse_rows([(1, text)], leading)[1].data) == text.count(":")


def test_rows_may_start_with_several_numbers():
    words, rows, lines = parse_rows([(9, "0.5 -1 1:3 \n2 4\n")], 2)
    assert (words, lines.tolist()) == (["0.5", "-1", "2", "4"], [9, 10])
    assert rows.toarray().tolist() == [[0, 3], [0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:0,5 2:3\n-1 1:1,5 2:4", "line 1, '1:0,5'.*decimal mark is a dot"),
        ("nan 1:0\n1 1:1", "line 1: the label 'nan'"),
        ("-1 1:nan\n1 1:1", "line 1, '1:nan'.*not a finite"),
        ("1 1:1e999", "not a finite"),
        ("1 1: 2:3", "'1:'.*not a finite"),
        ("1,2 1:1", "line 1: the label '1,2' has a comma"),
        ("1 2:1 2:1", "must increase"),
        ("1 2:1 1:1", "must increase"),
        ("1 -1:1", "whole index"),
        ("1 1:1 2:1 3", "'3': expected index:value"),
        ("1 1:1\n1:1", "line 2: expected a label"),
        ("1 1000000000000:1", "largest index allowed is 2147483647"),
        ("1 2147483648:1", "largest index"),
        ("1 18446744073709551617:1", "largest index"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, text, message):
    refused(write(text), message)


def test_options_for_tables_are_refused(write):
    refused(write("1 1:1"), "are for tables", features=[1])


def test_wide_files_stay_sparse(write):
    X, _ = read_data(write("1 2147483647:3\n2"))
    assert isinstance(X, SparseRows) and X.shape == (2, 2**31 - 1)


def test_test_rows_may_lack_features_or_labels(write):
    train = write("1 1:1 3:1", "train")
    X, y = read_data(write("1:4 2:5\n2:6"), like=train)
    assert X.tolist() == [[4, 5, 0], [0, 6, 0]] and y is None
    X, y = read_data(write("1\n2"), like=train)
    assert X.tolist() == [[0, 0, 0]] * 2 and y.tolist() == [1, 2]
    assert read_data(train, label=False)[1] is None


def test_unseen_features_are_kept_or_refused_but_never_lost(write):
    train, test = write("1 1:1 2:1", "train"), write("1 1:1 7:0\n1 0:2 2:3 900000:4")
    X, _, layout, _ = read_dataset(test, like=train)
    assert X.tolist() == [[1, 0, 0, 0], [0, 3, 2, 4]] and layout["width"] == 2
    refused(test, "line 2: a feature is not among the 2", like=train)
    linear = SimpleNamespace(layout_=layout, kernel="linear")
    for options in ({"like": train, "drop_unseen": True}, {"like": linear}):
        assert read_data(test, **options)[0].tolist() == [[1, 0], [0, 3]]


def test_precomputed_rows_may_be_a_shuffled_subset(write):
    train = write("1 0:3 1:13 2:23 3:33\n2 0:1 1:11 2:0 3:13", "train")
    K, _, layout, _ = read_dataset(train, precomputed=True)
    assert K.tolist() == [[33, 13], [13, 11]]
    assert read_data(write("1 0:0 1:7 2:8 3:9"), like=layout)[0].tolist() == [[9, 7]]
    refused(write("1 0:0 1:7 2:8"), "line 1: .* up to index 3", like=layout)
    for text, need in [
        ("1 1:1 2:1", "0:serial"),
        ("1 0:2 1:1", "from 1 to 1"),
        ("1 0:1", "values"),
    ]:
        refused(write(text), f"line 1: .*{need}", precomputed=True)
    assert np.array_equal(read_data(train, like=train, precomputed=True)[0], K)
