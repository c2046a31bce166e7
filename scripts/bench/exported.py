"""Exported C beside LIBSVM's svm_predict. A loop in C calls both, one row at a time."""

from __future__ import annotations

import ctypes
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from libsvm import svm, svmutil
from threadpoolctl import threadpool_limits

import minisvm

from .measure import Row, seconds
from .sets import load, two_classes

ROWS = 500
LOOPS = """
double model_predict(const double *x);

void ours(const double *X, int rows, int width, double *out)
{
    for (int i = 0; i < rows; i++) out[i] = model_predict(X + i * width);
}

void theirs(double (*predict)(void *, void *), void *model, void **X, int rows, double *out)
{
    for (int i = 0; i < rows; i++) out[i] = predict(model, X[i]);
}
"""


def exported_c() -> Iterator[Row]:
    for name, (X, y) in {
        "moons": two_classes("moons", 4000),
        "magic": two_classes("magic", 4000),
        "letter": load("letter", 4000),
        "clusters": two_classes("clusters", 4000),
        "usps": load("usps", 4000),
    }.items():
        codes = np.unique(y, return_inverse=True)[1]
        model = minisvm.SVC().fit(X[ROWS:], codes[ROWS:])
        case = f"{name}, {X.shape[1]} columns, {len(model.support_)} support vectors"
        # One thread each: LIBSVM's wheel would start OpenMP threads for every row.
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            times = one_row(model, np.ascontiguousarray(X[:ROWS], float), Path(folder))
        yield Row("Exported C, one row / svm_predict", case, *times)


def one_row(model: minisvm.SVC, X: np.ndarray, folder: Path) -> tuple[float, float]:
    """The seconds for a row in each, with the same model. LIBSVM's rows are made beforehand."""
    minisvm.export(model, folder / "model.c")
    minisvm.save(model, folder / "model", libsvm=True)
    (folder / "loops.c").write_text(LOOPS)
    build = "cc -std=c99 -O2 -shared -fPIC model.c loops.c -o loops.so -lm"
    subprocess.run(build.split(), cwd=folder, check=True)
    loops = ctypes.CDLL(str(folder / "loops.so"))
    peer = svmutil.svm_load_model(str(folder / "model"))
    nodes = [svm.gen_svm_nodearray(row.tolist())[0] for row in X]
    pointers = (ctypes.c_void_p * len(X))(*map(ctypes.addressof, nodes))
    ours, theirs = np.empty((2, len(X)))
    predict = svm.libsvm.svm_predict
    times = (
        seconds(partial(loops.ours, X.ctypes, *X.shape, ours.ctypes)),
        seconds(
            partial(loops.theirs, predict, ctypes.byref(peer), pointers, len(X), theirs.ctypes)
        ),
    )
    # LIBSVM gives a tied vote to the first class, and minisvm to the one with the larger margins.
    if not np.array_equal(ours, model.predict(X)) or np.mean(ours == theirs) < 0.97:
        raise AssertionError(f"{model}: the predictions differ, so the time does not count")
    return times[0] / len(X), times[1] / len(X)
