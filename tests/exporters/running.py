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

STRICT = "-pedantic -Wall -Wextra -Werror -Wno-keyword-macro"  # Tests redefine `double`.


def in_python(model):
    with tempfile.TemporaryDirectory() as folder:
        export(model, path := Path(folder, "model.py"))
        return runpy.run_path(str(path))


def compiler(command, folder):
    if not (shutil.which("cc") and shutil.which("c++")) or sys.platform == "win32":
        pytest.skip("needs a C and a C++ compiler")
    return subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)


def write_together(folder, models, preamble="", **options):
    """Export each model under its name, and write all.c, which includes them all."""
    for name, model in models.items():
        export(model, Path(folder, f"{name}.c"), **options)
    includes = "".join(f'#include "{name}.c"\n' for name in models)
    Path(folder, "all.c").write_text(preamble + includes)


def library_of(models, preamble="", flags="", as_users_do=False, **options):
    """These models, by name, in one library. To start a compiler takes longer than a model does.

    Optimising and C++'s own <math.h> take most of the time, so both wait for `as_users_do`.
    """
    level, headers = ("-O2", "") if as_users_do else ("-O0", "-nostdinc++")
    with tempfile.TemporaryDirectory() as folder:
        write_together(folder, models, preamble, **options)
        for command in (
            f"c++ -x c++ -std=c++20 {STRICT} {headers} -fsyntax-only all.c",
            f"cc -std=c99 {STRICT} {level} {flags} -shared -fPIC all.c -o all.so -lm",
        ):
            done = compiler(command, folder)
            assert done.returncode == 0, done.stderr
        return ctypes.CDLL(str(Path(folder, "all.so")))


def in_c(model, **options):
    return library_of({"model": model}, **options)


def call(library, method, row, count, name="model", double=ctypes.c_double):
    x, out = np.array(row, double), np.full(count, 7, double)
    function = getattr(library, f"{name}_{method}")
    function.restype = double if method == "predict" else None
    if method == "predict":
        return function(x.ctypes)
    function(x.ctypes, out.ctypes)
    return out.tolist()


def assert_agrees(exported, model, X, tol=1e-9, name="model", **options):
    """Every method gives on X what it does in the model. `exported` is Python's or a library."""
    is_python = isinstance(exported, dict)
    for method in ("decision_function", "predict_proba", "predict"):
        regression = model.task == "regressor" and method != "predict_proba"
        exists = method in exported if is_python else hasattr(exported, f"{name}_{method}")
        assert exists == (regression or hasattr(model, method))
        if not exists:
            continue
        expected = model.predict(X) if regression else getattr(model, method)(X)
        if is_python:
            got = np.array([exported[method](row) for row in X])
        else:
            count = np.size(expected[0])
            got = np.array([call(exported, method, row, count, name, **options) for row in X])
            got = got.reshape(expected.shape)
            if method == "predict" and model.task == "classifier":
                got = model.classes_[got.astype(int)]
        assert got.shape == expected.shape
        if method == "predict" and not regression:
            assert got.tolist() == expected.tolist(), model
        else:
            assert np.abs(got - expected).max() <= tol * max(1, np.abs(expected).max()), model
