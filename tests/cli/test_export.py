"""The command `export`."""

import runpy
from pathlib import Path

import numpy as np

from minisvm import SVC, SVR, save


def test_the_python_file_predicts_as_the_command_does(run):
    run("train --scale pets.csv m")
    assert "Saved to pets.py" in run("export m pets.py").out
    predict = runpy.run_path("pets.py")["predict"]
    lines = Path("pets.csv").read_text("utf-8").splitlines()[1:]
    ours = [predict(dict(zip("abc", line.split(",")))) for line in lines]
    assert ours == run("predict pets.csv m").out.splitlines()


def test_c_spells_the_labels_as_the_data_did_and_lists_the_inputs(run):
    run("train signs m")
    run("export m signs.c")
    assert '"+1",' in Path("signs.c").read_text("utf-8")
    run("train pets.csv m")
    run("export m pets.c")
    assert "x[2]: 'c'" in Path("pets.c").read_text("utf-8")


def test_float32_counts_the_predictions_that_it_changes(run):
    save(SVC("linear", C=100, tol=1e-12).fit([[0.0], [0.6]], [0, 1]), "m")
    Path("near").write_text("0 1:0\n1 1:0.300000001\n1 1:0.6\n")
    assert "float32 changes 1 of 3 predictions" in run("export --float32 m m.c near").out
    assert "static const float m_WEIGHTS" in Path("m.c").read_text("utf-8")
    run("train -s 3 targets m")
    assert "by at most" in run("export m m.c --float32 targets").out


def test_the_report_says_what_a_device_must_hold_and_compute(run):
    X = np.random.RandomState(0).rand(30, 3)
    save(model := SVC().fit(X, X[:, 0] > 0.5), "m")
    numbers = 4 * len(model.support_)  # Three entries and a weight each.
    # Besides those, one intercept and three indices.
    usual = f"Tables: {8 * numbers + 20} bytes on the device, or {4 * numbers + 10} on AVR"
    assert run("export m m.c").out.splitlines()[1:] == [usual]
    halved = run("export --float32 m m.c").out
    assert f"Tables: {4 * numbers + 20} bytes" in halved and "arithmetic is float" in halved
    assert "Tables" not in run("export m m.py").out
    save(SVR("linear").fit(1.7e9 + 60 * X, X[:, 0]), "m")
    assert "needs a double of 64 bits" in run("export m m.c").out
    save(SVR(max_basis=20, gamma=0.01, C=1e7).fit(X, np.sin(9 * X[:, 0])), "m")
    assert "arithmetic stays double" in run("export --float32 m m.c").out


def test_mistakes_get_one_line(run):
    run("train signs m.c")
    assert "destroy the input" in run.fails("export m.c m.c")
    assert "add that flag" in run.fails("export m.c out.c signs")
    assert ".c or .py" in run.fails("export m.c out")
    assert "absent" in run.fails("export --float32 m.c out.c absent")
