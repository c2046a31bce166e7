"""Labels, names and raw cells in an exported file, and what `export` refuses."""

import ast
import csv
import ctypes
import math
from dataclasses import replace

import numpy as np
import pytest

from minisvm import SVC, SVR, NotFittedError, TwinSVC, TwinSVR, export, load, read_data
from minisvm.cli import main
from minisvm.exporters.precision import weights_can_be_single

from .running import assert_agrees, call, in_c, in_python, library_of

X = np.random.RandomState(0).randn(40, 8)
AWKWARD = ['"""', "a'\\", "*/ x /*", "two\nlines\r#error", "??/", "猫1\u202e", "%s{x}", "coding: 7"]
COLOURS = ["Red", "Crème", "Straße", "Việt", ""]


def awkward_model():
    model = SVC().fit(X, AWKWARD * 5)
    model.fitted_ = replace(model.fitted_, feature_names=tuple(AWKWARD))
    return model


def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    plain = {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    return plain | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}


def test_labels_and_names_stay_text_in_python():
    exported = in_python(model := awkward_model())
    assert exported["LABELS"] == sorted(AWKWARD)
    assert [exported["predict"](dict(zip(AWKWARD, x))) for x in X] == model.predict(X).tolist()


def test_labels_and_names_stay_text_in_c():
    labels = (ctypes.c_char_p * 8).in_dll(compiled := in_c(awkward_model()), "model_labels")
    assert [label.decode() for label in labels] == sorted(AWKWARD)
    assert math.isnan(call(compiled, "predict", [math.inf] * 8, 1))
    assert np.isnan(call(compiled, "decision_function", [math.nan] * 8, 8)).all()


@pytest.mark.parametrize("dates", [False, True])
def test_raw_cells_are_encoded_as_in_training(tmp_path, monkeypatch, dates):
    monkeypatch.chdir(tmp_path)
    names = ["size", "colour", "day"][: 2 + dates]
    old = [[i % 7 or "", COLOURS[i % 5], f"2020-03-{i % 28 + 1:02}"] for i in range(40)]
    colours = [" RED. ", "cre\u0300me", "STRASSE", "Vi\xea\u0323t", "\uff32ed", "N/A", "new"]
    new = [[size, colour, "5 March 2020"] for size in ("NA", "2.5") for colour in colours]
    for name, rows in (("old.csv", old), ("new.csv", new)):
        with open(name, "w", encoding="utf-8", newline="") as file:
            body = [[*row[: len(names)], "ab"[i % 3 > 0]] for i, row in enumerate(rows)]
            csv.writer(file).writerows([[*names, "label"], *body])
    assert main(["train", "--encode", "--scale", "old.csv", "m"]) == 0
    assert main(["predict", "--csv", "new.csv", "m", "out.csv"]) == 0
    exported = in_python(model := load("m"))
    got = [exported["decision_function"](dict(zip(names, row))) for row in new]
    with pytest.warns(UserWarning, match="never saw"):
        encoded = read_data("new.csv", like=model)[0]
    assert got == pytest.approx(model.decision_function(encoded))
    assert len(set(got)) >= 10
    with pytest.raises(ValueError, match="column 'size': 'big'"):
        exported["predict"](dict(zip(names, ["big", None, None])))
    with pytest.raises(ValueError, match="no cell for the column 'colour'"):
        exported["predict"]({"size": 1})
    export(model, "m.py")
    assert imports(tmp_path / "m.py") == {"math", "unicodedata", *["re", "datetime"] * dates}
    assert in_c(model).model_predict


@pytest.mark.parametrize(
    ("row", "cause"),
    [([1.0], "8 numbers, got 1"), ([math.inf] * 8, "not finite"), ({"a": 1}, "no column names")],
)
def test_python_refuses_a_bad_row(row, cause):
    with pytest.raises(ValueError, match=cause):
        in_python(SVC().fit(X, X[:, 0] > 0))["predict"](row)


def test_a_linear_model_carries_only_its_planes():
    exported = in_python(SVC("linear").fit(X, np.arange(40) % 3))
    assert np.shape(exported["WEIGHTS"]) == (8, 3) and "VECTORS" not in exported


def test_weights_that_cancel_keep_their_digits_in_float32():
    model = SVR(max_basis=20, gamma=0.01, C=1e5).fit(X[:, :2], np.sin(3 * X[:, 0]))
    assert not weights_can_be_single(model.fitted_)
    compiled = in_c(model, float32=True)
    got = [call(compiled, "predict", x, 1) for x in X[:, :2]]
    assert got == pytest.approx(model.predict(X[:, :2]), abs=0.01)


def test_a_polynomial_kernel_on_a_large_offset_keeps_its_digits_in_float32():
    rows = X[:, :2] + [1e6, 0]
    kinds = {"classes": TwinSVC(kernel="poly"), "values": TwinSVR(kernel="poly")}
    models = {name: model.fit(rows, X[:, 1] > 0) for name, model in kinds.items()}
    library = library_of(models, float32=True)
    for name, model in models.items():
        assert_agrees(library, model, rows, tol=1e-3, name=name)


def test_any_stem_becomes_a_name(tmp_path):
    export(SVC().fit(X, X[:, 0] > 0), path := tmp_path / "2 my-svm.v1.c")
    assert "double model_2_my_svm_v1_predict(const double *x);" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("model", "rows", "name", "cause"),
    [
        (SVC("precomputed"), X @ X.T, "m.c", "a precomputed kernel"),
        (SVC(lambda A, B: A @ B.T), X, "m.py", "a callable kernel"),
        (SVC(), X, "m.txt", r"must end in \.c or \.py"),
        (SVC(), X, "m32.py", "float32 is for C only"),
        (SVC(), X * 1e50, "m32.c", "too large for float32"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_file(tmp_path, model, rows, name, cause):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=cause):
        export(model.fit(rows, X[:, 0] > 0), path, float32="32" in name)
    assert path.read_text() == "old"


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(NotFittedError):
        export(SVC(), tmp_path / "m.c")
