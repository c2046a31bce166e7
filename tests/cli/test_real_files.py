"""The command line on public data sets."""

import re

import pytest

from minisvm import load

FLAGS = {
    "housing_scale": "-s 3",
    "abalone_scale.gz": "-s 3",
    "svmguide1.csv": "--header --label 1",
    "train-01-images.svm.gz": "-t 0",
}


def right(result):
    return int(re.search(r"\((\d+)/", result.out)[1])


def test_every_training_file_gives_a_certified_model(run, data):
    paths = [path for folder in ("libsvm", "sdu", "csv") for path in (data / folder).iterdir()]
    # Test files, and tables with words or gaps among their features.
    skip = r"^test|\.t(\.gz)?$|^(penguins|titanic|default|house-prices)"
    paths = [path for path in paths if not re.search(skip, path.name)]
    assert len(paths) >= 24
    for path in paths:
        assert not run(f"train {FLAGS.get(path.name, '')} '{path}' m").err, path
        assert all(certificate.optimal for certificate in load("m").certificates_), path


def test_the_first_empty_cell_of_the_penguins_is_named(run, data):
    message = run.fails(f"train --label species --features 3-6 '{data}/csv/penguins.csv'")
    assert "penguins.csv: line 5, column 3 ('bill_length_mm'): the cell is empty" in message


@pytest.mark.parametrize(
    ("command", "percent"),
    [
        ("train", 96.4),
        ("train -g auto", 66.9),
        ("train -g auto --scale", 96.1),
        ("grid --scale", 96.9),
    ],
)
def test_the_recipe_of_libsvms_guide_comes_out(run, data, command, percent):
    run(f"{command} '{data}/libsvm/svmguide1' m")
    found = right(run(f"predict '{data}/libsvm/svmguide1.t' m out")) / 40
    assert found == pytest.approx(percent, abs=0.1)


def test_a_linear_model_tells_handwritten_zeros_from_ones(run, data):
    # Dividing the pixels by 255 is the same problem as dividing C by its square.
    run(f"train -t 0 -c {255**-2} '{data}/sdu/train-01-images.svm.gz' m")
    assert right(run(f"predict '{data}/sdu/test-01-images.svm.gz' m out")) == 2113


@pytest.mark.parametrize(
    ("name", "flags", "least"),
    [
        ("titanic", "--label survived --ignore id", 0.72),
        ("default", "--label default --ignore id", 0.85),
        ("house-prices", "--label price --ignore id", 0.55),
        ("penguins", "--label species", 0.96),
    ],
)
def test_a_real_table_is_tuned_in_one_command(run, data, name, flags, least):
    out, err = run(f"tune {flags} '{data}/csv/{name}.csv' m")
    assert not err and float(re.search(r"Held-out .*?: (\S+)", out)[1]) > least
    assert all(certificate.optimal for certificate in load("m").certificates_)
    assert run(f"predict --csv --keep 1 '{data}/csv/{name}.csv' m").out.count("\n") > 344
