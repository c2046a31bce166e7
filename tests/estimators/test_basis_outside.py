"""A model with max_basis in files, on the command line and in pictures."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, load, plot, save
from minisvm.cli import main

from .common import blobs, every_classic, output, sample


@every_classic
def test_it_is_saved_with_its_certificate(Model, tmp_path):
    X, y = sample(Model, n=80)
    model = Model(max_basis=7, scale=True).fit(X, y)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.max_basis == 7 and loaded.certificates_ == model.certificates_
    assert_array_equal(output(loaded, X), output(model, X))


@pytest.mark.parametrize("k", [3, 5])
def test_many_classes_are_saved(k, tmp_path):
    X, y = blobs(k, 200)
    model = SVC(max_basis=4, probability=True).fit(X, y)
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="cannot hold max_basis with more than two classes"):
        save(model, tmp_path / "other", libsvm=True)


def test_a_file_whose_certificates_name_another_basis_is_refused(tmp_path):
    model = SVC(max_basis=4).fit(*blobs(3))
    wrong = tuple(certificate._replace(basis=5) for certificate in model.certificates_)
    model.fitted_ = replace(model.fitted_, certificates=wrong)
    save(model, tmp_path / "model")
    with pytest.raises(ValueError, match="basis does not fit"):
        load(tmp_path / "model")


@every_classic
def test_one_machine_fits_libsvms_format(Model, tmp_path):
    X, y = sample(Model, n=80)
    model = Model(max_basis=7).fit(X, y)
    save(model, tmp_path / "model", libsvm=True)
    assert_allclose(output(load(tmp_path / "model"), X), output(model, X), atol=1e-9)


@pytest.mark.parametrize("k", [2, 3])
def test_the_command_line_says_what_is_certified(k, tmp_path, capfd):
    X, y = blobs(k, 300)
    data, path = str(tmp_path / "data.csv"), str(tmp_path / "model")
    np.savetxt(data, np.c_[X, y], delimiter=",")
    assert main(["train", "--max-basis", "6", data, path]) == 0
    summary = capfd.readouterr().out
    assert "Basis rows: 6" in summary and "among models on these 6 rows" in summary
    assert_allclose(output(load(path), X), output(SVC(max_basis=6).fit(X, y), X))


def test_a_picture_rings_the_rows_on_and_inside_the_margin():
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    X, y = sample(n=80, d=2)
    model = SVC(max_basis=5, tol=1e-8).fit(X, y)
    plot.decision_boundary(model, X, y, ax=ax)
    rings = [each for each in ax.collections if "support vector" in each.get_label()]
    ringed = {tuple(point) for each in rings for point in each.get_offsets()}
    assert ringed == set(map(tuple, X[(2 * y - 1) * output(model, X) < 1 + 1e-6]))
    with pytest.raises(ValueError, match="max_basis keeps its basis"):
        plot.multipliers(model, ax)
