"""A small file that unpacks to gigabytes is refused before it has filled the memory."""

import bz2
import gzip
import zipfile

import numpy as np
import pytest

from minisvm import SVC, load, read_data, save

from ..memory import peak_megabytes

MEGABYTE = 2**20


def assert_refused_early(read, path, message):
    def attempt():
        with pytest.raises(ValueError, match=message):
            read(path)

    assert peak_megabytes(attempt) < 300


@pytest.fixture
def model():
    return SVC().fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("packer", [gzip, bz2])
@pytest.mark.parametrize(
    ("filler", "message"),
    [(b"1", "line 2: a line may have under"), (b"\0", "line 2: not UTF-8"), (b"\n", "blank")],
)
def test_a_gigabyte_of_filler_in_data(tmp_path, packer, filler, message):
    path = tmp_path / "data"
    path.write_bytes(packer.compress(b"1 1:1\n") + packer.compress(filler * MEGABYTE) * 1024)
    assert_refused_early(read_data, path, message)


def test_a_row_of_many_features_is_within_the_limit(tmp_path):
    (tmp_path / "data").write_text("1 " + " ".join(f"{j}:0.125" for j in range(1, 100_001)))
    assert np.array_equal(read_data(tmp_path / "data")[0], np.full((1, 100_000), 0.125))


@pytest.mark.parametrize("place", [b"kernel_type", b"SV\n", b"1:1.0\n"])
@pytest.mark.parametrize("filler", [b" ", b"\n", b"\0"])
def test_a_gigabyte_of_filler_in_a_libsvm_model(tmp_path, model, place, filler):
    save(model, path := tmp_path / "model", libsvm=True)
    start, middle, end = path.read_bytes().partition(place)
    padding = gzip.compress(filler * MEGABYTE) * 1024
    path.write_bytes(gzip.compress(start + middle) + padding + gzip.compress(end))
    assert_refused_early(load, path, "model: ")


@pytest.mark.parametrize(
    ("name", "megabytes", "method", "message"),
    [
        ("header.json", 100, zipfile.ZIP_DEFLATED, "would unpack to"),
        ("intercept.npy", 1, zipfile.ZIP_DEFLATED, "goes on after its array"),
        ("header.json", 0, zipfile.ZIP_BZIP2, "not packed by deflate"),
    ],
)
def test_a_padded_model_file(tmp_path, model, name, megabytes, method, message):
    save(model, tmp_path / "model")
    path = tmp_path / "padded"
    with zipfile.ZipFile(tmp_path / "model") as old, zipfile.ZipFile(path, "w", method) as new:
        for member in old.namelist():
            new.writestr(member, old.read(member) + b" " * MEGABYTE * megabytes * (member == name))
    assert_refused_early(load, path, message)


def test_a_large_model_of_nearly_all_zeros_is_within_the_limit(tmp_path):
    X = np.eye(2, 5_000_000)
    save(SVC(gamma=1).fit(X, [0, 1]), tmp_path / "model")
    assert np.array_equal(load(tmp_path / "model").support_vectors_, X)
