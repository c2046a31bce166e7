"""Small data sets, and one way to treat all six models alike."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC

CLASSIFIERS, REGRESSORS = [SVC, NuSVC, TwinSVC], [SVR, NuSVR]
CLASSIC = [SVC, NuSVC, SVR, NuSVR, OneClassSVM]
MODELS = [*CLASSIC, TwinSVC]

every_model = pytest.mark.parametrize("Model", MODELS)
every_classic = pytest.mark.parametrize("Model", CLASSIC)
every_classifier = pytest.mark.parametrize("Model", CLASSIFIERS)
every_regressor = pytest.mark.parametrize("Model", REGRESSORS)
linear_and_rbf = pytest.mark.parametrize("kernel", ["linear", "rbf"])


def sample(Model=SVC, n=40, d=3, seed=0):
    """Noisy rows off the origin, with targets or two overlapping classes, as the model needs."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    y = 2 * np.sin(X[:, 0]) + X[:, 1] + 0.4 * rng.normal(size=n)
    return X + 1, y + 3 if Model in REGRESSORS else (y > np.quantile(y, 0.45)).astype(int)


def blobs(k=4, n=60, seed=0):
    """k classes around a circle, each touching its neighbours."""
    y = np.arange(n) % k
    centres = 2.5 * np.column_stack([np.cos(2 * np.pi * y / k), np.sin(2 * np.pi * y / k)])
    return centres + np.random.default_rng(seed).normal(size=(n, 2)), y


def weights(n, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, n)


def output(model, X):
    """The real-valued f(x)."""
    return model.predict(X) if model.task == "regressor" else model.decision_function(X)


def assert_same(model, other, X, X_other=None, atol=1e-6):
    """The two models are one function; `other` may see the rows in another form."""
    expected = output(other, X if X_other is None else X_other)
    assert_allclose(output(model, X), expected, rtol=0, atol=atol)
