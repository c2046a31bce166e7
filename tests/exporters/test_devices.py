"""Exported C beside other libraries, in floats, and under compilers that would get it wrong.

The host's compiler stands in for a microcontroller's. `make platforms` uses the real ones.
"""

import ast
import ctypes
import re

import numpy as np
import pytest

from minisvm import SVC, SVR, export
from minisvm.engine.rows.sparse import as_sparse
from minisvm.exporters.program import source_of
from scripts.platforms.export_kinds import needing_double, portable

from .running import assert_agrees, call, compiler, library_of, write_together

NARROW_DOUBLE = """\
#include <float.h>
#include <math.h>
#undef DBL_MANT_DIG
#define DBL_MANT_DIG 24
#define double float
#define exp expf
#define tanh tanhf
#define fabs fabsf
"""
NARROW_INT = "#include <limits.h>\n#undef INT_MAX\n#define INT_MAX 32767\n"


@pytest.fixture(scope="module")
def kinds():
    return portable()


def models_of(kinds):
    return {name: model for name, (model, _) in kinds.items()}


def test_every_name_in_a_file_begins_with_its_stem(kinds, tmp_path):
    """So none is a C library's, such as avr-libc's `square`. The kinds use every function."""
    write_together(tmp_path, models_of(kinds), float32=True)
    found = set()
    for stem in kinds:
        source = (tmp_path / f"{stem}.c").read_text("utf-8")
        names = re.findall(r"(?m)^(?:#define |[a-z][\w *]*[ *])(\w+)(?:[(\[]| =| \d)", source)
        assert [name for name in names if not name.startswith(f"{stem}_")] == []
        found |= {name.removeprefix(f"{stem}_") for name in names}
    nodes = ast.parse(source_of("exporters/prediction.py")).body
    assert found >= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}


def test_with_float32_every_kernel_computes_in_float(kinds, tmp_path):
    flags = "-Wdouble-promotion -Wconversion"
    library = library_of(models_of(kinds), flags=flags, as_users_do=True, float32=True)
    for name, (model, X) in kinds.items():
        assert_agrees(library, model, X, tol=1e-5, name=name)
    export(kinds["rbf"][0], path := tmp_path / "m.c", float32=True)
    assert "expf(" in path.read_text("utf-8") and "exp(" not in path.read_text("utf-8")


def test_optimised_doubles_agree_and_keep_their_checks_for_nan(kinds):
    some = ("votes", "costs", "monomials", "twin_distance", "sparse_rbf")
    library = library_of({name: kinds[name][0] for name in some}, as_users_do=True)
    for name in some:
        model, X = kinds[name]
        assert_agrees(library, model, X, name=name)
        assert np.isnan(call(library, "predict", X[0] * np.nan, 1, name))


def test_floats_keep_their_digits_in_a_long_sum_and_in_a_short_distance():
    random = np.random.RandomState(0)
    X = random.randn(1000, 2)
    long = SVC(C=10).fit(X, X[:, 0] + 2 * random.randn(1000) > 0)
    far = np.eye(60) + np.outer(np.arange(60) % 2, 30 * np.eye(60)[0])  # Half share a large entry.
    short = SVR(gamma=1).fit(far, random.randn(60))
    library = library_of({"sum": long, "distance": short}, flags="-Wdouble-promotion", float32=True)
    assert_agrees(library, long, X[:50], tol=2e-4, name="sum")
    assert_agrees(library, short, far + 0.01 * random.randn(60, 60), tol=1e-5, name="distance")


def test_where_double_has_32_bits_most_models_are_right(kinds):
    library = library_of(models_of(kinds), NARROW_DOUBLE)
    for name, (model, X) in kinds.items():
        assert_agrees(library, model, X, tol=1e-4, name=name, double=ctypes.c_float)
        assert np.isnan(call(library, "predict", X[0] * np.nan, 1, name, ctypes.c_float))


@pytest.mark.parametrize("float32", [False, True])
def test_where_double_has_32_bits_the_others_do_not_compile(tmp_path, float32):
    models = models_of(needing_double())
    write_together(tmp_path, models, NARROW_DOUBLE, float32=float32)
    said = compiler("cc -fsyntax-only all.c", tmp_path).stderr
    assert set(re.findall(r"(\w+)\.c:.*needs a double of 64 bits", said)) == set(models)
    assert compiler("cc -fsyntax-only plane_on_times.c", tmp_path).returncode == 0


@pytest.mark.parametrize("flag", ["-ffast-math", "-ffinite-math-only"])
def test_a_compiler_that_would_answer_for_nan_is_stopped(kinds, tmp_path, flag):
    export(kinds["rbf"][0], tmp_path / "m.c")
    done = compiler(f"cc {flag} -fsyntax-only m.c", tmp_path)
    assert done.returncode and "-fno-fast-math" in done.stderr
    assert compiler(f"cc {flag} -fno-fast-math -fsyntax-only m.c", tmp_path).returncode == 0


def test_where_int_has_16_bits_a_wide_model_does_not_compile(tmp_path):
    X = np.eye(4, 40_000, 39_000)
    models = {"wide": SVR().fit(as_sparse(X), range(4)), "narrow": SVR().fit(np.eye(4), range(4))}
    write_together(tmp_path, models, NARROW_INT)
    said = compiler("cc -fsyntax-only all.c", tmp_path).stderr
    assert re.findall(r"(\w+)\.c:.*needs an int of 32 bits", said) == ["wide"]
