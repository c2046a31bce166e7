"""Tiles keep memory small."""

import numpy as np
import pytest

from minisvm import SVC, OneClassSVM, TwinSVC

from ..kernels.plain import patchy, widen
from ..memory import peak_megabytes


def two_clouds(n):
    y = np.arange(n) % 2
    return np.random.default_rng(0).normal(size=(n, 3)) + 2.5 * y[:, None], y


@pytest.mark.parametrize(
    "model",
    [SVC(), SVC(solver="smo"), SVC(kernel="linear"), OneClassSVM(nu=0.02), TwinSVC()],
    ids=repr,
)
def test_training_needs_a_small_part_of_the_kernel_matrix(model):
    X, y = two_clouds(6000)  # The whole matrix would take 275 MB.
    assert peak_megabytes(lambda: model.set_params(cache_size=2).fit(X, y)) < 25


def test_prediction_needs_a_small_part_of_the_kernel_matrix():
    model = OneClassSVM(nu=1).fit(two_clouds(1000)[0])
    X, _ = two_clouds(20_000)  # The whole matrix would take 153 MB.
    assert peak_megabytes(lambda: model.predict(X)) < 15


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_memory_does_not_follow_the_number_of_empty_columns(kernel):
    X, y = widen(patchy(0, 50), 10**8), np.arange(50) % 2
    assert peak_megabytes(lambda: SVC(kernel=kernel).fit(X, y).predict(X)) < 5
