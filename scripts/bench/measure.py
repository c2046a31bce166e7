"""Clocks, the peers, and the KKT check that a time must pass to count."""

from __future__ import annotations

import multiprocessing
import time
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from libsvm import svmutil
from scipy import sparse
from sklearn import svm
from sklearn.metrics import pairwise_kernels

TOL = 1e-3
TYPES = ("SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR")  # In the order of LIBSVM's -s.


class Row(NamedTuple):
    job: str
    case: str
    ours: float  # Seconds.
    theirs: float


def seconds(work: Callable[[], Any], budget: float = 2.0) -> float:
    """The best of up to 7 runs, or of as many as begin within `budget` seconds."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def libsvm_seconds(kind: str, params: dict[str, Any], X: Any, y: np.ndarray) -> float:
    """The faster of libsvm-official, its data converted beforehand, and scikit-learn's build."""
    kernel = ("linear", "poly", "rbf").index(params["kernel"])
    flags = f"-q -m 1000 -s {TYPES.index(kind)} -t {kernel} -g {params['gamma']!r}"
    flags += f" -c {params.get('C', 1)} -n {params.get('nu', 0.5)} -r {params.get('coef0', 0)}"
    problem = svmutil.svm_problem(y.astype(float), sparse.csr_matrix(X))
    official = seconds(lambda: svmutil.svm_train(problem, flags))
    model = getattr(svm, kind)(cache_size=1000, **params)
    if official < 2:
        return min(official, seconds(lambda: model.fit(X, y)))
    # A long run is cut off once it has lost.
    child, start = (
        multiprocessing.get_context("fork").Process(target=model.fit, args=(X, y)),
        time.perf_counter(),
    )
    child.start()
    child.join(official)
    taken, finished = time.perf_counter() - start, child.exitcode == 0
    child.kill()
    return min(official, taken) if finished else official


def check(model: Any, X: Any, y: np.ndarray) -> None:
    """Raise unless the KKT violation, from the fitted attributes alone, is within TOL."""
    kind, k = type(model).__name__, len(model.n_support_)
    if kind in ("SVC", "NuSVC"):
        codes, worst = np.unique(y, return_inverse=True)[1], 0.0
        table = np.zeros((k - 1, len(y)))
        table[:, model.support_] = model.dual_coef_ * (-1 if k == 2 else 1)
        for i, j in combinations(range(k), 2):
            rows = np.flatnonzero((codes == i) | (codes == j))
            sign = np.where(codes[rows] == i, 1, -1)
            alpha = np.where(sign > 0, table[j - 1, rows], table[i, rows])
            C = model.C if kind == "SVC" else np.abs(alpha).max()
            grad, group = outputs(model, X[rows], alpha) - sign, sign * (kind == "NuSVC")
            worst = max(
                worst,
                violation(alpha, grad, np.minimum(sign * C, 0), np.maximum(sign * C, 0), group),
            )
    else:
        alpha, zero = np.zeros(len(y)), np.zeros(len(y))
        alpha[model.support_] = model.dual_coef_[0]
        f = outputs(model, X, alpha)
        if kind == "OneClassSVM":
            worst = violation(alpha, f, zero, zero + 1, zero)
        else:
            side = np.repeat([1, -1], len(y))
            x = np.append(alpha.clip(min=0), alpha.clip(max=0))
            grad = np.tile(f - y, 2) + side * getattr(model, "epsilon", 0)
            lower, upper = np.minimum(side * model.C, 0), np.maximum(side * model.C, 0)
            worst = violation(x, grad, lower, upper, side * (kind == "NuSVR"))
    if not worst <= TOL:
        raise AssertionError(
            f"{model}: the KKT violation is {worst:.3g}, so its time does not count"
        )


def outputs(model: Any, X: Any, alpha: np.ndarray) -> np.ndarray:
    """K alpha, by scikit-learn's kernel functions."""
    if model.kernel == "linear":
        return X @ (X.T @ alpha)
    used = np.flatnonzero(alpha)
    params = {"gamma": model.gamma_, "degree": model.degree, "coef0": model.coef0}
    B, parts = X[used], (X[i : i + 256] for i in range(0, len(alpha), 256))
    return np.concatenate(
        [
            pairwise_kernels(A, B, model.kernel, filter_params=True, **params) @ alpha[used]
            for A in parts
        ]
    )


def violation(x: Any, grad: Any, lower: Any, upper: Any, group: Any) -> float:
    crumb = 1e-9 * (upper - lower)
    rises, falls = x < upper - crumb, x > lower + crumb
    return max(
        grad[falls & (group == g)].max(initial=-np.inf)
        - grad[rises & (group == g)].min(initial=np.inf)
        for g in np.unique(group)
    )
