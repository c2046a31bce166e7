"""Data files, against scikit-learn's and pandas's readers and writers."""

import numpy as np
import pytest

from minisvm.engine.rows.sparse import as_dense
from minisvm.formats.data import read_data


@pytest.mark.parametrize("zero_based", [False, True])
def test_files_that_scikit_learn_writes_read_back(tmp_path, zero_based):
    datasets = pytest.importorskip("sklearn.datasets")
    X, y = np.random.default_rng(0).integers(-2, 3, (30, 5)) / 4, np.arange(30) % 3
    path = str(tmp_path / "rows")
    datasets.dump_svmlight_file(X, y, path, zero_based=zero_based, comment="a b", query_id=y)
    rows, labels = read_data(path)
    assert np.array_equal(rows, X) and np.array_equal(labels, y)


@pytest.mark.parametrize("options", [{}, {"index": False}, {"sep": ";", "decimal": ","}])
def test_files_that_pandas_writes_read_back(tmp_path, options):
    pandas = pytest.importorskip("pandas")
    X, y = np.random.default_rng(0).normal(size=(30, 3)), ["a, b", "c"] * 15
    pandas.DataFrame(X, columns=list("uvw")).assign(kind=y).to_csv(tmp_path / "t.gz", **options)
    rows, labels = read_data(tmp_path / "t.gz")
    assert np.array_equal(rows, X) and labels.tolist() == y


def test_public_libsvm_files_read_as_in_scikit_learn(data):
    datasets = pytest.importorskip("sklearn.datasets")
    paths = [*data.glob("libsvm/*"), *data.glob("sdu/*.svm.gz")]
    assert paths
    for path in paths:
        (X, y), (rows, labels) = datasets.load_svmlight_file(str(path)), read_data(path)
        assert np.array_equal(as_dense(rows), X.toarray()) and np.array_equal(labels, y), path


def test_public_tables_read_as_in_numpy(data):
    paths = list(data.glob("sdu/*.t*xt"))
    assert paths
    for path in paths:
        assert np.array_equal(np.column_stack(read_data(path)), np.loadtxt(path)), path
    X, y = read_data(data / "csv/svmguide1.csv", header=True, label=1)
    table = np.loadtxt(data / "csv/svmguide1.csv", delimiter=",", skiprows=1)
    assert np.array_equal(np.c_[y, X], table)
    X, y = read_data(data / "csv/iris.csv")
    assert X.shape == (150, 4) and set(y) == {"setosa", "versicolor", "virginica"}


def test_penguins_get_the_message_about_their_first_empty_cell(data):
    for options in ({}, {"label": "species"}, {"label": "species", "features": range(3, 7)}):
        with pytest.raises(ValueError, match=r"line 5, column 3 \('bill_length_mm'\): .* empty"):
            read_data(data / "csv/penguins.csv", **options)
