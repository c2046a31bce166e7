"""Ten to two hundred classes, beside scikit-learn. No constant was tuned on these sets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.datasets import load_digits, make_classification

import minisvm

from .measure import Row, check, seconds
from .sets import Set, standardised

# Classes, rows in each, columns, C.
SHAPES = [(10, 25, 12, 1), (10, 600, 24, 10), (16, 250, 8, 1), (25, 60, 40, 10), (30, 600, 16, 1)]
SHAPES += [(50, 150, 128, 10), (80, 300, 12, 1), (100, 40, 32, 1), (200, 25, 16, 10)]


def clusters(classes: int, rows: int, columns: int) -> Set:
    """Each class is a stretched cloud at a corner of a cube. One label in 100 is random."""
    X, y = make_classification(
        classes * rows,
        columns,
        n_informative=3 * columns // 4,
        n_classes=classes,
        n_clusters_per_class=1,
        class_sep=2,
        random_state=classes,
    )
    return standardised(X), y


def uneven(classes: int, columns: int) -> Set:
    """Classes of 25 to 600 rows, most of them small."""
    X, y = clusters(classes, 600, columns)
    keep = np.random.default_rng(0).random(len(y)) < np.geomspace(25 / 600, 1, classes)[y]
    return X[keep], y[keep]


def race(job: str, name: str, data: Set, kind: str = "SVC", **params: Any) -> Row:
    X, y = data
    case = f"{name} {len(X)}x{X.shape[1]}, {len(np.unique(y))} classes"
    case += "".join(f", {key}={value}" for key, value in params.items())
    model = getattr(minisvm, kind)(gamma="scale", **params)
    peer = getattr(svm, kind)(gamma="scale", cache_size=1000, **params)
    ours = seconds(lambda: model.fit(X, y))
    check(model, X, y)
    theirs = seconds(lambda: peer.fit(X, y))
    return Row(job, case if kind == "SVC" else f"{kind}, {case}", ours, theirs)


def tens_of_classes() -> Iterator[Row]:
    job = "10 to 200 classes / scikit-learn"
    yield race(job, "small digits", load_digits(return_X_y=True), C=10)
    yield race(job, "uneven clusters", uneven(40, 20), C=10)
    for classes, rows, columns, C in SHAPES:
        yield race(job, "clusters", clusters(classes, rows, columns), C=C)


def tens_of_classes_other() -> Iterator[Row]:
    job = "10 to 200 classes, other models / scikit-learn"
    for data in (clusters(25, 60, 40), clusters(30, 300, 16)):
        yield race(job, "clusters", data, "NuSVC", nu=0.3)
        yield race(job, "clusters", data, kernel="linear")
        yield race(job, "clusters", data, kernel="poly", coef0=1)
