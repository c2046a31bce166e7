"""A model for each kind of exported C, small enough for a microcontroller, with rows to try."""

from __future__ import annotations

from typing import Any

import numpy as np

from minisvm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR

Kinds = dict[str, tuple[Any, np.ndarray]]
TRAINED, TRIED = 48, 8  # Rows.


def fitted(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, np.ndarray]:
    return model.fit(X[:TRAINED], y[:TRAINED]), X[TRAINED:]


def portable() -> Kinds:
    """Models that give the right results in floats alone."""
    random = np.random.RandomState(0)
    six = np.arange(TRAINED + TRIED) % 6
    two, three = six % 2, six % 3
    X = random.randn(len(six), 5) + six[:, None] * random.randn(5)
    target = X[:, 0] + np.sin(X[:, 1])
    years = X + np.array([2000, 0, 0, 0, 0])
    sparse = random.rand(len(six), 120) * (random.rand(len(six), 120) < 0.03)
    sparse[:, 7] = 1 + three
    return {
        "rbf": fitted(SVC(), X, two),
        "votes": fitted(SVC(scale=True), X, six),
        "pairs": fitted(NuSVC(decision_function_shape="ovo"), X, three),
        "platt": fitted(SVC(probability=True), X, two),
        "costs": fitted(SVC(probability=True, class_weight={0: 9}), X, three),
        "sigmoid": fitted(SVC("sigmoid", scale="robust"), X, two),
        "poly": fitted(SVC("poly", coef0=-0.5, scale=True), X, two),
        "monomials": fitted(SVC("poly", degree=2, coef0=1, scale=True), X, three),
        "linear": fitted(SVC("linear"), X, three),
        "rest": fitted(LinearSVC(), X, three),
        "basis": fitted(SVC(max_basis=8), X, three),
        "twin": fitted(TwinSVC(), X, two),
        "twin_distance": fitted(TwinSVC(rule="distance"), X, three),
        "twin_rbf": fitted(TwinSVC(kernel="rbf"), X, two),
        "twin_mean": fitted(TwinSVR(), X, target),
        "twin_mean_rbf": fitted(TwinSVR(kernel="rbf"), X, target),
        "regression": fitted(NuSVR(), X, target),
        "rbf_on_years": fitted(SVR(), years, target),
        "plane_on_years": fitted(LinearSVR(), years, target),
        "constant": fitted(SVR(epsilon=100), X, target),
        "one_class": fitted(OneClassSVM(), X, two),
        "sparse_rbf": fitted(SVC(), sparse, three),
        "sparse_poly": fitted(SVR("poly", gamma=0.2), sparse, three),
    }


def needing_double() -> Kinds:
    """Models whose results would be wrong if every double were a float."""
    random = np.random.RandomState(0)
    hours, noise = random.rand(2, TRAINED + TRIED)
    times = np.column_stack([1.7e9 + 3600 * hours, noise])
    spans = np.column_stack([times[:, 0], times[:, 0] + 600 * noise])
    plain = np.column_stack([hours, noise])
    return {
        "plane_on_times": fitted(SVR("linear"), times, 10 * hours),
        "scaled_times": fitted(LinearSVR(scale=True), times, 10 * hours),
        "twin_on_times": fitted(TwinSVC(), times, hours > 0.5),
        "rbf_on_times": fitted(SVC(), times, hours > 0.5),
        "monomials_on_times": fitted(SVC("poly", scale=True), times, hours > 0.5),
        "outliers_in_time": fitted(OneClassSVM(), times, hours),
        "spans_of_time": fitted(LinearSVR(), spans, 10 * noise),
        "time_as_target": fitted(SVR(), plain, 1.7e9 + hours),
        "weights_cancel": fitted(SVR(max_basis=20, gamma=0.01, C=1e7), plain, np.sin(9 * hours)),
        "huge_inputs": fitted(SVC(), 1e25 * plain, hours > 0.5),
    }
