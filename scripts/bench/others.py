"""The jobs that time everything but `fit`: prediction, QPs, searches, files and the command."""

from __future__ import annotations

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import daqp
import numpy as np
import piqp
from scipy.optimize import minimize
from sklearn import svm
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import GridSearchCV

import minisvm
from minisvm.kernels import rbf

from .measure import Row, seconds
from .sets import DATA, load, two_classes


def prediction() -> Iterator[Row]:
    for name, (X, y) in {
        "magic": two_classes("magic"),
        "usps": load("usps"),
        "letter": load("letter"),
    }.items():
        models = [kind(gamma="scale").fit(X[::2], y[::2]) for kind in (minisvm.SVC, svm.SVC)]
        case = f"{name}, {len(models[0].support_)} support vectors"
        batch = (seconds(partial(model.predict, X)) for model in models)
        yield Row("Prediction, a batch / scikit-learn", f"{case}, {len(X)} rows", *batch)
        single = (seconds(partial(one_by_one, model, X[:200])) / 200 for model in models)
        yield Row("Prediction, one row / scikit-learn", case, *single)


def one_by_one(model: svm.SVC, X: np.ndarray) -> None:
    for row in X:
        model.predict(row[None])


def qp() -> Iterator[Row]:
    for name, rows in (("magic", 1000), ("magic", 2000), ("letter", 1000), ("letter", 2000)):
        yield Row(
            "solve_qp / DAQP or PIQP",
            f"RBF dual of {name}, {rows} variables",
            *qp_seconds(name, rows),
        )


def qp_seconds(name: str, n: int) -> tuple[float, float]:
    X, labels = two_classes(name, n)
    y = 2.0 * labels - 1
    Q, p, A = rbf(X, X, gamma=1 / X.shape[1]) * np.outer(y, y), -np.ones(n), y[None]
    lower, upper, b = np.zeros(n), np.ones(n), np.zeros(1)

    def by_piqp() -> np.ndarray:
        solver = piqp.DenseSolver()
        solver.setup(
            np.asfortranarray(Q), p, np.asfortranarray(A), b, None, None, None, lower, upper
        )
        solver.solve()
        return solver.result.x

    def by_daqp() -> np.ndarray:
        sense = np.append(np.zeros(n), 5).astype(np.intc)
        return daqp.solve(Q, p, A, np.append(upper, b), np.append(lower, b), sense)[0]

    ours = partial(minisvm.solve_qp, Q, p, lower, upper, A, b)
    best = ours().certificate.objective
    right = [
        peer
        for peer in (by_piqp, by_daqp)
        if np.isclose((x := peer()) @ (Q @ x / 2 + p), best, rtol=1e-6)
    ]
    return seconds(ours), min(map(seconds, right))


def twin() -> Iterator[Row]:
    X, y = two_classes("magic", 5000)

    def by_scipy() -> None:
        for own in (0, 1):
            H, G = (np.c_[X[rows], np.ones(rows.sum())] for rows in (y == own, y != own))
            Q = G @ np.linalg.solve(H.T @ H + 1e-8 * np.eye(H.shape[1]), G.T)
            minimize(dual, np.zeros(len(G)), (Q,), "L-BFGS-B", True, bounds=[(0, 1)] * len(G))

    def dual(alpha: np.ndarray, Q: np.ndarray) -> tuple[float, np.ndarray]:
        grad = Q @ alpha - 1
        return alpha @ (grad - 1) / 2, grad

    ours = seconds(lambda: minisvm.TwinSVC().fit(X, y))
    yield Row("Linear Twin SVM / L-BFGS-B", "magic 5000x10", ours, seconds(by_scipy))


def search() -> Iterator[Row]:
    grid = {"C": [0.25, 1, 4, 16, 64], "gamma": [0.00625, 0.025, 0.1, 0.4, 1.6]}
    X, y = two_classes("magic", 3000)
    ours = seconds(lambda: minisvm.grid_search(minisvm.SVC(), X, y, grid))
    theirs = seconds(lambda: GridSearchCV(svm.SVC(cache_size=1000), grid).fit(X, y))
    yield Row("grid_search / GridSearchCV", "magic 3000x10, 5 folds of 25 points", ours, theirs)


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def files() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a9a")
        path.write_bytes(gzip.decompress((DATA / "libsvm/a9a.gz").read_bytes()))
        readers = (
            seconds(partial(read, str(path))) for read in (minisvm.read_data, load_svmlight_file)
        )
        yield Row("read_data / load_svmlight_file", "a9a", *readers)
        ours = seconds(
            lambda: python("-m", "minisvm", "train", "-g", 0.125, path, f"{path}.model"), 5
        )
        train = f"s.svm_train(*s.svm_read_problem({str(path)!r}), '-q -m 1000 -g 0.125')"
        theirs = seconds(lambda: python("-c", f"import libsvm.svmutil as s; {train}"))
        yield Row("The train command / LIBSVM", "a9a, gamma=0.125", ours, theirs)


def importing() -> Iterator[Row]:
    python("-m", "compileall", "-q", Path(minisvm.__file__).parent)  # As an installer would.
    # The two differ by less than the machine drifts, so they take turns.
    jobs = [partial(python, "-c", f"import {name}") for name in ("minisvm", "numpy")]
    times = np.min([[seconds(job, budget=1e-9) for job in jobs] for _ in range(20)], axis=0)
    yield Row("import minisvm / import numpy", "a fresh interpreter", *times)
