"""Running an exported file, and comparing it with its model."""

import ctypes
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from minisvm import export

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"]


def in_python(model):
    with tempfile.TemporaryDirectory() as folder:
        export(model, path := Path(folder, "model.py"))
        return runpy.run_path(str(path))


def in_c(model, **options):
    if not (shutil.which("cc") and shutil.which("c++")) or sys.platform == "win32":
        pytest.skip("needs a C and a C++ compiler")
    with tempfile.TemporaryDirectory() as folder:
        export(model, path := Path(folder, "model.c"), **options)
        library = path.with_suffix(".so")
        for command in (
            ["c++", "-x", "c++", *STRICT, "-fsyntax-only", path],
            ["cc", "-std=c99", *STRICT, "-shared", "-fPIC", path, "-o", library, "-lm"],
        ):
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        compiled = ctypes.CDLL(str(library))
    compiled.model_predict.restype = ctypes.c_double
    return compiled


def call(compiled, method, row, count):
    x, out = (ctypes.c_double * len(row))(*row), (ctypes.c_double * count)(*[7.0] * count)
    if method == "predict":
        return compiled.model_predict(x)
    getattr(compiled, f"model_{method}")(x, out)
    return list(out)


def assert_agrees(language, model, X, like=None, tol=1e-9, **options):
    """Every method gives on X what it does in `like`, or else in the model."""
    like = like or model
    exported = in_python(model) if language == "py" else in_c(model, **options)
    for method in ("decision_function", "predict_proba", "predict"):
        regression = model.task == "regressor" and method != "predict_proba"
        if not (regression or hasattr(like, method)):
            assert (
                method not in exported
                if language == "py"
                else not hasattr(exported, f"model_{method}")
            )
            continue
        expected = like.predict(X) if regression else getattr(like, method)(X)
        if language == "py":
            got = np.array([exported[method](row) for row in X])
        else:
            got = np.array([call(exported, method, row, np.size(expected[0])) for row in X])
            got = got.reshape(expected.shape)
            if method == "predict" and model.task == "classifier":
                got = model.classes_[got.astype(int)]
        assert got.shape == expected.shape
        if method == "predict" and not regression:
            assert got.tolist() == expected.tolist()
        else:
            assert np.abs(got - expected).max() <= tol * max(1, np.abs(expected).max())
