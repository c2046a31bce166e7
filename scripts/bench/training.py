"""The jobs that time `fit`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

import minisvm

from .measure import Row, check, libsvm_seconds, seconds
from .sets import load, regression, two_classes, words

TEN = [("phishing", 10), ("usps", 10), ("letter", 10), ("magic", 1), ("magic", 100), ("moons", 1)]
TEN += [("a9a", 1), ("w8a", 10), ("ijcnn1", 10), ("cod-rna", 1)]
SMALLER = [
    ("abalone", 1),
    ("satimage", 10),
    ("mushrooms", 1),
    ("compactiv", 10),
    ("clusters", 1),
    ("digits", 1),
]


def race(
    job: str, name: str, data: tuple[Any, np.ndarray], kind: str = "SVC", **params: Any
) -> Row:
    """One fit, beside LIBSVM's. Both get the number that gamma="scale" comes to."""
    X, y = data
    case = f"{name} {X.shape[0]}x{X.shape[1]}" + "".join(f", {k}={v}" for k, v in params.items())
    params = {"kernel": "rbf", "gamma": scale_gamma(X), **params}
    model = getattr(minisvm, kind)(**params)
    ours = seconds(lambda: model.fit(X, y), budget=4)
    check(model, X, y)
    return Row(
        job, case if kind == "SVC" else f"{kind}, {case}", ours, libsvm_seconds(kind, params, X, y)
    )


def scale_gamma(X: Any) -> float:
    variance = X.var() if isinstance(X, np.ndarray) else X.multiply(X).mean() - X.mean() ** 2
    return float(1 / (X.shape[1] * variance))


def rbf(sets: list[tuple[str, int]] = TEN, title: str = "RBF, ten sets") -> Iterator[Row]:
    for name, C in sets:
        yield from race_both(title, name, two_classes(name), C)


def race_both(title: str, name: str, data: tuple[Any, np.ndarray], C: float) -> Iterator[Row]:
    yield (row := race(f"{title} / LIBSVM", name, data, C=C))
    if (taken := intelex_seconds(*data, C)) is not None:
        yield row._replace(job=f"{title} / intelex", theirs=taken)


def intelex_seconds(X: np.ndarray, y: np.ndarray, C: float) -> float | None:
    try:
        from sklearnex.svm import SVC
    except ImportError:  # It exists for x86-64 only.
        return None
    return seconds(lambda: SVC(C=C, gamma=scale_gamma(X), cache_size=1000).fit(X, y))


def smaller() -> Iterator[Row]:
    return rbf(SMALLER, "RBF, six smaller sets")


def large_c() -> Iterator[Row]:
    """Few columns and a large C, where SMO needs most steps. No constant was tuned on these."""
    title = "RBF, few columns and C=30"
    yield from race_both(title, "waves", waves(5000, 5), 30)
    yield from race_both(title, "waves", waves(20_000, 4), 30)
    yield from race_both(title, "shells", shells(5000, 6), 30)
    yield from race_both(title, "cod-rna", two_classes("cod-rna", 5000), 30)


def waves(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The sign of a noisy sum of sines."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    score = np.sin(X @ random.normal(size=(columns, 3))).sum(axis=1)
    return X, (score + 0.3 * random.normal(size=rows) > 0).astype(int)


def shells(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Two clouds with one centre, of which one is twice as wide."""
    y = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, columns)) * (1 + y[:, None]), y


def family() -> Iterator[Row]:
    job = "Other models and kernels / LIBSVM"
    yield race(job, "compactiv", regression("compactiv"), "SVR", C=1)
    yield race(job, "casp", regression("casp", 20_000), "SVR", C=1)
    yield race(job, "compactiv", regression("compactiv"), "NuSVR", nu=0.5)
    yield race(job, "friedman", regression("friedman", 12_000), "NuSVR", nu=0.3)
    yield race(job, "magic", two_classes("magic"), "NuSVC", nu=0.4)
    yield race(job, "ijcnn1", two_classes("ijcnn1"), "NuSVC", nu=0.1)
    yield race(job, "magic", two_classes("magic"), "OneClassSVM", nu=0.5)
    yield race(job, "cod-rna", two_classes("cod-rna", 40_000), "OneClassSVM", nu=0.1)
    yield race(job, "magic", two_classes("magic"), kernel="poly")
    yield race(job, "ijcnn1", two_classes("ijcnn1", 30_000), kernel="poly", coef0=1)


def many_classes() -> Iterator[Row]:
    for name in ("letter", "usps", "satimage"):
        yield race("Many classes / LIBSVM", name, load(name), C=10)
    job = "Many classes, small or linear / LIBSVM"
    yield race(job, "segment", load("segment"), C=1)
    yield race(job, "letter", load("letter", 3000), C=1)
    yield race(job, "usps", load("usps"), kernel="linear")
    yield race(job, "satimage", load("satimage"), kernel="linear")


def small() -> Iterator[Row]:
    sets = [("magic", 100), ("heart", 270), ("moons", 500), ("german", 1000), ("splice", 2000)]
    for name, rows in sets:
        yield race("Small fits / LIBSVM", name, two_classes(name, rows), C=1)
    yield race("Small fits / LIBSVM", "housing", regression("housing"), "SVR", C=1)
    yield race("Small fits / LIBSVM", "heart", two_classes("heart"), kernel="linear")


def linear() -> Iterator[Row]:
    for name in ("magic", "a9a", "w8a", "ijcnn1", "cod-rna", "skin"):
        X, y = two_classes(name)
        for C in (1, 100):
            yield Row(
                "Linear / LIBLINEAR",
                f"{name} {len(X)}x{X.shape[1]}, C={C}",
                *linear_seconds(X, y, C),
            )


def linear_seconds(X: np.ndarray, y: np.ndarray, C: float) -> tuple[float, float]:
    model, peer = (
        minisvm.SVC(kernel="linear", C=C),
        LinearSVC(loss="hinge", C=C, tol=1e-3, random_state=0),
    )
    ours = seconds(lambda: model.fit(X, y))
    check(model, X, y)
    return ours, seconds(lambda: peer.fit(X, y))


def wide_sparse() -> Iterator[Row]:
    for kernel in ("linear", "rbf"):
        yield race("Wide sparse / LIBSVM", "words", words(8000), kernel=kernel)
